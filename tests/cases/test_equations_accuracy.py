"""Orders of convergence in space and time, and stability over long times."""

import numpy as np
import pytest
from pytest import approx
from systems import WITH_FIELDS, each_accuracy, fields, order, system, unit_box


def orders(coarse, fine):
    return {
        name: order(coarse.error(name, "l2"), fine.error(name, "l2"))
        for name in coarse.summary["errors"]
    }


@each_accuracy(8)
def test_orders_inside(weft, accuracy):
    # One step from zero leaves each difference of f, and a formula's derivatives are exact.
    terms = {
        "first": "ddx({0}) + 2 * ddy({0})",
        "second": "laplacian({0})",
        "mixed": "ddx(ddy({0}))",
        "nested": "div((2 + sin(2 * pi * y)) * grad({0}))",
        "upwind": "advect([cos(2 * pi * y), -1], {0})",
    }
    case = system(
        "dt(f) = 0",
        *(f"dt({name}) = {term.format('f')}" for name, term in terms.items()),
        define={"wave": "sin(2 * pi * x + 1) * cos(2 * pi * y + 2)"},
        grid=unit_box(24, 32, periodic="xy", accuracy=accuracy),
        initial={"f": "wave"} | dict.fromkeys(terms, 0),
        time={"steps": 1, "step": 1, "scheme": "euler"},
        exact={name: term.format("wave") for name, term in terms.items()},
    )
    found = orders(weft.run(case), weft.run(case, "grid.points=[48, 64]"))
    assert found == approx(dict.fromkeys(terms, accuracy) | {"upwind": accuracy - 1}, abs=0.2)


@each_accuracy(4)
def test_orders_with_each_kind_of_boundary(weft, accuracy):
    """Every field is forced to follow s, which has no symmetry to hide an error."""
    slope = "dot(grad(s), normal)"
    conditions = {
        "held": {"value": "s"},
        "sloped": {"gradient": slope},
        "cooled": {"gradient": f"{slope} + s^2 + 3 * s - cooled^2 - 3 * cooled"},
        "mixed": [{"where": "normal.x + normal.y < 0", "value": "s"}, {"gradient": slope}],
    }
    case = system(
        *(f"dt({name}) = rate + (laplacian({name}) - laplacian(s)) / 10" for name in conditions),
        "dt(carried) = rate - advect([1, 0.5], carried) + dot([1, 0.5], grad(s))",
        "dt(p) = rate - div(w) + div([s, -s])",
        "dt(w) = [rate, -rate] - grad(p) + grad(s)",
        define={
            "s": "sin(3 * x + 2 * t + 1) * cos(2 * y + 2)",
            "rate": "2 * cos(3 * x + 2 * t + 1) * cos(2 * y + 2)",
        },
        grid=unit_box(33, 25, accuracy=accuracy),
        initial=dict.fromkeys([*conditions, "carried", "p"], "s") | {"w": ["s", "-s"]},
        boundary={
            name: conditions
            | {
                "carried": {"value": "s"} if name.endswith("min") else "free",
                "p": "free",
                "w": {"normal": {"value": "dot([s, -s], normal)"}, "tangential": "free"},
            }
            for name in ("xmin", "xmax", "ymin", "ymax")
        },
        time={"end": 0.25, "step": 2.5e-4},
        exact=dict.fromkeys([*conditions, "carried", "p"], "s") | {"w": ["s", "-s"]},
    )
    fine = weft.run(case, "grid.points=[65, 49]")
    for name, found in orders(weft.run(case), fine).items():
        expected = min(accuracy - (name == "carried"), 4)
        assert found > expected - 0.35, name
        assert fine.error(name) < 100 / 48**expected, name


@pytest.mark.parametrize(
    ("scheme", "expected"), [("euler", 1), ("rk2", 2), ("ssprk3", 3), ("rk4", 4)]
)
def test_orders_in_time_with_moving_conditions(weft, scheme, expected):
    # The differences are exact for a parabola, so all of the error is the scheme's.
    case = system(
        "dt(u) = laplacian(u) / 20 + u^2 - s^2 + 3 * cos(3 * t) * (1 + x^2) - sin(3 * t) / 10",
        define={"s": "sin(3 * t) * (1 + x^2)"},
        grid=unit_box(6),
        initial={"u": 0},
        boundary={"xmin": {"u": {"value": "s"}}, "xmax": {"u": {"gradient": "2 * sin(3 * t)"}}},
        time={"end": 0.8, "step": 0.005, "scheme": scheme},
        exact={"u": "s"},
    )
    assert orders(weft.run(case), weft.run(case, "time.step=0.0025"))["u"] == approx(
        expected, abs=0.1
    )


@pytest.mark.parametrize(
    ("accuracy", "end"),
    # At accuracy 4 a variable k lets them grow slowly, as the manual's limits say.
    [(n, 100 if n == 4 else 1500) for n in (2, 4, 6, 8)],
)
@pytest.mark.slow
def test_waves_between_walls_do_not_grow(weft, accuracy, end):
    """Noise excites every mode, for a hundred crossings or more."""
    case = system(
        "dt(level) = -div(q)",
        "dt(q) = -div(outer(q, q) / (1 + level)) - (1 + level) * grad(level)",
        "dt(h) = v",
        "dt(v) = div(k * grad(h))",
        define={"k": "1 + sin(5 * x + 3 * y) / 2"},
        grid=unit_box(21, 18, accuracy=accuracy),
        initial={"level": "1e-6 * noise(1)", "q": [0, 0], "h": "noise(2)", "v": 0},
        boundary={
            name: {
                "level": "free",
                "q": {"normal": {"value": 0}, "tangential": "free"},
                "h": {kind: 0},
                "v": {kind: 0},
            }
            for name, kind in [("xmin", "gradient"), ("ymax", "gradient"), ("default", "value")]
        },
        # The scheme's own damping, at a longer step, would hide slow growth.
        time={"end": end, "step": 0.004},
        monitors={"water": "mean(level^2 + dot(q, q))", "wave": "mean(h^2)"},
        output={"monitors": {"every_steps": 500}},
    )
    series = weft.run(case).series
    for name in ("water", "wave"):
        assert series[name].min() / series[name][0] > 0.1, name
        assert series[name].max() / series[name][0] < 2, name


@pytest.mark.slow
@pytest.mark.parametrize("accuracy", [2, 4, 6, 8])
def test_a_limited_square_wave_does_not_ring(weft, accuracy):
    case = system(
        "dt(f) = -limited_div([f, -f / 2], f, 1)",
        grid=unit_box(64, 48, periodic="xy", accuracy=accuracy),
        initial={"f": "0.2 < x < 0.7 and 0.3 < y < 0.8"},
        time={"end": 1, "step": 2e-3, "scheme": "ssprk3"},
        monitors={"total": "integral(f)"},
        output=WITH_FIELDS,
    )
    result = weft.run(case)
    f = fields(result)["f"]
    assert [f.min(), f.max()] == approx([0, 1], abs=0.01)
    assert np.ptp(result.series["total"]) < 1e-13


def test_heat_decays_as_the_seven_point_stencil_dictates(weft):
    result = weft.run(
        """
        solver = "equations"
        equations = ["dt(T) = laplacian(T)"]
        grid = { min = [0, 0, 0], max = [3, 2, 2], points = [61, 41, 41], accuracy = 2 }
        initial.T = "sin(pi * x / 3) * sin(pi * y / 2) * sin(pi * z / 2)"
        boundary.default.T = { value = 0 }
        time = { steps = 200, step = 1e-4, scheme = "euler" }
        monitors.centre = "at(T, [1.5, 1, 1])"
        """
    )
    eigenvalue = sum(4 * np.sin(np.pi * 0.05 / (2 * side)) ** 2 for side in (3, 2, 2)) / 0.05**2
    assert result.last["centre"] == approx((1 - 1e-4 * eigenvalue) ** 200, rel=1e-12)
