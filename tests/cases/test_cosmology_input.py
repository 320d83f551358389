"""gevolution's settings, and the universes that they start, from tables and templates made here.

The tables are analytic, so every initial mode is known in proportion to that of phi. Lengths are in
boxes, but in the tables.
"""

import re
import struct

import numpy as np
import pytest
import universes
from program import Weft
from pytest import approx

N, BOX, H, A = 16, 400, 0.7, 1 / 50
HUBBLE = BOX / 2997.92458 / np.sqrt(A)  # Conformal, in an Einstein-de Sitter universe.
BARYONS, PHI = 0.2, 0.6

# Only the first cycle's snapshot is asked for, so that is all that runs.
SETTINGS = {
    "Tk file": "synchronous.dat",
    "seed": 7,
    "A_s": 2e-13,
    "h": H,
    "Omega_cdm": 1 - BARYONS,
    "Omega_b": BARYONS,
    "boxsize": BOX,
    "Ngrid": N,
    "initial redshift": 1 / A - 1,
    "Courant factor": 20,
    "time step limit": 0.1,
    "snapshot file base": "snap",
    "snapshot redshifts": 1 / A - 0.999999,
    "snapshot outputs": "phi, rhoN, pcls, Gadget2",
}
NEUTRINOS = {"Omega_cdm": 0.1, "T_cmb": 2.7255, "m_ncdm": "0.2, 0.4"}

WAVES = np.array(np.meshgrid(*[np.fft.fftfreq(N, 1 / N)] * 3, indexing="ij"))[::-1]  # x, y, z.
K2 = ((2 * np.pi * WAVES) ** 2).sum(axis=0)
LATTICE_K2 = ((2 * N * np.sin(np.pi * WAVES / N)) ** 2).sum(axis=0)
DRAWN = (abs(WAVES).max(axis=0) < N / 2 - 1) & (K2 > 0)

# Of each species' comoving density and of its velocity, over those of all matter.
SHARES = {"cdm": 1.1, "b": 0.6, "ncdm[0]": 0.25, "ncdm[1]": 0.5}


def table(gauge, least=1e-3, most=1):
    """Transfer functions in the growing mode, but for the species' shares of it."""
    k = np.geomspace(least, most, 400)
    k2 = (k * BOX) ** 2
    delta = -2 / 3 * PHI * k2 / HUBBLE**2
    theta, per_mpc = -HUBBLE * delta, H / BOX
    columns = {"k (h/Mpc)": k, "phi": PHI + 0 * k, "psi": PHI + 0 * k}
    for name, share in (SHARES | {"tot": 1}).items():
        if gauge == "newtonian":
            columns[f"d_{name}"] = share * delta - 2 * PHI
            columns[f"t_{name}"] = share * theta * per_mpc
        else:
            columns[f"d_{name}"] = share * delta
            columns[f"t_{name}"] = (share - SHARES["cdm"]) * theta * per_mpc
    if gauge == "synchronous":
        rate = 2 * SHARES["cdm"] * theta * per_mpc
        columns |= {"h": 0 * k, "h_prime": rate, "eta": 5 / 3 * PHI + 0 * k, "eta_prime": 0 * k}
        del columns["t_cdm"]
    names = "  ".join(f"{i + 1}:{name}" for i, name in enumerate(columns))
    rows = (" ".join(f"{x: .12e}" for x in row) for row in np.array(list(columns.values())).T)
    return f"# Transfer functions at redshift z={1 / A - 1:g}\n#\n#  {names}\n" + "\n".join(rows)


def write_template(path, points):
    header = struct.pack("<4xI16x76xI20xId", len(points), len(points), 1, 5.0).ljust(256, b"\0")
    records = [header, (5 * np.array(points)).astype("<f4").tobytes()]
    path.write_bytes(b"".join(struct.pack(f"<I{len(r)}sI", len(r), r, len(r)) for r in records))


def settings(changes=None):
    lines = (SETTINGS | (changes or {})).items()
    return "".join(f"{key} = {value}\n" for key, value in lines if value is not None)


class Cosmos(Weft):
    def __init__(self, folder):
        super().__init__(folder)
        for gauge in ("synchronous", "newtonian"):
            (folder / f"{gauge}.dat").write_text(table(gauge))

    def write(self, text):
        path = self.folder / "settings.ini"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, changes=None, **how):
        return self.run(settings(changes), **how)


@pytest.fixture
def cosmos(tmp_path):
    return Cosmos(tmp_path)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return Cosmos(tmp_path_factory.mktemp("plain")).start()


def field(result, name, number=0):
    return universes.snapshot(result.folder, name, number)


def modes(result, name):
    return np.fft.fftn(field(result, name)) / N**3


def particles(result, species="cdm", number=0):
    return universes.particles(result.folder, species, number)


def assert_same_universe(result, other, tolerance=1e-9, species="cdm", number=0):
    ours, theirs = field(result, "phi", number), field(other, "phi", number)
    assert ours == approx(theirs, abs=tolerance * abs(theirs).max())
    (x, q), (other_x, other_q) = (particles(run, species, number) for run in (result, other))
    assert (x - other_x + 0.5) % 1 - 0.5 == approx(0, abs=tolerance / N)
    assert q == approx(other_q, abs=tolerance * abs(other_q).max())


def comoving_density(result):
    """The modes that theory gives it, with the window of a cell."""
    window = np.sinc(WAVES / N).prod(axis=0)
    return -2 / 3 * LATTICE_K2 / HUBBLE**2 * modes(result, "phi") * window


def expected_momenta(result):
    """Those of the growing mode, at the middle of each cell, in the order of a lattice's IDs."""
    potential = 2 / 3 * A / HUBBLE * field(result, "phi")
    for axis in range(3):
        slope = N * (np.roll(potential, -1, 2 - axis) - potential)
        for other in {0, 1, 2} - {2 - axis}:
            slope = (slope + np.roll(slope, -1, other)) / 2
        yield -slope.ravel()


def share_of_momentum(result, species="cdm", chosen=slice(None)):
    expected = np.transpose(list(expected_momenta(result)))[chosen]
    found = particles(result, species)[1][chosen]
    share = (found * expected).sum() / (expected**2).sum()
    assert found == approx(share * expected, abs=2e-3 * abs(expected).max())
    return share


def test_legacy_modes_are_gevolutions_and_others_differ_only_in_one_plane(cosmos, plain):
    legacy = modes(cosmos.start({"legacy modes": "yes"}), "phi")
    # What gevolution 1.3 makes of these settings, by z, y and x.
    theirs = {
        (0, 0, 1): 9.313058e-08 - 4.056575e-08j,
        (1, 2, 3): 1.471990e-08 - 5.995750e-09j,
        (2, -1, 1): 5.284613e-09 + 3.088178e-09j,
        (-3, 1, 2): 4.377210e-09 + 4.408066e-09j,
        (-1, -2, 5): -4.819960e-09 + 5.628504e-09j,
        (1, 2, 0): -1.941485e-08 + 7.323779e-09j,
        (-1, 2, 0): -1.995298e-08 - 1.611161e-09j,
        (3, 0, 0): -1.266025e-08 + 2.008337e-08j,
    }
    assert [legacy[n] for n in theirs] == approx(list(theirs.values()), rel=1e-5, abs=0)
    halved = (WAVES[0] == 0) & (WAVES[1] != 0)
    assert modes(plain, "phi")[~halved] == approx(legacy[~halved], abs=1e-20)


def test_every_plane_of_modes_has_the_primordial_power(cosmos):
    k = np.sqrt(K2[DRAWN])
    primordial = 2 * np.pi**2 * SETTINGS["A_s"] * (k * H / BOX / 0.05) ** (0.9619 - 1) / k**3
    expected = primordial * (PHI * k**2 / LATTICE_K2[DRAWN]) ** 2
    draws = [modes(cosmos.start({"seed": seed}), "phi") for seed in range(4)]
    assert abs(draws[0][~DRAWN]).max() < 1e-20
    power = np.mean([abs(draw[DRAWN]) ** 2 for draw in draws], axis=0) / expected
    assert power.mean() == approx(1, abs=0.05)
    for waves in WAVES:
        for plane in range(N // 2 - 1):
            assert power[waves[DRAWN] == plane].mean() == approx(1, abs=0.17)


def test_a_sphere_keeps_the_cubes_modes_within_it(cosmos, plain):
    inside = np.linalg.norm(WAVES, axis=0) < N / 2 - 1
    sphere = modes(cosmos.start({"k-domain": "sphere"}), "phi")
    assert sphere == approx(modes(plain, "phi") * inside, abs=1e-20)


@pytest.mark.parametrize("theory", ["GR", "Newton"])
def test_both_gauges_give_the_same_universe(cosmos, theory):
    runs = [
        cosmos.start({"Tk file": f"{gauge}.dat", "gravity theory": theory})
        for gauge in ("synchronous", "newtonian")
    ]
    assert "synchronous gauge" in runs[0].stdout
    assert "Newtonian gauge" in runs[1].stdout
    assert_same_universe(*runs, 1e-6)


@pytest.mark.parametrize(
    ("points", "tiling", "tolerance"),
    [
        (None, None, 2e-3),
        ([[0.25] * 3, [0.75] * 3], N, 2e-3),
        ([[0.2, 0.3, 0.6]], N, 2e-3),
        (None, N // 2, 2e-3),
        ([[0.37] * 3], 40, 0.25),  # Neighbouring cells differ, which mixes the modes.
    ],
)
def test_corrected_displacements_give_the_tables_density(cosmos, points, tiling, tolerance):
    changes = {"correct displacement": "yes", "tiling factor": tiling}
    if points:
        write_template(cosmos.folder / "template", points)
        changes["template file"] = "template"
    result = cosmos.start(changes)
    change = modes(result, "rhoN") - modes(cosmos.start(changes | {"A_s": 0}), "rhoN")
    # Poisson's gauge adds -2 phi to the density, and the volume -3 phi to the count.
    expected = comoving_density(result)[DRAWN] * (1 + 7.5 * HUBBLE**2 / K2[DRAWN])
    error = change[DRAWN] / field(result, "rhoN").mean() - expected
    assert np.linalg.norm(error) < tolerance * np.linalg.norm(expected)
    assert abs(np.vdot(expected, error)) < 0.01 * np.linalg.norm(expected) ** 2


def test_each_baryon_treatment_shares_out_the_motion(cosmos, plain):
    assert share_of_momentum(plain) == approx(1, abs=1e-3)
    ignored = cosmos.start({"baryon treatment": "ignore"})
    assert share_of_momentum(ignored) == approx(SHARES["cdm"], abs=1e-3)

    sampled = cosmos.start({"baryon treatment": "sample"})
    assert_same_universe(sampled, ignored)
    assert share_of_momentum(sampled, "b") == approx(SHARES["b"], abs=1e-3)

    hybrid, eighths = cosmos.start({"baryon treatment": "hybrid"}), np.arange(N**3) % 8 == 0
    assert share_of_momentum(hybrid, chosen=eighths) == approx(SHARES["b"], abs=1e-3)
    assert share_of_momentum(hybrid, chosen=~eighths) == approx((8 - SHARES["b"]) / 7, abs=1e-3)


@pytest.mark.parametrize("theory", ["GR", "Newton"])
def test_a_power_spectrum_gives_its_density_and_zeldovichs_velocities(cosmos, theory):
    k = np.geomspace(1e-3, 1, 400)
    primordial = 2 * np.pi**2 * SETTINGS["A_s"] * (k * H / 0.05) ** (0.9619 - 1) / k**3
    power = primordial * (2 / 3 * PHI * (k * BOX / HUBBLE) ** 2) ** 2
    np.savetxt(cosmos.folder / "pk.dat", np.transpose([k, power]))
    result = cosmos.start({"Tk file": None, "mPk file": "pk.dat", "gravity theory": theory})
    lattice = particles(cosmos.start({"A_s": 0}))[0]
    moved = particles(cosmos.start({"gravity theory": theory}))[0] - lattice
    assert particles(result)[0] - lattice == approx(moved, abs=1e-5 * abs(moved).max())
    assert share_of_momentum(result) == approx(1, abs=1e-3)


def test_neutrinos_have_fermi_dirac_momenta_and_are_the_same_on_any_ranks(cosmos):
    changes = NEUTRINOS | {"tiling factor": "4, 0, 6", "A_s": 2e-9}
    result = cosmos.start(changes)
    assert not (result.folder / "snap000_ncdm0.h5").exists()
    momenta = particles(result, "ncdm1")[1] / (8.61733e-5 * 2.7255 * 0.71611 / 0.4)
    assert len(momenta) == 24**3
    assert np.linalg.norm(momenta, axis=1).mean() == approx(3.151, rel=0.015)
    assert (momenta**2).mean(axis=0) == approx(12.94 / 3, rel=0.05)
    for species in ("cdm", "ncdm1"):
        assert_same_universe(cosmos.start(changes, ranks=3), result, species=species)


def test_neutrinos_follow_their_own_columns(cosmos):
    result = cosmos.start(NEUTRINOS | {"T_ncdm": "1e-12, 1e-12"})
    cdm = share_of_momentum(result)
    for i in (0, 1):
        blend = (0.1 * SHARES["cdm"] + BARYONS * SHARES["b"]) / (0.1 + BARYONS)
        found = share_of_momentum(result, f"ncdm{i}") / cdm
        assert found == approx(SHARES[f"ncdm[{i}]"] / blend, rel=1e-3)


def from_disk(result, file, metric=True):
    return {
        "IC generator": "read from disk",
        "particle file": result.folder / file,
        "metric file": result.folder / "snap000_phi.h5" if metric else None,
        "snapshot redshifts": f"{1 / A}, 30",
    }


def test_a_run_goes_on_from_either_kind_of_snapshot_as_from_its_seed(cosmos):
    loud = {"A_s": 2e-9, "correct displacement": "yes"}
    first = cosmos.start(
        loud
        | {
            "snapshot redshifts": f"{SETTINGS['snapshot redshifts']}, 30",
            "snapshot outputs": "phi, pcls, multi-Gadget2",
        },
        ranks=2,
    )
    result = cosmos.start(from_disk(first, "snap000_cdm.h5"), ranks=3)
    assert not list(result.folder.glob("snap000*"))
    assert_same_universe(result, first, number=1)
    assert_same_universe(cosmos.start(from_disk(first, "snap000_cdm")), first, 1e-3, number=1)
    # The density gives phi but for the window of a cell, and later cycles forget the first phi.
    assert_same_universe(
        cosmos.start(from_disk(first, "snap000_cdm", False)), first, 0.05, number=1
    )


@pytest.mark.parametrize(
    "changes",
    [NEUTRINOS | {"tiling factor": "4, 0, 2"}, {"gravity theory": "N"}, {"vector method": "e"}],
)
def test_a_run_goes_on_from_its_hibernation_point(cosmos, changes):
    later = {"A_s": 2e-9, "snapshot redshifts": "45, 30", "hibernation redshifts": 40}
    first = cosmos.start(changes | later)
    result = cosmos.run(first.folder / "restart000.ini", ranks=2)
    assert not list(result.folder.glob("snap000*"))
    assert_same_universe(result, first, number=1)


def as_on_windows(text, encoding):
    text = re.sub(r"(\d)e([-+]\d)", r"\1D\2", text).replace(" -", " \N{MINUS SIGN}")
    text = text.replace(" = ", "\t=\N{NO-BREAK SPACE}")
    return ("\N{BYTE ORDER MARK}" + text.replace("\n", "\r\n")).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_files_from_windows_and_keys_for_class_change_nothing(cosmos, plain, encoding):
    (cosmos.folder / "synchronous.dat").write_bytes(as_on_windows(table("synchronous"), encoding))
    idle = {"output": "mPk, dTk, vTk", "P_k_max_h/Mpc": 9, "Omega_k": 0, "fluid treatment": "b"}
    assert_same_universe(cosmos.run(as_on_windows(settings(idle), encoding)), plain, 0)


def test_a_toml_case_takes_the_same_keys(cosmos, plain):
    lists = {"snapshot redshifts": [SETTINGS["snapshot redshifts"]]}
    lists["snapshot outputs"] = ["phi", "pcls"]
    case = cosmos.folder / "case.toml"
    lines = "".join(f"{key!r} = {value!r}\n" for key, value in (SETTINGS | lists).items())
    case.write_text(f'solver = "cosmology"\n[cosmology]\n{lines}')
    assert_same_universe(cosmos.run(case), plain, 0)


def test_the_output_path_is_a_prefix_from_the_settings_folder(cosmos):
    (cosmos.folder / "case").mkdir()
    changes = {"output path": "out/a_", "Tk file": "../newtonian.dat"}
    (cosmos.folder / "case/run.ini").write_text(settings(changes | {"snapshot redshifts": 61}))
    cosmos("run", "case/run.ini", "--device=cpu", "--set", "snapshot outputs=Phi")
    assert [path.name for path in cosmos.folder.glob("case/out/*snap*")] == ["a_snap000_phi.h5"]


def test_a_misspelt_key_is_named(cosmos):
    message = cosmos.refusal(settings({"Pk redshift": 0}))
    line = len(SETTINGS) + 1
    assert f"settings.ini:{line}: Pk redshift: unknown key" in message
    assert "'Pk redshifts'" in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (table("newtonian", most=0.1), "Tk file: .* covers k from 0.001 to 0.1 h/Mpc.*P_k_max"),
        (table("newtonian", least=0.02), "wavenumbers run from 0.01571 to 0.1632"),
        (table("synchronous").replace(":eta ", ":x "), "no column 'eta'.*extra metric transfer"),
        (table("newtonian").replace(":t_", ":x_"), "no column 't_tot'.*vTk"),
        (table("newtonian")[:-30], r"table.dat:403: this row has \d+ values"),
        (table("newtonian").replace("6.000000000000e-01", "nan", 1), "table.dat:4: 'nan'"),
        ("", "fewer than three rows"),
    ],
    ids=["short", "late", "no eta", "no velocities", "cut", "nan", "empty"],
)
def test_a_bad_table_is_refused(cosmos, text, expected):
    (cosmos.folder / "table.dat").write_text(text)
    assert re.search(expected, cosmos.refusal(settings({"Tk file": "table.dat"})), re.S)


def overwritten(data, place, value):
    return data[:place] + struct.pack("<f", value) + data[place + 4 :]


@pytest.mark.parametrize(
    ("file", "damage", "ranks"),
    [
        ("snap000_cdm", lambda data: data[:-100], 1),
        ("snap000_cdm", lambda data: data[: 272 + 12 * N**3], 1),
        ("snap000_cdm", lambda data: overwritten(data, 268 + 12 * (N**3 - 1), np.nan), 2),
        ("snap000_cdm", lambda data: overwritten(data, 268 + 12 * (N**3 - 1), 1e30), 1),
        ("snap000_cdm.h5", lambda data: data[: len(data) // 2], 1),
    ],
)
def test_a_damaged_particle_file_is_refused(cosmos, plain, file, damage, ranks):
    (cosmos.folder / file).write_bytes(damage((plain.folder / file).read_bytes()))
    changes = from_disk(plain, file) | {"particle file": file}
    assert f"{file}: " in cosmos.refusal(settings(changes), ranks=ranks)


def test_missing_and_unfitting_files_are_refused_by_their_key(cosmos, plain):
    disk = from_disk(plain, "snap000_cdm")
    write_template(cosmos.folder / "outside", [[0.5, 0.5, 1.5]])
    for changes, expected in [
        ({"Tk file": "none.dat"}, "settings.ini:1: Tk file: there is no file"),
        ({"template file": "none.dat"}, "template file: there is no file"),
        ({"template file": "outside"}, "particle 0 lies outside"),
        ({"initial redshift": 60}, "Tk file: the file is for redshift 49, but the run starts at"),
        (disk | {"initial redshift": 60}, "particle file: the file is for redshift 49"),
        (from_disk(plain, "snap000_cdm.h5") | {"restart redshift": 40}, "is for redshift 49"),
        ({"A_s": None, "sigma8": 0.8}, "sigma8: a table at the initial redshift does not tell"),
        ({"tiling factor": 0}, "tiling factor: 0 leaves the species cdm no particles"),
        (NEUTRINOS | {"m_ncdm": "0.1, 0.1, 0.1"}, "no column 'd_ncdm[2]'"),
        (disk | {"particle file": None}, "particle file: no file is named for the species cdm"),
        (disk | {"baryon treatment": "sample"}, "no file is named for the species b"),
        (
            disk | {"cycle": 3, "dtau": 0.1},
            "metric file: the hibernation point has no file for chi",
        ),
    ]:
        assert expected in cosmos.refusal(settings(changes))
