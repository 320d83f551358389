"""Expressions that are too long to be compiled in one piece."""

import numpy as np
import pytest
from flows import BENT_2D
from pytest import approx
from small import GRID
from systems import fields

MODES = range(1, 151)


def series(term):
    return " + ".join(term.format(k=k) for k in MODES)


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_a_long_series_drives_a_field_on_a_grid(weft, device):
    """It has more costly factors than a sweep has arrays."""
    rate = series("(1 + {k} * t) * sin({k} * x + y) / {k}")
    result = weft.run(GRID, f'equations=["dt(f) = {rate}"]', "initial.f=0", device=device)
    y, x = np.meshgrid(np.arange(20) / 20, np.arange(24) / 24, indexing="ij")
    exact = sum((0.05 + k * 0.05**2 / 2) * np.sin(k * x + y) / k for k in MODES)
    assert fields(result)["f"] == approx(exact, abs=1e-12)


def test_a_long_series_on_elements(weft):
    """Dirichlet's kernel has a closed form."""
    angle = "(1 + x / 4)"
    closed = f"sin({len(MODES)}.5 * {angle}) / (2 * sin({angle} / 2)) - 0.5"
    difference = f"{series('cos({k} * ' + angle + ')')} - ({closed})"
    result = weft.run(BENT_2D, f"monitors.off=maximum(abs({difference}))", "time.steps=0")
    assert result.last["off"] < 1e-11
