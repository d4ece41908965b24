"""Exports every function of every corpus program on a server: `python -m benchmarks.export`.

Names of programs, as arguments, choose some.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import SHARED
from benchmarks.serving import Server
from benchmarks.tables import print_header, print_row
from benchmarks.timing import Stopwatch

SMALL_PROGRAM, SMALL_BYTES = "comprehensive46", 2_000_000
SHOWN = 3


class Export(NamedTuple):
    size: int
    name: str
    lines: int
    parts: int
    seconds: float
    slowest_part: float


def export(server: Server, path: Path) -> Export:
    """A part at a time, as the page asks for it."""
    source = path.read_text("utf-8")
    url = f"page/export/{server.post('compilations', source=source)['id']}"
    size, count = 0, 1
    times: list[float] = []
    while len(times) < count:
        watch = Stopwatch()
        answer = server.http.post(url, params={"part": len(times)}, json={"functions": []})
        times.append(watch.seconds)
        if not answer.is_success:
            raise SystemExit(f"{path.stem}, part {len(times) - 1}: {answer.text}")
        size += len(answer.content)
        count = int(answer.headers["Export-Parts"])
    return Export(size, path.stem, source.count("\n"), count, sum(times), max(times))


def main() -> None:
    paths = sorted(SHARED.glob("corpus/programs*/*.rx"))
    paths = [path for path in paths if path.stem in sys.argv[1:] or not sys.argv[1:]]
    if not paths:
        raise SystemExit("this benchmark needs programs of ../shared/corpus")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        exports = sorted((export(server, path) for path in paths), reverse=True)
    print_header("Program", "Lines", "File", "Target", "Parts", "Time")
    for place, each in enumerate(exports):
        if place < SHOWN or each.name == SMALL_PROGRAM:
            target = f"{SMALL_BYTES / 1e6:g} MB" if each.name == SMALL_PROGRAM else ""
            figures = (f"{each.size / 1e6:.1f} MB", target, str(each.parts))
            print_row(each.name, f"{each.lines:,}", *figures, f"{each.seconds:.0f} s")
    slowest = max(each.slowest_part for each in exports)
    print(f"\nAll {len(exports)} export whole. The slowest part took {slowest:.1f} s of its 30 s.")


if __name__ == "__main__":
    main()
