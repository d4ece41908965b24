"""Another compiler's log, bitcode, and the offer of LLVM's pipeline."""

import pytest
from playwright.sync_api import expect

from tests.compiler.llvm.logs.support import bitcode, long_log, opt


def open_file(explorer, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    explorer.page.locator("#file").set_input_files(file)


def test_a_students_passes_are_judged(explorer):
    page = explorer.open(example="own-passes").page
    expect(explorer.view).to_contain_text("ashr i32 %x, 2")
    page.locator("#prove").click()
    expect(explorer.view).to_contain_text("it now returns")
    explorer.run("-7")
    expect(explorer.view.locator(".output").first).to_have_text("-2")
    page.locator("#view [data-bisect]").click()
    expect(page.get_by_text("line 1 of the output is")).to_be_visible()
    explorer.tab("Cost")
    expect(explorer.view).to_contain_text("strength-reduce")
    expect(page.locator("#tab-assembly")).to_have_count(0)


def test_a_log_has_no_passes_to_edit(explorer):
    page = explorer.open().page
    page.locator("#edit-passes").click()
    explorer.paste(opt("-passes=sroa,instcombine", "-print-after-all")[1])
    expect(page.locator("#edit-passes")).to_be_hidden()
    expect(page.locator("#stages")).to_be_visible()
    explorer.press("p")
    expect(page.locator("#pass-editor")).to_be_hidden()
    explorer.paste("fn main() {}")
    expect(page.locator("#edit-passes")).to_have_text("Edit")
    expect(page.locator("#edit-passes")).to_be_visible()


def test_llvms_log_has_views_and_says_why_it_cannot_run(explorer):
    explorer.open(opt("-O2", "-print-after-all", "-filter-print-funcs=sum")[1], stage="SROA")
    expect(explorer.page.locator("#language")).to_have_text("Pass log")
    explorer.view.get_by_text("phi").first.click()
    expect(explorer.page.locator("#inspector")).to_contain_text("SROA")
    explorer.tab("CFG")
    expect(explorer.view.locator("svg").get_by_text("phi").first).to_be_attached()
    explorer.tab("Cost")
    expect(explorer.view).to_contain_text("-print-module-scope")


def test_a_long_log_survives_reload_back_a_link_and_a_room(visitor):
    explorer, log = visitor().open(), long_log(6 << 20)  # more than localStorage takes
    page, stages = explorer.page, explorer.page.locator("#stages")
    open_file(explorer, "long.txt", log.encode())
    expect(stages).to_contain_text("InstCombine")
    explorer.settle()
    explorer.stage("SROA")
    page.reload()
    expect(page.locator("#context h2")).to_have_text("SROA")
    explorer.settle()
    page.go_back()
    expect(page.locator("#context h2")).not_to_have_text("SROA")
    expect(explorer.second_tab().page.goto(explorer.url).frame.locator("#language")).to_have_text(
        "Pass log"
    )
    explorer.settle()
    page.locator("#share").click()
    expect(page.locator("#share-result")).to_be_visible()
    link = page.locator("#share-result input").first.input_value()
    page.keyboard.press("Escape")
    page.locator("#present").click()
    page.locator("#open-room").click()
    expect(page.locator("#room-open")).to_be_visible()
    for address in (link, f"{explorer.url}r/{page.locator('#room-code').inner_text()}"):
        other = visitor().page
        other.goto(address)
        expect(other.locator("#stages")).to_contain_text("InstCombine")
        expect(other.locator(".cm-content")).to_contain_text("@sum0(")


@pytest.mark.parametrize("name", ["answer.bc", "answer.o"])
def test_bitcode_opens_as_ir(explorer, name):
    open_file(explorer.open(), name, bitcode("define i32 @main() { ret i32 42 }"))
    expect(explorer.page.locator(".cm-content")).to_contain_text("ret i32 42")
    expect(explorer.page.locator("#language")).to_have_text("LLVM IR")


def test_ir_that_leans_on_a_flag_is_offered_llvms_pipeline(explorer):
    ir = "define i1 @f(i8 %x) {\n%s = add nsw i8 %x, 1\n%c = icmp sgt i8 %s, %x\nret i1 %c\n}"
    notices = explorer.open(ir).page.locator("#notices")
    expect(notices).to_contain_text("relies on nsw")
    notices.get_by_role("button", name="Use LLVM's pipeline").click()
    explorer.settle()
    explorer.stage("InstCombine")
    expect(explorer.view).to_contain_text("ret i1 true")
    expect(notices).not_to_contain_text("relies on")
