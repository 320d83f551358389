"""Boundary conditions and forces, against exact solutions."""

import numpy as np
import pytest
from flows import CHANNEL, DRIVEN_CHANNEL
from pytest import approx

# A Taylor-Green cell, whose sides are planes of symmetry, in axes (a, b) turned by an angle.
CELL = """
solver = "incompressible"
[define]
angle = 0
nu = 0.1
along = ["cos(angle)", "sin(angle)"]
across = ["-sin(angle)", "cos(angle)"]
a = "dot(along, [x, y])"
b = "dot(across, [x, y])"
decay = "exp(-2 * nu * t)"
cell = "decay * (sin(a) * cos(b) * along - cos(a) * sin(b) * across)"
[mesh]
min = [0, 0]
max = ["pi", "pi"]
elements = [3, 3]
order = 6
map = "x * along + y * across"
[fluid]
viscosity = "nu"
[initial]
u = "cell"
[boundary.default]
type = "symmetry"
[time]
end = 0.5
step = 0.005
[linear]
tolerance = 1e-12
[exact]
u = "cell"
p = "decay^2 * (cos(2 * a) + cos(2 * b)) / 4"
"""

# Flow along an edge where two symmetry planes meet: a quarter of a duct.
QUARTER_DUCT = """
solver = "incompressible"
[define]
angle = 0
along = ["cos(angle)", "sin(angle)", 0]
across = ["-sin(angle)", "cos(angle)", 0]
flow = "(1 - dot(across, [x, y, z])^2) * (1 - z^2) * along"
[mesh]
min = [0, 0, 0]
max = [1, 1, 1]
elements = [1, 2, 2]
periodic = ["x"]
order = 4
map = "x * along + y * across + [0, 0, z]"
[fluid]
viscosity = 1
force = "-laplacian(flow)"
[boundary]
ymin = { type = "symmetry" }
zmin = { type = "symmetry" }
default = { type = "wall" }
[time]
end = 5
step = 0.025
[linear]
tolerance = 1e-12
[exact]
u = "flow"
"""


def test_poiseuille_flow_between_an_inlet_and_an_outlet(weft):
    result = weft.run(
        CHANNEL
        + """
        [monitors]
        pressure_drop = "mean(p, 'xmin') - mean(p, 'xmax')"
        shear = "force('ymax').x"
        load = "force('ymax').y"
        discharge = "integral(dot(u, normal), 'xmax')"
        """
    )
    assert result.error("u") < 1e-9
    assert result.error("p") < 1e-8
    assert result.last == approx(
        {"pressure_drop": 3, "shear": 3, "load": 4.5, "discharge": 4 / 3}, rel=1e-8
    )


@pytest.mark.parametrize("across_the_period", [1, 2, 3])
def test_walls_balance_the_force_that_drives_a_channel(weft, across_the_period):
    result = weft.run(DRIVEN_CHANNEL, f"mesh.elements=[{across_the_period}, 2]")
    assert result.error("u") < 1e-9
    assert result.error("p") < 1e-9
    assert result.last["drag"] == approx(8, rel=1e-8)


@pytest.mark.parametrize("angle", [0, 0.6])
def test_a_vortex_decays_between_symmetry_planes(weft, angle):
    result = weft.run(CELL, f"define.angle={angle}")
    assert result.error("u") < 1e-5
    assert result.error("p") < 1e-4


@pytest.mark.parametrize("angle", [0, 0.6])
def test_fluid_slides_along_the_edge_of_two_symmetry_planes(weft, angle):
    assert weft.run(QUARTER_DUCT, f"define.angle={angle}").error("u") < 1e-9


def test_a_force_may_use_fields_and_derivatives(weft):
    # The cell's Laplacian is -2 u, so each term adds to the rate of decay.
    result = weft.run(
        CELL,
        "fluid.force=-0.3 * u + 0.02 * laplacian(u)",
        "define.decay=exp(-(2 * nu + 0.3 + 0.04) * t)",
    )
    assert result.error("u") < 2e-5


def test_pressure_balances_gravity(weft):
    result = weft.run(DRIVEN_CHANNEL, "fluid.force=[2, -10]", "exact.p=-10 * y")
    assert result.error("u") < 1e-9
    assert result.error("p") < 1e-8


def test_walls_win_the_corners_of_a_moving_lid(weft):
    case = CHANNEL + '[monitors]\ncorner = "at(u.x, [0, 1])"\nmiddle = "at(u.x, [0, 0])"'
    result = weft.run(case, "boundary.xmin.u=[1, 0]", "time.steps=1")
    assert result.last == approx({"corner": 0, "middle": 1}, abs=1e-12)


@pytest.mark.parametrize("force", ["[2, 0]", '["2 * min(t, 1)", 0]'], ids=["sudden", "ramped"])
def test_a_start_from_rest_takes_small_steps_under_cfl(weft, force):
    every_step = "output.monitors={every_steps=1}"
    result = weft.run(DRIVEN_CHANNEL, "time.cfl=0.4", f"fluid.force={force}", every_step)
    steps = np.diff(result.series["time"])
    assert steps[0] <= 1e-3
    assert np.all(steps[1:] < 1.2001 * steps[:-1])
    assert result.summary["time"] == 10
    assert result.error("u") < 1e-8


def test_an_inflow_that_grows_from_nothing_keeps_the_step_small_under_cfl(weft):
    inflow = "boundary.xmin.u=100 * min(t, 1) * profile"
    result = weft.run(CHANNEL, inflow, "time.cfl=0.4", "time.end=1000", "time.steps=20")
    times = result.series["time"]
    spacing = 0.085  # Of the nodes at the inlet.
    assert np.max(np.diff(times) * 100 * times[1:] / spacing) < 1


def test_a_fluid_at_rest_stays_at_rest(weft):
    result = weft.run(CHANNEL, "define.profile=[0, 0]", "exact.p=0", "time.steps=5")
    assert (result.error("u"), result.error("p")) == (0, 0)


def test_an_inflow_with_no_way_out_is_refused(weft):
    assert "outflow" in weft.refusal(CHANNEL, "boundary.xmax.type=wall", "time.steps=5")
