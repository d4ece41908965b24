"""A function is found by the names that people give it."""

import pytest

from app.rendering.names import find_function
from compiler.support.diagnostics import UsageError

LIBRARY = ["_ZNSt3__13maxIiEET_S1_S1_", "Vec<i32>.push"]
SYMBOLS = [
    "main",
    "_ZN1m5twiceEi",
    "_ZN1m5twiceEii",
    "_ZNK2Sq4areaEv",
    "_Z3maxIiET_S0_S0_",
    "_ZN12_GLOBAL__N_16hiddenEv",
    "_ZN2SqC1Ev",
    "_ZN2SqC2Ev",
    "Disc.Shape.area",
    "id<Vec<i32>>",
    *LIBRARY,
]


@pytest.mark.parametrize(
    ("wanted", "symbol"),
    [
        ("_ZN1m5twiceEi", "_ZN1m5twiceEi"),
        ("m::twice(int)", "_ZN1m5twiceEi"),
        ("twice(int,int)", "_ZN1m5twiceEii"),
        ("Sq::area", "_ZNK2Sq4areaEv"),
        ("Sq::area()", "_ZNK2Sq4areaEv"),
        ("max", "_Z3maxIiET_S0_S0_"),
        ("std::max", LIBRARY[0]),
        ("hidden", "_ZN12_GLOBAL__N_16hiddenEv"),
        ("Sq::Sq() #2", "_ZN2SqC2Ev"),
        ("Disc::area", "Disc.Shape.area"),
        ("id", "id<Vec<i32>>"),
        ("Vec::push", "Vec<i32>.push"),
    ],
)
def test_a_name_leads_to_its_symbol(wanted, symbol):
    assert find_function(wanted, SYMBOLS, LIBRARY) == symbol


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("twice", "`twice` could be any of: m::twice(int), m::twice(int, int)"),
        ("area", "`area` could be any of: Sq::area() const, Disc.Shape.area"),
        ("twice(long)", "no function `twice(long)`; this program has: main, m::twice(int), "),
        ("n::twice", "no function `n::twice`"),
        ("id<u8>", "no function `id<u8>`"),
    ],
)
def test_a_name_that_fits_none_or_several_is_refused(wanted, message):
    with pytest.raises(UsageError) as refusal:
        find_function(wanted, SYMBOLS, LIBRARY)
    assert message in str(refusal.value)
    assert "push" not in str(refusal.value)
