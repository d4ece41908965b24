"""`__adddf3` and its relatives, as code for a processor without floats calls them."""

import struct
from itertools import product
from math import inf, nan
from operator import add, mul, sub, truediv

import pytest

from tests.compiler.backend.support import PRINT, build, output

NUMBERS = (1.5, -inf, nan)


def bits(mode, number):
    return int.from_bytes(struct.pack({"sf": "<f", "df": "<d"}[mode], number), "little")


def cases():
    """A routine, its arguments and its result, all as `i64`s."""
    for f, other in (("sf", "df"), ("df", "sf")):
        for op in (add, sub, mul, truediv):
            yield (
                f"__{op.__name__[-3:]}{f}3",
                (bits(f, 1.5), bits(f, -0.25)),
                bits(f, op(1.5, -0.25)),
            )
        for a, b in product(NUMBERS, repeat=2):
            is_unordered, order, both = (
                a != a or b != b,
                (a > b) - (a < b),
                (bits(f, a), bits(f, b)),
            )
            yield f"__unord{f}2", both, int(is_unordered)
            for name in ("eq", "ne", "lt", "le", "gt", "ge"):
                yield f"__{name}{f}2", both, order + is_unordered * (-1 if name[0] == "g" else 1)
        for i, top in (("si", 31), ("di", 63)):
            yield f"__fix{f}{i}", (bits(f, -7.5),), -7
            yield f"__fixuns{f}{i}", (bits(f, 2.0**top),), -(2**top)
            yield f"__float{i}{f}", (-7,), bits(f, -7.0)
            yield f"__floatun{i}{f}", (-(2**top),), bits(f, 2.0**top)
        yield (
            f"__{'extend' if f == 'sf' else 'trunc'}{f}{other}2",
            (bits(f, 1.5),),
            bits(other, 1.5),
        )


@pytest.mark.parametrize("lane", ["own", "llvm"])
@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_with_floats_passed_as_integers(target, lane):
    declared = {
        f"declare i64 @{name}({', '.join(['i64'] * len(args))})\n" for name, args, _ in cases()
    }
    calls = "".join(
        f"%r{n} = call i64 @{name}({', '.join(f'i64 {arg}' for arg in args)})\n"
        f"call void @show(i64 %r{n})\n"
        for n, (name, args, _) in enumerate(cases())
    )
    source = f"{PRINT}{''.join(sorted(declared))}define i32 @main() {{\n{calls}ret i32 0\n}}"
    compilation = build(source, target=target, lane=lane)
    assert not [
        each
        for each in compilation.code.relocations
        if each.symbol not in compilation.code.symbols and "__" in each.symbol
    ]
    halves = [int(line) % 2**32 for line in output(compilation).split()]
    found = [high << 32 | low for high, low in zip(halves[::2], halves[1::2], strict=True)]
    assert found == [result % 2**64 for _, _, result in cases()]


@pytest.mark.parametrize("lane", ["own", "llvm"])
@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_with_floats_they_come_from_the_toolchain(target, lane):
    source = """declare double @__adddf3(double, double)
    declare i32 @__fixdfsi(double)
    define i32 @main() {
      %sum = call double @__adddf3(double 40.25, double 2.5)
      %status = call i32 @__fixdfsi(double %sum)
      ret i32 %status
    }"""
    assert build(source, target=target, lane=lane).run().exit_code == 42
