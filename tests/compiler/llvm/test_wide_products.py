"""Products too wide to write out are loops. Python's integers say what they must give."""

import random

import pytest

from compiler.llvm.optimizer import wide_products
from tests.compiler.llvm.support import by_llvm

BITS = 200  # over a lowered limit: LLVM takes seconds on wider divisions


def signed(value):
    return value - (value >> BITS - 1 << BITS)


def program(cases):
    """Exits with the number of the first case that is wrong. The loads keep LLVM from folding."""
    number, lines, head = f"i{BITS}", [], ""
    for n, (op, a, b, result, overflows) in enumerate(cases, 1):
        head += f"@a{n} = global {number} {a}\n@b{n} = global {number} {b}\n"
        lines += [f"%{v}{n} = load volatile {number}, ptr @{v}{n}" for v in "ab"]
        if overflows is None:
            lines += [f"%r{n} = {op} {number} %a{n}, %b{n}", f"%o{n} = and i1 false, false"]
        else:
            pair, operands = f"{{{number}, i1}}", f"{number} %a{n}, {number} %b{n}"
            lines += [
                f"%p{n} = call {pair} @llvm.{op}.with.overflow.{number}({operands})",
                f"%r{n} = extractvalue {pair} %p{n}, 0\n%o{n} = extractvalue {pair} %p{n}, 1",
            ]
        lines += [
            f"%x{n} = icmp ne {number} %r{n}, {result % 2**BITS}",
            f"%y{n} = icmp ne i1 %o{n}, {int(bool(overflows))}\n%wrong{n} = or i1 %x{n}, %y{n}",
            f"br i1 %wrong{n}, label %no{n}, label %ok{n}\nno{n}:\nret i32 {n}\nok{n}:",
        ]
    return head + "\n".join(["define i32 @main() {", *lines, "ret i32 0\n}\n"])


@pytest.mark.parametrize("target", ["riscv64", "riscv32", "x86_64"])
def test_very_wide_products_are_right(target, monkeypatch):
    monkeypatch.setattr(wide_products, "WIDEST_INLINE", 128)
    draw = random.Random(1).getrandbits
    a, b, small, ones = draw(BITS) | 1 << BITS - 1, draw(BITS), draw(90), 2**BITS - 1
    cases = [
        ("mul", a, b, a * b, None),
        ("mul", ones, ones, 1, None),
        ("urem", a, small, a % small, None),
        ("srem", a, small, -(-signed(a) % small), None),
        ("umul", ones, small, -small, True),
        ("smul", ones, small, -small, False),
    ]
    compilation = by_llvm(program(cases), target=target, trace=False).check()
    assert any("calls a loop" in notice.message for notice in compilation.diagnostics)
    run = compilation.run(b"")
    assert (run.outcome, run.exit_code) == ("exit", 0)
