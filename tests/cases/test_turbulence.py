"""Eddy viscosities, the filter, substeps and the choice of solvers."""

import numpy as np
import pytest
from flows import BENT_2D, BENT_3D
from numpy.polynomial.legendre import Legendre
from pytest import approx

# A velocity with a uniform gradient, in one cube.
GRADIENT = np.array([[0.3, 1.1, -0.4], [0.2, -0.8, 0.7], [0.9, -0.1, 0.5]])
LINEAR = f"""
solver = "incompressible"
[mesh]
min = [-1, -1, -1]
max = [1, 1, 1]
elements = [1, 1, 1]
order = 4
[fluid]
viscosity = 1
frozen = true
[initial]
u = "dot({GRADIENT.tolist()}, [x, y, z])"
[boundary.default]
type = "outflow"
[time]
steps = 0
step = 1
[monitors]
eddies = "at(nu_t, [0, 0, 0])"
q = "mean(q_criterion(u))"
middle = "mean(lambda2(u))"
"""

# Walsh's eddies, which drift with a uniform flow.
DRIFTING = """
solver = "incompressible"
[define]
a = "x - t"
b = "y - 0.3 * t"
flow = "[1, 0.3] + exp(-0.1 * t) * [sin(a) * cos(b), -cos(a) * sin(b)] / 4"
[mesh]
min = [0, 0]
max = ["2 * pi", "2 * pi"]
elements = [6, 6]
periodic = ["x", "y"]
order = 6
[fluid]
viscosity = 0.05
[initial]
u = "flow"
[time]
end = 10
cfl = 3
oifs = true
[linear]
tolerance = 1e-10
[exact]
u = "flow"
"""

# Every term and kind of boundary at once.
EVERYTHING = [
    "scalar.c={diffusivity='0.02 + nu_t', source='x'}",
    "boundary.xmin.c={value='y'}",
    "boundary.ymax.c={gradient='-c'}",
    "boundary.xmax={type='normal_outflow', dong=0.1}",
    "les.model=vreman",
    "filter={rate=5, modes=2}",
    "fluid.drag=x * c^2",
    "time.oifs=true",
    "statistics={start=0.01, every_steps=3, record={shear='grad(u).xy'}}",
    "monitors.heat=mean(c)",
]


def eddy_viscosity(model):
    width = np.sqrt(3 / 7)  # Between the middle nodes.
    strain = (GRADIENT + GRADIENT.T) / 2
    if model == "smagorinsky":
        return (0.17 * width) ** 2 * np.sqrt(2 * np.sum(strain**2))
    if model == "vreman":
        beta = width**2 * GRADIENT @ GRADIENT.T
        minors = sum(beta[i, i] * beta[j, j] - beta[i, j] ** 2 for i, j in [(0, 1), (0, 2), (1, 2)])
        return 0.07 * np.sqrt(minors / np.sum(GRADIENT**2))
    if model == "wale":
        square = GRADIENT @ GRADIENT
        size = np.sum(((square + square.T) / 2 - np.eye(3) * np.trace(square) / 3) ** 2)
        return (0.55 * width) ** 2 * size**1.5 / (np.sum(strain**2) ** 2.5 + size**1.25)
    s1, s2, s3 = np.linalg.svd(GRADIENT, compute_uv=False)
    return (1.35 * width) ** 2 * s3 * (s1 - s2) * (s2 - s3) / s1**2


@pytest.mark.parametrize("model", ["smagorinsky", "vreman", "wale", "sigma"])
def test_eddy_viscosities_and_vortex_criteria_follow_their_papers(weft, model):
    last = weft.run(LINEAR, f"les.model={model}").last
    assert last["eddies"] == approx(eddy_viscosity(model), rel=1e-9)
    strain, spin = (GRADIENT + GRADIENT.T) / 2, (GRADIENT - GRADIENT.T) / 2
    assert last["q"] == approx((np.sum(spin**2) - np.sum(strain**2)) / 2)
    assert last["middle"] == approx(np.linalg.eigvalsh(strain @ strain + spin @ spin)[1])


@pytest.mark.parametrize("model", ["vreman", "wale", "sigma"])
@pytest.mark.parametrize("flow", ["[0, 0, 0]", "['y', 0, 0]"], ids=["rest", "shear"])
def test_these_models_leave_laminar_flow_alone(weft, model, flow):
    assert weft.run(LINEAR, f"les.model={model}", f"initial.u={flow}").last["eddies"] == approx(
        0, abs=1e-9
    )


@pytest.mark.parametrize(("degree", "rate"), [(4, 0), (5, 0.5), (6, 2)])
def test_the_filter_damps_only_the_highest_modes(weft, degree, rate):
    mode = (Legendre.basis(degree) - Legendre.basis(degree - 2)).convert(
        kind=np.polynomial.Polynomial
    )
    result = weft.run(
        DRIFTING,
        "mesh={min=[-1, 0], max=[1, 1], elements=[1, 2], periodic=['x', 'y'], order=6}",
        "fluid.frozen=true",
        "scalar.c.diffusivity=0",
        "filter={rate=2, modes=2}",
        "define.mode=" + " + ".join(f"{c} * x^{k}" for k, c in enumerate(mode.coef)),
        "initial={c='mode'}",
        "time={end=1, step=0.002}",
        f"exact={{c='mode * exp(-{rate} * t)'}}",
    )
    assert result.error("c") < 1e-5


def test_substeps_are_stable_and_converge_far_beyond_the_usual_cfl_number(weft):
    coarse, fine = (weft.run(DRIFTING, f"time.step={step}") for step in (0.25, 0.125))
    assert "warning" not in coarse.stdout
    assert coarse.error("u") < 2e-3
    assert coarse.error("u") / fine.error("u") > 3.5
    weft.run(DRIFTING, "time.step=0.25", "time.oifs=false", "time.end=100", status=3)


def test_substeps_go_with_an_inflow_and_an_outflow(weft):
    usual = weft.run(BENT_2D, "time={end=2, cfl=0.3, tolerance=0.1}", "linear.tolerance=1e-9")
    quick = weft.run(
        BENT_2D, "time={end=2, cfl=2, oifs=true, tolerance=0.1}", "linear.tolerance=1e-9"
    )
    assert quick.summary["steps"] < usual.summary["steps"] / 3
    assert quick.last["energy"] == approx(usual.last["energy"], rel=5e-3)


@pytest.mark.parametrize("method", ["cg", "pipelined_cg", "gmres", "bicgstab"])
def test_every_method_and_preconditioner_gives_the_same_flow(weft, method):
    usual = weft.run(BENT_2D).last
    for pressure, velocity in [("multigrid", "jacobi"), ("jacobi", "none")]:
        chosen = weft.run(
            BENT_2D,
            f"linear.pressure={{method='{method}', preconditioner='{pressure}'}}",
            f"linear.velocity={{method='{method}', preconditioner='{velocity}'}}",
            "linear.tolerance=1e-11",
        )
        assert "warning" not in chosen.stdout
        assert chosen.last == approx(usual, rel=1e-7)


def test_single_precision_is_close_to_double(weft):
    single = weft.run(BENT_2D, "precision=single", "linear.tolerance=1e-9").last
    double = weft.run(BENT_2D, "linear.tolerance=1e-9").last
    assert single == approx(double, rel=1e-4)
    assert single != double


@pytest.mark.parametrize(
    "case", [BENT_2D, pytest.param(BENT_3D, marks=pytest.mark.slow)], ids=["2D", "3D"]
)
def test_all_terms_give_one_answer_on_any_ranks_and_device_and_through_a_restart(weft, case):
    whole = weft.run(case, *EVERYTHING)
    assert weft.run(case, *EVERYTHING, ranks=3).last == approx(whole.last, rel=1e-9)
    assert weft.run(case, *EVERYTHING, device="emulated").last == approx(whole.last, rel=1e-9)
    half = weft.run(case, *EVERYTHING, "time.steps=6")
    assert weft.run(case, *EVERYTHING, restart=half).last == whole.last
    results = [(run.folder / "statistics.vtu").read_bytes() for run in (half, whole)]
    assert results[0] == results[1]
