"""Replace a load by the value that is already known to be at its address.

The walk carries a table from places to values. Stores and loads add to it, and whatever may write
a place removes it. Where paths join, a place that all of them know stays known, through a phi if
the values differ. A loop's header keeps only what nothing in the loop may write. A call that only
reads memory is reused in the same way.
"""

from collections.abc import Hashable
from itertools import takewhile
from typing import NamedTuple

from compiler.analysis.aliasing import MEMORY_OPS, Access, Aliasing
from compiler.analysis.cfg import block_order
from compiler.analysis.locations import Location, Path, describe_access, path_of, split_constant
from compiler.analysis.loops import Loop, is_invariant, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import VOID, Type
from compiler.ir.values import Value
from compiler.passes.helpers.algebra import made_by
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.folding import repeated_byte
from compiler.passes.helpers.loop_form import BeforeLoop

# These bounds keep the walk linear.
MOST_ENTRIES = 40
DEEPEST_JOIN, DEEPEST_PHI = 12, 2


class _Join:
    """A phi that is only made if a load turns out to need it."""

    def __init__(self, block: Block, values: list["Value | _Join"]) -> None:
        self.block = block
        self.values = values
        self.depth: int = 1 + max([v.depth for v in values if type(v) is _Join], default=0)
        self.made: Value | None = None


class _Entry(NamedTuple):
    location: Location
    value: Value | _Join


# A key is a path's, a reading call's operands, or the base that a `memset` has filled.
Table = dict[Hashable, _Entry]


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    aliasing = Aliasing(module)
    for function in module.definitions():
        _Forwarder(function, aliasing, ctx).run()


class _Forwarder:
    def __init__(self, function: Function, aliasing: Aliasing, ctx: Context) -> None:
        self.function = function
        self.aliasing = aliasing
        self.ctx = ctx
        self.tables: dict[Block, Table] = {}  # at the end of each block
        self.writes: dict[Block, list[tuple[Instr, Access]]] = {}
        self.lost_to: dict[Hashable, Instr] = {}  # for remarks: what last removed a key
        self.dead: list[Instr] = []

    def run(self) -> None:
        for block in block_order(self.function):
            if block.instrs[-1].op is Op.UNREACHABLE and len(block.instrs) <= 2:
                continue  # one of the many failed checks, with nothing to forward to
            self.tables[block] = table = self._table_at_start(block)
            for instr in [instr for instr in block.instrs if instr.op in MEMORY_OPS]:
                self._visit(instr, table)
            for key in list(table)[:-MOST_ENTRIES]:
                del table[key]
        self._carry_round_loops()
        self.function.erase_all(self.dead)

    def _carry_round_loops(self) -> None:
        """What one trip knows of `a[i + 1]`, the next trip knows of `a[i]`."""
        dead = set(self.dead)
        carried = [
            (loop, load, _materialise(known, load))
            for loop in loops(self.function).loops
            if len(loop.latches) == 1
            for load in _leading_loads(loop.header)
            if load not in dead and (known := self._left_by_last_trip(load, loop))
        ]
        phis = []
        for loop, load, value in carried:
            before = BeforeLoop(loop, load)
            phi = Builder(loop.header, load).phi(load.type, load.name)
            phi.add_incoming(before.builder.copy(load, [before.first(load.args[0])]), before.block)
            phi.add_incoming(value, loop.latches[0])
            phis.append((load, phi))
        for load, phi in phis:
            self._replace(load, phi, "the last trip has read or written that place")

    def _left_by_last_trip(self, load: Instr, loop: Loop[Block]) -> Value | _Join | None:
        path = path_of(load.args[0], self.aliasing.layout)
        moving = [index for index, _ in path.terms if not is_invariant(index, loop)]
        if moving and is_invariant(path.base, loop) and all(made_by(i, Op.PHI) for i in moving):
            return self._known_on_edge(path, load.type, loop.latches[0], loop.header, DEEPEST_PHI)
        return None

    def _known_on_edge(
        self, path: Path, type_: Type, pred: Block, block: Block, depth: int
    ) -> Value | _Join | None:
        """What `pred` knows of a place whose indices may be phis of `block`."""
        terms, offset = [], path.offset
        for index, stride in path.terms:
            if (phi := made_by(index, Op.PHI)) and phi.block is block:
                index, added = split_constant(phi.incoming(pred))
                offset += added * stride
            terms.append((index, stride))
        earlier = Path(path.base, tuple(terms), offset)
        if entry := self.tables[pred].get(earlier.key(type_)):
            return entry.value
        defined = [i for i, _ in terms if type(i) is Instr and i.block is pred]
        if not depth or not defined or any(index.op is not Op.PHI for index in defined):
            return None
        loop = loops(self.function).innermost.get(pred)
        if not loop or loop.header is pred or any(instr.has_effect for instr in pred.instrs[:-1]):
            return None
        values = [self._known_on_edge(earlier, type_, p, pred, depth - 1) for p in pred.preds]
        return _Join(pred, [value for value in values if value]) if all(values) else None

    def _table_at_start(self, block: Block) -> Table:
        tables = [self.tables[pred] for pred in block.preds if pred in self.tables]
        if not tables:
            return {}
        if len(tables) == len(block.preds):
            return _meet(block, tables) if len(tables) > 1 else tables[0].copy()
        loop = loops(self.function).innermost.get(block)
        if (
            not loop
            or loop.header is not block
            or len(tables) + len(loop.latches) < len(block.preds)
        ):
            return {}  # a cycle with several ways in
        first, *rest = tables
        table = {k: entry for k, entry in first.items() if all(t.get(k) is entry for t in rest)}
        self._forget_loop(loop, table)
        return table

    def _forget_loop(self, loop: Loop[Block], table: Table) -> None:
        for block in loop.blocks:
            if not table:
                return
            if block not in self.writes:
                writers = [i for i in block.instrs if i.op in MEMORY_OPS and i.has_effect]
                self.writes[block] = [(i, self.aliasing.access(i)) for i in writers]
            for instr, access in self.writes[block]:
                self._forget(instr, access, table)

    def _forget(self, writer: Instr, access: Access, table: Table) -> None:
        written = access.writes  # the test of whole objects is quick, and settles most entries
        lost = [
            key
            for key, entry in table.items()
            if entry.location.objects & written and access.may_write(entry.location)
        ]
        for key in lost:
            del table[key]
            self.lost_to[key] = writer

    def _visit(self, instr: Instr, table: Table) -> None:
        access = self.aliasing.access(instr)
        if len(table) > 2 * MOST_ENTRIES:
            del table[next(iter(table))]
        if instr.op is Op.LOAD and access.source:
            self._load(instr, access.source, table)
        elif instr.op is Op.STORE and access.target:
            value, location = instr.args[0], access.target
            key = location.path.key(value.type)
            if key in table and table[key].value is value:
                self.ctx.remark(instr, f"removed the store: {instr.args[1].ref} holds {value.ref}")
                self.dead.append(instr)
                return
            self._forget(instr, access, table)
            table[key] = _Entry(location, value)
        elif access.writes:
            self._forget(instr, access, table)
            if access.target and instr.intrinsic == "memset":
                table[access.target.path.base] = _Entry(access.target, instr.args[2])
        elif instr.type is not VOID and instr.has_effect and not self.aliasing.talks(instr):
            everywhere = Location(Path(Value()), 0, access.reads)  # a base that no write has
            self._reuse(instr, tuple(instr.args), everywhere, table)

    def _load(self, load: Instr, location: Location, table: Table) -> None:
        filled = table.get(location.path.base)
        if filled and filled.location.covers(location) and isinstance(filled.value, Value):
            value = repeated_byte(filled.value, load.type)
            if value:
                self._replace(load, value, "a memset has filled that place")
                return
        self._reuse(load, location.path.key(load.type), location, table)

    def _reuse(self, instr: Instr, key: Hashable, location: Location, table: Table) -> None:
        if key in table:
            what = "that place" if instr.op is Op.LOAD else "what the call reads"
            why = f"nothing since may have written {what}"
            self._replace(instr, _materialise(table[key].value, instr), why)
            return
        table[key] = _Entry(location, instr)
        if writer := self.lost_to.pop(key, None):
            why = f"{describe_access(writer)} may have changed it"
            self.ctx.decline(instr, f"kept {instr.ref}: {why}")

    def _replace(self, instr: Instr, value: Value, why: str) -> None:
        self.ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
        instr.replace_uses(value)
        self.dead.append(instr)


def _leading_loads(block: Block) -> list[Instr]:
    """The loads that come before anything that may write or stop the program."""
    leading = takewhile(lambda instr: not instr.has_effect, block.instrs)
    return [instr for instr in leading if instr.op is Op.LOAD]


def _meet(block: Block, tables: list[Table]) -> Table:
    met: Table = {}
    first = tables[0]
    shared = set(first).intersection(*tables[1:])
    for key in filter(shared.__contains__, first):
        entries = [table[key] for table in tables]
        entry = entries[0]
        if entries.count(entry) == len(entries):
            met[key] = entry
        elif type(key) is tuple:  # not a memset, whose entries may differ in size
            join = _Join(block, [each.value for each in entries])
            place = entry.location
            if any(each.location.path.field != place.path.field for each in entries):
                place = place.in_any_field()
            if join.depth <= DEEPEST_JOIN:
                met[key] = _Entry(place, join)
    return met


def _materialise(value: Value | _Join, load: Instr) -> Value:
    if not isinstance(value, _Join):
        return value
    if value.made is None:
        args = [_materialise(arg, load) for arg in value.values]
        value.made = args[0]
        if args.count(args[0]) < len(args):
            value.made = phi = Builder(value.block, load).phi(load.type, load.name)
            phi.set_args(args)
            phi.set_blocks(value.block.preds)
    return value.made
