"""Reads the meshes of Abaqus, HOHQMesh, Exodus II and CGNS, and tells what other files are."""

import gzip
import json

import numpy as np
import pytest
from flows import DRIVEN_CHANNEL
from mesh_writers import (
    CUBE,
    condition,
    conditions,
    indices,
    node,
    periodic,
    section,
    write_cgns,
    write_exodus,
    zone,
)
from program import PROGRAM, ROOT
from pytest import approx

SAMPLES = ROOT / "tests/fuzz/samples"
DATA = ROOT / "tests/formats/data"
needs_exodus, needs_cgns = (
    pytest.mark.skipif(
        f"built without the {name}".encode() in PROGRAM.read_bytes(), reason=f"built without {name}"
    )
    for name in ("Exodus II", "CGNS")
)
on_any_ranks = pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.slow)])


def info(weft, mesh, **how):
    return json.loads(weft("mesh", "info", "--json", mesh, **how).stdout)


def areas(report):
    return {name: boundary["area"] for name, boundary in report["boundaries"].items()}


def refusal(weft, name, content=None):
    if content is not None:
        (weft.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return weft("mesh", "info", name, status=2).stderr


def log_of_check(weft, mesh, ranks=1):
    case = (
        f'solver = "incompressible"\n[mesh]\nfile = "{mesh}"\norder = 2\n[fluid]\nviscosity = 1\n'
    )
    (weft.folder / "case.toml").write_text(
        case + '[time]\nend = 1\n[boundary.default]\ntype = "wall"\n'
    )
    return weft("check", "case.toml", ranks=ranks).stdout


@on_any_ranks
def test_an_abaqus_assembly_has_its_place_surfaces_and_regions(weft, ranks):
    path = SAMPLES / "abaqus/assembly.inp"
    report = info(weft, path, ranks=ranks)
    assert report["volume"] == approx(3)
    assert [*report["min"], *report["max"]] == approx([-1, 1, 0, 0, 4, 1])
    assert areas(report) == approx({"Floor, wet": 3, "Inlet": 1, "Outlet": 1, "unnamed": 9})
    log = log_of_check(weft, path, ranks)
    assert "region Core: 1 elements" in log
    assert "region Outlet" not in log


def test_element_sets_name_faces_before_node_sets_and_small_ones_before_large(weft):
    report = info(weft, SAMPLES / "abaqus/mixed.inp")
    assert [report["elements"], report["volume"]] == approx([7, 1.7])
    assert areas(report) == approx({"bulge": 1.2043, "inlet": 1, "rest": 2 + 2**0.5}, rel=1e-3)


@pytest.mark.parametrize("sample", ["abaqus/hohqmesh.inp", "ism/arch.mesh"])
def test_the_curves_of_hohqmesh_are_given_at_chebyshev_points(weft, sample):
    report = info(weft, SAMPLES / sample, ranks=2)
    assert report["volume"] == approx(2 + 1 / 6)
    arch = (2**0.5 + np.arcsinh(1)) / 2
    expected = {"left": 1, "right": 1, "floor": 2, "arch": arch, "unnamed": 1}
    assert areas(report) == approx(expected, rel=1e-4)


def test_the_curved_faces_of_a_hohqmesh_hexahedron_are_blended(weft):
    def position(x, y, z):
        return 2 * x, 3 * y, z * (1 + x * (1 - x) + 3 * y * (1 - y))

    grid = [(a, b) for b in (0, 0.5, 1) for a in (0, 0.5, 1)]
    sides = [(1, 0), (1, 1), (2, 0), (0, 1), (2, 1), (0, 0)]  # Each one's axis, and its end.
    rows = [(8, 1, 2), *(position(*corner) for corner in CUBE), range(1, 9), (1, 1, 0, 1, 1, 1)]
    for axis, end in sides[:2] + sides[3:]:
        rows += [position(*np.insert(point, axis, end)) for point in grid]
    rows.append(["front", "back", "floor", "right", "---", "---"])
    (weft.folder / "dome.mesh").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    report = info(weft, "dome.mesh")
    assert report["volume"] == approx(6 * (1 + 1 / 6 + 1 / 2))
    found = areas(report)
    assert [found[name] for name in ("front", "back", "floor", "right")] == approx(
        [7 / 3, 7 / 3, 6, 4.5]
    )


@pytest.mark.parametrize(
    "sample, old, new, message",
    [
        ("mixed.inp", "9, 2, 0", "9, 2, O", "mixed.inp:10: expected a number, but found 'O'"),
        (
            "mixed.inp",
            "10, 11, 6",
            "10, 11",
            ":18: expected the 6 nodes of an element of type CPS6",
        ),
        ("mixed.inp", "T3D3", "SPRINGA", ":13: weft does not know elements of type SPRINGA"),
        (
            "mixed.inp",
            "*NODE",
            "*Include, input=a.inp\n*NODE",
            ":1: this refers to the file 'a.inp'",
        ),
        ("assembly.inp", "*End Part", "*End Part\n*Part", ":25: the file has several parts"),
        ("assembly.inp", "Core, 30", "Cor, 30", ":37: there is no set 'Cor'"),
        ("assembly.inp", "10, S6", "10, S7", "one of S1 to S6"),
        ("hohqmesh.inp", "**  1.0 1.0", "**  1.0 1.2", ":19: the curve that starts here does not"),
        ("hohqmesh.inp", "** --- right floor arch", "", "the file ends before the names"),
    ],
)
def test_a_faulty_abaqus_file_is_refused_with_its_line(weft, sample, old, new, message):
    assert message in refusal(
        weft, sample, (SAMPLES / "abaqus" / sample).read_text().replace(old, new)
    )


@pytest.mark.parametrize(
    "name, volume",
    [("quadratic.inp", 5 / 3), pytest.param("quartic.cgns", 7 / 6, marks=needs_cgns)],
)
def test_the_nodes_that_gmsh_writes_are_in_their_places(weft, name, volume):
    """Gmsh 4.15 wrote a unit cube and its corner, and in the first its half, which is a prism. Any
    misplaced node would tangle them."""
    report = info(weft, DATA / name)
    assert [report["volume"], areas(report)["lid"]] == approx([volume, 1], rel=1e-10)


@needs_exodus
@on_any_ranks
def test_exodus_numbers_the_sides_of_each_shape(weft, ranks):
    size = np.array([2, 3, 5])
    cells = [CUBE * size, CUBE[[0, 1, 3, 4, 5, 7]] * size + 10, CUBE[[0, 1, 3, 4]] * size + 20]
    blocks = [(7, "brick", "HEX8", [range(1, 9)]), (3, "", "WEDGE", [range(9, 15)])]
    blocks.append((5, "", "tetra4", [range(15, 19)]))
    expected = [[10, 15, 10, 15, 6, 6], [10, 5 * 13**0.5, 15, 3, 3], [5, 9.5, 7.5, 3]]
    sides = {
        10 * cell + side: area
        for cell in (1, 2, 3)
        for side, area in enumerate(expected[cell - 1], 1)
    }
    sets = [(number, "", [divmod(number, 10)]) for number in sides]
    path = write_exodus(weft.folder / "cells.e", np.vstack(cells), blocks, sets)
    assert areas(info(weft, path, ranks=ranks)) == approx(
        {str(k): area for k, area in sides.items()}
    )
    log = log_of_check(weft, path, ranks)
    assert "region brick: 8 elements" in log
    assert "region block_3: 6 elements" in log


@needs_exodus
def test_exodus_lists_a_hexahedron_s_centre_before_its_faces(weft):
    edges = [
        (0, 1),
        (1, 2),
        (2, 3),
        (3, 0),
        (0, 4),
        (1, 5),
        (2, 6),
        (3, 7),
        (4, 5),
        (5, 6),
        (6, 7),
        (7, 4),
    ]
    inner = (
        np.array([(1, 1, 1), (1, 1, 0), (1, 1, 2.3), (0, 1, 1), (2, 1, 1), (1, 0, 1), (1, 2, 1)])
        / 2
    )
    points = [*CUBE, *(CUBE[list(edge)].mean(axis=0) for edge in edges), *inner]
    blocks = [(1, "", "HEX27", [range(1, 28)])]
    report = info(
        weft, write_exodus(weft.folder / "a.exo", points, blocks, [], [(4, "floor", [1, 2, 3, 4])])
    )
    assert report["volume"] == approx(1 + 0.15 * 4 / 9)
    assert areas(report)["floor"] == approx(1)


@needs_exodus
@pytest.mark.parametrize(
    "topology, axes, sides",
    [("TRI3", 2, (1, 3)), ("TRI3", 3, (3, 5)), ("TRI3", 3, (1, 3)), ("SHELL4", 3, (3, 6))],
)
def test_the_edges_of_exodus_shells_follow_their_faces(weft, topology, axes, sides):
    cell = [1, 2, 4] if topology == "TRI3" else [1, 2, 3, 4]
    sets = [(1, "floor", [(1, sides[0])]), (2, "left", [(1, sides[1])])]
    path = write_exodus(
        weft.folder / "a.g", (CUBE * [2, 3, 0])[:4, :axes], [(1, "", topology, [cell])], sets
    )
    found = areas(info(weft, path))
    assert [found["floor"], found["left"]] == approx([2, 3])


@needs_exodus
def test_a_faulty_exodus_file_is_refused(weft):
    cube = (1, "", "HEX8", [range(1, 9)])
    for block, side, message in [
        ((1, "", "nfaced", [range(1, 9)]), (1, 1), "block 1 is of polygons or polyhedra"),
        ((1, "", "HEX8", [range(2, 10)]), (1, 1), "node 9, which is missing"),
        (cube, (2, 1), "side set 4 has element 2, which is missing"),
        (cube, (1, 7), "side set 4 has side 7 of a HEX8"),
    ]:
        assert message in refusal(
            weft, write_exodus(weft.folder / "a.e", CUBE, [block], [(4, "", [side])])
        )


@needs_exodus
def test_an_exodus_file_that_is_cut_short_is_not_filled_with_zeros(weft):
    whole = (SAMPLES / "exodus/cube.exo").read_bytes()
    assert "the file ends too early" in refusal(weft, "a.exo", whole[:-8])


def structured_channel(path):
    """Two zones that are periodic along x, of which the second has its axes turned."""
    x, y = np.meshgrid([0, 0.5, 1], [-1, 0, 1])
    first = np.stack([x, y], axis=-1)
    second = np.rot90(np.add(first, [1, 0]))
    walls = [
        [("low", [(1, 1), (3, 1)]), ("high", [(3, 3), (1, 3)])],
        [("low", [(1, 1), (1, 3)]), ("high", [(3, 1), (3, 3)])],
    ]
    lists = [
        conditions(
            *(condition(name, indices("PointRange", ends), family="wall") for name, ends in each)
        )
        for each in walls
    ]
    ends = indices("PointRange", [(1, 1), (1, 3)]), indices("PointRangeDonor", [(1, 1), (3, 1)])
    join = periodic("second", *ends, [2, 0])
    return write_cgns(
        path, 2, zone("first", first, lists[0], join), zone("second", second, lists[1])
    )


@needs_cgns
@on_any_ranks
def test_structured_zones_are_joined_and_periodic(weft, ranks):
    report = info(weft, structured_channel(weft.folder / "a.cgns"), ranks=ranks)
    assert [report["elements"], report["volume"]] == approx([8, 4])
    assert areas(report) == approx({"wall": 4})


@needs_cgns
@needs_exodus
@pytest.mark.parametrize("suffix", ["cgns", pytest.param("exo", marks=pytest.mark.slow)])
def test_a_run_restarts_although_these_libraries_have_their_own_hdf5(weft, suffix):
    path = weft.folder / f"channel.{suffix}"
    if suffix == "cgns":
        structured_channel(path)
    else:
        points = [(x, y) for y in (-1, 0, 1) for x in (0, 1, 2)]
        cells = [[k, k + 1, k + 4, k + 3] for k in (1, 2, 4, 5)]
        write_exodus(path, points, [(1, "", "QUAD4", cells)])
    box = DRIVEN_CHANNEL[DRIVEN_CHANNEL.index("min =") : DRIVEN_CHANNEL.index("periodic")]
    case = DRIVEN_CHANNEL.replace(box, f'file = "{path}"\n').replace("drag =", "# drag =")
    first = weft.run(case, "time.end=1", "output.checkpoint.every=1", ranks=2)
    assert weft.run(case, "output.checkpoint.every=10", restart=first).error("u") < 1e-8


def mixed_zone(*children):
    """A square and a triangle, in one section with two of their edges."""
    points = [(0, 0), (2, 0), (2, 1), (0, 1), (5, 0)]
    numbers = [3, 1, 2, 7, 1, 2, 3, 4, 3, 4, 1, 5, 2, 5, 3]
    return zone(
        "plate",
        points,
        section("all", 20, 1, 4, numbers),
        section("tip", 3, 5, 5, [2, 5]),
        *children,
    )


@needs_cgns
@on_any_ranks
def test_cgns_names_faces_by_element_or_by_vertex(weft, ranks):
    named = conditions(
        condition("floor", indices("PointList", [1, 5]), "EdgeCenter"),
        condition("left", indices("ElementRange", [3, 3])),
        condition("a", indices("PointList", [3, 4]), family="/Base/lid"),
        condition("wedge", indices("PointRange", [4, 4]), "CellCenter"),
    )
    path = write_cgns(weft.folder / "a.cgns", 2, mixed_zone(named))
    expected = {"floor": 5, "left": 1, "lid": 2, "unnamed": 10**0.5}
    assert areas(info(weft, path, ranks=ranks)) == approx(expected)
    assert "region wedge: 3 elements" in log_of_check(weft, path, ranks)


@needs_cgns
def test_cgns_sections_name_faces_if_nothing_else_does(weft):
    assert areas(info(weft, write_cgns(weft.folder / "a.cgns", 2, mixed_zone())))["tip"] == approx(
        3
    )


@needs_cgns
def test_a_faulty_cgns_file_is_refused_with_its_node(weft):
    overset = node(
        "hole",
        "GridConnectivity_t",
        "plate",
        node("GridConnectivityType", "GridConnectivityType_t", "Overset"),
    )
    for child, message in [
        (
            section("more", 22, 6, 6, [1, 2, 3]),
            "/Base/plate/more: the mesh is of polygons or polyhedra",
        ),
        (section("more", 5, 6, 6, [1, 2, 6]), "ElementConnectivity: has node 6, which is missing"),
        (section("more", 5, 6, 10**12, [1, 2, 3]), "more: announces elements 6 to 1000000000000"),
        (node("joins", "ZoneGridConnectivity_t", None, overset), "hole: the zones overlap"),
    ]:
        assert message in refusal(weft, write_cgns(weft.folder / "a.cgns", 2, mixed_zone(child)))


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.msh", '(0 "Created by Fluent")\n(2 3)\n', "this is a Fluent mesh"),
        ("a.mesh", "# A comment\nMeshVersionFormatted 2\n", "this is a Medit mesh"),
        ("a.msh", "    -1\r\n  2411\r\n", "this is an I-DEAS universal file"),
        ("a.xml", '<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid">', "this is a VTK file"),
        ("a.txt", "ISO-10303-21;\n", "this is STEP geometry"),
        ("a.dat", bytes(80) + b"\1\0\0\0" + bytes(50), "this is an STL surface"),
        ("a.geo", "lc = 1;\n", "mesh it first"),
        ("a.inp", gzip.compress(b"*NODE\n", mtime=0), "this is a gzip archive"),
        ("a.exo", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.cgns", "", "this is an empty file"),
        ("a.inp", "$MeshFormat\n4.1 0 8\n", "give it the extension .msh"),
        ("a.msh", "*Heading\n*NODE\n", "give it the extension .inp"),
        ("a.xyz", "1 2 3\n", "not a kind of mesh file that weft reads"),
    ],
    ids=lambda value: "" if len(value) > 6 else None,
)
def test_a_file_of_another_format_says_which(weft, name, content, message):
    assert message in refusal(weft, name, content)
