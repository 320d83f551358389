"""Results on walls, against flows that are known."""

import numpy as np
import pytest
from blocks import write_blocks
from flows import CHANNEL
from nek import FieldFile
from PIL import Image
from program import contents
from pytest import approx
from small import GRID
from test_paraview import Cells, listed, volume

# A spiral between porous cylinders, in a sixth of the ring, far from the origin.
SECTOR = """
solver = "incompressible"
[define]
R = ["x - 100", "y + 50"]
spiral = "0.5 * R / dot(R, R) + norm(R) * [-R.y, R.x]"
[mesh]
min = [1, 0]
max = [2, 1]
elements = [3, 3]
edges.x = "1 + (x - 1)^2"
map = ["100 + x * cos(pi * y / 3)", "x * sin(pi * y / 3) - 50"]
order = 6
[fluid]
viscosity = 0.5
[initial]
u = "spiral"
[boundary.default]
type = "velocity"
u = "spiral"
[time]
steps = 20
step = 0.001
[surfaces.xmin.record]
shear = "dot(traction, [-R.y, R.x])"
n = "normal"
first = "wall_spacing"
"""
FIRST_NODE = (1 - 0.830223896278567) / 2  # Of an element's width, at order 6.


def table_of(result, stem):
    path = result.folder / "surfaces" / f"{stem}.csv"
    return np.genfromtxt(path, delimiter=",", names=True, deletechars="")


@pytest.mark.parametrize(("ranks", "device"), [(1, "cpu"), (4, "cpu"), (1, "emulated")])
def test_shear_stress_along_a_curved_wall(weft, ranks, device):
    result = weft.run(SECTOR, ranks=ranks, device=device)
    wall = table_of(result, "xmin")
    assert wall.dtype.names == ("x", "y", "shear", "n.x", "n.y", "first")
    assert len(wall) == 19
    assert np.all(np.diff(wall["y"]) > 0)
    assert wall["shear"] == approx(0.5, abs=1e-4)
    assert wall["n.x"] == approx(100 - wall["x"], abs=1e-8)
    assert wall["first"] == approx(FIRST_NODE / 9, rel=1e-6)

    (snapshot,) = listed(result.folder / "surfaces/xmin.pvd").values()
    assert snapshot.exists()
    cells = volume(result.folder, "surfaces/xmin/000000")
    assert (len(cells.points), len(cells.cells)) == (19, 3)
    assert cells.data["n"][:, :2] == approx([100, -50] - cells.points[:, :2], abs=1e-8)
    assert Image.open(result.folder / "surfaces/xmin.png").width > 1000


# Poiseuille flow of water in SI units, with heat conducted across it.
WATER = """
solver = "incompressible"
[define]
h = "2 mm"
U = "5 cm/s"
nu = "1e-6 m^2/s"
q = "U^2 / 2"
profile = ["U * (1 - (y / h)^2)", 0]
[mesh]
min = [0, "-h"]
max = ["3 * h", "h"]
elements = [3, 2]
order = 6
[fluid]
viscosity = "nu"
[scalar.T]
diffusivity = "nu / 7"
[initial]
u = "profile"
T = "300 K + 10 K * y / h"
[boundary]
xmin = { type = "velocity", u = "profile", T.value = "300 K + 10 K * y / h" }
xmax = { type = "outflow" }
default = { type = "wall", T.value = "300 K + 10 K * y / h" }
[time]
steps = 5
step = "0.1 ms"
[linear]
tolerance = 1e-12
[surfaces.ymax]
along = "x / h"
record.Cp = "(p - at(p, [0, 0])) / q"
record.Cf = "norm(cross(normal, traction)) / q"
record.y_plus = "wall_spacing * sqrt(norm(cross(normal, traction))) / nu"
record.Nu = "dot(grad(T), normal) * 2 * h / (20 K)"
"""


def test_the_usual_coefficients_take_a_line_each(weft):
    wall = table_of(weft.run(WATER), "ymax")
    stress = 2 * 1e-6 * 0.05 / 0.002
    assert np.all(np.diff(wall["x"]) > 0)
    assert wall["Cf"] == approx(stress / 0.00125, rel=1e-6)
    assert wall["Cp"] == approx(-stress * wall["x"] / 0.002 / 0.00125, abs=1e-7)
    assert wall["y_plus"] == approx(0.002 * FIRST_NODE * np.sqrt(stress) / 1e-6, rel=1e-6)
    assert wall["Nu"] == approx(1, rel=1e-6)


def test_a_gas_has_them_and_a_ring_closes(weft):
    case = """
    solver = "compressible"
    gas.viscosity = 0.01
    initial = { rho = 1, p = "101325 + x", u = ["-y * (x^2 + y^2)", "x * (x^2 + y^2)"] }
    boundary.default.type = "slip"
    time = { steps = 1, step = 1e-14 }
    surfaces.xmin.record = { push = "dot(traction, normal)", shear = "cross(traction, normal)" }
    [mesh]
    min = [1, 0]
    max = [2, "2 * pi"]
    elements = [1, 8]
    periodic = ["y"]
    order = 7
    map = ["x * cos(y + 1)", "x * sin(y + 1)"]
    """
    wall = table_of(weft.run(case, ranks=2), "xmin")
    assert len(wall) == 56
    assert wall["x"][0] == wall["x"].max()
    assert np.all(np.diff(np.unwrap(np.arctan2(wall["y"], wall["x"]))) > 0)
    assert wall["push"] == approx(101325 + wall["x"], abs=1e-4)
    assert wall["shear"] == approx(0.02, abs=1e-4)


# Its fields stay as they are, so that only the geometry and the clock count.
STILL = """
solver = "incompressible"
mesh = { file = "mesh.msh", order = 6 }
fluid = { viscosity = 0.5, frozen = true }
initial.u = ["1 - y^2", 0]
boundary.default.type = "wall"
time = { steps = 1, step = 0.01 }
"""
FLOW = "{flow='dot(u, normal)', up='normal.y'}"


def test_pieces_plates_and_inner_surfaces_are_in_order_on_any_ranks(weft):
    write_blocks(
        weft.folder / "mesh.msh",
        [range(6), [-1, 0, 1]],
        ends=lambda x, y: x in (0, 5),
        sides=lambda x, y: abs(y) == 1,
        plate=lambda x, y: y == 0 and 1 < x < 3,
        section=lambda x, y: x == 4,
    )
    settings = ["mesh.surfaces=['section']", "boundary.plate.type=wall"]
    settings += [f"surfaces.{name}.record={FLOW}" for name in ("sides", "plate", "section")]
    one, several = weft.run(STILL, *settings), weft.run(STILL, *settings, ranks=3)

    sides = table_of(one, "sides")
    assert sides["y"] == approx([-1] * 31 + [1] * 31)
    assert np.all(np.diff(sides["x"].reshape(2, 31)) > 0)
    plate = table_of(one, "plate")
    assert plate["up"] == approx([0] + [-1] * 11 + [0] + [1] * 11)
    assert plate["x"][[0, 6, 12, 18]] == approx([3, 2, 1, 2])
    section = table_of(one, "section")
    assert np.all(np.diff(section["y"]) > 0)
    assert section["flow"] == approx(1 - section["y"] ** 2)
    for name in ("sides", "plate", "section"):
        assert np.array(table_of(several, name).tolist()) == approx(
            np.array(table_of(one, name).tolist()), abs=1e-13
        )


def test_no_name_leads_out_of_the_folder(weft):
    stems = {"../up": "%2E.%2Fup", "a": "a", "a.csv": "a%2Ecsv", "é <1> & [*]": "é <1> & [*]"}
    sides = [lambda x, y: x == 0, lambda x, y: x == 2, lambda x, y: y == 0, lambda x, y: y == 1]
    write_blocks(
        weft.folder / "mesh.msh", [range(3), [0, 1]], **dict(zip(stems, sides, strict=True))
    )
    case = STILL + "".join(f'surfaces."{name}" = {{}}\n' for name in stems)
    result = weft.run(case, ranks=2)
    for stem in stems.values():
        assert table_of(result, stem).dtype.names == ("x", "y", "u.x", "u.y", "p")
        (snapshot,) = listed(result.folder / "surfaces" / f"{stem}.pvd").values()
        assert snapshot.exists()
    weft.write(STILL)
    weft("run", "case.toml", "--output", result.folder, "--overwrite")
    assert [name for name in contents(result.folder) if "surfaces" in name or "up" in name] == []


# The swing has a mean of zero over the time of the statistics, and so has the wave along z.
SWINGING = """
solver = "incompressible"
define.level = 1e5
fluid = { viscosity = 0.5, frozen = true }
initial.u = ["y * (2 + sin(2 * pi * z))", 0, 0]
boundary.default.type = "wall"
time = { end = 1.25, step = 0.05 }
statistics.start = 0.25
output.surfaces.every = 0.5
[mesh]
min = [0, 0, 0]
max = [2, 1, 1]
elements = [2, 3, 4]
periodic = ["z"]
order = 4
[surfaces.ymin.record]
swing = "level + 1e-3 * x * sin(2 * pi * t)"
stress = "traction"
"""


@pytest.mark.parametrize(("ranks", "device"), [(1, "emulated"), (3, "cpu")])
def test_means_in_time_and_along_the_span(weft, ranks, device):
    result = weft.run(SWINGING, ranks=ranks, device=device)
    wall = table_of(result, "ymin")
    assert len(wall) == len({(x, z) for x, z in wall[["x", "z"]].tolist()}) == 9 * 17
    assert wall["swing_mean"] == approx(1e5, rel=0, abs=1e-9)
    assert wall["swing_rms"] == approx(1e-3 * wall["x"] / np.sqrt(2), abs=1e-10)
    assert wall["stress_mean.x"] == approx(1 + 0.5 * np.sin(2 * np.pi * wall["z"]))
    assert list(listed(result.folder / "surfaces/ymin.pvd")) == [0, 0.5, 1, 1.25]
    cells = volume(result.folder, "surfaces/ymin/000003")
    assert cells.data["swing_rms"] == approx(1e-3 * cells.points[:, 0] / np.sqrt(2), abs=1e-10)

    wall = table_of(weft.run(SWINGING, "statistics.over=['z']", ranks=ranks), "ymin")
    assert wall["stress_mean.x"] == approx(1)
    assert wall["stress_rms.x"] == approx(0.5 / np.sqrt(2))


def test_a_restart_on_other_ranks_trims_the_series_and_carries_the_means(weft):
    whole = table_of(weft.run(SWINGING), "ymin")
    result = weft.run(SWINGING, "time.end=0.6", ranks=2)
    weft.run(SWINGING, "output.checkpoint=false", "time.end=2", restart=result)
    both = weft.run(SWINGING, restart=result, ranks=3)
    assert list(listed(both.folder / "surfaces/ymin.pvd")) == approx([0, 0.5, 0.6, 1, 1.25])
    assert not list(both.folder.glob("surfaces/ymin/000005*"))
    assert both.summary["warnings"] == []
    for name in whole.dtype.names:
        assert table_of(both, "ymin")[name] == approx(whole[name], rel=0, abs=1e-9)

    changed = weft.run(SWINGING, "define.level=7", "time.end=2.25", restart=both)
    assert ["surfaces.ymin.record.swing" in text for text in changed.summary["warnings"]] == [True]
    assert table_of(changed, "ymin")["swing_mean"] == approx(7)


STEADY = CHANNEL + '[initial]\nu = "profile"\n'
EXTRA = "output.fields.extra={n='normal', speed='norm(u)', drag='traction.x'}"


@pytest.mark.parametrize("ranks", [1, 3])
def test_extra_fields_may_use_the_normal(weft, ranks):
    folder = weft.run(STEADY, EXTRA, "time.steps=2", ranks=ranks).folder
    top = Cells(folder / "boundaries/000000/4_0.vtu")
    assert top.data["n"] == approx(np.tile([0, 1, 0], (19, 1)))
    assert top.data["drag"] == approx(1)
    whole = volume(folder)
    x, y, _ = whole.points.T
    between = (x > 1e-9) & (x < 3 - 1e-9)
    assert whole.data["drag"][between] == approx(1.0 * (abs(y[between]) > 1 - 1e-9))
    assert whole.data["speed"] == approx(1 - y**2, abs=1e-9)


def test_neks_files_hold_them_on_the_walls_nodes(weft):
    folder = weft.run(STEADY, EXTRA, "output.fields.format=nek", "time.steps=2").folder
    blocks = FieldFile(folder / "field0.f00000").blocks
    x, y = blocks["X"][:, 0], blocks["X"][:, 1]
    between = (x > 0) & (x < 3)
    assert blocks["S01"][:, 0][between] == approx(np.trunc(y[between]))


@pytest.mark.parametrize(("ranks", "device"), [(3, "cpu"), (1, "emulated")])
def test_probes_on_a_boundary_may_use_the_normal(weft, ranks, device):
    settings = "probes.points=[[0.3, 1], [2, -1], [0, 0.4]]", "probes.record={f='traction', p='p'}"
    result = weft.run(STEADY, *settings, "time.steps=2", ranks=ranks, device=device)
    last = np.loadtxt(result.folder / "probes.csv", delimiter=",", skiprows=1)[-1, 2:]
    assert last == approx([1, 1, -3, 2.7, -1, -0.4, 2.7, 1, 3], abs=1e-7)


def test_probes_on_a_wall_in_3d(weft):
    settings = "probes.points=[[0.3, 0, 0.1], [2, 0.5, 0.7]]", "probes.record.a='x * z * normal'"
    result = weft.run(SWINGING, *settings, "time.steps=1")
    last = np.loadtxt(result.folder / "probes.csv", delimiter=",", skiprows=1)[-1, 2:]
    assert last == approx([0, 1.4, -0.03, 0, 0, 0])


@pytest.mark.parametrize(
    ("case", "settings", "words"),
    [
        (STEADY, ["surfaces.ymx.record.a=1"], "rename it to 'ymax'"),
        (STEADY, ["surfaces.ymax.record.x=1"], "record.x: is the name of a coordinate"),
        (STEADY, ['surfaces.ymax.record={"a,b"=1}'], "cannot head a column"),
        (STEADY, ["surfaces.ymax.along=u"], "surfaces.ymax.along"),
        (STEADY, ["surfaces.ymax.record.a=ddx(traction.x)"], "surfaces.ymax.record.a"),
        (STEADY, ["output.surfaces.every=1"], "the case has no surfaces"),
        (STEADY, ["statistics.record.a=traction"], "[surfaces.NAME]"),
        (STEADY, ["monitors.a=maximum(wall_spacing)"], "monitors.a"),
        (
            STEADY,
            ["probes={points=[[1, 1], [1, 0.9]], record.f='traction'}"],
            "(1, 0.9) lies on none",
        ),
        (SWINGING, ["surfaces.ymin.record.swing_rms=1"], "statistics of 'swing' take this name"),
        (SWINGING, ["surfaces.ymin.along=x"], "only a wall in 2D"),
        (WATER, ["surfaces.ymax.record.a=wall_spacing + U"], "surfaces.ymax.record.a"),
        (GRID, ["surfaces.xmin.record.a=f"], "only a case on a mesh"),
        (GRID, ["output.fields.extra.a=normal"], "output.fields.extra.a"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_mistakes_are_refused(weft, case, settings, words):
    assert words in weft.refusal(case, *settings)


# A pipe that turns about its axis, with Poiseuille flow along it.
TURNING_PIPE = """
solver = "incompressible"
mesh.min = [0, 0]
mesh.max = [2, 1]
mesh.elements = [2, 2]
mesh.periodic = ["x"]
mesh.order = 6
mesh.coordinates = "axisymmetric"
fluid = { viscosity = 0.5, force = [2, 0, 0] }
initial.u = ["1 - y^2", 0, "3 * y"]
boundary.ymax = { type = "velocity", u = [0, 0, 3] }
time = { steps = 3, step = 0.01 }
surfaces.ymax.record = { f = "traction", u = "u", first = "wall_spacing" }
probes.points = [[0.3, 1]]
probes.lines.wall = { from = [1, 1], to = [2, 1], points = 2 }
probes.record = { f = "traction", slopes = "grad(u)" }
statistics.over = ["x"]
output.fields.format = "nek"
"""


def test_vectors_of_an_axisymmetric_flow_have_three_components(weft):
    result = weft.run(TURNING_PIPE, ranks=2)
    wall = table_of(result, "ymax")
    assert wall["f_mean.x"] == approx(1, abs=1e-6)
    assert wall["u.z"] == approx(3)
    assert wall["first"] == approx(FIRST_NODE / 2)
    assert volume(result.folder, "surfaces/ymax/000000").data["u"][:, 2] == approx(3)
    probes, means = (
        np.genfromtxt(result.folder / name, delimiter=",", names=True, deletechars="")
        for name in ("probes.csv", "statistics.csv")
    )
    assert probes["slopes.zy(0.3_1)"] == approx(3, abs=1e-6)
    assert means["u.z"] == approx(3 * means["y"], abs=1e-6)
    assert means["reynolds_stress.zz"] == approx(0, abs=1e-10)
    blocks = FieldFile(result.folder / "field0.f00000").blocks
    assert blocks["T"][:, 0] == approx(3 * blocks["X"][:, 1], abs=1e-6)


def test_the_wetted_face_of_a_solid_is_a_surface(weft):
    case = """
    solver = "incompressible"
    mesh = { min = [0, -1], max = [2, 1], elements = [2, 4], periodic = ["x"], order = 6 }
    region.slab = { where = "y < 0", solid = true }
    fluid.viscosity = 2
    initial.u = ["y", 0]
    boundary.ymax = { type = "velocity", u = [1, 0] }
    time = { steps = 3, step = 0.01 }
    surfaces.slab_wall.record = { f = "traction", n = "normal", first = "wall_spacing" }
    probes = { points = [[0.3, 0]], record.f = "traction.x" }
    output.fields.extra.f = "traction.x"
    """
    result = weft.run(case, ranks=2)
    wall = table_of(result, "slab_wall")
    assert len(wall) == 13
    assert wall["f.x"] == approx(2, abs=1e-6)
    assert wall["n.y"] == approx(-1)
    assert np.loadtxt(result.folder / "probes.csv", delimiter=",", skiprows=1)[-1, 2] == approx(2)
    whole = volume(result.folder)
    on_both_sides = np.sort(whole.data["f"][abs(whole.points[:, 1]) < 1e-9])
    assert on_both_sides == approx([0] * 13 + [2] * 13, abs=1e-6)
