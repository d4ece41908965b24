"""Fuzzes the reader of logs: `python -m tests.fuzz.log_reader -max_total_time=600`.

Any text must give a diagnostic, or stages whose ids are distinct and whose edges lead to blocks.
"""

import random
import sys

import atheris

with atheris.instrument_imports(include=["compiler.llvm.logs", "compiler.frontend.dump"]):
    from compiler import compile
from tests.compiler.llvm.logs.damage import check_log, damaged, seeds

SEEDS = seeds()


def mutate(data, max_size, seed):
    """Mostly by whole lines and words, since changed bytes seldom get past the headings."""
    rng = random.Random(seed)
    if rng.random() < 0.15:
        return atheris.Mutate(data, len(data) + 64)[:max_size]
    fresh = len(data) < 200 or rng.random() < 0.2
    text = rng.choice(SEEDS) if fresh else data.decode(errors="replace")
    return damaged(text, rng).encode()[:max_size]


if __name__ == "__main__":
    compile(SEEDS[0]).check()
    atheris.Setup([*sys.argv, "-len_control=0", "-max_len=60000"], check_log, custom_mutator=mutate)
    atheris.Fuzz()
