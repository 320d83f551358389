"""A cosmological run's files, read back with numpy and h5py and checked against each other."""

import subprocess

import h5py
import numpy as np
import pytest
import universes
from program import PROGRAM, Weft
from pytest import approx
from universes import UNEVEN_RODS, background

N, BOX, BINS = 16, 160, 20
OMEGA, H = 0.3, 0.67556
STEP = 0.2  # In the logarithm of a.
FIELDS = ["phi", "chi", "B", "hij", "T00", "Tij", "p", "v", "rhoN", "psiN"]
SPECTRA = ["phi", "chi", "B", "hij", "T00", "delta", "rhoN", "deltaN", "psiN", "v"]

# Snapshots 1 and 2 fall in the two cycles around spectra 1 and 2.
SETTINGS = {
    "boxsize": BOX,
    "Ngrid": N,
    "initial redshift": 20,
    "Omega_cdm": 0.25,
    "Omega_b": 0.05,
    "Courant factor": 1000,
    "time step limit": STEP,
    "generic file base": "run",
    "Pk file base": "spectra/pk",
    "Pk redshifts": "21, 1.001, 1, 0",
    "Pk outputs": ", ".join(SPECTRA),
    "Pk bins": BINS,
    "snapshot file base": "snap",
    "snapshot redshifts": f"21, {2 * np.exp(STEP) - 1}, 1",
    "snapshot outputs": ", ".join([*FIELDS, "pcls", "Gadget2"]),
    "hibernation redshifts": 4,
}


def write_settings(weft, changes=None):
    lines = SETTINGS | (changes or {})
    return universes.write_settings(weft, {k: v for k, v in lines.items() if v != ""})


def run(weft, changes=None, *settings, **how):
    return weft.run(write_settings(weft, changes), *settings, **how).folder


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return run(Weft(tmp_path_factory.mktemp("plain")))


def data(folder, number, name):
    return universes.snapshot(folder, name, number)


def spectrum(folder, number, name):
    return np.loadtxt(folder / f"spectra/pk{number:03}_{name}.dat")


def cycle_past(folder, redshift):
    return int(np.argmax(1 / background(folder)[:, 2] < 1 + redshift))


def particles(folder, number, species="cdm"):
    """Positions and momenta, in the order of the IDs."""
    table = np.sort(data(folder, number, species), order="ID")
    return [
        np.stack([table[kind + axis] for axis in "XYZ"], 1) for kind in ("position", "velocity")
    ]


def gadget(*paths):
    """The last header's numbers; then IDs, positions and velocities, in the order of the IDs."""
    parts = []
    for path in paths:
        raw, records = path.read_bytes(), []
        while raw:
            size = int.from_bytes(raw[:4], "little")
            assert raw[size + 4 : size + 8] == raw[:4]
            records.append(raw[4 : size + 4])
            raw = raw[size + 8 :]
        parts.append(records)
    headers, positions, velocities, ids = zip(*parts, strict=True)
    reals, integers = np.frombuffer(headers[-1], "<f8"), np.frombuffer(headers[-1], "<u4")
    header = dict(zip(["mass", "a", "z", "box", "omega"], reals[[4, 9, 10, 16, 17]], strict=True))
    header |= {"total": integers[25], "files": integers[31]}
    numbers = np.frombuffer(b"".join(ids), "<i8")
    order = np.argsort(numbers)
    triples = (np.frombuffer(b"".join(r), "<f4").reshape(-1, 3) for r in (positions, velocities))
    return header, numbers[order], *(triple[order] for triple in triples)


def binned(field, other=None, is_density=False):
    """The five columns of a spectrum, by a complex transform of all modes."""
    first, second = (
        np.fft.fftn(f.reshape(N, N, N, -1), axes=(0, 1, 2)) / N**3
        for f in (field, field if other is None else other)
    )
    weights = [1, 2, 2, 1, 2, 1] if first.shape[-1] == 6 else 1
    z, y, x = n = np.array(np.meshgrid(*3 * [np.fft.fftfreq(N, 1 / N)], indexing="ij"))
    k2 = (2 * np.pi * x) ** 2 + (2 * np.pi * y) ** 2 + (2 * np.pi * z) ** 2
    power = ((first * second.conj()).real * weights).sum(-1) * k2**1.5 / (2 * np.pi**2)
    if is_density:
        power /= np.sinc(n / N).prod(0) ** 2
    bins = np.where(k2 > 0, np.floor(BINS * np.sqrt(k2 / (3 * (np.pi * N) ** 2))), BINS)
    rows = [(np.sqrt(k2[bins == b]) / BOX, power[bins == b]) for b in np.unique(bins)[:-1]]
    return np.array(
        [[k.mean(), p.mean(), k.std(), p.std() / len(p) ** 0.5, len(p)] for k, p in rows]
    )


def spectrum_of_snapshot(folder, number, name, a):
    if name in ("theta", "omega"):
        v = data(folder, number, "v")
        # The slopes along x, y and z, per Mpc.
        d = [(np.roll(v, -1, 2 - i) - np.roll(v, 1, 2 - i)) * N * H / (2 * BOX) for i in range(3)]
        curl = [d[i - 2][..., i - 1] - d[i - 1][..., i - 2] for i in range(3)]
        return binned(
            np.stack(curl, -1) if name == "omega" else sum(d[i][..., i] for i in range(3))
        )
    field, unit = {
        "delta": ("T00", OMEGA),
        "T00": ("T00", a**3),
        "deltaN": ("rhoN", OMEGA),
        "rhoN": ("rhoN", a**3),
    }.get(name, (name, 1))
    return binned(data(folder, number, field) / unit, is_density=field in ("T00", "rhoN"))


def cloud_in_cell(positions):
    """The density over its mean, indexed [z, y, x]."""
    density = np.zeros((N, N, N))
    cell, offset = np.divmod(positions * N, 1)
    for corner in np.ndindex(2, 2, 2):
        x, y, z = (cell.astype(int) + corner).T % N
        np.add.at(density, (z, y, x), np.where(corner, offset, 1 - offset).prod(1))
    return density / density.mean()


def assert_close(found, expected, tolerance, name=""):
    assert found.shape == expected.shape, name
    assert np.abs(found - expected).max() <= tolerance * np.abs(expected).max(), name


def assert_same_outputs(folder, plain, tolerance, fields=FIELDS):
    for name in SPECTRA:
        for number in (2, 3):
            found, expected = spectrum(folder, number, name), spectrum(plain, number, name)
            assert (found[:, 4] == expected[:, 4]).all()
            assert found[:, 1] == approx(expected[:, 1], rel=max(tolerance, 2e-6), abs=0), name
    for name in fields:
        assert_close(data(folder, 2, name), data(plain, 2, name), tolerance, name)
    assert_close(particles(folder, 2)[1], particles(plain, 2)[1], tolerance)


@pytest.mark.parametrize("name", [*SPECTRA, "theta", "omega"])
def test_spectra_are_those_of_the_snapshots(plain, name):
    def header(number):
        return (plain / f"spectra/pk{number:03}_{name}.dat").read_text().splitlines()[1]

    a = background(plain)[:, 2]
    assert header(0) == "# redshift z=20.000000"
    first = spectrum_of_snapshot(plain, 0, name, a[0])
    assert spectrum(plain, 0, name)[:, 1] == approx(
        first[:, 1], rel=1e-5, abs=1e-9 * first[:, 1].max()
    )

    cycle = cycle_past(plain, 1)
    assert cycle == cycle_past(plain, 1.001) == cycle_past(plain, 2 * np.exp(STEP) - 1) + 1
    earlier = spectrum_of_snapshot(plain, 1, name, a[cycle - 1])
    later = spectrum_of_snapshot(plain, 2, name, a[cycle])
    for number, redshift in (1, 1.001), (2, 1):
        weight = (1 + redshift - 1 / a[cycle]) / (1 / a[cycle - 1] - 1 / a[cycle])
        found = spectrum(plain, number, name)
        assert header(number) == f"# redshift z={redshift:f}"
        assert found[:, 1] == approx(
            weight * earlier[:, 1] + (1 - weight) * later[:, 1], rel=2e-5, abs=0
        )
        for column in 0, 2, 3, 4:
            assert_close(found[:, column], later[:, column], 1e-5)


def test_fields_belong_to_the_particles(plain):
    assert_close(data(plain, 2, "rhoN"), OMEGA * cloud_in_cell(particles(plain, 2)[0]), 1e-12)
    assert data(plain, 2, "p").mean((0, 1, 2)) == approx(
        OMEGA * particles(plain, 2)[1].mean(0), abs=1e-7
    )
    row = background(plain)[cycle_past(plain, 1)]
    assert data(plain, 2, "phi").mean() == approx(row[4], rel=1e-5)
    assert data(plain, 2, "T00").mean() == approx(row[5], rel=1e-5)

    # B has no divergence, and h neither that nor a trace, where their components are said to lie.
    def change(field, axis, shift=1):
        return shift * (field - np.roll(field, shift, 2 - axis))

    shift, h = data(plain, 2, "B"), data(plain, 2, "hij")
    assert np.abs(sum(change(shift[..., i], i) for i in range(3))).max() < 1e-10 * shift.max()
    assert np.abs(h[..., [0, 3, 5]].sum(-1)).max() < 1e-10 * h.max()
    divergence = change(h[..., 0], 0, -1) + change(h[..., 1], 1) + change(h[..., 2], 2)
    assert np.abs(divergence).max() < 1e-10 * h.max()


def test_snapshots_carry_their_true_redshift(plain):
    a = background(plain)[cycle_past(plain, 1), 2]
    for name in "phi", "B", "cdm":
        with h5py.File(plain / f"snap002_{name}.h5") as file:
            assert file.attrs["redshift"] == approx(1 / a - 1, rel=1e-5)
    assert gadget(plain / "snap000_cdm")[0]["z"] == approx(20)  # It asks for one before the start.


def test_gadget_particles_are_at_the_exact_redshift(plain):
    header, ids, positions, velocities = gadget(plain / "snap002_cdm")
    x, q = particles(plain, 2)
    assert header == approx(
        {"mass": 27.7459457 * OMEGA * BOX**3 / len(x), "a": 0.5, "z": 1, "box": 1000 * BOX,
         "omega": OMEGA, "total": len(x), "files": 1}
    )  # fmt: skip
    assert (ids == np.arange(len(x))).all()
    assert positions.min() >= 0
    assert positions.max() < 1000 * BOX

    # The last drift took each particle along a straight line, with the momentum of its middle.
    def apart(a, b):
        return (a - b + 0.5) % 1 - 0.5

    before, after = background(plain)[cycle_past(plain, 1) + np.array([-1, 0])]
    back = np.log(after[2] / 0.5) / np.log(after[2] / before[2])
    assert 0.1 < back < 0.9
    drift = apart(x, particles(plain, 1)[0])
    assert_close(apart(x, positions / (1000 * BOX)), back * drift, 0.1)
    # The force changes little from the last kick to the next.
    kick = q - particles(plain, 1)[1]
    momenta = velocities * 0.5**1.5 / 299792.458
    assert ((momenta - q) * kick).sum() / (kick * kick).sum() == approx(0.5 - back, rel=0.3)


@pytest.mark.parametrize(
    ("ranks", "grid"),
    [(3, {}), (11, UNEVEN_RODS), pytest.param(18, {}, marks=pytest.mark.slow)],
    ids=str,
)
def test_coarse_fields_and_split_tracers_on_ranks(weft, plain, ranks, grid):
    outputs = "phi, hij, pcls, multi-Gadget2"
    changes = {"downgrade factor": 8, "tracer factor": 7, "snapshot outputs": outputs}
    folder = run(weft, changes | grid, ranks=ranks)
    assert_same_outputs(folder, plain, 1e-9, fields=[])
    for name in "phi", "hij":
        fine = data(plain, 2, name).reshape(2, 8, 2, 8, 2, 8, -1)
        assert_close(data(folder, 2, name), fine.mean((1, 3, 5)).squeeze(), 1e-9)

    header, *tracers = gadget(*(folder / f"snap002_cdm.{part}" for part in range(ranks)))
    whole, *all_particles = gadget(plain / "snap002_cdm")
    assert header == approx(
        whole | {"mass": 7 * whole["mass"], "total": len(tracers[0]), "files": ranks}
    )
    for found, expected in zip(tracers, all_particles, strict=True):
        assert_close(found, expected[::7], 1e-6)

    # Each plane is a block, by which gevolution's ranks find their particles.
    with h5py.File(folder / "snap002_cdm.h5") as file:
        assert file.attrs["numProcPerFile"] == N
        low = np.repeat(file["localBoxOffset"][:, 2], file["numParts"][:])
        assert (np.floor(N * file["data"]["positionZ"]) == np.round(N * low)).all()
    assert (folder / "density.png").read_bytes() == (plain / "density.png").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "how", "tolerance"),
    [
        ({"precision": "single"}, {"threads": 2}, 5e-3),
        ({}, {"device": "emulated"}, 1e-9),
        ({"precision": "single", "ranks along y": 3}, {"ranks": 3, "threads": 2}, 5e-3),
        ({"ranks along y": 2}, {"device": "emulated", "ranks": 6}, 1e-9),
    ],
)
def test_other_precisions_and_devices(weft, plain, changes, how, tolerance):
    folder = run(weft, changes, **how)
    assert_same_outputs(folder, plain, tolerance)
    assert_close(
        gadget(folder / "snap002_cdm")[3], gadget(plain / "snap002_cdm")[3], max(tolerance, 1e-6)
    )


@pytest.mark.slow
def test_more_ranks_than_planes_all_work_and_give_the_outputs_of_one(weft, plain):
    result = weft.run(write_settings(weft), ranks=36)
    assert "rods on 4 x 9 ranks\n" in result.stdout
    assert_same_outputs(result.folder, plain, 1e-9)
    continued = weft.run(result.folder / "restart000.ini", "ranks along y=5", ranks=10).folder
    assert_close(spectrum(continued, 3, "phi"), spectrum(plain, 3, "phi"), 1e-6)


def outputs_in(folder):
    names = ["spectra/*", "snap*", "restart*.h5", "run_background.dat", "*.png"]
    return {path.relative_to(folder): path for name in names for path in folder.glob(name)}


def test_a_restart_between_the_two_cycles_of_a_spectrum_changes_nothing(weft, plain):
    case = write_settings(weft)
    first = weft.run(case, f"time.steps={cycle_past(plain, 1) - 1}")
    folder = first.folder
    written = {
        path: path.stat().st_mtime_ns for path in [*folder.glob("snap*"), *folder.glob("spectra/*")]
    }
    assert not (folder / "spectra/pk001_phi.dat").exists()
    with (folder / "run_background.dat").open("a") as table:
        table.write(
            "     99   1.0   1.0   1.0   0.0   0.3\n    10"
        )  # As if it had been killed later.

    weft.run(case, restart=first)
    assert all(path.stat().st_mtime_ns == time for path, time in written.items())
    assert outputs_in(folder).keys() == outputs_in(plain).keys()
    for name, path in outputs_in(plain).items():
        if path.suffix == ".h5":
            with h5py.File(path) as expected, h5py.File(folder / name) as found:
                assert (found["data"][:] == expected["data"][:]).all(), name
        else:
            assert (folder / name).read_bytes() == path.read_bytes(), name
    assert not list(folder.rglob("*.draft"))

    weft("run", case, f"--output={folder}", "--overwrite", "--threads=1", "--set=time.steps=2")
    assert background(folder)[:, 0].tolist() == [0, 1, 2]
    assert {path.name[:5] for path in folder.glob("spectra/*")} == {"pk000"}


def test_a_run_goes_on_from_its_hibernation_point(weft, plain):
    folder = weft.run(plain / "restart000.ini").folder
    assert_same_outputs(folder, plain, 1e-9)
    assert not (folder / "spectra/pk000_phi.dat").exists()
    assert not (folder / "restart000.ini").exists()
    assert background(folder) == approx(background(plain)[cycle_past(plain, 4) :], rel=2e-6)


def test_each_species_and_cross_has_its_spectrum(weft):
    changes = {
        "baryon treatment": "sample",
        "T_cmb": 2.7255,
        "m_ncdm": "0.1, 0.2",
        "legacy modes": "yes",  # With the switch, the particles count from the start.
        "switch delta_ncdm": 21,
        "tracer factor": "1, 0, 2, 1",
        "Pk redshifts": 21,
        "Pk outputs": "delta, deltaN, X-spectra",
        "snapshot redshifts": 21,
        "snapshot outputs": "pcls, Gadget2",
        "hibernation redshifts": "",
    }
    folder = run(weft, changes)
    parts = ["cdm", "b", "cdmxb", "ncdm", "ncdm0", "ncdm1", "ncdm0x1"]
    names = {"delta", "deltaN", *parts, *("delta" + part for part in parts)}
    assert {path.stem[6:] for path in folder.glob("spectra/*")} == names
    assert not (folder / "snap000_b").exists()
    assert (gadget(folder / "snap000_ncdm0")[1] % 2 == 0).all()

    cdm, b, light, heavy = (
        cloud_in_cell(particles(folder, 0, s)[0]) for s in ("cdm", "b", "ncdm0", "ncdm1")
    )
    pairs = [(cdm,), (b,), (cdm, b), ((light + 2 * heavy) / 3,), (light,), (heavy,), (light, heavy)]
    for part, pair in zip(parts, pairs, strict=True):
        assert_close(
            spectrum(folder, 0, part)[:, 1], binned(*pair, is_density=True)[:, 1], 1e-5, part
        )
    assert_close(spectrum(folder, 0, "deltacdmxb")[:, 1], spectrum(folder, 0, "cdmxb")[:, 1], 0.05)


def test_a_folder_that_cannot_be_made_stops_a_run_at_its_start(weft):
    case = write_settings(weft, {"hibernation path": "settings.ini/points/"})
    assert "points: cannot make this folder" in weft("run", case, "--output=out", status=2).stderr
    assert not (weft.folder / "out").exists()


def test_pictures(plain):
    for name, width in ("spectra.png", 1600), ("density.png", 1068):
        picture = (plain / name).read_bytes()
        assert picture[1:4] == b"PNG"
        assert int.from_bytes(picture[16:20], "big") == width
        assert len(picture) > 50_000  # More than a blank page takes.


def test_a_build_without_hdf5_refuses_what_needs_it(weft):
    program = PROGRAM.parent / "tests/weft_without_options"
    if not program.exists():
        pytest.skip("this build has no program without HDF5 beside it")

    def attempt(changes):
        command = [program, "run", write_settings(weft, changes), "--output", weft.folder / "out"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    for changes, key in (
        ({}, "hibernation redshifts"),
        ({"hibernation redshifts": ""}, "snapshot outputs"),
    ):
        refusal = attempt(changes)
        assert refusal.returncode == 2
        assert f"{key}: this weft was built without HDF5" in refusal.stderr
        assert not (weft.folder / "out").exists()
    assert attempt({"hibernation redshifts": "", "snapshot outputs": "Gadget2"}).returncode == 0
    assert gadget(weft.folder / "out/snap002_cdm")[0]["z"] == 1
