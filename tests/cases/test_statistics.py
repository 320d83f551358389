"""Running means, against those of a flow that is known."""

import numpy as np
import pytest
from pytest import approx

# A scalar that swings in time about a profile, in a frozen flow that varies along x.
SWINGING = """
solver = "incompressible"
[mesh]
min = [0, 0]
max = ["2 * pi", 1]
elements = [5, 2]
periodic = ["x"]
edges.x = "x + 0.3 * sin(x)"
order = 6
[fluid]
viscosity = 1
frozen = true
[scalar.T]
diffusivity = 0
source = "2 * pi * cos(2 * pi * t) + advect(u, T)"
[initial]
u = ["y + 0.01 * cos(x)", 0]
T = "y^2"
[boundary.default]
type = "symmetry"
[time]
end = 1.25
step = 0.005
[statistics]
start = 0.25
over = ["x"]
record.clock = "t"
"""


def table_of(result):
    return np.genfromtxt(
        result.folder / "statistics.csv", delimiter=",", names=True, deletechars="", ndmin=1
    )


@pytest.mark.parametrize("ranks", [1, 3])
def test_means_and_covariances_over_time_and_an_axis(weft, ranks):
    table = table_of(weft.run(SWINGING, ranks=ranks))
    y = table["y"]
    assert len(y) == 13
    assert np.all(np.diff(y) > 0)
    assert table["u.x"] == approx(y, abs=1e-9)
    assert table["reynolds_stress.xx"] == approx(0.01**2 / 2, rel=1e-6)
    assert table["reynolds_stress.xy"] == approx(0, abs=1e-12)
    assert table["T"] == approx(y**2, abs=1e-4)
    assert table["T_variance"] == approx(0.5, abs=1e-4)
    assert table["T_flux.x"] == approx(0, abs=1e-9)
    assert table["clock"] == approx(0.75 + 0.0025)


def test_over_all_axes_there_is_one_row(weft):
    table = table_of(weft.run(SWINGING, "statistics.over=['x', 'y']"))
    assert table["reynolds_stress.xx"] == approx([1 / 12 + 0.01**2 / 2])


def test_a_restart_on_other_ranks_carries_them_on(weft):
    sparse = "statistics.every_steps=7"
    whole = table_of(weft.run(SWINGING, sparse))
    half = weft.run(SWINGING, sparse, "time.steps=123")
    both = table_of(weft.run(SWINGING, sparse, restart=half, ranks=2))
    for name in whole.dtype.names:
        assert both[name] == approx(whole[name], abs=1e-8)


def test_other_statistics_start_anew_at_a_restart(weft):
    half = weft.run(SWINGING, "time.end=1")
    rest = weft.run(SWINGING, "statistics.start=1", restart=half)
    assert "so they start at 1" in rest.stdout
    assert table_of(rest)["clock"] == approx(1.125 + 0.0025)


def test_without_a_sample_nothing_is_written(weft):
    result = weft.run(SWINGING, "time.end=0.25")
    assert "no sample yet" in result.stdout
    assert not list(result.folder.glob("statistics*"))


def test_a_mesh_that_is_not_extruded_is_refused(weft):
    wavy = "mesh.map=['x', 'y * (1 + 0.1 * sin(x))']"
    assert "along which the mesh is extruded" in weft.refusal(SWINGING, wavy)
