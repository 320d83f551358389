"""Curved universes against Friedmann's equation: as a background, and as a patch in a flat box."""

import h5py
import numpy as np
import pytest
from program import Weft
from pytest import approx
from universes import UNEVEN_RODS, background, lattice, particles, snapshot, write_settings

N, H, MATTER = 16, 0.7, 0.3
HUBBLE_LENGTH = 2997.92458
PATCH = {
    "IC generator": "LTB",
    "Omega_k": -0.25,
    "Omega_cdm": MATTER,
    "h": H,
    "A_s": 0,
    "boxsize": 4500,
    "Ngrid": N,
    "initial redshift": 15,
    "Courant factor": 1000,
    "generic file base": "run",
    "snapshot file base": "snap",
    "snapshot redshifts": 0,
    "snapshot outputs": ["pcls", "phi", "T00"],
    "hibernation redshifts": 2,
}
CENTRE = ['monitors.psi="at(phi - chi, [0.5, 0.5, 0.5])"', "output.monitors={every_steps=1}"]
SCALES = np.linspace(0, 1.1, 100001)[1:] ** 2


def ages(h, matter, curvature=0):
    """At each of SCALES, in Mpc."""
    rate = np.sqrt(matter / SCALES + curvature + (1 - matter - curvature) * SCALES**2)
    steps = np.diff(SCALES, prepend=0) / rate
    return HUBBLE_LENGTH / h * (steps.cumsum() - steps / 2)


def flat_universe(folder):
    lines = (folder / "run_flat_cosmology.ini").read_text().splitlines()[1:]
    return {key: float(value) for key, value in (line.split(" = ") for line in lines)}


def proper_time(result, share_of_psi):
    """At the end, where the potential has been this share of the centre's."""
    flat = flat_universe(result.folder)
    t = np.interp(background(result.folder)[:, 2], SCALES, ages(flat["h"], flat["Omega_cdm"]))
    pace = np.exp(np.multiply.outer(share_of_psi, result.series["psi"]))
    return t[0] * pace[..., 0] + (pace[..., 1:] + pace[..., :-1]) @ np.diff(t) / 2


def excess_of_spheres(result, keys):
    """How much wider spheres of particles are than the closed universe's of the same rest mass."""
    flat, side, curvature = flat_universe(result.folder), keys["Ngrid"], keys["Omega_k"]
    is_relativistic = keys.get("gravity theory", "GR") == "GR"
    box = keys["boxsize"] / flat["h"]
    with h5py.File(result.folder / "snap000_cdm.h5") as file:
        mass = file["part_info"]["mass"][0] * side**3 * flat["h"] ** 2 * box**3
    start = np.linalg.norm(lattice(side, side, side) - 0.5, axis=1)
    chosen = (start > 0.2) & (start < 0.33)
    places = particles(result.folder)[0][chosen]

    # Today's volume of that mass, and the radius of curvature.
    volumes = 4 * np.pi / 3 * start[chosen] ** 3 * mass / (MATTER * H**2)
    radius, angles = HUBBLE_LENGTH / H / np.sqrt(-curvature), np.linspace(0, 1, 10001)
    closed = 2 * np.pi * radius**3 * (angles - np.sin(angles) * np.cos(angles))
    today = radius * np.sin(np.interp(volumes, closed, angles))
    if not is_relativistic:
        today = np.cbrt(3 * volumes / (4 * np.pi))

    phi = snapshot(result.folder, "phi") * is_relativistic
    x, y, z = np.floor(places * side).astype(int).T
    here = np.mean([phi[z + k, y + j, x + i] for k, j, i in np.ndindex(2, 2, 2)], 0)
    times = proper_time(result, here / (phi.min() or 1))
    expected = np.interp(times, ages(H, MATTER, curvature), SCALES) * today
    found = np.linalg.norm(places - 0.5, axis=1) * np.exp(-here)
    return np.mean(found * box * background(result.folder)[-1, 2] / expected) - 1


@pytest.fixture(scope="module")
def patch(tmp_path_factory):
    weft = Weft(tmp_path_factory.mktemp("patch"))
    return weft.run(write_settings(weft, PATCH), *CENTRE)


def test_a_patch_expands_as_the_closed_universe_does(patch):
    # It shrinks by 14% within the box, and relativity makes a hundredth of its size.
    assert patch.last["psi"] < -0.005
    assert excess_of_spheres(patch, PATCH) == approx(0, abs=3e-3)
    assert snapshot(patch.folder, "T00")[0, 0, 0] == approx(
        flat_universe(patch.folder)["Omega_cdm"], rel=2e-3
    )


def test_redshift_zero_is_when_the_centre_has_the_closed_universes_age(patch):
    scale = np.interp(proper_time(patch, 1.0), ages(H, MATTER, PATCH["Omega_k"]), SCALES)
    assert scale == approx(background(patch.folder)[-1, 2], rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "tolerance"),
    [
        ({"gravity theory": "Newton", "Omega_k": -0.1, "initial redshift": 60}, 2e-3),
        pytest.param({"Ngrid": 48, "LTB radius": 1900}, 3e-3, marks=pytest.mark.slow),
        pytest.param({"Ngrid": 48, "Omega_k": -0.1, "boxsize": 9000}, 3e-3, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_other_patches(weft, changes, tolerance):
    result = weft.run(write_settings(weft, PATCH | changes), *CENTRE)
    assert excess_of_spheres(result, PATCH | changes) == approx(0, abs=tolerance)


def test_a_patch_goes_on_from_a_hibernation_point(weft, patch):
    folder = weft.run(patch.folder / "restart000.ini").folder
    assert snapshot(folder, "phi") == approx(snapshot(patch.folder, "phi"), abs=1e-9)


@pytest.mark.slow
def test_a_patch_is_the_same_on_rods(weft, patch):
    first = weft.run(write_settings(weft, PATCH | UNEVEN_RODS), "time.steps=5", ranks=10)
    folder = weft.run(weft.folder / "settings.ini", restart=first).folder
    assert snapshot(folder, "phi") == approx(snapshot(patch.folder, "phi"), abs=1e-12)


def test_a_patch_starts_with_the_perturbations_of_the_closed_universe(weft):
    keys = PATCH | {"boxsize": 500, "T_cmb": 2.7255, "Omega_b": 0.05, "gravity theory": "Newton"}
    keys |= {"snapshot redshifts": 100, "hibernation redshifts": None, "A_s": 2e-11}

    def start(changes):
        folder = weft.run(write_settings(weft, keys | changes)).folder
        positions, momenta = particles(folder)
        return folder, positions, momenta / background(folder)[0, 2]

    folder, *smooth = start({"A_s": 0})
    flat = flat_universe(folder)
    _, *perturbed = start({})
    # The same box, in the closed universe's lengths of today, which its matter's density tells.
    ratio = np.cbrt(flat["Omega_cdm"] * flat["h"] ** 2 / (MATTER * H**2))
    _, *closed = start({"IC generator": "basic", "boxsize": 500 / flat["h"] * ratio * H})
    closed[0] -= lattice(N, N, N)[:, ::-1]
    is_clear = abs(np.linalg.norm(lattice(N, N, N) - 0.5, axis=1) - (0.5 - 1.5 / N)) > 0.01
    for with_them, without, expected in zip(perturbed, smooth, closed, strict=True):
        assert (with_them - without)[is_clear] == approx(
            expected[is_clear], abs=0.03 * expected.max()
        )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"Omega_k": 0.1}, "Omega_k: a patch must be closed"),
        ({"Omega_k": None}, "a patch must be closed"),
        ({"LTB radius": 2300}, "LTB radius: the patch does not fit the box"),
        ({"IC generator": "basic", "LTB radius": 900}, "only a curved patch has a radius"),
        ({"boxsize": 6100}, "wider than the radius of curvature, 5995.8 Mpc/h"),
        ({"m_ncdm": 0.1, "T_cmb": 2.7}, "m_ncdm: this would not stay within a curved patch"),
        ({"Omega_k": -0.9, "Omega_cdm": 0.05, "boxsize": 100}, "has not expanded steadily"),
        ({"Omega_k": -0.8, "Omega_cdm": 0.25, "boxsize": 100}, "would shrink by over a third"),
        ({"IC generator": "basic", "Omega_k": 0.8, "boxsize": 100}, "leaves Λ negative"),
    ],
)
def test_what_cannot_be_curved_is_refused(weft, changes, expected):
    assert expected in weft("check", write_settings(weft, PATCH | changes), status=2).stderr


def test_in_a_curved_background_a_cone_has_friedmanns_distances_and_a_warning(weft):
    keys = PATCH | {"IC generator": "basic", "Omega_k": 0.7, "boxsize": 1000, "Courant factor": 4}
    keys |= {"lightcone vertex": [0, 0, 0], "lightcone distance": 1500, "lightcone outputs": "phi"}
    keys |= {"lightcone Nside": 2, "lightcone shell factor": 0.1, "initial redshift": 1}
    result = weft.run(write_settings(weft, keys))
    assert "lengths across its far end would be 2.9% longer" in result.stdout

    def conformal_time(a):  # Of an open universe without Λ.
        return np.arccosh(1 + 2 * 0.7 * a / MATTER) * HUBBLE_LENGTH / (1000 * np.sqrt(0.7))

    _, time, a, inner, outer, *_ = np.loadtxt(result.folder / "lightcone_info.dat")[1:].T
    assert time == approx(conformal_time(a), rel=2e-6)
    assert (inner + outer) / 2 == approx(conformal_time(1) - time, abs=1e-3)
