"""Terms as Z3's formulas, exact or coarse, and values for terms: Z3's models, and random ones."""

from collections.abc import Callable, Container
from random import Random
from typing import Any

import z3

from compiler.ir import meanings as m
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.objects import SIZE_BITS, Objects
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.formulas.z3_words import Z3Word, unsigned

_CHEAP = frozenset({m.and_, m.or_, m.xor, m.smin, m.smax, m.umin, m.umax})
_MOST_ADDITIONS = 5
_INPUT_SIZE_BITS = 20


def _is_dense(factor: int, width: int) -> bool:
    """Whether multiplying by it takes many additions."""
    return min(factor.bit_count(), ((1 << width) - factor).bit_count()) > _MOST_ADDITIONS


def is_hard(term: Term) -> bool:
    if term.op == "sum":
        return any(_is_dense(factor, term.width) for factor in term.data[0])
    return term.op == "bytes" or (term.op == "apply" and term.data.meaning not in _CHEAP)


class Translation:
    """Terms as Z3's. The `opaque` ones become variables, and the `coarse` unknown functions."""

    def __init__(
        self, coarse: Callable[[Term], bool] = lambda _: False, opaque: Container[Term] = ()
    ) -> None:
        self._coarse, self._opaque = coarse, opaque
        self._done: dict[Term, Any] = {}
        self._functions: dict[Any, Any] = {}

    def truth(self, term: Term) -> Any:
        self._translate(term)
        return self._truth(term)

    def bits(self, term: Term) -> Any:
        self._translate(term)
        return self._bits(term)

    def _translate(self, root: Term) -> None:
        done = self._done
        for term in t.cone([root], lambda term: term in done or term in self._opaque):
            done[term] = self._build(term)

    def _truth(self, term: Term) -> Any:
        known = self._done.get(term)
        return known if isinstance(known, z3.BoolRef) else self._bits(term) == 1

    def _bits(self, term: Term) -> Any:
        known = self._done.get(term)
        if known is None:
            known = self._done[term] = z3.BitVec(f"term {term.id}", term.width)
        if isinstance(known, z3.BoolRef):
            return z3.If(known, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))
        return known

    def call(self, name: Any, width: int, *args: Any) -> Any:
        key = (name, width, *(arg.size() for arg in args))
        if key not in self._functions:
            sorts = [*(arg.sort() for arg in args), z3.BitVecSort(width)]
            self._functions[key] = z3.Function(f"f{len(self._functions)}", *sorts)
        return self._functions[key](*args)

    def _build(self, term: Term) -> Any:
        op, width = term.op, term.width
        if op == "const":
            return z3.BoolVal(bool(term.data)) if width == 1 else z3.BitVecVal(term.data, width)
        if op == "not":
            return _boolean(z3.Z3_mk_not, self._truth(term.args[0]))
        if op == "and":
            parts = [self._truth(arg) for arg in term.args]
            array = (z3.Ast * len(parts))(*(part.ast for part in parts))
            return z3.BoolRef(z3.Z3_mk_and(parts[0].ctx_ref(), len(parts), array), parts[0].ctx)
        if op == "ite":
            arms = map(self._truth if width == 1 else self._bits, term.args[1:])
            make = _boolean if width == 1 else _vector
            return make(z3.Z3_mk_ite, self._truth(term.args[0]), *arms)
        args = [self._bits(arg) for arg in term.args]
        if op == "free":
            return self._free(term, args)
        if op in _COMPARISONS:
            return _boolean(_COMPARISONS[op], *args)
        if op == "sum":
            factors = list(term.data[0])
            for at, factor in enumerate(factors):
                if self._coarse(term) and _is_dense(factor, width):
                    factors[at], args[at] = 1, self.call(("times", factor), width, args[at])
            return _sum(args, factors, term.data[1], width)
        if op == "offset":
            return _vector(z3.Z3_mk_bvadd, *args)
        if op == "concat":
            return z3.Concat(*reversed(args))
        if op == "extract":
            return z3.Extract(term.data + width - 1, term.data, args[0])
        if op == "sext":
            return z3.SignExt(width - term.args[0].width, args[0])
        if op == "read" or self._coarse(term) or (op == "bytes" and width == 8):
            return self.call((op, term.data), width, *args)
        if op == "bytes":
            places = reversed(range(width // 8))
            return z3.Concat(*(self.call((op, term.data), 8, args[0] + at) for at in places))
        result = term.data.on(map(unsigned, args))
        return result.bits(width) if isinstance(result, Z3Word) else z3.BitVecVal(result, width)

    def _free(self, term: Term, args: list[Any]) -> Any:
        return self.call(term.data, term.width, *args)


def _boolean(make: Callable[..., Any], *args: Any) -> Any:
    """Z3's own wrappers spend far longer checking their arguments than making the term."""
    context = args[0].ctx
    return z3.BoolRef(make(context.ref(), *[arg.ast for arg in args]), context)


def _vector(make: Callable[..., Any], *args: Any) -> Any:
    context = args[0].ctx
    return z3.BitVecRef(make(context.ref(), *[arg.ast for arg in args]), context)


_COMPARISONS = {"eq": z3.Z3_mk_eq, "ult": z3.Z3_mk_bvult, "slt": z3.Z3_mk_bvslt}


def _sum(args: list[Any], factors: list[int], constant: int, width: int) -> Any:
    total = z3.BitVecVal(constant, width)
    for factor, arg in zip(factors, args, strict=True):
        is_negative = width > 1 and factor >> width - 1
        factor = (1 << width) - factor if is_negative else factor
        if factor != 1:
            arg = _vector(z3.Z3_mk_bvmul, z3.BitVecVal(factor, width), arg)
        total = _vector(z3.Z3_mk_bvsub if is_negative else z3.Z3_mk_bvadd, total, arg)
    return total


class Placed(Translation):
    """Lays objects out as the interpreter does, so that a model is an input that can be run."""

    def __init__(self, objects: Objects) -> None:
        super().__init__()
        self._objects = objects

    def _free(self, term: Term, args: list[Any]) -> Any:
        if page := self._objects.of(term).page:
            return z3.BitVecVal(page << space.page_shift, space.bits)
        if term.data == "object":
            return z3.Extract(space.bits - 1, space.page_shift, args[0])
        if term.data == "position":
            return args[0] & (1 << space.page_shift) - 1
        if term.data == "writable":
            constants = [base.page for base in self._objects.bases.values() if base.constant]
            return z3.Not(z3.Or([args[0] == page for page in constants]))
        if term.data != "size":
            return super()._free(term, args)
        is_input = z3.And(z3.UGE(args[0], space.inputs.start), z3.ULT(args[0], space.inputs.stop))
        bits = min(_INPUT_SIZE_BITS, space.page_shift - 1)
        size = z3.ZeroExt(SIZE_BITS - bits, self.call("size", bits, *args))
        size = z3.If(is_input, size, z3.BitVecVal(0, SIZE_BITS))
        for base in self._objects.bases.values():
            if base.page and base.size and not base.region:
                here = args[0] == z3.BitVecVal(base.page, space.page_bits)
                size = z3.If(here, z3.BitVecVal(base.size, SIZE_BITS), size)
        return size


class Model:
    """A value for every term."""

    def __init__(self, model: Any, translation: Translation) -> None:
        self._model, self._translation = model, translation

    def __getitem__(self, term: Term) -> int:
        value = self._model.eval(self._translation.bits(term), model_completion=True)
        return int(z3.simplify(value).as_long())


class Sample:
    """Random values for the free terms: a cheap way to see that two terms can differ."""

    def __init__(self, seed: int, most_bits: int) -> None:
        self._random, self._most_bits = Random(seed), most_bits
        self._values: dict[Any, int] = {}

    def __getitem__(self, root: Term) -> int:
        values = self._values
        for term in t.cone([root], values.__contains__):
            args = [values[arg] for arg in term.args]
            if term.op in ("free", "read"):
                values[term] = self._any((term.data, *args), term.width)
            elif term.op == "bytes":
                places = (args[0] + at & (1 << space.bits) - 1 for at in range(term.width // 8))
                data = bytes(self._any((term.data, place), 8) for place in places)
                values[term] = int.from_bytes(data, "little")
            else:
                values[term] = t.compute(term, args)
        return values[root]

    def _any(self, key: tuple[Any, ...], width: int) -> int:
        if (key, width) not in self._values:
            self._values[key, width] = self._random.getrandbits(min(width, self._most_bits))
        return self._values[key, width]
