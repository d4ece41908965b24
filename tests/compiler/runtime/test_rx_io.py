import random

import pytest

from compiler.support.options import RunOptions
from tests.compiler.runtime.support import build

TARGETS = ["riscv64", "x86_64"]

ECHO = """
fn main() {
    let mut count = getInt();
    while count > 0 {
        let n = getInt();
        printInt(n);
        print(" ");
        printlnInt(-n);
        count -= 1;
    }
}
"""


@pytest.mark.parametrize("target", TARGETS)
def test_integers_come_back_across_many_buffers(target):
    rng = random.Random(2)
    numbers = [0, 2**31 - 1, *(10**k + d for k in range(10) for d in (-1, 0))]
    numbers += [rng.randrange(10 ** rng.randrange(10)) * rng.choice((1, -1)) for _ in range(12_000)]
    spelled = (
        rng.choice(["{}", "{}", "{:+}", "{:03}"]).format(n) for n in [len(numbers), *numbers]
    )
    stdin = "".join(rng.choice([" ", "\n", "\r\n", " \t "]) + text for text in spelled)
    result = build(ECHO, target=target).run(stdin.encode())
    assert result.stdout == "".join(f"{n} {-n}\n" for n in numbers)


@pytest.mark.parametrize(
    ("stdin", "printed"),
    [
        (b"1 -2147483648", "-2147483648 -2147483648\n"),
        (b"1 4294967297", "1 -1\n"),
        (b"3 5", "5 -5\n0 0\n0 0\n"),
        (b"2 1+2", "1 -1\n2 -2\n"),
        (b"", ""),
    ],
)
def test_edges_of_integer_input(stdin, printed):
    compilation = build(ECHO)
    assert compilation.run(stdin).stdout == printed
    assert compilation.run(stdin, RunOptions(engine="interp")).stdout == printed


@pytest.mark.parametrize("first", [0, 5, 16_382, 16_383, 16_384, 50_000])
def test_lines_of_any_length_lose_only_their_ending(first):
    source = """fn main() {
        let a = getString(); let b = getString(); let c = getString(); let d = getString();
        println(a.as_str()); println(b.as_str()); println(c.as_str()); printInt(d.len() as i32);
    }"""
    stdin = b"a" * first + b"\r\n b\0\rb \nlast"
    result = build(source).run(stdin, RunOptions(gc_stress=True))
    assert result.stdout == "a" * first + "\n b\0\rb \nlast\n0"


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_follows_the_output_and_is_not_an_exit(target):
    source = """fn main() {
        let cells = [1, 2, 3];
        printInt(7);
        let n = getInt();
        if n == 101 { exit(n); }
        printInt(cells[(12 / n) as usize]);
    }"""
    compilation = build(source, target=target)
    endings = [compilation.run(stdin) for stdin in (b"0", b"-1", b"101")]
    assert [(r.outcome, r.exit_code, r.stdout, r.stderr) for r in endings] == [
        ("fault", 101, "7", "fault: line 6: division by zero\n"),
        ("fault", 101, "7", "fault: line 6: index 4294967284 is out of bounds for length 3\n"),
        ("exit", 101, "7", ""),
    ]
    assert endings[0].line == 6


def test_a_program_that_does_nothing_costs_almost_nothing():
    assert build("fn main() {}").run().instructions < 100
