"""Reads .re2 meshes, converts meshes, and makes them periodic."""

import json

import numpy as np
import pytest
from flows import DRIVEN_CHANNEL
from nek import square, write_re2
from program import ROOT
from pytest import approx

# Three squares in a row, periodic along it, whose middle one has a round top.
ROW = [square(x, 0) for x in range(3)]
PERIODIC = [(1, 4, [3, 2], "P"), (3, 2, [1, 4], "P")]
WALLS = [(k, side, [], "W") for k in (1, 2, 3) for side in (1, 3)]
SEGMENT = np.pi / 6 - np.sqrt(3) / 4


def info(weft, mesh, **how):
    return json.loads(weft("mesh", "info", "--json", mesh, **how).stdout)


def faces(report):
    return {name: boundary["faces"] for name, boundary in report["boundaries"].items()}


def shell(path):
    """Six elements between spheres of radius 1 and 2."""
    elements = []
    for axis in range(3):
        for sign in (1, -1):
            face = [np.roll([1, a, b * sign], axis) * sign for a, b in 2 * square(-0.5, -0.5)]
            elements.append(np.array([r * np.array(p) / np.sqrt(3) for r in (1, 2) for p in face]))
    curves = [(k, 4 + r, [0, 0, 0, r], "s") for k in range(1, 7) for r in (1, 2)]
    labels = [(k, 4 + r, [0, 0, 0, 0, 10 * r], "EXO") for k in range(1, 7) for r in (1, 2)]
    return write_re2(path, elements, labels, curves=curves, version=3)


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_every_version_and_byte_order_is_read(weft, version, endian):
    curves = [(2, 3, [1], "C"), (3, 1, [2.5, -0.3, 0], "m")]
    path = weft.folder / "row.re2"
    write_re2(path, ROW, PERIODIC + WALLS, curves=curves, version=version, endian=endian)
    report = info(weft, path)
    assert report["volume"] == approx(3 + SEGMENT + 0.2, rel=1e-5)
    assert faces(report) == {"W": 6}


def test_corners_that_differ_by_rounding_are_merged_on_any_ranks(weft):
    rng = np.random.default_rng(0)
    edges = np.array([0, 1e-4, 1e-3, 0.1, 1, 30])
    sizes = np.diff(edges)
    elements = [
        square(0, 0) * [sizes[i], sizes[j]] + [edges[i], edges[j]] + rng.normal(0, 1e-7, (4, 2))
        for i in range(5)
        for j in range(5)
    ]
    path = write_re2(weft.folder / "graded.re2", elements, [])
    for ranks in (1, 3):
        assert faces(info(weft, path, ranks=ranks)) == {"unnamed": 20}


def test_spheres_are_round(weft):
    report = info(weft, shell(weft.folder / "shell.re2"))
    assert report["volume"] == approx(4 / 3 * np.pi * 7, rel=1e-3)
    assert report["boundaries"]["10"]["area"] == approx(4 * np.pi, rel=1e-3)


def test_a_scalars_conditions_split_a_boundary_and_solids_are_left_out(weft):
    thermal = [(1, 1, [], "t"), (2, 1, [], "I"), (1, 3, [], "I"), (2, 3, [], "I")]
    path = write_re2(weft.folder / "heated.re2", ROW, WALLS, thermal, fluid=2)
    report = info(weft, path)
    assert (report["elements"], report["solid_elements"]) == (2, 1)
    assert faces(report) == {"W_t": 1, "W_I": 3, "unnamed": 2}


def test_a_damaged_file_is_refused(weft):
    path = write_re2(weft.folder / "row.re2", ROW, PERIODIC + WALLS)
    whole = path.read_bytes()
    for damaged in (whole[:50], whole[:200], whole[:-70], whole.replace(b"   3", b"9999", 1)):
        path.write_bytes(damaged)
        assert "row.re2" in weft("mesh", "info", path, status=2).stderr
    write_re2(path, ROW, WALLS, curves=[(1, 1, [], "e")])
    assert "curve of kind 'e'" in weft("mesh", "info", path, status=2).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_converted_mesh_keeps_its_arcs_and_periodic_faces(weft, ranks):
    path = write_re2(weft.folder / "row.re2", ROW, PERIODIC + WALLS, curves=[(2, 3, [1], "C")])
    said = weft("mesh", "convert", path, "row.nmsh", ranks=ranks).stdout
    assert "boundary W has the label 1" in said
    assert "nodes move" not in said
    report = info(weft, "row.nmsh")
    assert report["volume"] == approx(info(weft, path)["volume"], rel=1e-12)
    assert faces(report) == {"1": 6}


def test_a_conversion_says_what_it_loses_and_replaces_nothing(weft):
    path = shell(weft.folder / "shell.re2")
    assert "nodes move by up to" in weft("mesh", "convert", path, "shell.nmsh").stdout
    assert faces(info(weft, "shell.nmsh")) == {"10": 6, "20": 6}
    assert "--overwrite" in weft("mesh", "convert", path, "shell.nmsh", status=2).stderr
    weft("mesh", "convert", ROOT / "examples/cylinder/cylinder.msh", "cylinder.vtu")
    assert b'Name="boundary"' in (weft.folder / "cylinder.vtu").read_bytes()


def test_a_mesh_from_a_file_is_made_periodic_along_an_axis(weft):
    elements = [square(x, y) for x in (0, 1) for y in (-1, 0)]
    write_re2(weft.folder / "box.re2", elements, [])
    mesh = "mesh={file='box.re2', periodic=['x'], order=6}"
    assert weft.run(DRIVEN_CHANNEL, mesh, "monitors={}").error("u") < 1e-9

    write_re2(weft.folder / "box.re2", [corners @ [[1, 0], [0.5, 1]] for corners in elements], [])
    assert "flat side at each end of x" in weft.refusal(DRIVEN_CHANNEL, mesh, "monitors={}")
