"""The runtime's division of two words, which LLVM's code calls. Python's integers judge it."""

import random
from itertools import product

import pytest

from compiler.targets import TARGETS
from tests.compiler.llvm.support import by_llvm

PROGRAM = """
#include <stdio.h>
typedef unsigned {wide} U;
typedef {wide} S;
int main(void) {{
    U pair[2];
    for (;;) {{
        for (int i = 0; i < sizeof pair; i++) {{
            int byte = getchar();
            if (byte < 0) return 0;
            ((char *)pair)[i] = byte;
        }}
        volatile U a = pair[0], b = pair[1];
        U results[] = {{a / b, a % b, (S)a / (S)b, (S)a % (S)b}};
        fwrite(results, 1, sizeof results, stdout);
    }}
}}"""


def operands(bits):
    """Long division goes wrong at digits that are nearly 0, half or all ones."""
    draw, digit = random.Random(bits), bits // 4
    corners = [0, 1, 2, 2 ** (digit - 1) - 1, 2 ** (digit - 1), 2**digit - 2, 2**digit - 1]

    def number():
        digits = [draw.choice([*corners, draw.getrandbits(digit)]) for _ in range(4)]
        whole = sum(each << digit * at for at, each in enumerate(digits))
        return whole >> draw.choice([0, draw.randrange(bits)])

    edges = [2**n + d for n in (1, bits // 2, bits - 1) for d in (-1, 0, 1)] + [2**bits - 1]
    pairs = [*product(edges, edges), *((number(), number()) for _ in range(6000))]
    pairs += [(a // b * b - d, b) for a, b in pairs[:2000] if a >= b > 0 for d in (0, 1)]
    return [(a, b) for a, b in pairs if b and (a, b) != (2 ** (bits - 1), 2**bits - 1)]


def expected(a, b, bits):
    x, y = (each - (each >> bits - 1 << bits) for each in (a, b))
    quotient = abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)
    return [each % 2**bits for each in (a // b, a % b, quotient, x - quotient * y)]


@pytest.mark.parametrize("target", TARGETS)
def test_quotients_and_remainders(target):
    size = 2 * TARGETS[target].word_bytes
    source = PROGRAM.format(wide="__int128" if size == 16 else "long long")
    compilation = by_llvm(source, language="c", target=target, trace=False).check()
    assert {"__umodti3", "__umoddi3"} & {each.symbol for each in compilation.code.relocations}
    assert not compilation.executable().library
    pairs = operands(8 * size)
    run = compilation.run(b"".join(n.to_bytes(size, "little") for pair in pairs for n in pair))
    results = (each for a, b in pairs for each in expected(a, b, 8 * size))
    assert run.stdout_bytes == b"".join(each.to_bytes(size, "little") for each in results)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize("call", ["", "call double @cbrt(double 8.0)"], ids=["runtime", "library"])
@pytest.mark.parametrize(
    "own",
    [
        "",
        "define i128 @__udivti3(i128 %a, i128 %b) {\n %q = udiv i128 %a, %b\n ret i128 %q\n}",
        'define i128 @"\\01__udivti3"(i128 %a, i128 %b) {\n ret i128 0\n}',
        "@__udivti3 = global i8 0",
    ],
    ids=["none", "function", "label", "variable"],
)
def test_a_programs_own_symbol_of_that_name_is_not_called(own, call, target):
    source = f"""{own}
    @a = global i128 {42 << 100}
    @b = global i128 {1 << 100}
    declare double @cbrt(double)
    define i32 @main() {{
      {call}
      %a = load volatile i128, ptr @a
      %b = load volatile i128, ptr @b
      %q = udiv i128 %a, %b
      %r = trunc i128 %q to i32
      ret i32 %r
    }}"""
    assert by_llvm(source, target=target, opt=0, trace=False).run(b"").exit_code == 42
