"""Compressible flow through the program: accuracy, boundaries, shocks, input and restarts."""

import re

import numpy as np
import pytest
from program import example
from pytest import approx

SOD = example("sod").read_text()
NO_FILES = ("output.fields=false", "output.checkpoint=false")

# A wave that a source keeps going, through boundaries that it enters and leaves.
WAVE = """
solver = "compressible"
[define]
r = "2 + 0.1 * sin(pi * (x + y - t))"
g = "0.1 * pi * cos(pi * (x + y - t))"
m = "0.4 * (2 * rho - 1)"
[mesh]
min = [0, 0]
max = [1, 1]
elements = [4, 4]
map = ["x + 0.05 * sin(2 * pi * y)", "y + 0.05 * sin(2 * pi * x)"]
order = 3
[source]
rho = "g"
momentum = ["g * (1 + m)", "g * (1 + m)"]
energy = "2 * g * (r + m)"
[initial]
rho = "r"
u = [1, 1]
p = "0.4 * r * (r - 1)"
[boundary.default]
type = "state"
rho = "r"
u = [1, 1]
p = "0.4 * r * (r - 1)"
[time]
end = 0.5
cfl = 0.5
[exact]
energy = "r^2"
"""

# Air between a cooled wall and an insulated one that slides, in its steady state.
COUETTE = """
solver = "compressible"
[define]
H = "1 um"
U = "200 m/s"
R = "287 J/(kg K)"
T = "300 K + 0.72 * U^2 / (3.5 * R) * (y / H - (y / H)^2 / 2)"
[mesh]
min = [0, 0]
max = ["H", "H"]
elements = [2, 2]
periodic = ["x"]
map = ["x + 0.1 * H * sin(pi * y / H)", "y"]
order = 3
[gas]
viscosity = "1.8e-5 Pa s"
constant = "R"
[initial]
rho = "1 bar / (R * T)"
u = ["U * y / H", 0]
p = "1 bar"
[boundary]
ymin = { type = "wall", temperature = "300 K" }
ymax = { type = "wall", u = ["U", 0] }
[time]
end = "50 ns"
cfl = 1
[monitors]
top = "mean(p / (rho * R), 'ymax')"
drag = "force('ymin').x"
shear = "at(ddy(u.x), [0.5 * H, 0.3 * H])"
mass = "integral(rho)"
"""


@pytest.mark.parametrize(
    "surface",
    ["lax_friedrichs", *(pytest.param(name, marks=pytest.mark.slow) for name in ("hll", "hllc"))],
)
def test_a_wave_converges_with_sources_and_moving_boundary_values(weft, surface):
    coarse, fine = (
        weft.run(WAVE, f"mesh.elements=[{n},{n}]", f"flux.surface={surface}", *NO_FILES).error(
            "energy", "l2"
        )
        for n in (8, 16)
    )
    assert 1e-10 < fine < 1e-5
    assert np.log2(coarse / fine) > 3.5


@pytest.mark.parametrize(("scheme", "order"), [("ck45", 4), ("ssprk3", 3), ("ssprk43", 3)])
def test_a_scheme_has_its_order(weft, scheme, order):
    settings = (f"time.scheme={scheme}", 'monitors.probe="at(p, [0.4, 0.6])"', *NO_FILES)
    values = [weft.run(WAVE, f"time.step={0.005 / n}", *settings).last["probe"] for n in (1, 2, 4)]
    assert np.log2((values[0] - values[1]) / (values[1] - values[2])) == approx(order, abs=0.3)


def test_couette_flow_stays_as_it_should_at_the_viscous_limit_of_the_step(weft):
    result = weft.run(COUETTE, *NO_FILES)
    rise = 0.72 * 200**2 / (7 * 287)
    assert result.last["top"] - 300 == approx(rise, rel=1e-3)
    assert result.last["drag"] == approx(1.8e-5 * 200, rel=1e-3)
    assert result.last["shear"] == approx(2e8, rel=1e-3)
    assert result.last["mass"] == approx(result.series["mass"][0], rel=1e-12, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, 2, 7])
@pytest.mark.parametrize("scheme", ["ck45", "ssprk3"])
def test_a_cfl_number_of_one_is_stable_where_diffusion_rules(weft, order, scheme):
    settings = (f"mesh.order={order}", f"time.scheme={scheme}", 'gas.viscosity="1e-2 Pa s"')
    result = weft.run(COUETTE, *settings, "time.steps=3000", *NO_FILES)
    assert result.last["top"] == approx(314.3, abs=5)


def test_insulated_and_slippery_walls_keep_the_energy(weft):
    case = COUETTE.replace('"wall", temperature = "300 K"', '"wall"').replace(
        '"wall", u = ["U", 0]', '"slip"'
    )
    monitors = ('monitors.total="integral(energy)"', 'monitors.speed="maximum(u.x)"')
    result = weft.run(case, *monitors, *NO_FILES)
    assert result.series["total"] == approx(result.last["total"], rel=1e-12, abs=0)
    # The slowest mode of a quarter wave.
    decay = np.exp(-1.8e-5 / 1.125 * (np.pi / 2e-6) ** 2 * 50e-9)
    assert result.last["speed"] == approx(200 * 8 / np.pi**2 * decay, rel=0.05)


def test_an_outflow_imposes_its_pressure_only_where_it_is_subsonic(weft):
    def outlet_pressure(speed):
        state = f"rho=1.4, u=[{speed}, 0], p=1"
        settings = (f"initial={{{state}}}", f'boundary.xmin={{type="state", {state}}}')
        outlet = 'boundary.xmax={type="outflow", p=0.9}'
        return weft.run(SOD, *settings, outlet, "monitors.out=\"mean(p, 'xmax')\"", *NO_FILES).last[
            "out"
        ]

    assert outlet_pressure(0.3) == approx(0.9, rel=1e-4)
    assert outlet_pressure(2) == approx(1, rel=1e-12)


def test_the_limiter_carries_a_blast_through_and_conserves(weft):
    leblanc = 'initial={rho="if(x < 0.304, 2, 1e-3)", p="if(x < 0.304, 1e9, 1)"}'
    monitors = ('monitors.total="integral(energy)"', 'monitors.least="minimum(p)"')
    blast = (leblanc, *monitors, "time.end=5e-6", "time.scheme=ssprk43", *NO_FILES)
    result = weft.run(SOD, *blast)
    in_the_fan = (np.sqrt(1.4e9 / 2) + (0.58 - 0.304) / 5e-6) / 1.2
    assert result.last["u_star"] == approx(in_the_fan, rel=0.005)
    assert result.series["least"].min() > 0
    assert result.series["total"] == approx(result.last["total"], rel=1e-12)
    failed = weft.run(SOD, *blast, "flux.positivity=false", status=3)
    assert "flux.positivity = true" in failed.stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_unphysical_run_says_where_and_what_to_do(weft, ranks):
    strong = 'initial.p="if(x < 0.703, 1000, 0.01)"'
    result = weft.run(SOD, "flux.shock_capturing=false", strong, *NO_FILES, status=3, ranks=ranks)
    assert result.summary["status"] == "diverged"
    place = re.search(r"is -[\d.e+-]+ at \(([\d.]+), ", result.stderr)
    assert place and float(place[1]) == approx(0.7, abs=0.03)
    assert (
        "flux.shock_capturing = true" in result.stderr and "too large a step" not in result.stderr
    )


MISTAKES = {
    "density": ("1, 0.125)", "1, -0.125)", ["initial.rho", "-0.125 at (0.5, 0)", "positive"]),
    "pressure": ("1, 0.1)", "1, 0)", ["initial.p", "is 0 at (0.5, 0)"]),
    "no pressure": ('p = "if(x < 0.5, 1, 0.1)"', "", ["initial.p", "missing"]),
    "velocity": ("[initial]", '[initial]\nu = ["1 / x", 0]', ["initial.u", "not finite at (0, 0)"]),
    "half a state": ('"slip"', '"state"\nrho = 1\nu = [0, 0]', ["boundary.default.p", "missing"]),
    "bad outflow": ('"slip"', '"outflow"\np = "0.5 - x"', ["boundary.default.p", "-0.5 at (1, 0)"]),
    "needless key": ('"slip"', '"slip"\nrho = 1', ["boundary.default.rho", "slip"]),
    "inviscid wall": ('"slip"', '"wall"', ["boundary.default.type", "gas.viscosity"]),
    "upwind volume": ("[flux]", '[flux]\nvolume = "hll"', ["flux.volume", "ranocha"]),
    "gamma": ("[flux]", "[gas]\ngamma = 1\n[flux]", ["gas.gamma"]),
    "source": ("[flux]", '[source]\nenergy = "1 / x"\n[flux]', ["source", "not finite"]),
}


@pytest.mark.parametrize(("right", "wrong", "words"), MISTAKES.values(), ids=MISTAKES.keys())
def test_a_mistake_is_refused_with_its_place(weft, right, wrong, words):
    message = weft.refusal(SOD.replace(right, wrong))
    assert re.search(r"case\.toml:\d+:", message)
    assert [word for word in words if word not in message] == []


def test_shocks_and_viscosity_restart_exactly_and_on_more_ranks_than_elements(weft):
    case = (
        COUETTE,
        "flux.shock_capturing=true",
        'initial.p="1 bar * if(y < 0.4 * H, 3, 1)"',
        "output.fields=false",
    )
    whole = weft.run(*case, "time.steps=12")
    for ranks, tolerance in ((1, 0), (5, 1e-11)):
        first = weft.run(*case, "time.steps=5")
        resumed = weft.run(*case, "time.steps=12", restart=first, ranks=ranks)
        assert resumed.last == approx(whole.last, rel=tolerance, abs=0)


@pytest.mark.slow
def test_a_run_starts_from_another_at_a_higher_order(weft):
    first = weft.run(example("sod"))
    (checkpoint,) = first.folder.glob("checkpoints/*.h5")
    case = re.sub(r"\[initial\][^[]*", f'[initial]\nfrom = "{checkpoint}"\np = 2\n', SOD)
    last = weft.run(case, "mesh.order=4", "time.steps=0").last
    assert last == approx(first.last | {"p_star": 2}, rel=1e-5)


@pytest.mark.slow
def test_data_noise_probes_and_sources_with_derivatives(weft):
    np.save(weft.folder / "ramp.npy", np.array([[1.0, 1.0], [2.0, 2.0]]))
    settings = (
        'data.ramp={file="ramp.npy", min=[0, 0], max=[1, 0.1]}',
        'initial={rho="ramp", p="1 + x"}',
        'source.momentum="grad(p)"',  # Holds the gas at rest.
        'monitors.speed="maximum(norm(u))"',
        'monitors.seam="at(noise(1), [0.5, 0]) - at(noise(1), [0.5, 0.1])"',
        'probes={points=[[0.25, 0.05]], record={density="rho"}}',
        "time.steps=10",
    )
    result = weft.run(SOD, *settings, ranks=2)
    assert result.last["rho_left"] == approx(1.58, rel=1e-12)
    assert [result.last["speed"], result.last["seam"]] == approx([0, 0], abs=1e-12)
    assert float((result.folder / "probes.csv").read_text().split(",")[-1]) == approx(1.25)
    assert (result.folder / "fields.png").exists() and (result.folder / "fields.pvd").exists()


def test_fluxes_that_conserve_entropy_do_so_however_rough_the_flow_gets(weft):
    series = weft.run(
        """
        solver = "compressible"
        flux = { volume = "ranocha", surface = "ranocha" }
        time = { end = 1, step = 0.004 }
        [mesh]
        min = ["-pi", "-pi", "-pi"]
        max = ["pi", "pi", "pi"]
        elements = [4, 4, 4]
        periodic = ["x", "y", "z"]
        order = 3
        [initial]
        rho = 1
        u = ["sin(x) * cos(y) * cos(z)", "-cos(x) * sin(y) * cos(z)", 0]
        p = "4 / 1.4 + (cos(2 * x) + cos(2 * y)) * (cos(2 * z) + 2) / 16"
        [monitors]
        entropy = "mean(rho * log(p / rho^1.4))"
        kinetic = "mean(rho * dot(u, u)) / 2"
        """
    ).series
    assert series["entropy"][-1] == approx(series["entropy"][0], abs=1e-10)
    assert series["kinetic"][-1] != approx(series["kinetic"][0], rel=1e-6)
