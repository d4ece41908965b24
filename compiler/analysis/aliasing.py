"""Alias analysis: which objects a pointer can point into, and which a call can read and write.

An *object* is a stack slot, a global, all that one `malloc` in the code gives, or whatever a
pointer parameter points at. A set of objects is an int with a bit for each, and two pointers may
alias when their sets intersect. locations.py then tells apart the pieces of one object. The
analysis is flow-insensitive: each answer holds throughout the function.

    %a = alloca [4 x i32]                  {a}
    %p = getelementptr i32, ptr %a, i32 1  {a}
    %q = select i1 %c, ptr %p, ptr @g      {a, g}
    %r = load ptr, ptr @h                  UNKNOWN

A pointer that comes from memory, an integer or a call is *unknown*. It may point at any object that
has *escaped*: one whose address was stored, returned or passed to code that we cannot see.

Two walks of the call graph make it interprocedural. Bottom-up, each function gets a summary of what
it may read and write (mod/ref analysis). Top-down, each parameter learns which globals and other
parameters it may alias. Rx has no borrow checker, so even two `&mut` parameters are distinct only
if all the calls are known, and each passes different objects.

Types help where objects do not: by the fact `!holds`, no load reads what was stored as another
type. That says nothing of the order of two stores, or of a load and a later store, as memory may be
reused.
"""

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from msgspec import Struct

from compiler.analysis.calls import CallGraph, symbols_in
from compiler.analysis.effects import external_effect, is_allocation, only_computes, stored_types
from compiler.analysis.locations import ANY_SIZE, Location, accessed_type, path_of
from compiler.ir import intrinsics
from compiler.ir.facts import Fact, are_apart
from compiler.ir.nodes import Function, Instr, Module, Param
from compiler.ir.ops import READS, WRITES, Op
from compiler.ir.types import PTR
from compiler.ir.values import FALSE, NULL, ConstAddress, ConstAggregate, ConstInt, Global, Value

UNKNOWN = 1
_DERIVES_POINTER = frozenset({Op.GEP, Op.PHI, Op.SELECT})
_LETS_ESCAPE = frozenset({Op.RET, Op.PTRTOINT, Op.INSERTVALUE, Op.EXTRACTVALUE, Op.BITCAST})
_CHOOSES = frozenset({Op.PHI, Op.SELECT})  # of aggregates, whose constants may hold addresses


@dataclass
class Summary:
    """What a call of a function may do, in terms of its parameters, globals and UNKNOWN."""

    reads: int = 0
    writes: int = 0
    does_io: bool = False  # or has another effect that is not a plain write, as a volatile access
    # The facts of the stores whose memory outlasts the call. None stands for any type.
    types: set[Fact | None] = field(default_factory=set)


class Access(Struct, frozen=True):
    """What one instruction may touch: sets of objects, and the very place if there is just one."""

    reads: int = 0
    writes: int = 0
    source: Location | None = None
    target: Location | None = None
    types: Collection[Fact | None] = (None,)  # as what it loads or stores

    def may_read(self, location: Location) -> bool:
        return bool(self.reads & location.objects) and (
            self.source is None or self.source.overlaps(location)
        )

    def may_write(self, location: Location) -> bool:
        return bool(self.writes & location.objects) and (
            self.target is None or self.target.overlaps(location)
        )

    def may_supply(self, load: Fact | None, place: Location | None) -> bool:
        """Whether by their types, a load may read what this writes. One base overrides types."""
        if place and self.target and self.target.path.base is place.path.base:
            return True
        return not all(are_apart(stored, load) for stored in self.types)


MEMORY_OPS = frozenset(op for op in Op.BY_NAME.values() if op.effects & (READS | WRITES))
_EVERYTHING = -1


def _until_stable(
    update: Callable[[Function], bool],
    order: Iterable[Function],
    affected: Callable[[Function], list[Function]],
) -> None:
    """Update each function, and again whenever one that affects it changes, as in recursion."""
    pending = OrderedDict.fromkeys(order)
    while pending:
        function, _ = pending.popitem(last=False)
        if update(function):
            pending.update(dict.fromkeys(affected(function)))


def _is_new(pointer: Instr) -> bool:
    return pointer.op is Op.ALLOCA or is_allocation(pointer)


def _frees(call: Instr) -> bool:
    callee = call.callee
    return bool(callee and callee.name == "free" and [arg.type for arg in call.args[1:]] == [PTR])


class Aliasing:
    """Facts about a whole module. They stay true while passes only delete and move code."""

    def __init__(self, module: Module) -> None:
        self.layout = module.layout
        self.graph = graph = CallGraph(module)
        self._next_bit = UNKNOWN << 1
        self._roots: dict[Value, int] = {}
        self._globals = self.constants = 0
        self._made = 0  # the slots and allocations
        self._escaped = UNKNOWN
        self._add_globals(module)
        self._summaries = {function: Summary() for function in graph.functions}
        self._param_aliases: dict[int, int] = {}  # for a parameter's bit, the objects it may alias
        self._params = 0
        for function in graph.bottom_up:
            self._scan(function)
        _until_stable(self._add_callees, graph.bottom_up, graph.callers)
        _until_stable(self._bind_params, reversed(graph.bottom_up), graph.callees)

    def roots(self, pointer: Value) -> int:
        """The slots, globals and parameters that a pointer is computed from, or UNKNOWN."""
        known = self._roots
        if pointer in known:
            return known[pointer]
        roots, stack, seen = 0, [pointer], {pointer}
        while stack:
            value = stack.pop()
            if value in known:
                roots |= known[value]
            elif type(value) is Instr and value.op in _DERIVES_POINTER:
                for arg in value.args:
                    if arg.type is PTR and arg not in seen:
                        seen.add(arg)
                        stack.append(arg)
            elif type(value) is ConstAddress and value.symbol:
                stack.append(value.symbol)
            elif type(value) in (Param, Global) or (type(value) is Instr and _is_new(value)):
                known[value] = bit = self._next_bit
                self._made |= bit if type(value) is Instr else 0
                self._next_bit <<= 1
                roots |= bit
            else:
                roots |= UNKNOWN
        known[pointer] = roots
        return roots

    def objects(self, pointer: Value) -> int:
        return self._expand(self.roots(pointer))

    def escapes(self, pointer: Value) -> bool:
        return bool(self.roots(pointer) & self._escaped)

    def is_written(self, param: Param) -> bool:
        """Whether its function may write through it."""
        return bool(self._summaries[param.function].writes & self.roots(param))

    def location(self, pointer: Value, size: int) -> Location:
        path = path_of(pointer, self.layout)
        return Location(path, size, self._expand(self.roots(path.base)))

    def access(self, instr: Instr) -> Access:
        """For an instruction of MEMORY_OPS. Nothing moves across a volatile one."""
        if instr.op is Op.CALL:
            return self._call_access(instr)
        if instr.volatile:
            return Access(_EVERYTHING, _EVERYTHING)
        place = self.location(instr.args[-1], self.layout.store_size(accessed_type(instr)))
        if instr.op is Op.LOAD:
            return Access(place.objects, 0, place, None, (instr.fact,))
        return Access(0, place.objects, None, place, (instr.fact,))

    def may_touch(self, instr: Instr, objects: int) -> bool:
        """A quick test of whole objects, which ignores the offsets within them."""
        if instr.op is Op.CALL or instr.volatile:
            access = self.access(instr)
            return bool((access.reads | access.writes) & objects)
        return bool(self.objects(instr.args[-1]) & objects)

    def does_io(self, call: Instr) -> bool:
        """Whether a call may have an effect besides reading and writing memory, or faulting."""
        callee = call.callee
        if callee in self._summaries:
            return self._summaries[callee].does_io
        if callee and callee.intrinsic in intrinsics.MEMORY:
            return call.args[4] is not FALSE
        return (
            call.has_effect
            and not (callee and "noreturn" in callee.attrs)
            and not only_computes(call)
        )

    def forget(self, slot: Instr) -> None:
        """Drop what is cached about pointers into a slot, before another pointer replaces it."""
        bit = self.roots(slot)
        self._roots = {value: roots for value, roots in self._roots.items() if not roots & bit}

    def _call_access(self, call: Instr) -> Access:
        if call.intrinsic not in intrinsics.MEMORY:
            reads, writes = self._call_roots(call)
            return Access(self._expand(reads), self._expand(writes), types=self._types(call))
        if call.args[4] is not FALSE:
            return Access(_EVERYTHING, _EVERYTHING)
        size = call.args[3].value if isinstance(call.args[3], ConstInt) else ANY_SIZE
        target = self.location(call.args[1], size)
        if call.intrinsic == "memset":
            return Access(0, target.objects, None, target)
        source = self.location(call.args[2], size)
        return Access(source.objects, target.objects, source, target)

    def _types(self, call: Instr) -> Collection[Fact | None]:
        callee = call.callee
        return self._summaries[callee].types if callee in self._summaries else stored_types(call)

    def _outlasts_call(self, roots: int) -> bool:
        return bool(roots & ~self._made)

    def _expand(self, roots: int) -> int:
        """Add the objects that UNKNOWN and the parameters among these roots may stand for."""
        objects = roots | self._escaped if roots & UNKNOWN else roots
        params = roots & self._params
        while params:
            bit = params & -params
            objects |= self._param_aliases[bit]
            params ^= bit
        return objects

    def _add_globals(self, module: Module) -> None:
        for variable in module.globals.values():
            bit = self.roots(variable)
            self._globals |= bit
            if variable.constant:
                self.constants |= bit
            if not variable.internal:
                self._escaped |= bit
            if variable.init:
                self._escape(variable.init)

    def _escape(self, value: Value) -> None:
        if value.type is PTR:
            self._escaped |= self.roots(value)
        elif type(value) is ConstAggregate:
            for symbol in symbols_in(value):
                self._escaped |= self.roots(symbol)

    def _scan(self, function: Function) -> None:
        """Summarise a function's own instructions, leaving out its calls of defined functions."""
        summary, roots = self._summaries[function], self.roots
        reads = writes = 0
        # Any call may end in a `longjmp` to here, and then the function goes on to use its slots,
        # what it has allocated, and what its parameters point at.
        if is_jumped_into := function.calls_returns_twice():
            for pointer in (*function.params, *filter(is_allocation, function.calls())):
                self._escape(pointer)
        for block in function.blocks:
            for instr in block.instrs:
                op, args = instr.op, instr.args
                if op is Op.LOAD:
                    reads |= roots(args[0])
                elif op is Op.STORE:
                    writes |= (target := roots(args[1]))
                    if self._outlasts_call(target):
                        summary.types.add(instr.fact)
                    self._escape(args[0])
                elif op is Op.CALL:
                    if instr.callee not in self._summaries:
                        self._add_call(instr, summary)
                elif op is Op.ALLOCA:
                    # `stackrestore` may take away a slot that is made at run time.
                    if args or block is not function.entry or is_jumped_into:
                        self._escape(instr)
                elif op in _LETS_ESCAPE or (op in _CHOOSES and instr.type is not PTR):
                    for arg in args:
                        self._escape(arg)
                elif op is Op.ICMP and args[0].type is PTR and args[1] is not NULL:
                    # The comparison would notice if copy-elide merged two objects.
                    self._escaped |= roots(args[0]) | roots(args[1])
                if instr.volatile:
                    summary.does_io = True
                    summary.types.add(None)
                    reads = writes = reads | writes | UNKNOWN | self._globals
        summary.reads |= reads
        summary.writes |= writes

    def _add_callees(self, function: Function) -> bool:
        """Add the callees' summaries to a function's own. Whether that changed anything."""
        summary = self._summaries[function]

        def state() -> tuple[int, ...]:
            return summary.reads, summary.writes, summary.does_io, len(summary.types), self._escaped

        before = state()
        for call in self.graph.calls[function]:
            self._add_call(call, summary)
        return before != state()

    def _add_call(self, call: Instr, summary: Summary) -> None:
        """Add a call's effects to its caller's summary, and mark the arguments that escape."""
        reads, writes = self._call_roots(call)
        summary.reads |= reads
        summary.writes |= writes
        summary.does_io |= self.does_io(call)
        if self._outlasts_call(writes):
            summary.types.update(self._types(call))
        callee = call.callee
        args = call.args[1:]
        if callee and callee in self._summaries:
            contained = [param.type is PTR and not self.escapes(param) for param in callee.params]
            args = [arg for arg, is_safe in zip_longest(args, contained) if not is_safe]
        elif (
            call.intrinsic in intrinsics.MEMORY or _frees(call) or not external_effect(call).writes
        ):
            return
        for arg in args:
            self._escape(arg)

    def _call_roots(self, call: Instr) -> tuple[int, int]:
        """What a call reads and writes, in its caller's terms."""
        callee, roots = call.callee, self.roots
        if callee and callee in self._summaries:
            summary = self._summaries[callee]
            shared = UNKNOWN | self._globals
            reads, writes = summary.reads & shared, summary.writes & shared
            for param, arg in zip(callee.params, call.args[1:], strict=False):
                if param.attrs.byval:  # the call copies it, and the callee touches only the copy
                    reads |= roots(arg)
                elif param.type is PTR:
                    reads |= roots(arg) if summary.reads & roots(param) else 0
                    writes |= roots(arg) if summary.writes & roots(param) else 0
            return reads, writes
        if call.intrinsic in intrinsics.MEMORY:
            return roots(call.args[2]) if call.args[2].type is PTR else 0, roots(call.args[1])
        if _frees(call):
            return 0, roots(call.args[1])
        effect = external_effect(call)
        if not effect.reads:
            return 0, 0
        # It might call back into this module, or collect.
        reached = 0 if only_computes(call) else UNKNOWN | self._globals
        for arg in call.args[1:]:
            reached |= roots(arg) if arg.type is PTR else 0
        return reached, reached if effect.writes else 0

    def _bind_params(self, function: Function) -> bool:
        """Learn from the calls what each pointer parameter may alias. Whether anything is new."""
        params = [
            (position, self.roots(param))
            for position, param in enumerate(function.params, 1)
            if param.type is PTR and not param.attrs.byval
        ]
        aliases = self._param_aliases
        before = [self._escaped, *(aliases.setdefault(bit, 0) for _, bit in params)]
        for _, bit in params:
            self._params |= bit
            if not self.graph.is_closed(function):  # an unknown caller may pass anything
                self._escaped |= bit
                aliases[bit] |= UNKNOWN | self._globals & self._escaped
        for call in self.graph.sites[function]:
            passed: list[tuple[int, int]] = []
            for position, bit in params:
                objects = self.objects(call.args[position])
                aliases[bit] |= objects & self._globals
                aliases[bit] |= sum(other for other, theirs in passed if theirs & objects)
                self._escaped |= bit if objects & self._escaped else 0
                passed.append((bit, objects))
        return before != [self._escaped, *(aliases[bit] for _, bit in params)]
