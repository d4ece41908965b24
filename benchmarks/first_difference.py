"""How often `compare` names the function that holds a fault, seeded in our own assembly.

    python -m benchmarks.first_difference [--seed FIRST] [--faults N] [--half development]

Each seed chooses a program, a target, a level and a kind of fault, and then tries lines that run
until one changes the output. Every other program of the corpora was used in development; the rest
are the default here.
"""

import argparse
import re
import resource
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.corpus import SHARED
from compiler.compilation import Compilation, compile
from compiler.execute.engines import execute
from compiler.execute.result import RunResult
from compiler.support.limits import Limits
from compiler.support.options import DEFAULT_RUN, Options
from compiler.tools.compare import Program, compare
from compiler.tools.compare.report import Comparison

_TRIES = 12
_REGISTER = re.compile(r"\b(?:[as]\d+|t\d)\b")
_NUMBER = re.compile(r"(?<=[ ,])-?\d+\b")
_SAVE = re.compile(r"\s*s[wd] (s\d+|ra), (\d+\(sp\))\s*$")
_CONDITIONS = [
    ("beq", "bne"),
    ("beqz", "bnez"),
    ("blt", "bge", "ble", "bgt"),
    ("bltu", "bgeu", "bleu", "bgtu"),
    ("bltz", "bgez", "blez", "bgtz"),
]

Edit = dict[int, str]  # new lines, by their indices
Fault = Callable[[list[str], int, range, Random], Edit]  # empty if it does not apply to this line


def wrong_operand(lines: list[str], at: int, function: range, random: Random) -> Edit:
    """Another of the function's registers, or a number that is a little off."""
    line = lines[at].partition("#")[0]
    operands = [*_REGISTER.finditer(line), *_NUMBER.finditer(line)]
    if not operands or line.split()[0] in ("jal", "call", "tail", "j"):
        return {}
    old = random.choice(operands)
    if old.re is _NUMBER:
        new = str(int(old[0]) + random.choice((-1, 1)) * (4 if "(" in line else 1))
    else:
        new = random.choice(sorted({r for n in function for r in _REGISTER.findall(lines[n])}))
    return {at: line[: old.start()] + new + line[old.end() :]} if new != old[0] else {}


def missing_save(lines: list[str], at: int, function: range, random: Random) -> Edit:
    """A register is neither saved nor restored, or a value is not spilled."""
    if saved := _SAVE.match(lines[at]):
        both = re.compile(rf"\s*[sl][wd] {saved[1]}, {re.escape(saved[2])}\s*$")
        return {n: "" for n in function if both.match(lines[n])}
    return {at: ""} if "# spill" in lines[at] and "(sp)" in lines[at] else {}


def wrong_branch(lines: list[str], at: int, function: range, random: Random) -> Edit:
    """Another condition, or another of the function's labels."""
    mnemonic, *operands = lines[at].partition("#")[0].split()
    family = next((each for each in _CONDITIONS if mnemonic in each), None)
    if not family:
        return {}
    if random.random() < 0.75:
        mnemonic = random.choice([other for other in family if other != mnemonic])
    else:
        operands[-1] = random.choice(
            [lines[n][:-1] for n in function if lines[n].endswith(":")] or operands[-1:]
        )
    return {at: f"  {mnemonic} {' '.join(operands)}"}


FAULTS: tuple[Fault, ...] = (wrong_operand, missing_save, wrong_branch)


class Trial(NamedTuple):
    function: str
    edit: Edit
    assembly: str
    comparison: Comparison
    seconds: float  # of the processor's, for the comparison

    @property
    def is_right(self) -> bool:
        return bool(self.comparison.first and self.comparison.first.function == self.function)


def _cpu_seconds() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def _edits(
    assembly: Compilation, lines: list[str], ran: Sequence[int], fault: Fault, random: Random
) -> Iterator[tuple[str, Edit]]:
    homes = {row.line - 1: row.function for row in assembly.executable().rows}
    for at in random.sample(ran, len(ran)):
        own = [n for n, function in homes.items() if function == homes[at]]
        if edit := fault(lines, at, range(min(own), max(own) + 1), random):
            yield homes[at], edit


def _run(assembly: Compilation, stdin: bytes) -> RunResult:
    """As a processor would: a breach of the convention counts only if it changes the output."""
    unchecked = replace(assembly.executable(), convention=None)
    return execute(unchecked, stdin, DEFAULT_RUN, assembly.limits)


def trial(
    source: str, stdin: bytes, options: Options, fault: Fault, random: Random
) -> Trial | None:
    """None if no fault that was tried changes the output."""
    reference = Program(source, options=options)
    compiled = reference.compile().check()
    text = compiled.trace.text("asm")
    only_target = Options(target=options.target)
    correct = compile(text, only_target, language="asm", trace=False).check()
    expected = _run(correct, stdin)
    assert expected.profile and expected.instructions
    limits = Limits(run_seconds=2 + expected.instructions / 3e6)
    lines, ran = text.split("\n"), [line - 1 for line in sorted(expected.profile.lines)]
    for _, (function, edit) in zip(
        range(_TRIES), _edits(correct, lines, ran, fault, random), strict=False
    ):
        broken = Program(
            "\n".join(edit.get(n, line) for n, line in enumerate(lines)), "asm", only_target
        )
        built = compile(broken.source, only_target, language="asm", limits=limits, trace=False)
        if built.ok and _run(built, stdin).stdout_bytes != expected.stdout_bytes:
            built = broken.compile(limits)
            start = _cpu_seconds()
            comparison = compare((reference, compiled), (broken, built), stdin, limits=limits)
            return Trial(function, edit, broken.source, comparison, _cpu_seconds() - start)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--half", choices=("development", "other"), default="other")
    arguments = parser.parse_args()
    paths = sorted(SHARED.glob("corpus/programs*/*.rx"))[arguments.half == "other" :: 2]
    if not paths:
        raise SystemExit("this benchmark needs ../shared/corpus")
    trials: list[Trial] = []
    tally: Counter[tuple[str, bool]] = Counter()
    seed = arguments.seed
    while len(trials) < arguments.faults:
        random, fault = Random(seed), FAULTS[seed % len(FAULTS)]
        path = random.choice(paths)
        options = Options(
            target=random.choice(("riscv32", "riscv64")), opt=random.choice((0, 1, 2, 2))
        )
        done = trial(
            path.read_text("utf-8"), path.with_suffix(".in").read_bytes(), options, fault, random
        )
        if done:
            trials.append(done)
            tally.update((group, done.is_right) for group in (fault.__name__, f"-O{options.opt}"))
            first = done.comparison.first
            print(
                f"{seed} {'right' if done.is_right else 'WRONG'} {done.seconds:4.1f} s {path.stem}",
                f"{options.target} -O{options.opt} {fault.__name__} in {done.function}:",
                first.message if first else done.comparison.notes,
                flush=True,
            )
        seed += 1
    print(f"{sum(each.is_right for each in trials)} of {len(trials)} traced to the right function")
    for group in sorted({group for group, _ in tally}):
        print(f"  {group}: {tally[group, True]} of {tally[group, True] + tally[group, False]}")
    print(f"  in `main`: {sum(each.function == 'main' for each in trials)} of the faults")
    seconds = sorted(each.seconds for each in trials)
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"processor time: median {seconds[len(seconds) // 2]:.1f} s, most {seconds[-1]:.1f} s")
    print(f"largest process: {peak // 1024} MiB")


if __name__ == "__main__":
    main()
