"""`swar-find`: which values have a type that the target lacks, and which instructions must change.

The IR stays as it is. The marks are shown as remarks:

Before:
    %r = add <8 x i8> %a, %b

After:
    marked %r: RV64IMFD has no <8 x i8>; it fits in one word

A comparison of SSE2 vectors has the type `<N x i1>`, which SSE2 can hold as a mask. It is not
marked, unless it leaves the function or passes through a phi.
"""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import I1, VectorType
from compiler.ir.values import Constant, Value
from compiler.lower.swar.target import VectorTarget, is_float_vector

REDUCE = "vector.reduce."
_FORWARDING = (Op.PHI, Op.CALL, Op.RET, Op.EXTRACTVALUE, Op.INSERTVALUE)
_MASK_LOGIC = (Op.AND, Op.OR, Op.XOR)
_MASK_USES = (Op.SELECT, Op.ZEXT, Op.SEXT)


def operation(instr: Instr) -> str:
    return instr.intrinsic or instr.op.name


def only_forwards(instr: Instr) -> bool:
    """Whether it hands vectors on whole, so that only its types have to change."""
    if instr.op is Op.SELECT:
        return instr.args[0].type is I1
    if instr.op in (Op.LOAD, Op.STORE):
        return not any(isinstance(value.type, VectorType) for value in (instr, *instr.args))
    return instr.op in _FORWARDING and not instr.intrinsic


class Marks:
    def __init__(self, function: Function, target: VectorTarget) -> None:
        self.function = function
        self.target = target
        self._sse_masks: set[Value] = set()
        for block in block_order(function) if target.has_sse else ():
            for instr in block.instrs:
                if self._makes_sse_mask(instr) and not any(map(only_forwards, instr.users)):
                    self._sse_masks.add(instr)

    def is_marked(self, value: Value) -> bool:
        return self.target.lacks(value.type) and value not in self._sse_masks

    def must_rewrite(self, instr: Instr) -> bool:
        if instr in self._sse_masks or only_forwards(instr):
            return False
        # A constant mask has a marked type, but is no reason to rewrite a select of SSE2 vectors.
        if instr.op is Op.SELECT and isinstance(instr.args[0], Constant):
            return self.is_marked(instr)
        if instr.op is Op.STORE:
            return self.target.lacks(instr.args[0].type)
        return self.is_marked(instr) or any(map(self.is_marked, instr.args))

    def report(self, ctx: Context) -> None:
        values: list[Local] = [*self.function.params, *self.function.instrs()]
        for value in values:
            if isinstance(value.type, VectorType) and self.is_marked(value):
                ctx.remark(value, f"marked {value.ref}: {self._describe(value.type)}")
            elif is_float_vector(value.type) and not self.target.has_sse:
                lack = f"{self.target.isa} has no {value.type}"
                ctx.remark(
                    value, f"marked {value.ref}: {lack}; each lane will be a float of its own"
                )
            elif isinstance(value.type, VectorType):
                ctx.decline(value, f"not marked: SSE2 can hold this {value.type}")
            elif self.target.lacks_within(value.type):
                ctx.remark(value, f"marked {value.ref}: it contains a vector that the target lacks")

    def _makes_sse_mask(self, instr: Instr) -> bool:
        if not (isinstance(instr.type, VectorType) and instr.type.element is I1):
            return False
        if instr.op is Op.LOAD:
            return all(u.op in _MASK_USES and not self.target.lacks(u.type) for u in instr.users)
        if instr.op in _MASK_LOGIC:
            masks = [arg for arg in instr.args if not isinstance(arg, Constant)]
            return bool(masks) and self._sse_masks.issuperset(masks)
        return instr.op in (Op.ICMP, Op.TRUNC) and not self.target.lacks(instr.args[0].type)

    def _describe(self, type_: VectorType) -> str:
        lack = f"{self.target.isa} has no {type_}"
        if self.target.scalarises(type_):
            return f"{lack}; each lane will be an {type_.element} of its own"
        words = self.target.packing(type_).words
        if len(words) == 1:
            return f"{lack}; it fits in one word"
        return f"{lack}; it takes {len(words)} words, at {words[0].filled} to a word"
