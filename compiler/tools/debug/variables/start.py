"""The variables in the front end's IR, where each is in memory for all of its scope."""

from compiler.frontend.variables import Declared
from compiler.ir.nodes import Instr, Module, Param
from compiler.ir.ops import Op
from compiler.tools.debug.variables.terms import UNASSIGNED, Binding, Piece, Point, Scope
from compiler.tools.debug.variables.versions import Version


class Start:
    def __init__(self, declared: list[Declared], module: Module) -> None:
        self._declared = declared
        self._globals = dict(module.globals)
        self._bindings: dict[Declared, Binding] = {}
        self._users: dict[Instr, list[Instr]] = {}
        self._assigned: dict[Instr, set[Instr]] = {}

    def point(self, version: Version, row: Instr) -> Point:
        visible = {each.name: each for each in self._declared if row.id in each.rows}
        bindings = (self._binding(version, each, row) for each in visible.values())
        name = version.function.name
        return Point((Scope(name, None, tuple(filter(None, bindings))),))

    def _binding(self, version: Version, declared: Declared, row: Instr) -> Binding | None:
        size = held_bytes(declared, version.layout.pointer_bytes)
        if isinstance(declared.address, str):
            symbol = self._globals.get(declared.address)
            return Binding(declared, (Piece(0, size, symbol, True),)) if symbol else None
        slot = version.by_id.get(declared.address)
        if slot and size and row not in self._assigned_at(version, slot):
            pieces = self._arriving(version, slot) or [Piece(0, size, UNASSIGNED)]
            return Binding(declared, tuple(pieces))
        if declared not in self._bindings:
            address = slot or next((p for p in version.params if p.id == declared.address), None)
            if address is None:
                return None
            self._bindings[declared] = Binding(declared, (Piece(0, size, address, True),))
        return self._bindings[declared]

    def _writers(self, version: Version, slot: Instr) -> list[Instr]:
        """The rows that write to a slot, or hand its address to something that may."""
        if not self._users:
            for row, frozen in version.rows.items():
                for arg in () if frozen.op in (Op.LOAD, Op.GEP) else frozen.args:
                    if isinstance(arg, Instr) and isinstance(root := version.root(arg), Instr):
                        self._users.setdefault(root, []).append(row)
        return self._users.get(slot, [])

    def _assigned_at(self, version: Version, slot: Instr) -> set[Instr]:
        if slot not in self._assigned:
            writers = self._writers(version, slot)
            rows = version.reached(writers, lambda _: False)
            if version.rows[slot].op is not Op.ALLOCA:
                rows = set(version.rows)
            for store in _parameter_stores(version, writers)[-1:]:  # it may arrive in parts
                rows -= {store, *version.preceding(store)}
            self._assigned[slot] = rows
        return self._assigned[slot]

    def _arriving(self, version: Version, slot: Instr) -> list[Piece]:
        """Until a parameter is stored in its slot, it is in the values that the caller passed."""
        pieces, writers = [], self._writers(version, slot)
        for store in _parameter_stores(version, writers):
            target = version.target(store)
            if target and target.base is slot and target.size:
                end = target.offset + target.size
                pieces.append(Piece(target.offset, end, version.rows[store].args[0]))
        return pieces


def _parameter_stores(version: Version, writers: list[Instr]) -> list[Instr]:
    """The first writers of a slot, as long as they store parameters in the entry block."""
    stores, entry = [], next(iter(version.blocks))
    for row in writers:
        frozen = version.rows[row]
        if frozen.op is not Op.STORE or frozen.block is not entry:
            break
        if not isinstance(frozen.args[0], Param):
            break
        stores.append(row)
    return stores


def held_bytes(declared: Declared, pointer_bytes: int) -> int:
    """Those at its address: the variable itself, or the first pointer on the way to it."""
    if declared.path:
        return declared.path[0] + pointer_bytes
    return declared.offset + declared.type.size
