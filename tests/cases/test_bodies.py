"""Bodies from STL files, in cases of weft's and of Neko's."""

import numpy as np
import pytest
from flows import CHANNEL
from pytest import approx
from test_data_and_probes import FLOW
from test_neko_versions import box, flow, printed, refusal, save


def write_prism(path, outline, bottom, top):
    """Extrudes a convex outline, and saves it as a binary STL file."""
    low, high = (np.c_[outline, np.full(len(outline), z)] for z in (bottom, top))
    facets = [[low[i - 1], low[i], high[i]] for i in range(len(low))]
    facets += [[low[i - 1], high[i], high[i - 1]] for i in range(len(low))]
    facets += [[cap[0], cap[i - 1], cap[i]] for cap in (low, high) for i in range(2, len(low))]
    records = np.zeros(
        len(facets), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")]
    )
    records["corners"] = facets
    path.write_bytes(b"solid".ljust(80) + np.uint32(len(facets)).tobytes() + records.tobytes())


def circle(radius, sides=720):
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return radius * np.c_[np.cos(angles), np.sin(angles)]


def rectangle(width, height):
    return [[0, 0], [width, 0], [width, height], [0, height]]


ROD = """
[data.body]
file = "rod.stl"
position_unit = "mm"
scale = 2
rotation = [0, 0, "90 deg"]
offset = ["120 cm", 0.1]
"""


@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.slow), 3])
def test_a_body_in_millimetres_is_placed_and_has_its_distance_at_the_nodes(weft, ranks):
    write_prism(weft.folder / "rod.stl", np.add(circle(150), [200, 0]), 0, 1)
    miss = "monitors.miss=maximum(abs(body - (norm([x - 1.2 m, y - 0.5 m]) - 300 mm)))"
    mesh = FLOW[: FLOW.index("[initial]")] + "[boundary]\ndefault.type = 'wall'\n"
    result = weft.run(mesh + FLOW[FLOW.index("[time]") :] + ROD, miss, ranks=ranks)
    assert result.last["miss"] < 4e-6  # The polygon's sides fall short by 2.9e-6.
    assert "Body body: from (0.9, 0.2, 0) to (1.5, 0.8, 0.002)" in result.stdout
    assert "outside the domain" not in result.stdout
    astray = weft("check", "case.toml", "--set=data.body.offset=[300, 300]").stdout
    assert "the body lies outside the domain" in astray


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.body.offset=[0, 0, 1]", "it reaches from z = 1 to 1.001"),
        ("data.body.min=[0, 0]", "data.body.min: does not apply to an STL file"),
        ("data.body.scale=[1, 2]", "data.body.scale: has 2 numbers"),
        ("data.body.scale=0", "data.body.scale: 0 is out of range"),
        ("data.body.file=case.toml", "applies only to an STL file"),
    ],
)
def test_a_misplaced_body_is_refused(weft, setting, message):
    write_prism(weft.folder / "rod.stl", circle(1, 8), 0, 1)
    assert message in weft.refusal(FLOW + "[data.body]\nfile = 'rod.stl'\nscale = 1e-3", setting)


@pytest.mark.slow
def test_a_body_narrows_a_channel_as_a_wall_does(weft):
    """Beyond the face of a porous body, the flow dies away over the length sqrt(nu / drag)."""
    write_prism(weft.folder / "slab.stl", rectangle(9, 2), -1, 1)
    case = CHANNEL[: CHANNEL.index("[boundary]")] + "[boundary]\ndefault.type = 'wall'\n"
    settings = ["data.slab={file='slab.stl', offset=[-3, 0]}", "mesh.periodic=['x']"]
    settings += ["fluid.drag=if(slab <= 0, 1e7, 0)", "fluid.force=[1, 0]"]
    settings += ["time={end=4, step=0.05}", "monitors.rate=integral(u.x) / 3"]
    assert weft.run(case, *settings).last["rate"] == approx(1 / (12 * 0.5), rel=2e-3)


def brinkman(*objects, **more):
    source = {"type": "brinkman", "objects": objects, "brinkman": {"limits": [1, 51], "penalty": 3}}
    return flow({"source_terms": [source]}, **more)


def stl_object(kind="smooth_step", keeps_shape=True):
    fit = {"box_min": [1, -0.5, 0], "box_max": [2, 0.5, 3], "keep_aspect_ratio": keeps_shape}
    return {
        "type": "boundary_mesh",
        "name": "block.stl",
        "cache": True,
        "cache_file": "block_cache",
        "distance_transform": {"type": kind, "value": 0.8},
        "mesh_transform": {"type": "bounding_box"} | fit,
    }


@pytest.fixture
def block(weft):
    weft("mesh", "convert", weft.write(CHANNEL), "channel.nmsh")
    write_prism(weft.folder / "block.stl", np.add(rectangle(40, 20), 10), 0, 40)


def test_neko_fits_a_body_into_a_box(weft, block):
    zone = {"type": "point_zone", "name": "a"}
    objects = stl_object("step"), stl_object("step", keeps_shape=False), zone
    case = printed(weft, brinkman(*objects, point_zones=[box(0, 1, name="a")]))
    first, second = case["data"].values()
    assert [first["scale"], *first["offset"]] == approx([0.025, 0.75, -0.75, -0.5])
    assert second["scale"] + second["offset"] == approx([0.025, 0.05, 0.075, 0.75, -1, -0.5])
    assert case["fluid"]["drag"].startswith("if(body_1 <= 0.8 or body_2 <= 0.8 or (0 <= x <= 1")


def test_neko_smooths_a_body_and_penalises_it(weft, block):
    case = brinkman(stl_object())
    drag = printed(weft, case)["fluid"]["drag"]
    settings = ["time.steps=0", f"monitors.least=minimum({drag})", f"monitors.most=maximum({drag})"]
    settings.append(f"monitors.inlet=maximum(if(x < 0.51, {drag}, 0))")
    last = weft.run(save(weft, case), *settings).last
    ramp = 1 - 0.5 / 0.8  # The node at x = 0.5 is that far from the body.
    indicator = ramp**3 * (ramp * (6 * ramp - 15) + 10)
    expected = [1, 51, 1 + 50 * indicator * 4 / (3 + indicator)]
    assert [last["least"], last["most"], last["inlet"]] == approx(expected)


def test_neko_names_what_a_body_lacks(weft, block):
    blurred = stl_object() | {"filter": {"type": "PDE", "radius": 0.1}}
    assert "weft lacks a filter on Brinkman zones" in refusal(weft, brinkman(blurred))
    lost = brinkman(stl_object() | {"name": "lost.stl"})
    assert "--set 'data.body_1.file=PATH'  (there is no file" in refusal(weft, lost)
    found = printed(weft, lost, "data.body_1.file=block.stl")["data"]["body_1"]
    assert (found["file"], found["scale"]) == (str(weft.folder / "block.stl"), 0.025)
