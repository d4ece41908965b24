"""What Rust's abstractions cost, at run time and at compile time.

    python -m benchmarks.rust [CHECKOUT]

With the checkout of an earlier version, compile times are measured beside that version's.
"""

import sys
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import geometric_mean

from app.examples import examples
from benchmarks.corpus import programs
from benchmarks.serving import Server
from benchmarks.speed import time_ours
from benchmarks.tables import milliseconds, print_header, print_row
from compiler.compilation import compile
from compiler.support.options import RunOptions

ITEMS = b"30000"
HELLO = 'fn main() {\n    println!("Hello, world!");\n}\n'
SMALL_REPEATS, CORPUS_REPEATS = 60, 2


def _while(setup: str, test: str, body: str, first: int = 0) -> str:
    return f"{setup} let mut s = 0; let mut i = {first}; while {test} {{ {body} i += 1; }} s"


_THIRDS = "if i % 3 == 0 { s += i * i; }"
_VECTOR = "let v = vec![3; n as usize];"
# Each way to write a loop, and the `while` loop that it is compared with.
LOOPS = {
    "(0..n).filter(|i| i % 3 == 0).map(|i| i * i).sum()": _while("", "i < n", _THIRDS),
    f"let mut s = 0; for i in 0..n {{ {_THIRDS} }} s": _while("", "i < n", _THIRDS),
    "(1..=n).filter(|i| i % 3 == 0).map(|i| i * i).sum()": _while("", "i <= n", _THIRDS, 1),
    "(0..n).map(|i| i ^ 5).filter(|i| i & 6 != 0).filter(|i| *i > 9).sum()": _while(
        "", "i < n", "let j = i ^ 5; if j & 6 != 0 && j > 9 { s += j; }"
    ),
    f"{_VECTOR} v.iter().map(|x| x * 2).sum()": _while(_VECTOR, "i < v.len()", "s += v[i] * 2;"),
}


def run(body: str) -> tuple[str, int]:
    source = f"fn f(n: i32) -> i32 {{ {body} }} fn main() {{ printInt(f(getInt())); }}"
    result = compile(source, trace=False).run(ITEMS, RunOptions(engine="sim"))
    assert result.cycles, result.message
    return result.stdout, result.cycles


def loops() -> None:
    print_header("At -O2 on RV64", "Cycles", "As a `while` loop", "Ratio")
    for body, plain in LOOPS.items():
        (printed, cycles), (expected, plain_cycles) = run(body), run(plain)
        if printed != expected:
            raise SystemExit(f"`{body}` gave {printed}, not {expected}")
        shown = body.replace("|", "\\|")
        print_row(f"`{shown}`", f"{cycles:,}", f"{plain_cycles:,}", f"{cycles / plain_cycles:.2f}×")


def compile_times(ours: Server, earlier: Server) -> None:
    numbers = count()

    def seconds(pairs: list[tuple[Server, str]], repeats: int) -> list[float]:
        """The servers' processor time for each text, taken in turns and never from a cache."""
        rounds = [
            [time_ours(server, f"{text}\n// {next(numbers)}") for server, text in pairs]
            for _ in range(repeats)
        ]
        return [
            sum(c.processor_seconds for c in own) / repeats for own in zip(*rounds, strict=True)
        ]

    first = next(iter(examples().values())).source
    seconds([(ours, first), (earlier, first)], 3)
    hello, example = seconds([(ours, HELLO), (earlier, first)], SMALL_REPEATS)
    print_header("On a warm server", "Measured", "Target")
    times = f"{hello / example:.2f}× ({milliseconds(hello)}, {milliseconds(example)})"
    print_row("Hello world over the first example", times, "2×")
    if earlier is not ours:
        corpus = [program.source for program in programs().values()]
        both = [seconds([(ours, text), (earlier, text)], CORPUS_REPEATS) for text in corpus]
        ratio = geometric_mean(now / before for now, before in both)
        title = f"The corpus over the earlier version, geometric mean of {len(both)}"
        print_row(title, f"{ratio:.2f}×", "1.10×")


def main() -> None:
    loops()
    with ExitStack() as stack:

        def serve(*checkout: Path) -> Server:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            return stack.enter_context(Server(folder, *checkout))

        ours = serve()
        compile_times(ours, serve(Path(sys.argv[1])) if sys.argv[1:] else ours)


if __name__ == "__main__":
    main()
