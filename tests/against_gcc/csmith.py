"""Random C from Csmith. The seed also chooses its size, its features and our back end's options."""

import random
import subprocess
import tempfile
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from compiler.support.options import Allocator, PhiStyle
from tests.against_gcc.comparing import CONFIGURATIONS, Program, with_headers

HEADERS = Path("/usr/include/csmith")

# Csmith's own sizes give thousands of lines, so only some seeds have them.
_SMALL = "--max-funcs 3 --max-block-depth 3 --max-array-dim 2 --max-array-len-per-dim 5"
_DEEP = "--max-funcs 2 --max-block-depth 5 --max-block-size 3 --max-array-dim 2"
_PLAIN = "--max-funcs 4 --max-block-depth 4 --max-expr-complexity 4 --max-array-len-per-dim 4"
_FEWEST_LINES, _MOST_LINES = 150, 600


def has_floats(seed):
    return seed % 3 == 0


def is_full_sized(seed):
    return seed % 20 == 19


def generate(seed):
    """None if Csmith gives up, or writes too little or too much."""
    choose = random.Random(seed).choice
    flags = [
        "" if is_full_sized(seed) else choose([_SMALL, _DEEP, _PLAIN]),
        "--float" if has_floats(seed) else "",
        choose(["--volatiles", "--no-volatiles"]),
        choose(["--inline-function", "--no-inline-function"]),
    ]
    command = f"csmith --seed {seed} --no-argc --concise {' '.join(flags)}".split()
    with tempfile.TemporaryDirectory() as folder:  # it leaves a file where it runs
        made = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    lines = made.stdout.count("\n")
    if (
        made.returncode
        or lines < _FEWEST_LINES
        or (lines > _MOST_LINES and not is_full_sized(seed))
    ):
        return None
    return Program(with_headers(made.stdout, HEADERS), char_matters=False)  # it writes `int8_t`


def configurations(seed, plain=CONFIGURATIONS):
    rng = random.Random(f"options {seed}")

    def varied(options):
        options = replace(options, cflags="-w", verify=rng.random() < 0.1)
        if options.target == "x86_64":
            return options
        return replace(
            options,
            regalloc=rng.choice([*get_args(Allocator), "linear-scan", "graph-coloring"]),
            registers=rng.choice([None, None, None, rng.randint(3, 12)]),
            phi=rng.choice(get_args(PhiStyle)),
        )

    return [varied(options) for options in plain]
