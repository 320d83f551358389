"""Every example runs, and gives the values that its comments quote."""

import tomllib

import numpy as np
import pytest
from program import ROOT, example
from pytest import approx
from systems import fields

NAMES = sorted(path.parent.name for path in ROOT.glob("examples/*/*.toml"))


def run_in_full(weft, name, *settings):
    return weft.run(example(name), *settings, timeout=3600)


def small_size(tables):
    if "grid" in tables:
        return f"grid.points={[min(points, 40) for points in tables['grid']['points']]}"
    if tables["solver"] == "compressible":
        return f"mesh.order={tables['mesh']['order']}"
    is_3d = len(tables["mesh"].get("min", [])) == 3
    return f"mesh.order={4 if is_3d else 6}"  # Those whose kernels the other tests compile.


@pytest.mark.parametrize("name", NAMES)
def test_an_example_passes_its_check_and_steps(weft, name):
    assert name in weft("new").stdout
    weft("new", name)
    case = weft.folder / f"{name}.toml"
    tables = tomllib.loads(case.read_text())
    size = small_size(tables)
    weft("check", case, "--set", size)
    if tables["time"].get("steady"):
        return  # Each of those runs in full below.
    result = weft.run(case, size, "time.steps=5")
    assert (result.summary["status"], result.summary["steps"]) == ("finished", 5)
    assert np.isfinite(result.series.tolist()).all()


@pytest.mark.parametrize("cells", [16, pytest.param(64, marks=pytest.mark.slow)])
def test_the_universe_grows_until_today(weft, cells):
    assert "universe" in weft("new").stdout
    assert "weft run universe.ini" in weft("new", "universe").stdout
    folder = weft.run(weft.folder / "universe.ini", f"Ngrid={cells}").folder
    early, today = (np.loadtxt(folder / f"pk{number:03}_delta.dat")[0, 1] for number in (1, 4))
    # Linear theory, from redshift 10.
    assert np.sqrt(today / early) == approx(8.64, rel=0.03)
    assert (folder / "density.png").exists()


def test_cavity_against_ghia(weft):
    last = run_in_full(weft, "cavity").last
    found = [last["u_centre"], last["u_lowest"], last["v_lowest"]]
    assert found == approx([-0.06080, -0.38289, -0.51550], abs=0.015)


@pytest.mark.parametrize("order", [7, 8])
def test_heated_cavity_against_converged_codes(weft, order):
    last = run_in_full(weft, "heated-cavity", f"mesh.order={order}").last
    assert last["nusselt"] == approx(4.5216, rel=1e-4)


def test_the_cylinders_mode_is_neutral_at_the_onset_of_shedding(weft):
    result = run_in_full(weft, "cylinder-mode", "mesh.order=4", "stability.adjoint=false")
    assert result.summary["eigenvalues"] == [approx([0, 0.735], abs=5e-3)]


def test_the_wall_resolved_airfoil(weft):
    last = run_in_full(weft, "wall-resolved-airfoil", "mesh.order=4").last
    assert last["drag"] == approx(0.0522, rel=5e-3)
    assert last["y_plus"] < 0.2


def test_orr_sommerfeld_against_linear_theory(weft):
    growth = run_in_full(weft, "orr-sommerfeld").last["growth_rate"]
    assert growth == approx(0.0022349756, rel=1e-4)


@pytest.mark.slow
def test_turbulent_channel_against_moser_kim_and_mansour(weft):
    series = run_in_full(weft, "turbulent-channel").series
    assert series["Re_tau"][series["time"] > 80].mean() == approx(178.1, rel=0.03)


def test_steady_cylinder_against_schaefer_and_turek(weft):
    last = run_in_full(weft, "cylinder", "define.peak=0.3", "time.end=10").last
    assert last["drag"] == approx(5.579535, rel=2e-4)
    assert last["lift"] == approx(0.010619, rel=5e-3)
    assert last["pressure_drop"] == approx(0.117520, rel=5e-4)


@pytest.mark.parametrize(("order", "end"), [(6, 7), (7, 10)])
@pytest.mark.slow
def test_shedding_cylinder_against_schaefer_and_turek(weft, order, end):
    series = run_in_full(weft, "cylinder", f"mesh.order={order}", f"time.end={end}").series
    series = series[series["time"] > 0.8 * end]
    lift = series["lift"]
    peaks = series["time"][1:-1][(lift[1:-1] > lift[:-2]) & (lift[1:-1] > lift[2:])]
    assert 0.1 / np.diff(peaks).mean() == approx(0.3018, rel=5e-3)
    assert series["drag"].max() == approx(3.2274, rel=5e-3)
    assert lift.max() == approx(0.9866, rel=1.5e-2)


def wall(result, name):
    return np.genfromtxt(result.folder / f"surfaces/{name}.csv", delimiter=",", names=True)


@pytest.mark.slow
def test_airfoil_against_di_ilio_and_its_own_wall(weft):
    result = run_in_full(weft, "airfoil")
    assert result.last["drag"] == approx(0.119, abs=1e-3)
    rows = wall(result, "xmin")
    along = np.append(rows, rows[:1])
    dx, dy = (np.diff(along[axis]) for axis in "xy")
    cp, cf = ((along[name][1:] + along[name][:-1]) / 2 for name in ("Cp", "Cf"))
    assert -cp @ dy == approx(result.last["form_drag"], rel=0.01)
    assert cf @ abs(dx) - cp @ dy == approx(result.last["drag"], rel=0.01)


@pytest.mark.slow
def test_heated_block_against_the_balance_of_heat(weft):
    last = run_in_full(weft, "heated-block").last
    assert last["warming"] == approx(2.3923, rel=2e-3)
    assert last["through_faces"] == approx(400, rel=0.04)  # The slope is singular at its corners.


def test_artery_against_its_circuit(weft):
    series = run_in_full(weft, "artery").series
    beat = np.linspace(4, 4.8, 800, endpoint=False)
    pressure, left, right = (
        np.interp(beat, series["time"], series[name]).mean()
        for name in ("pressure", "to_left", "to_right")
    )
    assert [left, right] == approx(0.06 * 0.006 * np.array([0.6, 0.4]), rel=1e-3)
    assert pressure == approx(0.06 * 0.006 * 3e7 * (10 / 9) / 133.322, rel=1e-3)


@pytest.mark.slow
def test_vortex_breakdown_against_nek5000(weft):
    folder = run_in_full(weft, "vortex-breakdown").folder
    speed = np.loadtxt(folder / "probes.csv", delimiter=",", skiprows=1)[-1, 3:-1]
    turns = (np.flatnonzero(speed[1:] * speed[:-1] < 0) + 1.5) / 200
    assert turns == approx([0.420, 0.775, 0.955, 1.117], abs=0.01)


@pytest.mark.slow
def test_recycled_pipe_against_hagen_and_poiseuille(weft):
    last = run_in_full(weft, "recycled-pipe").last
    assert last == approx({"centre_speed": 2, "friction_factor": 64 / 50}, rel=1e-4)


@pytest.mark.parametrize(("name", "u", "p"), [("ethier", 1e-7, 2e-6), ("kovasznay", 1e-8, 4e-7)])
def test_an_example_reaches_its_exact_solution(weft, name, u, p):
    result = run_in_full(weft, name)
    assert result.error("u") < u
    assert result.error("p") < p


def test_a_sliver_of_a_last_step_does_not_spoil_the_pressure(weft):
    result = run_in_full(weft, "kovasznay", "initial.u=wake", "time.end=0.300003")
    assert result.summary["time"] == approx(0.300003, abs=1e-14)
    assert result.error("p") < 1e-6


@pytest.mark.slow
def test_taylor_green_against_the_spectral_run(weft):
    series = run_in_full(weft, "taylor-green").series
    energy = np.interp([0, 1, 2, 3], series["time"], series["energy"])
    assert energy == approx([0.125, 0.124515267, 0.123916766, 0.123023879], abs=2.5e-6)
    enstrophy = np.interp([1, 2, 3], series["time"], series["enstrophy"])
    assert enstrophy[:2] == approx([0.41505496, 0.56604779], rel=3e-5)
    assert enstrophy[2] == approx(0.90120812, rel=4e-3)


def test_sine_wave_has_its_stencils_error(weft):
    lag = (2 * np.pi / 64) ** 4 / 30 * 2 * np.pi * 2.25
    assert run_in_full(weft, "sine-wave").error("f") == approx(lag, rel=0.01)


def test_outlet_against_smith_and_hutton(weft):
    flanks = [f"monitors.outlet_{i}=at(phi, [0.{i}, 0])" for i in (3, 7)]
    last = run_in_full(weft, "smith-hutton", *flanks).last
    profile = [last[f"outlet_{i}"] for i in range(3, 8)]
    assert profile == approx([1.985, 1.841, 0.951, 0.154, 0.001], abs=0.03)
    assert last["net_outflow"] == approx(0, abs=5e-3)


def test_inviscid_vortex_comes_back_unchanged(weft):
    result = run_in_full(weft, "inviscid-vortex")
    assert result.error("rho") < 1e-4
    assert result.series["mass"] == approx(result.series["mass"][0], rel=1e-12)


def test_inviscid_vortex_converges(weft):
    short = ("grid.accuracy=4", "time.end=1", "time.step=0.005", "output.fields=false")
    coarse, fine = (
        run_in_full(weft, "inviscid-vortex", f"grid.points=[{n}, {n}]", *short) for n in (102, 204)
    )
    assert np.log2(coarse.error("rho", "l2") / fine.error("rho", "l2")) > 3.7


def cooled_slab(half_width, place):
    """The share of its heat left after 300 s, at `place` half widths from the middle."""
    biot, fourier = 800 * half_width / 40, 40 / (7800 * 460) * 300 / half_width**2
    roots = turns = np.pi * np.arange(20)
    for _ in range(100):
        roots = turns + np.arctan2(biot, roots)
    weights = 4 * np.sin(roots) / (2 * roots + np.sin(2 * roots))
    return np.sum(weights * np.cos(roots * place) * np.exp(-(roots**2) * fourier))


def test_heat_against_the_fourier_series(weft):
    last = run_in_full(weft, "heat").last
    exact = [330 + 770 * cooled_slab(0.15, at) * cooled_slab(0.1, at) ** 2 for at in (0, 1)]
    assert [last["centre"], last["corner"]] == approx(exact, abs=0.01)


@pytest.mark.parametrize(("accuracy", "ripple"), [(2, 5e-4), (6, 1e-3)])
def test_shock_tube_against_the_exact_solution_and_without_oscillation(weft, accuracy, ripple):
    result = run_in_full(weft, "shock-tube", f"grid.accuracy={accuracy}")
    assert result.last["contact_pressure"] == approx(0.30313, abs=3e-4)
    assert result.last["contact_speed"] == approx(0.92745, abs=1e-3)
    assert result.error("rho", "l2") < 0.012
    # The exact density and pressure only fall from left to right.
    for name in ("rho", "p"):
        values = fields(result)[name]
        assert (values - np.minimum.accumulate(values)).max() < ripple, name


@pytest.mark.slow
def test_shallow_water_against_the_basins_modes(weft):
    series = run_in_full(weft, "shallow-water").series
    for name in ("volume", "energy"):
        assert series[name] == approx(series[name][0], rel=2e-3), name

    # A low hump is linear, and its cosine transform is a Gaussian.
    series = run_in_full(weft, "shallow-water", "define.height=1e-6").series
    kx, ky = np.meshgrid(np.pi / 12 * np.arange(90), np.pi / 8 * np.arange(60))
    k = np.hypot(kx, ky)
    weights = np.pi * 0.5**2 * np.exp(-((0.5 * k) ** 2) / 4) * np.cos(4 * kx) * np.cos(3 * ky) ** 2
    weights *= (1 + (kx > 0)) * (1 + (ky > 0)) / (12 * 8)
    exact = [np.sum(weights * np.cos(np.sqrt(9.81) * k * time)) for time in series["time"]]
    assert series["gauge"] / 1e-6 == approx(exact, abs=5e-4)


def test_layered_mediums_direct_wave_against_greens_function(weft):
    series = run_in_full(weft, "layered-medium").series
    series = series[series["time"] < 0.3]  # The surface's echo comes later.
    stretch = np.linspace(0, 3, 3001)[:, None]
    phase = (np.pi * 12 * (series["time"] - 0.2 / 1.5 * np.cosh(stretch) - 1.5 / 12)) ** 2
    ricker = (1 - 2 * phase) * np.exp(-phase)
    exact = (ricker[1:] + ricker[:-1]).sum(axis=0) / 2 * 1e-3 / (2 * np.pi)
    assert series["near"] == approx(exact, abs=0.02 * exact.max())


def test_turing_pattern_has_the_unstable_wavenumber(weft):
    last = run_in_full(weft, "turing-pattern").last
    assert last["contrast"] > 1
    assert last["average"] == approx(4.5, rel=2e-3)
    assert last["wavenumber"] == approx(0.89, rel=0.15)


@pytest.mark.parametrize(("form", "gain"), [([], 16), (["flux.volume=weak"], 2**3.8)])
def test_gas_vortex_converges(weft, form, gain):
    coarse, fine = (
        run_in_full(weft, "gas-vortex", f"mesh.elements=[{n},{n}]", *form) for n in (24, 48)
    )
    assert coarse.error("rho", "l2") > gain * fine.error("rho", "l2")
    for name in ("mass", "total_energy"):
        assert fine.series[name] == approx(fine.last[name], rel=1e-12)


def test_sod_against_the_exact_riemann_solution(weft):
    exact = {"p_star": 0.30313, "u_star": 0.92745, "rho_left": 0.42632, "rho_right": 0.26557}
    result = weft.run(
        example("sod"), "monitors.mass=mean(rho)", "monitors.ahead=at(rho, [0.88, 0])"
    )
    assert result.last == approx(exact | {"mass": 0.5625, "ahead": 0.125}, rel=0.005)
    assert result.series["mass"] == approx(result.last["mass"], rel=1e-12)


@pytest.mark.slow
def test_kelvin_helmholtz_mixes_and_produces_entropy(weft):
    series = run_in_full(weft, "kelvin-helmholtz").series
    assert series["mixing"].max() > 2 * series["mixing"][0]
    assert np.diff(series["entropy"]).min() > -1e-12


@pytest.mark.parametrize("order", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_forward_step_reaches_the_pitot_pressure(weft, order):
    last = run_in_full(weft, "forward-step", f"mesh.order={order}").last
    assert last["pitot"] == approx(12.06, rel=0.02)
