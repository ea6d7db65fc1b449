"""The hybrid curve against the values that its published function gives."""

import math

import numpy as np
import pytest

from ebbscope.models.curves.hybrid import exponential_part, power_law_part, retention

REFERENCE = {
    0: 1,
    1 / 12: 0.9965160584564108,
    1: 0.9576889649905513,
    6: 0.7644852005691842,
    12: 0.5830177624554892,
    24: 0.3438966638612363,
    48: 0.1374843859853356,
    72: 0.07861024500854964,
    96: 0.06586934038852145,
    120: 0.06686019264908936,
    144: 0.07153594732844375,
    168: 0.07692307692307693,
    336: 0.05447347107028433,
    720: 0.03724194613619293,
    2160: 0.021511595185875906,
    8760: 0.010683736294369339,
}


def test_it_matches_the_reference_table():
    assert retention(np.array(list(REFERENCE))).tolist() == pytest.approx(list(REFERENCE.values()), rel=1e-13)


def test_it_dips_then_rises_until_the_blend_ends():
    hours = np.arange(100_000) / 100
    values = retention(hours)
    dip, corner = np.flatnonzero(np.diff(np.diff(values) > 0)) + 1
    assert (hours[dip], hours[corner]) == (103.51, 168)
    assert (values[dip], values[corner]) == pytest.approx((0.0654107, 1 / 13), abs=1e-7)


@pytest.mark.parametrize("curve", [retention, exponential_part, power_law_part])
def test_negative_hours_count_as_none(curve):
    assert curve(np.array([-0.5, -1, -1e9])).tolist() == [1, 1, 1]


def test_each_parameter_shapes_its_part():
    hours = np.array([3.0])
    assert exponential_part(hours, 6) == pytest.approx(math.exp(-0.5))
    assert power_law_part(hours, 2) == pytest.approx(1 / 16)
    assert retention(hours, 6, 12, 2) == pytest.approx(0.75 * math.exp(-0.5) + 0.25 / 16)
