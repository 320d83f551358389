"""The automatic step of typed equations: its error, its cost, and the switches that it lands on."""

import math

import numpy as np
import pytest
from pytest import approx
from systems import WITH_FIELDS, bits, fields, system, unit_box

SCHEMES = ["euler", "rk2", "ssprk3", "rk4"]
each_scheme = pytest.mark.parametrize("scheme", SCHEMES)


def ring(*equations, points=50, accuracy=2, end, result, **tables):
    """With one point, the equations are ordinary ones."""
    grid = unit_box(points, periodic="x", accuracy=accuracy)
    return system(*equations, grid=grid, time={"end": end}, monitors={"result": result}, **tables)


def rod(*equations, conditions, end, result, **tables):
    return system(
        *equations,
        grid=unit_box(21),
        boundary={"xmin": {"T": conditions}, "xmax": {"T": {"gradient": 0}}},
        time={"end": end},
        monitors={"result": result},
        **tables,
    )


# From the nearest point of an orbit of eccentricity 0.9 to the furthest.
KEPLER = ring(
    "dt(a) = u",
    "dt(b) = v",
    "dt(u) = -a / (a^2 + b^2)^1.5",
    "dt(v) = -b / (a^2 + b^2)^1.5",
    points=1,
    initial={"a": 0.1, "v": math.sqrt(19)},
    end="3 * pi",
    result="mean(a)",
)


@pytest.mark.parametrize(
    ("scheme", "tolerance"), [("euler", 2e-3), ("rk2", 1e-4), ("ssprk3", 1e-5), ("rk4", 1e-5)]
)
def test_the_error_follows_the_tolerance(weft, scheme, tolerance):
    for aim in (tolerance, tolerance / 5):
        result = weft.run(KEPLER, f"time.scheme={scheme}", f"time.tolerance={aim}")
        assert result.last["result"] == approx(-1.9, abs=150 * aim)
        assert 0.2 * aim < result.summary["checks"]["time_error"] < 1.5 * aim


def test_a_wave_follows_a_tolerance_below_the_error_of_its_grid(weft):
    frequency = 2 * 16 * math.sin(math.pi / 16)  # On this grid.
    case = ring(
        "dt(h) = v",
        "dt(v) = laplacian(h)",
        points=16,
        initial={"h": "sin(2 * pi * x)"},
        end=2.2,
        result="at(h, [0.25])",
    )
    usual, fine = weft.run(case), weft.run(case, "time.tolerance=1e-9")
    assert usual.summary["steps"] == math.ceil(2.2 / 0.0751)  # As stability allows.
    assert fine.last["result"] == approx(math.cos(2.2 * frequency), abs=1e-7)


def test_ignition_after_a_long_rest_comes_on_time(weft):
    """A flame ball, on top of 293 K. It is half grown at this time."""
    start = 1e-4
    end = 1 / start - 2 + math.log(1 / start - 1)
    equation = "dt(T) = (T - 293)^2 * (294 - T)"
    case = ring(equation, points=1, initial={"T": 293 + start}, end=end, result="mean(T) - 293")
    result = weft.run(case)
    assert result.last["result"] == approx(0.5, abs=2e-3)
    assert result.summary["steps"] < 300


def test_a_decay_keeps_its_relative_error_in_any_units(weft):
    case = ring("dt(n) = -1e9 * n", points=1, initial={"n": 1e25}, end=3e-8, result="mean(n)")
    assert weft.run(case).last["result"] == approx(1e25 * math.exp(-30), rel=1e-4)


@pytest.mark.parametrize("scheme", ["rk2", "rk4"])
def test_thresholds_are_found_and_chatter_does_not_stop_the_run(weft, scheme):
    case = ring(
        "dt(clock) = 1",
        "dt(dose) = if(0.503 < clock < 0.504, 1000, 0)",
        "dt(T) = if(T < 1, 2, 0) - T",
        points=1,
        end=2,
        result="mean(dose)",
    )
    result = weft.run(case, f"time.scheme={scheme}", "monitors.held=mean(T)")
    assert result.last == {"result": approx(1, abs=1e-4), "held": approx(1, abs=2e-3)}
    assert result.summary["steps"] < 10_000


def test_a_lake_at_rest_costs_no_steps_for_its_rounding(weft):
    case = ring(
        "dt(h) = -ddx(q)",
        "dt(q) = -ddx(q^2 / h) - h * ddx(h + 0.3 * sin(2 * pi * x))",
        initial={"h": "1 - 0.3 * sin(2 * pi * x)"},
        end=5,
        result="maximum(abs(q))",
    )
    assert weft.run(case).summary["steps"] < 140


ROUGH = {
    "shock": ("dt(u) = -limited_div([u^2 / 2], u, abs(u))", "0.5 + sin(2 * pi * x)", 4, "ssprk3"),
    "jump": ("dt(u) = -limited_advect([1], u)", "x < 0.5", 2, "euler"),
    "noise": ("dt(u) = 0.01 * laplacian(u)", "noise(1)", 2, "rk4"),
    "moving source": ("dt(u) = 0.01 * laplacian(u) + delta([0.1 + 0.3 * t])", 0, 2, "rk4"),
}


@pytest.mark.parametrize(("equation", "start", "accuracy", "scheme"), ROUGH.values(), ids=ROUGH)
def test_what_is_rough_keeps_the_stable_step(weft, equation, start, accuracy, scheme):
    case = ring(
        equation, points=100, accuracy=accuracy, initial={"u": start}, end=1, result="mean(u)"
    )
    result = weft.run(case, f"time.scheme={scheme}")
    stable = float(result.stdout.split("at most ")[1].split()[0].rstrip(","))
    assert result.summary["steps"] < 1.05 / stable


PULSES = {
    "window": ("if(100.1 < t < 100.2, 10, 0)", 1e-9),
    "square wave": ("if(mod(t, 100) < 0.1, 1, 0) + sign(sin(pi * t / 5))", 1e-9),
    "point": ("if(100.1 < t < 100.2, 10, 0) * delta([0.5])", 1e-9),
    "scan": ("if(mod(t, 100) < 0.1, 1, 0) * delta([0.2 + mod(t, 100) / 200])", 1e-9),
    "Gaussian": ("exp(-((t - 700.01) / 1e-3)^2) / 1e-3 / sqrt(pi) * delta([0.5])", 1e-4),
    "Lorentzian": ("delta([0.5]) / (1 + ((t - 700) / 0.01)^2) / 0.01 / pi", 1e-3),
}


@pytest.mark.parametrize(("source", "error"), PULSES.values(), ids=PULSES)
def test_a_brief_source_adds_all_of_its_heat(weft, source, error):
    case = ring(
        "dt(T) = 1e-4 * laplacian(T) + q",
        f"q = {source}",
        initial={"T": 293},
        end=1000,
        result="mean(T) - 293",
        output={"monitors": {"every": 100}},
    )
    result = weft.run(case)
    assert result.last["result"] == approx(1, abs=error)
    assert result.summary["steps"] < 1000


# Each adds 1 to every point, at another time. There is an error for the edges of a window.
MOVING_PULSES = {
    "Gaussian": ("exp(-1e4 * (t - 1 - 97 * x)^2) * 100 / sqrt(pi)", 1e-5),
    "window": ("if(97 * x < t < 97 * x + 0.1, 10, 0)", 5e-3),
    "windows": ("if(mod(t - 1 - 37 * x, 55) < 0.1, 5, 0)", 5e-3),
    "field in a window": ("(1 + u) * (t > 97 * x) * (t < 97 * x + log(2))", 5e-3),
    "two ramps": ("10 * tanh(100 * (t - 1 - 97 * x)) - 10 * tanh(100 * (t - 1.05 - 97 * x))", 1e-5),
    "slowing, on a slope": ("t / 55 - 1 + 2 * t * exp(-(t^2 - 99 - 9e3 * x)^2) / sqrt(pi)", 1e-3),
    "rise from zero": ("if(s > 0, 1e4 * s * exp(-100 * s), 0)", 2e-2),
    "fall to zero": ("if(s < 0, -1e4 * s * exp(100 * s), 0)", 2e-2),
    "two exponentials": ("2e3 * (exp(-1e3 * max(0, s)) - exp(-2e3 * max(0, s)))", 2e-2),
    "smooth, zero at its middle": ("2e6 * s^2 * exp(-1e4 * s^2) / sqrt(pi)", 1e-4),
    "jump and decay": ("if(s > 0, 100 * exp(-100 * s), 0)", 1e-2),
    "train": ("exp(-1e4 * (mod(t - 37 * x, 11) - 3)^2) * 10 / sqrt(pi)", 3e-2),
    "delay in a field": ("exp(-1e4 * (t - delay)^2) * 100 / sqrt(pi)", 1e-4),
    "expanded square": ("exp(-1e4 * (t^2 - 2 * t * d + d^2)) * 100 / sqrt(pi)", 1e-4),
    "expanded window": ("if(t^2 + d^2 < 2 * t * d + 0.01, 5, 0)", 5e-3),
    "log-normal": ("exp(-1e6 * log(t / (10 + 50 * x))^2) * 100 / (1 + 5 * x) / sqrt(pi)", 1e-4),
}


@pytest.mark.parametrize(("source", "error"), MOVING_PULSES.values(), ids=MOVING_PULSES)
def test_a_moving_pulse_reaches_every_point(weft, source, error):
    case = ring(
        f"dt(u) = {source}",
        "dt(delay) = 0",
        points=20,
        define={"d": "10 + 47 * x", "s": "t - 10 - 47 * x"},
        initial={"delay": "10 + 47 * x"},
        end=110,
        result="maximum(abs(u - 1))",
    )
    result = weft.run(case)
    assert result.last["result"] < error
    assert result.summary["steps"] < 2500


def test_a_spot_that_swings_may_be_written_as_an_expanded_square(weft):
    case = ring(
        "dt(u) = exp(-1e6 * (x^2 - 2 * x * X + X^2))",
        points=20,
        define={"X": "0.48 + 0.5 * sin(t / 10)"},
        end=100,
        result="mean(u)",
        output=WITH_FIELDS,
    )
    path = 0.48 + 0.5 * np.sin(np.linspace(0, 10, 10**5))
    doses = [100 * np.exp(-1e6 * (i / 20 - path) ** 2).mean() for i in range(20)]
    assert fields(weft.run(case))["u"] == approx(doses, rel=1e-3)


def test_a_small_spot_is_seen_between_the_centre_and_the_corners(weft):
    case = system(
        "dt(u) = exp(-((x + 0.1 - t / 70)^2 + (y - 0.3)^2 + (z - 0.2)^2) / 1e-8) / 7e-3 / sqrt(pi)",
        grid=unit_box(10, 10, 10, periodic="xyz"),
        time={"end": 100},
        output=WITH_FIELDS,
    )
    assert fields(weft.run(case))["u"][2, 3] == approx(1, abs=1e-5)


def test_a_pulse_that_data_delays_is_seen_among_unchecked_steps(weft, tmp_path):
    np.save(tmp_path / "delay.npy", [10, 50, 50, 90.0])
    case = ring(
        "dt(u) = 0.01 * laplacian(u) + exp(-1e6 * (t - delay)^2) * 1e3 / sqrt(pi)",
        points=16,
        data={"delay": {"file": str(tmp_path / "delay.npy"), "min": [0], "max": [1]}},
        initial={"u": "sin(2 * pi * x)"},
        end=100,
        result="mean(u)",
        output=WITH_FIELDS | {"checkpoint": {"every_steps": 10**9}},
    )
    whole = weft.run(case)
    assert whole.last["result"] == approx(1, abs=2e-3)
    assert bits(weft.run(case, "output.monitors={every_steps=3}", threads=2)) == bits(whole)
    resumed = weft.run(case, f"time.steps={whole.summary['steps'] // 2}")
    assert bits(weft.run(case, restart=resumed, ranks=2)) == bits(whole)


def test_a_pulse_moves_along_a_boundary(weft):
    pulse = "exp(-1e6 * (t - 1 - 9.7 * y)^2) * 1e3 / sqrt(pi)"
    case = system(
        "dt(u) = 0.01 * laplacian(u)",
        grid=unit_box(11, 10, periodic="y"),
        boundary={"xmin": {"u": {"gradient": f"100 * {pulse}"}}, "xmax": {"u": {"gradient": 0}}},
        time={"end": 11},
        monitors={"heat": "integral(u)"},
    )
    assert weft.run(case).last["heat"] == approx(1, abs=2e-3)


def test_a_broad_moving_pulse_costs_no_steps_then_or_later(weft):
    source = "exp(-(x + 0.5 - t)^2 / 0.01) * 10 / sqrt(pi)"
    case = ring(f"dt(u) = 0.1 * laplacian(u) + {source}", end=10, result="mean(u)")
    result = weft.run(case)
    stable = float(result.stdout.split("at most ")[1].split()[0].rstrip(","))
    assert result.last["result"] == approx(1, abs=1e-5)
    assert result.summary["steps"] < 1.01 * 10 / stable


@each_scheme
def test_a_fixed_step_lands_on_switches_too(weft, scheme):
    case = ring("dt(T) = if(100.1 < t < 100.2, 10, 0)", points=1, end=300, result="mean(T)")
    result = weft.run(case, f"time.scheme={scheme}", "time.step=0.25")
    assert result.last["result"] == approx(1, abs=1e-9)


@pytest.mark.parametrize(
    "conditions",
    [
        {"value": "if(t > start, 1, 0)"},
        [{"where": "t > start", "value": 1}, {"gradient": 0}],
        {"gradient": "if(t > start, 1, 0)"},
        {"flux": "if(t > start, 1 - T, 0)"},
    ],
    ids=["value", "where", "gradient", "flux"],
)
def test_a_condition_that_switches_on_acts_as_one_that_held_from_the_start(weft, conditions):
    case = rod("dt(T) = laplacian(T)", conditions=conditions, end=1, result="mean(T)")
    early = weft.run(case, "define.start=-1", "time={end=0.01, step=1e-3}")
    late = weft.run(case, "define.start=0.0137", "time={end=0.0237, step=1e-3}")
    assert late.last == approx(early.last, rel=1e-9)


def test_a_coefficient_that_is_large_for_a_moment_has_its_effect(weft):
    case = ring(
        "dt(T) = div(if(50 < t < 50.01, 1, 0) * grad(T))",
        initial={"T": "sin(2 * pi * x)"},
        end=100,
        result="at(T, [0.26]) / sin(2 * pi * 0.26)",
    )
    result = weft.run(case)
    assert result.last["result"] == approx(math.exp(-0.01 * (100 * math.sin(math.pi / 50)) ** 2))
    assert result.summary["steps"] < 200


@pytest.mark.parametrize("scheme", ["ssprk3", "rk4"])
def test_a_value_that_comes_to_hold_within_a_step_makes_its_whole_jump(weft, scheme):
    conditions = [{"where": "T > 1", "value": 0}]
    case = rod("dt(T) = 1", conditions=conditions, end=1.5, result="at(T, [0])")
    result = weft.run(case, f"time.scheme={scheme}", "time.step=0.03")
    assert result.last["result"] == approx(0.5, abs=0.03)


# Its hot spot ignites after many calm batches of steps, and the conductivity then soars.
IGNITION = ring(
    "dt(T) = 2e-3 * if(T > 700, 10, 1) * laplacian(T) + 500 * r",
    "dt(c) = -r",
    "r = 1e5 * c * exp(-6000 / T)",
    points=64,
    initial={"T": "330 + 60 * exp(-((x - 0.5) / 0.2)^2)", "c": 1},
    end=4,
    result="mean(T)",
    output=WITH_FIELDS | {"checkpoint": {"every_steps": 10**9}},
)


def test_steps_that_turn_out_too_long_are_taken_again(weft):
    result = weft.run(IGNITION)
    assert result.summary["checks"]["rejected_steps"] > 0
    assert result.last == approx(weft.run(IGNITION, "time.step=2e-5").last, rel=1e-3)


def test_outputs_tiles_and_restarts_change_no_step(weft):
    whole = weft.run(IGNITION)
    expected = bits(whole)
    assert bits(weft.run(IGNITION, "output.monitors={every_steps=3}")) == expected
    assert bits(weft.run(IGNITION, 'tuning.depth="4"', 'tuning.tile="16"', threads=2)) == expected
    resumed = weft.run(IGNITION, "time.steps=7")
    for step in np.linspace(20, whole.summary["steps"], 5, dtype=int)[:-1]:
        resumed = weft.run(IGNITION, f"time.steps={step}", restart=resumed)
    resumed = weft.run(IGNITION, restart=resumed, ranks=2)
    assert bits(resumed) == expected
    assert resumed.summary["checks"]["rejected_steps"] == whole.summary["checks"]["rejected_steps"]
    assert weft.run(IGNITION, device="emulated").last == approx(whole.last, rel=1e-9)


def test_a_restart_with_a_stiffer_case_finds_its_step_anew(weft):
    case = ring(
        "dt(u) = k * laplacian(u)",
        define={"k": 0.01},
        initial={"u": "noise(1)"},
        end=2,
        result="maximum(abs(u - mean(u)))",
        output={"checkpoint": {"every_steps": 10**9}},
    )
    resumed = weft.run(case, "define.k=1", restart=weft.run(case, "time.steps=50"))
    assert resumed.last["result"] < 1e-9


def test_an_inflow_that_starts_suddenly_is_followed(weft):
    case = system(
        "dt(u) = -advect([u], u)",
        grid=unit_box(64),
        initial={"u": 0.01},
        boundary={"xmin": {"u": {"value": "if(t > 1, 5, 0.01)"}}, "xmax": {"u": "free"}},
        time={"end": 10},
        monitors={"largest": "maximum(u)"},
    )
    assert weft.run(case).last["largest"] == approx(5)


def test_sound_between_water_and_air_is_stable(weft):
    """A difference joins the stiffness of one to the density of the other."""
    case = system(
        "dt(p) = -if(x < 0.5, 16000, 1) * ddx(v)",
        "dt(v) = -ddx(p) / if(x < 0.5, 1000, 1)",
        grid=unit_box(60, periodic="x"),
        initial={"p": "noise(1)"},
        time={"steps": 400},
        monitors={"fastest": "maximum(abs(v))"},
    )
    result = weft.run(case)
    assert result.last["fastest"] < 2
    true_limit = 7.2e-4  # By bisection.
    assert result.summary["time"] / 400 > true_limit / 2
