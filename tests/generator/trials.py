"""Runs a program in one configuration, against the interpreter on its unoptimised IR."""

import json
import random
import re
from typing import NamedTuple, get_args

import msgspec

import compiler
from compiler.pipeline import LEVELS, PASSES
from compiler.support.limits import Limits
from compiler.support.options import Allocator, Options, PhiStyle, RunOptions

LIMITS = Limits(run_seconds=60)


class Behaviour(NamedTuple):
    outcome: str
    status: int
    stdout: str
    stderr: str | None  # None where any text will do


class Setup(msgspec.Struct, frozen=True):
    options: Options
    run: RunOptions

    def text(self):
        """Only what differs from the defaults, as JSON that `parse` reads."""
        defaults = msgspec.to_builtins(Setup(Options(), RunOptions()))
        changed = {
            part: {key: value for key, value in values.items() if value != defaults[part][key]}
            for part, values in msgspec.to_builtins(self).items()
        }
        return msgspec.json.encode(changed).decode()

    @classmethod
    def parse(cls, text):
        return msgspec.json.decode(text, type=cls)


def header(source, name):
    found = re.search(rf"^// {name}: ?(.*)$", source, re.MULTILINE)
    return found[1] if found else ""


def behaviour(source, setup, limits=LIMITS):
    """Raises whatever stopped the compiler."""
    lower = setup.run.engine != "interp"
    compilation = compiler.compile(source, setup.options, limits=limits, trace=False, lower=lower)
    result = compilation.check().run(header(source, "input").encode(), setup.run)
    return Behaviour(result.outcome, result.exit_code, result.stdout, result.stderr)


def reference(source, limits=LIMITS):
    return behaviour(source, Setup(Options(opt=0), RunOptions(engine="interp")), limits)


def _passes(rng):
    names, standard = sorted(PASSES), list(LEVELS[2])
    return rng.choice(
        [
            None,
            None,
            tuple(name for name in standard if rng.random() < 0.8),
            tuple(name for name in standard if name != "inline"),
            tuple(rng.choices(names, k=rng.randint(0, 12))),
            ("sroa", "mem2reg")["sroa" not in names :] + tuple(rng.choices(names, k=14)),
        ]
    )


def random_setup(seed, *, may_fault, target=None):
    rng = random.Random(f"setup {seed}")
    drawn = rng.choice(["riscv64", "riscv64", "riscv32", "x86_64"])
    target = target or drawn
    options = Options(
        target=target,
        opt=rng.choice([2, 2, 2, 2, 2, 2, 1, 0]),
        passes=_passes(rng),
        regalloc=rng.choice([*get_args(Allocator), "linear-scan", "graph-coloring"]),
        registers=rng.choice([None, None, 3, 4, 6, rng.randint(3, 20)]),
        phi=rng.choice(get_args(PhiStyle)),
        unchecked=not may_fault and rng.random() < 0.4,
        no_swar=rng.random() < 0.15,
        gc_loop_interval=rng.choice([1, 3, 1024]),
        verify=True,
    )
    engine = rng.choice(["sim", "native"]) if target == "x86_64" else "sim"
    return Setup(options, RunOptions(engine=engine, gc_stress=True))


def discrepancy(source, setup, expected, limits=LIMITS):
    """None if all is well. Otherwise a kind of failure that survives shrinking, and its details."""
    try:
        actual = behaviour(source, setup, limits)
    except Exception as error:
        stage = re.match(r"`([\w-]+)", str(error))
        return f"crash in {stage[1] if stage else type(error).__name__}", str(error)
    if expected.stderr is None and actual[:3] == expected[:3]:
        return None
    return None if actual == expected else ("wrong result", f"expected {expected}\ngot {actual}")


def as_case(source, setup, expected=None):
    """The program with how to run it and what to expect: last, so that its lines stay put."""
    expected = expected or reference(source)
    return f"{source}\n// setup: {setup.text()}\n// expect: {json.dumps(expected)}\n"


def replay(case):
    expected = Behaviour(*json.loads(header(case, "expect")))
    return discrepancy(case, Setup.parse(header(case, "setup")), expected)
