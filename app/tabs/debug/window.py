"""A window of the debugger's states, as HTML that the page only has to put in place.

Neighbouring states differ little, so each distinct line of a panel is drawn and sent once.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from app.rendering.context import ViewContext
from app.rendering.templating import environment
from app.tabs.debug.code import Code, draw_code, registers_named
from compiler.support.source import clean_source
from compiler.tools.debug.states import Answer, Bytes, Frame, State

_LONGEST_OUTPUT = 4000  # characters before a window's first step
_LONGEST_LINE = 200
_BYTES_IN_A_ROW = 8


class DrawnState(Struct):
    function: str
    row: int
    block: int
    line: int | None
    depth: int
    begins: bool
    stop_line: int
    panels: dict[str, list[int]]  # each one's pieces
    changed: list[str]  # the `data-key` of what the last step changed
    printed: dict[str, int]  # how much of each of the window's `output` there is so far


class Window(Struct):
    first: int
    states: list[DrawnState]
    pieces: list[str]
    code: dict[str, Code]  # by function
    lines: dict[int, str]  # of the source
    output: dict[str, str]


async def draw_window(ctx: ViewContext, answer: Answer) -> Window:
    visits = defaultdict(list)
    for state in answer.states:
        visits[state.function].append(state)
    stage = ctx.manifest.stage(answer.stage)
    code = {name: await draw_code(ctx, stage, name, states) for name, states in visits.items()}
    source = dict(enumerate(clean_source(ctx.compiled.request.source).split("\n"), 1))
    lines = {
        s.line: source.get(s.line, "").strip()[:_LONGEST_LINE] for s in answer.states if s.line
    }
    painter = _Painter(answer, {name: registers_named(ctx, stage, name) for name in visits})
    states = await asyncio.to_thread(list[DrawnState], map(painter.draw, answer.states))
    return Window(answer.states[0].step, states, painter.pieces, code, lines, painter.output)


class _Painter:
    def __init__(self, answer: Answer, named: dict[str, set[str]]) -> None:
        """`named` has the registers that each function's code names."""
        self._named = named
        self.pieces: list[str] = []
        self._known: dict[bytes, int] = {}
        self._macros = environment.get_template("tabs/debug-pieces.html").module
        self._changed: list[str] = []
        self.output, self._skipped = {}, {}
        for name in ("stdout", "stderr"):
            self._skipped[name] = start = max(getattr(answer.states[0], name) - _LONGEST_OUTPUT, 0)
            text = getattr(answer, name)[start:]
            self.output[name] = f"…{text[1:]}" if start else text

    def draw(self, state: State) -> DrawnState:
        self._changed = []
        live = next((frame for frame in state.frames if not frame.inlined), None)
        live = live or Frame(function=state.function, line=state.line)
        in_use, others = [], []
        for each in state.registers or ():
            if each.holds or each.name in self._named[state.function]:
                in_use.append(self._item("register", each.name, each))
            elif not each.floating or int(each.bits, 16):
                others.append(self._item("register", each.name, each))
        panels = {
            "calls": list(self._calls(state)),
            "values": [self._item("value", f"{state.depth}%{v.id}", v) for v in live.values],
            "registers": in_use,
            "other-registers": others,
            "frame": [self._item("slot", f"@{s.address}", s) for s in live.slots],
            "roots": [] if live.roots is None else [self._piece("roots", live.roots)],
            "written": [self._piece("written", each) for each in state.written],
            "memory": list(self._memory(state.memory)) if state.memory else [],
        }
        for written in state.written if state.memory else ():
            self._changed += [address for address, _ in _each_byte(written)]
        # Python counts characters, but a browser the units of UTF-16.
        printed = {
            name: len(text[: getattr(state, name) - self._skipped[name]].encode("utf-16-le")) // 2
            for name, text in self.output.items()
        }
        where = (state.function, state.row, state.block, state.line, state.depth, state.begins)
        return DrawnState(*where, state.stop_line, panels, self._changed, printed)

    def _calls(self, state: State) -> Iterator[int]:
        depth = state.depth
        for index, frame in enumerate(state.frames):
            yield self._piece("heading", frame.function, frame.line, frame.inlined, index == 0)
            for each in frame.variables:
                yield self._item("variable", f"{depth} {frame.function} {each.name}", each, index)
            depth -= not frame.inlined
        if state.more_frames:
            yield self._piece("more_calls", state.more_frames)
        if state.globals:
            yield self._piece("heading", "", None, False, False)
            yield from (self._item("variable", f"::{v.name}", v, 0) for v in state.globals)

    def _memory(self, memory: Bytes) -> Iterator[int]:
        cells = _each_byte(memory)
        for start in range(0, len(cells), _BYTES_IN_A_ROW):
            row = cells[start : start + _BYTES_IN_A_ROW]
            codes = [0 if digits == "??" else int(digits, 16) for _, digits in row]
            text = "".join(chr(code) if 32 <= code < 127 else "·" for code in codes)
            yield self._piece("memory_row", row, text)

    def _item(self, macro: str, key: str, item: Struct, *more: object) -> int:
        fields = msgspec.structs.asdict(item)
        if fields.pop("changed"):
            self._changed.append(key)
        return self._piece(macro, key, fields, *more)

    def _piece(self, macro: str, *arguments: object) -> int:
        name = msgspec.msgpack.encode((macro, arguments))
        if name not in self._known:
            self._known[name] = len(self.pieces)
            self.pieces.append(str(getattr(self._macros, macro)(*arguments)))
        return self._known[name]


def _each_byte(memory: Bytes) -> list[tuple[str, str]]:
    """Its address and its two digits."""
    start, data = int(memory.address, 16), memory.data
    return [(hex(start + at // 2), data[at : at + 2]) for at in range(0, len(data), 2)]
