"""Random programs with heap types, each under stress in every configuration."""

import pytest

from compiler.options import Options
from tests.gc.support import CONFIGURATIONS, STRESS
from tests.generator.programs import FLAVOURS, generate
from tests.generator.trials import Setup, behaviour, reference

SEEDS = [seed for seed in range(1004, 1020) if FLAVOURS[seed % len(FLAVOURS)] == "heap"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_heap_program_under_stress(seed):
    source = generate(seed)
    expected = reference(source)
    for configuration in CONFIGURATIONS:
        setup = Setup(Options(verify=True, **configuration), STRESS)
        assert behaviour(source, setup) == expected, configuration
