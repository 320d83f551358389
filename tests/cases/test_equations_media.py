"""Media that change abruptly: under a tensor, beside a drift, and under a derivative."""

import numpy as np
import pytest
from pytest import approx
from systems import WITH_FIELDS, alike, each_accuracy, fields, order, system, unit_box

TILTED = "[[0.8, 0.39], [0.39, 0.2]]"  # Its eigenvalues are in a ratio of 125.


@each_accuracy()
def test_a_water_table_at_rest_stays_so_in_any_layers(weft, accuracy):
    rates = {
        "a": "div(k * (grad(a) + g))",
        "b": "div(k * grad(b)) + div(k * g)",
        "c": "div((grad(c) + g) / (1 / k + 1))",
        "d": "div(k * (1 + d^2) * (grad(d) + g))",
        "e": "div(steep * grad(e) + steep * g)",
        "f": "div(dot(k * tilted, grad(f) + g))",
        "h": "div(dot(layers, grad(h))) + div(dot(layers, g))",
    }
    level = "-0.3 * x - y"
    case = system(
        *(f"dt({name}) = {text}" for name, text in rates.items()),
        define={
            "k": "if(x + y < 0.93, 1, 1e-3) * if(abs(y - 0.25) < 0.02, 1e-4, 1)",
            "steep": "1000^(-(1 + tanh(60 * (y - 0.5))) / 2)",
            "g": [0.3, 1],
            "tilted": TILTED,
            "layers": "if(x < 0.43, tilted, [[0.1, -0.05], [-0.05, 0.7]])",
        },
        grid=unit_box(15, 21, accuracy=accuracy),
        initial=alike(rates, level),
        boundary={"default": alike(rates, {"flux": 0}) | alike("bh", {"value": level})},
        time={"steps": 200, "step": 1e-4},
        exact=alike(rates, level),
    )
    result = weft.run(case)
    for name in rates:
        assert result.error(name, "linf") < 1e-12, name


@each_accuracy(2, 4)
def test_a_uniform_solute_stays_so_where_the_porosity_jumps(weft, accuracy):
    rates = {
        "a": "div(porosity * 1e-3 * grad(a)) - div(porosity * u * a)",
        "b": f"div(porosity * (dot(1e-3 * {TILTED}, grad(b)) - u * b))",
    }
    case = system(
        *(f"dt({name}) = ({text}) / porosity" for name, text in rates.items()),
        define={"porosity": "if(0.31 < x < 0.68, 0.05, 0.4)", "u": ["1 / porosity", 0]},
        grid=unit_box(30, 8, periodic="xy", accuracy=accuracy),
        initial=alike(rates, 1),
        time={"steps": 100, "step": 1e-4},
        exact=alike(rates, 1),
    )
    result = weft.run(case)
    for name in rates:
        assert result.error(name, "linf") < 1e-12, name


@each_accuracy(2, 6)
def test_ions_settle_across_a_film_as_boltzmann_says(weft, accuracy):
    case = system(
        "dt(c) = div(k * (grad(c) + [2] * c))",
        define={"k": "if(abs(x - 0.5) < 0.01, 1e-2, 1) * if(x < 0.77, 1, 0.05)"},
        grid=unit_box(41, accuracy=accuracy),
        initial={"c": 1},
        boundary={"default": {"c": {"flux": 0}}},
        time={"end": 25},
        exact={"c": "2 * exp(-2 * x) / (1 - exp(-2))"},
    )
    assert weft.run(case).error("c", "linf") < 1e-3


@each_accuracy()
@pytest.mark.parametrize("film", [0.5, 0.1])
def test_a_thin_film_has_its_resistance_under_a_tensor(weft, accuracy, film):
    """Between values on both sides, the flux is 1 over the sum of the resistances."""
    np.save(weft.folder / "film.npy", np.where(np.arange(21) == round(20 * film), 1e-3, 1))
    media = {"a": f"if(abs(x - {film}) < 0.025, 1e-3, 1)", "b": "table"}
    case = system(
        *(f"dt({name}) = div(dot({k} * {TILTED}, grad({name})))" for name, k in media.items()),
        data={"table": {"file": "film.npy", "min": [0], "max": [1]}},
        grid=unit_box(21, 4, periodic="y", accuracy=accuracy),
        initial=alike(media, "noise(1)"),
        boundary={"xmin": alike(media, {"value": 0}), "xmax": alike(media, {"value": 1})},
        time={"end": 40},
        output=WITH_FIELDS,
    )
    for name, found in fields(weft.run(case)).items():
        assert (found[:, -1] - found[:, -2]) * 20 == approx([1 / 50.95] * 4, rel=0.05), name


@each_accuracy()
def test_a_smooth_table_keeps_the_order_under_a_tensor(weft, accuracy):
    def error(cells):
        x = np.linspace(0, 1, cells + 1)
        np.save(weft.folder / "k.npy", 2 + np.sin(3 * x))
        case = system(
            "dt(T) = div(dot(table * A, grad(T))) - div(dot(k * A, grad(s))) + 100 * (s - T)",
            define={"A": TILTED, "k": "2 + sin(3 * x)", "s": "sin(2 * x + 3 * y + 1)"},
            data={"table": {"file": "k.npy", "min": [0], "max": [1]}},
            grid=unit_box(cells + 1, cells + 1, accuracy=accuracy),
            initial={"T": "s"},
            boundary={"default": {"T": {"flux": "dot(dot(k * A, grad(s)), normal)"}}},
            time={"end": 0.05},
            exact={"T": "s"},
        )
        return weft.run(case).error("T", "l2")

    assert order(error(20), error(40)) > min(accuracy, 4) - 0.3


@each_accuracy()
def test_field_lines_through_noise_only_ever_smooth(weft, accuracy):
    case = system(
        "dt(T) = div(dot(k * outer(b, b), grad(T)))",
        define={"k": "if(x + y < 1, 1e3^(noise(1) - 1), 1)", "b": ["cos(4 * y)", "sin(4 * y)"]},
        grid=unit_box(17, 14, accuracy=accuracy),
        initial={"T": "1 + noise(2)"},
        boundary={"default": {"T": {"flux": 0}}},
        time={"steps": 20000},
        monitors={"total": "mean(T)", "square": "mean(T^2)"},
        output={"monitors": {"every_steps": 500}},
    )
    result = weft.run(case)
    assert np.ptp(result.series["total"]) < 1e-12
    assert np.diff(result.series["square"]).max() < 1e-14
    assert weft.run(case, ranks=2).last == approx(result.last, rel=1e-10)


def test_a_lake_stays_at_rest_over_a_step(weft):
    case = system(
        "dt(h) = -div(h * u)",
        "dt(u) = -9.81 * grad(h) - 9.81 * grad(bed)",
        define={"bed": "if(x < 0.41, 0, 0.5)"},
        grid=unit_box(30),
        initial={"h": "1 - bed"},
        boundary={"default": {"h": "free", "u": {"value": 0}}},
        time={"end": 1},
        monitors={"speed": "maximum(norm(u))"},
    )
    assert weft.run(case).last["speed"] < 1e-12


@each_accuracy(2)
def test_a_potential_step_gives_boltzmanns_ratio(weft, accuracy):
    rates = {
        "a": "div(D * (grad(a) + a * grad(V) / kT))",
        "b": "2 * laplacian(b) + div(2 / kT * b * grad(V))",
        "c": "div(grad(c) + c * grad(step * (t > 0.1)) / kT + [1] * c)",
        "d": "div(grad(d) + d * grad(step + phi) / kT)",
        "e": "-div(J)",
    }
    case = system(
        *(f"dt({name}) = {text}" for name, text in rates.items()),
        "dt(phi) = 0",
        "J = -grad(e) - e * grad(V) / kT",
        define={"V": "5 + step + kT * x", "step": "if(x < 0.5, 0, 0.3)", "kT": 0.025, "D": "1 + x"},
        grid=unit_box(21, accuracy=accuracy),
        initial=alike(rates, 1) | {"phi": "kT * x"},
        boundary={"default": alike(rates, {"flux": 0}) | {"phi": "free"}},
        time={"end": 3},
        monitors={"current": "maximum(norm(J))"}
        | {f"ratio_{f}": f"at({f}, [0.9]) / at({f}, [0.1])" for f in rates}
        | {f"total_{f}": f"integral({f})" for f in rates},
    )
    result = weft.run(case)
    last = result.last
    assert result.summary["steps"] < 20000
    assert last["current"] < 0.1  # Each of its two terms reaches 200.
    for name in rates:
        assert last[f"ratio_{name}"] == approx(np.exp(-12.8), rel=1e-3), name
        assert last[f"total_{name}"] == approx(1, abs=1e-11), name


@each_accuracy()
def test_a_potential_step_may_come_from_a_file_and_meet_any_temperature(weft, accuracy):
    x = np.linspace(0, 1, 401)
    np.save(weft.folder / "bands.npy", 7 + np.where(x < 0.512, 0, 6) + x)
    drifts = {
        "filed": "grad(bands)",
        "annealed": "grad(V) / cooling",
        "heated": "grad(V) * 600 / T",
        "ramped": "grad(bands * min(1, 10 * t))",
        "within": "grad(600 * bands / T)",
        "negative": "-grad(-V) * 600 / T",
    }
    case = system(
        *(f"dt({f}) = div(D * (grad({f}) + {f} * ({drift})))" for f, drift in drifts.items()),
        "dt(T) = 0.1 * laplacian(T) + 30 * (600 - T)",
        define={
            "V": "if(x < 0.512, 0, 6) + x",
            "cooling": "1 + exp(-30 * t)",
            "D": "exp(20 - 12000 / T)",
        },
        data={"bands": {"file": "bands.npy", "min": [0], "max": [1]}},
        grid=unit_box(41, accuracy=accuracy),
        initial=alike(drifts, 1) | {"T": "500 + 50 * cos(pi * x)"},
        boundary={"default": alike([*drifts, "T"], {"flux": 0})},
        time={"end": 3},
        monitors={f"ratio_{f}": f"at({f}, [0.8]) / at({f}, [0.1])" for f in drifts}
        | {f"total_{f}": f"integral({f})" for f in drifts},
    )
    last = weft.run(case).last
    for name in drifts:
        assert last[f"ratio_{name}"] == approx(np.exp(-6.7), rel=1e-3), name
        assert last[f"total_{name}"] == approx(1, abs=1e-11), name


def test_a_drift_over_a_step_may_switch_or_saturate(weft):
    drifts = {"late": "late * if(t < 2, 1, 2)", "full": "full / (1 + full / 1e20)"}
    case = system(
        *(f"dt({f}) = div(grad({f}) + {drift} * grad(V))" for f, drift in drifts.items()),
        define={"V": "if(x < 0.512, 0, 0.2)"},
        grid=unit_box(21),
        initial={"late": 1, "full": 1e20},
        boundary={"default": alike(drifts, {"flux": 0})},
        time={"end": 4},
        monitors={f"fall_{f}": f"log(at({f}, [0.1]) / at({f}, [0.9]))" for f in drifts},
    )
    last = weft.run(case).last
    assert last["fall_late"] == approx(0.4, rel=1e-6)
    assert last["fall_full"] == approx(0.1, rel=0.01)


@each_accuracy()
def test_a_wall_of_potential_keeps_a_step_beside_it_and_lets_nothing_in(weft, accuracy):
    x = np.linspace(0, 1, 401)
    np.save(weft.folder / "bands.npy", np.where(x < 0.41, 0, 3) + np.where(x < 0.81, 0, 800))
    potentials = {"filed": "bands", "typed": "if(x < 0.41, 0, 3) + if(x < 0.81, 0, 800)"}
    case = system(
        *(f"dt({f}) = div(grad({f}) + {f} * grad({V}))" for f, V in potentials.items()),
        data={"bands": {"file": "bands.npy", "min": [0], "max": [1]}},
        grid=unit_box(21, accuracy=accuracy),
        initial=alike(potentials, 1),
        boundary={"default": alike(potentials, {"flux": 0})},
        time={"end": 1.5},
        output=WITH_FIELDS,
    )
    for name, c in fields(weft.run(case)).items():
        assert c[12] / c[2] == approx(np.exp(-3), rel=1e-3), name
        assert c[17:] == approx([0] * 4, abs=1e-6), name


@each_accuracy(2, 4)
def test_a_potential_drives_a_drift_however_high_it_is(weft, accuracy):
    case = system(
        "dt(c) = 1e-3 * div(grad(c) + c * grad(if(x < 0.1, 1e3 * x - 3, 1e3 * x)))",
        grid=unit_box(2001, accuracy=accuracy),
        initial={"c": "exp(-((x - 0.8) / 0.03)^2)"},
        boundary={"default": {"c": {"flux": 0}}},
        time={"end": 0.5},
        monitors={"centre": "integral(x * c) / integral(c)"},
    )
    assert weft.run(case).last["centre"] == approx(0.3, abs=5e-3)


@each_accuracy()
def test_layers_whose_conductivity_follows_the_field_lie_where_they_were_put(weft, accuracy):
    """Kirchhoff's transform gives the flux, for a film between two points and for two halves."""
    media = {
        "film": "if(abs(x - 0.525) < 0.01, 1e-3, 1 + film)",
        "signs": "1 + signs + (1e-3 - 1 - signs) * (sign(x - 0.515) - sign(x - 0.535)) / 2",
        "floors": "1 + floors + (1e-3 - 1 - floors) * (floor(x + 0.485) - floor(x + 0.465))",
        "halves": "if(x < 0.4125, 1 + halves, 0.01 * (2 - halves))",
        "summed": "(x < 0.4125) * (1 + summed) + (x >= 0.4125) * 0.01 * (2 - summed)",
        "on": "if(x < 0.4, 1 + on, 0.01 * (2 - on))",
    }
    case = system(
        *(f"dt({f}) = div(({k}) * grad({f})) / if(x < 0.45, 1, 0.02)" for f, k in media.items()),
        grid=unit_box(21, accuracy=accuracy),
        initial=alike(media, "1 - x"),
        boundary={"xmin": alike(media, {"value": 1}), "xmax": alike(media, {"value": 0})},
        time={"end": 6},
        output=WITH_FIELDS,
    )
    found = fields(weft.run(case))
    flux = np.linspace(0, 0.1, 100001)

    def after(length, hot):
        return np.sqrt((1 + hot) ** 2 - 2 * flux * length) - 1

    def through_halves(jump):
        level = after(jump, 1)
        return 0.01 * (2 * level - level**2 / 2) - flux * (1 - jump)

    beyond = after(0.515, 1) - flux * 0.02 / 1e-3
    misfits = alike(["film", "signs", "floors"], beyond + beyond**2 / 2 - flux * 0.465)
    misfits |= alike(["halves", "summed"], through_halves(0.4125)) | {"on": through_halves(0.4)}
    for name, misfit in misfits.items():
        exact = flux[np.argmax(misfit < 0)]
        level = found[name][2]
        assert (1.5 - level - level**2 / 2) / 0.1 == approx(exact, rel=0.01), name


@each_accuracy()
def test_a_flux_through_media_that_follow_the_fields_is_level(weft, accuracy):
    case = system(
        "dt(T) = -div(q)",
        "q = -if(x < 0.41, 1 + T, 0.1 * (1 + 2 * T)) * grad(T)",
        "dt(c) = -div(J)",
        "J = -grad(c) - c * grad(if(x < 0.61, 0, 3)) / (1 + T)",
        grid=unit_box(41, accuracy=accuracy),
        boundary={
            "xmin": {"T": {"value": 0}, "c": {"flux": -1}},
            "xmax": alike("Tc", {"value": 1}),
        },
        time={"end": 60},
        output=WITH_FIELDS,
    )
    found = fields(weft.run(case))
    assert found["q"].ravel() == approx([-0.3158] * 41, rel=0.05)
    current = found["J"].ravel()
    assert current[25:27] == approx([1, 1], rel=0.3)  # Beside the jump.
    assert np.delete(current, [25, 26]) == approx([1] * 39, rel=0.1)


@each_accuracy(4)
def test_a_flux_has_no_spike_at_an_interface(weft, accuracy):
    case = system(
        "dt(p) = -div(q)",
        "q = -k * grad(p)",
        "dt(work) = k * dot(grad(p), grad(p))",
        "dt(c) = -limited_div(q * c, c, norm(q))",
        define={"k": "if(x < 0.4125, 1, 0.01)", "s": "-x - 99 * max(0, x - 0.4125)"},
        grid=unit_box(41, accuracy=accuracy),
        initial={"p": "s", "c": 1},
        boundary={"default": {"p": {"value": "s"}, "c": {"value": 1}, "work": "free"}},
        time={"end": 0.01},
        monitors={
            "flux": "maximum(abs(q.x - 1))",
            "heat": "maximum(abs(k * work / 0.01 - 1))",
            "tracer": "maximum(abs(c - 1))",
        },
    )
    last = weft.run(case).last
    assert max(last["flux"], last["heat"], last["tracer"]) < 0.02


def test_a_slope_survives_the_seam_of_a_periodic_axis(weft):
    means = {
        "ddx(h + 0.3 * x)": 0.3,
        "ddx(2 * (h - 0.3 * x * y) + sin(2 * pi * x))": -0.3,
        "ddx(0.3 * x + if(x < 0.4, 0, 1))": 0.3,
        "ddx(if(x < 0.5, x, 3 * x - 1))": 2,
        "ddx(abs(x - 0.2))": 0.6,
        "ddx(h + 0.6 * t * x)": 0.3,
        "ddx(h + tanh(9 * (x - 0.9)))": 0,
        "ddx(h + mod(x, 0.5))": 0,
        "ddx(h + exp(-30 * (x - 0.4)^2))": 0,
        "ddx((2 + sin(2 * pi * x)) * (x < 0.4))": 0,
        "laplacian(h + 0.3 * x)^2": 0,
    }
    case = system(
        "dt(h) = 0",
        *(f"dt(f{i}) = {text}" for i, text in enumerate(means)),
        grid=unit_box(20, 5, periodic="x"),
        boundary={"default": alike(["h", *(f"f{i}" for i in range(len(means)))], "free")},
        time={"steps": 1, "step": 1},
        monitors={f"mean{i}": f"mean(f{i})" for i in range(len(means))},
    )
    last = weft.run(case).last
    for i, (text, mean) in enumerate(means.items()):
        assert last[f"mean{i}"] == approx(mean, abs=1e-7), text


def test_a_kink_in_a_formula_has_its_curvature(weft):
    case = system(
        "dt(T) = laplacian(T) - laplacian(s)",
        define={"s": "abs(x - 0.43) + max(0, x - 0.7)"},
        grid=unit_box(21),
        boundary={"default": {"T": {"value": "s"}}},
        time={"end": 3},
        exact={"T": "s"},
    )
    assert weft.run(case).error("T", "linf") < 1e-10


@each_accuracy(2)
def test_slightly_viscous_waves_in_layers_lose_energy(weft, accuracy):
    case = system(
        "dt(v) = ddx(S + 1e-6 * mu * ddx(v))",
        "dt(S) = mu * ddx(v)",
        "dt(w) = ddx(mu * (strain + 1e-6 * ddx(w)))",
        "dt(strain) = ddx(w)",
        define={"mu": "if(0.33 < x < 0.71, 0.02, 1)"},
        grid=unit_box(30, periodic="x", accuracy=accuracy),
        initial=alike("vw", "noise(1)"),
        time={"steps": 5000},
        monitors={"energy": "mean(v^2 + S^2 / mu + w^2 + mu * strain^2)"},
        output={"monitors": {"every_steps": 50}},
    )
    assert np.diff(weft.run(case).series["energy"]).max() < 0
