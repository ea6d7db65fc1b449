"""The monthly staircase."""

import numpy as np
import pytest

from ebbscope.models.curves import staircase


def test_periods_are_cut_towards_zero():
    elapsed = np.array([-60, -59, -30, -29, 0, 29, 30, 95])
    assert staircase.whole_periods(elapsed, 30).tolist() == [-2, -1, -1, 0, 0, 0, 1, 3]


def test_a_missing_factor_gives_no_value_even_after_no_period():
    values = staircase.value(np.array([0.8, 0.8]), np.array([np.nan, 0.0]), np.array([0, 0]))
    assert values.tolist() == pytest.approx([np.nan, 0.8], nan_ok=True)


def test_the_first_step_below_is_exact_where_a_step_lands_on_the_threshold():
    factor = np.repeat([0.5, 0.8, 0.95, 0.9635], 12)
    start = 0.3 / factor ** np.tile(np.arange(-2, 10), 4)
    first = staircase.periods_until_below(0.3, start, factor)
    assert (staircase.value(start, factor, first) < 0.3).all()
    assert (staircase.value(start, factor, first - 1) >= 0.3).all()


def test_only_descending_stairs_get_below():
    first = staircase.periods_until_below(0.3, np.full(4, 0.8), np.array([0, 1, 1.1, np.nan]))
    assert first.tolist() == [1, np.inf, np.inf, np.inf]
