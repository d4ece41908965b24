import re

from playwright.sync_api import expect

ADD = """define <16 x i4> @f(<16 x i4> %a, <16 x i4> %b) {
  %sum = add <16 x i4> %a, %b
  %least = call <16 x i4> @llvm.umin.v16i4(<16 x i4> %sum, <16 x i4> %b)
  ret <16 x i4> %least
}
"""


def test_an_addition_step_by_step(explorer):
    view = explorer.open(ADD).view
    explorer.tab("Lanes")
    result, operand = view.locator("output"), view.locator("#lanes-operand-0")

    operand.fill("9, 1")
    view.locator("#lanes-operand-1").fill("0xf")
    view.get_by_role("button", name="Apply").click()
    expect(result).to_have_text(" ".join(["8 0"] * 8))
    expect(view.locator(".lane-step.mask .what")).to_have_text(
        ["M1: all but the top bits", "M2: top bits"]
    )
    low_sums = view.locator(".lane-step", has_text=re.compile("low_sums ="))
    expect(low_sums.locator(".bits > span")).to_have_text(["1000"] * 16)  # 1 + 7 in every lane
    expect(view.locator(".lane-step.result .bits > span")).to_have_text(["0000", "1000"] * 8)

    figures = view.locator(".lanes-cost tbody tr")
    expect(figures).to_have_count(3)
    for row in figures.all()[:2]:
        ours, plain = (int(cell) for cell in row.locator("td").all_inner_texts()[:2])
        assert 5 < ours < plain / 3
    expect(figures.last).to_contain_text(re.compile(r"\d ns"))
    assert explorer.serious_violations() == []

    operand.fill("16")
    operand.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("16 does not fit in i4")
    expect(operand).to_have_value("16")

    view.get_by_role("button", name="Randomise").click()
    expect(view.get_by_role("alert")).to_have_count(0)
    view.locator("#lanes-row").select_option(index=1)
    expect(view.locator(".lane-step", has_text="at_least =")).to_have_count(1)
    a, b = (map(int, field.input_value().split()) for field in view.get_by_role("textbox").all())
    expect(result).to_have_text(" ".join(map(str, map(min, a, b))))
