"""Neutrinos, radiation and dark energy by linear theory, and the spectra that a run starts from.

The references are CLASS 3.4's, and for neutrinos and curvature CAMB 2.0's. The first bin
holds only the longest waves along the axes, whose gravity the mesh does not soften.
"""

import numpy as np
import pytest
from program import Weft
from pytest import approx
from universes import snapshot, write_settings

SETTINGS = {
    "h": 0.67556,
    "omega_b": 0.022032,
    "omega_cdm": 0.12038,
    "T_cmb": 2.7255,
    "boxsize": 1500,
    "Ngrid": 16,
    "initial redshift": 100,
    "Courant factor": 1000,
    "generic file base": "run",
    "Pk redshifts": [100, 0],
    "Pk outputs": ["delta", "deltaN", "phi", "chi"],
    "Pk bins": 40,
    "snapshot file base": "snap",
}
NEUTRINOS = {"m_ncdm": 0.1, "deg_ncdm": 3, "N_ur": 0.00641}
NEWTON = {"gravity theory": "Newton"}
FAINT = {"A_s": 2e-13}


def run(weft, changes, *settings, **how):
    return weft.run(write_settings(weft, SETTINGS | changes), *settings, **how)


def power(result, name="delta", number=1):
    return np.loadtxt(result.folder / f"pk00{number}_{name}.dat")[:, 1]


def linear(result, redshift=0):
    """Its columns: k, delta, deltaN and phi."""
    rows = np.loadtxt(result.folder / "run_linear.dat")
    return rows[rows[:, 0] == redshift, 1:].T


def longest_waves(result, redshift):
    """Linear theory's power of deltaN for the first bin."""
    k, _, count, _ = linear(result, redshift)
    return np.interp(np.loadtxt(result.folder / "pk000_delta.dat")[0, 0], k, count)


def growth_over_linear(result):
    growth = power(result, "deltaN")[0] / power(result, "deltaN", 0)[0]
    return growth * longest_waves(result, 100) / longest_waves(result, 0)


@pytest.fixture(scope="module")
def massless(tmp_path_factory):
    return run(Weft(tmp_path_factory.mktemp("massless")), {})


@pytest.fixture(scope="module")
def massive(tmp_path_factory):
    return run(Weft(tmp_path_factory.mktemp("massive")), NEUTRINOS)


def test_without_a_time_step_limit_a_wave_grows_as_linear_theory_says(massless):
    assert growth_over_linear(massless) == approx(1, abs=0.01)


def test_neutrino_particles_add_no_noise_to_a_large_box(weft, massless, massive):
    assert "too noisy" in massive.stdout
    ratio = power(massive) / power(massless)
    assert ratio[0] == approx(0.9654, abs=0.003)
    assert (np.diff(ratio[:12]) < 0.002).all()
    without = run(weft, NEUTRINOS | {"tiling factor": [4, 0]})
    for name in "delta", "deltancdm0", "phi", "chi":
        assert power(without, name) == approx(power(massive, name), rel=1e-5)
    early = run(weft, NEUTRINOS | {"switch delta_ncdm": 100})
    assert power(early)[:12] == approx(power(massive)[:12], rel=0.01)


@pytest.mark.parametrize(("mass", "expected"), [(0.02, 0.9776), (0.5, 0.7097)])
def test_neutrinos_of_other_masses_in_newtons_gravity(weft, mass, expected):
    keys = NEWTON | FAINT | {"boxsize": 200}
    ratio = power(run(weft, keys | NEUTRINOS | {"m_ncdm": mass})) / power(run(weft, keys))
    assert ratio[0] == approx(expected, rel=0.002)


def test_particles_take_over_once_their_noise_is_harmless(weft):
    keys = NEUTRINOS | {"boxsize": 50, "time step limit": 0.1, "switch delta_ncdm": 50}
    sampled, smooth = (run(weft, keys | {"tiling factor": [4, tiles]}) for tiles in (8, 0))
    assert "ncdm0 until its particles take over" in sampled.stdout
    assert power(sampled, "deltancdm0")[-1] > 10 * power(smooth, "deltancdm0")[-1]
    assert power(sampled)[:12] == approx(power(smooth)[:12], rel=0.01)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        (NEWTON | {"boxsize": 6000}, "radiation treatment"),
        (NEWTON | {"boxsize": 8000, "Omega_fld": 0.68, "w0_fld": -0.7}, "fluid treatment"),
        ({"boxsize": 3000, "Omega_fld": 0.68, "w0_fld": -0.7, "cs2_fld": 0}, "fluid treatment"),
    ],
    ids=["radiation", "dark energy", "cold dark energy"],
)
def test_radiation_and_dark_energy_cluster(weft, changes, key):
    clustered, smooth = (run(weft, FAINT | changes | more) for more in ({}, {key: "background"}))
    tolerance = 0.006 if "gravity theory" in changes else 0.02
    assert growth_over_linear(clustered) == approx(1, abs=tolerance)
    assert abs(power(smooth, "phi")[0] / power(clustered, "phi")[0] - 1) > 0.02


def test_radiation_has_its_stress_until_it_is_switched_off(weft):
    keys = FAINT | {"boxsize": 2 * np.pi / 0.005, "Pk redshifts": [100.0001, 50]}
    kept = run(weft, keys)
    assert np.sqrt(power(kept, "chi", 0) / power(kept, "phi", 0))[0] == approx(0.0021, rel=0.05)
    ended = run(weft, keys | {"switch linear chi": 80, "switch delta_rad": 80})
    assert power(ended, "chi")[0] < 1e-3 * power(kept, "chi")[0]
    assert 0.9 < power(ended, "phi")[0] / power(kept, "phi")[0] < 0.995


@pytest.mark.parametrize(
    "how",
    [{"ranks": 3}, pytest.param({"ranks": 2, "device": "emulated"}, marks=pytest.mark.slow)],
    ids=str,
)
def test_linear_species_are_the_same_anywhere(weft, massive, how):
    result = run(weft, NEUTRINOS, **how)
    for name in "delta", "deltancdm0", "chi":
        assert power(result, name) == approx(power(massive, name), rel=1e-5)


def test_linear_species_go_on_exactly_from_a_checkpoint_and_a_hibernation_point(weft):
    keys = NEUTRINOS | {"snapshot outputs": ["phi", "chi", "T00"], "snapshot redshifts": 30}
    keys |= {"Pk redshifts": 30, "hibernation redshifts": 60}
    whole = run(weft, keys)
    resumed = run(weft, keys, restart=run(weft, keys, "time.steps=5"))
    woken = weft.run(whole.folder / "restart000.ini")
    for name in keys["snapshot outputs"]:
        expected = snapshot(whole.folder, name)
        assert (snapshot(resumed.folder, name) == expected).all()
        assert snapshot(woken.folder, name) == approx(expected, abs=1e-9 * abs(expected).max())


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"sigma8": 0.6}, [0.002595, 0.03038, 0.19507]),
        ({"alpha_s": 0.1}, [0.005855, 0.06171, 0.39429]),
        ({"omega_cdm": None, "Omega_m": 0.25}, [0.005882, 0.05122, 0.29307]),
        ({"Omega_fld": 0.68, "wa_fld": 0.3}, [0.004906, 0.05743, 0.36876]),
        ({"Omega_k": 0.1}, [0.004317, 0.05051, 0.32445]),
        ({"Omega_k": -0.1}, [0.006362, 0.07445, 0.47825]),
    ],
    ids=["sigma8", "alpha_s", "Omega_m", "wa_fld", "open", "closed"],
)
def test_keys_of_class_give_its_spectrum(weft, changes, expected):
    result = run(weft, NEWTON | {"boxsize": 400} | changes)
    k, delta = linear(result)[:2]
    found = np.interp(2 * np.pi / 400 * np.exp([0, 1, 2]), k, delta)
    assert found == approx(expected, rel=0.004)
    assert growth_over_linear(result) == approx(1, abs=0.03)


def test_todays_spectrum_is_scaled_to_the_start(weft, massive):
    k, delta = linear(run(weft, NEUTRINOS | NEWTON | {"boxsize": 1500}))[:2]
    table = np.transpose([k, 2 * np.pi**2 * delta / k**3])
    keys = NEUTRINOS | {"mPk file": "today.dat", "A_s": 1e-9, "k-domain": "sphere"}
    np.savetxt(weft.folder / "today.dat", table, header="P(k) at redshift z=0")
    scaled = run(weft, keys)
    assert power(scaled)[:10] == approx(power(massive)[:10], rel=0.005)
    assert longest_waves(scaled, 0) == approx(longest_waves(massive, 0), rel=0.002)

    np.savetxt(weft.folder / "today.dat", table)
    message = weft("check", write_settings(weft, SETTINGS | keys), status=2).stderr
    assert "name its redshift" in message


def test_plot_draws_linear_theory_again(weft, massless):
    weft("plot", massless.folder, "--output=again.png")
    picture = (weft.folder / "again.png").read_bytes()
    assert picture == (massless.folder / "spectra.png").read_bytes()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"initial redshift": 1000}, "initial redshift: so early"),
        ({"initial redshift": 1000, "radiation treatment": "CLASS"}, "photons still drag"),
        ({"omega_cdm": 0, "m_ncdm": 11, "boxsize": 100}, "too little cold dark matter"),
    ],
)
def test_what_linear_theory_cannot_serve_is_refused(weft, changes, expected):
    assert expected in weft("check", write_settings(weft, SETTINGS | changes), status=2).stderr
