from playwright.sync_api import expect

WEIGH = """fn weigh(a: i32, b: i32, n: i32) -> i32 {
    let mut sum: i32 = 0;
    let mut i: i32 = 0;
    while i < n {
        sum += (a ^ i) * (i + 3);
        i += 1;
    }
    printlnInt(sum);
    sum + b
}
fn main() { printlnInt(weigh(1, 5, 100)); }
"""


def numbers(view, row):
    return [int(text.replace(",", "")) for text in view.locator(f"{row} td").all_text_contents()]


def test_the_tab_shows_why_a_value_was_spilled_and_what_each_allocator_costs(explorer):
    explorer.open(WEIGH, tab="registers", function="weigh", registers=5, passes="mem2reg,cfg-clean")
    view = explorer.view
    assert view.locator(".heads button").all_text_contents()[:5] == ["a", "b", "n", "sum", "i"]
    expect(view.locator(".intervals .code")).to_contain_text("mulw")
    view.locator(".heads").get_by_role("button", name="b", exact=True).click()
    expect(view.locator("#allocation-value")).to_contain_text("is spilled to spill")
    expect(view.locator(".interval.stack.current")).to_have_count(1)
    assert explorer.serious_violations() == []

    view.get_by_role("button", name="Replay").click()
    expect(view.locator("#allocation-caption")).to_contain_text("Nothing is decided yet")
    expect(view.locator(".interval.register")).to_have_count(0)
    view.get_by_role("button", name="Next").click()
    expect(view.locator("#allocation-caption")).to_contain_text("copies connect these values")
    explorer.set(**{"registers.step": 3})
    expect(view.locator("#allocation-caption")).to_contain_text("%a gets a0")
    expect(view.locator(".interval.register text")).to_have_text(["a0"])

    view.get_by_role("button", name="Interference").click()
    expect(view.locator("#interference .node.current")).to_contain_text("a0")
    assert view.locator("#interference .conflict.current").count() >= 4  # b, n, sum and i
    view.get_by_label("Allocator", exact=True).select_option("graph-coloring")
    expect(view.locator("#allocation-caption")).to_contain_text("Finished")
    explorer.settle()
    assert explorer.serious_violations() == []

    view.get_by_role("button", name="Frame").click()
    expect(view.locator("#frame tr.saved").last).to_contain_text("ra")
    assert "b" in view.locator("#frame tr.spill td:nth-child(3)").all_text_contents()

    view.get_by_role("button", name="Allocators").click()
    expect(view.locator("#allocator-cycles")).to_be_visible()
    everything, *others = numbers(view, "#allocator-cycles")
    assert [100 < cycles < everything / 2 for cycles in others] == [True, True]
    everything, *others = numbers(view, "#allocator-values")
    assert [0 < spilled < everything for spilled in others] == [True, True]
