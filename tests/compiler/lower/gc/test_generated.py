"""Random programs with heap types, each under stress in every configuration."""

import re
from itertools import count

import pytest

from compiler.support.options import Options
from tests.compiler.lower.gc.support import CONFIGURATIONS, STRESS
from tests.generator.programs import generate
from tests.generator.trials import Setup, behaviour, reference

PROGRAMS = 4


@pytest.mark.parametrize("index", range(PROGRAMS))
def test_a_random_heap_program_under_stress(index):
    sources = map(generate, count(1000 * (index + 1)))
    source = next(
        text for text in sources if re.search(r"Vec::<|Box::<", text) and "String" in text
    )
    expected = reference(source)
    for configuration in CONFIGURATIONS:
        setup = Setup(Options(verify=True, **configuration), STRESS)
        assert behaviour(source, setup) == expected, configuration
