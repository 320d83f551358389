"""Meshes of simplices and prisms are split, repaired, refined and extruded."""

import itertools
import json
import re

import numpy as np
import pytest
from cells import TYPES, digits, write_cells
from nek import square, write_re2
from pytest import approx

FLOW = """
solver = "incompressible"
mesh = { file = "mesh.msh", order = 4 }
fluid.viscosity = 1
time = { steps = 1, step = 1 }
boundary.default.type = "wall"
"""
THIN = np.concatenate([[0], np.geomspace(1e-6, 1, 12)])  # Distances from a wall.


def info(weft, *settings, source="mesh.msh", **how):
    """Of a mesh file, or of FLOW with more lines."""
    if settings:
        source = weft.write(FLOW.replace("order = 4", ", ".join(["order = 4", *settings])))
    return json.loads(weft("mesh", "info", "--json", source, **how).stdout)


def areas(report):
    return {name: side["area"] for name, side in report["boundaries"].items()}


def chord_ring(sectors, angle=2 * np.pi):
    """The area of a unit circle's sector, whose arcs are parabolas."""
    half = angle / sectors / 2
    return sectors * np.sin(half) * (np.cos(half) + 4 / 3 * (1 - np.cos(half)))


def ring(weft, shapes, radii, sectors=6, angle=np.pi, layers=None, scale=1, origin=0, **more):
    """A part of a ring or a tube. Its last index leads outwards, and the first round it."""

    def place(i, *rest):
        radius = np.interp(rest[-1], range(len(radii)), radii)
        turn = angle * i / sectors
        along = [rest[0] / layers] if layers else []
        return origin + scale * np.array([radius * np.cos(turn), radius * np.sin(turn), *along])

    counts = [sectors, *([layers] if layers else []), len(radii) - 1]
    walls = ["k0", "k1"] if layers else ["j0", "j1"]
    return write_cells(weft.folder / "mesh.msh", counts, shapes, place, curved=walls, **more)


def layered(first, then):
    return lambda *box: first if box[-1] < len(THIN) - 3 else then


@pytest.mark.parametrize(
    ("shapes", "elements"),
    [
        ("triangles", 72),
        (lambda i, _: "triangles" if i == 1 else "quadrilaterals", 54),
        ("tetrahedra", 576),
        ("prisms", 288),
        (lambda i, *_: "hexahedra" if i == 1 else "prisms", 264),
        (lambda *box: "prisms" if box[2] == 0 else "tetrahedra", 432),
    ],
)
def test_cells_are_split_with_their_names_regions_and_links(weft, shapes, elements):
    counts = [4, 3, 2] if elements > 100 else [4, 3]
    write_cells(
        weft.folder / "mesh.msh",
        counts,
        shapes,
        lambda *index: np.array(index) * 1e-3 + 7,
        links=[0],
        group=lambda *box: "upper" if box[1] > 0 else "lower",
    )
    for ranks in (1, 3):
        report = info(weft, ranks=ranks)
        size = np.array(counts) * 1e-3
        assert report["elements"] == elements
        assert report["volume"] == approx(size.prod())
        assert areas(report) == approx(
            {f"{'ijk'[a]}{s}": size.prod() / size[a] for a in range(1, len(size)) for s in (0, 1)}
        )
        assert report["volume_groups"] == ["lower", "upper"]
    assert f"into {elements} " in report["notes"][0]
    assert "of the time step" in report["notes"][1]


@pytest.mark.parametrize(
    ("shapes", "layers"),
    [
        ("quadrilaterals", None),
        ("triangles", None),
        (layered("quadrilaterals", "triangles"), None),
        (layered("prisms", "tetrahedra"), 2),
        ("hexahedra", 1),
    ],
)
def test_thin_layers_follow_a_curved_wall(weft, shapes, layers):
    """The wall bulges through ten of them. They cross flat sides, which must stay flat."""
    scale = 1e-3
    ring(weft, shapes, 1 + THIN, layers=layers, scale=scale, origin=0.5)
    report = info(weft)
    (repair,) = (note for note in report["notes"] if "tangled" in note)
    assert int(re.search(r"tangled (\d+)", repair)[1]) >= 6
    assert not any("warning" in note for note in report["notes"])
    exact = 3 * chord_ring(6, np.pi) * scale ** report["dimension"]
    assert report["volume"] == approx(exact, rel=1e-9)
    assert areas(report)["i0"] == approx(scale ** (report["dimension"] - 1), rel=1e-9)
    assert float(re.search(r"is (\S+) across", report["notes"][-1])[1]) > 0.15 * 1e-6 * scale


@pytest.mark.parametrize("ranks", [1, 3])
def test_thin_triangles_are_joined_and_thin_tetrahedra_are_warned_of(weft, ranks):
    ring(weft, "triangles", 1 + THIN, links=[0])
    report = info(weft, ranks=ranks)
    assert "120 thin triangles" in report["notes"][1]
    assert report["smallest_scaled_jacobian"] > 0.1
    assert list(report["boundaries"]) == ["j0", "j1"]
    assert report["volume"] == approx(3 * chord_ring(6, np.pi), rel=1e-9)
    ring(weft, "tetrahedra", [1, 1.0001, 2], layers=1)
    assert "so skewed" in info(weft, ranks=ranks)["notes"][-1]


def test_a_repair_is_the_same_to_the_last_bit_on_any_ranks(weft):
    ring(weft, layered("prisms", "tetrahedra"), 1 + THIN, sectors=4, layers=1)
    for ranks in (1, 3):
        weft("mesh", "convert", "mesh.msh", f"{ranks}.nmsh", ranks=ranks)
    records = [np.fromfile(weft.folder / f"{n}.nmsh", np.uint8) for n in (1, 3)]
    count = int(records[0][:4].view(np.int32)[0])
    corners = [
        r[8 : 8 + 228 * count].reshape(count, 228)[:, 4:].reshape(-1, 28)[:, 4:] for r in records
    ]
    assert np.array_equal(*corners)
    assert np.array_equal(records[0][-5000:], records[1][-5000:])


@pytest.mark.parametrize(
    ("periodic", "links", "layers", "left"),
    [
        ('[["i0", "i1"]]', [], None, "j0 j1"),
        ("[]", [0], None, "j0 j1"),
        ('["z", ["i0", "i1"]]', [], 1, "k0 k1"),
    ],
)
def test_repaired_sides_stay_periodic(weft, periodic, links, layers, left):
    shapes = layered("prisms", "tetrahedra") if layers else "triangles"
    ring(weft, shapes, 1 + THIN, sectors=2, angle=1, layers=layers, links=links)
    report = info(
        weft, f"periodic = {periodic}", "map = '1 * [x, y, z]'" if layers else "map = ['x', 'y']"
    )
    assert list(report["boundaries"]) == left.split()
    assert report["volume"] == approx(3 * chord_ring(2, 1), rel=1e-9)


def test_a_border_between_regions_keeps_its_place(weft):
    ring(weft, "triangles", 1 + THIN, group=lambda i, _: "near" if i < 2 else "far")
    monitors = ["monitors.near=integral(inside('near'))", "time.steps=0"]
    assert weft.run(FLOW, *monitors).last["near"] == approx(chord_ring(6, np.pi), rel=1e-9)


def test_layers_that_are_a_region_of_their_own_bend_too(weft):
    ring(weft, "quadrilaterals", 1 + THIN, group=lambda _, j: "layers" if j < 4 else "core")
    report = info(weft)
    assert report["volume"] == approx(3 * chord_ring(6, np.pi), rel=1e-9)
    assert "a border of regions was moved" in report["notes"][-1]


@pytest.mark.parametrize("order", [2, 3])
def test_a_plate_keeps_its_curved_free_edge(weft, order):
    """One side of a unit square bulges in its plane, and squeezes the cells beyond it."""

    def is_in_plate(corners):
        return all(k == 1 and i in (1, 2) and j in (1, 2) for i, j, k in corners)

    def bend(ends):
        along = np.mean(ends, axis=0)[0] - 1
        is_on_side = is_in_plate(ends) and all(j == 2 for _, j, _ in ends)
        return np.array([0, 2 * along * (1 - along) * is_on_side, 0])

    path = weft.folder / "mesh.msh"
    write_cells(
        path,
        [3, 3, 2],
        "tetrahedra",
        lambda *at: np.array(at),
        order=order,
        plate=is_in_plate,
        bend=bend,
    )
    report = info(weft)
    assert "tangled" in report["notes"][1]
    assert areas(report)["20"] == approx(2 * (1 + 1 / 3), rel=1e-9)


def write_nodes(weft, cells, nodes, kind=9):
    points = "\n".join(" ".join(map(str, [k + 1, *point, 0][:4])) for k, point in enumerate(nodes))
    records = "\n".join(f"{k + 1} {kind} 0 {tags}" for k, tags in enumerate(cells))
    (weft.folder / "mesh.msh").write_text(
        f"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{len(nodes)}\n{points}\n$EndNodes\n"
        f"$Elements\n{len(cells)}\n{records}\n$EndElements\n"
    )


def test_triangles_with_two_edges_on_a_smooth_curve_keep_it(weft):
    """A hexagon's three ears and its middle, whose outer edges bulge until they join smoothly."""
    turns = np.pi / 3 * np.arange(6)
    corners = np.array([np.cos(turns), np.sin(turns)]).T
    sagitta = np.tan(np.pi / 6) / 4
    bulges = (corners + np.roll(corners, -1, 0)) / 2 * (1 + sagitta / np.cos(np.pi / 6))
    inner = (corners[::2] + np.roll(corners[::2], -1, 0)) / 2
    triangles = ["1 2 3 7 8 13", "3 4 5 9 10 14", "5 6 1 11 12 15", "1 3 5 13 14 15"]
    write_nodes(weft, triangles, [*corners, *bulges, *inner])
    report = info(weft)
    assert report["volume"] == approx(6 * (np.sqrt(3) / 4 + 2 / 3 * sagitta), rel=1e-12)
    assert report["elements"] == 12 + 3 * 4
    assert report["smallest_scaled_jacobian"] > 0.15


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_tetrahedron_with_two_faces_on_a_smooth_wall_keeps_it(weft, ranks):
    """The wall is a paraboloid over a rhombus, and two more cells lead down to a point."""
    corners = np.array(
        [[-0.8, 0, -0.128], [0.8, 0, -0.128], [0, -1, -0.2], [0, 1, -0.2], [0, 0, -2]]
    )
    nodes = {(k,): corner for k, corner in enumerate(corners)}
    for a, b in itertools.combinations(range(5), 2):
        x, y, z = (corners[a] + corners[b]) / 2
        nodes[a, b] = [x, y, -0.2 * (x * x + y * y) if b < 4 and a < 2 else z]
    tags = {key: k + 1 for k, key in enumerate(nodes)}
    cells = []
    for cell in digits("0123 0234 1234"):
        edges = [tuple(sorted([cell[a], cell[b]])) for a, b in digits(TYPES[3, 4][1])]
        cells.append(" ".join(str(tags[key]) for key in [*zip(cell, strict=True), *edges]))
    write_nodes(weft, cells, list(nodes.values()), kind=11)
    report = info(weft, ranks=ranks)

    def mean_height(face):
        return np.mean([nodes[edge][2] for edge in itertools.combinations(face, 2)])

    top = 0.8 * sum(map(mean_height, digits("012 013")))
    bottom = 0.4 * sum(map(mean_height, digits("024 034 124 134")))
    assert report["volume"] == approx(top - bottom, rel=1e-12)
    assert report["elements"] == 24
    assert not any("warning" in note for note in report["notes"])


def test_a_boundary_that_crosses_itself_is_straightened_with_a_warning(weft):
    write_nodes(weft, ["1 2 3 4 5 6"], [(0, 0), (1, 0), (0, 1), (0.5, 0.3), (0.5, 0.5), (0, 0.5)])
    report = info(weft)
    assert "was moved by" in "".join(report["notes"])
    assert 0.5 - 0.3 * 2 / 3 < report["volume"] < 0.38
    assert "was moved by" in weft.run(FLOW, "time.steps=0").summary["warnings"][0]


def test_nodes_in_the_wrong_order_are_not_repaired(weft):
    nodes = [(0, 0), (1, 0), (1, 1), (0, 1), (0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)]
    write_nodes(weft, ["1 2 3 4 5 7 6 8"], nodes, kind=16)
    assert "is tangled" in weft.refusal(FLOW)


def test_partitions_in_their_own_files_make_one_mesh(weft):
    last = ring(weft, "triangles", [1, 1.5, 2], partitions=3)
    for ranks in (1, 2):
        report = info(weft, source=last, ranks=ranks)
        assert report["volume"] == approx(3 * chord_ring(6, np.pi))
        assert list(report["boundaries"]) == ["i0", "i1", "j0", "j1"]
    (weft.folder / "mesh_2.msh").unlink()
    assert "mesh_2.msh'" in weft("mesh", "info", last, status=2).stderr


def test_refinement_approaches_a_files_arcs_at_any_order(weft):
    walls = [(1, side, [], "W") for side in range(1, 5)]
    write_re2(weft.folder / "arc.re2", [square(0, 0)], walls, curves=[(1, 3, [1], "C")])
    errors = []
    for times in (1, 2):
        case = FLOW.replace('"mesh.msh", order = 4', f'"arc.re2", order = 2, refine = {times}')
        report = info(weft, source=weft.write(case))
        assert report["elements"] == 4**times
        errors.append(abs(report["volume"] - (1 + np.pi / 6 - np.sqrt(3) / 4)))
    assert errors[0] < 1e-3
    assert errors[0] / errors[1] == approx(16, rel=0.2)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_mesh_is_refined_and_extruded(weft, ranks):
    ring(weft, "triangles", [1, 1.5, 2], sectors=2, angle=1, links=[0])
    settings = ["refine = 1", "extrude = { length = 2, elements = 3, edges = '1 + z^2' }"]
    report = info(weft, *settings, ranks=ranks)
    base = 3 * chord_ring(2, 1)
    assert report["elements"] == 8 * 3 * 24
    assert [report["min"][2], report["max"][2], report["volume"]] == approx([1, 5, 4 * base])
    assert [areas(report)[end] for end in ("zmin", "zmax")] == approx([base, base])
    assert list(info(weft, *settings, "periodic = ['z']")["boundaries"]) == ["j0", "j1"]


def test_a_box_is_refined_and_extruded(weft):
    box = "min = [0, 0], max = [1, 2], elements = [1, 2], periodic = ['z'], refine = 2, "
    box += "extrude = { length = 3, elements = 1 }"
    report = info(weft, source=weft.write(FLOW.replace('file = "mesh.msh"', box)))
    assert [report["elements"], report["volume"]] == approx([128, 6])
    assert list(report["boundaries"]) == ["xmin", "xmax", "ymin", "ymax"]


def test_couette_flow_in_a_repaired_sector_of_triangles(weft):
    ring(weft, "triangles", [1, 1.0001, 1.002, 1.02, 1.2, 1.5, 2], sectors=2, angle=0.5, links=[0])
    exact = "(4 / (x^2 + y^2) - 1) / 3 * [-y, x]"
    result = weft.run(
        FLOW,
        "mesh.refine=1",
        "time={steps=30, step=0.002}",
        f"initial.u={exact}",
        f"exact.u={exact}",
        "boundary.j0={type='velocity', u=['-y', 'x']}",
        "monitors.torque=torque('j0')",
    )
    assert "curves tangled" in result.stdout
    assert result.error("u") < 1e-4
    assert result.last["torque"] == approx(-8 / 3 * 0.5, rel=1e-3)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("mesh.extrude={length=1}", "mesh.extrude.elements: missing key"),
        ("mesh.extrude={length=1, elements=2, edges='-z'}", "increases with z"),
        ("mesh.refine=19", "of memory"),
        ("mesh.refine=-1", "mesh.refine"),
    ],
)
def test_mistakes_are_named(weft, setting, words):
    ring(weft, "triangles", [1, 2])
    assert words in weft.refusal(FLOW, setting)


def test_a_mesh_without_groups_says_so(weft):
    write_nodes(weft, ["1 2 3 4 5 6"], [(0, 0), (1, 0), (0, 1), (0.5, 0), (0.5, 0.5), (0, 0.5)])
    assert "saved without groups" in weft.refusal(FLOW, "boundary.inlet.type=wall")


def test_neko_gets_gmshs_tags_or_nothing(weft):
    path = ring(weft, "triangles", [1, 2])
    printed = weft("mesh", "convert", path, "ring.nmsh").stdout
    assert "j1 has the label 14" in printed
    assert list(info(weft, source="ring.nmsh")["boundaries"]) == ["11", "12", "13", "14"]
    path.write_text(re.sub(r"\b14 14\b", "21 21", path.read_text()).replace('14 "j1', '21 "j1'))
    assert "'j1' has the tag 21" in weft("mesh", "convert", path, "far.nmsh", status=2).stderr
    assert not (weft.folder / "far.nmsh").exists()
