"""What a run says of its own errors."""

import re

import pytest
from program import example
from pytest import approx
from small import SOLVERS, small_case
from test_time_control import CURRENT, DUCT, GAS, REACTOR, WAVE

HEAT = """
solver = "equations"
equations = ["dt(T) = -5 * T"]
grid = { min = [0], max = [1], points = [64], periodic = ["x"] }
initial.T = "sin(2 * pi * x)"
time = { end = 1, step = 0.02, scheme = "euler" }
monitors.peak = "maximum(T)"
output.fields = false
"""


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_ends_its_log_with_its_checks(weft, solver):
    result = weft.run(small_case(weft, solver))
    checks = result.summary["checks"]
    roughest = checks["spectral_tail"] or checks["shortest_wave"]
    assert 0 < roughest["share"] < 1 and len(roughest["place"]) > 1
    ending = result.stdout.split("The run's checks of its own error:\n")[1]
    assert f"{roughest['share']:.1e}" in ending
    assert re.findall(r"^warning: (.*)", ending, re.MULTILINE) == result.summary["warnings"]


def test_a_fixed_step_that_is_too_long_gets_a_warning(weft):
    assert weft.run(CURRENT, "time.step=0.05").summary["warnings"] == []
    for case, *settings in [
        (CURRENT, "time.step=0.3"),
        (GAS, "time.step=0.1", 'source.momentum=["cos(30 * t)", 0]'),
        (HEAT, "time={end=5, step=0.1, scheme='euler'}"),
    ]:
        (warning,) = weft.run(case, *settings).summary["warnings"]
        assert warning.startswith("time.step is too long")


def test_a_grid_estimates_its_error_in_time(weft):
    assert weft.run(HEAT).summary["checks"]["time_error"] == approx(0.05, rel=0.1)


def test_a_field_that_is_not_resolved_is_named_with_its_place(weft):
    result = weft.run(REACTOR, "initial.T=exp(-10 * ((x - 8)^2 + (y - 2.5)^2))", "time.end=0.01")
    assert result.summary["checks"]["spectral_tail"]["place"] == approx([7.5, 2.5])
    assert result.summary["warnings"] == [
        "T is not resolved near (7.5, 2.5); refine the mesh there, or raise mesh.order"
    ]
    result = weft.run(HEAT, "initial.T=if(abs(x - 0.25) < 0.01, 1, 0)")
    assert result.summary["warnings"] == ["T is not resolved near (0.25); use more points"]


def test_a_pulse_that_was_not_resolved_is_remembered_with_its_time(weft):
    pulse = ["define.U=exp(-((t - 1) / 0.1)^2) * y * (1 - y)", "time.end=2"]
    pulse += ["fluid.drag=1000", "boundary.default={type='wall', T.gradient=0}"]
    result = weft.run(DUCT, *pulse)
    assert result.summary["checks"]["spectral_tail"]["time"] == approx(1, abs=0.25)
    assert re.match(r"u is not resolved near .* around time", result.summary["warnings"][-1])
    stopped = weft.run(DUCT, *pulse, f"time.steps={result.summary['steps'] - 2}")
    restarted = weft.run(DUCT, *pulse, restart=stopped)
    for name in ("spectral_tail", "mass_balance"):
        assert restarted.summary["checks"][name] == result.summary["checks"][name]


def test_a_rough_wave_that_has_left_a_gas_is_remembered(weft):
    result = weft.run(
        GAS,
        "mesh={min=[0, 0], max=[10, 1], elements=[10, 1], periodic=['y'], order=3}",
        "boundary.default={type='state', rho=1, u=[2, 0], p=1}",
        "initial={rho='1 + 0.1 * exp(-20 * (x - 1)^2)', u=[2, 0], p=1}",
        "time.end=20",
    )
    tail = result.summary["checks"]["spectral_tail"]
    assert tail["share"] > 0.05 and tail["place"][0] == approx(1 + 2 * tail["time"], abs=1)


@pytest.mark.slow
def test_rounding_and_parasitic_motion_raise_no_alarm(weft):
    at_rest = weft.run(
        WAVE,
        "initial.u=[0, 0]",
        'mesh.map=["x", "y + 0.1 * sin(x) * sin(y)"]',
        "mesh.order=8",
        "time.end=5",
    )
    uniform = weft.run(DUCT, "define.U=1", "initial.u=[1, 0]", "precision=single", "time.end=1")
    assert at_rest.summary["warnings"] == uniform.summary["warnings"] == []


def test_a_monitor_that_stops_being_finite_ends_the_run(weft):
    result = weft.run(HEAT, "monitors.root=sqrt(0.5 - t)", "monitors.never=sqrt(-1 - t)", status=3)
    assert "the monitor 'root'" in result.stderr and "step" not in result.stderr.split("fix:")[1]
    assert result.summary["time"] == approx(0.52)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_monitor_that_never_was_finite_does_not_end_as_finished(weft, solver):
    result = weft.run(small_case(weft, solver), "monitors.never=sqrt(-1 - t)", status=3)
    assert "the monitor 'never' is not finite" in result.stderr
    assert result.summary["status"] == "diverged"


def test_a_ratio_may_wait_for_the_fields_to_leave_rest(weft):
    late = 'equations=["dt(T) = if(t > 0.1, 1, 0)"]', "initial.T=0"
    result = weft.run(HEAT, *late, "monitors.ratio=maximum(T) / mean(T)")
    assert result.last["ratio"] == approx(1)


def test_a_monitor_that_fails_just_after_a_restart_ends_the_run(weft):
    gap = "monitors.gap=sqrt(abs(t - 0.55) - 0.04)"
    stopped = weft.run(HEAT, gap, "time.end=0.5")
    assert "the monitor 'gap'" in weft.run(HEAT, gap, restart=stopped, status=3).stderr


def test_an_exact_solution_that_is_not_finite_is_named(weft):
    (warning,) = weft.run(HEAT, "exact.T=sin(x) / x").summary["warnings"]
    assert "exact.T" in warning


def test_a_divergence_blames_the_step_only_with_evidence(weft):
    explosive = weft.run(REACTOR, "initial.T=1", "scalar.T.source=T^2", "time.step=1e-3", status=3)
    assert "too large a step" not in explosive.stderr
    spinning = weft.run(CURRENT, "time={step=2, end=1e5}", "initial.u=[1e-9, 0]", status=3)
    assert "too large a step; the force and the sources allow about 0.5" in spinning.stderr


VORTEX_EXIT = """
solver = "incompressible"
mesh = { min = [0, -1], max = [2, 1], elements = [8, 8], order = 7 }
fluid.viscosity = 0.001
define.core = "15 * exp(-((x - 1.4)^2 + y^2) / 0.04)"
initial.u = "[0.3 - y * core, (x - 1.4) * core]"
boundary.xmin = { type = "velocity", u = [0.3, 0] }
boundary.xmax.type = "outflow"
boundary.default.type = "symmetry"
time.end = 4
output.fields = false
"""


def test_an_outflow_that_feeds_the_flow_is_named(weft):
    (warning,) = weft.run(VORTEX_EXIT).summary["warnings"]
    assert "came back in through 'xmax'" in warning and "`dong`" in warning
    stopped = weft.run(VORTEX_EXIT, "time.end=3.9")
    assert weft.run(VORTEX_EXIT, restart=stopped).summary["warnings"] == stopped.summary["warnings"]
    assert weft.run(VORTEX_EXIT, "boundary.xmax.dong=0.01").summary["warnings"] == []


@pytest.mark.parametrize(
    "ends",
    [
        "{type='outflow', p='3 * cos(t)'}",
        "{type='velocity', u='[-cos(pi / 2 * y), 0]'}",
    ],
)
def test_fluid_that_enters_along_a_duct_feeds_nothing(weft, ends):
    duct = "mesh.elements=[3, 6]", "fluid.viscosity=0.01", "boundary.default.type=wall"
    result = weft.run(VORTEX_EXIT, *duct, "initial.u=[0, 0]", f"boundary.xmin={ends}", "time.end=8")
    assert not any("came back" in warning for warning in result.summary["warnings"])


def test_a_divergence_blames_an_outflow_that_fed_it(weft):
    drawn = "boundary.xmin={type='outflow', p=1}", "fluid.force=4 * [u.y, -u.x]", "initial.u=[0, 0]"
    coarse = "mesh.elements=[4, 4]", "fluid.viscosity=0.02"
    result = weft.run(VORTEX_EXIT, *drawn, *coarse, status=3)
    assert "likely cause: fluid that came back in through 'xmin'" in result.stderr


def test_a_study_of_convergence_shows_how_far_the_monitors_move(weft):
    def moves(case, *settings):
        options = [f"--set={setting}" for setting in settings]
        log = weft("check", case, "--converge", "--threads=1", *options).stdout
        return [float(word) for word in re.findall(r" ([+-]\d\.\d+e[+-]\d+)", log.splitlines()[-1])]

    assert moves(weft.write(HEAT)) == approx([0.975**200 - 0.9**50, 0], rel=0.01, abs=1e-15)
    in_time, in_space = moves(
        example("kovasznay"), "mesh.order=5", "time.end=0.1", "monitors.behind=at(u.x, [0.1, 0.1])"
    )
    assert 1e-5 < abs(in_time) < 1e-3 and 1e-5 < abs(in_space) < 1e-3
    assert not list(weft.folder.glob("*.out"))
