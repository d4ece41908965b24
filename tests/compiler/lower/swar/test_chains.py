import pytest

from tests.compiler.lower.swar.chains import check_chain, options_for


@pytest.mark.parametrize("seed", range(20))
def test_a_chain_prints_what_the_interpreter_does(seed):
    check_chain(seed, **options_for(seed))
