"""Statistics that are averaged round an axis, against those of fields that are known."""

import numpy as np
import pytest
from blocks import write_blocks
from pytest import approx
from small import GRID
from test_statistics import table_of

# A pipe along x through y = 10 and z = -3, whose section is a square blown up to a disc. No node
# but the wall's lies on a circle with the others, and none lies on the axis.
PIPE = """
solver = "incompressible"
fluid = { viscosity = 1, frozen = true }
boundary.default.type = "symmetry"
time = { steps = 4, step = 0.25 }
[define]
Y = "y - 10"
Z = "z + 3"
a = "0.9 * y"
b = "0.9 * z"
[mesh]
min = [0, -1, -1]
max = [1, 1, 1]
elements = [1, 3, 3]
edges.y = "y + 0.1 * (1 - y^2)"
order = 4
map = ["x", "10 + a * sqrt(1 - b^2 / 2)", "b * sqrt(1 - a^2 / 2) - 3"]
[initial]
u = ["1 - Y^2 - Z^2 + Y", "x * Y - 2 * Z + 0.5", "x * Z + 2 * Y"]
[statistics]
around = "x"
centre = [0, 10, -3]
record.one = 1
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_pipe_whose_nodes_lie_on_no_circles(weft, ranks):
    result = weft.run(PIPE, ranks=ranks)
    table = table_of(result)
    assert table.dtype.names[:5] == ("x", "r", "u.axial", "u.radial", "u.swirl")
    assert table["one"] == approx(1)
    assert table["r"][0] == 0
    whole = table[table["r"] < 0.89]
    x, r = whole["x"], whole["r"]
    assert len(set(x)) == 5
    assert len(set(r)) > 7
    for name, value in {
        "u.axial": 1 - r**2,
        "u.radial": x * r,
        "u.swirl": 2 * r,
        "reynolds_stress.axial_axial": r**2 / 2,
        "reynolds_stress.axial_radial": r / 4,
        "reynolds_stress.radial_axial": r / 4,
        "reynolds_stress.axial_swirl": 0,
        "reynolds_stress.swirl_swirl": 1 / 8,
    }.items():
        assert whole[name] == approx(value, abs=1e-4), name
    assert (result.folder / "statistics.vtu").exists()


def test_along_the_axis_too_after_a_restart(weft):
    first = weft.run(PIPE, "time.steps=2")
    result = weft.run(PIPE, "statistics.over=['x']", restart=first, ranks=2)
    table = table_of(result)
    whole = table[table["r"] < 0.89]
    assert table.dtype.names[0] == "r"
    assert whole["u.radial"] == approx(whole["r"] / 2, abs=1e-4)
    assert whole["reynolds_stress.radial_radial"] == approx(1 / 8 + whole["r"] ** 2 / 12, abs=1e-4)
    assert [path.name for path in result.folder.glob("statistics*")] == ["statistics.csv"]


def write_o_grid(path):
    """A square core within three layers that thin towards a wall of twelve flat sides."""
    core, layers = np.linspace(-0.4, 0.4, 4), [0, 0.6, 0.9, 1]
    rim = np.exp(1j * np.linspace(-np.pi / 4, np.pi / 4, 4))
    side = np.array([(1 - share) * (0.4 + 1j * core) + share * rim for share in layers])
    numbers, records = {}, []
    for block in [core[:, None] + 1j * core, *(side * 1j**k for k in range(4))]:
        for i, j in np.ndindex(3, 3):
            quad = block[[i, i + 1, i + 1, i], [j, j, j + 1, j + 1]].round(12)
            cell = [numbers.setdefault((c, z), len(numbers) + 1) for z in (0, 2) for c in quad]
            faces = [cell[:4], cell[4:]] + [[cell[k] for k in (1, 2, 6, 5)]] * int(
                abs(quad[1]) > 0.99
            )
            records += [[5, 2, 2, 2, *cell]] + [[3, 2, 1, 1, *face] for face in faces]
    nodes = [[c.real, c.imag, z] for c, z in numbers]
    text = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
    for section, rows in (("Nodes", nodes), ("Elements", records)):
        lines = [" ".join(map(str, [k, *row])) for k, row in enumerate(rows, 1)]
        text += "\n".join([f"${section}", str(len(rows)), *lines, f"$End{section}\n"])
    path.write_text(text)


def test_an_o_grid_has_rows_as_dense_as_its_layers(weft):
    write_o_grid(weft.folder / "pipe.msh")
    case = """
    solver = "incompressible"
    mesh = { file = "pipe.msh", order = 4 }
    fluid = { viscosity = 1, frozen = true }
    boundary.default.type = "symmetry"
    time = { steps = 1, step = 1 }
    initial.u = ["x * y - y", "x", "1 - x^2 - y^2 + x * z"]
    statistics = { around = "z", over = ["z"] }
    """
    table = table_of(weft.run(case, ranks=2))
    assert np.count_nonzero(table["r"] > 0.93) >= 4
    table = table[table["r"] < np.cos(np.pi / 12)]
    r = table["r"]
    assert r[0] == 0
    assert table["u.axial"] == approx(1 - r**2, abs=1e-10)
    assert table["u.swirl"] == approx(r, abs=1e-10)
    assert table["reynolds_stress.axial_axial"] == approx(2 / 3 * r**2, abs=1e-10)


# A sector of one radian that straddles the negative x axis, where a scalar swings in time.
SECTOR = """
solver = "incompressible"
fluid = { viscosity = 1, frozen = true }
boundary.default.type = "symmetry"
time = { end = 1, step = 0.005 }
statistics.around = "z"
define.twist = 0
define.angle = "atan2(-y, -x) + pi - 2.5 - twist * sqrt(x^2 + y^2)"
initial = { u = ["-y * angle", "x * angle"], T = "1e5 + angle" }
scalar.T = { diffusivity = 0, source = "2 * pi * cos(2 * pi * t) + advect(u, T)" }
[mesh]
min = [1, 0]
max = [2, 1]
elements = [2, 3]
order = 6
map = ["x * cos(2.5 + twist * x + y)", "x * sin(2.5 + twist * x + y)"]
"""


@pytest.mark.parametrize(("twist", "ranks"), [(0, 1), (0.4, 2)])
def test_a_sector_in_2d_with_straight_or_curved_sides(weft, twist, ranks):
    table = table_of(weft.run(SECTOR, f"define.twist={twist}", ranks=ranks))
    r = table["r"]
    assert r[::6] == approx([1, 1.5, 2])
    assert table["u.radial"] == approx(0, abs=1e-7)
    assert table["u.swirl"] == approx(r / 2, abs=1e-5)
    assert table["reynolds_stress.swirl_swirl"] == approx(r**2 / 12, abs=1e-5)
    assert table["T_variance"] == approx(1 / 2 + 1 / 12, abs=1e-3)
    assert table["T_flux.swirl"] == approx(r / 12, abs=1e-3)


def test_only_the_arcs_inside_the_mesh_count(weft):
    edges = np.linspace(-1, 1, 5)
    write_blocks(weft.folder / "mesh.msh", [edges, edges], sides=lambda x, y: 1 in (abs(x), abs(y)))
    case = """
    solver = "incompressible"
    mesh = { file = "mesh.msh", order = 6 }
    fluid = { viscosity = 1, frozen = true }
    boundary.default.type = "symmetry"
    time = { steps = 1, step = 1 }
    statistics = { around = "z", record.a = "x^2 * y^2" }
    """
    table = table_of(weft.run(case))
    table = table[table["r"] < 1.41]
    r = table["r"]
    gap = np.arccos(1 / np.maximum(r, 1))
    assert r.max() > 1.3
    assert table["a"] == approx(r**4 / 8 * (1 + np.sin(4 * gap) / (np.pi - 4 * gap)), abs=1e-4)


@pytest.mark.parametrize(
    ("case", "setting", "words"),
    [
        (SECTOR, "statistics.around=x", 'write around = "z"'),
        (SECTOR, "statistics.centre=[0, 0, 0]", "the case is 2D"),
        (PIPE, "statistics.over=['y']", 'keep only "x"'),
        (GRID, "statistics.around=z", "only a case on a mesh"),
        (GRID, "statistics.centre=[0, 0]", "no axis to average round"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_mistakes_are_refused(weft, case, setting, words):
    assert words in weft.refusal(case, setting)
