"""What ten times the size costs, in several directions: `python -m benchmarks.scaling [WORD]`."""

import multiprocessing
import resource
import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from benchmarks.tables import print_header, print_row
from compiler.compilation import compile
from compiler.support.limits import MIB
from compiler.support.options import Options


def many_lines(lines: int) -> str:
    """Functions of 19 lines with loops, arrays and a struct, each called twice from `main`."""
    function = """
        fn work{n}(data: &mut [i32; 32], seed: i32) -> i32 {{
            let mut range: Range = Range {{ low: seed, high: seed + {n} }};
            let mut i: usize = 0;
            while i < 32 {{
                let value: i32 = data[i] * {n} + seed;
                if value < range.low {{
                    range.low = value;
                }} else if value > range.high {{
                    range.high = value;
                }}
                data[(i + {n}) % 32] = value % 1009;
                i += 1;
            }}
            if range.high - range.low > {n} {{
                printlnInt(range.low / 7);
            }}
            range.high - range.low
        }}"""
    numbers = range(1, lines // 20 + 1)
    calls = "".join(f"x = work{n}(&mut data, x) + work{n}(&mut data, x + 1);\n" for n in numbers)
    functions = "".join(function.format(n=n) for n in numbers)
    start = "let mut data: [i32; 32] = [1; 32]; let mut x: i32 = getInt();"
    main = f"fn main() {{ {start}\n{calls} printlnInt(x); }}"
    return f"struct Range {{ low: i32, high: i32 }}{functions}\n{main}"


def many_blocks(blocks: int) -> str:
    tests = (f"if x & {n % 251 + 1} == 0 {{ x = x * 3 + getInt(); }}\n" for n in range(blocks // 2))
    return f"fn main() {{ let mut x: i32 = getInt();\n{''.join(tests)} printlnInt(x); }}"


def many_live_values(values: int) -> str:
    reads = "".join(f"let v{n}: i32 = getInt();\n" for n in range(values))
    writes = "".join(f"printlnInt(v{n} + v{values - 1 - n});\n" for n in range(values))
    return f"fn main() {{\n{reads}{writes}}}"


def long_array(elements: int) -> str:
    table = f"let mut table: [i32; {elements}] = {[n * n % 997 for n in range(elements)]};"
    use = "table[getInt() as usize] += 1; printlnInt(table[getInt() as usize]);"
    return f"fn main() {{ {table}\n{use} }}"


def long_sum(terms: int) -> str:
    chain = " + ".join(f"(x ^ {n})" for n in range(terms))
    return f"fn main() {{ let x: i32 = getInt(); printlnInt({chain}); }}"


def long_choice(links: int) -> str:
    chain = " else ".join(f"if x == {n} {{ printlnInt({n * n}); }}\n" for n in range(links))
    return f"fn main() {{ let x: i32 = getInt();\n{chain} }}"


def nested_loops(depth: int) -> str:
    heads = "".join(f"let mut i{n}: i32 = 0; while i{n} < n {{ s += i{n};\n" for n in range(depth))
    tails = "".join(f"i{n} += 1; }}\n" for n in reversed(range(depth)))
    start = "let n: i32 = getInt(); let mut s: i32 = 0;"
    return f"fn main() {{ {start}\n{heads}{tails}printlnInt(s); }}"


def call_chain(length: int) -> str:
    link = "fn f{n}(a: i32) -> i32 {{ if a > {n} {{ printlnInt(a); }} f{last}(a * 3 + {n}) }}\n"
    links = "".join(link.format(n=n, last=n - 1) for n in range(1, length))
    main = f"fn main() {{ printlnInt(f{length - 1}(getInt())); }}"
    return f"fn f0(a: i32) -> i32 {{ a + 1 }}\n{links}{main}"


def wide_operation(op: str, bits: int) -> str:
    return f"""define void @f(ptr %p, ptr %q) {{
      %a = load i{bits}, ptr %p
      %b = load i{bits}, ptr %q
      %result = {op} i{bits} %a, %b
      store i{bits} %result, ptr %p
      ret void
    }}"""


class Case(NamedTuple):
    name: str
    make: Callable[[int], str]
    size: int
    options: Options = Options()


CASES = [
    Case("lines", many_lines, 10_000),
    Case("blocks in one function", many_blocks, 5_000),
    Case("live values", many_live_values, 2_000),
    Case("elements in an array literal", long_array, 100_000),
    Case("terms in one sum", long_sum, 5_000),
    Case("links of `else if`", long_choice, 5_000),
    Case("nested loops", nested_loops, 240),
    Case("functions in a chain of calls", call_chain, 200),
    Case("of those in LLVM's pipeline", call_chain, 200, Options(lane="llvm")),
    Case("bits in a product", partial(wide_operation, "mul"), 4_000),
    Case(
        "of those in LLVM's pipeline", partial(wide_operation, "mul"), 4_000, Options(lane="llvm")
    ),
    Case("bits in a remainder", partial(wide_operation, "srem"), 4_000),
    Case("bits in a shift", partial(wide_operation, "shl"), 4_000),
]

ROUNDS = 5  # a single short compilation can take twice as long as the next


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _used() -> Cost:
    """So far. The time includes that of the processes in which LLVM ran."""
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = sum(each.ru_utime + each.ru_stime for each in (own, children))
    return Cost(seconds, own.ru_maxrss * 1024 / MIB)


def _compile(source: str, options: Options) -> Cost:
    before = _used()
    compile(source, options).check()
    return Cost(*(now - then for now, then in zip(_used(), before, strict=True)))


def measure(source: str, options: Options) -> Cost:
    """Processor time and growth of the peak memory, in a fresh fork as on the server."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(_compile, (source, options))


def _mean(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(fmean, zip(*costs, strict=True)))


def main() -> None:
    compile(many_lines(40)).check()
    print_header("Size", "A tenth", "Whole", "Time", "Memory")
    for name, make, size, options in CASES:
        if all(word in name for word in sys.argv[1:]):
            sources = make(size // 10), make(size)
            rounds = [[measure(source, options) for source in sources] for _ in range(ROUNDS)]
            tenth, whole = map(_mean, zip(*rounds, strict=True))
            costs = (f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MiB" for cost in (tenth, whole))
            ratios = (f"{large / small:.1f}×" for small, large in zip(tenth, whole, strict=True))
            print_row(f"{size:,} {name}", *costs, *ratios)


if __name__ == "__main__":
    main()
