"""Holds the debugger's variables at some stage against those of the same program at -O0.

The reference is the front end's IR in the interpreter, where every variable is in memory. All the
variables of a state must agree with one step of it. That is the same visit of the row that this row
was first made from, if both run equally often; or else any step on the line that the debugger
shows. Only a row that a pass has moved, which is no place to stop, may match any of its function.
Memory that the reference has not written yet may hold anything.

    python -m tests.compiler.tools.debug.agreement rx shapes --options '{"target": "riscv32"}'
"""

import argparse
import random
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import msgspec

from compiler import Options, compile
from compiler.execute.supervisor import Transcript
from compiler.frontend.variables import Scalar
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.support.limits import DEFAULT_LIMITS
from compiler.tools.debug.ir_run import IrRun
from compiler.tools.debug.machine_run import MachineRun
from compiler.tools.debug.variables import Frame, find_variables
from compiler.tools.debug.variables.describe import _variable
from compiler.tools.debug.variables.reading import Reader

FRAMES = 64
LONGEST = 60_000  # steps of the reference
_FURTHEST = 4096  # bytes of one write that are compared
_PASSIVE = ("phi", "alloca")
_MOST_WRONG = 3  # each costs a search of the whole function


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
        frames = [Frame(c.site.function, c.site.row.id, self._state(c, step)) for c in calls]
        return self.variables.describe(frames, most)

    def _state(self, call, step):
        return call

    def sites(self):
        recording, steps, segment = self.run.recording, [], 0
        while len(steps) < self.length:
            steps += recording.tape(segment).sites
            segment += 1
        return [self.run.sites[index] for index in steps[: self.length]]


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
        self.visits, self.in_function, self.on = (defaultdict(list) for _ in range(3))
        self.all_sites = self.sites()
        for step, site in enumerate(self.all_sites):
            self.visits[site.function, site.row.id].append(step)
            self.in_function[site.function].append(step)
            self.on[site.function, site.line].append(step)
        self.is_live, self._first_writes = cache(self._is_live), cache(self._first_writes)
        self.numbers = cache(self._numbers)

    def _numbers(self, step):
        """Only the innermost frame's, which are quick to read and rule out most steps."""
        (call,) = self.run.moment(step, 1).activations
        point = self.variables._locate(call.site.function, call.site.row.id, False).point
        reader = Reader(self._state(call, step), self.variables._program)
        bindings = point.scopes[0].bindings if point else ()
        return [_variable(reader, b, str) for b in bindings if isinstance(b.declared.type, Scalar)]

    def _state(self, call, step):
        def read(address, size):
            life = self.run.recording.memory._life_at(address, step)
            if life and life.born:  # or else it is a global
                times, start = self._first_writes(life), address - life.base
                if times.get(start, step + 1) > step:
                    return None
            return call.read(address, size)

        return SimpleNamespace(read=read, symbol=call.symbol, value=call.value)

    def _first_writes(self, life):
        memory = self.run.recording.memory
        return {
            address - life.base: memory._times[index]
            for index in reversed(life.writes)
            for address in memory._written(index)[:_FURTHEST]
        }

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
    # A copy that has moved may run where the reference does not, so equal counts are a chance.
    moved = {s.lineage[-1] for s in {id(s): s for s in sites}.values() if _has_moved(stage, s)}
    chosen = [
        (step, index, len(steps), origin)
        for (origin, *_), steps in visits.items()
        for index, step in enumerate(steps)
        if step in sampled or index in (0, 1, len(steps) - 1)
    ]
    wrong, counts, near = [], Counter(), 0
    for step, index, runs, origin in sorted(chosen):
        site, own, shown = sites[step], reference.visits.get(origin, []), stage.at(step)
        opcode, has_moved = site.row.opcode, _has_moved(stage, site)
        is_placed = own and reference.all_sites[own[0]].row.opcode == opcode not in _PASSIVE
        in_step = is_placed and len(own) == runs and reference.is_whole and stage.is_whole
        if in_step and origin not in moved and (stage.is_ir or opcode == "call"):
            tries = {"visit": [own[index]]}
        else:
            # Phis and slots have the variables of the row that follows them.
            later = (sites[each] for each in range(step, len(sites)))
            line = next((each.line for each in later if each.row.opcode not in _PASSIVE), 0)
            other = stage.variables.other_line(*site.lineage[0])
            function, line = shown.frames[0][0].function, other or line
            tries = {"line": reference.on[function, line] + ([] if other else own)}
            if (has_moved and not other) or not line:
                tries["function"] = reference.in_function[function]
        kind, at, found = _match(reference, shown, tries, near)
        if found:
            wrong.append(f"step {step}, line {site.line}, `{site.row.text}`: {found[0]}")
            if len(wrong) == _MOST_WRONG:
                break
        elif kind:
            near = at
            counts.update(["states", kind])
            if step in sampled:
                _count(counts, reference, at, shown)
    return wrong, counts


def _has_moved(stage, site):
    return stage.variables.has_moved(*site.lineage[0])


def _match(reference, shown, tries, near):
    """The kind of the nearest step that agrees, and that step; or else the fewest differences."""
    fewest = []
    steps = sorted(
        (abs(at - near), kind != "line", kind, at) for kind in tries for at in tries[kind]
    )
    for *_, kind, at in steps:
        found = [*_differences(shown.frames[0][0].variables, reference.numbers(at))]
        if not (found := found or _disagreement(shown, reference.at(at), kind == "visit")):
            return kind, at, []
        fewest = min(fewest or found, found, key=len)
    return "", None, fewest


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

    kinds = ", ".join(f"{counts[kind]} by {kind}" for kind in ("visit", "line", "function"))
    states = f"{counts['states']} states ({kinds})"
    return f"{states}; {share('live')}, {share('in scope')}"


def _programs(name, seeds):
    from tests.compiler.passes import random_c
    from tests.generator.programs import generate

    if name == "shapes":
        return ((f"{name} {s}", random_c.generate(s), "c", b"") for s in seeds)
    if name in ("rx", "course"):
        return ((f"{name} {s}", generate(s, full=name == "rx"), "rx", b"") for s in seeds)
    path = Path(name)
    stdin = path.with_suffix(".in").read_bytes() if path.with_suffix(".in").exists() else b""
    language = {".c": "c", ".cpp": "c++"}.get(path.suffix, "rx")
    return [(name, path.read_text(), language, stdin)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", help="files, or `rx`, `course` or `shapes`")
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
            if not counts["states"] and not wrong:
                print(f"{name} at {key}: prints nothing in {LONGEST} steps, so is not compared")
            for line in wrong:
                print(f"{name} at {key}: {line[:600]}", flush=True)
    for (language, key), counts in totals.items():
        print(f"{language} at {key}: {summary(counts)}")
        for reason, count in counts.most_common() if arguments.reasons else ():
            if reason.startswith("why") and count * 200 > counts["live"]:
                print(f"    {count} {reason}")
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
