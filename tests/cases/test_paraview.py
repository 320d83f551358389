"""The VTK files of a mesh, as meshio reads them."""

from collections import Counter
from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from blocks import write_blocks
from flows import BENT_2D, BENT_3D
from program import example
from pytest import approx
from test_inner_faces import CHANNEL, ENDS, IS_WALL, WHOLE, baffle
from test_regions import HEATED

HEXAHEDRON_FACES = [
    (0, 1, 2, 3),
    (4, 5, 6, 7),
    (0, 1, 5, 4),
    (3, 2, 6, 7),
    (0, 3, 7, 4),
    (1, 2, 6, 5),
]
GAS = """
solver = "compressible"
mesh = { min = [0, 0], max = [2, 1], elements = [2, 1], order = 3 }
boundary.default.type = "slip"
"""
QUADRILATERAL_SIDES = [(0, 1), (1, 2), (2, 3), (3, 0)]


class Cells:
    def __init__(self, file):
        mesh = meshio.read(file)
        self.points, self.data, self.cells = mesh.points, mesh.point_data, mesh.cells[0].data
        assert len(np.unique(self.cells)) == len(self.points)

    def free_faces(self, faces):
        counts = Counter(frozenset(cell[list(face)]) for cell in self.cells for face in faces)
        return sum(count == 1 for count in counts.values())


def volume(folder, stem="fields/000000"):
    return Cells(folder / f"{stem}.vtu")


def listed(series):
    entries = ElementTree.parse(series).iter("DataSet")
    return {float(entry.get("timestep")): series.parent / entry.get("file") for entry in entries}


def boundaries(folder):
    index = list(listed(folder / "boundaries.pvd").values())[-1]
    return {
        block.get("name"): Cells(index.parent / block[0].get("file"))
        for block in ElementTree.parse(index).iter("Piece")
    }


@pytest.mark.parametrize("ranks", [1, 3])
def test_curved_cells_share_their_points_except_between_periodic_sides(weft, ranks):
    # Among arrays of equal size, meshio easily takes one for another.
    extra = "output.fields.extra={a='x', b='y', c='z', d='x * z', e='grad(p)'}"
    folder = weft.run(BENT_3D, extra, ranks=ranks).folder
    mesh = volume(folder)
    assert mesh.cells.shape == (3 * 2 * 2, 5**3)
    assert len(mesh.points) == 13 * 9 * 9
    assert mesh.free_faces(HEXAHEDRON_FACES) == 2 * (3 * 2 + 3 * 2 + 2 * 2)
    x, y, z = mesh.points.T
    for name, expected in {"a": x, "b": y, "c": z, "d": x * z}.items():
        assert mesh.data[name] == approx(expected, abs=1e-13)

    sides = boundaries(folder)
    assert list(sides) == ["xmin", "xmax", "ymin", "ymax"]
    assert len(sides["ymax"].points) == 13 * 9
    assert sides["ymax"].data["u"] == approx(0, abs=1e-13)
    _, y, z = sides["xmin"].points.T
    assert sides["xmin"].data["u"][:, 0] == approx(1 - y**2, abs=1e-12)
    assert sides["xmin"].data["c"] == approx(z, abs=1e-13)
    for name, area in {
        "xmin": [-1, 0, 0],
        "xmax": [1, 0, 0],
        "ymin": [0, -2, 0],
        "ymax": [0, 2, 0],
    }.items():
        a, b, c, d = sides[name].points[sides[name].cells[:, :4].T]
        assert np.cross(c - a, d - b).sum(axis=0) / 2 == approx(area, abs=1e-12)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_solid_has_its_own_points_so_the_pressure_reaches_its_wall(weft, ranks):
    mesh = volume(weft.run(HEATED, "time.end=3", ranks=ranks).folder)
    assert len(mesh.points) == 2 * 16 * 11
    corner = np.linalg.norm(mesh.points, axis=1) < 1e-12
    assert sorted(mesh.data["p"][corner]) == approx([0, 48e-6], rel=1e-3)


def test_a_cylinders_elements_join_in_any_orientation_and_its_boundary_is_round(weft):
    folder = weft.run(example("cylinder"), "mesh.order=6", "time.steps=1").folder
    mesh, sides = volume(folder), boundaries(folder)
    assert len(np.unique(mesh.points.round(9), axis=0)) == len(mesh.points)
    assert mesh.free_faces(QUADRILATERAL_SIDES) == sum(len(side.cells) for side in sides.values())
    circle = sides["cylinder"]
    in_turn = circle.points[circle.cells[:, [0, 2, 3, 4, 5, 6, 1]]]
    assert np.linalg.norm(np.diff(in_turn, axis=1), axis=2).sum() == approx(0.1 * np.pi, rel=1e-3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_sides_of_an_inner_wall_keep_their_own_values(weft, ranks):
    write_blocks(weft.folder / "mesh.msh", WHOLE, **ENDS, plate=baffle)
    folder = weft.run(CHANNEL, IS_WALL, ranks=ranks).folder
    mesh = volume(folder)
    assert len(mesh.points) == 25 * 13 + 6  # The plate's free end is one point.
    twins = np.linalg.norm(mesh.points - [2, -0.5, 0], axis=1) < 1e-9
    assert np.ptp(mesh.data["p"][twins]) > 5
    assert len(boundaries(folder)["plate"].points) == 13


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_point_has_the_mean_of_its_elements(weft, ranks):
    settings = ["initial={rho='1 + abs(x - 1)', p=1}", "time={steps=1, step=1e-4}"]
    settings.append("output.fields={every_steps=100, extra.slope='grad(rho).x'}")
    mesh = volume(weft.run(GAS, *settings, ranks=ranks).folder)
    assert len(mesh.points) == 7 * 4
    assert mesh.data["slope"] == approx(np.sign(mesh.points[:, 0].round(9) - 1), abs=1e-9)


def test_a_rank_may_have_no_elements(weft):
    folder = weft.run(BENT_2D, "mesh.elements=[1, 1]", "statistics={}", ranks=2).folder
    assert len(volume(folder).points) == len(volume(folder, "statistics").points) == 49


def test_a_restart_clears_the_pieces_that_earlier_releases_wrote(weft):
    often = ["output.fields={every_steps=2}", "output.checkpoint={every_steps=5}", "statistics={}"]
    first = weft.run(BENT_2D, *often, ranks=2)
    folder = first.folder
    for stem in ("statistics", "fields/000001", "fields/000004"):
        (folder / stem).mkdir()
        (folder / f"{stem}.vtu").rename(folder / f"{stem}/1.vtu")
        (folder / f"{stem}.pvtu").touch()
        with (folder / ".weft-files").open("a") as ledger:
            ledger.write(f'wrote "{stem}.pvtu"\nwrote "{stem}/1.vtu"\n')
    series = folder / "fields.pvd"
    series.write_text(series.read_text().replace("1.vtu", "1.pvtu").replace("4.vtu", "4.pvtu"))
    max((folder / "checkpoints").iterdir()).unlink()

    weft.run(BENT_2D, *often, "time.steps=6", restart=first, ranks=2)
    names = ["000000.vtu", "000001.pvtu", "000002.vtu", "000003.vtu"]
    assert [file.name for file in listed(series).values()] == names
    assert {path.name for path in (folder / "fields").iterdir()} == {*names, "000001"}
    assert [path.name for path in folder.glob("statistics*")] == ["statistics.vtu"]


def test_a_restart_trims_the_boundaries_with_the_fields(weft):
    often = ["output.fields={every_steps=2}", "output.checkpoint={every_steps=5}"]
    first = weft.run(BENT_2D, *often)
    max((first.folder / "checkpoints").iterdir()).unlink()
    weft.run(BENT_2D, *often, "time.steps=6", restart=first)
    times = list(listed(first.folder / "boundaries.pvd"))
    assert times == list(listed(first.folder / "fields.pvd")) == approx([0, 0.01, 0.02, 0.03])
    assert len(list((first.folder / "boundaries").iterdir())) == 2 * len(times)


def test_a_converted_mesh_keeps_each_elements_number(weft):
    weft("mesh", "convert", weft.write(BENT_2D), "mesh.vtu")
    mesh = volume(weft.folder, "mesh")
    assert np.sort(mesh.data["element"][mesh.cells], axis=0) == approx(
        np.arange(1, 7)[:, None] * np.ones(25)
    )
