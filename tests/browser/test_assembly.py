"""Assembly on the page."""

import re

from playwright.sync_api import expect

from app.examples import examples
from tests.browser.test_sharing import share, visit

SOURCE = examples()["convention"].source.replace('.attribute arch, "rv32im"', "")


def test_it_is_drawn_counted_and_stepped(explorer):
    explorer.open(SOURCE, function="factorial").run("3")
    explorer.set(tab="cfg", graph_live=1)
    expect(explorer.view.locator(".graph")).to_contain_text(re.compile(r"base\s*\D1\s*in:"))
    explorer.tab("Debug")
    explorer.press(*"s" * 8)
    expect(explorer.page.locator(".line-running")).to_contain_text("mv   s1, a0")
    expect(explorer.page.locator("#debug-calls .call-heading b")).to_have_text(
        ["factorial", "main"]
    )


def test_it_has_its_own_options_and_tabs_and_a_link_keeps_its_run(visitor):
    sender = visitor().open(SOURCE)
    page = sender.page
    expect(page.locator("#language")).to_have_text("RISC-V assembly")
    expect(page.locator("#notices")).to_contain_text("assembled for RV32")
    expect(page.locator("#quick-options .segmented:visible, #edit-passes:visible")).to_have_count(0)
    for title in ("Cost", "Registers", "Heap"):
        expect(page.locator(f"#tab-{title.lower()}")).to_have_count(0)
    page.get_by_role("button", name="Assemble it for RV64").click()
    sender.settle()
    page.get_by_role("button", name="Options", exact=True).click()
    expect(page.get_by_role("combobox", name="Width")).to_have_value("64")
    expect(page.get_by_label("Register allocator")).to_be_hidden()
    sender.press("Escape")
    sender.run("5")
    expect(sender.view).to_contain_text("returns without restoring the callee-saved register s1")
    assert sender.serious_violations() == []

    reader = visit(visitor(), share(sender))
    expect(reader.view).to_contain_text("callee-saved register s1")
    reader.tab("Assembly")
    expect(reader.view.locator("section")).to_have_count(1)
    expect(reader.view).to_contain_text("RISC-V 64")
    reader.paste("fn main() {}")
    expect(reader.page.locator("#quick-options .segmented:visible")).to_have_count(3)


def test_the_header_shows_the_target_that_ir_chose(explorer):
    main = "define i32 @main() { ret i32 0 }"
    explorer.open(f'target triple = "riscv32-unknown-elf"\n{main}')
    narrow, wide = (explorer.page.locator(f'[name="target"][value="riscv{n}"]') for n in (32, 64))
    expect(narrow).to_be_checked()
    expect(wide).to_be_disabled()
    explorer.paste(main)
    expect(wide).to_be_checked()
    expect(wide).to_be_enabled()
