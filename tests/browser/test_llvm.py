"""Steering LLVM's pipeline on the page."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_sharing import share, visit
from tests.compiler.llvm.support import case
from tests.compiler.llvm.test_pipelines import OVERFLOWS


def click(explorer, name):
    explorer.page.get_by_role("button", name=name, exact=True).click()
    explorer.settle()


def test_a_run_line_is_taken_then_edited_and_a_link_keeps_it(visitor):
    sender = visitor().open(case("run_line.ll"))
    page = sender.page
    expect(page.locator('[name="opt"][value="z"]').locator("..")).to_be_hidden()
    click(sender, "Run that pipeline")
    sender.stage("InstCombine")
    expect(sender.view).to_contain_text("ret i1 true")
    expect(page.locator("#notices .offer")).to_have_count(0)
    click(sender, "Edit")
    page.locator("#llvm-pipeline").fill("dot-cfg")
    sender.press("Enter")
    expect(page.locator("#status")).to_contain_text("is refused: it reads or writes files")
    page.locator("#llvm-pipeline").fill("instsimplify, instcombine")
    sender.press("Enter")
    page.locator("#llvm-pass-list").get_by_label("instsimplify").uncheck()
    sender.settle()
    assert sender.serious_violations() == []

    reader = visit(visitor(), share(sender))
    expect(reader.page.locator("#chosen-options")).to_contain_text("Switched off: instsimplify")
    expect(reader.page.locator("#stages")).to_contain_text("InstCombine")
    expect(reader.page.locator("#stages")).not_to_contain_text("InstSimplify")


def test_llvms_own_levels_go_when_our_pipeline_comes_back(visitor):
    explorer = visitor().open(OVERFLOWS, lane="llvm")
    quick = explorer.page.locator("#quick-options")
    quick.get_by_text("-Oz").click()
    explorer.settle()
    explorer.stage("ForceFunctionAttrs")
    expect(explorer.view).to_contain_text("minsize")
    quick.get_by_text("phiscope").click()
    explorer.settle()
    assert "opt" not in explorer.state
    explorer.page.go_back()
    expect(explorer.page.locator("#stages")).to_contain_text("ForceFunctionAttrs")


def test_the_cost_chart_and_bisect_name_the_pass_that_changes_the_output(visitor):
    explorer = visitor().open(OVERFLOWS, lane="llvm", llvm_pipeline="sroa,instcombine")
    explorer.run("2147483647")
    click(explorer, "Find the pass that broke it")
    expect(explorer.page.locator("#finding")).to_contain_text("after InstCombine")
    explorer.settle()  # the page goes to that stage
    explorer.tab("Cost")
    expect(explorer.page.locator("#cost-summary")).to_be_visible()
    changes = explorer.view.locator("tr", has_text="The output changes here.")
    expect(changes.locator("th")).to_have_text(["InstCombine"])


def test_a_remark_says_why_a_loop_was_not_vectorised(visitor):
    explorer = visitor().open(case("saxpy.c"), lane="llvm", target="x86_64", function="sum")
    page = explorer.page
    expect(page.locator('#stages [data-stage="LoopVectorize"]')).to_contain_text("2 declined")
    explorer.stage("LoopVectorize")
    why = explorer.view.locator(".remark.declined", has_text="reorder floating-point operations")
    expect(why).to_be_visible()
    declined = page.locator('.cm-line[data-remark="declined"]')
    expect(declined.last).to_have_text("s += x[i];")
    explorer.set(cflags="-ffast-math")
    expect(explorer.view.locator(".remark.done")).to_contain_text("vectorized loop")
    expect(declined).to_have_count(0)


def test_the_menu_chooses_a_processor_and_run_says_what_would_run(visitor):
    source = case("saxpy.c") + "int main(void) { return 0; }"
    explorer = visitor().open(source, lane="llvm", function="saxpy", tab="assembly")
    page = explorer.page
    for name, title, sign in [
        ("x86-64-v3", "x86-64 (x86-64-v3)", "ymm"),
        ("RV64GCV", "RISC-V 64 (+a, +c, +v)", "vfmul"),
        ("AArch64", "aarch64-linux-gnu", ".4s"),
    ]:
        page.get_by_role("button", name="Options", exact=True).click()
        page.locator("#processor").select_option(name)
        explorer.press("Escape")
        expect(explorer.view.get_by_role("region", name=title, exact=True)).to_contain_text(sign)
    explorer.view.locator(".row", has_text="fmul v").first.locator(".o").click()
    expect(page.locator("#inspector")).to_contain_text("fmul float")
    explorer.run()
    expect(explorer.view).to_contain_text("which no engine runs: clear triple")
    explorer.set(tab="cfg", stage="asm")
    expect(explorer.view.locator("svg").first).to_be_visible()
    expect(explorer.view).to_contain_text("fmul")
    page.reload()
    explorer.settle()
    expect(page.locator("#processor")).to_have_value("AArch64")
    page.locator("#quick-options").get_by_text("RISC-V 64").click()
    explorer.settle()
    assert "triple" not in explorer.state


def test_ir_keeps_its_own_processor_in_one_click(visitor):
    explorer = visitor().open(case("avx_intrinsic.ll"), tab="assembly")
    click(explorer, "Compile for that processor")
    expect(explorer.view).to_contain_text("vpshufb ymm0")
    expect(explorer.page.locator("#notices .offer")).to_have_count(0)


@pytest.mark.parametrize(("width", "kept"), [(1366, {"lane", "target"}), (900, set())])
def test_reset_all_resets_the_options_that_it_lists(visitor, width, kept):
    chosen = {"lane": "llvm", "target": "x86_64", "cpu": "znver4", "llvm_disable": "licm"}
    explorer = visitor(viewport={"width": width, "height": 768}).open("fn main() {}", **chosen)
    click(explorer, "Reset all")
    assert explorer.state.keys() & chosen.keys() == kept
