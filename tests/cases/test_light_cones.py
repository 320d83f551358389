"""Light cones against exact world lines, and their maps against snapshots, through healpy.

The universe is Einstein-de Sitter, so a = (H τ / 2)². Lengths are in boxes.
"""

import shutil
import struct

import h5py
import healpy
import numpy as np
import pytest
from astropy.io import fits
from program import Weft
from pytest import approx
from universes import UNEVEN_RODS

N, BOX = 16, 1000
HUBBLE = BOX / 2997.92458
LIGHT = 299792.458
START = 0.4  # The first scale factor.
LATTICE = (np.indices((N, N, N)).reshape(3, -1).T + 0.5) / N

VERTEX = np.array([0.31, 0.93, 0.47])
AXIS = np.array([2, -1, -2]) / 3
NEAREST, FARTHEST, OPENING, OBSERVER = 0.21, 1.33, 50, 0.1
COSINE = np.cos(np.radians(OPENING))

# The neutrinos are too light to pull at anything. Cone 1 is the whole sky, from the vertex on.
SETTINGS = {
    "IC generator": "read from disk",
    "particle file": "cold, fast",
    "Omega_cdm": 1 - 1e-10,
    "m_ncdm": 1e-9,
    "T_ncdm": 1e-12,
    "boxsize": BOX,
    "Ngrid": N,
    "initial redshift": 1 / START - 1,
    "Courant factor": 2,
    "time step limit": 0.05,
    "move limit": 0.8,
    "lightcone file base": "cones/lc",
    "lightcone outputs": "Gadget2",
    "lightcone 0 vertex": VERTEX * BOX,
    "lightcone 0 direction": AXIS,
    "lightcone 0 distance": [NEAREST * BOX, FARTHEST * BOX],
    "lightcone 0 opening half-angle": OPENING,
    "lightcone 0 redshift": OBSERVER,
    "lightcone 1 vertex": VERTEX * BOX,
    "lightcone 1 distance": BOX,
}
COMPONENTS = {"phi": ["phi"], "chi": ["chi"], "B": ["B1", "B2", "B3"]}
COMPONENTS["hij"] = ["h11", "h12", "h13", "h22", "h23"]
WITH_MAPS = {
    "lightcone outputs": ["Gadget2", *COMPONENTS],
    "lightcone Nside": [4, 16],
    "snapshot file base": "snap",
    "snapshot outputs": list(COMPONENTS),
    "snapshot redshifts": 0.35,
    "hibernation redshifts": 0.3,
}


def time_at(a):
    return 2 * np.sqrt(a) / HUBBLE


def scale_at(time):
    return (HUBBLE * time / 2) ** 2


def write_case(weft, species, changes=None):
    """Each species has positions and momenta. IDs are the particles' indices."""
    for name, (positions, momenta) in zip(["cold", "fast"], species.values(), strict=True):
        count = len(positions)
        header = struct.pack("<4xI16x48x2d12xI20xId", count, START, 1 / START - 1, count, 1, 1e6)
        velocities = np.broadcast_to(momenta, (count, 3)) * LIGHT / START**1.5
        records = [header.ljust(256, b"\0")]
        records += [array.astype("<f4").tobytes() for array in (positions * 1e6, velocities)]
        records.append(np.arange(count, dtype="<i8").tobytes())
        framed = (struct.pack(f"<I{len(r)}sI", len(r), r, len(r)) for r in records)
        (weft.folder / name).write_bytes(b"".join(framed))
    path = weft.folder / "settings.ini"
    lines = (SETTINGS | (changes or {})).items()
    path.write_text("".join(f"{k} = {', '.join(map(str, np.ravel(v)))}\n" for k, v in lines))
    return path


def records_in(path):
    raw, records = memoryview(path.read_bytes()), []
    while raw:
        size = int.from_bytes(raw[:4], "little")
        assert raw[size + 4 : size + 8] == raw[:4]
        records.append(raw[4 : size + 4])
        raw = raw[size + 8 :]
    return records


def read_cone(species, cone, folder, box=BOX):
    """IDs, positions from the vertex, and velocities, of all shells."""
    paths = folder.glob(f"cones/lc{cone}_*_{species}")
    _, positions, velocities, ids = map(b"".join, zip(*map(records_in, paths), strict=True))
    return (
        np.frombuffer(ids, "<i8"),
        np.frombuffer(positions, "<f4").reshape(-1, 3).astype(float) / (1e3 * box) - VERTEX,
        np.frombuffer(velocities, "<f4").reshape(-1, 3) / LIGHT,
    )


def travelled(momenta, time):
    """Without gravity, by Gauss-Legendre quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(4)
    half = (time - time_at(START))[:, None] / 2
    squared = (momenta**2).sum(1)[:, None]
    energies = np.sqrt(squared + scale_at(time_at(START) + half * (1 + nodes)) ** 2)
    return momenta * (half * weights / energies).sum(1)[:, None]


def key_of(ids, images):
    return ids * 1000 + (images + 5).astype(int) @ [100, 10, 1]


def assert_seen_once(found, start, cone, tolerance, tracers=1):
    """Each image that crosses the cone is there once, within `tolerance` of its free world line."""
    ids, positions, _ = found
    origins, momenta = start[0] - VERTEX, np.broadcast_to(start[1], start[0].shape)
    observed = time_at(1 / (1 + OBSERVER) if cone == 0 else 1)

    def depth(points):  # How far within the volume that was asked for.
        distances = np.linalg.norm(points, axis=1)
        if cone == 1:
            return 1 - distances
        angles = np.radians(OPENING) - np.arccos(np.clip(points @ AXIS / distances, -1, 1))
        return np.min([distances - NEAREST, FARTHEST - distances, distances * np.sin(angles)], 0)

    assert depth(positions).min() > -1e-6
    assert (ids % tracers == 0).all()
    times = observed - np.linalg.norm(positions, axis=1)
    apart = positions - origins[ids] - travelled(momenta[ids], times)
    assert np.abs(apart - apart.round()).max() < tolerance
    keys = key_of(ids, apart.round())
    assert len(np.unique(keys)) == len(keys)

    # The images that are inside the cone when it has shrunk to FARTHEST, and where they leave it.
    def unwrapped(which, time):
        return origins[which] + travelled(momenta[which], time)

    chosen = np.arange(0, len(origins), tracers)
    early = unwrapped(chosen, np.full(len(chosen), observed - FARTHEST))
    images = np.indices((3, 3, 3)).reshape(3, -1).T - 1 - early.round()[:, None]
    is_inside = np.linalg.norm(early[:, None] + images, axis=2) < FARTHEST
    chosen, images = chosen[is_inside.nonzero()[0]], images[is_inside]
    times = np.full(len(chosen), observed - FARTHEST / 2)
    for halving in range(2, 22):
        gaps = observed - times - np.linalg.norm(unwrapped(chosen, times) + images, axis=1)
        times += np.sign(gaps) * FARTHEST / 2**halving
    # A fast particle that is out of place meets the light much earlier or later.
    is_sure = depth(unwrapped(chosen, times) + images) > 3 * tolerance
    assert is_sure.sum() > 0.15 * len(keys)
    assert np.isin(key_of(chosen, images)[is_sure], keys).all()


def read_shells(path):
    """Distance, Nside and values of each shell in a .map file."""
    records = records_in(path)
    for header, values in zip(records[::2], records[1::2], strict=True):
        nside, pixels, width, side, *_, distance, box, rings = struct.unpack_from("<4I5dI", header)
        assert (len(header), side, box, rings, len(values)) == (256, N, BOX, nside, pixels * width)
        yield distance, nside, np.frombuffer(values, f"<f{width}")


def info_rows(folder, cone):
    return np.fromfile(folder / f"cones/lc{cone}_info.bin", [("cycle", "<i4"), ("row", "<f8", 6)])


def in_order(records):
    """A shell's IDs and positions, by ID and then by image. Rods write them in another order."""
    ids, positions = (
        np.frombuffer(records[3], "<i8"),
        np.frombuffer(records[1], "<f4").reshape(-1, 3),
    )
    order = np.lexsort((positions @ [1, np.e, np.pi], ids))
    return ids[order], positions[order]


def assert_same_files(folder, expected, after=-1):
    """But for rounding. Only cycles after `after` count."""
    paths = [p for p in expected.glob("cones/lc?_0*") if int(p.name.split("_")[1]) > after]
    assert {path.name for path in folder.glob("cones/lc?_0*")} == {path.name for path in paths}
    for path in paths:
        ours = folder / "cones" / path.name
        assert ours.stat().st_size == path.stat().st_size, path.name
        if path.suffix == ".map":
            pair = [np.concatenate([shell[2] for shell in read_shells(p)]) for p in (ours, path)]
        elif path.suffix == ".fits":
            if not path.name.endswith("_B.fits"):
                continue
            pair = [fits.getdata(p, 1)["B3"] for p in (ours, path)]
        else:
            found, wanted = records_in(ours), records_in(path)
            (ids, here), (their_ids, there) = (in_order(records) for records in (found, wanted))
            assert (ids == their_ids).all(), path.name
            pair = [here, there]
        assert np.abs(pair[0] - pair[1]).max() <= 1e-6 * np.abs(pair[1]).max(), path.name


def clustering():
    """Cold particles at random, and neutrinos in all directions at up to 0.9 of light's speed."""
    random = np.random.default_rng(1)
    momenta = random.uniform(-0.5, 0.5, (N**3, 3))
    return {"cdm": (random.random((N**3, 3)), 0), "ncdm0": (random.random((N**3, 3)), momenta)}


def assert_complete(folder):
    for name, start in clustering().items():
        for cone in (0, 1):
            tolerance = 0.05 if name == "cdm" else 0.02
            assert_seen_once(read_cone(name, cone, folder), start, cone, tolerance)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    weft = Weft(tmp_path_factory.mktemp("plain"))
    return weft.run(write_case(weft, clustering(), WITH_MAPS)).folder


@pytest.mark.parametrize("theory", ["GR", pytest.param("Newton", marks=pytest.mark.slow)])
def test_lattices_at_rest_and_streaming_cross_where_they_should(weft, theory):
    momentum = np.array([-0.5, 0.3, 0.6])
    species = {"cdm": (LATTICE, 0), "ncdm0": (LATTICE, momentum)}
    case = write_case(weft, species, {"gravity theory": theory, "tracer factor": [3, 1]})
    folder = weft.run(case).folder
    for cone, observer in enumerate([1 / (1 + OBSERVER), 1]):
        assert_seen_once(read_cone("cdm", cone, folder), species["cdm"], cone, 2e-6, tracers=3)
        found = _, positions, velocities = read_cone("ncdm0", cone, folder)
        assert_seen_once(found, species["ncdm0"], cone, 8e-4)
        a = scale_at(time_at(observer) - np.linalg.norm(positions, axis=1))
        assert velocities * a[:, None] / momentum == approx(1, abs=1e-3)

    rows = info_rows(folder, 0)
    time, a, inner, outer = rows["row"].T[:4]
    assert (inner[:-1] == outer[1:]).all()
    assert outer[0] >= FARTHEST
    assert inner[-1] <= NEAREST
    assert a == approx(scale_at(time), rel=1e-6)
    table = np.loadtxt(folder / "cones/lc0_info.dat")
    assert table == approx(np.column_stack([rows["cycle"], rows["row"]]), rel=1e-6)
    header, positions, *_ = records_in(folder / f"cones/lc0_{rows['cycle'][4]:04}_cdm")
    mass, scale = np.frombuffer(header, "<f8")[[4, 9]]
    assert (mass, scale) == approx((3 * 27.7459457 * BOX**3 / N**3, a[4]))
    distances = np.linalg.norm(
        np.frombuffer(positions, "<f4").reshape(-1, 3) / 1e6 - VERTEX, axis=1
    )
    assert (distances.min(), distances.max()) == approx((inner[4], outer[4]), abs=3e-3)


def test_a_narrow_beam_through_many_boxes_is_full(weft):
    changes = {"boxsize": BOX / 10, "Courant factor": 12, "lightcone 1 outputs": "phi"}
    changes |= {"lightcone 0 vertex": VERTEX * BOX / 10, "lightcone 1 vertex": [0, 0, 0]}
    changes |= {"lightcone 0 opening half-angle": 1, "lightcone 1 distance": 1}
    folder = weft.run(write_case(weft, dict.fromkeys("ab", (LATTICE, 0)), changes)).folder
    found = read_cone("cdm", 0, folder, box=BOX / 10)[1]

    # The points of the unbounded lattice in the blocks that the axis passes, or passes near.
    passed = np.unique(np.floor(2 * (VERTEX + np.arange(2, 14, 0.05)[:, None] * AXIS)), axis=0)
    blocks = np.unique(np.vstack([passed + step - 1 for step in np.ndindex(3, 3, 3)]), axis=0)
    points = (blocks[:, None] / 2 + LATTICE[LATTICE.max(1) < 0.5]).reshape(-1, 3) - VERTEX
    distances = np.linalg.norm(points, axis=1)
    is_seen = points @ AXIS >= np.cos(np.radians(1)) * distances
    is_seen &= (distances >= 10 * NEAREST) & (distances < 10 * FARTHEST)
    cells = [sorted(np.floor((x + VERTEX) * N).tolist()) for x in (found, points[is_seen])]
    assert len(found) > 2000
    assert cells[0] == cells[1]


def test_no_image_is_lost_or_repeated_among_clusters_and_fast_neutrinos(plain):
    assert_complete(plain)


@pytest.mark.slow
def test_nor_in_single_precision_with_steps_longer_than_the_box(weft):
    changes = WITH_MAPS | {"precision": "single"}
    folder = weft.run(write_case(weft, clustering(), changes), ranks=3).folder
    assert_complete(folder)
    assert next(read_shells(next(folder.glob("cones/*phi.map"))))[2].dtype == np.float32

    changes = {"precision": "single", "Courant factor": 18, "time step limit": 1}
    species = clustering() | {"cdm": (LATTICE, 0)}
    folder = weft.run(write_case(weft, species, changes)).folder
    assert_seen_once(read_cone("ncdm0", 1, folder), species["ncdm0"], 1, 0.07)


@pytest.mark.parametrize(
    "how",
    [
        {"ranks": 3},
        pytest.param({"ranks": N + 1}, marks=pytest.mark.slow),
        pytest.param({"device": "emulated"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_files_are_the_same_anywhere(weft, plain, how):
    assert_same_files(weft.run(write_case(weft, clustering(), WITH_MAPS), **how).folder, plain)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_the_files_are_the_same_on_rods(weft, plain, device):
    case = write_case(weft, clustering(), WITH_MAPS | UNEVEN_RODS)
    assert_same_files(weft.run(case, ranks=10, device=device).folder, plain)


def test_a_restart_on_other_ranks_takes_back_later_cycles_and_goes_on(weft, plain):
    case = write_case(weft, clustering(), WITH_MAPS)
    cycle = info_rows(plain, 1)["cycle"][3]
    first = weft.run(case, f"time.steps={cycle}")
    cones = first.folder / "cones"
    for table in plain.glob("cones/*_info.*"):  # As if it had been killed much later.
        (cones / table.name).write_bytes(table.read_bytes()[:-7])
    for name in ["lc0_0099_cdm", "lc1_0099_ncdm0.1", "lc1_0099_B2.map.draft", "lc0_0099_hij.fits"]:
        (cones / name).touch()
        with (first.folder / ".weft-files").open("a") as ledger:
            print(f'wrote "cones/{name.removesuffix(".draft")}"', file=ledger)
    (cones / "lc0_0099_notes").touch()

    weft.run(case, restart=first, ranks=2)
    (cones / "lc0_0099_notes").unlink()
    assert_same_files(first.folder, plain)
    for table in plain.glob("cones/*_info.*"):
        assert (cones / table.name).read_bytes() == table.read_bytes()


def test_cones_go_on_from_a_hibernation_point(weft, plain):
    folder = weft.run(plain / "restart000.ini").folder
    cycle = info_rows(folder, 1)["cycle"][0]
    assert cycle > info_rows(plain, 1)["cycle"][1]
    assert_same_files(folder, plain, after=cycle - 1)

    # Where the earlier run's files are, they are continued.
    shared = shutil.copytree(plain, weft.folder / "shared")
    weft("run", shared / "restart000.ini", f"--output={shared}", "--threads=1", "--overwrite")
    assert_same_files(shared, plain)
    assert info_rows(shared, 0)["cycle"].tolist() == info_rows(plain, 0)["cycle"].tolist()


def interpolated(field, points):
    cell, offset = np.divmod(points * N, 1)
    total = 0
    for corner in np.ndindex(2, 2, 2):
        x, y, z = (cell.astype(int) + corner).T % N
        total += field[z, y, x] * np.where(corner, offset, 1 - offset).prod(1)
    return total


def value_at(points, name, field):
    axes = [int(digit) - 1 for digit in name if digit.isdigit()]
    if len(axes) == 1:
        return interpolated(field, points - np.eye(3)[axes[0]] / (2 * N))
    for axis in axes if len(set(axes)) == 2 else []:
        field = (field + np.roll(field, 1, 2 - axis)) / 2
    return interpolated(field, points)


@pytest.mark.parametrize("cone", [0, 1])
@pytest.mark.parametrize("quantity", COMPONENTS)
def test_maps_hold_the_snapshots_field_at_healpys_pixels(plain, cone, quantity):
    rows = info_rows(plain, cone)
    cycle, (*_, inner, outer) = rows[np.argmax(1 / rows["row"][:, 1] < 1.35)]
    with h5py.File(plain / f"snap000_{quantity}.h5") as file:
        fields = file["data"][:].reshape(N, N, N, -1)
    rotation = np.eye(3)
    if cone == 0:
        sideways = np.cross([0, 0, 1], AXIS) / np.hypot(*AXIS[:2])
        rotation = np.column_stack([np.cross(sideways, AXIS), sideways, AXIS])

    def expected(component, distance, nside):
        directions = np.column_stack(healpy.pix2vec(nside, np.arange(12 * nside**2)))
        points = VERTEX + distance * directions @ rotation.T
        values = value_at(points, COMPONENTS[quantity][component], fields[..., component])
        return values, (directions[:, 2] >= COSINE) | (cone == 1)

    size = np.abs(fields).max()
    assert size > 0
    for component, name in enumerate(COMPONENTS[quantity]):
        shells = list(read_shells(plain / f"cones/lc{cone}_{cycle:04}_{name}.map"))
        low, high = max(inner, [NEAREST, 0][cone]), min(outer, [FARTHEST, 1][cone])
        assert [shell[0] * N for shell in shells] == list(np.arange(np.ceil(low * N), high * N))
        for distance, nside, values in shells:
            assert nside == next((n for n in (4, 8) if 6 * n**2 > np.pi * (distance * N) ** 2), 16)
            wanted, is_seen = expected(component, distance, nside)
            assert is_seen.sum() <= len(values) <= is_seen.sum() + 4 * nside
            assert np.abs(values - wanted[: len(values)]).max() < 1e-12 * size

    path = plain / f"cones/lc{cone}_{cycle:04}_{quantity}.fits"
    with fits.open(path) as file:
        file.verify("exception")
        headers = [table.header for table in file[1:]]
    for number, header in enumerate(headers, 1):
        turn = [[header[f"ROT{i}{j}"] for j in "123"] for i in "123"]
        assert turn == approx(rotation, abs=1e-12)
        maps = np.atleast_2d(healpy.read_map(path, field=None, hdu=number))
        assert len(maps) == len(COMPONENTS[quantity])
        for component, values in enumerate(maps):
            wanted, is_seen = expected(component, header["DISTANCE"] / BOX, header["NSIDE"])
            assert (healpy.mask_bad(values) == ~is_seen).all()
            assert np.abs(values - wanted)[is_seen].max() < 1e-7 * size


def test_fits_files_hold_each_shell_once_with_its_redshift(plain):
    headers = []
    for path in plain.glob("cones/lc0_*_phi.fits"):
        with fits.open(path) as file:
            headers += [table.header for table in file[1:]]
    distances = np.array([header["DISTANCE"] for header in headers]) / BOX
    assert np.sort(distances) * N == approx(np.arange(np.ceil(NEAREST * N), FARTHEST * N))
    a = scale_at(time_at(1 / (1 + OBSERVER)) - distances)
    assert [header["REDSHIFT"] for header in headers] == approx(1 / a - 1, rel=1e-5)
    assert [1 / (1 + header["ZFIELD"]) for header in headers] == approx(a, rel=0.03)
