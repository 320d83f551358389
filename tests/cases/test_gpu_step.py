"""A step keeps a GPU busy: few launches, few waits, and the same answer as a CPU gives."""

import json

import pytest
from flows import BENT_2D, BENT_3D
from pytest import approx

MULTIGRID = "linear.pressure.preconditioner=multigrid"
CLOSED = ["boundary.xmax={type='velocity', u='inflow'}", "define.inflow=['1 - y^2', 0, 0]"]
BOX = ["mesh.map=['x', 'y', 'z']"]


def counts_of_one_step(weft, *settings):
    """Of a step without checks or outputs, with its iterations of each solve."""
    quiet = ["monitors={}", "output={}", "linear.tolerance=1e-4"]
    totals = []
    for steps in (6, 7):
        run = weft.run(BENT_3D, *quiet, *settings, f"time.steps={steps}", device="emulated")
        means = run.summary["iterations"]
        totals.append(run.summary["device_counts"] | {name: steps * means[name] for name in means})
    return {name: round(totals[1][name] - totals[0][name]) for name in totals[0]}


@pytest.mark.parametrize("settings", [[], CLOSED], ids=["open", "closed"])
def test_a_step_waits_four_times_and_once_for_each_iteration(weft, settings):
    step = counts_of_one_step(weft, MULTIGRID, *settings)
    assert min(step["pressure"], step["velocity"]) > 0
    assert step["waits"] <= 4 + step["pressure"] + step["velocity"]
    assert step["submissions"] < step["launches"] - 20 * step["pressure"]


@pytest.mark.parametrize("settings", [[], BOX], ids=["extruded", "box"])
def test_direct_solves_wait_no_more(weft, settings):
    step = counts_of_one_step(weft, *settings)
    assert step["pressure"] == 1
    assert step["waits"] <= 5 + step["velocity"]


@pytest.mark.parametrize(
    ("order", "elements"), [(4, 27), pytest.param(7, 729, marks=pytest.mark.slow)]
)
def test_bench_counts_an_iteration(weft, order, elements):
    size = ["--order", str(order), "--elements", str(elements)]
    process = weft("bench", "--device", "emulated", "--only", "solve", "--json", *size)
    iteration = json.loads(process.stdout)["solve"]
    assert 25 < iteration["launches"] <= 40
    assert iteration["submissions"] <= 9
    assert iteration["waits"] == 1
    assert 1 < iteration["touched_over_needed"] < (1.3 if order == 7 else 1.5)


@pytest.mark.parametrize(
    "pins",
    [[], ["tuning.coarse_solver=host", "tuning.smoother=schwarz_1_2_additive"]],
    ids=["device", "beside"],
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_coarse_solves(weft, pins, ranks):
    short = [MULTIGRID, "time.steps=3"]
    gpu = weft.run(BENT_2D, *short, *pins, ranks=ranks, device="emulated")
    cpu = weft.run(BENT_2D, *short)
    assert gpu.last == approx(cpu.last, rel=1e-9)
    assert gpu.summary["tuning"]["coarse_solver"] == ("host" if pins else "device")
    iterations = gpu.summary["iterations"]["pressure"] / cpu.summary["iterations"]["pressure"]
    assert iterations < (1.3 if pins else 1.05)
    assert ("2 ranks share one GPU" in gpu.stdout) == (ranks == 2)


def test_the_coarse_solve_of_a_sector(weft):
    sector = """
    solver = "incompressible"
    fluid.viscosity = 0.1
    initial.u = ["(x - y) * (x^2 + y^2)", "(x + y) * (x^2 + y^2)"]
    boundary.default.type = "wall"
    time = { steps = 2, step = 0.005 }
    linear.tolerance = 1e-12
    monitors.pressure = "mean(p^2)"
    [mesh]
    min = [1, 0]
    max = [2, 1]
    elements = [3, 3]
    order = 6
    periodic = ["y"]
    map = ["x * cos(y)", "x * sin(y)"]
    """
    gpu = weft.run(sector, device="emulated")
    assert gpu.summary["tuning"]["coarse_solver"] == "device"
    assert gpu.last == approx(weft.run(sector).last, rel=1e-7)


def test_lines_take_few_launches_and_a_cpus_iterations(weft):
    lines = [
        MULTIGRID,
        "tuning.smoother=lines_2_2",
        "time.steps=2",
        "linear.velocity.tolerance=1e-6",
    ]
    loose, tight = (
        weft.run(
            BENT_3D, *lines, f"linear.pressure.tolerance={tolerance}", device="emulated"
        ).summary
        for tolerance in (1e-3, 1e-5)
    )
    launches = tight["device_counts"]["launches"] - loose["device_counts"]["launches"]
    iterations = 2 * (tight["iterations"]["pressure"] - loose["iterations"]["pressure"])
    assert 25 < launches / iterations <= 40
    cpu = weft.run(BENT_3D, *lines, "linear.pressure.tolerance=1e-5").summary
    assert tight["iterations"]["pressure"] == approx(cpu["iterations"]["pressure"], abs=0.5)
