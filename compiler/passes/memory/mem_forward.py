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

A last step looks along each edge into a join, back edges too: `a[i + 1]` of one iteration is `a[i]`
of the next. If just one edge lacks the value, a copy of the load goes there, as in pre.
"""

from collections.abc import Hashable
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from compiler.analysis.aliasing import MEMORY_OPS, Access, Aliasing
from compiler.analysis.cfg import block_order
from compiler.analysis.locations import Location, Path, describe_access, path_of, split_constant
from compiler.analysis.loops import Loop, entries, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.facts import Fact
from compiler.ir.nodes import Block, Function, Instr, Module, made_by
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.ir.values import Value
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.edge_values import EdgeJoiner, is_translatable
from compiler.passes.helpers.folding import repeated_byte

# These bounds keep the walk linear.
MOST_ENTRIES = 40  # in a table; the oldest are dropped
DEEPEST_JOIN = 12  # lazy phis that feed one another
MOST_EDGES, EARLIEST = 4, 40  # of a join, and the instructions in it that may take a value by edge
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
    fact: Fact | None = None  # of the access that made it
    needs_fact: bool = False  # a store of another type may have overlapped it since

    def serves(self, access: Instr) -> bool:
        return not self.needs_fact or (access.op is Op.LOAD and access.fact == self.fact)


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
        self.kept: dict[Instr, Location] = {}  # loads at joins, which `_forward_along_edges` tries
        self.order = {block: index for index, block in enumerate(block_order(function))}

    def run(self) -> None:
        for block in block_order(self.function):
            if block.instrs[-1].op is Op.UNREACHABLE and len(block.instrs) <= 2:
                continue  # a failed check: such blocks are many, and have no loads worth removing
            self.tables[block] = table = self._table_at_start(block)
            for instr in [instr for instr in block.instrs if instr.op in MEMORY_OPS]:
                self._visit(instr, table)
            for key in list(table)[:-MOST_ENTRIES]:
                del table[key]
        self._forward_along_edges()
        self.function.erase_all(self.dead)

    def _forward_along_edges(self) -> None:
        """Replace a load by a phi if each way into its block knows the value, or all but one.

        That one gets a copy of the load. For a loop's header it must be the way in from outside.
        """
        forest, plans = loops(self.function), []
        for load in self.kept:
            block = load.block
            if block.preds.keys() <= self.tables.keys() and (plan := self._known_on_edges(load)):
                missing = [pred for pred in block.preds if pred not in plan]
                loop = forest.innermost.get(block)
                is_header = loop and loop.header is block
                if missing and loop and is_header and missing != entries(loop):
                    continue
                if not missing or (len(missing) == 1 and load in _leading_loads(block)):
                    known = {pred: _materialise(value, load) for pred, value in plan.items()}
                    plans.append((load, known))
        joiner = EdgeJoiner()
        joined = [(load, joiner.join(load, known), len(known)) for load, known in plans]
        for load, phi, count in joined:
            why = "each way here has read or written this address"
            is_copied = count < len(load.block.preds)
            self._replace(load, phi, why + ", but for one, which now loads it" * is_copied)

    def _known_on_edges(self, load: Instr) -> dict[Block, Value | _LazyPhi]:
        block, place = load.block, self.kept[load]
        earlier = block.instrs[: block.instrs.index(load)]
        if not is_translatable(load.args[0], block) or self._may_change(earlier, load, place):
            return {}
        if any(part.op is not Op.PHI for part in _defined_in(block, place.path)):
            return {}
        known = {p: self._known_on_edge(place, load, p, block, DEEPEST_PHI) for p in block.preds}
        if load in known.values() and not _defined_in(block, place.path):
            return {}  # it never changes, which is work for licm
        return {pred: value for pred, value in known.items() if value}

    def _may_change(self, instrs: list[Instr], load: Instr, place: Location) -> bool:
        writes = (self.aliasing.access(i) for i in instrs if i.op in MEMORY_OPS and i.has_effect)
        return any(each.may_write(place) and each.may_supply(load.fact, place) for each in writes)

    def _known_on_edge(
        self, place: Location, load: Instr, pred: Block, block: Block, depth: int
    ) -> Value | _LazyPhi | None:
        """What a place holds on the edge from `pred` to `block`.

        A base or an index that is a phi of `block` is first replaced by its value on that edge,
        which is called phi translation.
        """
        base, terms, offset = place.path.base, [], place.path.offset
        if (phi := made_by(base, Op.PHI)) and phi.block is block:
            start = path_of(phi.incoming(pred), self.aliasing.layout)
            base, terms, offset = start.base, list(start.terms), offset + start.offset
        for index, stride in place.path.terms:
            if (phi := made_by(index, Op.PHI)) and phi.block is block:
                index, added = split_constant(phi.incoming(pred))
                offset += added * stride
            terms.append((index, stride))
        path = Path(base, tuple(terms), offset)
        if (entry := self.tables[pred].get(path.key(load.type))) and entry.serves(load):
            return entry.value
        defined = _defined_in(pred, path)
        # To look further back, each part that `pred` defines must be a phi, to translate in turn.
        if not depth or not defined or any(part.op is not Op.PHI for part in defined):
            return None
        # Beyond a header lies yet another iteration.
        if any(
            self.order.get(before, self.order[pred]) >= self.order[pred] for before in pred.preds
        ):
            return None
        earlier = replace(place, path=path)
        if self._may_change(pred.instrs, load, earlier):
            return None
        values = [self._known_on_edge(earlier, load, p, pred, depth - 1) for p in pred.preds]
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
            entry = table[key]
            if access.may_supply(entry.fact, entry.location):
                del table[key]
                self.killed_by[key] = writer
            elif not entry.needs_fact:
                table[key] = replace(entry, needs_fact=True)

    def _visit(self, instr: Instr, table: Table) -> None:
        access = self.aliasing.access(instr)
        if len(table) > 2 * MOST_ENTRIES:
            del table[next(iter(table))]
        if instr.op is Op.LOAD and access.source:
            self._load(instr, access.source, table)
        elif instr.op is Op.STORE and access.target:
            value, location = instr.args[0], access.target
            key = location.path.key(value.type)
            known = table.get(key)
            # A store of another type changes what may read the bytes, if not the bytes.
            if known and known.value is value and known.serves(instr) and known.fact == instr.fact:
                self.ctx.remark(
                    instr, f"removed the store: {instr.args[1].ref} already holds {value.ref}"
                )
                self.dead.append(instr)
                return
            self._kill(instr, access, table)
            table[key] = _Entry(location, value, instr.fact)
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
        if key in table and table[key].serves(instr):
            what = "this address" if instr.op is Op.LOAD else "what the call reads"
            why = f"{what} has not been written since that value was known"
            self._replace(instr, _materialise(table[key].value, instr), why)
            return
        table[key] = _Entry(location, instr, instr.fact)
        if instr.op is Op.LOAD and 1 < len(instr.block.preds) <= MOST_EDGES:
            is_early = instr in instr.block.instrs[:EARLIEST]
            self.kept |= {instr: location} if is_early else {}
        if writer := self.killed_by.pop(key, None):
            why = f"{describe_access(writer)} may have changed it"
            self.ctx.decline(instr, f"kept {instr.ref}: {why}")

    def _replace(self, instr: Instr, value: Value, why: str) -> None:
        self.ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
        instr.replace_uses(value)
        self.dead.append(instr)


def _defined_in(block: Block, path: Path) -> list[Instr]:
    parts = (path.base, *(index for index, _ in path.terms))
    return [part for part in parts if type(part) is Instr and part.block is block]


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
            fact = entry.fact if all(each.fact == entry.fact for each in entries) else None
            needs_fact = any(each.needs_fact for each in entries)
            is_same = all(each.value is entry.value for each in entries)
            if join.depth <= DEEPEST_JOIN and (fact or not needs_fact):
                met[key] = _Entry(place, entry.value if is_same else join, fact, needs_fact)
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
