from playwright.sync_api import expect

from tests.browser.test_fidelity import follower_of, reader_of

SOURCE = """struct P { x: u32 }
fn main() {
    let mut p = P { x: 1 };
    let r = &mut p;
    r.x += 2 * 3;
    printInt(p.x as i32);
}
"""


def test_the_tree_shows_types_folds_and_follows_the_selection(explorer):
    explorer.open(SOURCE, stage="typed-ast")
    explorer.tab("Tree")
    nodes = explorer.view.locator(".tree-node")
    field, product = nodes.filter(has_text="Field .x").first, nodes.filter(has_text="Binary *")
    expect(field).to_have_text("Field .x u32mutable place")
    expect(product).to_have_text("Binary * u32")
    expect(nodes.filter(has_text="Deref * (implicit)")).to_have_count(1)

    product.click()
    assert explorer.state["sel"] == "@5:12:5:17@"
    explorer.view.locator(".syntax-tree").focus()
    explorer.press("ArrowLeft")
    expect(nodes.filter(has_text="Constant 2")).to_be_hidden()
    explorer.press("ArrowRight", "ArrowDown")
    expect(explorer.view.locator(".is-selected")).to_have_text("Constant 2 u32")

    explorer.view.get_by_role("button", name="Collapse all").click()
    expect(nodes.locator("visible=true")).to_have_count(6)
    nodes.filter(has_text="Let").first.get_by_role("button").click()
    expect(nodes.filter(has_text="Construct P")).to_be_visible()
    assert explorer.serious_violations("#view") == []

    explorer.set(sel="@5:12:5:17@")
    expect(product).to_be_visible()
    explorer.stage("lower")
    explorer.tab("Diff")
    expect(explorer.view.locator(".is-related").last).to_contain_text("mul i32 2, 3")
    explorer.tab("Tree")
    assert explorer.page.locator("#context h2").inner_text() != "lower"  # which has no tree
    explorer.stage("ast")
    assert explorer.state["tab"] == "tree"


def test_a_long_tree_loads_as_it_is_scrolled(explorer):
    explorer.open(f"fn main() {{ {'printInt(1); ' * 150} exit(77); }}", stage="ast", tab="tree")
    expect(explorer.view.locator(".tree-node")).to_have_count(400)
    explorer.view.locator(".tree-node").last.scroll_into_view_if_needed()
    explorer.view.evaluate("view => view.scrollTo(0, view.scrollHeight)")
    expect(explorer.view.locator(".tree-node").last).to_have_text("IntLiteral 77")


def test_folds_and_opened_lists_reach_followers_and_readers(visitor):
    sender = visitor().open(SOURCE, stage="typed-ast", tab="tree")
    follower, shown = follower_of(sender, visitor), ".tree-node:visible"
    whole = sender.view.locator(shown).count()
    sender.view.get_by_role("button", name="Collapse all").click()
    sender.view.locator(".tree-node", has_text="Let").first.get_by_role("button").click()
    sender.view.locator(shown).last.click()
    folded = sender.view.locator(shown).all_text_contents()
    assert 6 < len(folded) < whole
    for each in (follower, reader_of(sender, visitor)):
        expect(each.view.locator(shown)).to_have_text(folded)
    sender.view.get_by_role("button", name="Expand all").click()
    expect(follower.view.locator(shown)).to_have_count(whole)

    sender.set(tab="diff", stage="lower")
    sender.view.get_by_text("Outside functions").click()
    expect(follower.view.locator(".preamble .code")).to_contain_text("declare")
