"""A tab is drawn anew at every change, and must keep the user's focus, scrolling and presses."""

from playwright.sync_api import expect

from tests.browser.support import PHONE

METHODS = """struct Tree { size: i32 }
impl Tree {
    fn insert(&mut self, key: i32) {
        self.size += key * getInt();
    }
}
fn main() {
    let mut tree = Tree { size: getInt() };
    tree.insert(3);
    printlnInt(tree.size);
}
"""


def test_intervals_keeps_its_scrolling_and_the_spill_list_its_focus(explorer):
    explorer.open(example="spilling")
    chart = explorer.view.locator("#intervals")
    scrolled = chart.evaluate("chart => (chart.scrollTop = 1e6, chart.scrollTop)")
    assert scrolled > 50
    head = chart.locator(".heads").get_by_role("button", name="c", exact=True).bounding_box()
    explorer.page.mouse.click(head["x"] + 5, head["y"] + 5)  # a locator's click would scroll
    expect(explorer.view.locator("#allocation-value")).to_be_visible()
    assert chart.evaluate("chart => chart.scrollTop") == scrolled

    explorer.view.locator("#allocation-why").click()
    spilled = explorer.view.locator("#allocation-spills").get_by_role("button", name="sum")
    spilled.focus()
    explorer.press("Enter")
    expect(explorer.view.locator("#allocation-value")).to_contain_text("sum")
    expect(spilled).to_be_focused()


def test_every_press_of_next_counts(explorer):
    explorer.open(tab="steps", stage="mem2reg", function="collatz")
    page, count = explorer.page, explorer.view.locator(".step-count")
    page.locator("#step-on").evaluate("next => [1, 2, 3, 4].forEach(() => next.click())")
    expect(count).to_contain_text("4 of")

    page.locator("#step-on").hover()
    page.mouse.down()
    explorer.set(**{"steps.step": 6})  # the button is drawn anew under the pointer
    expect(count).to_contain_text("6 of")
    page.mouse.up()
    expect(count).to_contain_text("7 of")
    page.locator("#step-back").click()
    expect(count).to_contain_text("6 of")


def test_heaps_next_keeps_the_focus_at_the_last_collection(explorer):
    explorer.open(example="gc-strings")
    last = int(explorer.view.locator("#heap-number").get_attribute("max"))
    explorer.view.locator("#heap-next").focus()
    explorer.press(*["Enter"] * last)
    expect(explorer.view.locator("#heap-summary")).to_contain_text(f"Collection {last}")
    expect(explorer.view.locator("#heap-next")).to_be_focused()


def test_on_a_phone_history_leaves_the_graph_in_sight_until_it_is_opened(visitor):
    explorer = visitor(viewport=PHONE).open(tab="cfg", stage="mem2reg", function="collatz")
    page = explorer.page
    explorer.view.locator(".line", has_text="= phi").first.click()
    expect(page.locator("#inspector")).to_be_visible()
    assert page.locator("#inspector").bounding_box()["height"] < 50
    page.get_by_role("button", name="Show the history").click()
    expect(page.locator("#inspector .history")).to_be_visible()


def test_the_picker_finds_a_method_and_goes_to_its_inlined_code(explorer):
    explorer.open(METHODS, tab="assembly", function="main")
    explorer.function("Tree::insert")
    expect(explorer.page.locator("#following")).to_contain_text("inlined into @main")
    marked = explorer.view.locator(".row:is(.is-selected, .is-related)")
    expect(marked.filter(has_text="getInt").first).to_be_in_viewport()


def test_an_examples_options_are_in_sight_and_can_be_dropped(explorer):
    explorer.open(example="ring")
    explorer.paste("fn main() { let a = [1, 2]; printlnInt(a[getInt() as usize]); }")
    explorer.page.locator("#chosen-options").get_by_role("button", name="Unchecked").click()
    explorer.settle()
    assert explorer.serious_violations("#notices") == []
    explorer.run("9")
    expect(explorer.view).to_contain_text("out of bounds")

    explorer.view.get_by_role("button", name="Find the pass").click()
    expect(explorer.page.locator("#finding")).to_contain_text("No pass broke it")
    explorer.tab("Compare")
    expect(explorer.page.locator("#finding")).to_be_empty()


def test_the_header_names_the_pipeline_that_the_program_took(explorer):
    explorer.open(example="invoke")
    expect(explorer.page.get_by_role("radio", name="LLVM")).to_be_checked()
    explorer.paste(METHODS)
    expect(explorer.page.get_by_role("radio", name="phiscope")).to_be_checked()
    expect(explorer.page.get_by_role("radio", name="LLVM")).to_be_enabled()
