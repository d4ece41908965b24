"""Holds the debugger's variables at some stage against those of the same program at -O0.

The reference is the front end's IR in the interpreter, where every variable is in memory. A row is
matched with the row that it was first made from: if both run equally often, visit by visit, and
otherwise with any visit at which all the variables agree at once. A row that has no place of its
own, such as a spill or one that was hoisted, may match any row of its function.

    python -m tests.compiler.tools.debug.agreement rx --count 50 --target riscv32
"""

import argparse
import random
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

import msgspec

from compiler import Options, compile
from compiler.execute.supervisor import Transcript
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.support.limits import DEFAULT_LIMITS
from compiler.tools.debug.ir_run import IrRun
from compiler.tools.debug.machine_run import MachineRun
from compiler.tools.debug.variables import Frame, find_variables

FRAMES = 64
LONGEST = 60_000  # steps of the reference


class Stage:
    """A recorded run of one stage."""

    def __init__(self, source, options, key, language=None, stdin=b"", compilation=None):
        compilation = compilation or compile(source, options, language=language, llvm_passes=False)
        trace = compilation.check().trace
        if key == "first":
            key = next(stage.key for stage in trace.manifest.stages if stage.form == "ir")
        self.is_ir = trace.manifest.stage(key).form == "ir"
        self.run = (
            IrRun(trace, key) if self.is_ir else MachineRun(trace, key, compilation.executable())
        )
        self.variables = find_variables(source, trace, key)
        engine = "interpreted" if self.is_ir else "simulated"
        with patch(f"compiler.execute.replay.{engine}.MOST_STEPS", LONGEST):
            self.run.load(Transcript(stdin, DEFAULT_LIMITS))
            self.run.recording.record()
        self.length = min(self.run.recording.length, LONGEST)
        self.is_whole = self.length < LONGEST
        self.at = cache(self._describe)

    def _describe(self, step, most=3):
        calls = self.run.moment(step, FRAMES).activations
        frames = [Frame(call.site.function, call.site.row.id, call) for call in calls]
        return self.variables.describe(frames, most)

    def sites(self):
        recording, steps, segment = self.run.recording, [], 0
        while len(steps) < self.length:
            steps += recording.tape(segment).sites
            segment += 1
        return [self.run.sites[index] for index in steps[: self.length]]

    def on_line(self, line):
        """The innermost frame's variables, whenever the run comes to that line."""
        sites = self.sites()
        arrivals = [i for i, s in enumerate(sites) if s.line == line and sites[i - 1].line != line]
        return [{v.name: v for v in self.at(step).frames[0][0].variables} for step in arrivals]


def _differences(shown, expected):
    known = {variable.name: variable for variable in expected}
    for variable in shown:
        if other := known.get(variable.name):
            parts = dict(other.parts)
            if any(parts.get(path, text) != text for path, text in variable.parts):
                yield f"{variable.name} is {variable.text}, not {other.text}"


def _disagreement(shown, expected, exactly):
    """The callers are matched by name: a tail call leaves no frame."""
    (inner, *callers), (other, *others) = (
        [f for e in d.frames for f in e] for d in (shown, expected)
    )
    found = [*_differences(inner.variables, other.variables)]
    found += _differences(shown.globals, expected.globals)
    for caller in callers:
        fitting = [f for f in others if (f.function, f.line) == (caller.function, caller.line)]
        each = [[*_differences(caller.variables, frame.variables)] for frame in fitting]
        found += [f"in the caller, {text}" for text in min(each, key=len, default=[])]
    if exactly and (extra := {v.name for v in inner.variables} - {v.name for v in other.variables}):
        found.append(f"{extra} should not be in scope")
    return found


class Reference(Stage):
    def __init__(self, source, options, language=None, stdin=b""):
        options = Options(target=options.target, opt=0, cflags=options.cflags)
        super().__init__(source, options, "first", language, stdin)
        self.visits, self.in_function = defaultdict(list), defaultdict(list)
        self.all_sites = self.sites()
        for step, site in enumerate(self.all_sites):
            self.visits[site.function, site.row.id].append(step)
            self.in_function[site.function].append(step)
        self.is_live = cache(self._is_live)

    def _is_live(self, function, row, where):
        """Whether the slot may be read after that row, before it is overwritten."""
        values = self.run.locals[function]
        slot = next((v for v in values.values() if f"at {v.ref}" == where), None)
        if slot is None:
            return True
        work, seen = [values[row]], set()
        while work:
            instr = work.pop()
            for instr in instr.block.instrs[instr.block.instrs.index(instr) :]:  # noqa: B020
                if instr.op is Op.STORE and instr.args[1] is slot:
                    if isinstance(slot, Instr) and instr.args[0].type is slot.element:
                        break
                elif slot in instr.args:
                    return True
            else:
                fresh = set(instr.block.succs) - seen
                seen |= fresh
                work += [block.instrs[0] for block in fresh]
        return False


def compare(reference, stage, samples=150, seed=0):
    """What is wrong, and how many variables have a value at randomly chosen steps."""
    sites, visits = stage.sites(), defaultdict(list)
    if not reference.is_whole:  # stop at what the reference had printed by its end
        printed = reference.run.recording.printed(reference.length - 1)
        while sites and stage.run.moment(len(sites) - 1, 1).printed >= printed:
            del sites[len(sites) * 3 // 4 :]
    for step, site in enumerate(sites):
        is_jump = site.row.opcode == "br" and not site.row.uses  # one may be made from a branch
        visits[site.lineage[-1], site.row.opcode, is_jump].append(step)
    sampled = set(random.Random(seed).sample(range(len(sites)), min(samples, len(sites))))
    wrong, counts = [], Counter()
    for (origin, opcode, _), steps in visits.items():
        own = reference.visits.get(origin, [])
        original = reference.all_sites[own[0]].row.opcode if own else ""
        is_placed = original == opcode and opcode not in ("phi", "alloca")
        in_step = is_placed and len(own) == len(steps) and reference.is_whole and stage.is_whole
        for index, step in enumerate(steps):
            if step not in sampled and 1 < index < len(steps) - 1:
                continue
            shown = stage.at(step)
            function = shown.frames[0][0].function
            guess = index * len(own) // len(steps)
            candidates = own[guess : guess + 1] if in_step else own[guess:] + own[:guess][::-1]
            has_moved = stage.variables.has_moved(*sites[step].lineage[0])
            if not own or has_moved or not (is_placed and (stage.is_ir or opcode == "call")):
                near = candidates[0] if candidates else step * reference.length // len(sites)
                rest = sorted(reference.in_function[function], key=lambda at: abs(at - near))
                candidates = candidates[:8] + rest
            nearest = None
            for at in candidates:
                found = _disagreement(shown, reference.at(at), in_step)
                nearest = min(nearest or found, found, key=len)
                if not found:
                    if step in sampled:
                        _count(counts, reference, at, shown)
                    counts["states"] += 1
                    counts["in step"] += in_step
                    break
            else:
                site = sites[step]
                if nearest and (own or origin[0] == function):
                    wrong += [f"line {site.line}, `{site.row.text}`: {nearest[0]}"] * bool(own)
    return wrong, counts


def _count(counts, reference, step, shown):
    site, found = reference.all_sites[step], {v.name: v for v in shown.frames[0][0].variables}
    for expected in reference.at(step).frames[0][0].variables:
        if expected.available:
            variable = found.get(expected.name)
            has_value = bool(variable) and variable.available and variable.whole >= expected.whole
            kinds = ["in scope"] + ["live"] * reference.is_live(
                site.function, site.row.id, expected.where
            )
            for kind in kinds:
                counts[kind] += 1
                counts[f"{kind} with a value"] += has_value
            if variable and not has_value and "live" in kinds:
                counts[f"why: {variable.text.rpartition('<')[2].partition('>')[0][:70]}"] += 1


def summary(counts):
    def share(kind):
        percent = 100 * counts[f"{kind} with a value"] / (counts[kind] or 1)
        return f"{percent:.1f}% of {counts[kind]} {kind}"

    states = f"{counts['states']} states ({counts['in step']} visit by visit)"
    return f"{states}; {share('live')}, {share('in scope')}"


def _programs(name, seeds):
    from tests.generator.programs import generate

    if name in ("rx", "course"):
        return ((f"{name} {s}", generate(s, full=name == "rx"), "rx", b"") for s in seeds)
    path = Path(name)
    stdin = path.with_suffix(".in").read_bytes() if path.with_suffix(".in").exists() else b""
    language = {".c": "c", ".cpp": "c++"}.get(path.suffix, "rx")
    return [(name, path.read_text(), language, stdin)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", help="files, or `rx` or `course` for generated ones")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--stages", default="gc-safepoints,asm")
    parser.add_argument("--options", default="{}", help="as JSON")
    parser.add_argument("--reasons", action="store_true")
    arguments = parser.parse_args()
    options = msgspec.json.decode(arguments.options, type=Options)
    seeds = range(arguments.first, arguments.first + arguments.count)
    totals, failed = defaultdict(Counter), False
    for name, source, language, stdin in (
        p for n in arguments.programs for p in _programs(n, seeds)
    ):
        compilation = compile(source, options, language=language, llvm_passes=False)
        keys = {stage.key for stage in compilation.trace.manifest.stages}
        if not compilation.ok or compilation.trace.manifest.lane != options.lane:
            continue
        reference = Reference(source, options, language, stdin)
        for key in filter(keys.__contains__, arguments.stages.split(",")):
            stage = Stage(source, options, key, language, stdin, compilation)
            wrong, counts = compare(reference, stage)
            totals[language, key] += counts
            failed |= bool(wrong)
            for line in wrong[:3]:
                print(f"{name} at {key} ({len(wrong)}): {line[:600]}", flush=True)
    for (language, key), counts in totals.items():
        print(f"{language} at {key}: {summary(counts)}")
        for reason, count in counts.most_common() if arguments.reasons else ():
            if reason.startswith("why") and count * 200 > counts["live"]:
                print(f"    {count} {reason}")
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
