"""The files that the page saves: an export, and a graph."""

import pytest
from playwright.sync_api import expect

from tests.app.support import SUM

FEW = "mem2reg,sccp,cfg-clean"


def export(explorer, save, path, *more_functions):
    """Opens the file with the network gone."""
    page = explorer.page
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(1)
    for name in more_functions:
        page.get_by_role("checkbox", name=name).check()
    path.write_text(save(page.get_by_role("button", name="Download")), "utf-8")
    page.goto("about:blank")
    explorer.context.set_offline(True)
    page.goto(path.as_uri())


@pytest.mark.firefox
def test_an_export_opens_from_disk(explorer, save, tmp_path):
    page = explorer.open(SUM, function="main").page
    export(explorer, save, tmp_path / "export.html", "square")
    view = explorer.view
    expect(page.locator("#source")).to_contain_text("sum += square(i);")
    page.locator('[data-stage="mem2reg"]').click()
    expect(view.locator(".row.plus").first).to_contain_text("phi")
    assert explorer.serious_violations() == []
    page.keyboard.press("k")
    expect(page.locator("#stage")).not_to_have_text("mem2reg")
    for tab in ("CFG", "Dominators"):
        page.get_by_role("tab", name=tab).click()
        expect(view.locator("svg")).to_contain_text("entry")
    page.get_by_role("tab", name="Assembly").click()
    expect(view.get_by_label("RISC-V 64")).to_contain_text("getInt")
    expect(view.get_by_label("x86-64")).to_contain_text("getInt")
    page.get_by_label("Function", exact=True).select_option("square")
    page.locator('[data-stage="lower"]').click()
    page.get_by_role("tab", name="Diff").click()
    expect(view).to_contain_text("mul i32")


def test_an_export_opens_on_the_view_on_show_and_follows_inlined_code(explorer, save, tmp_path):
    page, view = explorer.open(stage="loop-rotate").page, explorer.view
    rows = view.locator(".row.plus").all_text_contents()
    export(explorer, save, tmp_path / "export.html")
    expect(page.get_by_label("Function", exact=True)).to_have_value("collatz")
    expect(view.locator(".row.plus")).to_have_text(rows)
    expect(page.locator("#following")).to_have_text("collatz was inlined into @main")
    page.locator('[data-stage="mem2reg"]').click()
    expect(view).to_contain_text("@collatz")
    expect(page.locator("#following")).to_be_hidden()
    page.get_by_role("tab", name="Assembly").click()
    expect(view.get_by_label("RISC-V 64")).to_contain_text("srli")

    text = (tmp_path / "export.html").read_text()
    (tmp_path / "cut.html").write_text(text[:-100])
    page.goto((tmp_path / "cut.html").as_uri() + "#stage=asm")
    expect(view).to_contain_text("cut short")


def test_the_last_good_program_is_not_exported_in_place_of_a_faulty_one(explorer):
    page = explorer.open(SUM).page
    explorer.paste(SUM.replace("square(i)", "sqare(i)"))
    page.get_by_role("button", name="Export").click()
    expect(page.locator("#export-status")).to_contain_text("does not compile")
    expect(page.locator("#export-functions input")).to_have_count(0)


# Each shape's and word's paint. The page's plain borders are lighter, since it has a background.
PAINTS = """svg => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const rgb = (colour) => {
        canvas.clearRect(0, 0, 1, 1);
        canvas.fillStyle = colour === "none" ? "transparent" : colour;
        canvas.fillRect(0, 0, 1, 1);
        const bytes = [...canvas.getImageData(0, 0, 1, 1).data];
        return `${bytes}` === "198,199,210,255" ? [139, 142, 158, 255] : bytes;
    };
    return [...svg.querySelectorAll(".scene :not(g, title)")].map((shape) => {
        const style = getComputedStyle(shape);
        const rest = [style.strokeWidth, style.strokeDasharray, style.fontWeight, style.fontStyle];
        const fill = style.fill === "currentcolor" ? style.color : style.fill;
        const stroke = style.stroke === "currentcolor" ? style.color : style.stroke;
        return [shape.outerHTML.slice(0, 20), `${rest}`, ...rgb(fill), ...rgb(stroke)];
    });
}"""


def test_a_saved_graph_is_painted_as_on_the_page(visitor, save, tmp_path):
    explorer, reader = visitor().open(passes=FEW, tab="cfg"), visitor().page
    view = explorer.view

    def compare(highlight):
        expect(view.locator(highlight).first).to_be_attached()
        for number, figure in enumerate(view.locator("figure").all()):
            file = tmp_path / f"{number}.svg"
            file.write_text(save(figure.get_by_role("link", name="SVG")), "utf-8")
            reader.goto(file.as_uri())
            saved = reader.evaluate(f"({PAINTS})(document.documentElement)")
            shown = figure.locator("svg.graph").evaluate(PAINTS)
            for (name, *paint), (_, *wanted) in zip(saved, shown, strict=True):
                assert paint == pytest.approx(wanted, abs=1), name

    explorer.set(graph_compare="1", graph_live="1")
    compare(".line.plus")
    explorer.run("27")
    explorer.set(tab="cfg", graph_compare=None)
    view.locator(".line", has_text="phi").first.locator(".o").click()
    compare(".heat-5 .is-selected")
    explorer.tab("Dominators")
    compare(".block.frontier")
    explorer.set(tab="steps", stage="sccp", sel=None)
    explorer.set(**{"steps.step": "6"})
    compare(".block.unreached")


def test_an_export_has_the_step_on_show(explorer, save, tmp_path):
    view = explorer.open(example="precedence").view
    explorer.set(**{"steps.step": 13})
    export(explorer, save, tmp_path / "export.html")
    expect(view.locator("tr.current")).to_contain_text("a - (b * c)")
    expect(view.locator("svg.graph")).to_be_visible()


def test_a_graph_that_cannot_be_saved_says_why(explorer):
    page = explorer.open(tab="cfg").page
    answers = [
        lambda route: route.abort(),
        lambda route: route.fulfill(content_type="text/html", body="<p>No blocks."),
    ]
    # One route for both: a route that has just expired can switch off the next.
    page.route("**/cfg-file*", lambda route: answers.pop(0)(route))
    for said in ("does not answer", "No blocks."):
        explorer.view.get_by_role("link", name="SVG").click()
        expect(page.locator("#toast")).to_contain_text(said)
    assert "ERR_FAILED" in explorer.errors.pop()
