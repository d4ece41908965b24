"""Questions that are answered by clicking the rows of the code before a pass."""

from collections.abc import Callable

from app.rendering.context import ViewContext
from app.rendering.markup import lines_of
from app.sharing.questions.change import Change, change_of
from app.sharing.questions.question import WHOLE, Choice, Question, Subjects, kind
from app.tabs.diff.view import pair_rows
from compiler.trace.rows import Row

Fates = dict[int, str]  # by a row's id: what became of it, for when no remark says why


def _fates(change: Change) -> dict[int, tuple[str, str]]:
    """As the Diff tab has them: each earlier row's kind of change, and its later text."""
    ctx = change.ctx
    pairs = pair_rows(ctx.trace, change.earlier, ctx.stage, ctx.function)
    rows = {row.id for row in change.before.listing.rows()}
    return {
        old.id: (fate, new.text if new else "")
        for fate, old, new in pairs
        if old and old.id in rows
    }


def _removed(change: Change) -> Fates:
    gone = {id_ for id_, (fate, _) in _fates(change).items() if fate == "removed"}
    rows = [row for row in change.before.listing.rows() if row.id in gone]
    slots = {name for row in rows if row.opcode == "alloca" for name in row.defs}

    def why(row: Row) -> str:
        address = row.text.rpartition(", ptr ")[2].partition(",")[0]
        if row.opcode == "store" and address in slots:
            return f"it writes to `{address}`, a stack slot that is removed"
        return "it is gone"

    return {row.id: why(row) for row in rows}


def _changed(change: Change) -> Fates:
    return _removed(change) | {
        id_: "it has moved" if fate == "moved" else f"it becomes `{text}`"
        for id_, (fate, text) in _fates(change).items()
        if fate not in ("same", "removed")
    }


def _hoisted(change: Change) -> Fates:
    """Rows that are now outside a loop that held them, and that is still there."""
    before, after = change.before, change.after
    now = {row.id: id_ for id_, block in after.blocks.items() for row in block.rows}
    fates = {}
    for id_, block in before.blocks.items():
        loop = after.loops.innermost.get(id_) if before.loops.depth(id_) else None
        for row in block.rows:
            home = now.get(row.id)
            if not loop or home is None or home in loop.blocks or home not in after.tree:
                continue
            if after.tree.dominates(home, loop.header):
                fates[row.id] = f"it moves to `{after.name(home)}`"
    return fates


def _register(name: str, title: str, verb: str, find: Callable[[Change], Fates]) -> None:
    def subjects(ctx: ViewContext) -> Subjects:
        return WHOLE if find(change_of(ctx)) else {}

    @kind(name, title, subjects, tabs=("diff", "cfg", "steps"))
    async def pose(ctx: ViewContext, _: str) -> Question:
        change = change_of(ctx)
        fates, choices = find(change), []
        for block in change.before.blocks.values():
            with_block = "" if block.id in change.after.blocks else change.why(block.id)
            for row in block.rows:
                why = change.why(row.id)
                if row.id in fates:
                    why = why or with_block or fates[row.id]
                choices.append(Choice(str(row.id), row.text, row.id in fates, why))
        return Question(
            sentence=f"Which rows does {change.doer} {verb}?",
            given=change.given,
            choices=choices,
            moral=change.account,
            figure="rows",
            rows=lines_of(change.before.listing),
            syntax=ctx.syntax(),
        )


_register("hoisted", "The rows that the pass hoists", "move out of a loop", _hoisted)
_register("removed", "The rows that the pass removes", "remove", _removed)
_register("changed", "The rows that the pass touches", "rewrite, move or remove", _changed)
