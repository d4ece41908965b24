"""A few steps of each fuzzer that needs no server, without atheris."""

import random

import pytest

from tests.fuzz import assembly, ir, logs, rx


@pytest.mark.parametrize(
    ("fuzzer", "count"),
    [(rx, 40), (ir, 150), (assembly, 400), (logs, 100)],
    ids=["rx", "ir", "assembly", "logs"],
)
def test_damaged_text_is_read_or_refused(fuzzer, count):
    rng, seeds = random.Random(0), fuzzer.seeds()
    mutate = fuzzer.mutator(seeds)
    for _ in range(count):
        fuzzer.check(mutate(rng.choice(seeds), rng))
