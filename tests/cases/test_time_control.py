"""An automatic step follows what the CFL number cannot see."""

import math

import numpy as np
import pytest
from pytest import approx

BOX = """
solver = "incompressible"
mesh = { min = [0, 0], max = [10, 10], elements = [2, 2], periodic = ["x", "y"], order = 6 }
fluid.viscosity = 0.01
output.fields = false
"""
CURRENT = f"""{BOX}
fluid.force = ["u.y", "-u.x"]
initial.u = [0.05, 0]
time.end = "10 * pi"
exact.u = ["0.05 * cos(t)", "-0.05 * sin(t)"]
"""
REACTOR = f"""{BOX}
scalar.T.diffusivity = 0.01
time.end = 1000
monitors.heat = "mean(T)"
"""
WAVE = """
solver = "incompressible"
mesh = { min = [0, 0], max = ["pi", "pi"], elements = [3, 3], order = 6 }
fluid = { viscosity = 1e-4, force = [0, "b"] }
scalar.b.diffusivity = 1e-4
initial = { u = ["-1e-3 * sin(x) * cos(y)", "1e-3 * cos(x) * sin(y)"], b = "300 + y" }
boundary.xmin = { type = "symmetry" }
boundary.xmax = { type = "symmetry" }
boundary.default = { type = "symmetry", b.value = "300 + y" }
time.end = "10 * pi * sqrt(2)"
monitors.amplitude = "4e3 * mean(u.y * cos(x) * sin(y))"
output.fields = false
"""
DUCT = """
solver = "incompressible"
mesh = { min = [0, 0], max = [2, 1], elements = [3, 2], order = 6 }
fluid.viscosity = 0.01
scalar.T = { diffusivity = 0.01, source = "u.x" }
boundary.xmin = { type = "velocity", u = ["U", 0], T.gradient = 0 }
boundary.xmax.type = "outflow"
boundary.default.type = "symmetry"
time.end = 100
monitors.moved = "mean(T)"
output.fields = false
"""
GAS = """
solver = "compressible"
mesh = { min = [0, 0], max = [10, 10], elements = [2, 2], periodic = ["x", "y"], order = 3 }
initial = { rho = 1, u = [0.1, 0], p = 1 }
time.end = 2
monitors = { speed = "mean(u.x)", pressure = "mean(p)" }
output.fields = false
"""


def test_a_weak_wave_in_a_stratified_fluid_keeps_its_amplitude(weft):
    result = weft.run(WAVE)
    assert result.last["amplitude"] == approx(math.exp(-2e-4 * result.summary["time"]), rel=5e-3)
    assert result.summary["steps"] < 1000
    assert result.summary["warnings"] == []


def test_the_error_follows_the_tolerance_and_is_reported(weft):
    for tolerance in (1e-3, 1e-5):
        result = weft.run(CURRENT, f"time.tolerance={tolerance}")
        per_radian = result.error("u") / 0.05 / (10 * math.pi)
        assert tolerance / 4 < per_radian < tolerance
        assert 0.5 < result.summary["checks"]["time_error"] / per_radian < 3


@pytest.mark.parametrize(
    ("speed", "moved"),
    [
        ("if(50 < t < 51, sin(pi * (t - 50))^2, 0)", 0.5),
        ("if(abs(t - 50) < 0.1, 2, 0)", 0.4),
        ("exp(-((t - 50) / 0.2)^2)", 0.2 * math.sqrt(math.pi)),
        ("(tanh(10 * (t - 50)) - tanh(10 * (t - 51))) / 2", 1),
        ("exp(-((x - t + 50) / 0.2)^2)", 0.2 * math.sqrt(math.pi)),
    ],
)
def test_a_late_inflow_is_neither_missed_nor_waited_for(weft, speed, moved):
    result = weft.run(DUCT, f"define.U={speed}")
    assert result.last["moved"] == approx(moved, rel=2e-3)
    assert result.summary["steps"] < 1500


@pytest.mark.parametrize("step", [[], ["time.step=3"]])
def test_a_switched_source_adds_all_that_it_should(weft, step):
    result = weft.run(REACTOR, "scalar.T.source=if(100.1 < t <= 100.2, 10, 0)", *step)
    assert result.last["heat"] == approx(1, rel=1e-9)


@pytest.mark.parametrize(
    ("source", "heat"),
    [
        ("max(0, 1 - abs(t - 630) / 0.01)", 0.01),
        ("min(1, 100 * max(0, 0.1 - abs(t - 630)))", 0.19),
        ("exp(-((t - 630) / 1e-4)^2)", 1e-4 * math.sqrt(math.pi)),
        ("if(t > 630, exp((630 - t) / 1e-4), 0)", 1e-4),
        ("exp(-t / 1e-4)", 1e-4),
        ("1 / (1 + 1e4 * t)^2", 1e-4),
    ],
)
def test_a_brief_pulse_is_found_however_it_is_written(weft, source, heat):
    result = weft.run(REACTOR, f"scalar.T.source={source}")
    assert result.last["heat"] == approx(heat, rel=3e-3)
    assert result.summary["steps"] < 1000


@pytest.mark.parametrize(
    ("source", "start", "heat"),
    [
        ("if(T < 1, 1, 0)", 0, 1),
        ("-1000 * T / (T + 0.001)", 1, 0),
        ("if(50 < T < 51, 0.01, 1)", 0, 901),
        ("1 / (1 + 100 * exp(-((T - 50) / 0.5)^2))", 0, 1000 - 50 * math.sqrt(math.pi)),
        ("1e9 * exp(-12000 / T) * max(1500 - T, 0)", 450, 1500),
        ("1 + exp(T - 2000)", 0, 1000),
    ],
)
def test_a_source_that_bends_with_its_field_is_followed(weft, source, start, heat):
    result = weft.run(REACTOR, f"scalar.T.source={source}", f"initial.T={start}")
    assert result.last["heat"] == approx(heat, rel=1e-3, abs=1e-9)
    assert result.summary["warnings"] == []


@pytest.mark.parametrize("step", [[], ["time.step=10"]])
def test_a_stiff_source_is_stable_and_takes_few_steps(weft, step):
    result = weft.run(REACTOR, "initial.T=0.9", "scalar.T.source=1e4 * (1 - T^3)", *step)
    assert result.last["heat"] == approx(1, rel=1e-9)
    assert result.summary["steps"] < 500


def test_a_thermostat_holds_its_value_without_stalling(weft):
    result = weft.run(REACTOR, "scalar.T.source=if(T < 1, 1, 0) - T / 10", "time.end=5")
    assert result.last["heat"] == approx(1, abs=2e-3)
    assert result.summary["steps"] < 20000


def test_scalars_that_turn_into_each_other_keep_their_sum(weft):
    result = weft.run(
        REACTOR,
        "scalar.T.source=50 * (c - T)",
        'scalar.c={diffusivity=0.01, source="50 * (T - c)"}',
        "initial.T=1",
        "time.end=5",
    )
    assert result.last["heat"] == approx(0.5, rel=2e-3)


def test_a_restart_takes_the_same_steps_through_switches_and_rejections(weft):
    speed = "define.U=if(50 < t < 51, sin(pi * (t - 50))^2, 0)"
    whole = weft.run(DUCT, speed)
    assert whole.summary["checks"]["rejected_steps"] > 0
    switch = int(whole.series["step"][np.argmax(whole.series["time"] >= 50)])
    part = weft.run(DUCT, speed, f"time.steps={switch}")
    part = weft.run(DUCT, f"time.steps={switch + 20}", restart=part)
    rest = weft.run(DUCT, restart=part)
    assert (rest.last, rest.summary["checks"]) == (whole.last, whole.summary["checks"])


ROUGH = (
    'initial={u=[1, 0], T="100 * tanh(3 * sin(pi * x / 5))"}',
    "scalar.T.diffusivity=1e-6",
    "scalar.T.source=0.05 * cos(20 * pi * t)",
)


def test_a_wave_as_short_as_the_step_is_not_taken_for_a_steady_source(weft):
    followed = weft.run(REACTOR, *ROUGH, "time={end=20, max_step=0.1}")
    assert followed.last["heat"] == approx(0, abs=1e-3)
    fixed = weft.run(REACTOR, *ROUGH, "time={end=1, step=0.1}")
    assert any("a wave in the case whose period is 0.1;" in w for w in fixed.summary["warnings"])


@pytest.mark.parametrize(
    "source", ["if(t < 1, sin(100 * t - x), 0)", "max(1 - t, 0) * cos(x) * sin(100 * t)"]
)
def test_a_wave_that_is_turned_off_does_not_hold_the_step(weft, source):
    assert weft.run(REACTOR, f"scalar.T.source={source}").summary["steps"] < 5000


def test_a_rough_field_does_not_excuse_the_error_of_a_smooth_oscillation(weft):
    turning = 'monitors={along="mean(u.x)", across="mean(u.y)"}'
    sheared = 'initial.u=["0.1 + 0.1 * tanh(3 * sin(pi * y / 50))", 0]'
    current = weft.run(CURRENT, turning, sheared, "mesh.max=[100, 100]", "fluid.viscosity=1e-4")
    assert current.last == approx({"along": 0.1, "across": 0}, abs=2e-3)
    gas = weft.run(
        GAS,
        'monitors={along="mean(momentum.x)", across="mean(momentum.y)"}',
        'initial.u=["0.1 + 0.3 * sin(pi * x / 50)^3", 0]',
        'source.momentum=["5 * momentum.y", "-5 * momentum.x"]',
        "mesh.max=[100, 100]",
        "time.end=4 * pi",
    )
    assert gas.last == approx({"along": 0.1, "across": 0}, abs=2e-3)


def test_a_gas_follows_stiff_and_fast_sources(weft):
    braked = weft.run(GAS, "source.momentum=-1e3 * momentum")
    assert braked.last == approx({"speed": 0, "pressure": 1.002}, abs=1e-9)
    shaken = weft.run(GAS, 'source.momentum=["cos(100 * t)", 0]')
    assert shaken.last["speed"] - 0.1 == approx(math.sin(200) / 100, rel=1e-3)
    heated = weft.run(GAS, "source.energy=if(1.001 < t < 1.002, 1e3, 0)")
    assert heated.last["pressure"] == approx(1.4, rel=1e-9)
    pulse = weft.run(GAS, "source.energy=max(0, 1e3 - 1e6 * abs(t - 1.3))")
    assert pulse.last["pressure"] == approx(1.4, rel=1e-9)


def test_a_gas_that_ignites_burns_only_what_it_has(weft):
    burning = ("source.energy=1e4 * exp(-15 / p) * max(3 - p, 0)", "mesh.max=[100, 100]")
    whole = weft.run(GAS, *burning, "time.end=100")
    assert whole.last["pressure"] == approx(3, rel=1e-4)
    part = weft.run(GAS, *burning, "time={end=100, steps=20}")
    rest = weft.run(GAS, "time={end=100}", restart=part)
    assert (rest.last, rest.summary["steps"]) == (whole.last, whole.summary["steps"])
