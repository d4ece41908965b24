"""From a pasted program to its output and cost, as a first visitor goes."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import corpus_programs, needs_shared, normal_output

MANGLED = """
define i32 @_ZN3geo6squareEi(i32 %x) noinline {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %v = load i32, ptr %slot
  %square = mul i32 %v, %v
  ret i32 %square
}
define i32 @main() {
  %n = call i32 @getInt()
  %r = call i32 @_ZN3geo6squareEi(i32 %n)
  call void @printlnInt(i32 %r)
  ret i32 3
}
declare i32 @getInt()
declare void @printlnInt(i32)
"""


@needs_shared
@pytest.mark.firefox
def test_the_longest_corpus_program_from_paste_to_cost(explorer):
    program = max(corpus_programs(), key=lambda path: path.read_text().count("\n"))
    source = program.read_text()
    assert source.count("\n") >= 1400
    name = re.findall(r"^fn (\w+)", source, re.MULTILINE)[1]
    page, view = explorer.open(source).page, explorer.view

    explorer.function(name)
    explorer.stage("lower")
    expect(view.locator(".row.header")).to_contain_text(f"@{name}(")
    while explorer.state["stage"] != "mem2reg":
        explorer.press("j")
    expect(view.locator(".row.before.minus").first).to_contain_text("alloca")
    expect(view.locator(".row.after", has_text="phi").first).to_be_attached()
    explorer.press("j", "k")
    expect(page.locator("#stages [aria-current]")).to_contain_text("mem2reg")

    for title in ("CFG", "Dominators"):
        explorer.tab(title)
        expect(view.locator("svg text", has_text="entry").first).to_be_attached()

    explorer.function("main")
    explorer.tab("Assembly")
    expect(view.get_by_label("RISC-V 64 assembly")).to_contain_text("a0")
    expect(view.get_by_label("x86-64 assembly")).to_contain_text("edi")

    explorer.run(program.with_suffix(".in").read_text())
    expected = normal_output(program.with_suffix(".out").read_text())
    assert normal_output(page.locator("#stdout").text_content()) == expected
    classes = page.locator("#classes tbody td:nth-child(2)").all_text_contents()
    total = view.locator(".figures div", has_text="Instructions").locator("dd").text_content()
    assert f"{sum(int(count.replace(',', '')) for count in classes):,}" == total


@pytest.mark.firefox
def test_a_piece_of_ir_with_a_mangled_name(explorer):
    page, view = explorer.open(MANGLED, passes="mem2reg").page, explorer.view
    expect(page.locator("#language")).to_have_text("LLVM IR")
    explorer.function("geo::sq")
    expect(page.locator("#function")).to_have_text("geo::square(int)")
    changed = view.locator(".pair.changed")
    expect(changed.locator(".before mark")).to_have_text(["%v", "%v"])
    expect(changed.locator(".after mark")).to_have_text(["%x", "%x"])
    expect(view.locator(".pair.removed").first).to_contain_text("promoted")

    explorer.run("12")
    expect(page.locator("#stdout")).to_have_text("144")
    expect(page.locator("#outcome")).to_have_text("exit 3")
    page.get_by_label("Engine").select_option("interp")
    expect(view).to_contain_text("The interpreter measures nothing")
    expect(page.locator("#stdout")).to_have_text("144")
