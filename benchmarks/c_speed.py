"""Compiling C beside clang, and beside Rx: `python -m benchmarks.c_speed`.

It needs Debian's libstb-dev, zlib1g-dev and csmith.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import geometric_mean

from benchmarks.serving import Server
from benchmarks.speed import ROUNDS, Cost, medians, time_ours, uncached
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import Stopwatch, processor_seconds
from compiler.frontend.c.clang import target_flags
from compiler.targets import DEFAULT_TARGET
from compiler.toolchain import LIBRARY, ZIG

PEER = "clang -O2 -S -mllvm -print-changed=quiet -w"
STB = Path("/usr/include/stb")
ZLIB_EXAMPLES = Path("/usr/share/doc/zlib1g-dev/examples")
TWINS = Path(__file__).with_name("twins")  # one program in both languages
CSMITH_HEADER = """#include <stdint.h>
#include <stdio.h>
extern uint32_t crc32_context;
void platform_main_begin(void), platform_main_end(uint32_t, int), crc32_gentab(void);
void transparent_crc(uint64_t, char *, int);"""
RANDOM_PROGRAMS = 8
TWIN_ROUNDS = 21

# stb's libraries of 200 to 2,500 lines that stand alone, with the macros that each needs.
LIBRARIES = {
    "include": "STB_INCLUDE_IMPLEMENTATION",
    "perlin": "STB_PERLIN_IMPLEMENTATION",
    "divide": "STB_DIVIDE_IMPLEMENTATION",
    "rect_pack": "STB_RECT_PACK_IMPLEMENTATION",
    "hexwave": "STB_HEXWAVE_IMPLEMENTATION",
    "dxt": "STB_DXT_IMPLEMENTATION",
    "c_lexer": "STB_C_LEXER_IMPLEMENTATION",
    "connected_components": "STB_CONNECTED_COMPONENTS_IMPLEMENTATION"
    " STBCC_GRID_COUNT_X_LOG2=10 STBCC_GRID_COUNT_Y_LOG2=10",
    "image_write": "STB_IMAGE_WRITE_IMPLEMENTATION",
    "ds": "STB_DS_IMPLEMENTATION",
    "sprintf": "STB_SPRINTF_IMPLEMENTATION",
}


def library_source(name: str) -> str:
    macros = [f"#define {macro.replace('=', ' ')}\n" for macro in LIBRARIES[name].split()]
    return "".join([*macros, "#include <string.h>\n", (STB / f"stb_{name}.h").read_text()])


def with_zlib_headers(text: str) -> str:
    """As a visitor would paste it: the headers that we lack are written out, less comments."""

    def header(include: re.Match[str]) -> str:
        path = next(each for f in (ZLIB_EXAMPLES, STB.parent) if (each := f / include[1]).exists())
        code = re.sub(r"(?s)/\*.*?\*/", "", path.read_text())
        return with_zlib_headers(re.sub(r"\n\s*\n", "\n", code))

    return re.sub(r'(?m)^# *include [<"]((?:zlib|zconf|zran|gzlog)\.h)[>"]', header, text)


def whole_programs() -> dict[str, str]:
    """zlib's examples, but for the one that needs its private headers. Never profile on these."""
    paths = [path for path in sorted(ZLIB_EXAMPLES.glob("*.c")) if path.stem != "infcover"]
    return {path.stem: with_zlib_headers(path.read_text()) for path in paths}


def random_programs(folder: Path) -> Iterator[tuple[str, str]]:
    """Those of 200 to 2,500 lines. They are only compiled, so they need no safe arithmetic."""
    for seed in count(1):
        command = f"csmith --concise --max-funcs 5 --no-safe-math --no-argc --seed {seed}"
        text = subprocess.check_output(command.split(), cwd=folder, text=True)
        if 200 <= text.count("\n") <= 2500:
            yield f"seed {seed}", text.replace('#include "csmith.h"', CSMITH_HEADER)


def time_peer(source: str, folder: Path) -> Cost:
    """The toolchain's own clang, for the same target and with the same headers."""
    (folder / "peer.c").write_text(source)
    flags = target_flags("c", DEFAULT_TARGET, str(LIBRARY))
    command = ["nice", "-n5", str(ZIG), *PEER.split(), *flags, "peer.c"]  # as the workers are
    with (folder / "passes.txt").open("w") as passes:
        before, watch = processor_seconds(), Stopwatch()
        subprocess.run(command, cwd=folder, stderr=passes, check=True)
        return Cost(watch.seconds, processor_seconds() - before)


def compare(
    server: Server,
    folder: Path,
    title: str,
    sources: dict[str, str],
    rounds: int,
    target: float = 0.5,
    **options: str,
) -> None:
    print_header(title, "Lines", "Ours", "clang", "Ratio", "In processor time")
    ratios = []
    for name, text in sources.items():
        costs = [
            (uncached(server, text, n, **options), time_peer(text, folder)) for n in range(rounds)
        ]
        ours, peer = medians(costs)
        ratios.append([mine / theirs for mine, theirs in zip(ours, peer, strict=True)])
        times = (milliseconds(ours.seconds), milliseconds(peer.seconds))
        print_row(name, text.count("\n"), *times, *(f"{each:.2f}×" for each in ratios[-1]))
    means = (f"{geometric_mean(each):.2f}×" for each in zip(*ratios, strict=True))
    print_row(f"Geometric mean; the target is {target}×", "", "", "", *means)


def main() -> None:
    twins = [(TWINS / f"scores.{suffix}").read_text() for suffix in ("c", "rx")]
    with tempfile.TemporaryDirectory() as name, Server(folder := Path(name)) as server:
        time_ours(server, twins[0])
        libraries = {each: library_source(each) for each in LIBRARIES}
        compare(server, folder, "zlib's examples", whole_programs(), ROUNDS)
        compare(server, folder, "stb", libraries, ROUNDS)
        compare(server, folder, "Csmith", dict(islice(random_programs(folder), RANDOM_PROGRAMS)), 1)
        rounds = range(TWIN_ROUNDS)
        c, rx = medians(
            [(uncached(server, twins[0], n), uncached(server, twins[1], n)) for n in rounds]
        )
    print_header("50 lines", "C", "Rx", "Ratio; the target is 2×")
    for title, ours, theirs in zip(("By the clock", "In processor time"), c, rx, strict=True):
        print_row(title, milliseconds(ours), milliseconds(theirs), f"{ours / theirs:.2f}×")


if __name__ == "__main__":
    main()
