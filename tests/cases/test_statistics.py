"""Running means, against those of fields that are known."""

import h5py
import meshio
import numpy as np
import pytest
from nek import FieldFile
from program import example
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


# Conversational sound in air: its variance is 2e-14 of the square of the pressure.
SOUND = """
solver = "compressible"
[define]
c = "sqrt(1.4 * 101325 / 1.2)"
wave = "0.02 * sin(2 * pi * x)"
[mesh]
min = [0, 0]
max = [1, 0.25]
elements = [4, 2]
periodic = ["x", "y"]
order = 7
[initial]
rho = "1.2 + wave / c^2"
u = ["wave / (1.2 * c)", 0]
p = "101325 + wave"
[time]
end = "1 / c"
step = "1 / (400 * c)"
[statistics]
over = ["y"]
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_gas_in_si_units_keeps_the_variance_of_its_sound(weft, ranks):
    result = weft.run(SOUND, ranks=ranks)
    table = table_of(result)
    impedance = 1.2 * np.sqrt(1.4 * 101325 / 1.2)
    assert len(table) == 29
    assert table["p"] == approx(101325, abs=1e-6)
    assert table["p_variance"] == approx(0.02**2 / 2, rel=1e-4)
    assert table["reynolds_stress.xx"] == approx((0.02 / impedance) ** 2 / 2, rel=1e-4, abs=0)
    assert table["rho_flux.x"] == approx(table["momentum.x"] - 1.2 * table["u.x"], rel=1e-4, abs=0)


def test_a_gas_restarts_with_its_statistics_and_writes_neks_files(weft):
    nek = "output.fields={format='nek', precision='double'}"
    whole = weft.run(SOUND, nek)
    both = weft.run(SOUND, nek, restart=weft.run(SOUND, nek, "time.steps=150"))
    assert np.array_equal(table_of(both), table_of(whole))
    assert "rho as T, momentum as S01 to S02, energy as S03" in whole.stdout
    blocks = FieldFile(whole.folder / "field0.f00000").blocks
    assert blocks["P"] - 101325 == approx(0.02 * np.sin(2 * np.pi * blocks["X"][:, :1]), abs=1e-6)
    assert blocks["T"] == approx(1.2)


# T swings about 300 + x y^2 with an amplitude of y, and the vector turns once in unit time.
TYPED = """
solver = "equations"
equations = ["dt(T) = 2 * pi * y * cos(2 * pi * t)", "dt(v) = 2 * pi * [-v.y, v.x]", "heat = 2 * T"]
[grid]
min = [0, 0]
max = [1, 2]
points = [37, 21]
[initial]
T = "300 + x * y^2"
v = ["x", 0]
[time]
end = 1.25
step = 0.005
[statistics]
start = 0.25
record = { clock = "t", slope = "ddx(T)", square = "T * T" }
"""


@pytest.mark.parametrize(("ranks", "device"), [(1, "cpu"), (3, "cpu"), (1, "emulated")])
def test_typed_equations_have_them_at_each_point(weft, ranks, device):
    result = weft.run(TYPED, ranks=ranks, device=device)
    assert "statistics.h5:/T_variance" in (result.folder / "statistics.xdmf").read_text()
    y, x = np.meshgrid(np.linspace(0, 2, 21), np.linspace(0, 1, 37), indexing="ij")
    with h5py.File(result.folder / "statistics.h5") as file:
        means = {name: file[name][...].squeeze() for name in file}
    assert means["T"] == approx(300 + x * y**2, abs=1e-7)
    assert means["heat"] == approx(2 * means["T"])
    assert means["T_variance"] == approx(y**2 / 2, abs=1e-7)
    assert means["square"] == approx(means["T"] ** 2 + y**2 / 2, abs=1e-6)
    assert means["slope"] == approx(y**2, abs=1e-7)
    assert means["v_covariance"][..., 0] == approx(x**2 / 2, abs=1e-7)
    assert means["clock"] == approx(0.7525)
    assert "heat_variance" not in means


def test_on_a_grid_they_are_averaged_as_mean_is_and_restart_on_other_ranks(weft):
    settings = "statistics.over=['x']", "statistics.every_steps=8"
    whole = table_of(weft.run(TYPED, *settings))
    y = np.linspace(0, 2, 21)
    assert whole["y"] == approx(y)
    assert whole["T"] == approx(300 + y**2 / 2, abs=1e-7)
    assert whole["T_variance"] == approx(y**2 / 2 + y**4 * (1 / 12 + 1 / (6 * 36**2)), abs=1e-7)
    assert whole["clock"] == approx(0.77)
    half = weft.run(TYPED, *settings, "time.steps=123")
    both = table_of(weft.run(TYPED, *settings, restart=half, ranks=2))
    for name in whole.dtype.names:
        assert both[name] == approx(whole[name], abs=1e-10)


DECAY = """
solver = "equations"
equations = ["dt(u) = laplacian(u)"]
grid = { min = [0], max = ["2 * pi"], points = [64], periodic = ["x"], accuracy = 6 }
initial.u = "sin(x)"
monitors.peak = "maximum(u)"
time.end = 1
"""


def test_on_a_line_they_are_a_table_and_change_no_step(weft):
    result = weft.run(DECAY, "statistics={}")
    table = table_of(result)
    assert table["u"] == approx((1 - np.exp(-1)) * np.sin(table["x"]), abs=2e-3)
    plain = weft.run(DECAY)
    assert (result.last, result.summary["steps"]) == (plain.last, plain.summary["steps"])


def test_what_a_grid_cannot_have_is_refused(weft):
    assert "a 1D case has no y axis" in weft.refusal(DECAY, "statistics.over=['y']")
    assert "hold a flow on a mesh" in weft.refusal(DECAY, "output.fields.format=nek")


FAR = ("mesh.min=[1e5, 1e5]", "mesh.max=[100001, 100000.01]", "time.steps=2")


def test_far_from_the_origin_rows_are_in_order_and_neks_nodes_stay_apart(weft):
    result = weft.run(
        SOUND, *FAR, "time.step=1e-8", "statistics.over=['x']", "output.fields.format=nek"
    )
    assert np.all(np.diff(table_of(result)["y"]) > 0)
    assert FieldFile(result.folder / "field0.f00000").word == 8


def test_a_restart_with_other_axes_leaves_no_file_of_the_earlier_ones(weft):
    first = weft.run(TYPED, "time.end=0.75")
    second = weft.run(TYPED, "time.end=1", "statistics.over=['x']", restart=first)
    assert [path.name for path in second.folder.glob("statistics*")] == ["statistics.csv"]
    third = weft.run(TYPED, "statistics.over=[]", restart=second)
    assert "over the time from 0.25 to 1.25" in third.stdout
    assert not (third.folder / "statistics.csv").exists()
    assert 'Time Value="1.25"' in (third.folder / "statistics.xdmf").read_text()


def test_no_variance_is_negative_beside_a_shock(weft):
    result = weft.run(example("sod"), "time.steps=40", "statistics={}")
    arrays = meshio.read(result.folder / "statistics.vtu").point_data
    for variance in arrays["p_variance"], arrays["reynolds_stress"][:, 0]:
        assert variance.min() == 0
        assert variance.max() > 1e-3


def test_a_universe_has_means_and_can_give_them_up(weft):
    case = example("universe").with_suffix(".ini")
    small = "Ngrid=16", "time.steps=3"
    result = weft.run(case, *small, "statistics.over=['x', 'y', 'z']")
    assert table_of(result)["T00"] == approx(0.312046, rel=1e-4)
    later = weft.run(case, "time.steps=4", "statistics=false", restart=result)
    assert "The statistics" not in later.stdout
