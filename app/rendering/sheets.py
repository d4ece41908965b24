"""A listing or a diff as HTML, a page at a time (templates/rendering/lines.html)."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from markupsafe import Markup, escape

from app.rendering.align import Pair, changed_tokens
from app.rendering.context import ViewContext
from app.rendering.folding import Segment, fold
from app.rendering.markup import Syntax, row_html
from app.rendering.templating import prose
from compiler.tools.prove.verdicts import Counterexample, Outcome
from compiler.trace.manifest import Remark
from compiler.trace.rows import Row

_NOT_MARKED: frozenset[int] = frozenset()


@dataclass
class Sheet:
    """`part` is the one that answers for the lines left out, and `query` what more it needs."""

    ctx: ViewContext
    part: str
    length: int
    line: Callable[[int], str]
    rows_at: Callable[[int], Iterable[Row | None]]
    notable: Collection[int] | None = None  # None: no line is folded as unchanged
    query: dict[str, str] = field(default_factory=dict)
    offending: Collection[int] = ()

    @cached_property
    def segments(self) -> list[Segment]:
        ctx = self.ctx
        if ctx.state.get("whole"):
            return [Segment("lines", 0, self.length)]
        if "lines-to" in ctx.state:
            window = range(self.length)[ctx.number("lines-from") : ctx.number("lines-to")]
            notable = None if self._unfolded or self.notable is None else sorted(self.notable)
            return fold(window, notable, window.stop if ctx.number("lines-last") else None)
        wanted = self._wanted()
        notable = None if self.notable is None else sorted({*self.notable, *wanted})
        return fold(range(self.length), notable, wanted[0] if wanted else None)

    @property
    def _unfolded(self) -> bool:
        """Whether these are lines of a fold that the user has opened."""
        return bool(self.ctx.number("lines-unfolded"))

    def _wanted(self) -> list[int]:
        """The lines that hold the selection, or what the verifier objects to."""
        selection = self.ctx.selection
        if not (selection.ids or selection.line or self.offending):
            return []
        return [
            index
            for index in range(self.length)
            for row in self.rows_at(index)
            if row and (selection.covers(row) or row.id in self.offending)
        ]

    def html(self, segment: Segment) -> Markup:
        return Markup("".join(map(self.line, range(segment.start, segment.end))))

    def url(self, segment: Segment) -> str:
        lines = {
            "lines-from": segment.start,
            "lines-to": segment.end,
            "lines-unfolded": int(segment.kind == "same" or self._unfolded),
            "lines-last": int(segment.kind == "earlier"),
        }
        return self.ctx.url(self.part, **self.query, **lines)


@dataclass(frozen=True)
class Notes:
    """What is shown with rows, by their ids."""

    remarks: dict[int, list[Remark]] = field(default_factory=dict)
    offending: Collection[int] = ()
    counterexample: Counterexample | None = None
    above: dict[int, Markup] = field(default_factory=dict)  # these alone by index in the listing

    def beside(self, *ids: int) -> str:
        remarks = [r for id_ in dict.fromkeys(ids) for r in self.remarks.get(id_, ())]
        said = dict.fromkeys((remark.kind, remark.message) for remark in remarks)
        items = "".join(f'<p class="remark {kind}">{prose(text)}</p>' for kind, text in said)
        return f"<div class=why>{items}</div>" if items else ""

    def row(
        self,
        row: Row,
        function: str,
        syntax: Syntax,
        classes: str = "",
        marked: frozenset[int] = _NOT_MARKED,
    ) -> str:
        classes += " offending" * (row.id in self.offending)
        html = row_html(row, function, syntax, classes, marked)
        return _with_value(html, row, self.counterexample.after if self.counterexample else None)


def _with_value(html: Markup, row: Row, outcome: Outcome | None) -> str:
    """The row with the value that it has in a counterexample."""
    if outcome is None or (row.id not in outcome.values and row.id != outcome.wrong_row):
        return str(html)
    value = escape(outcome.values.get(row.id, "here"))
    if row.id == outcome.wrong_row:
        badge = f'<span class="witness wrong">{value} <b>first to differ</b></span>'
    else:
        badge = f"<span class=witness>{value}</span>"
    return f"{str(html).removesuffix('</div>')}{badge}</div>"


def listing_sheet(
    ctx: ViewContext, part: str, rows: Sequence[Row], syntax: Syntax, notes: Notes, **query: str
) -> Sheet:
    def line(index: int) -> str:
        row, above = rows[index], notes.above.get(index, "")
        return f"{above}{notes.row(row, ctx.function, syntax)}{notes.beside(row.id)}"

    return Sheet(
        ctx, part, len(rows), line, lambda i: (rows[i],), query=query, offending=notes.offending
    )


def diff_sheet(
    ctx: ViewContext,
    part: str,
    pairs: Sequence[Pair],
    syntaxes: tuple[Syntax, Syntax],
    notes: Notes,
    *,
    foreign: bool = False,
    **query: str,
) -> Sheet:
    """With `foreign`, the rows before come from another compilation."""

    def line(index: int) -> str:
        return _pair_html(pairs[index], ctx.function, syntaxes, notes, foreign)

    def rows_at(index: int) -> Iterable[Row | None]:
        _, before, after = pairs[index]
        return (after,) if foreign else (before, after)

    notable = [
        index
        for index, (kind, _, after) in enumerate(pairs)
        if kind != "same" or notes.counterexample or (after and after.id in notes.remarks)
    ]
    return Sheet(ctx, part, len(pairs), line, rows_at, notable or None, query, notes.offending)


_SIDES = {
    "same": ("", ""),
    "changed": ("minus edited", "plus edited"),
    "added": ("", "plus"),
    "removed": ("minus", ""),
    "moved": ("moved", "moved"),
}


def _pair_html(
    pair: Pair, function: str, syntaxes: tuple[Syntax, Syntax], notes: Notes, foreign: bool
) -> str:
    kind, before, after = pair
    marks = (_NOT_MARKED, _NOT_MARKED)
    translated = syntaxes[0] != syntaxes[1]
    # Between two different instructions, marking tokens would mark them all.
    alike = before and after and (before.id == after.id or before.opcode == after.opcode)
    if before and after and alike and kind == "changed" and not translated:
        marks = changed_tokens(before, after, syntaxes[1], ignore_names=foreign)
    # From one language to another every row changes, and colouring them all would say nothing.
    sides = _SIDES["same" if translated else kind]
    left = right = ""
    if before:
        classes = f"before {sides[0]}"
        html = row_html(before, function, syntaxes[0], classes, marks[0], inert=foreign)
        found = notes.counterexample
        left = _with_value(html, before, found.before if found else None)
    if after:
        right = notes.row(after, function, syntaxes[1], f"after {sides[1]}", marks[1])
    # A remark on a moved row stands where the row went.
    why = notes.beside(*[row.id for row in (before, after) if row and (after or kind != "moved")])
    shape = "added" if not before else "removed" if not after else kind
    return f'<div class="pair {shape}{" translated" * translated}">{left}{right}{why}</div>'
