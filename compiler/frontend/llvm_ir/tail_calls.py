"""Honours `musttail`: a cycle of such calls must run in constant stack, at any level and engine.

The functions on a cycle become the blocks of one function, where a tail call is a jump:

    define i64 @even(i64 %n) {                  define i64 @even(i64 %n) {
      …                                           %r = call i64 @even.loop(i32 0, i64 %n)
      %r = musttail call i64 @odd(i64 %m)         ret i64 %r
      ret i64 %r                                }
    }                                           define internal i64 @even.loop(i32 %start, i64 …) {
    define i64 @odd(i64 %n) { … }                 …
                                                  store i64 %m, ptr %argument
                                                  br label %odd

A tail call on no cycle stays an ordinary call, which costs one more frame at most.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from compiler.analysis.cfg import reverse_postorder
from compiler.analysis.verifier import InvalidIRError, verify
from compiler.frontend.llvm_ir.tokens import outside_the_subset
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, Module, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import I32, PTR, VOID, FunctionType, Type, function_type
from compiler.ir.values import Value, const, zero
from compiler.support.diagnostics import START, Diagnostic

# In the graph of tail calls, a signature stands for a call through a pointer.
_Node = Function | Type
_Slot = tuple[Type, int]  # the nth parameter of this type, in any of the functions


def turn_cycles_into_loops(module: Module, marked: Sequence[Instr]) -> list[Diagnostic]:
    """`marked` has the calls that promise not to grow the stack. Returns a notice for each loop."""
    calls = dict.fromkeys(filter(_is_in_tail_position, marked))
    groups = list(_cycles(list(calls)))
    if not groups or not _is_valid(module):  # the input stage will say what is wrong
        return []
    notices = []
    for members in groups:
        first = next(instr for instr in members[0].instrs() if instr in calls)
        loop = _Loop(members, calls).function
        message = (
            f"a cycle of guaranteed tail calls became a loop in {loop.ref}, so that the stack"
            " cannot grow; LLVM's pipeline keeps the functions apart"
        )
        notices.append(Diagnostic(message, first.span or START, "notice"))
    return notices


def _is_valid(module: Module) -> bool:
    try:
        verify(module)
    except InvalidIRError:
        return False
    return True


def _is_in_tail_position(call: Instr) -> bool:
    last = call.block.instrs[-1]
    returns_it = last.op is Op.RET and last.args == ([] if call.type is VOID else [call])
    return returns_it and call.block.instrs[-2] is call


def _target(call: Instr) -> _Node:
    callee = call.args[0]
    if isinstance(callee, Function) and callee.signature is call.element:
        return callee
    return call.element


def _cycles(calls: list[Instr]) -> Iterator[list[Function]]:
    """The connected groups of functions from which tail calls can go on for ever."""
    succs: dict[_Node, dict[_Node, None]] = defaultdict(dict)
    preds: dict[_Node, dict[_Node, None]] = defaultdict(dict)
    for call in calls:
        caller = call.function
        for source, target in ((caller, _target(call)), (caller.signature, caller)):
            succs[source][target] = preds[target][source] = None
    ends = [node for node in preds if not succs[node]]
    for end in ends:
        for node in preds[end]:
            del succs[node][end]
            if not succs[node]:
                ends.append(node)

    def neighbours(node: _Node) -> list[_Node]:
        called = [n for n in (*succs[node], *preds[node]) if isinstance(n, Function) or preds[n]]
        return [other for other in called if succs[other]]

    seen: set[_Node] = set()
    for call in calls:
        root: _Node = call.function
        if succs[root] and root not in seen:
            group = reverse_postorder(root, neighbours)
            seen.update(group)
            yield [node for node in group if isinstance(node, Function)]


def _slots(types: Sequence[Type]) -> list[_Slot]:
    seen: Counter[Type] = Counter()
    slots = []
    for type_ in types:
        slots.append((type_, seen[type_]))
        seen[type_] += 1
    return slots


class _Loop:
    """Arguments cross a jump in stack slots, of which `mem2reg` makes phis."""

    def __init__(self, members: list[Function], calls: dict[Instr, None]) -> None:
        first, self._calls = members[0], calls
        for member in members:
            if member.signature.variadic:
                construct = "a cycle of `musttail` calls with `...`"
                raise outside_the_subset(construct, member.span or START)
        slots = list(dict.fromkeys(s for f in members for s in _slots(f.signature.params)))
        self.function = function = Function(
            first.module,
            first.module.unused_name(f"{first.name}.loop"),
            function_type(first.signature.result, [I32, *(type_ for type_, _ in slots)]),
            ["start", *["given"] * len(slots)],
            internal=True,
            span=first.span,
        )
        self._entry = entry = self._new_block("entry", first)
        self._places = {slot: entry.alloca(slot[0], "argument") for slot in slots}
        self._starts = {member: self._new_block(member.name, member) for member in members}
        self._targets = {*members, *(member.signature for member in members)}
        self._dispatchers: dict[Type, Instr] = {}
        self._stack_mark: Instr | None = None
        for member in members:
            self._take_body(member)
        for place, given in zip(self._places.values(), function.params[1:], strict=True):
            entry.store(given, place)
        starts = [builder.block for builder in self._starts.values()]
        cases = {const(I32, number): block for number, block in enumerate(starts) if number}
        entry.switch(function.params[0], starts[0], cases)
        for number, member in enumerate(members):
            self._forward(member, number)

    def _new_block(self, name: str, like: Function | Block | Instr) -> Builder:
        builder = Builder(self.function.add_block(name))
        builder.span = builder.block.span = like.span
        return builder

    def _take_body(self, member: Function) -> None:
        start = self._starts[member]
        slots = _slots(member.signature.params)
        values: dict[Value, Value] = {
            param: start.load(param.type, self._places[slot], param.name)
            for param, slot in zip(member.params, slots, strict=True)
        }
        for param in member.params:
            values[param] = self._by_value(start, values[param], param.attrs)
        builders = {block: self._new_block(block.name, block) for block in member.blocks}
        start.jump(builders[member.entry].block)
        copies, grows_the_stack = [], False
        for instr in member.instrs():
            is_slot = instr.op is Op.ALLOCA and not instr.args and instr.block is member.entry
            grows_the_stack |= instr.op is Op.ALLOCA and not is_slot
            builder = self._entry if is_slot else builders[instr.block]
            values[instr] = copy = builder.copy(
                instr, [], [builders[block].block for block in instr.blocks]
            )
            copy.origins = ()  # no stage ever showed the original
            copies.append((instr, copy))
        for instr, copy in copies:
            copy.set_args(values.get(arg, arg) for arg in instr.args)
        for instr, copy in copies:
            if instr in self._calls:
                self._jump_instead(copy, grows_the_stack)

    def _by_value(self, builder: Builder, value: Value, attrs: ParamAttrs) -> Value:
        """A `byval` argument is copied before the jump and again after it, or one parameter's new
        bytes could overwrite the old ones that the next is to get."""
        if not attrs.byval:
            return value
        copy = self._entry.alloca(attrs.byval, "copy", attrs.align)
        builder.memcpy(copy, value, self.function.module.layout.size(attrs.byval))
        return copy

    def _jump_instead(self, call: Instr, grows_the_stack: bool) -> None:
        target, (pointer, *args) = _target(call), call.args
        if target not in self._targets:
            return
        builder = Builder(call.block)
        builder.span = call.span
        self.function.erase_all(call.block.instrs[-2:])
        slots = _slots([arg.type for arg in args])
        for arg, attrs, slot in zip(args, call.attrs[1:], slots, strict=True):
            builder.store(self._by_value(builder, arg, attrs), self._places[slot])
        if grows_the_stack:
            self._stack_mark = self._stack_mark or self._entry.intrinsic(
                "stacksave", PTR, [], [PTR], "stack"
            )
            builder.intrinsic("stackrestore", VOID, [self._stack_mark])
        if isinstance(target, Function):
            builder.jump(self._starts[target].block)
        else:
            chosen = self._dispatcher(call)
            chosen.add_incoming(pointer, builder.block)
            builder.jump(chosen.block)

    def _dispatcher(self, call: Instr) -> Instr:
        """The phi of the pointer that is called. It is compared with each function in the loop,
        and any other target gets an ordinary call."""
        signature = call.element
        assert isinstance(signature, FunctionType)
        if signature not in self._dispatchers:
            builder = self._new_block("dispatch", call)
            self._dispatchers[signature] = callee = builder.phi(PTR, "callee")
            for member, start in self._starts.items():
                if member.signature is signature:
                    other = self._new_block("dispatch", call)
                    builder.branch(builder.icmp("eq", callee, member), start.block, other.block)
                    builder = other
            args = [builder.load(slot[0], self._places[slot]) for slot in _slots(signature.params)]
            _return(builder, builder.call_pointer(callee, signature, args, call.attrs))
        return self._dispatchers[signature]

    def _forward(self, member: Function, number: int) -> None:
        """The function keeps its name and address, and only enters the loop."""
        member.remove_blocks(member.blocks)
        builder = Builder(member.add_block("enter"))
        builder.span = builder.block.span = member.span
        given = dict(zip(_slots(member.signature.params), member.params, strict=True))
        args = [given.get(slot) or zero(slot[0]) for slot in self._places]
        _return(builder, builder.call(self.function, [const(I32, number), *args], "result"))


def _return(builder: Builder, call: Instr) -> None:
    builder.ret(None if call.type is VOID else call)
