"""The word sequence of one vector instruction, run on chosen operands: the Lanes view's data.

The instruction is isolated and rewritten by `swar-rewrite` itself, and each instruction that comes
out is evaluated, so the view shows the code that is compiled and not a picture of it.
"""

import re
from random import Random

from msgspec import Struct

from compiler.driver.context import Context
from compiler.execute.interpreter.values import Datum, constant_value
from compiler.ir.arith import operation
from compiler.ir.nodes import Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.printer import print_instr
from compiler.ir.types import VectorType, is_aggregate
from compiler.ir.typing_rules import is_float
from compiler.ir.values import Constant, Value
from compiler.lower.legalize.emitter import SHIFTS, bits_of, known
from compiler.lower.legalize.rewriter import operands_of
from compiler.lower.swar.packing import Lanes
from compiler.lower.swar.rewrite import VectorRewriter, rewrite_function
from compiler.lower.swar.target import VectorTarget
from compiler.support.diagnostics import UsageError
from compiler.support.options import Options
from compiler.targets import DEFAULT_TARGET, TargetName
from compiler.tools.lanes.isolate import isolate
from compiler.tools.lanes.operands import operand_lanes
from compiler.trace.manifest import Manifest
from compiler.trace.recorder import Recorder

_SYMBOLS = {
    "add": "+",
    "sub": "−",
    "mul": "×",
    "and": "&",
    "or": "|",
    "xor": "^",
    "shl": "<<",
    "lshr": ">>",
}
MOST_STEPS = 400


class Vector(Struct):
    """An operand or a result; a scalar is one lane."""

    name: str
    type: str
    lanes: list[int]


class Step(Struct):
    kind: str  # "operand", "mask", "step" or "result"
    name: str
    formula: str
    value: str  # in hexadecimal
    bits: int
    width: int  # of the lanes that it is best read in
    lane_bits: int = 0  # of an operand or the result: the bits above these are padding


class LaneSteps(Struct):
    """Links keep these: add a field only with a default."""

    code: list[str]
    remarks: list[str]
    operands: list[Vector]
    result: Vector
    words: int  # of the result
    word: int  # the one that the steps lead to
    steps: list[Step]
    omitted: int


def lane_steps(
    instr: Instr, typed: list[str], seed: int, word: int, target: TargetName = DEFAULT_TARGET
) -> LaneSteps:
    """`typed` has each operand's lanes as text. An empty one gets random lanes from `seed`."""
    if is_aggregate(instr.type):
        raise UsageError("this has two results, and the steps lead to one: see `swar-rewrite`")
    if any(is_float(value.type) for value in (instr, *instr.args)):
        raise UsageError("this has no word sequence: floats are computed one lane at a time")
    function = isolate(instr)
    code = [print_instr(member) for member in function.entry.instrs[:-1]]
    rng, texts = Random(seed), typed + [""] * len(function.params)
    values: dict[Value, Datum] = {}
    operands = []
    for param, text in zip(function.params, texts, strict=False):
        lanes = operand_lanes(param, text, rng)
        operands.append(Vector(param.name, param.type.text, lanes))
        values[param] = tuple(lanes) if isinstance(param.type, VectorType) else lanes[0]

    last, options = function.entry.instrs[-2], Options(target=target)
    ctx = Context(options, recorder=Recorder(Manifest(language="llvm", options=options)))
    rewriter = rewrite_function(function, ctx, VectorTarget(options))
    if rewriter.target.scalarises_any(instr):
        raise UsageError("this has no word sequence: a lane is wider than the target's word")
    if any(step.op is Op.ALLOCA for step in function.entry.instrs):
        raise UsageError(
            "this has no word sequence: the lane is overwritten in a copy on the stack"
        )
    answer = _evaluate(function, values)
    returned = function.entry.terminator.args[0]
    if isinstance(returned.type, VectorType) and returned not in rewriter.glue.made_of:
        raise UsageError("this needs no word sequence: its result is available without computing")
    words = rewriter.glue.made_of.get(returned, [returned])
    packing = rewriter.target.packing(instr.type) if isinstance(instr.type, VectorType) else None
    if (form := rewriter.forms.get(last)) and form.words:  # a mask ends as flags, not packed
        words, packing = [flags.value for flags in form.words], form.packing
    word = min(max(word, 0), len(words) - 1)
    steps = _StepLister(rewriter, values, instr).steps_to(
        words[word], packing and packing.words[word]
    )
    shown = steps if len(steps) <= MOST_STEPS else [*steps[: MOST_STEPS - 1], steps[-1]]
    lanes = list(answer) if isinstance(answer, tuple) else [answer]
    return LaneSteps(
        code,
        [remark.message for remark in ctx.notes.remarks[-1:]],
        operands,
        Vector(instr.name, instr.type.text, lanes),
        len(words),
        word,
        shown,
        len(steps) - len(shown),
    )


def _evaluate(function: Function, values: dict[Value, Datum]) -> Datum:
    """Adds every instruction's value to `values`, and returns the function's."""
    layout = function.module.layout
    for instr in function.entry.instrs:
        args = operands_of(instr)
        values.update({a: constant_value(a, id, layout) for a in args if isinstance(a, Constant)})
        if instr.op is not Op.RET:
            try:
                values[instr] = operation(instr, layout)(*(values[arg] for arg in args))
            except ZeroDivisionError:
                raise UsageError("this instruction divides by zero") from None
    return values[function.entry.terminator.args[0]]


class _StepLister:
    def __init__(self, rewriter: VectorRewriter, values: dict[Value, Datum], instr: Instr) -> None:
        self.function = rewriter.function
        self.target = rewriter.target
        self.part_of = rewriter.glue.part_of
        self.mask_names = rewriter.emit.mask_names
        self.values = values
        vectors = [p.type for p in self.function.params if isinstance(p.type, VectorType)]
        self.width = max(map(bits_of, vectors), default=bits_of(instr.type))
        self._names: dict[Value, str] = {}

    def steps_to(self, result: Value, lanes: Lanes | None) -> list[Step]:
        needed: set[Value] = {result}
        for instr in reversed(self.function.entry.instrs):
            if instr in needed and instr not in self.part_of:
                needed.update(instr.args)
        everything: list[Local] = [*self.function.params, *self.function.entry.instrs]
        inputs = [v for v in everything if not isinstance(v, Instr) or v in self.part_of]
        steps = [self._operand(value) for value in inputs if value in needed]
        for instr in self.function.entry.instrs:
            if instr in needed and instr not in self.part_of:
                steps += self._masks_of(instr)
                steps.append(self._step(instr, len(steps)))
        formula = steps.pop().formula if steps and steps[-1].kind == "step" else self._name(result)
        last = self._row(
            "result", "result", formula, result, lanes.width if lanes else self.target.word_bits
        )
        last.lane_bits = lanes.width * lanes.filled if lanes else 0
        return [*steps, last]

    def _operand(self, value: Local) -> Step:
        vector, index = self.part_of.get(value, (value, 0))
        row = self._row("operand", vector.ref, vector.type.text, value, bits_of(vector.type))
        if isinstance(vector.type, VectorType):
            packing = self.target.packing(vector.type)
            first = index * packing.per_word
            row.lane_bits = packing.sizes[index]
            row.formula = f"lanes {first + packing.words[index].filled - 1} … {first}"
            row.name += f"[{index}]" if len(packing.words) > 1 else ""
        self._names[value] = row.name
        return row

    def _masks_of(self, instr: Instr) -> list[Step]:
        """Each mask has a row before its first use."""
        steps = []
        for arg in instr.args if instr.op not in SHIFTS else instr.args[:1]:
            value = known(arg)
            if value and arg not in self._names and (value in self.mask_names or value > 64):
                number = sum(isinstance(named, Constant) for named in self._names) + 1
                self._names[arg] = f"M{number}"
                meaning = self.mask_names.get(value, "a constant")
                steps.append(self._row("mask", f"M{number}", meaning, arg, self.width))
        return steps

    def _step(self, instr: Instr, number: int) -> Step:
        given = re.sub(r"\.\d+$", "", instr.name)
        is_plain = re.fullmatch(r"v\d+|.*\.w\d+", given)
        name = f"t{number}" if is_plain else given.replace(".", "_")
        self._names[instr] = f"{name}{number}" if name in self._names.values() else name
        args = [self._name(arg) for arg in operands_of(instr)]
        if instr.op in SHIFTS and known(instr.args[1]) is not None:
            args[1] = instr.args[1].ref
        if symbol := _SYMBOLS.get(instr.op.name):
            formula = f" {symbol} ".join(args)
        else:
            formula = f"{instr.intrinsic or instr.predicate or instr.op}({', '.join(args)})"
        return self._row("step", self._names[instr], formula, instr, self.width)

    def _name(self, value: Value) -> str:
        return self._names.get(value, value.ref)

    def _row(self, kind: str, name: str, formula: str, value: Value, width: int) -> Step:
        datum = self.values.get(value, known(value))
        bits = bits_of(value.type)
        return Step(
            kind, name, formula, f"{datum:x}", bits, min(width, bits, self.target.word_bits)
        )
