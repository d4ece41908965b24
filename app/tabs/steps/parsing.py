"""The Pratt parser on one expression: its tokens, its stack of calls, and the growing tree."""

from dataclasses import dataclass

from app.rendering.graphs.diagram import Arrow, Box, Diagram
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Frame, TableRow, table
from compiler.trace.syntax_steps import ExpressionSteps, ParseStep

_LONGEST = 48
_OPENING = (
    "`expression(p)` reads an operand, then takes each operator whose binding power is above `p`."
    " For the right operand it calls itself, with that operator's power. The powers stand below"
    " the tokens."
)


@dataclass
class _Call:
    power: int
    left: int | None = None  # a node
    operator: str = ""  # that waits for its right operand


class ParseWalk:
    def __init__(self, expression: ExpressionSteps) -> None:
        self._expression = expression
        self._texts: list[str] = []  # of each node, with parentheses that show its shape
        self._binary = {step.node for step in expression.steps if step.action == "build"}
        for number, node in enumerate(expression.nodes):
            self._texts.append(self._spell(number, node.label, node.children))

    def _spell(self, number: int, label: str, children: list[int]) -> str:
        if number in self._binary:
            left, *right = (
                f"({self._texts[child]})" if child in self._binary else self._texts[child]
                for child in children
            )
            return " ".join([left, label, *right])
        pieces = label.split("•")
        if len(pieces) != len(children) + 1:  # a string in it has the dot too
            return label
        inner = [*(self._texts[child] for child in children), ""]
        return "".join(piece + text for piece, text in zip(pieces, inner, strict=True))

    def text(self, node: int = -1) -> str:
        return shorten(self._texts[node], _LONGEST)

    def __len__(self) -> int:
        return len(self._expression.steps) + 1

    def frame(self, number: int) -> Frame:
        expression = self._expression
        stack: list[_Call] = []
        caption, position, node, made = _OPENING, 0, None, -1
        for step in expression.steps[:number]:
            caption, position = self._take(step, stack), step.position
            node = step.node if step.action in ("operand", "build", "return") else None
            made = max(made, -1 if node is None else node)
        tokens = [
            (
                (shorten(text, 24), "dim" if at < position else "current" * (at == position)),
                str(power or ""),
            )
            for at, (text, power) in enumerate(
                zip(expression.tokens, expression.powers, strict=True)
            )
        ]

        def row(call: _Call) -> TableRow:
            left = "" if call.left is None else self.text(call.left)
            cells = [f"expression({call.power})", left, call.operator]
            return TableRow(cells, "current" * (call is stack[-1]))

        columns = ["call", "left operand", "operator"]
        calls = table("Stack, top last", columns, stack, row, len(stack))
        focus = None if node is None else node + 1
        diagram = self._diagram(made, node)
        return Frame(caption, focus=focus, tables=[calls], diagram=diagram, tokens=tokens)

    def _take(self, step: ParseStep, stack: list[_Call]) -> str:
        """Apply the step to the stack, and say what happened."""
        token = f"`{shorten(self._expression.tokens[step.position], 24)}`"
        if step.action == "call":
            stack.append(_Call(step.power))
            return _why_called(step.power, stack[-2] if len(stack) > 1 else None)
        top, node = stack[-1], f"`{self.text(step.node)}`"
        if step.action == "operator":
            top.operator = self._expression.tokens[step.position]
            return (
                f"{token} has power {step.power}, which is above {top.power}: this call takes it."
            )
        if step.action == "return":
            stack.pop()
            if not step.power:
                why = f"{token} is no operator"
            elif step.power == top.power:
                why = f"{token} has power {step.power}, no more than this call's. Equals group"
                why += " to the left"
            else:
                why = f"{token} has power {step.power}, which is below {top.power}"
            return f"{why}, so return {node}." + " That is the whole tree." * (not stack)
        top.left, top.operator = step.node, ""
        if step.action == "operand":
            return f"The operand is {node}."
        return f"Build the node {node}. It is now this call's left operand."

    def _diagram(self, made: int, current: int | None) -> Diagram:
        """The whole tree has its place from the start. A box's key is its node's number, from 1."""
        boxes, arrows = [], []
        for number, node in enumerate(self._expression.nodes):
            box = Box(number + 1, shorten(node.label, 24), style="node")
            if number > made:
                box.title, box.style = "", "unreached"
            box.style += " current" * (number == current)
            boxes.append(box)
            style = "unreached" if number > made else "open"
            arrows += [Arrow(number + 1, child + 1, style=style) for child in node.children]
        return Diagram("Syntax tree", "", boxes, arrows)


def _why_called(power: int, caller: _Call | None) -> str:
    call = f"`expression({power})`"
    if caller is None:
        return f"Start with {call}, which takes every operator."
    if not caller.operator:
        return f"The operand has an expression inside it, for which {call} starts afresh."
    if not power:
        return f"`{caller.operator}` groups to the right: {call} takes all that follows."
    return f"For the right operand of `{caller.operator}`, call {call}: only what binds tighter."
