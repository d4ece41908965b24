"""Store-to-load forwarding and redundant load elimination: reuse what memory is known to hold.

Before:
    store i32 5, ptr %count
    br i1 %c, label %more, label %join
    more:
    store i32 6, ptr %count
    ...
    store i32 9, ptr %item        <- another field, so it cannot change %count
    ...
    %n = load i32, ptr %count
    %sum = add i32 %n, %r

After:
    join:
    %n.22 = phi i32 [ 5, %entry ], [ 6, %more ]
    ...
    %sum = add i32 %n.22, %r

This is the available-expressions problem, for memory. One walk in reverse postorder carries a table
from places to the values that they hold:

- A store or a load adds an entry. So does a call that only reads memory, for its result.
- A write kills every entry that alias analysis says it may overlap.
- Where paths join, a place that all of them know stays known, through a phi if the values differ.
- A loop's header is met before its back edges, so it keeps only what the loop cannot write.

A last step looks along the back edges: `a[i + 1]` of one iteration is `a[i]` of the next.
"""

from collections.abc import Hashable
from itertools import takewhile

from msgspec import Struct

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
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.folding import repeated_byte
from compiler.passes.helpers.loop_form import BeforeLoop
from compiler.passes.helpers.simplify import made_by

# These bounds keep the walk linear.
MOST_ENTRIES = 40  # in a table; the oldest are dropped
DEEPEST_JOIN = 12  # lazy phis that feed one another
DEEPEST_PHI = 2  # joins that an index is followed back through


class _LazyPhi:
    """A phi that is only made if a load turns out to need it."""

    def __init__(self, block: Block, values: list["Value | _LazyPhi"]) -> None:
        self.block = block
        self.values = values
        self.depth: int = 1 + max([v.depth for v in values if type(v) is _LazyPhi], default=0)
        self.made: Value | None = None


class _Entry(Struct, frozen=True):
    location: Location
    value: Value | _LazyPhi


# A key is a `Path.key`, the operands of a call that only reads, or a base that `memset` has filled.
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
        self.killed_by: dict[Hashable, Instr] = {}  # for remarks: what last removed a key
        self.dead: list[Instr] = []

    def run(self) -> None:
        for block in block_order(self.function):
            if block.instrs[-1].op is Op.UNREACHABLE and len(block.instrs) <= 2:
                continue  # a failed check: such blocks are many, and have no loads worth removing
            self.tables[block] = table = self._table_at_start(block)
            for instr in [instr for instr in block.instrs if instr.op in MEMORY_OPS]:
                self._visit(instr, table)
            for key in list(table)[:-MOST_ENTRIES]:
                del table[key]
        self._forward_across_iterations()
        self.function.erase_all(self.dead)

    def _forward_across_iterations(self) -> None:
        """Replace a load in a loop's header by a phi, if the last iteration left its value known.

        The first iteration has no such value, so a copy of the load goes before the loop.
        """
        dead = set(self.dead)
        carried = [
            (loop, load, _materialise(known, load))
            for loop in loops(self.function).loops
            if len(loop.latches) == 1
            for load in _leading_loads(loop.header)
            if load not in dead and (known := self._known_from_last_iteration(load, loop))
        ]
        phis = []
        for loop, load, value in carried:
            before = BeforeLoop(loop, load)
            phi = Builder(loop.header, load).phi(load.type, load.name)
            phi.add_incoming(before.builder.copy(load, [before.first(load.args[0])]), before.block)
            phi.add_incoming(value, loop.latches[0])
            phis.append((load, phi))
        for load, phi in phis:
            self._replace(load, phi, "the previous iteration read or wrote this address")

    def _known_from_last_iteration(self, load: Instr, loop: Loop[Block]) -> Value | _LazyPhi | None:
        path = path_of(load.args[0], self.aliasing.layout)
        moving = [index for index, _ in path.terms if not is_invariant(index, loop)]
        if not moving:  # a fixed address is licm's work
            return None
        # Only a phi says what an index will be in the next iteration.
        if not is_invariant(path.base, loop) or not all(made_by(i, Op.PHI) for i in moving):
            return None
        return self._known_on_edge(path, load.type, loop.latches[0], loop.header, DEEPEST_PHI)

    def _known_on_edge(
        self, path: Path, type_: Type, pred: Block, block: Block, depth: int
    ) -> Value | _LazyPhi | None:
        """What a place holds on the edge from `pred` to `block`.

        An index that is a phi of `block` is first replaced by its value on that edge, which is
        called phi translation.
        """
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
        # To look further back, each index that `pred` defines must be a phi, to translate in turn.
        if not depth or not defined or any(index.op is not Op.PHI for index in defined):
            return None
        loop = loops(self.function).innermost.get(pred)
        if not loop or loop.header is pred:  # beyond a header lies yet another iteration
            return None
        if any(instr.has_effect for instr in pred.instrs[:-1]):  # it might write the place
            return None
        values = [self._known_on_edge(earlier, type_, p, pred, depth - 1) for p in pred.preds]
        return _LazyPhi(pred, [value for value in values if value]) if all(values) else None

    def _table_at_start(self, block: Block) -> Table:
        tables = [self.tables[pred] for pred in block.preds if pred in self.tables]
        if not tables:
            return {}
        if len(tables) == len(block.preds):
            return _meet(block, tables) if len(tables) > 1 else tables[0].copy()
        loop = loops(self.function).innermost.get(block)
        # Some predecessors are still to come. Unless they are the latches of a loop that starts
        # here, the cycle is irreducible, and we cannot list what may be written on the way round.
        if not loop or loop.header is not block:
            return {}
        if len(tables) + len(loop.latches) < len(block.preds):
            return {}
        first, *rest = tables
        table = {k: entry for k, entry in first.items() if all(t.get(k) is entry for t in rest)}
        self._kill_loop_writes(loop, table)
        return table

    def _kill_loop_writes(self, loop: Loop[Block], table: Table) -> None:
        for block in loop.blocks:
            if not table:
                return
            if block not in self.writes:
                writers = [i for i in block.instrs if i.op in MEMORY_OPS and i.has_effect]
                self.writes[block] = [(i, self.aliasing.access(i)) for i in writers]
            for instr, access in self.writes[block]:
                self._kill(instr, access, table)

    def _kill(self, writer: Instr, access: Access, table: Table) -> None:
        written = access.writes  # the test of whole objects is quick, and settles most entries
        lost = [
            key
            for key, entry in table.items()
            if entry.location.objects & written and access.may_write(entry.location)
        ]
        for key in lost:
            del table[key]
            self.killed_by[key] = writer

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
                self.ctx.remark(
                    instr, f"removed the store: {instr.args[1].ref} already holds {value.ref}"
                )
                self.dead.append(instr)
                return
            self._kill(instr, access, table)
            table[key] = _Entry(location, value)
        elif access.writes:
            self._kill(instr, access, table)
            if access.target and instr.intrinsic == "memset":
                table[access.target.path.base] = _Entry(access.target, instr.args[2])
        elif instr.type is not VOID and instr.has_effect and not self.aliasing.does_io(instr):
            # A call that only reads. The made-up base overlaps any write to the objects it reads.
            everywhere = Location(Path(Value()), 0, access.reads)
            self._reuse(instr, tuple(instr.args), everywhere, table)

    def _load(self, load: Instr, location: Location, table: Table) -> None:
        filled = table.get(location.path.base)
        if filled and filled.location.covers(location) and isinstance(filled.value, Value):
            value = repeated_byte(filled.value, load.type)
            if value:
                self._replace(load, value, "a memset has filled this address")
                return
        self._reuse(load, location.path.key(load.type), location, table)

    def _reuse(self, instr: Instr, key: Hashable, location: Location, table: Table) -> None:
        if key in table:
            what = "this address" if instr.op is Op.LOAD else "what the call reads"
            why = f"{what} has not been written since that value was known"
            self._replace(instr, _materialise(table[key].value, instr), why)
            return
        table[key] = _Entry(location, instr)
        if writer := self.killed_by.pop(key, None):
            why = f"{describe_access(writer)} may have changed it"
            self.ctx.decline(instr, f"kept {instr.ref}: {why}")

    def _replace(self, instr: Instr, value: Value, why: str) -> None:
        self.ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
        instr.replace_uses(value)
        self.dead.append(instr)


def _leading_loads(block: Block) -> list[Instr]:
    """The loads before anything that may write or stop the program: these can run earlier."""
    leading = takewhile(lambda instr: not instr.has_effect, block.instrs)
    return [instr for instr in leading if instr.op is Op.LOAD]


def _meet(block: Block, tables: list[Table]) -> Table:
    """The table at a join: the places that are known on every incoming edge."""
    met: Table = {}
    first = tables[0]
    shared = set(first).intersection(*tables[1:])
    for key in filter(shared.__contains__, first):
        entries = [table[key] for table in tables]
        entry = entries[0]
        if entries.count(entry) == len(entries):
            met[key] = entry
        elif type(key) is tuple:  # not a memset, whose entries may differ in size
            join = _LazyPhi(block, [each.value for each in entries])
            place = entry.location
            if any(each.location.path.field != place.path.field for each in entries):
                # The paths name different fields, so a write to any field may overlap it.
                place = place.in_any_field()
            if join.depth <= DEEPEST_JOIN:
                met[key] = _Entry(place, join)
    return met


def _materialise(value: Value | _LazyPhi, load: Instr) -> Value:
    """The value itself, after adding any phis that it still lacks."""
    if not isinstance(value, _LazyPhi):
        return value
    if value.made is None:
        args = [_materialise(arg, load) for arg in value.values]
        value.made = args[0]
        if args.count(args[0]) < len(args):
            value.made = phi = Builder(value.block, load).phi(load.type, load.name)
            phi.set_args(args)
            phi.set_blocks(value.block.preds)
    return value.made
