"""The direct solver for the pressure on 2D and extruded meshes, against the general path."""

import pytest
from flows import BENT_2D, BENT_3D
from pytest import approx

MULTIGRID = "linear.pressure.preconditioner=multigrid"
BEND = "y * (1 - 0.2 * sin(pi * x / 2)^2)"
WALLS = "boundary={default={type='wall'}}", "fluid.force=['y', 'z^2', 'x']", "initial.u=[0, 0, 0]"


def assert_one_solve_is_exact(weft, case, *settings, **how):
    settings = "time.steps=3", *settings
    chosen = weft.run(case, *settings, "linear.pressure.tolerance=1e-7", **how)
    general = weft.run(case, *settings, MULTIGRID)
    assert chosen.last == approx(general.last, rel=1e-9, abs=1e-10)
    assert chosen.summary["tuning"]["pressure_solver"] == "condensed"
    assert chosen.summary["iterations"]["pressure"] <= 1


@pytest.mark.parametrize(
    "settings",
    [
        ["mesh.elements=[1, 1]"],
        ["boundary.xmax.p='1e3 + y'"],
        ["mesh.periodic=['x']", "mesh.elements=[1, 3]", "boundary={default={type='wall'}}"],
    ],
    ids=["one element", "given pressure", "sealed"],
)
def test_a_plane_mesh(weft, settings):
    assert_one_solve_is_exact(weft, BENT_2D, *settings)


@pytest.mark.parametrize("threads", [2, 3])
def test_threads_share_a_plane(weft, threads):
    settings = "mesh.elements=[11, 7]", "time.step=1e-3"
    assert_one_solve_is_exact(weft, BENT_2D, *settings, threads=threads)


@pytest.mark.parametrize(
    "settings",
    [
        ["mesh.elements=[3, 2, 1]"],
        ["mesh.elements=[3, 2, 7]", "time.step=1e-3"],
        ["mesh.periodic=[]", "mesh.edges.z='z^2'", *WALLS],
        ["mesh.periodic=[]", *WALLS, "boundary.zmax.type='outflow'"],
        [
            "mesh.periodic=[]",
            *WALLS,
            "boundary.default.type='outflow'",
            "boundary.ymax.type='wall'",
        ],
        ["mesh.map=['x', 'y', 'z + 0.1 * y^2']"],
        [f"mesh.map=['0.8 * x + 0.6 * (z - 0.5)', '{BEND}', '0.8 * z - 0.6 * x + 0.4']"],
    ],
    ids=["one layer", "twin modes", "graded", "one open end", "open ends", "along x", "aslant"],
)
def test_an_extruded_mesh(weft, settings):
    assert_one_solve_is_exact(weft, BENT_3D, *settings)


def test_a_mesh_that_is_not_quite_extruded(weft):
    run = weft.run(BENT_3D, f"mesh.map=['x', '{BEND}', 'z + 1e-6 * x']", "time.steps=1")
    assert "pressure_solver" not in run.summary["tuning"]


def test_the_noise_of_a_mesh_generator_changes_no_answer(weft):
    noisy = f"mesh.map=['x', '{BEND} + 1e-9 * sin(2 * pi * z)', 'z']", "time.steps=3"
    direct, general = weft.run(BENT_3D, *noisy), weft.run(BENT_3D, *noisy, MULTIGRID)
    assert direct.summary["tuning"]["pressure_solver"] == "condensed"
    assert direct.last == approx(general.last, rel=1e-10)


def test_it_preconditions_a_drag(weft):
    drag = "fluid.force=-100 * x^2 * u"
    direct = weft.run(BENT_2D, drag)
    assert direct.summary["tuning"]["pressure_solver"] == "condensed"
    general = weft.run(BENT_2D, drag, "tuning.pressure_solver=multigrid")
    assert direct.last == approx(general.last, rel=1e-8)


def test_a_restart_keeps_the_multigrid_that_a_pinned_smoother_chose(weft):
    pin = "tuning.smoother=schwarz_1_2"
    resumed = weft.run(BENT_2D, "time.steps=8", restart=weft.run(BENT_2D, pin, "time.steps=4"))
    whole = weft.run(BENT_2D, pin, "time.steps=8")
    assert resumed.last == whole.last
