"""`frem`, by one generated function for each type of float.

Before:
    %r = frem double %a, %b

After:
    %r = call double @rx.frem.double(double %a, double %b)
    ...
    define internal double @rx.frem.double(double %a, double %b) {

It is long division in base two. Nothing in it rounds: the divisor is only doubled and halved, and
the difference of two floats is exact if one is at most twice the other (Sterbenz's lemma).
"""

from functools import partial
from math import inf, nan

from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Module
from compiler.ir.ops import Op
from compiler.ir.types import FloatType, Type, function_type
from compiler.ir.values import const_float


def remainder_function(module: Module, type_: Type) -> Function:
    assert isinstance(type_, FloatType)
    name = module.unused_name(f"rx.frem.{type_}")  # pasted IR may have one already
    function = Function(module, name, function_type(type_, [type_] * 2), ["a", "b"], internal=True)
    names = ("entry", "invalid", "align", "step", "done")
    entry, invalid, align, step, done = (function.add_block(name) for name in names)
    b, number = Builder(entry), partial(const_float, type_)

    dividend, divisor = (b.intrinsic("fabs", type_, [param]) for param in function.params)
    is_finite, is_positive = b.fcmp("olt", dividend, number(inf)), b.fcmp("ogt", divisor, number(0))
    b.branch(b.binary(Op.AND, is_finite, is_positive), align, invalid)
    b.move_to_end(invalid)
    b.ret(number(nan))

    b.move_to_end(align)
    aligned = b.phi(type_, "aligned")
    doubled = b.binary(Op.FADD, aligned, aligned, "doubled")
    aligned.add_incoming(divisor, entry)
    aligned.add_incoming(doubled, align)
    b.branch(b.fcmp("ole", doubled, dividend), align, step)

    b.move_to_end(step)
    rest, by = b.phi(type_, "rest"), b.phi(type_, "by")
    less = b.select(b.fcmp("oge", rest, by), b.binary(Op.FSUB, rest, by), rest, "less")
    halved = b.binary(Op.FMUL, by, number(0.5), "halved")
    for phi, first, following in ((rest, dividend, less), (by, aligned, halved)):
        phi.add_incoming(first, align)
        phi.add_incoming(following, step)
    b.branch(b.fcmp("oeq", by, divisor), done, step)

    b.move_to_end(done)
    b.ret(b.intrinsic("copysign", type_, [less, function.params[0]]))
    return function
