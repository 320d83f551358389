"""Second derivatives in every spelling, rough media, and the conditions that act through fluxes."""

import numpy as np
import pytest
from pytest import approx
from systems import WITH_FIELDS, alike, each_accuracy, fields, order, system, unit_box

EVERY_FEW = {"monitors": {"every_steps": 50}}


@each_accuracy()
def test_spellings_of_diffusion_agree(weft, accuracy):
    spellings = {
        "a": "div(k * grad(a))",
        "b": "ddx(k * ddx(b)) + ddy(ddy(b) * k)",
        "c": "-div(q)",
        "d": "div(dot(k * identity(), grad(d)))",
        "e": "div(flow / 2) + div(grad(e) / (2 / k))",
        "f": "-div(closed)",
    }
    case = system(
        *(f"dt({name}) = {text}" for name, text in spellings.items()),
        "q = -k * grad(c)",
        "closed = -k * grad(f)",
        define={"k": "(1 + x * y) * if(x + y < 0.8, 1, 0.01)", "flow": "k * grad(e)"},
        grid=unit_box(19, 14, accuracy=accuracy),
        initial=alike(spellings, "293 + noise(1)"),
        boundary={
            "default": alike("abc", {"gradient": 0})
            | alike("de", {"flux": 0})
            | {"f": "free", "closed": {"normal": 0, "tangential": "free"}}
        },
        time={"steps": 100, "step": 4e-4},
        monitors={"heat": "mean(a)"},
        output=WITH_FIELDS,
    )
    result = weft.run(case)
    found = fields(result)
    for name in spellings:
        assert found[name] == approx(found["a"], abs=1e-11), name
    assert np.ptp(found["a"][:5, :5]) < 0.05  # No checkerboard is left.
    assert np.ptp(result.series["heat"]) < 1e-12


@each_accuracy(2, 8)
def test_layers_conduct_in_series(weft, accuracy):
    """A jump on a point, one midway between two, and a film that holds one point."""
    np.save(weft.folder / "film.npy", np.where(np.arange(21) == 10, 1e-9, 1))
    media = {
        "on": "if(x < 0.5, 1, 0.01)",
        "between": "if(x < 0.525, 1, 0.01)",
        "film": "if(abs(x - 0.5) < 0.025, 1e-9, 1)",
        "steep": "1e-9 + 1 - exp(-((x - 0.5) / 0.02)^8)",
        "filed": "table",
        "warm": "if(abs(x - 0.5) < 0.025, 1e-9, 1 + warm)",
        "wall": "abs(x - 0.5) > 0.025",
    }
    case = system(
        *(f"dt({name}) = div(({k}) * grad({name}))" for name, k in media.items()),
        data={"table": {"file": "film.npy", "min": [0], "max": [1]}},
        grid=unit_box(21, accuracy=accuracy),
        boundary={
            "xmin": alike(media, {"value": 1}),
            "xmax": alike(media, {"value": 0}),
        },
        time={"end": 60, "step": 1.5e-4, "scheme": "euler"},
        output=WITH_FIELDS,
    )
    found = fields(weft.run(case))
    x = np.linspace(0, 1, 21)
    for name, jump in [("on", 0.5), ("between", 0.525)]:
        resistance = np.minimum(x, jump) + 100 * np.maximum(x - jump, 0)
        assert found[name] == approx(1 - resistance / resistance[-1], abs=1e-6), name
    for name in ("film", "steep", "filed", "warm", "wall"):
        assert np.delete(found[name], 10) == approx([1] * 10 + [0] * 10, abs=1e-6), name


@each_accuracy(4)
def test_a_front_advances_where_the_coefficient_vanishes(weft, accuracy):
    """Barenblatt's solution of the porous medium equation."""
    case = system(
        "dt(h) = div(2 * h * grad(h))",
        define={"s": "max(0, 0.02 / (t + 0.01)^(1/3) - (x - 0.5)^2 / (12 * (t + 0.01)))"},
        grid=unit_box(101, accuracy=accuracy),
        initial={"h": "s"},
        boundary={"default": {"h": {"flux": 0}}},
        time={"end": 0.3},
        exact={"h": "s"},
        monitors={"mass": "integral(h)", "least": "minimum(h)"},
    )
    result = weft.run(case)
    assert result.error("h") < 1e-3
    assert result.last["least"] > -5e-4
    assert np.ptp(result.series["mass"]) < 1e-15


@each_accuracy()
def test_closed_tubes_keep_their_particles(weft, accuracy):
    robin = {"gradient": "-5 * {} * normal.x"}
    tubes = {
        "a": ("div(grad(a) + [5] * a)", robin),
        "b": ("laplacian(b) + 5 * ddx(b)", robin),
        "c": ("laplacian(c) - advect([-5], c)", robin),
        "d": ("laplacian(d) + div([5] * d)", {"flux": "0"}),
        "e": ("ddx(ddx(e) + 5 * e)", {"flux": "0"}),
        "f": ("laplacian(f) - limited_div([-5 * f], f, 5)", {"flux": "0"}),
        "h": ("laplacian(h) / 5 + ddx(1 * h)", {"flux": "0"}),
        "g": ("div(grad(g) + g * grad(potential))", {"flux": "0"}),
    }
    case = system(
        *(f"dt({name}) = {rate}" for name, (rate, _) in tubes.items()),
        "dt(potential) = 0",
        grid=unit_box(51, accuracy=accuracy),
        initial=alike(tubes, 1) | {"potential": "5 * x"},
        boundary={
            "default": {"potential": "free"}
            | {
                name: {kind: text.format(name) for kind, text in condition.items()}
                for name, (_, condition) in tubes.items()
            }
        },
        time={"end": 4},
        exact=alike(tubes, "5 * exp(-5 * x) / (1 - exp(-5))"),
        monitors={f"mass_{name}": f"integral({name})" for name in tubes},
    )
    result = weft.run(case)
    for name in tubes:
        assert result.last[f"mass_{name}"] == approx(1, abs=1e-11), name
        bound = 0.3 if name in "cf" else 0.01
        assert result.error(name) < (bound if accuracy == 2 else bound / 10), name


def test_a_flux_in_si_units_adds_its_heat(weft):
    case = system(
        "dt(T) = div(k * grad(T)) / capacity",
        "dt(U) = -div(q) / capacity",
        "dt(V) = (k * laplacian(V)) / capacity",
        "q = -k * grad(U)",
        define={"k": "40 W/(m*K)", "capacity": "3.6e6 J/(m^3*K)", "power": "2e4 W/m^2"},
        grid={"min": [10, 0], "max": [10.1, 0.05], "points": [21, 13], "accuracy": 4},
        initial=alike("TUV", "20 degC"),
        boundary={
            "xmin": {"T": {"flux": "power"}, "U": {"flux": "-power"}, "V": {"flux": "power"}},
            "default": alike("TUV", {"flux": 0}),
        },
        time={"end": 90},
        monitors={f"mean_{name}": f"mean({name})" for name in "TUV"},
    )
    assert list(weft.run(case).last.values()) == approx([293.15 + 5] * 3, abs=1e-10)
    message = weft.refusal(case, "boundary.xmin.T={flux='3 K/m'}")
    assert "the flux of T is in" in message


@pytest.mark.slow
def test_a_huge_transfer_coefficient_costs_no_steps(weft):
    case = system(
        "dt(T) = div(2 * grad(T))",
        "dt(U) = div(2 * grad(U))",
        define={"h": 1e7},
        grid=unit_box(21),
        boundary={
            "xmin": {"T": {"gradient": "h * (1 - T) / 2"}, "U": {"flux": "h * (1 - U)"}},
            "xmax": alike("TU", {"value": 0}),
        },
        time={"end": 1},
        exact=alike("TU", "(1 - x) * h / (h + 2)"),
    )
    for h in (1e7, 300, 3):
        result = weft.run(case, f"define.h={h}", "time.end=3")
        assert max(result.error("T"), result.error("U")) < 1e-9
        assert result.summary["steps"] < (25000 if h == 300 else 5500)


def test_faulty_fluxes_are_refused(weft):
    def refusal(*equations, **conditions):
        return weft.refusal(
            system(
                *equations, grid=unit_box(9), boundary={"default": conditions}, time={"steps": 1}
            )
        )

    assert "has no divergence" in refusal("dt(f) = -f * ddx(f)", f={"flux": 1})
    assert "already fix the flux of 'mu'" in refusal(
        "dt(c) = laplacian(mu)", "mu = c^3 - c - laplacian(c)", c={"gradient": 0}, mu={"flux": 0}
    )


@each_accuracy()
def test_axes_of_symmetry_are_resolved(weft, accuracy):
    """Diffusion in a ball, a cylinder and on a sphere, and a drum."""
    rates = {
        "ball": "div(x^2 * grad(ball)) / x^2",
        "rod": "laplacian(rod) + ddx(rod) / x",
        "globe": "ddx(sin(pi * x) * ddx(globe)) / sin(pi * x) / pi^2",
    }
    case = system(
        *(f"dt({name}) = {rate}" for name, rate in rates.items()),
        "dt(drum) = v",
        "dt(v) = div(x * grad(drum)) / x",
        grid=unit_box(21, accuracy=accuracy),
        define={
            "in_ball": "if(x > 0, sin(pi * x) / (pi * x), 1) * exp(-pi^2 * t)",
            "mode": "besselj(0, 2.404825557695773 * x)",
        },
        initial={"ball": "in_ball", "rod": "mode", "globe": "cos(pi * x)", "drum": "mode"},
        boundary={
            "xmax": alike(["ball", "rod", "drum"], {"value": 0}),
            "default": alike([*rates, "drum"], {"gradient": 0}) | {"v": "free"},
        },
        time={"end": 0.2},
        exact={
            "ball": "in_ball",
            "rod": "mode * exp(-2.404825557695773^2 * t)",
            "globe": "cos(pi * x) * exp(-2 * t)",
            "drum": "mode * cos(2.404825557695773 * t)",
        },
    )
    coarse, fine = weft.run(case), weft.run(case, "grid.points=[41]")
    for name in coarse.summary["errors"]:
        assert order(coarse.error(name), fine.error(name)) > (1.5 if accuracy == 2 else 3.3), name
        assert fine.error(name) < (3e-3 if accuracy == 2 else 1e-4), name


@each_accuracy()
def test_nothing_leaks_through_an_axis(weft, accuracy):
    """Drift towards it, a source on it, sound in each spelling, and swirl."""
    sound = {
        "a": "ddx(u_a) + 2 * u_a / x",
        "b": "ddx(x^2 * u_b) / x^2",
    }
    case = system(
        "dt(c) = ddx(x * (ddx(c) / 100 + x * c)) / x",
        "dt(T) = div(x * grad(T)) / x / 100 + delta([0]) / x",
        *(f"dt({p}) = -({divergence})" for p, divergence in sound.items()),
        *(f"dt(u_{p}) = -ddx({p})" for p in sound),
        "dt(v) = ddx(ddx(x * v) / x) / 100",
        "dt(w) = ddx(x^3 * ddx(w / x)) / x^2 / 100",
        define={"swirl": "j1(3.8317059702 * x) * exp(-3.8317059702^2 * t / 100)"},
        grid=unit_box(41, accuracy=accuracy),
        initial={"c": 1, "a": "noise(1)", "b": "noise(2)", "v": "swirl", "w": "swirl"},
        boundary={
            "xmax": alike("cT", {"flux": 0}) | alike("ab", "free"),
            "default": alike("cTab", {"gradient": 0})
            | alike(["u_a", "u_b", "v", "w"], {"value": 0}),
        },
        time={"end": 10, "step": 5e-4},
        exact=alike("vw", "swirl"),
        monitors={"mass": "integral(x * c)", "heat": "integral(x * T)"}
        | {f"energy_{p}": f"integral(x^2 * ({p}^2 + u_{p}^2))" for p in sound},
    )
    result = weft.run(case)
    assert [result.last["mass"], result.last["heat"]] == approx([0.5, 10], rel=1e-11)
    for p in sound:
        assert result.last[f"energy_{p}"] == approx(result.series[f"energy_{p}"][0], rel=1e-4)
    assert max(result.error("v"), result.error("w")) < (1e-3 if accuracy == 2 else 1e-4)


def test_sources_next_to_walls_keep_their_strength(weft):
    case = system(
        "dt(T) = laplacian(T) + delta([0.013])",
        "dt(U) = laplacian(U) + delta([0])",
        grid=unit_box(21, accuracy=4),
        boundary={
            "xmin": {"U": {"gradient": "-200 * U"}},
            "default": alike("TU", {"value": 0}),
        },
        time={"end": 2},
        monitors={"held": "at(T, [0.5])", "cooled": "at(U, [0.5])"},
    )
    assert weft.run(case).last == approx({"held": 0.013 / 2, "cooled": 0.5 / 201}, rel=1e-6)


def test_a_hall_tensor_is_stable_in_a_closed_box(weft):
    case = system(
        "dt(T) = div(dot([[1, 10], [-10, 1]], grad(T)))",
        grid=unit_box(15, 15),
        initial={"T": "x + y^2"},
        boundary={"default": {"T": {"flux": 0}}},
        time={"end": 2},
        monitors={"spread": "maximum(T) - minimum(T)"},
    )
    assert weft.run(case).last["spread"] < 1e-7


@each_accuracy(4)
def test_dispersive_waves_gain_no_energy_at_their_ends(weft, accuracy):
    case = system(
        "dt(u) = -ddx(w)",
        "w = laplacian(u)",
        grid={"min": [0], "max": [10], "points": [41], "accuracy": accuracy},
        initial={"u": "exp(-(x - 5)^2)"},
        boundary={
            "xmin": {"u": {"value": 0}, "w": "free"},
            "xmax": {"u": {"gradient": 0}, "w": {"value": 0}},
        },
        time={"end": 5},
        monitors={"energy": "integral(u^2)"},
        output=EVERY_FEW,
    )
    energy = weft.run(case).series["energy"]
    assert np.diff(energy).max() < 0
    assert energy[-1] == approx(0.56, abs=0.03)


@pytest.mark.parametrize(
    ("equation", "corner", "condition", "message"),
    [
        ("dt(c) = div(x * grad(c)) / x", 0, "free", "not finite on xmin, at x = 0"),
        ("dt(c) = laplacian(c) + ddx(c) / x", -1, {"value": 0}, "not finite at x = 0"),
        ("dt(c) = laplacian(c) + 1 / (x - 0.3)", 0, {"value": 0}, "not finite at x = 0.3"),
        ("dt(c) = laplacian(c) + sqrt(0.975 - x)", 0, "free", "not finite"),
    ],
)
def test_other_singular_points_are_named(weft, equation, corner, condition, message):
    case = system(
        equation,
        grid={"min": [corner], "max": [1], "points": [21]},
        boundary={"default": {"c": condition}},
        time={"end": 1},
    )
    assert message in weft.refusal(case)
