"""Runs one function on the interpreter, with given arguments and memory."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from compiler.analysis.calls import symbols_in
from compiler.analysis.effects import external_effect
from compiler.execute.ending import overflow_message
from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.long_jumps import Landing, LongJumpError, save
from compiler.execute.interpreter.machine import Machine
from compiler.execute.interpreter.memory import Allocation
from compiler.execute.interpreter.stops import ExitError, LimitError, StopError, UndefinedError
from compiler.execute.interpreter.values import Datum
from compiler.execute.supervisor import Transcript
from compiler.ir import startup
from compiler.ir.nodes import Function, Instr
from compiler.ir.types import PTR
from compiler.ir.values import Global, Symbol
from compiler.support.limits import MIB, Limits
from compiler.support.options import DEFAULT_RUN
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.shapes import is_same

_LIMITS = Limits(stack_bytes=4 * MIB, heap_bytes=64 * MIB, output_bytes=MIB // 4)
_GARBAGE = 0xA5
_SEEN_BYTES = 64  # of an object that is passed to a function without a definition

Ending = Literal["returns", "exits", "faults", "undefined", "unfinished", "cannot run"]


@dataclass
class Input:
    arguments: list[Datum]
    sizes: dict[int, int] = field(default_factory=dict)  # of the objects that it brings, by page
    memory: dict[int, int] = field(default_factory=dict)  # bytes, by address
    stdin: bytes = b""
    results: dict[str, list[int]] = field(default_factory=dict)  # of functions that are declared


class OutsideCall(NamedTuple):
    """A call of a function that neither the program nor the interpreter defines."""

    name: str
    arguments: list[int | None]  # None for a pointer
    seen: list[int | None]  # the first bytes behind the pointers; None if never written


class CannotRunError(Exception):
    pass


class Run(Machine):
    """Objects lie where the other side's do, so the two runs' pointers can be compared.

    With `shuffled`, the stack and heap lie elsewhere and start as garbage. A result that changes
    with that is no evidence.
    """

    def __init__(
        self, pair: Pair, function: Function, given: Input, steps: int, shuffled: bool = False
    ) -> None:
        self.transcript = Transcript(given.stdin, _LIMITS)
        self.console = Console(self.transcript)
        super().__init__(function.module, self.console, DEFAULT_RUN, _LIMITS, steps)
        self.function, self.given, self.memory = function, given, self._memory
        self.ending: Ending = "cannot run"
        self.value: Datum = None  # the result, the status or the message
        self.line: int | None = None
        self.calls: list[OutsideCall] = []
        self._landings: dict[Landing, Landing] = {}  # by what a `jmp_buf` holds in their place
        self.objects: dict[int, Allocation] = self.memory._pages
        self.symbols: dict[int, Symbol] = {}  # by page
        self._pair, self._shuffled, self._page = pair, shuffled, 0
        self._pages = {
            area: self._unused(area[-2::-2] if shuffled else area[::2])
            for area in (space.heap, space.stack)
        }
        self.memory._shift = space.page_shift
        self.memory.allocate = self._allocate  # type: ignore[method-assign]
        for declared in function.module.functions.values():
            if not (declared.blocks or declared.intrinsic or declared.name in self._builtins):
                self._builtins[declared.name] = partial(self._call_outside, declared)

    @property
    def output(self) -> bytes:
        return bytes(self.transcript.stdout + self.transcript.stderr)

    def go(self) -> Run:
        try:
            call = self._load()
            if self._pair.is_whole_program:
                self._as_a_program(call)
            self.ending, self.value = "returns", call(*self.given.arguments)
        except ExitError as exit_:
            self.ending, self.value = "exits", exit_.status & 0xFF
        except (UndefinedError, ZeroDivisionError) as error:
            is_division = isinstance(error, ZeroDivisionError)
            self.ending, self.value = "undefined", "division by zero" if is_division else str(error)
        except (LimitError, RecursionError, MemoryError) as error:
            self.ending, self.value = "unfinished", str(error)
        except StopError as error:
            is_overflow = str(error) == overflow_message(_LIMITS.stack_bytes)
            self.ending = "unfinished" if is_overflow else "faults"
            self.value, self.line = str(error), error.line
        except CannotRunError:
            self.ending = "cannot run"
        return self

    def _as_a_program(self, main: Callable[..., Datum]) -> None:
        """With what runs before `main` and after it. `Pair.prepare` has made it end in `exit`."""
        try:
            for _, function in startup.constructors(self._module):
                self._start(function)
            main(*self.given.arguments)
        except ExitError as exit_:
            if not exit_.at_once:
                self._process.run_exit_handlers()
                for _, function in reversed(startup.destructors(self._module)):
                    self._start(function)
            raise

    def watch_loads(self, notice: Callable[[int, int], None]) -> None:
        """Tell `notice` of each address and size just before the program reads there."""
        locate = self.memory.locate

        def watched(address: int, size: int, verb: str) -> tuple[Allocation, int]:
            found = locate(address, size, verb)
            if verb == "read":
                notice(address, size)
            return found

        self.memory.locate = watched  # type: ignore[method-assign]

    def running(self) -> Instr | None:
        return self.instr_running(traceback.walk_stack(inspect.currentframe()))

    def add_object(self, page: int, size: int) -> None:
        if size >> space.page_shift:
            raise CannotRunError
        self.objects[page] = Allocation(page << space.page_shift, size, "variable", zeroed=True)

    def _load(self) -> Callable[..., Datum]:
        name = self.callable_name(self.function)
        # If a pass has deleted the only store to a variable, the variable must still be compared.
        earlier = self._pair.before.instrs() if self._pair.stage else []
        named = {s.name for instr in earlier for arg in instr.args for s in symbols_in(arg)}
        for variable in self._module.globals.values():
            if variable.name in named or self._pair.pages.of(variable) in self._pointed_at():
                self._address_of(variable)
        if self._pair.is_whole_program:
            listed = startup.constructors(self._module) + startup.destructors(self._module)
            for _, function in listed:
                self._address_of(function)
        self._load_all_reachable()
        self._heap.limit = _LIMITS.heap_bytes
        for page, size in self.given.sizes.items():
            self.add_object(page, size)
        for address, byte in self.given.memory.items():
            found = self.objects.get(address >> space.page_shift)
            if found and found.kind != "constant" and address - found.base < found.size:
                found.data[address - found.base] = byte
        for param, address in zip(self.function.params, self.given.arguments, strict=True):
            if param.attrs.sret:
                self._forget(address, self.layout.size(param.attrs.sret))
        call: Callable[..., Datum] = self._names[name]
        return call

    def _pointed_at(self) -> set[int]:
        params = zip(self.function.params, self.given.arguments, strict=True)
        return {address >> space.page_shift for param, address in params if param.type is PTR}

    def _forget(self, address: int, size: int) -> None:
        found, at = self.memory.locate(address, size, "write")
        found.written = found.written or bytearray(b"\1" * found.size)
        found.written[at : at + size] = bytes(size)
        found.data[at : at + size] = bytes([_GARBAGE * self._shuffled]) * size

    def _address_of(self, symbol: Symbol) -> int:
        if symbol in self._addresses:
            return self._addresses[symbol]
        self._page = self._pair.pages.of(symbol)
        self.symbols[self._page] = symbol
        address = super()._address_of(symbol)
        self._page = 0
        if isinstance(symbol, Global) and symbol.name in self._missing:
            self.add_object(address >> space.page_shift, self.layout.size(symbol.value_type))
        return address

    def _unused(self, pages: range) -> Iterator[int]:
        """No page is used again until all have been."""
        while any(page not in self.objects for page in pages):
            yield from (page for page in pages if page not in self.objects)
        raise CannotRunError

    def _allocate(self, size: int, kind: str, zeroed: bool = False) -> int:
        if size >> space.page_shift:
            raise CannotRunError
        area = space.stack if kind == "variable" else space.heap
        page = self._page or next(self._pages[area])
        found = self.objects[page] = Allocation(page << space.page_shift, size, kind, zeroed)
        if self._shuffled and not zeroed:
            found.data[:] = bytes([_GARBAGE]) * size
        return found.base

    def _set_jump(self, buffer: int, activation: int, piece: int) -> None:
        """A `jmp_buf` holds only a serial number, as the two sides' frames need not be alike."""
        serial = Landing(len(self._landings) + 1, 0, 0, 0)
        self._landings[serial] = Landing(activation, piece, len(self._stack), self._stack_bytes)
        save(self.memory, buffer, serial)

    def _land(self, jump: LongJumpError, activation: int) -> tuple[int, int]:
        landing = self._landings.get(jump.landing)
        if not landing or landing.activation != activation:
            raise jump
        return super()._land(LongJumpError(landing, jump.value), activation)

    def _call_outside(self, callee: Function, *arguments: int) -> int:
        """Stands for any function: notes what it is given, and changes what it may change."""
        modules = (self._pair.before.module, self._pair.after.module)
        declared = [module.functions.get(callee.name) for module in modules]
        call = self.running()
        if not call or any(
            not f or f.blocks or not is_same(f.signature, callee.signature) for f in declared
        ):
            raise CannotRunError  # one side may compute what the other leaves to it
        effect, types = external_effect(call), [arg.type for arg in call.args[1:]]
        if not effect.writes and not self._pair.stage:
            raise CannotRunError  # a known part of the library, which has one right answer
        pointers = [a for a, type_ in zip(arguments, types, strict=True) if type_ is PTR]
        numbers = [None if type_ is PTR else a for a, type_ in zip(arguments, types, strict=True)]
        seen = [byte for pointer in pointers for byte in self._peek(pointer) if effect.reads]
        earlier = sum(each.name == callee.name for each in self.calls)
        self.calls.append(OutsideCall(callee.name, numbers, seen))
        if "noreturn" in callee.attrs:
            raise ExitError(0)
        for pointer in pointers if effect.writes else ():
            found = self.objects.get(pointer >> space.page_shift)
            if found and found.kind != "constant" and pointer - found.base < found.size:
                self.memory.store(pointer, 1, found.data[pointer - found.base] ^ 1)
        results = self.given.results.get(callee.name) or [0]
        return results[earlier % len(results)]

    def _peek(self, address: int) -> list[int | None]:
        found = self.objects.get(address >> space.page_shift)
        seen: list[int | None] = [None] * _SEEN_BYTES
        if found:
            start = address - found.base
            for at in range(start, min(start + _SEEN_BYTES, found.size)):
                first = at - at % space.bytes
                word = int.from_bytes(found.data[first : first + space.bytes], "little")
                if (not found.written or found.written[at]) and not is_local(word):
                    seen[at - start] = found.data[at]
        return seen


def is_local(address: int) -> bool:
    """Whether it points to something that the run itself made."""
    return address >> space.page_shift in space.heap or address >> space.page_shift in space.stack


def is_input(address: int) -> bool:
    return address >> space.page_shift in space.inputs
