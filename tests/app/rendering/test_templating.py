"""The filters that every template has."""

import pytest

from app.rendering.templating import change


@pytest.mark.parametrize(
    ("now", "before", "shown"),
    [
        (50, 200, "−75.0%"),
        (5014, 5013, "+1"),
        (1234567, 0, "+1,234,567"),
        (0, 0, ""),
        (1, None, ""),
    ],
)
def test_a_change_is_a_percentage_where_it_can_be(now, before, shown):
    assert change(now, before) == shown
