"""The limited forms: no ringing at jumps, full order where there are none, and conservation."""

import numpy as np
import pytest
from pytest import approx
from systems import WITH_FIELDS, bits, fields, order, system, unit_box

GAS = (
    "dt(rho) = -limited_div(m, rho, fastest)",
    "dt(m) = -limited_div(outer(m, u) + p * identity(), m, fastest)",
    "dt(E) = -limited_div((E + p) * u, E, fastest)",
    "u = m / rho",
    "p = 0.4 * (E - dot(m, u) / 2)",
    "fastest = norm(u) + sqrt(1.4 * p / rho)",
)
WATER = (
    "dt(h) = -limited_div(h * u, h, fastest)",
    "dt(m) = -limited_div(outer(m, u) + h^2 / 2 * identity(), m, fastest)",
    "u = m / h",
    "fastest = norm(u) + sqrt(h)",
)
OPEN = {"rho": "free", "m": "free", "E": "free"}
SOD = (1, 0, 1), (0.125, 0, 0.1)  # Density, velocity and pressure, on each side.
slow = pytest.mark.slow


def tube(left, right, end, accuracy=4, scheme="ssprk3", sides=OPEN):
    states = [(rho, rho * u, p / 0.4 + rho * u**2 / 2) for rho, u, p in (left, right)]
    rho, m, energy = (f"if(x < 0.5, {a}, {b})" for a, b in zip(*states, strict=True))
    return system(
        *GAS,
        grid=unit_box(200, accuracy=accuracy),
        initial={"rho": rho, "m": [m], "E": energy},
        boundary={"default": sides},
        time={"end": end, "scheme": scheme},
        monitors={"mass": "integral(rho)", "energy": "integral(E)"},
        output=WITH_FIELDS,
    )


def ripple(values, *turns):
    """The largest rise, as a share of the range, of values that should fall to the first of these
    indices, rise to the next, and so on."""
    ends = [0, *turns, len(values)]
    parts = [(-1) ** i * values[ends[i] : ends[i + 1] + 1] for i in range(len(turns) + 1)]
    return max((part - np.minimum.accumulate(part)).max() for part in parts) / np.ptp(values)


def points_between(values, low, high):
    """Within the middle nine tenths of a jump."""
    return np.sum(abs(values - (low + high) / 2) < 0.45 * (high - low))


@pytest.mark.parametrize(
    ("accuracy", "scheme", "density", "speed"),
    [
        (4, "ssprk3", 1, 1),
        pytest.param(4, "ssprk3", 1e-21, 1e4, marks=slow),
        *(
            pytest.param(accuracy, scheme, 1, 1, marks=slow)
            for accuracy in (2, 8)
            for scheme in ("euler", "rk2", "ssprk3", "rk4")
        ),
    ],
)
def test_sods_tube_does_not_ring(weft, accuracy, scheme, density, speed):
    states = [(density * rho, 0, density * speed**2 * p) for rho, _, p in SOD]
    gas = fields(weft.run(tube(*states, 0.2 / speed, accuracy, scheme)))
    rho, u, p = gas["rho"] / density, gas["u"] / speed, gas["p"] / (density * speed**2)
    assert max(ripple(rho), ripple(p), ripple(-u, u.argmax())) < 2e-3
    assert [rho[120], rho[155], u[140], p[140]] == approx([0.4263, 0.2656, 0.9275, 0.3031], 5e-3)
    assert points_between(rho, 0.125, 0.2656) <= (5 if accuracy == 2 else 3)
    assert points_between(rho, 0.2656, 0.4263) <= (13 if accuracy == 2 else 6)


def test_laxs_tube_does_not_ring(weft):
    rho = fields(weft.run(tube((0.445, 0.698, 3.528), (0.5, 0, 0.571), 0.14)))["rho"]
    assert ripple(rho, rho.argmin(), rho.argmax()) < 1e-3
    assert rho.max() == approx(1.3041, 1e-3)


def test_a_shock_leaves_through_a_free_side(weft):
    gas = fields(weft.run(tube(*SOD, 0.4)))
    assert gas["p"][110:] == approx(0.3031, 0.01)
    assert gas["u"][110:] == approx(0.9275, 0.01)


@slow
@pytest.mark.parametrize(
    ("left", "right", "end"),
    [
        ((1, 0, 1000), (1, 0, 0.01), 0.012),
        ((1, -2, 0.4), (1, 2, 0.4), 0.15),
        ((1, 1, 1e-3), (1, -1, 1e-3), 0.6),
    ],
    ids=["blast", "near a vacuum", "cold streams collide"],
)
def test_a_gas_stays_positive(weft, left, right, end):
    gas = fields(weft.run(tube(left, right, end)))
    assert min(gas["rho"].min(), gas["p"].min()) > 0


def test_a_step_that_leaves_a_negative_pressure_is_taken_again(weft):
    result = weft.run(tube((1, 1, 1e-8), (0.1, -1, 1e-8), 0.2))
    assert result.summary["checks"]["rejected_steps"] > 0
    between_shocks = 1.2 * (2 / (1 + np.sqrt(10))) ** 2
    assert fields(result)["p"][120:130].mean() == approx(between_shocks, 0.02)


@pytest.mark.parametrize(
    ("accuracy", "others"),
    [
        (2, {"gradient": 0}),
        pytest.param(2, "free", marks=slow),
        (4, "free"),
        pytest.param(4, {"gradient": 0}, marks=slow),
        pytest.param(8, "free", marks=slow),
    ],
)
def test_a_closed_tube_keeps_its_mass_and_energy(weft, accuracy, others):
    result = weft.run(
        tube(*SOD, 0.4, accuracy, sides={"rho": others, "m": {"value": 0}, "E": others})
    )
    assert max(np.ptp(result.series[name]) for name in ("mass", "energy")) < 1e-13
    assert fields(result)["p"][-15:] == approx(0.7804, 0.01)  # Behind the reflected shock.
    assert ripple(-fields(result)["p"][150:]) < (0.02 if accuracy == 2 else 2e-3)


def test_the_shortest_axes_conserve_too(weft):
    case = system(
        "dt(q) = -limited_div([q * (1 - q) * sin(pi * x)], q, 1)",
        grid=unit_box(6, accuracy=6),
        initial={"q": "0.2 + 0.6 * (x < 0.4)"},
        boundary={"default": {"q": "free"}},
        time={"end": 0.5},
        monitors={
            "total": "integral(q)",
            "rate": "integral(limited_div([q * x], q, 1)) - at(q, [1])",
        },
    )
    for points in (6, 7, 11, 12, 13):
        series = weft.run(case, f"grid.points=[{points}]").series
        assert np.ptp(series["total"]) < 1e-14
        assert series["rate"] == approx(0, abs=1e-14)


@slow
def test_a_law_may_be_spelt_with_either_sign(weft):
    usual = tube(*SOD, 0.4)
    reversed_ = usual.replace("-limited_div(m,", "limited_div(-m,")
    expected = fields(weft.run(usual))["rho"]
    assert fields(weft.run(reversed_))["rho"] == approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("accuracy", "stiffness", "density"),
    [(4, 4, 1), pytest.param(2, 4, 1, marks=slow), pytest.param(4, 100, 100, marks=slow)],
)
def test_sound_crosses_into_another_medium_without_a_spike(weft, accuracy, stiffness, density):
    case = system(
        "dt(p) = -K * limited_div(u, p / K, c)",
        "dt(u) = -limited_div(p * identity(), rho * u, c) / rho",
        define={
            "K": f"if(x < 0.5, 1, {stiffness})",
            "rho": f"if(x < 0.5, 1, {density})",
            "c": "sqrt(K / rho)",
        },
        grid=unit_box(200, accuracy=accuracy),
        initial={"p": "x < 0.3", "u": [0]},
        boundary={"default": {"p": "free", "u": {"value": 0}}},
        time={"end": 0.35, "scheme": "ssprk3"},
        output=WITH_FIELDS,
    )
    impedance = np.sqrt(stiffness * density)
    assert fields(weft.run(case))["p"][95:106] == approx(impedance / (1 + impedance), 2e-3)


@slow
@pytest.mark.parametrize("accuracy", [2, 4])
def test_a_dam_breaks_without_ringing(weft, accuracy):
    case = system(
        *WATER,
        grid=unit_box(200, accuracy=accuracy),
        initial={"h": "if(x < 0.5, 1, 0.1)", "m": [0]},
        boundary={"default": {"h": "free", "m": "free"}},
        time={"end": 0.3},
        output=WITH_FIELDS,
    )
    h = fields(weft.run(case))["h"]
    assert ripple(h) < 3e-3
    assert h[135] == approx(0.3962, 3e-3)


@slow
def test_a_closed_basin_keeps_its_water_and_symmetry_on_any_ranks_and_device(weft):
    case = system(
        *WATER,
        grid=unit_box(41, 41, accuracy=4),
        initial={"h": "if((x - 0.4)^2 + (y - 0.4)^2 < 0.051, 1, 0.2)", "m": [0, 0]},
        boundary={"default": {"h": "free", "m": {"normal": 0, "tangential": "free"}}},
        time={"steps": 100, "step": 6e-3, "scheme": "ssprk3"},
        monitors={"water": "integral(h)"},
        output=WITH_FIELDS,
    )
    result = weft.run(case)
    h = fields(result)["h"]
    assert np.ptp(result.series["water"]) < 1e-14
    assert h == approx(h.T, abs=1e-9)
    assert bits(weft.run(case, "tuning.depth=2", "tuning.tile=16", threads=2)) == bits(result)
    assert fields(weft.run(case, ranks=2))["h"] == approx(h, abs=1e-9)
    assert fields(weft.run(case, device="emulated"))["h"] == approx(h, abs=1e-9)


def test_jumps_in_a_scalar_depend_on_neither_offset_nor_unit(weft):
    square = "(0.2 < x < 0.6)"
    case = system(
        "dt(warm) = -limited_advect([1], warm)",
        "dt(dense) = -limited_div([dense], dense, 1 + (x > 0.5))",
        "dt(faint) = -limited_div([faint^2 / 2e-40], faint, faint / 1e-40)",  # Burgers' equation.
        grid=unit_box(200, periodic="x", accuracy=4),
        initial={
            "warm": f"293 + {square}",
            "dense": f"1e5 + {square}",
            "faint": f"1e-40 * {square}",
        },
        time={"end": 0.3, "scheme": "ssprk3"},
        output=WITH_FIELDS,
    )
    found = fields(weft.run(case))
    for f in (found["warm"] - 293, found["dense"] - 1e5, found["faint"] / 1e-40):
        assert [f.min(), f.max()] == approx([0, 1], abs=1e-3)
        assert ripple(-f, f.argmax()) < 1e-3


@slow
def test_a_smooth_gas_converges_at_fifth_order_even_where_it_is_at_rest(weft):
    # A simple wave, whose velocity w moves at 1 + 1.2 w. Each step of the iteration for it
    # gains a digit.
    speeds = {
        f"w{i + 1}": f"0.1 * sin(2 * pi * (x - (1 + 1.2 * w{i}) * t) + 0.3)" for i in range(12)
    }
    case = system(
        *GAS,
        define={"w0": 0, **speeds, "c": "1 + 0.2 * w12"},
        grid=unit_box(40, periodic="x", accuracy=4),
        initial={"rho": "c^5", "m": ["c^5 * w12"], "E": "c^7 / 0.56 + c^5 * w12^2 / 2"},
        time={"end": 0.1, "step": 5e-4},
        exact={"rho": "c^5"},
    )
    coarse, fine = (weft.run(case, f"grid.points=[{n}]").error("rho") for n in (40, 80))
    assert fine < 1e-7
    assert order(coarse, fine) > 4.8
