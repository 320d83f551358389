"""Walls and surfaces inside a mesh, and blocks that touch."""

import json

import numpy as np
import pytest
from blocks import write_blocks
from nek import square, write_re2
from pytest import approx

CHANNEL = """
solver = "incompressible"
[define]
profile = ["1 - y^2", 0]
[mesh]
file = "mesh.msh"
order = 6
[fluid]
viscosity = 0.5
[initial]
u = "profile"
[boundary]
inlet = { type = "velocity", u = "profile" }
outlet = { type = "outflow" }
default = { type = "wall" }
[time]
steps = 20
step = 0.005
[linear]
tolerance = 1e-12
"""
WHOLE = [range(5), [-1, 0, 1]]
LOWER, UPPER = [range(5), [-1, 0]], [range(5), [0, 1]]
ENDS = {"inlet": lambda x, y: x == 0, "outlet": lambda x, y: x == 4}
IS_WALL = "boundary.plate.type=wall"
IS_POISEUILLE = 'exact={u="profile", p="4 - x"}'
BAFFLE_MONITORS = """monitors={on="at(u.x, [2, -0.5])", beside="at(u.x, [2, 0.5])", \
jump="at(p, [1.999999, -0.5]) - at(p, [2.000001, -0.5])", energy="integral(dot(u, u))"}"""

# Steady conduction in fluid at rest.
HEAT = """
solver = "incompressible"
[mesh]
file = "mesh.msh"
order = 6
[fluid]
viscosity = 1
frozen = true
[scalar.T]
diffusivity = 1
[boundary]
plate = { type = "wall", T = { gradient = 0 } }
default = { type = "wall", T = { value = "y" } }
[time]
steps = 10
step = 10
[linear]
tolerance = 1e-12
"""

GAS = """
solver = "compressible"
[mesh]
file = "mesh.msh"
order = 3
[initial]
rho = 1
p = "2 + y"
[boundary]
plate.type = "slip"
default.type = "slip"
[time]
steps = 40
step = 0.01
"""


def baffle(x, y):
    return x == 2 and y < 0


def centre_line(x, y):
    return y == 0


def write(weft, *blocks, **groups):
    return write_blocks(weft.folder / "mesh.msh", *blocks, **groups)


def info(weft, mesh, **how):
    return json.loads(weft("mesh", "info", "--json", mesh, **how).stdout)


def write_baffle_for_nek(weft, sides):
    elements = [square(x, y) for y in (-1, 0) for x in range(4)]
    codes = [(k, 4, [], "v") for k in (1, 5)] + [(k, 2, [], "O") for k in (4, 8)]
    codes += [(k, 1 if k < 5 else 3, [], "W") for k in range(1, 9)]
    codes += [(1, 2, [2, 4], "E"), (2, 4, [1, 2], "E"), (1, 3, [], "")]
    codes += [(element, side, [], "W") for element, side in sides]
    return write_re2(weft.folder / "mesh.re2", elements, codes)


def test_a_baffle_is_the_same_from_every_kind_of_file_and_on_any_ranks(weft):
    write(weft, WHOLE, **ENDS, plate=baffle)
    result = weft.run(CHANNEL, IS_WALL, BAFFLE_MONITORS)
    assert result.last["on"] == approx(0, abs=1e-12)
    assert result.last["beside"] > 4 / 3
    assert result.last["jump"] > 5
    assert "plate: wall, with 2 of its 2 faces inside the mesh" in result.stdout

    def agrees(*settings, **how):
        last = weft.run(CHANNEL, BAFFLE_MONITORS, *settings, **how).last
        return last == approx(result.last, rel=1e-7, abs=1e-10)

    def named(inlet, outlet):
        return (
            f'boundary={{{inlet}={{type="velocity", u="profile"}}, {outlet}.type="outflow", '
            'default.type="wall"}'
        )

    assert agrees(IS_WALL, ranks=3)
    weft("mesh", "convert", "mesh.msh", "mesh.nmsh", ranks=2)
    assert agrees("mesh.file=mesh.nmsh", named(1, 2), "boundary.3.type=wall")
    for sides in ([(2, 2), (3, 4)], [(3, 4)]):
        write_baffle_for_nek(weft, sides)
        assert agrees("mesh.file=mesh.re2", named("v", "O"))
    write(weft, [[0, 1, 2], WHOLE[1]], [[2, 3, 4], WHOLE[1]], **ENDS, plate=baffle)
    assert agrees(IS_WALL, ranks=2)


@pytest.mark.parametrize(
    "blocks",
    [[WHOLE], [LOWER, UPPER], [LOWER, [[0, 1.5, 4], [0, 1]]]],
    ids=["one", "two", "unlike"],
)
def test_a_plate_parts_a_periodic_channel_and_bears_both_flows(weft, blocks):
    write(weft, *blocks, plate=centre_line)
    flow = '["abs(y) * (1 - abs(y))", 0]'
    result = weft.run(
        CHANNEL,
        'boundary={plate.type="wall", default.type="wall"}',
        'mesh.periodic=["x"]',
        "fluid.force=[1, 0]",
        f"initial.u={flow}",
        f"exact.u={flow}",
        "monitors.drag=\"force('plate').x\"",
    )
    assert result.error("u") < 1e-9
    assert result.last["drag"] == approx(4, rel=1e-8)


@pytest.mark.parametrize(
    ("depth", "has_plate", "periodic"),
    [
        ([], lambda x: 1 < x < 2, "[]"),
        ([], lambda x: x < 1, '["x"]'),
        ([range(4)], lambda x, z: 1 < x < 2 and 1 < z < 2, "[]"),
        ([range(2)], lambda x, z: 1 < x < 2, '["z"]'),
        ([range(4)], lambda x, z: x < 2 and z < 1, '["x", "z"]'),
    ],
    ids=["one face", "up to a period", "one square", "strip", "at a periodic corner"],
)
def test_heat_flows_round_a_plate_as_round_its_half(weft, depth, has_plate, periodic):
    """T is odd in y, so half of the mesh has the same answer with no inner wall."""
    point = [1.5, 0.01, 0.9][: 2 + len(depth)]
    settings = (
        f"mesh.order={4 if depth else 6}",
        f"mesh.periodic={periodic}",
        f'monitors={{square="mean(T^2)", near="at(T, {point})", on="mean(T^2, \'plate\')"}}',
    )

    def plate(x, y, *z):
        return y == 0 and has_plate(x, *z)

    write(weft, [range(4), [0, 1], *depth], plate=plate)
    half = weft.run(HEAT, *settings).last
    assert half["on"] > 0.01
    write(weft, [range(4), [-1, 0, 1], *depth], plate=plate)
    assert weft.run(HEAT, *settings, ranks=3 if depth else 1).last == approx(half, rel=1e-8)


def test_plates_that_cross_part_four_chambers(weft):
    write(
        weft,
        WHOLE,
        plate=lambda x, y: x == 2 or y == 0,
        low=lambda x, y: x in (0, 4) and y < 0,
        high=lambda x, y: x in (0, 4) and y > 0,
    )
    points = [[2 + dx, dy] for dx in (-0.01, 0.01) for dy in (-0.01, 0.01)]
    last = weft.run(
        HEAT,
        "boundary.default.T={gradient=0}",
        'boundary.low={type="wall", T={value="if(x < 2, 1, 3)"}}',
        'boundary.high={type="wall", T={value="if(x < 2, 2, 4)"}}',
        "time.steps=30",
        *(f"monitors.T{k}='at(T, {point})'" for k, point in enumerate(points)),
    ).last
    assert [last[f"T{k}"] for k in range(4)] == approx([1, 2, 3, 4], rel=1e-8)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_sealed_chamber_leaves_the_flow_around_it_alone(weft, ranks):
    rows = [-1, -0.5, 0.5, 1]
    ring = {"plate": lambda x, y: max(abs(x - 2.5), abs(y)) == 0.5}
    settings = (IS_WALL, 'fluid.force=["y", -1]', "monitors.gap='at(u.x, [2.5, 0.75])'")
    around = [
        [range(5), rows[:2]],
        [range(5), rows[2:]],
        [range(3), rows[1:3]],
        [[3, 4], rows[1:3]],
    ]
    write(weft, *around, **ENDS, **ring)
    hollow = weft.run(CHANNEL, *settings).last
    write(weft, [range(5), rows], **ENDS, **ring)
    filled = weft.run(CHANNEL, *settings, ranks=ranks)
    assert filled.last == approx(hollow, rel=1e-7)
    assert "warning" not in filled.stdout


def test_inflow_to_a_sealed_chamber_is_refused(weft):
    write(weft, WHOLE, **ENDS, plate=lambda x, y: x == 2)
    for outlet in ('{type="outflow"}', '{type="velocity", u="profile"}'):
        assert "no way from (" in weft.refusal(CHANNEL, IS_WALL, f"boundary.outlet={outlet}")


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_condition_that_jumps_at_a_plate_gives_each_side_its_own(weft, ranks):
    write(weft, WHOLE, plate=centre_line)
    result = weft.run(
        HEAT,
        'boundary.plate.T={value="if(y < 0, 1, 2)"}',
        "boundary.default.T={gradient=0}",
        'monitors={below="at(T, [1, -0.5])", above="at(T, [1, 0.5])"}',
        ranks=ranks,
    )
    assert result.last == approx({"below": 1, "above": 2}, rel=1e-6)


def test_the_two_sides_of_a_plate_may_differ(weft):
    codes = [(1, 4, [], "t"), (1, 2, [], "A"), (2, 4, [], "B"), (2, 2, [], "t")]
    write_re2(weft.folder / "mesh.re2", [square(0, 0), square(1, 0)], codes)
    values = {"t": "value=0", "A": "value=1", "B": "value=3", "default": "gradient=0"}
    tables = ", ".join(f'{name}={{type="wall", T={{{T}}}}}' for name, T in values.items())
    monitors = "monitors={a='at(T, [0.5, 0.5])', b='at(T, [1.5, 0.5])'}"
    last = weft.run(HEAT, "mesh.file=mesh.re2", f"boundary={{{tables}}}", monitors).last
    assert last == approx({"a": 0.5, "b": 1.5}, rel=1e-6)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_gas_meets_a_plate_as_it_does_an_outer_wall(weft, ranks):
    monitors = "monitors={near='at(rho, [1.3, 0.1])', far='at(p, [1.3, 0.4])'}"
    write(weft, UPPER, plate=centre_line)
    half = weft.run(GAS, monitors).last
    write(weft, WHOLE, plate=centre_line)
    assert weft.run(GAS, monitors, ranks=ranks).last == approx(half, rel=1e-11)


def test_an_inner_group_is_asked_about(weft):
    for blocks in ([WHOLE], [LOWER, UPPER]):
        write(weft, *blocks, **ENDS, plate=centre_line)
        message = weft.refusal(CHANNEL)
        for words in ("(0.5, 0)", "[boundary.plate]", 'surfaces = ["plate"]'):
            assert words in message
        assert weft.run(CHANNEL, 'mesh.surfaces=["plate"]', IS_POISEUILLE).error("u") < 1e-9


@pytest.mark.parametrize("ranks", [1, 3])
def test_surfaces_are_measured_once_with_normals_to_one_side(weft, ranks):
    write(
        weft,
        [range(5), [-1, -0.5, 0, 0.5, 1]],
        **ENDS,
        section=lambda x, y: x == (1 if y < 0.5 else 2) or (y == 0.5 and 1 < x < 2),
        ring=lambda x, y: (x in (2, 3) and abs(y) < 0.5) or (abs(y) == 0.5 and 2 < x < 3),
    )
    monitors = {
        "rate": "integral(dot(u, normal), 'section')",
        "length": "integral(1, 'section')",
        "fastest": "maximum(u.x, 'section')",
        "enclosed": "integral(dot([x, y], normal), 'ring') / 2",
        "middle": "mean(x, 'ring')",
    }
    settings = [f'monitors.{name}="{value}"' for name, value in monitors.items()]
    last = weft.run(CHANNEL, 'mesh.surfaces=["section", "ring"]', *settings, ranks=ranks).last
    assert [last[name] for name in monitors] == approx([4 / 3, 3, 1, 1, 2.5], rel=1e-8)


def test_a_closed_surface_in_3d_faces_outwards(weft):
    write(weft, [range(-3, 4, 2)] * 3, plate=lambda *middle: np.abs(middle).sum() == 1)
    last = weft.run(
        HEAT,
        "mesh.order=4",
        'mesh.surfaces=["plate"]',
        'mesh.map=["x", "y + 0.01 * x^2", "z"]',
        'boundary={default={type="wall", T={value=0}}}',
        "monitors.enclosed=\"integral(dot([x, y, z], normal), 'plate') / 3\"",
    ).last
    assert last["enclosed"] == approx(8, rel=1e-10)


def test_a_surface_is_reported_and_converted(weft):
    write(weft, WHOLE, **ENDS, plate=baffle)
    assert info(weft, "mesh.msh")["boundaries"]["plate"]["inner_faces"] == 2
    case = weft.write(CHANNEL.replace("order = 6", 'order = 6\nsurfaces = ["plate"]'))
    assert info(weft, case)["surfaces"] == {"plate": {"faces": 1, "area": approx(1)}}
    assert "surface plate has the label 3" in weft("mesh", "convert", case, "mesh.nmsh").stdout
    assert info(weft, "mesh.nmsh")["boundaries"]["3"]["inner_faces"] == 2


def test_a_neko_case_s_flow_passes_an_inner_label_without_a_condition(weft):
    write(weft, WHOLE, **ENDS, plate=baffle)
    weft("mesh", "convert", "mesh.msh", "mesh.nmsh")
    case = {
        "mesh_file": "mesh.nmsh",
        "time": {"end_time": 0.1, "timestep": 0.01},
        "numerics": {"time_order": 3, "polynomial_order": 6},
        "fluid": {
            "Re": 2,
            "initial_condition": {"type": "uniform", "value": [1, 0, 0]},
            "boundary_conditions": [
                {"type": "velocity_value", "value": [1, 0, 0], "zone_indices": [1]},
                {"type": "outflow", "zone_indices": [2]},
                {"type": "symmetry", "zone_indices": [4]},
            ],
        },
    }
    path = weft.folder / "neko.case"
    path.write_text(json.dumps({"case": case}))
    assert weft.run(path, "monitors.rate=\"integral(u.x, '3')\"").last["rate"] == approx(1)


def test_what_cannot_be_a_surface_is_refused(weft):
    write(weft, WHOLE, **ENDS, section=lambda x, y: x == 2, plate=baffle, cut=lambda x, y: x == 1)
    for names, words in (
        ('["cutt"]', "rename it to 'cut'"),
        ('["inlet"]', "outside of the mesh, at (0, -0.5)"),
        ('["section"]', "takes faces from the group 'plate'"),
    ):
        assert words in weft.refusal(CHANNEL, f"mesh.surfaces={names}")
    both = weft.refusal(CHANNEL, 'mesh.surfaces=["cut"]', "boundary.cut.type=wall")
    assert "remove this table" in both


@pytest.mark.parametrize("ranks", [1, 3])
def test_blocks_whose_nodes_match_are_joined(weft, ranks):
    corner = [[2 + 1e-9, 3, 4], [0, 1]]
    write(weft, LOWER, [[0, 1, 2], [0, 1]], corner, **ENDS)
    result = weft.run(CHANNEL, IS_POISEUILLE, ranks=ranks)
    assert result.error("u") < 1e-8
    assert "joined at 5 faces" in result.stdout
    assert "region block3: 2 elements of fluid" in result.stdout


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("edges", [[0, 2, 4], np.linspace(0, 4, 13), [3.7, 4.7]])
def test_blocks_whose_nodes_differ_are_refused(weft, edges, ranks):
    write(weft, LOWER, [edges, [0, 1]], **ENDS)
    assert "touch at (" in weft.refusal(CHANNEL, ranks=ranks)


def test_blocks_that_differ_along_a_curve_or_in_3d_are_refused(weft):
    def bend(x, y):
        return (3 + y) * np.cos(x / 4), (3 + y) * np.sin(x / 4)

    for blocks, how in (
        ([LOWER, [np.linspace(0, 4, 6), [0, 1]]], {"move": bend}),
        ([[*LOWER, [0, 1]], [*UPPER, [0, 0.4, 1]]], {}),
    ):
        mesh = write(weft, *blocks, **how)
        assert "faces do not match" in weft("mesh", "info", mesh, status=2).stderr
    write(weft, LOWER, [[0, 2, 4], [0, 1]], **ENDS, plate=centre_line)
    assert "[boundary.plate]" in weft.refusal(CHANNEL)
    assert "do not match at" in weft.refusal(CHANNEL, 'mesh.surfaces=["plate"]')


def test_a_thin_body_and_a_common_corner_join_nothing(weft):
    report = info(weft, write(weft, LOWER, [range(5), [0.002, 1]], [[4, 5], [1, 2]]))
    assert (report["joined_faces"], report["boundaries"]["unnamed"]["inner_faces"]) == (0, 0)


def test_a_restart_keeps_the_jump_or_takes_the_plate_away(weft):
    write(weft, WHOLE, **ENDS, plate=baffle)
    settings = (IS_WALL, BAFFLE_MONITORS)
    whole = weft.run(CHANNEL, *settings)
    begun = weft.run(CHANNEL, *settings, "time.steps=10")
    resumed = weft.run(CHANNEL, *settings, "time.steps=20", restart=begun, ranks=2)
    assert resumed.last == approx(whole.last, rel=1e-8, abs=1e-10)

    opened = []
    for ranks in (1, 3):
        write(weft, WHOLE, **ENDS, unnamed=baffle)
        begun = weft.run(CHANNEL, BAFFLE_MONITORS, "time.steps=10")
        write(weft, WHOLE, **ENDS)
        opened.append(
            weft.run(CHANNEL, BAFFLE_MONITORS, "time.steps=20", restart=begun, ranks=ranks).last
        )
    assert opened[0]["on"] > 0.01
    assert opened[1] == approx(opened[0], rel=1e-6, abs=1e-8)


def test_a_start_from_another_mesh_keeps_each_side_s_values(weft):
    write(weft, WHOLE, plate=centre_line)
    sides = "boundary.default.T={value='if(y < 0, -1, 1)'}"
    monitors = "monitors={below='at(T, [2.1, -1e-5])', above='at(T, [2.1, 1e-5])'}"
    first = weft.run(HEAT, sides, monitors)
    write(weft, [[0, 2, 4], WHOLE[1]], plate=centre_line)
    start = f"initial.from={next((first.folder / 'checkpoints').iterdir())}"
    second = weft.run(HEAT, sides, monitors, start, "time.steps=0")
    assert first.last["above"] - first.last["below"] > 1.5
    assert second.last == approx(first.last, abs=0.05)
