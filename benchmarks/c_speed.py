"""Compiling C beside clang, and beside Rx: `python -m benchmarks.c_speed`. Needs libstb-dev."""

import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.serving import Server
from benchmarks.speed import Cost, time_ours
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import Stopwatch, processor_seconds
from compiler.frontend.c.clang import target_flags
from compiler.targets import DEFAULT_TARGET
from compiler.toolchain import LIBRARY, ZIG

PEER = "clang -O2 -S -mllvm -print-changed=quiet -w"
STB = Path("/usr/include/stb")
TWINS = Path(__file__).with_name("twins")  # one program in both languages
ROUNDS = 3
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


def time_peer(source: str, folder: Path) -> Cost:
    """The toolchain's own clang, for the same target and with the same headers."""
    (folder / "peer.c").write_text(source)
    command = [ZIG, *PEER.split(), *target_flags("c", DEFAULT_TARGET, str(LIBRARY)), "peer.c"]
    with (folder / "passes.txt").open("w") as passes:
        before, watch = processor_seconds(), Stopwatch()
        subprocess.run(command, cwd=folder, stderr=passes, check=True)
        return Cost(watch.seconds, processor_seconds() - before)


def uncached(server: Server, source: str, round_: int) -> Cost:
    return time_ours(server, f"{source}\n// {round_}\n")


def medians(rounds: list[tuple[Cost, Cost]]) -> list[Cost]:
    return [Cost(*map(median, zip(*side, strict=True))) for side in zip(*rounds, strict=True)]


def main() -> None:
    twins = [(TWINS / f"scores.{suffix}").read_text() for suffix in ("c", "rx")]
    with tempfile.TemporaryDirectory() as name, Server(folder := Path(name)) as server:
        time_ours(server, twins[0])
        print_header("Library", "Lines", "Ours", "clang", "Ratio")
        costs = []
        for library in LIBRARIES:
            text = library_source(library)
            rounds = [(uncached(server, text, n), time_peer(text, folder)) for n in range(ROUNDS)]
            ours, peer = medians(rounds)
            costs.append((ours, peer))
            times = (milliseconds(ours.seconds), milliseconds(peer.seconds))
            print_row(library, text.count("\n"), *times, f"{ours.seconds / peer.seconds:.2f}×")
        c, rx = medians(
            [
                (uncached(server, twins[0], n), uncached(server, twins[1], n))
                for n in range(TWIN_ROUNDS)
            ]
        )

    ratio = geometric_mean(ours.seconds / peer.seconds for ours, peer in costs)
    processor = geometric_mean(a.processor_seconds / b.processor_seconds for a, b in costs)
    print_header("Figure", "Measured", "Target")
    print_row(f"Time over clang's, geometric mean of {len(costs)}", f"{ratio:.2f}×", "0.5×")
    print_row("The same in processor time", f"{processor:.2f}×", "")
    times = (milliseconds(c.seconds), milliseconds(rx.seconds))
    print_row(f"50 lines of C over Rx ({', '.join(times)})", f"{c.seconds / rx.seconds:.2f}×", "2×")


if __name__ == "__main__":
    main()
