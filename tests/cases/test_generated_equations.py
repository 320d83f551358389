"""Orders, conservation and stability of typed equations that are drawn from seeds.

WEFT_SEEDS=100:400 tries those in place of the usual few."""

import os

import numpy as np
import pytest
from pytest import approx
from random_systems import closed_mixture, manufactured_transport, manufactured_waves, rough_waves

SEEDS = range(*map(int, os.environ.get("WEFT_SEEDS", "0:1").split(":")))


def assert_converges(weft, drawn):
    """A part of the error may happen to be small on a coarse grid, so a finer one may be needed."""
    fine, lagging = weft.run(drawn.case), drawn.fields
    for cells in (48, 96):
        coarse, fine = fine, weft.run(drawn.case, f"grid.points={drawn.box.points(cells)}")
        errors = {name: fine.error(name, "l2") for name in lagging}
        assert max(errors.values()) < 3 * (7 / cells) ** drawn.order
        lagging = [
            name
            for name, error in errors.items()
            if np.log2(coarse.error(name, "l2") / error) < drawn.order - 0.5
            and error > 0.1 / cells**drawn.order
        ]
        if not lagging:
            return
    pytest.fail(f"{lagging} converge too slowly")


def assert_keeps_its_totals(result):
    for name in ("total_a", "total_b"):
        assert result.series[name] == approx(result.last[name], rel=1e-12)


def test_noise_is_the_same_in_every_kernel_where_a_coordinate_is_zero(weft):
    assert_keeps_its_totals(weft.run(closed_mixture(87).case))


@pytest.mark.parametrize("seed", SEEDS)
class TestRandom:
    def test_transport_keeps_its_order(self, weft, seed):
        assert_converges(weft, manufactured_transport(seed))

    def test_waves_keep_their_order(self, weft, seed):
        assert_converges(weft, manufactured_waves(seed))

    def test_a_closed_mixture_keeps_its_totals(self, weft, seed):
        case = closed_mixture(seed).case
        result = weft.run(case)
        assert_keeps_its_totals(result)
        assert np.diff(result.series["square_a"]).max() < 1e-14
        assert weft.run(case, ranks=2 + seed % 2).last == approx(result.last, rel=1e-9)

    def test_rough_waves_gain_no_energy(self, weft, seed):
        kinetic = weft.run(rough_waves(seed).case).series["kinetic"]
        assert kinetic.max() < 1.05 * kinetic[0]  # All of the energy is kinetic at first.
