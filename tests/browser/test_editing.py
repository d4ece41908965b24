"""The editor, the address bar, and a server that is busy, gone or newer."""

import codecs

import pytest
from playwright.sync_api import expect

from tests.browser.support import live_server

SEVEN = "fn seven() -> i32 { 7 }\nfn main() { printlnInt(seven()); }\n"


@pytest.mark.firefox
def test_an_error_is_marked_at_its_column_and_the_last_good_result_stays(explorer):
    page = explorer.open(SEVEN, function="seven", stage="lower").page
    explorer.paste("fn main() {\t/* é 😀😀 */\tprintlnInt(sevn); }")
    expect(page.locator(".cm-lintRange-error")).to_have_text("sevn")
    expect(page.locator("#problems")).to_contain_text("1:35")
    expect(page.locator("#stale")).to_be_visible()
    expect(explorer.view).to_contain_text("ret i32 7")

    page.reload()
    explorer.settle()
    expect(page.locator(".cm-lintRange-error")).to_have_text("sevn")
    page.locator("#problems button").click()
    page.keyboard.press("Control+Shift+ArrowRight")
    page.keyboard.type("41")
    expect(explorer.view).to_contain_text("@printlnInt(i32 41)")
    expect(page.locator("#stale")).to_be_hidden()

    page.goto(explorer.url)  # another day, at the bare address
    expect(page.locator(".cm-content")).to_contain_text("printlnInt(41)")


@pytest.mark.firefox
def test_back_undoes_each_control_and_the_address_opens_elsewhere(explorer, visitor):
    page = explorer.open().page
    explorer.paste(SEVEN)
    explorer.stage("lower")
    page.get_by_role("radio", name="x86-64").check()
    page.get_by_role("radio", name="-O0").check()
    explorer.settle()
    explorer.stage("asm")
    expect(explorer.view).to_contain_text("edi")

    other = visitor()
    other.page.goto(page.url)
    expect(other.page.locator(".cm-content")).to_contain_text("fn seven")
    expect(other.page.get_by_role("radio", name="-O0")).to_be_checked()
    expect(other.view).to_contain_text("edi")

    page.go_back()
    expect(page.locator("#context h2")).to_have_text("lower")
    page.go_back()
    expect(page.get_by_role("radio", name="-O2")).to_be_checked()
    expect(page.locator('[data-stage="mem2reg"]')).to_be_attached()  # folded: it has nothing to do
    for _ in range(3):
        page.go_back()
    expect(page.locator(".cm-content")).to_contain_text("fn collatz")
    expect(explorer.view).to_contain_text("@collatz")


def test_a_dropped_file_may_be_in_any_encoding(explorer):
    page = explorer.open().page
    for number, (mark, encoding) in enumerate(
        [(codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF8, "utf-8"), (b"", "cp1252")]
    ):
        text = f"// café {number}\r\nfn main() {{ printlnInt({number}); }}"
        page.locator(".cm-content").evaluate(
            """(editor, bytes) => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([new Uint8Array(bytes)], "program.rx"));
                editor.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
            }""",
            list(mark + text.encode(encoding)),
        )
        expect(page.locator(".cm-line")).to_have_text(text.split("\r\n"))
        expect(explorer.view).to_contain_text(f"@printlnInt(i32 {number})")


def test_a_busy_or_newer_server_loses_no_text(explorer):
    page = explorer.open(SEVEN, stage="lower").page
    page.route("**/page/compile", lambda r: r.fulfill(status=503, headers={"Retry-After": "1"}))
    page.locator(".cm-content").press("Control+End")
    page.keyboard.type("fn more() {}")
    expect(page.locator("#status")).to_contain_text("The server is busy")
    page.unroute("**/page/compile")
    expect(page.locator("#status")).to_contain_text("Compiled")
    explorer.settle()

    page.route("**/page/compile", lambda route: route.fulfill(status=502), times=1)
    page.keyboard.type(" ")
    expect(page.locator("#status")).to_contain_text("does not answer. Trying again")
    explorer.settle()

    page.route("**/page/view", lambda route: route.fulfill(status=410), times=1)
    with page.expect_request("**/page/compile") as again:
        explorer.function("more")
    assert "fn+more" in again.value.post_data
    expect(explorer.view).to_contain_text("@more(")

    page.route("**/page/parts/assembly-column*", lambda route: route.abort(), times=1)
    explorer.set(tab="assembly", function="main")
    expect(explorer.view.get_by_role("alert")).to_contain_text("The server does not answer")
    page.get_by_role("button", name="Try again").click()
    expect(explorer.view.locator("[data-syntax=x86_64]")).to_contain_text("ret")
    explorer.errors[:] = [e for e in explorer.errors if "Failed to load resource" not in e]


def test_no_text_is_lost_to_a_slow_run_or_a_refusal(explorer):
    page, held = explorer.open(tab="run", passes="mem2reg").page, []
    page.route("**/page/view", lambda route: held.append(route), times=1)
    with page.expect_request("**/page/view"):
        page.locator("#run").click()
    page.locator("#stdin").press("Home")
    page.keyboard.type("1")
    held[0].continue_()
    expect(page.locator("#stdout")).to_have_text("111")
    page.keyboard.type("0")
    expect(page.locator("#stdin")).to_have_value("1027")

    explorer.set(**{"limit-source_bytes": 30})
    explorer.paste(SEVEN)
    explorer.paste(f"{SEVEN}// refused, as too long")
    expect(page.locator("#status")).to_contain_text("source_bytes")
    explorer.press("x")
    page.locator("#gallery [data-example=collatz]").click()
    expect(page.locator(".cm-content")).to_contain_text("fn collatz")
    page.go_back()
    expect(page.locator(".cm-content")).to_contain_text("refused, as too long")


SLOW_AND_BROKEN = """
import time
from pathlib import Path

import compiler


@compiler.register_pass("held")
def held(function, ctx):
    while Path({gate!r}).exists():
        time.sleep(0.02)


@compiler.register_pass("slow")
def slow(function, ctx):
    time.sleep(0.15 * Path({gate!r}).exists())


@compiler.register_pass("crash")
def crash(function, ctx):
    if function.name == "collatz":
        raise KeyError("oops")


@compiler.register_pass("off-by-one")
def off_by_one(function, ctx):
    for block in function.blocks:
        for instr in block.instrs:
            if instr.op is compiler.Op.MUL:
                instr.set_arg(0, compiler.const(instr.type, 1))
"""


def test_slow_failing_and_wrong_passes_under_a_path_prefix(visitor, tmp_path):
    gate, plugin = tmp_path / "gate", tmp_path / "plugin.py"
    plugin.write_text(SLOW_AND_BROKEN.format(gate=str(gate)))
    with live_server(tmp_path, plugins=[plugin], root_path="/tools/phi") as url:
        explorer = visitor(url)
        page, view = explorer.page, explorer.view

        gate.touch()
        page.goto(f"{url}?verify=1&passes=slow,mem2reg,held,crash")
        expect(view).to_contain_text("phi i32")
        expect(page.locator("#stages")).to_contain_text("Compiling…")
        gate.unlink()
        expect(page.locator("#notices")).to_contain_text("crash failed: KeyError: 'oops'")
        expect(page.locator(".stage.failed")).to_contain_text("crash")
        explorer.stage("lower")
        expect(view).to_contain_text("alloca")

        explorer.set(passes="mem2reg,off-by-one,dce")
        explorer.run("27")
        page.get_by_role("button", name="Find the pass that broke it").click()
        expect(page.locator("#finding")).to_contain_text("Found it")
        expect(page.locator("#context h2")).to_have_text("off-by-one")
        expect(view.locator(".pair.changed mark")).to_have_text(["3", "1"])
        page.goto("about:blank")  # or the page would report that its server has gone
