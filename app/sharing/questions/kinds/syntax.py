"""Questions that are answered by clicking tokens: of what kind they are, and how they group."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from app.rendering.context import ViewContext
from app.sharing.questions.question import Choice, Question, Subjects, kind
from compiler.support.diagnostics import Span
from compiler.trace.rows import Row

_BRACKETS = ("(", ")")  # they leave no node, so no tree says whose they are
_LONGEST_MATCH = "The lexer takes the longest run of characters that makes a token."
_KEYWORDS = (
    "The lexer reads a whole word, and looks it up in a fixed list of keywords. Any other word is a"
    " name, even that of a built-in type such as `i32`."
)


class _Operation(NamedTuple):
    operator: Row
    left: Row
    right: Row


def _first_rows(ctx: ViewContext, form: str) -> list[Row]:
    """Of the first stage in that form, while the page is at tokens or a tree."""
    stage = next((stage for stage in ctx.manifest.stages if stage.form == form), None)
    is_early = ctx.stage.form in ("tokens", "tree")
    return ctx.listing(stage).rows() if stage and is_early else []


def _tokens(ctx: ViewContext) -> list[Row]:
    """With their own text alone, and their kind as the opcode."""
    if all(stage.name != "tokens" for stage in ctx.manifest.stages):
        return []  # C's `preprocess` has the same form, but its rows are whole lines
    spelled = ((row, row.text.split(None, 1)) for row in _first_rows(ctx, "tokens") if row.span)
    return [replace(row, opcode=words[0], text=words[1]) for row, words in spelled if words[1:]]


def _kinds(ctx: ViewContext) -> Subjects:
    return {token.opcode: token.opcode for token in _tokens(ctx)}


@kind("token", "The tokens of one kind", _kinds, tabs=("diff",))
async def token(ctx: ViewContext, wanted: str) -> Question:
    tokens = _tokens(ctx)
    return Question(
        sentence=f"Which tokens are of the kind `{wanted}`?",
        choices=[
            Choice(str(t.id), t.text, t.opcode == wanted, f"its kind is `{t.opcode}`")
            for t in tokens
        ],
        moral=_KEYWORDS if wanted in ("keyword", "name") else _LONGEST_MATCH,
        figure="tokens",
        rows=tokens,
    )


def _depth(row: Row) -> int:
    return len(row.text) - len(row.text.lstrip())


def _is_within(inner: Span | None, outer: Span | None) -> bool:
    return bool(inner and outer and outer[:2] <= inner[:2] and inner[2:] <= outer[2:])


def _operations(ctx: ViewContext) -> Iterator[_Operation]:
    """The nodes with two children and one token between them, which the node's own row names."""
    tokens = _tokens(ctx)
    ends = {token.span[2:]: index for index, token in enumerate(tokens) if token.span}
    children: dict[int, list[Row]] = {}
    rows, path = _first_rows(ctx, "tree"), list[Row]()
    for row in rows:
        while path and _depth(path[-1]) >= _depth(row):
            path.pop()
        if path:
            children.setdefault(path[-1].id, []).append(row)
        path.append(row)
    for row in rows:
        match children.get(row.id):
            case [left, right] if left.span and left.span[2:] in ends:
                later = (tokens[i] for i in range(ends[left.span[2:]] + 1, len(tokens)))
                operator = next((token for token in later if token.text not in _BRACKETS), None)
                if operator and operator.text in row.text.split()[1:]:
                    yield _Operation(operator, left, right)


def _operands(ctx: ViewContext) -> dict[str, tuple[str, Row, Row]]:
    """Each goes by its side and its operator's place: `left:4:17`."""
    return {
        f"{side}:{operator.span.line}:{operator.span.column}": (side, operator, operand)
        for operator, left, right in _operations(ctx)
        if operator.span
        for side, operand in (("left", left), ("right", right))
    }


def _sides(ctx: ViewContext) -> Subjects:
    return {
        name: f"{side} of the {operator.text} at {name.partition(':')[2]}"
        for name, (side, operator, _) in _operands(ctx).items()
    }


@kind("operand", "The tokens of an operator's operand", _sides, tabs=("tree", "diff", "steps"))
async def operand(ctx: ViewContext, about: str) -> Question:
    side, operator, node = _operands(ctx)[about]
    tokens = _tokens(ctx)
    return Question(
        sentence=f"Which tokens make up the {side} operand of the marked `{operator.text}`?",
        choices=[
            Choice(str(token.id), token.text, _is_within(token.span, node.span))
            for token in tokens
            if token.text not in _BRACKETS and token.id != operator.id
        ],
        moral=f"In the tree, that operand is the node `{node.text.strip()}`. "
        "An operator that binds tighter takes its operands first.",
        figure="tokens",
        rows=tokens,
        here=operator.id,
    )
