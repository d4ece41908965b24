"""Tries an input on both sides. Only this says `differs`, so that is never a false alarm."""

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.tools.prove.concrete import blame, spelling
from compiler.tools.prove.concrete.differences import (
    Difference,
    calls_differ,
    difference,
    is_evidence,
)
from compiler.tools.prove.concrete.inputs import Inventor, admits, make_command_line
from compiler.tools.prove.concrete.runs import Input, OutsideCall, Run
from compiler.tools.prove.concrete.watching import Note, Watcher, states_facts
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.verdicts import Counterexample, Named, Outcome

_LONGEST_OUTPUT = 2000
_LONGEST_WATCHED_RUN = 3000  # instructions, when nothing else has differed: watching is slow


def replay(
    pair: Pair, given: Input, inventor: Inventor, steps: int
) -> tuple[str, Counterexample] | None:
    """If the two sides differ on this input, how, and the counterexample."""
    if pair.is_whole_program:
        make_command_line(pair.before, given)
    a = (
        inventor.fill_memory(given, steps)
        if given.sizes
        else Run(pair, pair.before, given, steps).go()
    )
    if a.ending == "unfinished" and not (a.output or a.calls):
        return None
    if not is_evidence(a) or not admits(pair, a):
        return None
    # Lowering may turn one instruction into hundreds.
    patience = steps if a.ending == "unfinished" else steps + 20 * a.steps
    for shuffled in (False, True):
        b = Run(pair, pair.entry, given, patience, shuffled).go()
        if (found := difference(pair, a, b)) or b.ending == "unfinished":
            break
    false = None if found else _false_fact(pair, given, b)
    if false:
        b.ending, b.value, shuffled = "undefined", false[1], False
    elif not found:
        return None
    a = Run(pair, pair.before, given, steps).go()  # now that the input is complete
    if not is_evidence(a) or not (found := difference(pair, a, b)):
        return None
    if difference(pair, a, Run(pair, pair.before, given, steps, shuffled=True).go()):
        return None  # the earlier side depends on garbage, or on where objects lie
    before = Watcher(Run(pair, pair.before, given, steps), pair.before)
    if before.is_in_doubt:
        return None
    after = Watcher(Run(pair, pair.entry, given, patience, shuffled), pair.after)
    params = zip(pair.before.params, given.arguments, strict=True)
    example = Counterexample(
        arguments=[Named(param.ref, spelling.spell(param.type, v, a)) for param, v in params],
        memory=spelling.given_memory(a),
        stdin=given.stdin[: max(a.console.consumed, b.console.consumed)].decode("latin-1"),
        before=_outcome(a, [ours for ours, _ in found.places]),
        after=_outcome(b, [theirs for _, theirs in found.places]),
    )
    _mark_rows(
        pair, example, before.notes, after, _agreed(a, b) if found.kind != "ending" else None
    )
    if false and false[0].function is pair.after:
        example.after.wrong_row = false[0].id
    return _sentence(pair, example, found, a, b), example


def _false_fact(pair: Pair, given: Input, later: Run) -> tuple[Instr, str] | None:
    """A fact that the later side states and that does not hold in a run that has ended."""
    if later.ending not in ("returns", "exits", "faults") or later.steps > _LONGEST_WATCHED_RUN:
        return None
    if not pair.stage or not states_facts(pair.after.module):
        return None
    facts = Watcher(Run(pair, pair.entry, given, 2 * _LONGEST_WATCHED_RUN), pair.after).facts
    return facts.false if facts else None


def _outcome(run: Run, places: list[int]) -> Outcome:
    calls = "".join(f"calls {_call(call)}\n" for call in run.calls)
    output = run.output.decode(errors="replace") + calls
    if len(output) > _LONGEST_OUTPUT:
        output = f"{output[: _LONGEST_OUTPUT // 2]}…{output[-_LONGEST_OUTPUT // 2 :]}"
    memory = [spelling.left_at(address, run) for address in places]
    return Outcome(result=spelling.ending(run), output=output, memory=memory)


def _call(call: OutsideCall) -> str:
    return f"@{call.name}({', '.join('ptr' if a is None else str(a) for a in call.arguments)})"


def _common_start(a: bytes, b: bytes) -> bytes:
    return a[: [*map(int.__ne__, a, b), True].index(True)]


def _agreed(a: Run, b: Run) -> int:
    """How much the two had written when they parted, as `Note.written` counts."""
    calls = [*map(calls_differ, a.calls, b.calls), True].index(True)
    return len(_common_start(a.output, b.output)) + calls


def _sentence(pair: Pair, example: Counterexample, found: Difference, a: Run, b: Run) -> str:
    given = [f"{name} = {value}" for name, value in ((e.name, e.value) for e in example.arguments)]
    given += [f"the input `{example.stdin.strip()[:60]}`"] if example.stdin.strip() else []
    when = f"with {spelling.shorten(', '.join(given))}, " if given else ""
    subject, other = ("it now", "before it") if pair.stage else ("the second", "the first")
    before, after = example.before, example.after
    if found.kind == "ending":
        return f"{when}{subject} {after.result}, where {other} {_then(before.result, pair)}"
    if found.kind == "memory":
        ours, theirs = before.memory[0], after.memory[0]
        return f"{when}{subject} leaves {theirs.value} in {theirs.name} instead of {ours.value}"
    if found.kind == "calls":
        at = [*map(calls_differ, a.calls, b.calls), True].index(True)
        was, now = (_call(run.calls[at]) if run.calls[at:] else "nothing" for run in (a, b))
        instead = "with other bytes in memory" if was == now else f"instead of {was}"
        return f"{when}{subject} calls {now} {instead}"
    same = _common_start(a.output, b.output)
    start = same.rfind(b"\n") + 1
    lines = (run.output[start:].split(b"\n")[0][:60].decode(errors="replace") for run in (a, b))
    was, now = (f"`{line}`" if line else "nothing" for line in lines)
    line = same.count(b"\n") + 1
    return f"{when}{subject} writes {now} instead of {was} on line {line} of the output"


def _then(result: str, pair: Pair) -> str:
    verb, space, rest = result.partition(" ")
    past = {"returns": "returned", "exits": "exited", "faults": "faulted", "faults:": "faulted:"}
    return past.get(verb, verb) + space + rest if pair.stage else result


def _mark_rows(
    pair: Pair, example: Counterexample, before: list[Note], watcher: Watcher, agreed: int | None
) -> None:
    after = watcher.notes
    found = blame.by_ids(before, after) if pair.stage else None
    is_undefined = example.after.result.startswith("is undefined")
    ends = found or (_last_of_interest(before, agreed), _last_of_interest(after, agreed))
    if not found and not is_undefined and before and after:
        ends = blame.by_data_flow(before, after, ends)
    for outcome, notes, end in zip(
        (example.before, example.after), (before, after), ends, strict=True
    ):
        outcome.values = {note.row.id: note.text for note in reversed(notes)}
        outcome.values |= {note.row.id: note.text for note in notes[: end + 1]}
        outcome.wrong_row = notes[end].row.id if notes else None
    if not found and watcher.last and is_undefined:
        example.after.wrong_row = watcher.last.id


def _last_of_interest(notes: list[Note], agreed: int | None) -> int:
    """The call during which the outputs part, or else the last row that ran."""
    for at, note in enumerate(notes if agreed is not None else ()):
        if agreed is not None and note.written > agreed:
            is_result = isinstance(note.row, Instr) and note.row.op is Op.CALL and note.row.users
            return at if is_result else max(at - 1, 0)
    return len(notes) - 1
