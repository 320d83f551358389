"""Reads the meshes of Nek5000's .rea files."""

import json

import numpy as np
import pytest
from nek import CORNERS, sides, square, strip, write_re2, write_rea
from pytest import approx


def info(weft, mesh, **how):
    return json.loads(weft("mesh", "info", "--json", mesh, **how).stdout)


@pytest.mark.parametrize("count", [3, 1001])
def test_a_rea_file_holds_the_same_mesh_as_a_re2_file(weft, tmp_path, count):
    """From 1000 elements on the columns differ. The scale factors must not count."""
    elements = [square(k - 7, -2) for k in range(count)]
    blocks = sides(count, "W", "W"), sides(count, "t", "I")
    curves = [(2, 3, [-1], "C"), (count, 1, [count - 7.5, -2.25], "m")]
    text = info(weft, write_rea(tmp_path / "a.rea", elements, *blocks, curves=curves), ranks=2)
    binary = info(weft, write_re2(tmp_path / "b.re2", elements, *blocks, curves=curves), ranks=2)
    assert text == binary
    assert text["volume"] == approx(count - (np.pi / 6 - np.sqrt(3) / 4) + 1 / 6, abs=1e-4)
    assert {name: side["faces"] for name, side in text["boundaries"].items()} == {
        "W_t": count,
        "W_I": count,
    }


def test_hexahedra_and_solids(weft, tmp_path):
    cubes = [[[*corner, z + up] for up in (0, 1) for corner in CORNERS * [2, 3]] for z in (0, 1)]
    walls = [(1, side, [], "W") for side in range(1, 6)] + [(1, 6, [0, 0, 0, 0, 7], "MSH")]
    report = info(weft, write_rea(tmp_path / "a.rea", cubes, walls, [], fluid=1))
    assert [report["volume"], report["solid_elements"]] == approx([6, 1])
    assert report["boundaries"]["7"]["area"] == approx(6)


def test_a_negative_count_points_to_the_re2_file(weft, tmp_path):
    path = write_rea(tmp_path / "a.rea", strip(2), sides(2, "W", "W"))
    path.write_text(path.read_text().split(" 2 2 2 NEL")[0] + " -5 2 5 NEL\n")
    assert "a.re2', but there is no such file" in weft("mesh", "info", path, status=2).stderr
    write_re2(tmp_path / "a.re2", strip(5), sides(5, "W", "SYM"))
    assert info(weft, path)["boundaries"]["SYM"]["faces"] == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" 2 DIMENSIONAL", " DIMENSIONAL", "a.rea:3: this is not a .rea file"),
        (" 2 2 2 NEL", " 2000000000 2 2 NEL", "a.rea:42: the file is too short"),
        (" 2 2 2 NEL", " 1 2 1 NEL", "a.rea:46: expected the heading CURVED SIDE DATA"),
        ("  1  4 2.0000000E+00", "  1  4 9.0000000E+00", "a.rea:56: the mesh has no face 2 of an"),
        (
            "  1  4 2.0000000E+00",
            "  1  4             2",
            "a.rea:56: '2' in columns 11 to 24 has no",
        ),
        ("  1  4 2.0000000E+00", " 1 4 2.0 2.0", "a.rea:56: '.0 2.0 2.00000' in columns 11"),
        (" W    1  1", "W    1  1", "a.rea:53: the code of the condition does not stand in"),
        (" W    2  3", " ***** NO THERMAL BOUNDARY CONDITIONS", "a.rea:52: 6 conditions follow"),
    ],
)
def test_a_damaged_file_is_refused_at_its_line(weft, tmp_path, old, new, message):
    path = write_rea(tmp_path / "a.rea", strip(2), sides(2, "W", "W"))
    path.write_text(path.read_text().replace(old, new))
    assert message in weft("mesh", "info", path, status=2).stderr
