"""Stack maps on x86-64: we tell LLVM the roots at each call, and it tells us where they ended up.

A call with a `deopt` bundle becomes a statepoint: LLVM keeps the bundle's values in the frame
during the call, and lists their places in the `.llvm_stackmaps` section, which we convert.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from compiler.analysis.heap import Collecting, pointer_runs
from compiler.ir.nodes import Instr, Module
from compiler.link.objects import Root, Safepoint
from compiler.lower.gc import live_roots
from compiler.lower.gc.roots import Roots

if TYPE_CHECKING:
    from compiler.llvm.codegen.object_file import ObjectFile

_HEADER = struct.Struct("<4xIII")  # functions, constants, records
_FUNCTION = struct.Struct("<8xqQ")  # frame size, records
_RECORD = struct.Struct("<QI2xH")  # id, offset in the function, locations
_LOCATION = struct.Struct("<B3xH2xi")  # kind, register, offset
_REGISTER, _DIRECT, _INDIRECT = 1, 2, 3
_OWN_LOCATIONS = 3  # each record starts with a convention, flags and a count
_RBP, _RSP = 6, 7


class _Record(NamedTuple):
    id: int
    offset: int  # of the return address, in the text section
    frame_size: int
    locations: list[tuple[int, int, int]]


class Statepoints:
    def __init__(self, module: Module) -> None:
        self._layout = module.layout
        self._calls: dict[tuple[str, int], tuple[Instr, Roots]] = {}
        self._numbered: dict[int, tuple[Instr, Roots]] = {}
        collecting = Collecting(module)
        for function in module.definitions() if collecting else ():
            for call, roots in live_roots(function, collecting).items():
                self._calls[function.name, call.id] = (call, roots)
        self.functions = {function for function, _ in self._calls}

    def bundle(self, function: str, row: int, number: int) -> str:
        """What follows the call in this row, if it may collect. `number` is to identify it."""
        if not (found := self._calls.get((function, row))):
            return ""
        self._numbered[number] = found
        values, slots = found[1]
        operands = ", ".join(f"ptr {root.ref}" for root in (*values, *slots))
        return f' "statepoint-id"="{number}" ["deopt"({operands})]'

    def convert(self, file: "ObjectFile") -> list[tuple[Instr, Safepoint]]:
        converted, rows = [], file.code.rows
        for record in _records(file):
            call, roots = self._numbered[record.id]
            row = rows[bisect_left(rows, record.offset, key=lambda row: row.offset) - 1]
            places = list(self._places(roots, record.locations[_OWN_LOCATIONS:]))
            line = call.span.line if call.span else 0
            safepoint = Safepoint(
                record.offset, call.function.name, row.row, record.frame_size, places, line=line
            )
            converted.append((call, safepoint))
        return converted

    def _places(self, roots: Roots, locations: list[tuple[int, int, int]]) -> Iterator[Root]:
        listed = (*roots.values, *roots.slots)
        for index, (root, (kind, register, offset)) in enumerate(
            zip(listed, locations, strict=True)
        ):
            name, is_slot = root.variable or root.ref, index >= len(roots.values)
            if not is_slot and kind not in (_REGISTER, _INDIRECT):
                continue  # LLVM found it to be a constant, or the address of a slot
            if kind != (_DIRECT if is_slot else _INDIRECT) or register not in (_RBP, _RSP):
                raise ValueError(f"LLVM put the root {name} where the collector cannot find it")
            if isinstance(root, Instr) and is_slot:
                for start, count, step in pointer_runs(self._layout, root.element):
                    yield Root("stack", register, offset + start, count, step, name)
            else:
                yield Root("stack", register, offset, name=name)


def _records(file: "ObjectFile") -> Iterator[_Record]:
    """Version 3 of LLVM's format."""
    data = file.stack_maps
    if not data:
        return
    functions, constants, _ = _HEADER.unpack_from(data)
    at = _HEADER.size + functions * _FUNCTION.size + constants * 8
    for index, start in enumerate(file.stack_map_functions):
        frame_size, records = _FUNCTION.unpack_from(data, _HEADER.size + index * _FUNCTION.size)
        for _ in range(records):
            id_, offset, count = _RECORD.unpack_from(data, at)
            at += _RECORD.size
            locations = [_LOCATION.unpack_from(data, at + i * _LOCATION.size) for i in range(count)]
            at += count * _LOCATION.size
            at += -at % 8
            (live_outs,) = struct.unpack_from("<2xH", data, at)
            at += 4 + 4 * live_outs
            at += -at % 8
            yield _Record(id_, start + offset, max(frame_size, 0), locations)
