"""The answer depends neither on how it is computed nor on interruptions."""

import math

import pytest
from pytest import approx
from systems import WITH_FIELDS, bits, fields, system, unit_box


def coupled(*points, periodic="", accuracy, scheme):
    """Has every kind of derivative and condition, and starts from noise so that any slip shows."""
    dimension = len(points)
    low = {
        "a": [{"where": "x < 0.4", "value": "sin(200 * t)"}, {"gradient": "-a"}],
        "w": {"normal": {"value": 0}, "tangential": {"gradient": 0}},
        "mu": {"gradient": 0},
        "b": {"flux": "a - b"},
    }
    high = {"a": {"gradient": "t + x"}, "w": {"value": ["a"] * dimension}, "mu": {"value": "a"}}
    high["b"] = {"value": 0}
    bounded = [axis for axis in "xyz"[:dimension] if axis not in periodic]
    return system(
        "dt(a) = laplacian(mu) / 100 - advect(w, a) + sin(x) * cos(100 * t)",
        "dt(w) = laplacian(w) / 100 - grad(a * div(w)) / 100",
        "dt(b) = div(if(x < 0.43, 1, 0.1) * (1 + a^2) * grad(b)) / 100 + delta(source)",
        "mu = a + a^3 / 10",
        define={"source": ["0.1 + 300 * t"] + [0.07] * (dimension - 1)},
        grid=unit_box(*points, periodic=periodic, accuracy=accuracy),
        initial={"a": "noise(1)", "w": [f"noise({2 + axis})" for axis in range(dimension)]},
        boundary={f"{axis}min": low for axis in bounded} | {f"{axis}max": high for axis in bounded},
        time={"steps": 7, "step": 1e-4, "scheme": scheme},
        monitors={"total": "integral(a^2)", "probe": f"at(mu, {[0.49] * dimension})"},
        output=WITH_FIELDS,
    )


def heat(*points, periodic="", accuracy):
    """One stage to a step and one field, which tiles deepest."""
    walls = {"default": {"T": {"value": "t"}}} if len(periodic) < len(points) else {}
    return system(
        "dt(T) = laplacian(T)",
        grid=unit_box(*points, periodic=periodic, accuracy=accuracy),
        initial={"T": "noise(1)"},
        boundary=walls,
        time={"steps": 11, "step": 1e-5, "scheme": "euler"},
        output=WITH_FIELDS,
    )


def layered(*points, periodic="", accuracy):
    """A tensor and a drift in an abrupt medium, whose flux heats another field."""
    return system(
        "dt(p) = div(dot(k * tilted, grad(p) + g) - k * g * p) / 100",
        "dt(w) = k * dot(grad(p), grad(p)) / 100",
        define={"k": "if(x + y < 0.9, 1, 0.02)", "tilted": [[1, 0.5], [0.5, 0.7]], "g": [1, 2]},
        grid=unit_box(*points, periodic=periodic, accuracy=accuracy),
        initial={"p": "noise(1)"},
        boundary={"default": {"p": {"flux": 0}, "w": "free"}},
        time={"steps": 7, "step": 1e-4, "scheme": "euler"},
        output=WITH_FIELDS,
    )


PLANE = coupled(45, 67, periodic="x", accuracy=4, scheme="rk4")
BLOCK = heat(19, 37, 23, accuracy=2)
QUICK = {"plane": (2, PLANE), "block": (3, BLOCK)}
SLOW = {
    "line": (1, coupled(211, accuracy=8, scheme="rk4")),
    "ring": (1, coupled(211, periodic="x", accuracy=6, scheme="rk2")),
    "square": (2, coupled(131, 53, accuracy=6, scheme="ssprk3")),
    "torus": (2, coupled(33, 71, periodic="xy", accuracy=2, scheme="euler")),
    "cube": (3, coupled(21, 35, 29, accuracy=4, scheme="rk2")),
    "channel": (3, coupled(17, 41, 19, periodic="xz", accuracy=2, scheme="ssprk3")),
    "layers": (2, layered(45, 37, accuracy=4)),
    "periodic layers": (2, layered(37, 45, periodic="y", accuracy=2)),
    "periodic block": (3, heat(9, 43, 31, periodic="xyz", accuracy=8)),
}
each_case = pytest.mark.parametrize(
    ("dimension", "case"),
    [
        pytest.param(*entry, id=name, marks=[] if name in QUICK else pytest.mark.slow)
        for name, entry in (QUICK | SLOW).items()
    ],
)


def assert_same_but_for_rounding(result, reference):
    assert result.last == approx(reference.last, rel=1e-12)
    found = fields(result)
    for name, values in fields(reference).items():
        assert abs(found[name] - values).max() < 1e-14 * abs(values).max(), name


@each_case
def test_tiles_schedules_and_threads_change_no_bit(weft, dimension, case):
    plain = bits(weft.run(case, "tuning.depth=none"))
    for depth, tile, schedule, threads in [
        ("none", "8", "fork_join", 2),
        ("streamed", "16", "tasks", 3),
        ("1", "8", "tasks", 2),
        ("2", "16", "fork_join", 1),
        ("3", "5", "fork_join", 3),
        ("4", "21", "tasks", 1),
        ("8", "8", "tasks", 3),
    ]:
        pins = {"depth": depth, "tile": tile, "schedule": schedule}
        settings = [f'tuning.{name}="{value}"' for name, value in pins.items()]
        result = weft.run(case, *settings, threads=threads)
        assert pins.items() <= result.summary["tuning"].items()
        assert bits(result) == plain, (pins, threads)


@each_case
def test_ranks_change_only_rounding(weft, dimension, case):
    alone = weft.run(case)
    lattices = {1: [[2]], 2: [[3, 1], [1, 2], [2, 2]], 3: [[2, 1, 1], [1, 3, 1], [1, 2, 2]]}
    runs = [(3, []), (3, ["tuning.schedule=tasks", 'tuning.depth="2"', 'tuning.tile="8"']), (4, [])]
    runs += [(math.prod(parts), [f"grid.ranks={parts}"]) for parts in lattices[dimension]]
    for ranks, settings in runs:
        result = weft.run(case, *settings, ranks=ranks, threads=1 + ranks % 2)
        assert_same_but_for_rounding(result, alone)


@each_case
@pytest.mark.parametrize(
    "device", ["emulated", pytest.param("emulated-64", marks=pytest.mark.slow)]
)
def test_emulated_devices(weft, dimension, case, device):
    on_cpu = weft.run(case)
    for ranks in (1, 2):
        result = weft.run(case, device=device, ranks=ranks)
        assert result.summary["device"] == device
        assert_same_but_for_rounding(result, on_cpu)


@each_case
def test_a_restart_on_other_ranks_is_exact(weft, dimension, case):
    keep = "output.checkpoint={every_steps=1000}"
    result = weft.run(case, keep, "time.steps=0")
    result = weft.run(case, keep, "time.steps=3", restart=result, ranks=3)
    result = weft.run(case, keep, restart=result, ranks=2)
    assert result.summary["first_step"] == 3
    assert bits(result) == bits(weft.run(case))


def test_a_restart_keeps_the_automatic_step(weft):
    settings = ["time={steps=30}", "output.checkpoint={every_steps=1000}"]
    whole = weft.run(PLANE, *settings)
    resumed = weft.run(PLANE, *settings, restart=weft.run(PLANE, *settings, "time.steps=13"))
    assert resumed.summary["time"] == whole.summary["time"]
    assert bits(resumed) == bits(whole)
