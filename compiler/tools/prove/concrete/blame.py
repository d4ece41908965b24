"""Finds the first row that goes wrong, from the values that the two sides' rows had."""

from collections import Counter
from itertools import islice

from compiler.ir.nodes import Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import PTR, VOID
from compiler.tools.prove.concrete.watching import GOES_TO, Note
from compiler.tools.prove.shapes import is_same
from compiler.tools.prove.symbolic.graph import identity
from compiler.trace.rows import Origin

_FURTHEST = 50  # rows to walk back

Places = tuple[int, int]  # in the earlier side's notes, and in the later side's


def by_ids(before: list[Note], after: list[Note]) -> Places | None:
    """The first later row whose value is not that of the row that it stands for."""
    runs: dict[Origin, list[int]] = {}
    for at, note in enumerate(before):
        runs.setdefault(identity(note.row), []).append(at)
    totals, seen = Counter(note.row for note in after), Counter[Local]()
    stands_for = _counterparts(list(totals), set(runs))
    texts = {old: {before[at].text for at in places} for old, places in runs.items()}
    for at, note in enumerate(after):
        old = stands_for.get(note.row)
        seen[note.row] += 1
        if old is None or seen[note.row] > len(runs[old]):
            continue
        place = runs[old][seen[note.row] - 1]
        theirs = before[place]
        if theirs.text == note.text or not _are_comparable(theirs, note):
            continue
        # A row that was moved or copied runs more or less often: only a new value is suspect.
        is_in_step = len(runs[old]) == totals[note.row] or _stayed(theirs.row, note.row)
        if is_in_step or note.text not in texts[old]:
            return place, at
    return None


def _counterparts(rows: list[Local], earlier: set[Origin]) -> dict[Local, Origin]:
    """Of the new rows that replace one, the last gives its value."""
    kept = {row: identity(row) for row in rows if identity(row) in earlier}
    gone = earlier.difference(kept.values())
    new = [row for row in rows if row not in kept and isinstance(row, Instr) and row.origins]
    heirs = {row.origins[0]: row for row in new}
    return kept | {row: old for old, row in heirs.items() if old in gone}


def _are_comparable(old: Note, new: Note) -> bool:
    if not is_same(old.row.type, new.row.type):
        return False
    if new.text.startswith(GOES_TO) and isinstance(old.row, Instr) and isinstance(new.row, Instr):
        return {block.ref for block in old.row.blocks} == {block.ref for block in new.row.blocks}
    return new.row.type is not PTR or "stack" not in old.text + new.text


def _stayed(old: Local, new: Local) -> bool:
    blocks = {row.block.id for row in (old, new) if isinstance(row, Instr)}
    return old.id == new.id and len(blocks) < 2


def by_data_flow(before: list[Note], after: list[Note], ends: Places) -> Places:
    """Walks back from where the difference shows, while one operand of like rows explains it."""
    for _ in range(_FURTHEST):
        a, b = _computed_at(before, ends[0]), _computed_at(after, ends[1])
        if before[a].text == after[b].text:
            return ends
        ours, theirs = before[a].row, after[b].row
        if not (isinstance(ours, Instr) and isinstance(theirs, Instr) and ours.op is theirs.op):
            return a, b
        pairs = zip(_operands(before, a), _operands(after, b), strict=False)
        unlike = [(x, y) for x, y in pairs if before[x].text != after[y].text]
        if len(unlike) != 1:
            return a, b
        ends = unlike[0]
    return ends


def _operands(notes: list[Note], at: int) -> list[int]:
    """Where each operand that is a row last ran."""
    row = notes[at].row
    args = [arg for arg in row.args if isinstance(arg, Local)] if isinstance(row, Instr) else []
    found = (next((i for i in reversed(range(at)) if notes[i].row is arg), None) for arg in args)
    return [place for place in found if place is not None]


def _computed_at(notes: list[Note], at: int) -> int:
    """Follows a value back through the rows that only pass it on."""
    for _ in range(_FURTHEST):
        if not isinstance(row := notes[at].row, Instr):
            break
        if row.op is Op.LOAD:
            stores = (i for i in reversed(range(at)) if _stores_to(notes[i].row, row))
            sources = list(islice(stores, 1))
        else:
            sources = _operands(notes, at) if row.op is Op.PHI or row.type is VOID else []
        same = [place for place in sources if notes[place].text == notes[at].text]
        if not same:
            break
        at = max(same)
    return at


def _stores_to(row: Local, load: Instr) -> bool:
    return isinstance(row, Instr) and row.op is Op.STORE and row.args[1] is load.args[0]
