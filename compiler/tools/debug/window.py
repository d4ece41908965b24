"""The states of a few consecutive steps, each with what its last step changed."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from compiler.tools.debug import variables as source
from compiler.tools.debug.run import Activation, Moment, Run
from compiler.tools.debug.search import step_at
from compiler.tools.debug.states import (
    MOST_MEMORY_BYTES,
    MOST_STATES,
    Answer,
    Bytes,
    Ending,
    Frame,
    Question,
    Register,
    Slot,
    State,
    Variable,
)

MOST_FRAMES = 200  # in one state
_FRAMES_IN_A_WINDOW = 2000
_FRAMES_IN_DETAIL = 16  # the innermost have their SSA values and slots too
_MOST_WRITES, _MOST_WRITTEN_BYTES = 16, 64


def describe(variables: source.Variables, moment: Moment) -> source.Described:
    return variables.describe(
        [source.Frame(each.site.function, each.site.row.id, each) for each in moment.activations]
    )


def answer(run: Run, variables: source.Variables, step: int, question: Question) -> Answer:
    steps, result = run.recording.length, run.recording.result
    before = min(max(question.before, 0), step, MOST_STATES // 2)
    after = min(max(question.after, 0), steps - 1 - step, MOST_STATES - 1 - before)
    most_frames = min(MOST_FRAMES, _FRAMES_IN_A_WINDOW // (before + 1 + after))
    states = [
        _state(run, variables, each, most_frames, question)
        for each in range(max(step - before - 1, 0), step + after + 1)
    ]
    for earlier, later in pairwise(states):
        _mark_changes(earlier, later)
    return Answer(
        stage=run.stage,
        step=step,
        steps=steps,
        states=states[-(before + 1 + after) :],
        stdout=result.stdout[: states[-1].stdout],
        stderr=result.stderr[: states[-1].stderr],
        ending=Ending(
            outcome=result.outcome,
            exit_code=result.exit_code,
            message=result.message,
            line=result.line,
        ),
    )


def _state(
    run: Run, variables: source.Variables, step: int, most_frames: int, question: Question
) -> State:
    stop_line = run.stop_line(step_at(run.recording, step)[0])  # this may move the machine
    moment = run.moment(step, most_frames)
    described, innermost = describe(variables, moment), moment.activations[0]
    frames = [
        frame
        for index, pair in enumerate(zip(moment.activations, described.frames, strict=True))
        for frame in _frames(*pair, in_detail=index < _FRAMES_IN_DETAIL)
    ]
    for variable in (v for frame in frames[len(described.frames[0]) :] for v in frame.variables):
        if any(variable.where == each.name for each in moment.registers or ()):
            variable.where += " at the call"  # the callee may have saved it, and reused it
    for register in moment.registers or ():
        held = (v for f in described.frames[0] for v in f.variables if register.name in v.registers)
        register.holds = ", ".join(dict.fromkeys(each.name for each in held))
    known = [v for each in described.frames for frame in each for v in frame.variables]
    known += described.globals
    written = [
        _bytes(innermost, each[:_MOST_WRITTEN_BYTES], known) for each in _joined(moment.written)
    ]
    memory = None
    if question.address:
        start = int(question.address, 16)
        memory = _bytes(
            innermost, range(start, start + min(question.size, MOST_MEMORY_BYTES)), known
        )
    streams = run.recording.transcript.stdout, run.recording.transcript.stderr
    is_last = step == run.recording.length - 1
    stdout, stderr = (
        len(stream[: None if is_last else size].decode(errors="replace"))
        for stream, size in zip(streams, moment.printed, strict=True)
    )
    site = innermost.site
    line = run.line_of(site) or None
    frames[0].line = line or frames[0].line
    return State(
        step=step,
        function=site.function,
        row=site.row.id,
        block=site.block,
        line=line,
        depth=moment.depth,
        frames=frames,
        begins=site.begins,
        stop_line=stop_line,
        more_frames=moment.depth + 1 - len(moment.activations),
        globals=list(map(_variable, described.globals)),
        registers=moment.registers,
        pc="" if moment.pc is None else hex(moment.pc),
        written=written,
        memory=memory,
        stdout=stdout,
        stderr=stderr,
    )


def _frames(
    activation: Activation, inlined: Sequence[source.SourceFrame], in_detail: bool
) -> list[Frame]:
    site = activation.site
    frames = [
        Frame(
            function=each.function,
            line=each.line,
            variables=list(map(_variable, each.variables)),
            inlined=each.inlined,
            host=site.function,
            row=site.row.id,
            block=site.block,
        )
        for each in inlined
    ]
    frames[0].line = site.line or frames[0].line
    frames[-1].roots = activation.roots()
    if in_detail:
        frames[-1].values = activation.values()
        frames[-1].slots = activation.slots([v for each in inlined for v in each.variables])
    return frames


def _variable(it: source.Variable) -> Variable:
    address = hex(it.memory[0][0]) if it.memory else ""
    return Variable(
        name=it.name,
        type=it.type,
        text=it.text,
        available=it.available,
        where=it.where,
        address=address,
    )


def _joined(stores: Iterable[range]) -> list[range]:
    joined: list[range] = []
    for each in sorted(stores, key=lambda each: each.start):
        if joined and each.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(each.stop, joined[-1].stop))
        else:
            joined.append(each)
    return joined[:_MOST_WRITES]


def _bytes(reader: Activation, addresses: range, variables: list[source.Variable]) -> Bytes:
    whole = reader.read(addresses.start, len(addresses))
    pieces = [whole] if whole is not None else [reader.read(each, 1) for each in addresses]
    there = (v for v in variables for at, size in v.memory if at <= addresses.start < at + size)
    data = "".join("??" if each is None else each.hex() for each in pieces)
    return Bytes(hex(addresses.start), data, next((each.name for each in there), ""))


def _by_depth(state: State) -> dict[tuple[int, str, str], Frame]:
    frames, depth = {}, state.depth
    for frame in state.frames:
        frames[depth, frame.host, frame.function] = frame
        depth -= not frame.inlined
    return frames


def _mark_changes(earlier: State, later: State) -> None:
    _mark(earlier.globals, later.globals)
    old_frames = _by_depth(earlier)
    for key, frame in _by_depth(later).items():
        if old := old_frames.get(key):
            _mark(old.variables, frame.variables)
            _mark_slots(old.slots, frame.slots, later.written)
    if earlier.registers and later.registers:
        _mark_registers(earlier.registers, later.registers)


def _mark(earlier: list[Variable], later: list[Variable]) -> None:
    old = {(each.name, each.text) for each in earlier}
    for each in later:
        each.changed = each.available and (each.name, each.text) not in old


def _mark_registers(earlier: list[Register], later: list[Register]) -> None:
    for old, new in zip(earlier, later, strict=True):
        new.changed = old.bits != new.bits


def _mark_slots(earlier: list[Slot], later: list[Slot], written: list[Bytes]) -> None:
    old = {(each.address, each.size, each.name): each.text for each in earlier}
    stores = [(int(each.address, 16), len(each.data) // 2) for each in written]
    for slot in later:
        start = int(slot.address, 16)
        stored = any(at < start + slot.size and start < at + size for at, size in stores)
        slot.changed = (
            stored or old.get((slot.address, slot.size, slot.name), slot.text) != slot.text
        )
