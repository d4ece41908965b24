"""The parser, watched for the Steps tab: each call of `expression`, with what it read and built."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.expressions import POWER
from compiler.frontend.rx.syntax.lexer import Token
from compiler.frontend.rx.syntax.parser import Parser
from compiler.frontend.rx.tree import Expr
from compiler.trace.syntax_steps import MOST_TOKENS, ExpressionSteps, ParseNode, ParseStep


@dataclass
class _Call:
    """Positions count tokens."""

    power: int
    start: int
    operand: Expr | None = None
    operand_end: int = 0
    result: Expr | None = None
    end: int = 0
    inner: list["_Call"] = field(default_factory=list)  # the calls that it made, in order


class ObservedParser(Parser):
    def program(self) -> list[tree.Item]:
        self._outermost: list[_Call] = []
        self._open: list[_Call] = []
        return super().program()

    def expression(self, power: int = 0, left: Expr | None = None) -> Expr:
        start = _position(self.tokens, left.span[:2]) if left else self.position
        call = _Call(power, start, left, self.position)
        self._open.append(call)
        try:
            call.result = result = super().expression(power, left)
        finally:
            self._open.pop()
        call.end = self.position
        (self._open[-1].inner if self._open else self._outermost).append(call)
        return result

    def _prefix(self) -> Expr:
        operand = super()._prefix()
        # In `- -x` the outermost call ends last, and so has the last word.
        self._open[-1].operand, self._open[-1].operand_end = operand, self.position
        return operand

    def block_like(self) -> Expr:
        """The expressions inside a block are shown on their own."""
        outer, self._open = self._open, []
        try:
            return super().block_like()
        finally:
            self._open = outer

    def steps(self, functions: Collection[str]) -> dict[str, list[ExpressionSteps]]:
        """For each function, its expressions that have an operator."""
        found: dict[str, list[ExpressionSteps]] = {}
        for call in sorted(self._outermost, key=lambda call: call.start):
            if (owner := self.owners[call.start]) in functions and (
                call.end - call.start <= MOST_TOKENS
            ):
                steps = _Telling(self.tokens[call.start : call.end + 1], call).steps
                if any(steps.powers):
                    found.setdefault(owner, []).append(steps)
        return found


class _Telling:
    """Puts an outermost call, and all the calls that it made, in the order of events."""

    def __init__(self, tokens: list[Token], call: _Call) -> None:
        self._tokens, self._first = tokens, call.start
        span = tokens[0].span.to(tokens[-2].span)
        texts = [token.text for token in tokens]
        self.steps = ExpressionSteps(
            span, self._text(0, len(tokens) - 1), texts, [0] * len(tokens), [], []
        )
        self._tell(call)

    def _tell(self, call: _Call) -> int:
        """Returns the node that the call returned."""
        first, steps = self._first, self.steps.steps
        start, at, end = call.start - first, call.operand_end - first, call.end - first
        steps.append(ParseStep("call", start, call.power))
        node = self._operand(call)
        steps.append(ParseStep("operand", at, node=node))
        by_start = {inner.start - first: inner for inner in call.inner}
        for built in _left_spine(call):
            label, children = self._tokens[at].text, [node]
            steps.append(ParseStep("operator", at, self._weigh(at)))
            if right := by_start.get(at + 1):
                children.append(self._tell(right))
                at = right.end - first
            else:  # a cast, or a range without an end
                after = min(_position(self._tokens, built.span[2:]), end)
                label, at = self._text(at, after).lstrip(), after
            node = self._node(label, children)
            steps.append(ParseStep("build", at, node=node))
        steps.append(ParseStep("return", end, self._weigh(end), node))
        return node

    def _operand(self, call: _Call) -> int:
        """An operand's label has a dot for each expression inside it, as in `f(•, •)`."""
        first = self._first
        inside = [inner for inner in call.inner if inner.start < call.operand_end]
        children = [self._tell(inner) for inner in inside]
        if inside and inside[0].result is call.operand:  # parentheses make no node
            return children[0]
        label, at = "", call.start - first
        for inner in inside:
            label += f"{self._text(at, inner.start - first)}{self._gap(inner.start - first)}•"
            at = inner.end - first
        label += self._text(at, call.operand_end - first)
        return self._node(label.lstrip(), children)

    def _node(self, label: str, children: list[int]) -> int:
        self.steps.nodes.append(ParseNode(label, children))
        return len(self.steps.nodes) - 1

    def _weigh(self, position: int) -> int:
        power = self.steps.powers[position] = POWER.get(self._tokens[position].kind, 0)
        return power

    def _text(self, start: int, end: int) -> str:
        return "".join(self._gap(at) + self._tokens[at].text for at in range(start, end))

    def _gap(self, at: int) -> str:
        """A space before a token, if the source has any."""
        return " " * (at > 0 and self._tokens[at - 1].span[2:] != self._tokens[at].span[:2])


def _position(tokens: list[Token], place: tuple[int, ...]) -> int:
    """Of the first token at or after a line and column."""
    return bisect_left(tokens, place, key=lambda token: token.span[:2])


def _left_spine(call: _Call) -> list[Expr]:
    """The nodes that the call's loop built. Each has the one before as its left operand."""
    spine, node = [], call.result
    while node is not call.operand:
        assert node
        spine.append(node)
        left = tree.children(node)[0]
        assert isinstance(left, Expr)
        node = left
    return spine[::-1]
