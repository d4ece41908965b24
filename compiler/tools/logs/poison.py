"""Spells LLVM's poison out in our IR, which has none.

Each value that may be poison gets a *shadow*, an `i1` that says whether it is. Where poison must
not arrive, a *trap* divides by zero if it does. That is undefined behaviour which the prover and
the interpreter know, and it leaves the control flow as it was.

A use of poison is of one of three kinds. To branch on it, divide by it, or use it as an address or
for a `noundef` is undefined. To return it is legal. So is an *escape* into memory, a call or a
vector, but there the shadow is lost. `Rules` says which of the last two have traps.
"""

import re
from functools import reduce
from itertools import count
from typing import NamedTuple

from compiler.analysis.cfg import reverse_postorder
from compiler.ir import intrinsics
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.types import I1, I8, IntType, Type
from compiler.ir.values import FALSE, TRUE, Global, Value, const, zero
from compiler.llvm.bridge.syntax import call_arguments
from compiler.tools.logs import flags
from compiler.tools.logs.marked import Marked, is_scalar, marker

# What is added for a row has the same ids on both sides, which guides the prover.
_IDS_PER_STEP, _IDS_PER_ROW = 20, 80
_DIVISIONS = (Op.UDIV, Op.UREM, Op.SDIV, Op.SREM)
_UNDEFINED = {Op.BR: "branches on", Op.SWITCH: "branches on", Op.ALLOCA: "allocates a size that is"}


class Rules(NamedTuple):
    undef_is_poison: bool  # or else zero
    traps_legal_uses: bool = False  # returns, escapes and `freeze`, in every function
    result_of: str = ""  # the function whose return has a trap in any case
    # For that function, any argument may be poison, and each kind of legal use is tried both with
    # and without its trap. These choices are variables that the prover knows nothing about.
    is_exhaustive: bool = False
    distrusts_memory: bool = False  # then what it loads or gets from a call may be poison too


class Trap(NamedTuple):
    row: int
    what: str  # such as "returns poison"
    divisor: int  # the id of what is zero if it goes off


def spell_out(marked: Marked, rules: Rules, first_id: int) -> dict[tuple[str, int], Trap]:
    """Edits the module. Gives the traps, by function and id."""
    traps: dict[tuple[str, int], Trap] = {}
    for function in marked.module.definitions():
        shadows = _Shadows(marked, function, rules, first_id)
        shadows.add()
        traps |= {(function.name, id_): trap for id_, trap in shadows.traps.items()}
    return traps


def _is_plain_slot(instr: Instr) -> bool:
    """One that is only loaded and stored whole, so that it can have a shadow of its own."""
    return (
        instr.op is Op.ALLOCA
        and is_scalar(instr.element)
        and not instr.args
        and all(
            (user.op is Op.LOAD and user.type is instr.element)
            or (
                user.op is Op.STORE
                and user.args[0] is not instr
                and user.args[0].type is instr.element
            )
            for user in instr.users
        )
    )


def _choice(module: Module, name: str, type_: Type) -> Global:
    name = f"poison.{name}"
    return module.globals.get(name) or module.add_global(Global(name, type_, None, internal=False))


class _Shadows:
    def __init__(self, marked: Marked, function: Function, rules: Rules, first_id: int) -> None:
        self.traps: dict[int, Trap] = {}
        self._marked, self._function, self._rules = marked, function, rules
        self._first_id, self._used = first_id, dict[int, int]()
        self._spare_ids = count(first_id * (_IDS_PER_ROW + 1), _IDS_PER_STEP)
        self._is_subject = function.name == rules.result_of
        self._is_exhaustive = self._is_subject and rules.is_exhaustive
        self._blocks = reverse_postorder(function.entry, lambda block: block.succs)
        self._instrs = [instr for block in self._blocks for instr in block.instrs]
        self._slots = {instr for instr in self._instrs if _is_plain_slot(instr)}
        last_of_row = {instr.span: instr for instr in self._instrs}.values()
        self._reasons = {i: flags.reasons(i, marked.written(i.span)) for i in last_of_row}
        self._shadow: dict[Value, Value] = {}
        self._chosen: dict[str, Value] = {}

    def add(self) -> None:
        function = self._function
        spelled = call_arguments(self._marked.written(function.span))
        for param, text in zip(function.params, spelled, strict=False):
            if self._is_exhaustive and is_scalar(param.type):
                shadow = self._choose(f"argument.{param.id}", I1)
                if "noundef" in text.split():
                    self._trap(
                        self._instrs[0], shadow, "is undefined: it takes poison as `noundef`"
                    )
                else:
                    self._shadow[param] = shadow
        suspects = self._suspects()
        phis = [instr for instr in self._instrs if instr.op is Op.PHI and instr in suspects]
        for phi in phis:
            self._number_as(phi.id)
            self._shadow[phi] = Builder.before(phi).emit(Op.PHI, I1, [])
        for instr in self._instrs:
            if instr.op is not Op.PHI:
                self._visit(instr, instr in suspects)
        for phi in phis:
            shadow = self._shadow[phi]
            assert isinstance(shadow, Instr)
            shadow.set_args([self._of(arg) for arg in phi.args])
            shadow.set_blocks(phi.blocks)
        for phi in [
            instr for instr in self._instrs if instr.op is Op.PHI and instr not in suspects
        ]:
            for value, pred in zip(phi.args, phi.blocks, strict=True):
                self._escape(pred.terminator, value)
        for instr in function.instrs():
            if marker(instr):
                instr.replace_with(zero(instr.type))
        function.next_id = next(self._spare_ids)

    def _suspects(self) -> set[Value]:
        """The values that may be poison, and the slots that may hold it."""
        waiting = [*self._shadow, *(i for i in self._instrs if self._may_make_poison(i))]
        found = set(waiting)
        while waiting:
            value = waiting.pop()
            for user in value.users if isinstance(value, Local) else ():
                reached: Value = user
                if user.op is Op.STORE and user.args[1] in self._slots and user.args[0] is value:
                    reached = user.args[1]
                elif not (self._passes_on(user) or (user.op is Op.LOAD and value in self._slots)):
                    continue
                if reached not in found:
                    found.add(reached)
                    waiting.append(reached)
        return found

    def _may_make_poison(self, instr: Instr) -> bool:
        if word := marker(instr):
            return word == "poison" or self._rules.undef_is_poison
        return bool(self._reasons.get(instr)) or self._comes_from_outside(instr)

    def _comes_from_outside(self, instr: Instr) -> bool:
        if not (self._is_exhaustive and self._rules.distrusts_memory):
            return False
        is_read = instr.op is Op.LOAD and instr.args[0] not in self._slots
        is_given = is_read or (instr.op is Op.CALL and not instr.intrinsic)
        result = self._marked.written(instr.span).partition("(")[0]
        return is_given and isinstance(instr.type, IntType) and "noundef" not in result

    def _passes_on(self, instr: Instr) -> bool:
        """Whether its result is poison if an operand is."""
        if instr.op is Op.CALL:
            return instr.intrinsic in intrinsics.PURE and all(is_scalar(a.type) for a in instr.args)
        if instr.op in (Op.LOAD, Op.ALLOCA) or self._marked.is_freeze(instr):
            return False
        return is_scalar(instr.type)

    def _of(self, value: Value) -> Value:
        return FALSE if value in self._slots else self._shadow.get(value, FALSE)

    def _number_as(self, row: int) -> None:
        """What is made next gets ids that depend only on this row, until those run out."""
        start = self._used[row] = self._used.get(row, -_IDS_PER_STEP) + _IDS_PER_STEP
        own = self._first_id + row * _IDS_PER_ROW + start
        self._function.next_id = own if start < _IDS_PER_ROW else next(self._spare_ids)

    def _choose(self, name: str, type_: Type) -> Value:
        """Any value, but the same on both sides."""
        if name not in self._chosen:
            function, resume = self._function, self._function.next_id
            function.next_id = next(self._spare_ids)
            b, stored = Builder.before(function.entry.instrs[0]), I8 if type_ is I1 else type_
            value = b.load(stored, _choice(function.module, name, stored))
            self._chosen[name] = b.cast(Op.TRUNC, value, I1) if type_ is I1 else value
            function.next_id = resume
        return self._chosen[name]

    def _visit(self, instr: Instr, is_suspect: bool) -> None:
        op, args = instr.op, instr.args
        if op in _UNDEFINED and args:
            self._trap(instr, self._of(args[0]), f"is undefined: it {_UNDEFINED[op]} poison")
        elif op in (Op.LOAD, Op.STORE):
            self._trap(instr, self._of(args[-1]), "is undefined: it uses poison as an address")
        elif op in _DIVISIONS:
            self._divide(instr)
        elif op is Op.RET and args:
            self._return(instr)
        if op is Op.STORE and args[1] in self._slots and args[1] in self._shadow:
            self._number_as(instr.id)
            Builder.before(instr).store(self._of(args[0]), self._shadow[args[1]])
        elif op is Op.STORE:
            self._escape(instr, args[0])
        elif self._marked.is_freeze(instr):
            self._freeze(instr)
        elif op is Op.CALL and not self._passes_on(instr):
            self._call(instr)
        elif not (self._passes_on(instr) or op.is_terminator or op in (Op.LOAD, Op.ALLOCA)):
            for arg in args:
                self._escape(instr, arg)
        if is_suspect:
            self._number_as(instr.id)
            following = instr.block.instrs[instr.block.instrs.index(instr) + 1]
            self._shadow[instr] = self._shadow_of(Builder.before(following, instr), instr)

    def _shadow_of(self, b: Builder, instr: Instr) -> Value:
        args = instr.args
        if marker(instr):
            return TRUE
        if instr in self._slots:
            slot = b.alloca(I1)
            b.store(FALSE, slot)
            return slot
        if self._comes_from_outside(instr):  # one value, whichever it is, stands for poison
            return b.icmp("eq", instr, self._choose(instr.type.text, instr.type))
        if instr.op is Op.LOAD:
            return b.load(I1, self._shadow[args[0]])
        parts = [self._of(arg) for arg in args]
        if instr.op is Op.SELECT and parts[1] is not parts[2]:
            parts[1:] = [b.select(args[0], parts[1], parts[2])]
        if why := self._reasons.get(instr):
            parts += flags.conditions(b, instr, why)
        distinct = [part for part in dict.fromkeys(parts) if part is not FALSE]
        return reduce(lambda x, y: b.binary(Op.OR, x, y), distinct) if distinct else FALSE

    def _trap(self, at: Instr, shadow: Value, what: str, if_chosen: str = "") -> None:
        if shadow is FALSE:
            return
        self._number_as(at.id)
        b = Builder.before(at)
        if if_chosen:
            shadow = b.binary(Op.AND, shadow, self._choose(if_chosen, I1))
        one = const(I8, 1)
        divisor = b.select(shadow, const(I8, 0), one)
        self.traps[b.binary(Op.UDIV, one, divisor).id] = Trap(at.id, what, divisor.id)

    def _escape(self, at: Instr, value: Value) -> None:
        if self._rules.traps_legal_uses:
            self._trap(at, self._of(value), "passes poison on", "escape" * self._is_exhaustive)

    def _divide(self, instr: Instr) -> None:
        dividend, divisor = instr.args
        self._trap(instr, self._of(divisor), "is undefined: it divides by poison")
        if instr.op in (Op.SDIV, Op.SREM) and self._of(dividend) is not FALSE:
            self._number_as(instr.id)
            b = Builder.before(instr)
            assert isinstance(divisor.type, IntType)
            by_minus_one = b.icmp("eq", divisor, const(divisor.type, -1))
            both = b.binary(Op.AND, self._of(dividend), by_minus_one)
            self._trap(instr, both, "is undefined: it divides poison by -1")

    def _return(self, ret: Instr) -> None:
        value, shadow = ret.args[0], self._of(ret.args[0])
        if "noundef" in self._marked.written(self._function.span).partition("@")[0].split():
            self._trap(ret, shadow, "is undefined: it returns poison as `noundef`")
        elif self._is_exhaustive and is_scalar(value.type):
            # Where the earlier side returns poison, any result will do, but the rest must agree.
            self._trap(ret, shadow, "returns poison", "result")
            self._number_as(ret.id)
            counts = self._choose("result", I1)
            ret.set_arg(0, Builder.before(ret).select(counts, value, zero(value.type)))
        elif self._is_subject or self._rules.traps_legal_uses:
            self._trap(ret, shadow, "returns poison")

    def _freeze(self, instr: Instr) -> None:
        value, shadow = instr.args[1], self._of(instr.args[1])
        if self._is_exhaustive and shadow is not FALSE:
            instr.set_args([shadow, self._choose(f"freeze.{instr.id}", value.type), value])
        else:
            self._escape(instr, value)

    def _call(self, call: Instr) -> None:
        self._trap(call, self._of(call.args[0]), "is undefined: it calls poison")
        texts = [call_arguments(self._marked.written(call.span))]
        texts += [call_arguments(self._marked.written(call.callee.span))] if call.callee else []
        for index, value in enumerate(call.args[1:]):
            if any(re.search(r"\bnoundef\b", each[index]) for each in texts if each[index:]):
                self._trap(call, self._of(value), "is undefined: it passes poison as `noundef`")
            else:
                self._escape(call, value)
