"""Compiling beside rustc, the first diff, and stepping: `python -m benchmarks.speed`."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from benchmarks.corpus import SHARED, programs
from benchmarks.serving import Server
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import Stopwatch, percentile, processor_seconds

PEER = (
    "rustc --edition 2021 --crate-type lib -Copt-level=2 -Cpanic=abort -Ccodegen-units=1 "
    "--emit asm -Cllvm-args=-print-changed=quiet"
)
ROUNDS = 3
LARGE = 1000  # lines


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float


def time_peer(source: str, folder: Path) -> Cost:
    rust = re.sub(r"^[ \t]*(?=struct |enum )", "#[derive(Clone, Copy)] ", source, flags=re.M)
    (folder / "peer.rs").write_text(rust + (SHARED / "tools" / "extern_prelude.rs").read_text())
    with (folder / "passes.txt").open("w") as passes:
        before, watch = processor_seconds(), Stopwatch()
        subprocess.run([*PEER.split(), "peer.rs"], cwd=folder, stderr=passes, check=True)
        return Cost(watch.seconds, processor_seconds() - before)


def time_ours(server: Server, source: str, **options: str) -> Cost:
    before, watch = server.processor_seconds(), Stopwatch()
    compiled = server.post("compilations", source=source, options=options)
    seconds = watch.seconds
    after = server.processor_seconds_at_rest()
    if not compiled["ok"]:
        raise SystemExit(compiled["diagnostics"])
    return Cost(seconds, after - before)


def uncached(server: Server, source: str, round_: int, **options: str) -> Cost:
    return time_ours(server, f"{source}\n// {round_}\n", **options)


def medians(rounds: list[tuple[Cost, Cost]]) -> list[Cost]:
    return [Cost(*map(median, zip(*side, strict=True))) for side in zip(*rounds, strict=True)]


def first_diff(server: Server, source: str) -> tuple[float, str]:
    """When the page has its first diff, as a share of the whole compile; and the id."""
    first, watch = 0.0, Stopwatch()
    with server.http.stream("POST", "page/compile", data={"source": source}) as response:
        for event in map(json.loads, response.iter_lines()):
            if not first and event.get("ready", event["kind"] == "finished"):
                server.http.post("page/view", data={"c": event["id"]}).raise_for_status()
                first = watch.seconds
    return first / watch.seconds, event["id"]


def step_times(server: Server, id_: str) -> list[float]:
    """The two requests that `j` makes, for each stage of `main` and of the largest function."""
    path = f"api/v1/compilations/{id_}"
    compiled = server.http.get(path).json()

    def size(function: str) -> int:
        stage = server.http.get(f"{path}/stages/asm", params={"function": function})
        return len(stage.json()["text"])

    times = []
    for function in dict.fromkeys(["main", max(compiled["functions"], key=size)]):
        for stage in compiled["stages"]:
            state = {"c": id_, "function": function, "stage": stage["key"]}
            watch = Stopwatch()
            for part in ("frame", "view"):
                server.http.post(f"page/{part}", data=state).raise_for_status()
            times.append(watch.seconds)
    return times


def main() -> None:
    corpus = list(programs().values())
    large = [program for program in corpus if program.lines >= LARGE]
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        time_peer("fn main() {}", Path(folder))
        first_diff(server, "fn main() {}")
        costs = [
            medians(
                [
                    (uncached(server, p.source, round_), time_peer(p.source, Path(folder)))
                    for round_ in range(ROUNDS)
                ]
            )
            for p in corpus
        ]
        firsts = [first_diff(server, f"{program.source}\n// not cached") for program in large]
        steps = [seconds for _, id_ in firsts for seconds in step_times(server, id_)]

    ratios = [ours.seconds / peer.seconds for ours, peer in costs]
    processor = geometric_mean(a.processor_seconds / b.processor_seconds for a, b in costs)
    print_header("Figure", "Measured", "Target")
    mean = f"Compile time over rustc's, geometric mean of {len(ratios)} programs"
    print_row(mean, f"{geometric_mean(ratios):.2f}×", "0.40×")
    print_row("The same in processor time", f"{processor:.2f}×", "")
    print_row("The same for the worst program", f"{max(ratios):.2f}×", "")
    for index in (0, len(corpus) // 2, -1):
        times = ", ".join(f"{cost.seconds:.2f} s" for cost in costs[index])
        print_row(f"{corpus[index].lines:,} lines: ours, rustc", times, "")
    worst = f"worst of {len(large)} programs of {LARGE:,} lines or more"
    print_row(f"First diff over the whole compile, {worst}", f"{max(firsts)[0]:.2f}×", "0.35×")
    step = f"A step to the next stage, 95th percentile of {len(steps)} on those programs"
    print_row(step, milliseconds(percentile(steps, 95)), "50 ms")


if __name__ == "__main__":
    main()
