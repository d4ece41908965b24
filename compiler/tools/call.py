"""Runs one function of a program, by writing a `main` that calls it."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from compiler import pipeline
from compiler.compilation import resume
from compiler.driver.context import Context
from compiler.execute.result import RunResult
from compiler.ir import ieee
from compiler.ir.arith import signed
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Module, Param
from compiler.ir.ops import Op
from compiler.ir.types import (
    I32,
    VOID,
    FloatType,
    IntType,
    NumberType,
    Type,
    VectorType,
    function_type,
    int_type,
)
from compiler.ir.values import Constant, Value, const, const_aggregate, const_bits, splat
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_RUN, RunOptions
from compiler.trace.manifest import Trace

_NOTATION = re.compile(r"<\s*\d+\s*x\s*\w+\s*>|\b(?:i\d+|float|double|splat)\b|[][<>(),]")
_RETURNED = 213  # tells a return from a call of `exit` inside the function
_WORDS = {"true": 1, "false": 0, "zeroinitializer": 0}


def call(
    trace: Trace,
    function: str,
    arguments: Sequence[str],
    stdin: bytes = b"",
    options: RunOptions = DEFAULT_RUN,
    limits: Limits = DEFAULT_LIMITS,
) -> RunResult:
    """The result follows the function's own output, as a last line.

    An argument is an integer in any base or a decimal float. For a vector it is the lanes, or one
    number for all lanes.
    """
    manifest = trace.manifest
    stages = manifest.portable_stages
    if manifest.lane == "llvm" or not manifest.ok or not stages:
        reason = "only a program that our own pipeline has compiled can be called"
        raise CannotRunError(f"{reason}: choose that pipeline, or write a `main`")
    # The optimiser takes `main` as the only entry, so with one it must start afresh.
    has_main = "main" in stages[-1].functions
    if has_main:
        stages = [stage for stage in stages if stage.phase == "frontend"] or stages
    for stage in stages:
        if function in stage.removed:
            reason = f"`{function}` was {stage.removed[function]}, so it cannot be called"
            raise UsageError(reason + "; -O0 keeps it" * (stage.phase == "optimize"))
    result_types: list[Type] = []

    def add_main(module: Module) -> None:
        callee = module.functions.get(function)
        if callee is None or not callee.blocks:
            raise UsageError(f"there is no function `{function}` to call")
        result_types.append(callee.signature.result)
        if has_main:
            _make_the_entry(module, callee, Context(manifest.options, limits))
        _write_main(module, callee, arguments)

    compilation = resume(trace, stages[-1].key, limits=limits, trace=False, edit=add_main)
    result = compilation.run(stdin, options)
    if result.outcome == "exit" and result.exit_code == _RETURNED:
        result.exit_code = 0
        if result_types[0] is not VOID:
            output = _with_readable_result(result.stdout_bytes, result_types[0])
            result.set_output(output, result.stderr_bytes)
    return result


def _make_the_entry(module: Module, callee: Function, ctx: Context) -> None:
    """Optimises the module as if it had no `main`, and `callee` could be called from outside."""
    name, main = module.unused_name("main.own"), module.functions.pop("main")
    main.name, main.ref, main.internal = name, f"@{name}", True
    module.functions[name] = main
    callee.internal = False
    pipeline.run(pipeline.choose_passes(ctx.options, ctx.limits), pipeline.Unit(module, ctx))


def _bits(type_: Type) -> int:
    if isinstance(type_, VectorType):
        return type_.count * type_.element.bits
    return type_.bits if isinstance(type_, NumberType) else 0


def _word_count(type_: Type) -> int:
    return -(-_bits(type_) // 32)


def _lane(type_: Type) -> NumberType:
    lane = type_.element if isinstance(type_, VectorType) else type_
    assert isinstance(lane, NumberType)
    return lane


def _write_main(module: Module, callee: Function, arguments: Sequence[str]) -> None:
    """It prints the result's bits as 32-bit words, a line each, and exits with _RETURNED."""
    result = callee.signature.result
    for type_ in (*callee.signature.params, result):
        if type_ is not VOID and not _bits(type_):
            raise CannotRunError(
                f"`{callee.name}` takes or gives a `{type_}`; only numbers and vectors will do"
            )
    if len(arguments) != len(callee.params):
        wanted = f"{len(callee.params)} argument{'s' * (len(callee.params) != 1)}"
        raise UsageError(f"`{callee.name}` takes {wanted}, not {len(arguments)}")
    module.functions.pop("main", None)
    builder = Builder(Function(module, "main", function_type(I32, ())).add_block("entry"))
    value: Value = builder.call(callee, list(map(_argument, callee.params, arguments)))
    if result is not VOID:
        bits = _bits(result)
        padded = int_type(32 * _word_count(result))
        if not isinstance(result, IntType):
            value = builder.cast(Op.BITCAST, value, int_type(bits))
        if bits < padded.bits:
            value = builder.cast(Op.ZEXT, value, padded)
        # The built-in has two names, and the program may have taken one of them.
        taken = module.functions.get("println_i32")
        show = module.declare(
            "printlnInt" if taken and taken.blocks else "println_i32", function_type(VOID, [I32])
        )
        builder.call(show, [const(I32, 0)])  # ends a line that the function left open
        for shift in range(0, padded.bits, 32):
            word = builder.binary(Op.LSHR, value, const(padded, shift))
            builder.call(show, [word if padded is I32 else builder.cast(Op.TRUNC, word, I32)])
    builder.ret(const(I32, _RETURNED))


def _argument(param: Param, text: str) -> Constant:
    type_ = param.type
    lane = _lane(type_)
    numbers = [parse_number(param.ref, word, lane) for word in _NOTATION.sub(" ", text).split()]
    count = type_.count if isinstance(type_, VectorType) else 1
    if len(numbers) == 1:
        return splat(type_, numbers[0])
    if len(numbers) != count:
        wanted = f"{count} numbers, or one for every lane" if count > 1 else "one number"
        raise UsageError(f"{param.ref} is a `{type_}` and needs {wanted}; there are {len(numbers)}")
    return const_aggregate(type_, (const_bits(lane, number) for number in numbers))


def _float(name: str, word: str, lane: FloatType) -> int:
    try:
        number = float(word)
        # Rounding the decimal to a double first could give the wrong `float`.
        if number and math.isfinite(number):
            return ieee.nearest(lane.bits, Fraction(word))
    except ValueError:
        raise UsageError(f"`{word[:40]}`, given for {name}, is not a number") from None
    return ieee.encode(lane.bits, number)


def parse_number(name: str, word: str, lane: NumberType) -> int:
    if isinstance(lane, FloatType):
        return _float(name, word, lane)
    try:
        number = (
            _WORDS[word] if word in _WORDS else int(word, 10 if word.lstrip("-").isdigit() else 0)
        )
    except ValueError:
        raise UsageError(f"`{word[:40]}`, given for {name}, is not an integer") from None
    if not -(1 << lane.bits - 1) <= number <= lane.mask:
        raise UsageError(f"{word[:40]}, given for {name}, does not fit in `{lane}`")
    return number


def _with_readable_result(output: bytes, type_: Type) -> bytes:
    """Turns the lines that our `main` printed into one."""
    head, *words, _ = output.rsplit(b"\n", _word_count(type_) + 1)
    if not words or not all(re.fullmatch(rb"-?\d+", word) for word in words):
        return output  # the function itself exited, with that very status
    own = head.removesuffix(b"0")
    if own and not own.endswith(b"\n"):
        own += b"\n"
    bits = sum(int(word) % (1 << 32) << 32 * i for i, word in enumerate(words))
    return own + f"{_readable(bits, type_)}\n".encode()


def _readable(bits: int, type_: Type) -> str:
    """IR integers have no sign, so this gives both readings where they differ."""

    def spell(numbers: Sequence[float]) -> str:
        listed = ", ".join(map(str, numbers))
        return f"<{listed}>" if isinstance(type_, VectorType) else listed

    lane = _lane(type_)
    lanes = [bits >> shift & lane.mask for shift in range(0, _bits(type_), lane.bits)]
    if isinstance(lane, FloatType):
        return spell([ieee.decode(lane.bits, value) for value in lanes])
    as_signed = [signed(value, lane.bits) for value in lanes]
    if as_signed == lanes or lane.bits == 1:
        return spell(lanes)
    return f"{spell(as_signed)} (unsigned: {spell(lanes)})"
