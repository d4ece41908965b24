"""What keeps the page calm: folds, searches, groups, hints, tips and the manual."""

import re

from playwright.sync_api import expect

from tests.browser.support import PHONE

PASSES = "mem2reg,sroa,licm,constfold"  # the middle two find nothing to do


def test_stages_that_did_nothing_are_folded_and_can_be_found(explorer):
    page = explorer.open(passes=PASSES).page
    listed = page.locator("#stages h3:text('Optimise') + ol .name:visible")
    expect(listed).to_have_text(["mem2reg", "constfold"])
    explorer.press("j")
    assert explorer.state["stage"] == "constfold"

    explorer.press("/")
    page.keyboard.type("LOOP")  # which is in its purpose, not its name
    expect(listed).to_have_text(["licm"])
    page.keyboard.type(" zebra")
    expect(page.locator("#stage-none")).to_have_text("No stage matches.")
    for term, stage in {"Register allocation": "regalloc", "loop invariant": "licm"}.items():
        page.locator("#stage-search").fill(term)
        expect(page.locator("#stages .name:visible")).to_have_text([stage])
    page.locator("#stage-search").fill("sroa")
    explorer.press("Enter", "/", "Escape")
    expect(listed).to_have_text(["mem2reg", "sroa", "constfold"])  # the chosen one stays

    page.get_by_role("button", name=re.compile(r"Show \d+ that did nothing")).click()
    page.reload()
    expect(listed).to_have_text(PASSES.split(","))


def test_tabs_open_by_group_and_options_show_where_they_apply(explorer):
    page = explorer.open(passes="mem2reg").page
    expect(page.get_by_role("tab", name="Dominators")).to_have_count(0)
    page.get_by_role("tab", name="Graphs").click()
    page.get_by_role("tab", name="Dominators").click()
    expect(page.locator("#about-tab")).to_have_attribute("href", "manual/guide/tabs#dominators")
    explorer.press("h", "h")
    assert explorer.state["tab"] == "diff"
    explorer.press("3")
    assert explorer.state["tab"] == "assembly"

    page.get_by_label("Source lines").check()
    expect(explorer.view.locator(".source-line", has_text="n / 2")).to_have_count(2)
    assert explorer.state["interleave"] == "1"
    explorer.view.locator("[data-syntax=riscv64] .v", has_text="a0").first.hover()
    expect(page.locator("#tip")).to_contain_text("first integer or pointer argument")
    explorer.view.locator("[data-syntax=x86_64] .r", has_text="edi").first.hover()
    expect(page.locator("#tip")).to_contain_text("The low 32 bits of rdi")

    page.get_by_role("button", name="Options").click()
    allocator = page.get_by_label("Register allocator")
    expect(allocator).to_be_visible()
    expect(page.get_by_label("No SWAR")).to_be_hidden()
    explorer.set(target="x86_64")
    expect(allocator).to_be_hidden()
    explorer.set(regalloc="spill-all")
    expect(allocator).to_be_visible()


def test_a_first_visit_has_three_hints_and_a_gallery_to_search(explorer):
    page, hints = explorer.page, explorer.page.locator(".hint:visible")
    page.goto(explorer.url)
    explorer.settle()
    expect(hints).to_have_count(3)
    assert explorer.serious_violations(".hint") == []
    explorer.press("j")
    expect(hints).to_have_count(2)
    page.get_by_label("Dismiss the hints").first.click()
    expect(hints).to_have_count(0)
    page.goto(explorer.url)
    explorer.settle()
    expect(hints).to_have_count(0)

    explorer.press("x")
    page.locator("#topics").get_by_text("Loops").click()
    expect(page.locator("#gallery h3:visible")).to_have_text(["Loops"])
    page.get_by_label("Search examples").fill("vtables")
    expect(page.locator("#gallery-none")).to_have_text("No example matches in Loops.")
    page.locator("#topics").get_by_text("All").click()
    for term, title in {
        "register allocation": "Too few registers",
        "constant propagation": "Constants through a loop",
        "liveness": "5. Dataflow",
        "coloring": "Colouring a small graph",
        "optimization": "6. Doing less",
    }.items():
        page.get_by_label("Search examples").fill(term)
        expect(page.locator("#gallery a", has_text=title)).to_be_visible()
        expect(page.locator("#gallery [data-example=c-library]")).to_be_hidden()
    page.get_by_label("Search examples").fill("bounds rx")
    expect(page.locator("#gallery [data-example=collatz]")).to_be_hidden()
    first = page.locator("#gallery a:visible").first.get_attribute("data-example")
    explorer.press("Enter")
    expect(page).to_have_url(re.compile(f"example={first}"))


def test_an_error_leads_to_the_manual_which_fits_a_phone_and_passes_axe(visitor):
    explorer = visitor(viewport=PHONE, color_scheme="dark")
    page = explorer.open(passes="mem2reg").page
    page.get_by_role("button", name="Source", exact=True).click()
    explorer.paste("fn main() { std::thread::yield_now(); }")
    assert explorer.serious_violations("#problems") == []
    page.goto(explorer.url + page.locator("#problems a").get_attribute("href"))
    expect(page.get_by_role("heading", name="What is absent")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert explorer.serious_violations() == []
    page.get_by_label("Search the manual").fill("frontier")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="The tabs: Dominators").click()
    expect(page.get_by_role("heading", name="Dominators")).to_be_in_viewport()


def test_a_fact_and_a_register_of_the_debugger_explain_themselves(explorer):
    source = "define i32 @main() {\n  %x = add i32 1, 2, !nowrap !{}\n  ret i32 %x\n}\n"
    page = explorer.open(source, opt=0, stage="input").page
    explorer.view.locator(".f").first.hover()
    expect(page.locator("#tip")).to_contain_text("!nowrap The language guarantees")
    explorer.set(tab="debug", stage="asm")
    page.locator("[data-panel=registers] .r", has_text="a0").hover()
    expect(page.locator("#tip")).to_contain_text("a0 Holds the first")
