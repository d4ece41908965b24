"""Checks the facts of ir/facts.py on one run, which the interpreter itself passes over."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from compiler.analysis.effects import stored_types
from compiler.analysis.locations import path_of
from compiler.execute.interpreter.values import Datum
from compiler.ir import intrinsics
from compiler.ir.address import gep_terms
from compiler.ir.arith import bits_of, signed
from compiler.ir.facts import NO_WRAP, NOT_NULL, SAME_TYPE, Fact, are_apart
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.ir.values import Value
from compiler.tools.prove import assumptions
from compiler.tools.prove.concrete.runs import Run
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.operations import does_not_wrap

_WATCHED_WORDS = 4  # behind each pointer that is passed to a typed function of the runtime

Values = Callable[[Value], Datum]


class _Stored(NamedTuple):
    types: Collection[Fact | None]
    by: Instr


class FactChecker:
    """A fact is *false* where that is certain, and *in doubt* where a pass might think so."""

    def __init__(self, run: Run) -> None:
        self.false: tuple[Instr, str] | None = None  # the first, and why
        self.is_in_doubt = False
        self._run = run
        self._types: dict[int, _Stored] = {}  # by address
        self._arrays: dict[int, set[range]] = {}  # that an address was said to lie in
        self._passed: list[tuple[int, bytes, _Stored]] = []

    def check(self, instr: Instr, value: Values) -> None:
        """Just before it runs."""
        for address, old, stored in self._passed:
            for at, (was, now) in enumerate(zip(old, self._bytes(address), strict=False), address):
                self._types |= {at: stored} if was != now else {}
        self._passed = []
        if instr.op is Op.GEP:
            self._address(instr, value)
        elif instr.fact is NO_WRAP:
            a, b = (t.const(value(arg), bits_of(arg.type, self._run.layout)) for arg in instr.args)
            if does_not_wrap(instr.op, a, b) is t.FALSE:
                self._refute(instr, f"{instr.ref} is marked `!nowrap`, but overflows")
        elif instr.op in (Op.LOAD, Op.STORE, Op.CALL):
            for position, size in assumptions.accessed(instr):
                self._in_arrays(instr, instr.args[position], size, value)
            self._typed(instr, value)

    def _refute(self, instr: Instr, why: str) -> None:
        self.false, self.is_in_doubt = self.false or (instr, why), True

    def _address(self, gep: Instr, value: Values) -> None:
        layout, base = self._run.layout, value(gep.args[0])
        offset, scaled = gep_terms(layout, gep.element, gep.args[1:])
        offset += sum(signed(value(i), bits_of(i.type, layout)) * stride for i, stride in scaled)
        address = (base + offset) % (1 << space.bits)
        if gep.fact is NOT_NULL and not address:
            self._refute(gep, f"{gep.ref} is marked `!notnull`, but is null")
        arrays = set(self._arrays.get(base, ()) if assumptions.descends(gep, gep.element) else ())
        if assumptions.is_marked(gep):
            arrays.add(range(base, base + layout.size(gep.element)))
        if arrays:
            self._arrays.setdefault(address, set()).update(arrays)

    def _in_arrays(self, access: Instr, pointer: Value, size: int, value: Values) -> None:
        address = value(pointer)
        self.is_in_doubt |= any(address not in array for array in self._arrays.get(address, ()))
        for gep in assumptions.marked_steps(pointer, size):
            if not 0 <= address - value(gep.args[0]) <= self._run.layout.size(gep.element) - size:
                self._refute(access, f"{gep.ref} is marked `!inarray`, but is outside its array")

    def _typed(self, instr: Instr, value: Values) -> None:
        types = self._types
        if instr.op is not Op.CALL:
            ((position, size),) = assumptions.accessed(instr)
            address = value(instr.args[position])
            for at in range(address, address + size):
                if instr.op is Op.STORE:
                    types[at] = _Stored((instr.fact,), instr)
                elif at in types and all(are_apart(each, instr.fact) for each in types[at].types):
                    self._mistyped(instr, types[at].by)
        elif instr.intrinsic in intrinsics.MEMORY:
            target, source, length = map(value, instr.args[1:4])
            moved = self._typed_bytes(source, length) if instr.fact is SAME_TYPE else []
            copied = {at - source + target: types[at] for at in moved}
            for at in self._typed_bytes(target, length):
                del types[at]
            types |= copied
        elif any(written := stored_types(instr)):
            pointers = [value(arg) for arg in instr.args[1:] if arg.type is PTR]
            self._passed = [(at, self._bytes(at), _Stored(written, instr)) for at in pointers]

    def _typed_bytes(self, start: int, length: int) -> list[int]:
        places = range(start, start + length)
        if length < len(self._types):
            return [at for at in places if at in self._types]
        return [at for at in self._types if at in places]

    def _mistyped(self, load: Instr, writer: Instr) -> None:
        """The passes forgive it if both addresses are plainly from one pointer."""
        self.is_in_doubt = True
        bases = {path_of(each.args[-1], self._run.layout).base for each in (load, writer)}
        if writer.op is Op.STORE and len(bases) > 1:
            self._refute(load, f"{load.ref} is marked `!holds`, but reads another type")

    def _bytes(self, address: int) -> bytes:
        found = self._run.objects.get(address >> space.page_shift)
        start = address - found.base if found else 0
        return bytes(found.data[start : start + _WATCHED_WORDS * space.bytes]) if found else b""
