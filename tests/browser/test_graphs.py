"""The CFG, Dominators and Steps tabs."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

FEW = "mem2reg,sccp,cfg-clean"  # nothing is inlined, so `collatz` lasts to the end


def block(within, name):
    title = within.page.locator(".name", has_text=re.compile(f"^{re.escape(name)}$"))
    return within.locator(".block", has=title)


def painted_box(locator):
    """A graph answers a change of size only as the next frame is painted."""
    locator.page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
    return locator.bounding_box()


def test_the_cfg_its_changes_live_values_counts_and_files(explorer):
    page, view = explorer.open(passes=FEW, tab="cfg").page, explorer.view
    expect(block(view, "while.test")).to_contain_text("phi i32")
    expect(view.locator(".edge .label")).to_have_text(["true", "false", "true", "false", "back"])
    expect(view.locator("rect.loop")).to_have_count(1)

    block(view, "if.end").locator(".line", has_text="add i32").locator(".o").click()
    expect(page.locator(".span-selected")).to_have_text("steps += 1")

    view.get_by_role("button", name="Before and after").click()
    expect(view.locator("#canvas-1 .line.minus").first).to_contain_text("alloca")
    expect(view.locator("#canvas-2 .line.plus")).to_have_text([re.compile("phi")] * 3)
    expect(block(view.locator("#canvas-2"), "while.test").locator(".tag")).to_have_text("changed")
    view.get_by_role("button", name="Before and after").click()
    explorer.settle()

    view.get_by_role("button", name="Live values").click()
    expect(block(view, "entry").locator(".live")).to_have_text(["in: %start", "out: %start"])

    explorer.run("27")
    explorer.tab("CFG")
    expect(block(view, "else").locator(".aside")).to_have_text("×41")
    expect(view.locator(".edge.back .label")).to_have_text("back ×111")
    assert explorer.serious_violations() == []

    files = {}
    for kind in ("SVG", "DOT"):
        with page.expect_download() as download:
            view.get_by_role("link", name=kind).click()
        files[kind] = download.value.path().read_text()
        assert download.value.suggested_filename.endswith(f"collatz-mem2reg.{kind.lower()}")
    assert "back ×111" in "".join(ElementTree.fromstring(files["SVG"]).itertext())
    assert files["DOT"].count("->") == 8

    explorer.stage("regalloc")
    expect(view.locator(".line", has_text="addiw").first).to_be_attached()
    explorer.stage("asm")
    view.get_by_role("button", name="x86-64").click()
    expect(view.locator(".live").first).to_contain_text("rdi")
    expect(view.locator(".edge.back")).not_to_have_count(0)


@pytest.mark.firefox
def test_pan_and_zoom_by_mouse_and_keys(explorer):
    page, view = explorer.open(passes=FEW, tab="cfg").page, explorer.view
    entry = block(view, "entry").locator(".body")
    start = painted_box(entry)
    page.mouse.move(start["x"] + 20, start["y"] + 8)
    page.mouse.down()
    page.mouse.move(start["x"] - 60, start["y"] + 58, steps=4)
    page.mouse.up()
    dragged = entry.bounding_box()
    assert (round(dragged["x"] - start["x"]), round(dragged["y"] - start["y"])) == (-80, 50)
    assert "sel" not in explorer.state

    canvas = view.locator(".canvas")
    canvas.dispatch_event("wheel", {"deltaY": -100})
    zoomed = entry.bounding_box()["width"]
    assert zoomed > start["width"] * 1.1
    canvas.press("+")
    assert entry.bounding_box()["width"] > zoomed * 1.1
    canvas.press("0")
    assert entry.bounding_box() == start


def test_zoom_has_limits_and_the_graph_stays_in_sight(explorer):
    page, view = explorer.open(passes=FEW, tab="cfg").page, explorer.view
    canvas, entry = view.locator(".canvas"), block(view, "entry").locator(".body")
    start = painted_box(entry)
    canvas.dblclick(position={"x": 5, "y": 5})
    for _ in range(6):
        view.get_by_role("button", name="Zoom out").click()
    assert painted_box(entry)["width"] == pytest.approx(start["width"] / 2, abs=1)
    wheel = "e => e.dispatchEvent(new WheelEvent('wheel', {deltaY: 100, cancelable: true}))"
    assert not canvas.evaluate(wheel), "the page must not scroll instead"

    view.get_by_role("button", name="Fit").click()
    frame = canvas.bounding_box()
    page.mouse.move(frame["x"] + frame["width"] - 5, frame["y"] + 5)
    page.mouse.down()
    page.mouse.move(0, frame["y"] + 5, steps=2)
    page.mouse.up()
    assert entry.bounding_box()["x"] < start["x"] - 100
    expect(canvas.locator(".scene")).to_be_in_viewport()


def test_one_finger_pans_two_zoom_and_a_tap_selects(visitor):
    explorer = visitor(has_touch=True).open(passes=FEW, tab="cfg")
    entry = block(explorer.view, "entry").locator(".body")
    start = painted_box(entry)
    session = explorer.context.new_cdp_session(explorer.page)

    def swipe(*positions):
        kinds = ["touchStart", *["touchMove"] * (len(positions) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*positions, []], strict=True):
            points = [{"x": start["x"] + x, "y": start["y"] + 40} for x in fingers]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return painted_box(entry)

    block(explorer.view, "if.end").locator(".line", has_text="add i32").locator(".o").tap()
    expect(explorer.page.locator(".span-selected")).to_have_text("steps += 1")
    explorer.settle()
    assert swipe([0], [30], [60])["x"] == pytest.approx(start["x"] + 60, abs=1)
    pinched = swipe([0, 80], [-20, 100], [-40, 120])
    assert pinched["width"] == pytest.approx(start["width"] * 2, abs=2)


def test_a_graph_fits_the_room_that_is_left_until_it_is_touched(explorer):
    page, view = explorer.open(passes=FEW, tab="cfg").page, explorer.view
    entry = block(view, "entry").locator(".body")
    fitted = painted_box(entry)

    held = []
    page.route("**/page/frame*", lambda route: held.append(route))
    page.goto(f"{explorer.url}?passes={FEW}&tab=cfg")
    expect(view.locator(".movable")).to_be_visible()
    assert entry.bounding_box()["height"] > fitted["height"], "the row of tabs is still to come"
    for route in held:
        route.continue_()
    page.unroute("**/page/frame*")
    explorer.settle()
    assert painted_box(entry) == fitted

    block(view, "if.end").locator(".line", has_text="add i32").locator(".o").click()
    expect(page.locator("#inspector .history")).to_be_visible()
    explorer.settle()
    assert painted_box(entry) == fitted


def test_choosing_a_block_shows_what_it_dominates_and_its_frontier(explorer):
    view = explorer.open(passes=FEW, tab="dominators").view
    tree, flow = view.locator("#canvas-1"), view.locator("#canvas-2")
    block(tree, "while.body").click()
    for canvas in (tree, flow):
        expect(canvas.locator(".dominated .name")).to_have_text(["then", "else", "if.end"])
        expect(canvas.locator(".block.frontier .name")).to_have_text(["while.test"])
    view.get_by_label("Choose a block").select_option(label="· else")
    expect(view.get_by_role("status")).to_contain_text(
        "else dominates only itself. Its dominance frontier is if.end."
    )
    assert explorer.serious_violations() == []


def test_stepping_through_mem2reg_sccp_and_liveness(explorer):
    view = explorer.open(passes=FEW, tab="steps").view
    caption, slider = view.get_by_role("status"), view.get_by_label("Step", exact=True)
    expect(caption).to_contain_text("%n is stored in entry, else and then")
    while "Place a phi" not in caption.text_content():
        view.get_by_role("button", name="Next").click()
        explorer.settle()
    expect(block(view, "if.end").locator(".line.plus")).to_contain_text("= phi …")
    expect(block(view, "if.end").locator(".tag")).to_have_text("frontier")
    explorer.set(**{"steps.step": 12})
    expect(caption).to_contain_text(re.compile(r"Stack, top last\s+\(uninitialised\)\s+%start"))
    assert explorer.serious_violations() == []

    view.get_by_label("Algorithm").select_option("sccp")
    expect(view.locator(".block:not(.unreached) .name")).to_have_text(["entry"])
    slider.press("End")
    expect(caption).to_contain_text("every block can run")
    expect(view.locator(".line", has_text="add i32 %steps").locator(".note")).to_have_text(
        "varying"
    )

    view.get_by_label("Algorithm").select_option("liveness")
    expect(block(view, "then").locator(".live")).to_have_text(["in: none", "out: none"])
    slider.press("End")
    expect(caption).to_contain_text("changes nothing")
    expect(block(view, "then").locator(".live").first).to_contain_text("%steps")


def test_the_menu_of_algorithms_goes_to_their_stages_and_back_undoes_it(explorer):
    view = explorer.open(example="scopes").view
    caption, menu = view.get_by_role("status"), view.get_by_label("Algorithm")
    explorer.set(**{"steps.step": 10})
    expect(caption).to_contain_text("The x of line 1 is now shadowed")
    assert explorer.serious_violations("#view") == []
    for name, stage in {"pratt": "ast", "reaching": "lower", "dominators": "lower"}.items():
        menu.select_option(name)
        explorer.settle()
        assert (explorer.state["stage"], explorer.state.get("steps.step")) == (stage, None)
        view.get_by_role("button", name="Next").click()
        explorer.settle()
        expect(view.locator("tr.current")).to_be_in_viewport()
        assert explorer.serious_violations("#view") == []
    explorer.page.reload()
    expect(caption).to_contain_text("its own only dominator")
    explorer.page.go_back()
    expect(menu).to_have_value("reaching")


def test_a_large_function_opens_on_a_neighbourhood(explorer):
    blocks = "".join(f"b{n}:\n  br label %b{n + 1}\n" for n in range(400))
    source = f"define i32 @main() {{\n{blocks}b400:\n  ret i32 0\n}}"
    view = explorer.open(source, opt=0, stage="input", tab="cfg").view
    expect(view).to_contain_text("This function has 401 blocks")
    expect(view.locator(".block")).to_have_count(51)
    view.get_by_label("Go to a block").select_option(label="b400")
    expect(block(view, "b400")).to_be_in_viewport()
    view.locator(".stub").dispatch_event("click")
    expect(block(view, "b330")).to_be_attached()


def test_input_that_does_not_verify_shows_its_cfg_with_the_fault_marked(explorer):
    source = """define i32 @main(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = add i32 1, 2
  br label %join
join:
  ret i32 %x
}"""
    view = explorer.open(source, stage="input", tab="cfg").view
    expect(view.locator(".line.offending")).to_contain_text(["%x = add i32 1, 2", "ret i32 %x"])
