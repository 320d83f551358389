"""How a universe evolves, against theory, on any ranks and through restarts."""

import h5py
import numpy as np
import pytest
from program import HOST_TRANSPORTS, Weft
from pytest import approx
from universes import (
    UNEVEN_RODS,
    background,
    lattice,
    particles,
    separation,
    snapshot,
    write_gadget,
    write_settings,
)

N, START = 16, 0.02
HUBBLE_LENGTH = 2997.92458

SETTINGS = {
    "boxsize": 100,
    "Ngrid": N,
    "initial redshift": 1 / START - 1,
    "Courant factor": 1000,
    "time step limit": 0.02,
    "generic file base": "run",
    "snapshot file base": "snap",
    "snapshot redshifts": 0,
    "snapshot outputs": ["pcls", "phi", "chi", "B"],
}
CLUSTERING = SETTINGS | {"Omega_cdm": 0.25, "Omega_b": 0.05, "time step limit": 0.2}
MONITORS = ['monitors.mass="integral(T00)"', 'monitors.drag="mean(dot(B, B) + chi^2)"']
MONITORS += ['monitors.pull="at(ddz(phi), [0.3, 0.2, 0.99])"', "output.monitors={every_steps=1}"]


def run_from(weft, positions, momenta, changes, *settings, **how):
    write_gadget(weft.folder / "start", positions, momenta, START)
    keys = SETTINGS | {"IC generator": "read from disk", "particle file": "start"} | changes
    return weft.run(write_settings(weft, keys), *settings, **how)


def last_scale_factor(result):
    return background(result.folder)[-1, 2]


def wave(positions, axis):
    return np.sin(2 * np.pi * positions) * (np.arange(3) == axis)


def growth(hubble, omega, end):
    """Of δ'' + (2 + H'/H) δ' = 3/2 Ω δ / (a³H²) in log a, from δ = δ' = 1, by small steps."""
    edges, step = np.linspace(np.log(START), np.log(end), 20001, retstep=True)
    delta, flux = 1, START**2 * hubble(START)  # The flux is a²H δ'.
    for a in np.exp(edges[1:] - step / 2):
        delta += step / 2 * flux / (a**2 * hubble(a))
        flux += step * 1.5 * omega * delta / (a * hubble(a))
        delta += step / 2 * flux / (a**2 * hubble(a))
    return delta


@pytest.mark.parametrize(
    ("changes", "rest"),
    [
        ({}, lambda a: 0.7),
        ({"gravity theory": "Newton", "Omega_g": 1e-3, "N_ur": 0}, lambda a: 0.699 + 1e-3 / a**4),
        (
            {"Omega_fld": 0.7, "w0_fld": -0.8, "wa_fld": 0.3},
            lambda a: 0.7 * a**-1.5 * np.exp(0.9 * (a - 1)),
        ),
        ({"Omega_k": 0.7}, lambda a: 0.7 / a**2),
        ({"Omega_k": -0.3, "gravity theory": "Newton"}, lambda a: 1 - 0.3 / a**2),
    ],
    ids=["lambda", "radiation", "dark energy", "open", "closed"],
)
def test_a_small_wave_grows_as_linear_theory_says(weft, changes, rest):
    def hubble(a):
        return np.sqrt(0.3 / a**3 + rest(a))

    places = lattice(N, N, N)
    shift = 3e-4 * wave(places, 0)
    momenta = shift * START**2 * hubble(START) * 100 / HUBBLE_LENGTH
    result = run_from(weft, places + shift, momenta, {"Omega_cdm": 0.3} | changes)
    expected = growth(hubble, 0.3, last_scale_factor(result)) * shift
    moved = separation(particles(result.folder)[0], places)
    assert moved == approx(expected, abs=2e-3 * expected.max())
    assert expected.max() > 20 * shift.max()


def test_beyond_the_horizon_the_potential_of_a_flat_universe_of_matter_stays(weft):
    # Here δ - 3φ = -(5 + 2k²/3(aH)²) φ, and Newton's share of that is a tenth at the start.
    box, amplitude, k = 8000, 1e-3, 2 * N * np.sin(np.pi / N)
    hubble = box / HUBBLE_LENGTH / np.sqrt(START)
    phi = amplitude * np.cos(2 * np.pi * np.arange(N) / N) * np.ones((N, N, N))
    with h5py.File(weft.folder / "phi.h5", "w") as file:
        file["data"] = phi
    places = lattice(N, N, N)
    shift = amplitude * (5 + 2 * k**2 / (3 * hubble**2)) / k * wave(places, 0)
    momenta = amplitude * 2 * START * k / (3 * hubble) * wave(places, 0)
    changes = {"boxsize": box, "metric file": "phi.h5", "snapshot redshifts": 3}
    result = run_from(weft, places + shift, momenta, changes)
    assert snapshot(result.folder, "phi") == approx(phi, abs=0.01 * amplitude)


def test_the_velocity_field_of_a_small_wave_is_that_of_linear_theory(weft):
    # Here v is aH times the shift. Momenta grow as a^1.5, and are half a step behind.
    places, hubble = lattice(N, N, N), 100 / HUBBLE_LENGTH
    shift = 1e-4 * wave(places, 1)
    changes = {"snapshot outputs": "velocity", "snapshot redshifts": 9, "gravity theory": "Newton"}
    result = run_from(weft, places + shift, shift * START**0.5 * hubble, changes)
    a = last_scale_factor(result)
    vertices = (lattice(N, N, N) - 0.5 / N)[:, ::-1].reshape(N, N, N, 3)
    window = np.cos(np.pi / N)  # Of the mean of two particles.
    expected = 1e-4 / START * hubble * np.sqrt(a) * wave(vertices, 1) * window * np.exp(-0.015)
    assert snapshot(result.folder, "v") == approx(expected, abs=3e-3 * expected.max())


def test_a_vertex_that_matter_has_left_keeps_its_velocity_and_that_grows(weft):
    places, momentum = 0.3 + lattice(4, 4, 4) / 4, np.array([1e-3, 4e-4, -2e-4])
    changes = {"snapshot outputs": ["v", "rhoN"], "snapshot redshifts": [30.5, 29.7]}
    changes |= {"gravity theory": "Newton", "gradient order": 2}  # Which conserves momentum.
    first = run_from(weft, places, momentum + 0 * places, changes, "time.steps=24")
    assert [path.name for path in first.folder.glob("*_v.h5")] == ["snap000_v.h5"]
    folder = weft.run(weft.folder / "settings.ini", restart=first, ranks=2).folder
    early, late = (snapshot(folder, "v", number) for number in (0, 1))
    was_full, is_full = (snapshot(folder, "rhoN", number) > 0 for number in (0, 1))
    a = background(folder)[:, 2]
    before, after = (a[a > 1 / (1 + redshift)][0] for redshift in (30.5, 29.7))
    mean = np.average(late.reshape(-1, 3), 0, snapshot(folder, "rhoN", 1).ravel())
    assert mean == approx(momentum / after, rel=1e-6)

    left = early.any(-1) & ~was_full & ~is_full
    assert left.sum() > 20
    assert late[left] == approx(early[left] * np.sqrt(after / before), rel=1e-6)
    assert not late[0, 0, 0].any()


def error_of_pancake(weft, changes, side=N, axis=2, **how):
    """Its root mean square, over that of the displacement."""
    # Shells would first cross at a = 1; by a = 0.5 the middle is twice as dense as the mean.
    places = lattice(*np.where(np.arange(3) == axis, 4 * side, side))
    shift = wave(places, axis) / (2 * np.pi)
    momenta = shift * START**1.5 * 100 / HUBBLE_LENGTH
    changes = changes | {"snapshot redshifts": 1, "Ngrid": side}
    result = run_from(weft, places + START * shift, momenta, changes, **how)
    expected = last_scale_factor(result) * shift
    error = separation(particles(result.folder)[0], places + expected)
    return np.linalg.norm(error) / np.linalg.norm(expected)


def test_zeldovichs_pancake(weft):
    # That is a twentieth of a cell.
    assert error_of_pancake(weft, {}, ranks=3) < 0.07
    assert error_of_pancake(weft, {"gravity theory": "Newton", "gradient order": 2}, axis=1) < 0.07


@pytest.mark.slow
def test_the_pancake_sharpens_with_the_grid(weft):
    assert error_of_pancake(weft, {}, 2 * N) < 0.03


def test_mass_particles_and_momentum_are_conserved_across_ranks(weft):
    # Some cross several slabs in a step. Central differences leave no particle a force on itself.
    random = np.random.default_rng(1)
    positions, momenta = random.random((5000, 3)), random.normal(0, 2e-3, (5000, 3))
    changes = {"gravity theory": "Newton", "gradient order": 2, "time step limit": 0.2}
    changes |= {"Omega_cdm": 0.3, "snapshot redshifts": [1 / START - 1, 0]}
    result = run_from(weft, positions, momenta, changes, *MONITORS, ranks=5)
    assert result.series["mass"] == approx(0.3, rel=1e-13)
    assert sorted(snapshot(result.folder, "cdm", 1)["ID"]) == list(range(5000))
    first, last = (particles(result.folder, number=number)[1] for number in (0, 1))
    assert abs(last - first).max() > 1e-5
    assert last.sum(0) == approx(first.sum(0), abs=1e-14)


def test_neutrinos_suppress_small_scale_power_by_eight_times_their_share(weft):
    # Hu, Eisenstein & Tegmark (1998), for small shares and far below the free-streaming length.
    share, h = 0.03, 0.7
    keys = SETTINGS | {"h": h, "Omega_b": 0.05, "T_cmb": 2.7255, "boxsize": 6, "A_s": 2e-12}
    keys |= {"time step limit": 0.1, "Pk redshifts": [9, 0], "Pk outputs": "deltaN", "Pk bins": 14}
    massive = {"m_ncdm": share * 0.3 * 93.14 * h**2 / 3, "deg_ncdm": 3, "N_ur": 0.00641}
    massive |= {"Omega_cdm": 0.25 - 0.3 * share, "tiling factor": [4, 8]}

    def powers(changes, name):
        folder = weft.run(write_settings(weft, keys | changes)).folder
        return np.array([np.loadtxt(folder / f"pk00{n}_{name}.dat")[0, 1] for n in (0, 1)])

    early, late = powers(massive, "cdm") / powers({"Omega_cdm": 0.25}, "deltaN")

    assert late * (1 - share) ** 2 - 1 == approx(-8 * share, rel=0.15)
    # Meanwhile cold matter grows as D^(1 - 3f/5) (Bond, Efstathiou & Silk 1980), and D by 7.8.
    assert np.log(late / early) == approx(-1.2 * share * np.log(7.8), rel=0.15)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    weft = Weft(tmp_path_factory.mktemp("plain"))
    return weft.run(write_settings(weft, CLUSTERING), *MONITORS)


def test_monitors_see_the_fields_of_the_snapshots(plain):
    phi, chi, vector = (snapshot(plain.folder, name) for name in ("phi", "chi", "B"))
    at_vertices = [(vector[..., i] + np.roll(vector[..., i], 1, 2 - i)) / 2 for i in range(3)]
    assert plain.last["drag"] == approx((np.square(at_vertices).sum(0) + chi**2).mean(), 1e-12, 0)
    assert abs(plain.last["pull"]) < N * np.ptp(phi)
    assert plain.series["time"] == approx(background(plain.folder)[:, 1])
    assert plain.series["mass"] == approx(background(plain.folder)[:, 5], rel=1e-5)


@pytest.mark.parametrize("step", [0, 1, 12])
def test_a_restart_is_exact(weft, plain, step):
    path = write_settings(weft, CLUSTERING)
    first = weft.run(path, *MONITORS, f"time.steps={step}")
    resumed = weft.run(path, *MONITORS, restart=first)
    assert (resumed.series == plain.series).all()
    for name in ("cdm", "phi", "chi", "B"):
        assert (snapshot(resumed.folder, name) == snapshot(plain.folder, name)).all()


@pytest.mark.parametrize(
    "how",
    [
        {"ranks": 2, "threads": 2},
        pytest.param({"ranks": 18}, marks=pytest.mark.slow),
        pytest.param({"ranks": 3, "device": "emulated-64"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_universe_is_the_same_anywhere(weft, plain, how):
    result = weft.run(write_settings(weft, CLUSTERING), *MONITORS, "output.fields={}", **how)
    assert result.last == approx(plain.last, rel=1e-8, abs=0)
    assert abs(separation(particles(result.folder)[0], particles(plain.folder)[0])).max() < 1e-10
    assert (result.folder / "fields.xdmf").exists()


@pytest.mark.slow
def test_a_checkpoint_of_slabs_goes_on_on_rods_and_back(weft, plain):
    path = write_settings(weft, CLUSTERING | UNEVEN_RODS)
    result = weft.run(path, *MONITORS, "time.steps=3")
    result = weft.run(path, *MONITORS, "time.steps=9", restart=result, ranks=10)
    assert "rods on 5 x 2 ranks" in result.stdout
    result = weft.run(path, *MONITORS, restart=result)
    for name in plain.last:
        assert result.series[name] == approx(plain.series[name], rel=1e-8, abs=0)


@pytest.mark.parametrize("transport", HOST_TRANSPORTS)
def test_the_universe_is_the_same_on_any_transport(weft, plain, transport):
    result = weft.run(write_settings(weft, CLUSTERING), *MONITORS, ranks=3, transport=transport)
    assert result.last == approx(plain.last, rel=1e-8, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("side", [7, 18])
def test_any_grid_gives_the_same_on_any_ranks(weft, side):
    path = write_settings(weft, CLUSTERING | {"Ngrid": side, "vector method": "elliptic"})
    alone = weft.run(path, *MONITORS)
    for ranks, along_y in (4, 1), (13, 4):
        shared = weft.run(path, *MONITORS, f"ranks along y={along_y}", ranks=ranks)
        assert shared.last == approx(alone.last, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("Ngrid=16384", "of memory on each rank"),
        ("tiling factor=2000", "of memory on each rank"),
        ("time step limit=1e-9", "over 1000000 cycles"),
        ("time.step=0.1", "sets its own steps"),
        ("output.checkpoint={every=1}", "use every_steps"),
    ],
)
def test_what_cannot_run_is_refused_beforehand(weft, setting, expected):
    path = write_settings(weft, CLUSTERING)
    assert expected in weft("run", path, "--output=out", f"--set={setting}", status=2).stderr
    assert not (weft.folder / "out").exists()


def test_gevolutions_results_are_not_overwritten(weft):
    (weft.folder / "run_background.dat").write_text("theirs")
    path = write_settings(weft, CLUSTERING)
    message = weft("run", path, "--output=.", "--overwrite", status=2).stderr
    assert "run_background.dat: this is not from a run of weft's" in message
    assert (weft.folder / "run_background.dat").read_text() == "theirs"


def test_a_checkpoint_of_another_box_is_refused(weft, plain):
    path = write_settings(weft, CLUSTERING | {"boxsize": 50})
    message = weft("run", path, f"--output={plain.folder}", "--restart", status=2).stderr
    assert "settings.ini:1: boxsize: the checkpoint was written with 100" in message


def test_keys_that_do_nothing_get_a_warning(weft):
    idle = {"Pk redshifts": None, "Pk outputs": "phi", "lightcone outputs": "phi"}
    log = weft("check", write_settings(weft, CLUSTERING | idle)).stdout
    assert "'Pk outputs' does nothing without 'Pk redshifts'" in log
    assert "'lightcone outputs' does nothing without 'lightcone vertex'" in log


def test_a_field_that_is_not_weak_diverges_with_a_reason(weft):
    path = write_settings(weft, CLUSTERING | {"A_s": 1, "boxsize": 20000})
    message = weft("run", path, "--output=out", status=3).stderr
    assert "is not finite at redshift" in message
    assert "A_s" in message
