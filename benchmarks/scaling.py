"""What ten times the size costs, in several directions: `python -m benchmarks.scaling`."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.tables import print_header, print_row
from compiler.compilation import compile
from compiler.limits import MIB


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


CASES: dict[str, tuple[Callable[[int], str], int]] = {
    "lines": (many_lines, 10_000),
    "blocks in one function": (many_blocks, 5_000),
    "live values": (many_live_values, 2_000),
    "elements in an array literal": (long_array, 100_000),
    "terms in one sum": (long_sum, 5_000),
    "links of `else if`": (long_choice, 5_000),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _compile(source: str) -> Cost:
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    compile(source).check()
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return Cost(time.process_time() - started, grown * 1024 / MIB)


def measure(source: str) -> Cost:
    """Processor time and growth of the peak memory, in a fresh fork as on the server."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(_compile, (source,))


def main() -> None:
    compile(many_lines(40)).check()
    print_header("Size", "A tenth", "Whole", "Time", "Memory")
    for name, (make, size) in CASES.items():
        tenth, whole = measure(make(size // 10)), measure(make(size))
        costs = (f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MiB" for cost in (tenth, whole))
        ratios = (f"{large / small:.1f}×" for small, large in zip(tenth, whole, strict=True))
        print_row(f"{size:,} {name}", *costs, *ratios)


if __name__ == "__main__":
    main()
