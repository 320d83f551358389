"""Writes the files that a cosmological run reads, and reads those that it writes."""

import struct

import h5py
import numpy as np

LIGHT = 299792.458  # In km/s.
# On 16³ and 10 ranks, neither the rows nor the modes divide evenly. Tests share these kernels.
UNEVEN_RODS = {"ranks along y": 5}


def write_settings(weft, settings):
    """A value may be a list, and one of None leaves its key out."""
    path = weft.folder / "settings.ini"
    lines = {key: np.atleast_1d(value) for key, value in settings.items() if value is not None}
    path.write_text("".join(f"{key} = {', '.join(map(str, v))}\n" for key, v in lines.items()))
    return path


def write_gadget(path, positions, momenta=None, a=1):
    """Positions are in boxes. IDs are the particles' indices."""
    count = len(positions)
    velocities = 0 * positions if momenta is None else momenta * LIGHT / a**1.5
    header = struct.pack("<4xI16x48x2d12xI20xId", count, a, 1 / a - 1, count, 1, 1e6)
    records = [header.ljust(256, b"\0"), (positions % 1 * 1e6).astype("<f4").tobytes()]
    records += [velocities.astype("<f4").tobytes(), np.arange(count, dtype="<i8").tobytes()]
    sizes = [struct.pack("<I", len(record)) for record in records]
    path.write_bytes(b"".join(s + record + s for s, record in zip(sizes, records, strict=True)))


def lattice(*counts):
    """The middles of so many cells along x, y and z."""
    return (np.indices(counts).reshape(3, -1).T + 0.5) / counts


def snapshot(folder, name, number=0):
    with h5py.File(folder / f"snap{number:03}_{name}.h5") as file:
        return file["data"][:]


def particles(folder, species="cdm", number=0):
    """Positions and momenta, in the order of the IDs."""
    table = np.sort(snapshot(folder, species, number), order="ID")
    return [
        np.stack([table[kind + axis] for axis in "XYZ"], 1) for kind in ("position", "velocity")
    ]


def background(folder):
    return np.loadtxt(folder / "run_background.dat", ndmin=2)


def separation(positions, others):
    return (positions - others + 0.5) % 1 - 0.5
