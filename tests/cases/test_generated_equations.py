"""Orders, conservation and stability of typed equations that are drawn from seeds.

WEFT_SEEDS=100:400 tries those in place of the usual few."""

import os

import numpy as np
import pytest
import random_edges as edges
from pytest import approx
from random_systems import (
    closed_mixture,
    layered_solution,
    manufactured_transport,
    manufactured_waves,
    rough_waves,
    water_table,
)

SEEDS = range(*map(int, os.environ.get("WEFT_SEEDS", "0:1").split(":")))


def assert_converges(weft, drawn):
    """A part of the error may happen to be small on a coarse grid, so a finer one may be needed."""
    fine, lagging = weft.run(drawn.case), list(drawn.fields)
    for cells in (48, 96, 192):
        coarse, fine = fine, weft.run(drawn.case, f"grid.points={drawn.box.points(cells)}")
        for name in lagging.copy():
            order = drawn.order - drawn.lags.get(name, 0)
            before, error = (r.error(name, "l2") / drawn.units.get(name, 1) for r in (coarse, fine))
            assert error < 3 * (7 / cells) ** order, name
            if np.log2(before / error) >= order - 0.5 or error <= 0.1 / cells**order:
                lagging.remove(name)
        if not lagging:
            return
    pytest.fail(f"{lagging} converge too slowly")


def assert_keeps_its_totals(result):
    for name in ("total_a", "total_b"):
        assert result.series[name] == approx(result.last[name], rel=1e-12)


@pytest.mark.slow
def test_noise_is_the_same_in_every_kernel_where_a_coordinate_is_zero(weft):
    assert_keeps_its_totals(weft.run(closed_mixture(87).case))


@pytest.mark.slow
def test_a_drift_down_a_field_under_a_rough_tensor_stays_bounded(weft):
    assert weft.run(closed_mixture(428).case).series["square_b"].max() < 1.2


def test_nothing_leaks_through_the_axis_of_a_short_radius(weft):
    assert np.ptp(weft.run(edges.closed_axis(8)[0]).series["total"]) < 1e-12


@pytest.mark.slow
def test_a_ball_keeps_the_order_at_its_centre(weft):
    assert_converges(weft, edges.manufactured_axis(13))


def test_a_given_slope_adds_no_energy_to_dispersive_waves(weft):
    assert np.diff(weft.run(edges.free_dispersion(34)).series["square"]).max() < 0


def test_the_step_allows_for_a_hall_term_that_jumps(weft):
    assert np.diff(weft.run(edges.closed_hall(355)).series["square"]).max() < 0


def test_the_step_allows_for_the_mode_that_a_free_end_binds(weft):
    kinetic = weft.run(rough_waves(912).case).series["kinetic"]
    assert kinetic.max() == kinetic[0]


@pytest.mark.parametrize("seed", SEEDS)
class TestRandom:
    @pytest.mark.slow
    def test_transport_keeps_its_order(self, weft, seed):
        assert_converges(weft, manufactured_transport(seed))

    @pytest.mark.slow
    def test_waves_keep_their_order(self, weft, seed):
        assert_converges(weft, manufactured_waves(seed))

    def test_a_closed_mixture_keeps_its_totals(self, weft, seed):
        case = closed_mixture(seed).case
        result = weft.run(case)
        assert_keeps_its_totals(result)
        assert np.diff(result.series["square_a"]).max() < 1e-14
        assert result.series["square_b"].max() < 10 * result.series["square_b"][0]
        assert weft.run(case, ranks=2 + seed % 2).last == approx(result.last, rel=1e-9)

    def test_a_balance_with_gravity_stays_at_rest(self, weft, seed):
        case = water_table(seed)
        # A smooth coefficient that the grid resolves leaves a truncation error.
        bound = 0.02 if "tanh" in case else 1e-4 if "sin(p)" in case else 1e-9
        assert weft.run(case).error("p", "linf") < bound

    @pytest.mark.slow
    def test_layers_and_potentials_keep_totals_and_balances(self, weft, seed):
        case = layered_solution(seed, weft.folder)
        result = weft.run(case)
        assert_keeps_its_totals(result)
        assert np.diff(result.series["square_a"]).max() < 1e-14
        assert result.series["square_b"].max() < 100 * result.series["square_b"][0]
        assert max(result.error(name, "linf") for name in "cp") < 1e-9
        assert weft.run(case, ranks=2 + seed % 2).last == approx(result.last, rel=1e-9, abs=1e-9)

    def test_rough_waves_gain_no_energy(self, weft, seed):
        kinetic = weft.run(rough_waves(seed).case).series["kinetic"]
        assert kinetic.max() < 1.05 * kinetic[0]  # All of the energy is kinetic at first.

    @pytest.mark.slow
    def test_an_axis_keeps_the_order(self, weft, seed):
        assert_converges(weft, edges.manufactured_axis(seed))

    def test_an_axis_keeps_totals_and_adds_no_energy(self, weft, seed):
        case, kind = edges.closed_axis(seed)
        series = weft.run(case).series
        # A displacement grows with time, and so does the round-off in its differences.
        assert np.ptp(series["total"]) < (1e-9 if kind == "second order" else 1e-12)
        if kind == "diffusion":
            assert np.diff(series["square"]).max() < 1e-14
        elif kind != "drift":  # At first the square is all of a wave's energy.
            assert series["square"].max() < 1.05 * series["square"][0]

    def test_sources_add_their_totals_and_moments(self, weft, seed):
        case, moments = edges.multipoles(seed)
        series = weft.run(case).series
        for n, moment in enumerate(moments):
            assert series[f"total_{n}"][1:] == approx(float(n == 0), abs=1e-8), n
            assert series[f"moment_{n}"][1] == approx(moment, rel=1e-8), n

    def test_a_source_and_a_receiver_may_change_places(self, weft, seed):
        series = weft.run(edges.exchanged_sources(seed)).series
        assert series["size"].max() > 0
        assert series["there"] == approx(series["back"], abs=1e-9 * series["size"].max())

    @pytest.mark.slow
    def test_a_hall_term_keeps_the_order(self, weft, seed):
        assert_converges(weft, edges.manufactured_hall(seed))

    @pytest.mark.slow
    def test_a_hall_term_keeps_totals_and_adds_no_energy(self, weft, seed):
        series = weft.run(edges.closed_hall(seed)).series
        assert np.ptp(series["total"]) < 1e-12
        assert np.diff(series["square"]).max() < 1e-14

    @pytest.mark.slow
    def test_dispersion_keeps_its_order(self, weft, seed):
        assert_converges(weft, edges.manufactured_dispersion(seed))

    def test_dispersion_adds_no_energy(self, weft, seed):
        square = weft.run(edges.free_dispersion(seed)).series["square"]
        assert np.diff(square).max() < 1e-9 * square[0]
