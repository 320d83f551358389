"""Waves: their conditions, their point sources and receivers, and the side that they come from."""

import numpy as np
import pytest
from manual import blocks
from pytest import approx
from systems import WITH_FIELDS, alike, each_accuracy, fields, system, unit_box

SERIES = {"monitors": {"every_steps": 200}}
STRESS = "lame * div({0}) * identity() + mu * (grad({0}) + transpose(grad({0})))"
ROUGH = "exp(1.5 * noise(7))"


@each_accuracy()
@pytest.mark.parametrize("points", [(8, 11), (21, 14)])
def test_noise_in_a_rough_medium_keeps_its_energy(weft, accuracy, points):
    """Between walls and free surfaces, for some hundred crossings."""
    case = system(
        "dt(p) = -k * div(w)",
        "dt(w) = -grad(p)",
        "dt(h) = s",
        "dt(s) = k * laplacian(h)",
        "dt(g) = r",
        "dt(r) = div(k * grad(g))",
        "dt(v) = div(S)",
        f"dt(S) = {STRESS.format('v')}",
        define={"k": ROUGH, "mu": "k / 2", "lame": "2 * k"},
        grid=unit_box(*points, accuracy=accuracy),
        initial={"p": "noise(1)", "s": "noise(2)", "r": "noise(3)", "v": ["noise(4)", "noise(5)"]},
        boundary={
            "xmin": {"w": {"normal": 0}, "p": "free", "v": {"value": 0}, "S": "free"}
            | alike("hg", {"gradient": 0}),
            "xmax": {"S": {"xx": 0, "xy": 0, "yx": 0, "yy": "free"}},
            "default": alike("phg", {"value": 0})
            | alike("wsrv", "free")
            | {"S": {"xx": "free", "xy": 0, "yx": 0, "yy": 0}},
        },
        # The scheme's own damping, at a longer step, would hide slow growth.
        time={"end": 100, "step": 0.04 / max(points), "scheme": "rk4"},
        monitors={
            "sound": "mean(p^2 / k + dot(w, w))",
            "string": "mean(h^2)",
            "membrane": "mean(g^2)",
            "elastic": "mean(dot(v, v))",
        },
        output=SERIES,
    )
    series = weft.run(case).series
    for name in ("sound", "string", "membrane", "elastic"):
        early, late = np.array_split(series[name][1:], 2)
        assert late.mean() / early.mean() == approx(1, abs=0.25), name


@each_accuracy()
def test_a_solid_in_displacements_keeps_its_energy(weft, accuracy):
    case = system(
        "dt(u) = v",
        "dt(v) = div(stress)",
        define={"stress": STRESS.format("u"), "mu": ROUGH, "lame": "30 * mu"},
        grid=unit_box(13, 16, accuracy=accuracy),
        initial={"u": [0, 0], "v": ["noise(1)", "noise(2)"]},
        boundary={
            "ymin": alike("uv", {"value": 0}),
            "xmin": {"u": {"flux": 0}, "v": "free"},
            "default": {"u": "free", "v": {"flux": 0}},
        },
        time={"end": 30, "step": 5e-4},
        monitors={"kinetic": "mean(dot(v, v))"},
        output=SERIES,
    )
    early, late = np.array_split(weft.run(case).series["kinetic"][1:], 2)
    assert late.mean() / early.mean() == approx(1, abs=0.15)


@each_accuracy(2)
def test_each_spelling_of_an_absorbing_side_lets_waves_out(weft, accuracy):
    pulse = "exp(-100 * ((x - 0.5)^2 + (y - 0.5)^2))"
    case = system(
        "dt(h) = s",
        "dt(s) = 4 * laplacian(h)",
        "dt(g) = r",
        "dt(r) = div(4 * grad(g))",
        "dt(p) = -4 * div(u)",
        "dt(u) = -grad(p)",
        "dt(rho) = -div(w)",
        "dt(w) = -grad(q)",
        "q = 4 * rho",
        grid=unit_box(33, 33, accuracy=accuracy),
        initial=alike(["s", "r", "p", "rho"], f"ddx({pulse})"),
        boundary={
            "default": {
                "h": {"gradient": "-s / 2"},
                "r": {"flux": "-2 * r"},
                "p": {"value": "2 * dot(u, normal)"},
                "q": {"value": "2 * dot(w, normal)"},
            }
            | alike(["s", "g", "u", "rho", "w"], "free")
        },
        time={"end": 10},
        monitors={f"e_{name}": f"mean({name}^2)" for name in ("s", "r", "p", "rho")}
        | {"misfit": "maximum(abs(p - 2 * u.x) * (abs(y - 0.5) < 0.4), 'xmax')"},
        output={"monitors": {"every": 1}},
    )
    series = weft.run(case).series
    for name in ("e_s", "e_r", "e_p", "e_rho"):
        assert series[name][1:].max() < 0.01 * series[name][0], name
    assert series["misfit"].max() < 1e-14


def test_sound_in_a_wind_keeps_its_energy(weft):
    case = system(
        "dt(p) = -0.4 * ddx(p) - ddx(u)",
        "dt(u) = -0.4 * ddx(u) - ddx(p)",
        grid=unit_box(31, accuracy=4),
        initial={"p": "noise(1)"},
        boundary={
            "xmin": {"u": {"value": 0}, "p": "free"},
            "xmax": {"p": {"value": 0}, "u": "free"},
        },
        time={"end": 200, "step": 2e-3},
        monitors={"energy": "mean((p + u)^2 / 1.4 + (p - u)^2 / 0.6)"},
        output=SERIES,
    )
    energy = weft.run(case).series["energy"]
    assert energy == approx(energy[0], rel=0.25)


def test_a_spot_that_moves_along_a_wall_adds_all_of_its_heat(weft):
    case = system(
        "dt(T) = div(1e-6 * grad(T))",
        grid=unit_box(41, 11),
        boundary={
            "ymin": {"T": {"flux": "exp(-((x - t + 1) / 0.1)^2)"}},
            "default": {"T": {"flux": 0}},
        },
        time={"end": 30},
        monitors={"heat": "integral(T)"},
    )
    assert weft.run(case).last["heat"] == approx(0.1 * np.sqrt(np.pi), rel=1e-3)


@pytest.mark.slow
def test_the_manuals_absorbing_layer_returns_next_to_nothing(weft):
    case = next(text for _, text in blocks("equations", "toml") if "memory" in text)
    boxed = fields(weft.run(case, "time.end=1.2"))["p"][12:-12, 12:-12]
    wide = ["grid.min=[-1,-1]", "grid.max=[2,2]", "grid.points=[181,181]", "define.s=[0,0]"]
    unbounded = fields(weft.run(case, "time.end=1.2", *wide))["p"][60:-60, 60:-60]
    assert abs(boxed - unbounded).max() < 1e-4
    assert weft.run(case, "time.end=30", "monitors.left=maximum(abs(p))").last["left"] < 1e-3


@pytest.mark.slow
def test_a_rayleigh_wave_runs_at_its_speed(weft):
    """With λ = μ = 1, along a free surface, in stresses and in displacements."""
    case = system(
        "dt(v) = div(S)",
        f"dt(S) = {STRESS.format('v')}",
        "dt(u) = w",
        f"dt(w) = div({STRESS.format('u')})",
        define={
            "lame": 1,
            "mu": 1,
            "c": "sqrt(2 - 2 / sqrt(3))",
            "a": "sqrt(1 - c^2 / 3)",
            "b": "sqrt(1 - c^2)",
            "across": "exp(a * y) - 2 * a * b / (1 + b^2) * exp(b * y)",
            "up": "a * (exp(a * y) - 2 / (1 + b^2) * exp(b * y))",
            "shift": ["across * cos(x - c * t)", "up * sin(x - c * t)"],
            "speed": ["c * across * sin(x - c * t)", "-c * up * cos(x - c * t)"],
        },
        grid={"min": [0, -8], "max": ["2 * pi", 0], "points": [32, 41], "periodic": ["x"]}
        | {"accuracy": 4},
        initial={"v": "speed", "S": STRESS.format("shift"), "u": "shift", "w": "speed"},
        boundary={
            "ymin": {"v": {"value": "speed"}, "S": "free", "u": {"value": "shift"}, "w": "free"},
            "ymax": {"v": "free", "S": {"xx": "free", "xy": 0, "yx": 0, "yy": 0}}
            | {"u": "free", "w": {"flux": 0}},
        },
        time={"end": 10},
        exact={"v": "speed", "u": "shift"},
    )
    result = weft.run(case)
    assert max(result.error("v"), result.error("u")) < 1e-3


@each_accuracy(4)
@pytest.mark.parametrize("place", [0, 0.0013])
def test_sources_and_their_derivatives_send_out_their_own_waves(weft, accuracy, place):
    """In a pipe, as one equation of second order and as two of first."""
    sources = {"0": "{}", "1": "ddx({})", "2": "laplacian({})"}
    point = "delta([place])"
    waves = {n: text.format("f * if(x > place, right, left)") for n, text in sources.items()}
    case = system(
        *(
            equation
            for n, text in sources.items()
            for equation in (
                f"dt(p{n}) = -ddx(v{n}) + wavelet * {text.format(point)}",
                f"dt(v{n}) = -ddx(p{n})",
                f"dt(h{n}) = s{n} + wavelet * {text.format(point)}",
                f"dt(s{n}) = laplacian(h{n})",
            )
        ),
        define={
            "place": place,
            "f": 0.5,
            "wavelet": "exp(-((t - 0.3) / 0.06)^2)",
            "right": "exp(-((t - (x - place) - 0.3) / 0.06)^2)",
            "left": "exp(-((t + (x - place) - 0.3) / 0.06)^2)",
        },
        grid={"min": [-1], "max": [1], "points": [800], "periodic": ["x"], "accuracy": accuracy},
        time={"end": 0.7, "step": 1e-3},
        exact={name + n: wave for n, wave in waves.items() for name in "ph"},
    )
    result = weft.run(case)
    for n, size in enumerate([0.5, 7.1, 278]):
        bound = size * (0.03 if accuracy == 2 else 2e-4)
        assert max(result.error(f"p{n}"), result.error(f"h{n}")) < bound, n


@each_accuracy(4)
@pytest.mark.parametrize("depth", [0, 0.3, 1, 2.5, 4, 7])
def test_a_source_near_a_wall_sends_out_no_false_wave(weft, accuracy, depth):
    wave = "exp(-((t - abs(x - {}) - 0.3) / 0.08)^2) / 2"
    case = system(
        "dt(p) = -ddx(v) + exp(-((t - 0.3) / 0.08)^2) * delta([place])",
        "dt(v) = -ddx(p)",
        define={"place": depth / 200},
        grid=unit_box(201, accuracy=accuracy),
        boundary={"default": {"p": "free", "v": {"value": 0}}},
        time={"end": 0.6, "step": 1e-3},
        exact={"p": f"{wave.format('place')} + {wave.format('(-place)')}"},
    )
    assert weft.run(case).error("p") < (0.02 if accuracy == 2 else 2e-3)


@each_accuracy(6)
def test_sources_and_receivers_are_reciprocal(weft, accuracy):
    a, b = "[0.313, 0.41]", "[0.77, 0.958]"
    case = system(
        *(
            equation
            for n, place in enumerate([a, b])
            for equation in (
                f"dt(p{n}) = k * (sin(9 * t) * delta({place}) - div(v{n}))",
                f"dt(v{n}) = -grad(p{n})",
            )
        ),
        define={"k": "1 + x * y"},
        grid=unit_box(31, 28, accuracy=accuracy),
        initial={"v0": [0, 0], "v1": [0, 0]},
        boundary={
            "default": alike(["p0", "p1"], "free")
            | alike(["v0", "v1"], {"normal": 0, "tangential": "free"})
        },
        time={"end": 1, "step": 5e-3},
        monitors={"there": f"at(p0, {b})", "back": f"at(p1, {a})"},
    )
    last = weft.run(case).last
    assert abs(last["there"]) > 0.1
    assert last["there"] == approx(last["back"], rel=1e-11)


@pytest.mark.parametrize("accuracy", [2, 6])
def test_upwinding_follows_the_sign_of_its_term(weft, accuracy):
    """Each moves its field to the left at a speed of 1."""
    rates = {
        "a": "-advect([-1], a)",
        "b": "advect([1], b)",
        "c": "advect([-2], -c) / 2",
        "d": "carried / (2 + sin(2 * pi * x))",
        "e": "-limited_advect([-1], e)",
        "f": "limited_advect([1], f)",
        "g": "-limited_div([-g], g, 1)",
        "h": "limited_div([h], h, 1)",
    }
    case = system(
        *(f"dt({name}) = {rate}" for name, rate in rates.items()),
        "carried = advect([2 + sin(2 * pi * x)], d)",
        "dt(p) = -advect([1], v)",
        "dt(v) = -advect([1], p)",
        grid=unit_box(64, periodic="x", accuracy=accuracy),
        initial=alike([*rates, "p"], "sin(2 * pi * x)"),
        time={"end": 2, "step": 5e-3},
        output=WITH_FIELDS,
    )
    found = fields(weft.run(case))
    for name, like in ["ba", "ca", "da", "fe", "hg"]:
        assert found[name] == approx(found[like], abs=1e-10), name
    assert 0.5 < found["a"].max() < 1.001
    assert found["p"].max() == approx(1, abs=0.01)
