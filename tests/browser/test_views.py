"""Selection, cost, the pipeline's editor, comparison, lanes and explanations."""

import re

from playwright.sync_api import expect

from app.rendering.folding import PAGE

FEW = "mem2reg,dce,cfg-clean"  # nothing is inlined, so `collatz` lasts to the end


def numbers(locator):
    return [int(text.replace(",", "")) for text in locator.all_text_contents()]


def test_one_selection_lights_source_ir_and_both_assemblies(explorer):
    page, view = explorer.open(passes=FEW).page, explorer.view
    page.locator(".cm-line", has_text="steps += 1").hover()
    expect(view.locator(".after.is-hovered")).to_have_text([re.compile(r"add i32 %steps")])

    view.locator(".row.after", has_text="add i32 %steps").locator(".o").click()
    expect(page.locator(".span-selected")).to_have_text("steps += 1")
    history = page.locator(".history li")
    expect(history.locator("> button > b")).to_have_text(
        ["born", "rewritten", "selected", "placed"]
    )
    register = history.last.locator(".detail b").text_content()

    explorer.tab("Assembly")
    expect(view.locator("[data-syntax=riscv64] .is-related")).to_contain_text(f"addiw {register},")
    expect(view.locator("[data-syntax=x86_64] .is-related").first).to_contain_text("inc")

    explorer.tab("Diff")
    view.locator(".row.before", has_text="load i32, ptr %steps").first.locator(".o").click()
    expect(history.nth(1)).to_contain_text(re.compile(r"mem2reg.*%steps holds", re.DOTALL))

    page.locator(".cm-line", has_text="getInt").click()
    expect(page.locator("#function")).to_have_text("main")
    expect(view.locator(".after.is-related")).to_contain_text("@getInt")


def test_cost_is_measured_after_each_pass_and_counts_shade_everything(explorer):
    page, view = explorer.open(passes=FEW).page, explorer.view
    explorer.run("27")
    cycles = numbers(view.locator(".figures dd"))[0]
    expect(page.locator(".cm-line", has_text="steps += 1")).to_have_attribute("data-count", "111")

    explorer.tab("Cost")
    expect(page.locator("#cost-summary")).to_be_visible()
    bars = numbers(view.locator(".value"))
    assert bars[0] > bars[1] == bars[-1] == cycles  # lower, mem2reg, and the whole back end
    assert bars[2] > bars[3]  # what the peephole rules save
    view.locator("tbody tr", has_text="mem2reg").locator(".bar").first.click()
    # From 27 there are 111 steps, of which 41 are odd.
    expect(view.locator(".after", has_text="mul i32")).to_have_attribute("data-count", "41")
    explorer.stage("lower")
    expect(view.locator(".row", has_text="udiv")).to_have_attribute("data-count", "70")
    explorer.tab("Assembly")
    expect(view.locator(".row", has_text="divuw")).to_have_attribute("data-count", "70")
    expect(view.locator(".row", has_text="shr ")).to_have_attribute("data-count", "70")


def test_passes_are_switched_off_moved_repeated_added_and_typed(explorer):
    page = explorer.open(passes=FEW).page
    stages = page.locator("#stages h3:text('Optimise') + ol .name")
    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_label("dce", exact=True).uncheck()
    expect(stages).to_have_text(["mem2reg", "cfg-clean"])
    page.locator("#pass-list li").last.hover()
    page.get_by_label("Move up: cfg-clean").click()
    page.get_by_label("Move up: cfg-clean").click()
    page.get_by_label("Repeat: cfg-clean").click()
    page.get_by_label("Add a pass").select_option("dce")
    expect(stages).to_have_text(["cfg-clean", "cfg-clean.2", "mem2reg", "dce"])

    typed = page.get_by_label("The list of passes")
    typed.fill("mem2rag")
    typed.press("Enter")
    expect(page.locator("#status")).to_contain_text("did you mean mem2reg?")
    typed.fill("dce mem2reg")
    typed.press("Enter")
    expect(stages).to_have_text(["dce", "mem2reg"])


def test_any_two_stages_and_a_stage_as_input_against_its_source(explorer):
    page, view = explorer.open(passes=FEW, stage="gc-safepoints").page, explorer.view
    expect(view).to_contain_text("left collatz as it was")
    page.locator("#against").select_option("lower")
    expect(view.locator(".before.minus").first).to_contain_text("alloca")

    explorer.tab("Compare")
    page.get_by_role("button", name="Pin as A").click()
    explorer.tab("Diff")
    page.get_by_role("button", name="Open as input").click()
    expect(page.locator("#language")).to_have_text("LLVM IR")
    explorer.settle()
    ir = page.locator(".cm-content").inner_text()
    explorer.paste(ir.replace("%steps", "%count"))
    explorer.tab("Compare")
    expect(view).to_contain_text("A and B are the same here")

    explorer.paste(ir.replace("[ 0, %entry ]", "[ 5, %entry ]"))
    expect(view.locator("mark")).to_have_text(["0", "5"])
    page.get_by_role("button", name="Output and cost").click()
    expect(view).to_contain_text("The outputs first differ at line 1")
    expect(page.locator("#difference .row")).to_have_text(["A 111", "B 116"])

    expect(page.locator("#context h2")).to_have_text("all passes")
    page.get_by_role("button", name="This stage").click()
    explorer.settle()
    explorer.stage("input")
    assert (explorer.state["tab"], explorer.state["stage"]) == ("compare", "input")


def test_without_main_run_calls_the_chosen_function(explorer):
    source = """define <4 x i8> @scale(<4 x i8> %v, i8 %k) {
      %r = insertelement <4 x i8> %v, i8 %k, i32 0
      %s = add <4 x i8> %r, %v
      ret <4 x i8> %s
    }"""
    page = explorer.open(source, tab="run").page
    page.get_by_label("Arguments").fill("<1, 2, 3>, 9")
    page.get_by_label("Arguments").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("there are 3")
    page.get_by_label("Arguments").fill("<1, 2, 3, 4>, 9")
    page.get_by_label("Arguments").press("Enter")
    expect(page.locator("#stdout")).to_contain_text(re.compile(r"10, 4, 6, 8"))


def test_ir_outside_the_subset_takes_llvms_pipeline_and_says_so(explorer):
    source = """define i32 @main() {
      %n = call i32 @getInt()
      %x = sitofp i32 %n to x86_fp80
      %twice = fadd x86_fp80 %x, %x
      %unused = fmul x86_fp80 %x, %x
      %r = fptosi x86_fp80 %twice to i32
      ret i32 %r
    }
    declare i32 @getInt()"""
    page = explorer.open(source, target="x86_64").page
    expect(page.locator("#notices")).to_contain_text(re.compile(r"Line 3: .*LLVM.s pipeline"))
    expect(explorer.view.locator(".before.minus", has_text="fmul")).to_be_visible()
    explorer.run("21")
    expect(page.locator("#outcome")).to_have_text("exit 42")

    explorer.paste("fn main() { println(getString().as_str()); }")
    page.get_by_role("radio", name="LLVM").check()
    expect(page.locator("#notices")).to_contain_text("allocates but never collects")


def test_input_that_fails_verification_is_shown_with_its_fault_marked(explorer):
    source = """define i32 @main(i1 %c) {
      br i1 %c, label %then, label %end
    then:
      %x = add i32 1, 2
      br label %end
    end:
      ret i32 %x
    }"""
    page = explorer.open(source).page
    expect(explorer.view.locator(".offending")).to_contain_text(["%x = add", "ret i32 %x"])
    page.get_by_role("button", name="Show it on the CFG").click()
    expect(explorer.view.locator("svg text", has_text="then").first).to_be_attached()


def test_stages_and_opcodes_are_explained_and_link_to_examples(explorer):
    page, view = explorer.open("fn main() { let x: i32 = 1; }", stage="mem2reg").page, explorer.view
    expect(view.locator(".account")).to_contain_text("SSA values")
    page.get_by_role("link", name="See an example").click()
    view.locator(".o", has_text="phi").first.hover()
    expect(page.get_by_role("tooltip")).to_have_text(re.compile(r"phi .*(came|predecessor|edge)"))
    explorer.stage("asm")
    view.locator(".o", has_text="ret").last.hover()
    expect(page.get_by_role("tooltip")).to_have_text(re.compile(r"ret .*[Rr]eturn"))


def test_a_long_function_comes_folded_and_a_page_at_a_time(explorer):
    calls = "".join(f"  call void @f(i32 {n})\n" for n in range(400))
    source = (
        f"declare void @f(i32)\ndefine void @g() {{\n{calls}  %dead = add i32 1, 2\n  ret void\n}}"
    )
    view = explorer.open(source, passes="dce").view
    expect(view.locator(".pair")).to_have_count(5)
    view.get_by_role("button", name="399 unchanged lines").click()
    expect(view.locator(".pair")).to_have_count(5 + PAGE)
    for expected in (*range(5 + 2 * PAGE, 404, PAGE), 404):
        view.locator(".fold").evaluate("fold => fold.scrollIntoView()")
        expect(view.locator(".pair")).to_have_count(expected)
    assert numbers(view.locator(".after .n")) == list(range(400))


def test_the_page_follows_a_function_into_the_one_that_inlined_it(explorer):
    page, view = explorer.open(passes="mem2reg,inline,dce", stages="all").page, explorer.view
    view.locator(".row.after", has_text="udiv").locator(".o").click()
    expect(page.locator(".history")).to_contain_text(re.compile(r"inlined.*into main", re.DOTALL))
    explorer.press("j")
    expect(view.locator(".verdict")).to_contain_text("collatz was inlined")
    explorer.press("j")
    expect(page.locator("#following")).to_have_text("collatz was inlined into @main")
    expect(view.locator(".is-related")).to_have_text([re.compile("udiv")])
    explorer.press("k", "k")
    expect(page.locator("#function")).to_have_text("collatz")
    explorer.tab("Assembly")
    expect(view.locator("[data-syntax=riscv64] .is-related", has_text="divuw")).to_be_visible()
    expect(page.locator("#context h2")).to_have_text("all passes")
    explorer.stage("lower")  # which this tab could not show
    expect(view.locator(".row", has_text="alloca").first).to_be_visible()
