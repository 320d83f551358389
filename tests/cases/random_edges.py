"""Draws axes of symmetry, point sources, Hall terms and third derivatives from a seed."""

import math
import random

from random_systems import Box, Drawn, lag_of_a_rate, spelt_divergence
from systems import alike, system

KINDS = ["diffusion", "first order", "second order"]
SLIP = {"normal": 0, "tangential": "free"}
PHASES = {"now": "cos(3 * rate * t + 1)", "pace": "-3 * rate * sin(3 * rate * t + 1)"}


def manufactured(box, equations, exact, boundary, lags=None):
    case = system(
        *equations,
        define=box.define | PHASES | {"s": "shape * now", "change": "shape * pace"},
        grid=box.grid(24),
        initial=exact,
        boundary=boundary,
        time={"end": 0.3 / box.rate, "tolerance": 1e-9},
        exact=exact,
    )
    return Drawn(box, case, list(exact), min(box.accuracy, 4), lags or {})


def sampled(box, equations, cells, time, **tables):
    output = {"monitors": {"every_steps": time["steps"] // 10}}
    grid = box.grid(box.rng.choice(cells))
    return system(*equations, define=box.define, grid=grid, time=time, output=output, **tables)


def conserved(box, name, flux, weight=1):
    term, more = spelt_divergence(box, name, f"{weight} * ({flux})")
    return f"{term} / {weight}", more


def driven(box, kind, f, source, weight=1):
    """Equations in which `source` feeds f, and the conditions of a closed and of a held wall."""
    flux = {
        "diffusion": f"k * L * grad({f}) / 100",
        "drift": f"k * L * (grad({f}) - wind * {f}) / 100",
        "first order": f"u_{f}",
        "second order": f"k * L * grad(u_{f})",
    }
    term, more = conserved(box, f, flux[kind], weight)
    equations = [f"dt({f}) = rate * (L * {term} + L^{box.dimension} * {source}) / capacity", *more]
    shut = {"flux" if kind == "drift" else box.rng.choice(["flux", "gradient"]): 0}
    held = {"value": 0}
    if kind == "first order":
        equations.append(f"dt(u_{f}) = rate * L * k * grad({f})")
        return equations, {f: "free", f"u_{f}": SLIP}, {f: held, f"u_{f}": "free"}
    if kind == "second order":
        equations.append(f"dt(u_{f}) = rate * {f}")
        closed = {f: shut, f"u_{f}": "free"} if "flux" in shut else {f: "free", f"u_{f}": shut}
        return equations, closed, {f: held, f"u_{f}": held}
    return equations, {f: shut}, {f: held}


def draw_axis(label):
    """The radius r runs along any axis, from either face, and w weighs the points."""
    box = Box.draw(random.Random(label), [1, 1, 2])
    along, side = box.rng.choice(box.axes), box.rng.choice(["min", "min", "max"])
    box.periodic = [a for a in box.periodic if a != along]
    box.define |= {
        "r": f"{along} - ({box.origin})"
        if side == "min"
        else f"{box.origin + box.length} - {along}",
        "outwards": box.vector(
            lambda i: str((box.axes[i] == along) * (1 if side == "min" else -1))
        ),
        "n": box.rng.choice([1, 2]),
        "w": "(r / L)^n",
    }
    return box, along + side


def manufactured_axis(seed):
    """Swirl is odd on the axis, and so is the radial flow of sound. All else is even."""
    box, axis = draw_axis(f"axis {seed}")
    rng, along = box.rng, axis[0]

    def smooth(is_odd=False):
        return box.smooth().replace(along.upper(), "(r / L)^2") + " * r / L" * is_odd

    kind = rng.choice([*KINDS, "drift", "swirl"])
    box.define |= {
        "shape": smooth(kind == "swirl"),
        "k": rng.choice(["1", f"(2 + {smooth()}) / 2"]),
        "wind": f"{box.number(-9, 9) * (kind == 'drift')} * outwards * r / L^2",
        "flow": box.vector(lambda i: smooth(box.axes[i] == along)),
    }
    flux, known = "k * (grad(a) - wind * a)", "k * (grad(s) - wind * s)"
    if kind == "first order":
        flux, known = "u", "flow * now"
    expanded = f"div({flux}) + n * dot({flux}, outwards) / r", []
    term, equations = rng.choice([conserved(box, "a", flux, "w"), expanded])
    misfit = f"({term} - div(w * {known}) / w)"
    if kind == "swirl":
        nested = " + ".join(f"dd{a}(k * dd{a}(w * {{0}}) / w)" for a in box.axes)
        nested = f"({nested.format('a')} - ({nested.format('s')}))", []
        misfit, equations = rng.choice([nested, (f"({misfit} - n * k * (a - s) / r^2)", equations)])
    exact, lags, centre = {"a": "s"}, {}, {"a": {"value" if kind == "swirl" else "gradient": 0}}
    if kind == "swirl" and box.define["n"] == 2:
        lags["a"] = lag_of_a_rate(box)  # The few points next to the centre lose an order.
    held, other = {"a": {"value": "s"}}, {"a": {"gradient": "dot(grad(s), normal)"}}
    if kind == "first order":
        equations.append(f"dt(a) = change - rate * L * k * {misfit}")
        equations.append("dt(u) = flow * pace - rate * L * (grad(a) - grad(s))")
        exact["u"], centre["u"], held["u"] = known, SLIP, "free"
        lags = alike("au", lag_of_a_rate(box))  # The few points next to the axis lose an order.
        if box.define["n"] == 2:  # In a ball they do so at accuracy 2 as well.
            lags = alike("au", 0.5)
        other = {"a": "free", "u": SLIP | {"normal": f"dot({known}, normal)"}}
    elif kind == "second order":
        equations += ["dt(a) = rate * v", f"dt(v) = rate * (L^2 * {misfit} - 9 * s)"]
        exact["v"], lags["v"] = "change / rate", lag_of_a_rate(box)
        centre["v"], held["v"], other["v"] = {"gradient": 0}, {"value": exact["v"]}, "free"
    else:
        equations.append(f"dt(a) = change + 0.1 * rate * L^2 * {misfit}")
    boundary = {face: rng.choice([held, other]) for face in box.faces} | {axis: centre}
    return manufactured(box, equations, exact, boundary, lags)


def closed_axis(seed):
    """Noise diffuses, drifts or rings. Returns the kind too."""
    box, axis = draw_axis(f"closed axis {seed}")
    kind = box.rng.choice([*KINDS, "drift"])
    box.define |= {name: box.rng.choice(["1", box.rough(10)]) for name in ("k", "capacity")}
    box.define["wind"] = f"{box.number(-3, 3)} * outwards * r / L^2"
    equations, shut, _ = driven(box, kind, "a", 0, "w")
    even = alike(["a", "u_a"] if kind == "second order" else "a", {"gradient": 0})
    boundary = {axis: shut | even, "default": shut}
    monitors = {"total": "mean(w * capacity * a)", "square": "mean(w * capacity * a^2)"}
    tables = {"initial": {"a": "0.2 + noise(1)"}, "boundary": boundary, "monitors": monitors}
    return sampled(box, equations, [8, 12, 20], {"steps": 6000}, **tables), kind


def draw_medium(label):
    box = Box.draw(random.Random(label), [1, 2, 2])
    box.define |= {name: box.rng.choice(["1", box.rough(10)]) for name in ("k", "capacity")}
    return box, box.rng.choice(KINDS)


def place(box, cells, on_walls=True):
    """Anywhere, on a point, or within a few cells of a face, which may be periodic."""
    parts = []
    for axis, points in zip(box.axes, box.points(cells), strict=True):
        last = points - (axis not in box.periodic)
        depths = [box.number(0.01, last / 2), box.rng.randrange(1, 9), box.number(0.01, 3)]
        depth = box.rng.choice(depths + [0] * on_walls) / last
        parts.append(box.origin + box.length * box.rng.choice([depth, 1 - depth]))
    return parts


def multipoles(seed):
    """A case with the nth derivative of a delta in field n, and the moments that these add."""
    box, kind = draw_medium(f"multipoles {seed}")
    equations, walls, monitors, moments = [], {}, {}, []
    for n in range(3):
        where, across = place(box, 32), box.rng.choices(box.axes, k=n)
        source, polynomial, moment = f"delta({where})", "1", 1
        for axis in across:
            source = f"L * dd{axis}({source})"
        # One polynomial holds all of the powers that the order needs.
        for axis, centre in zip(box.axes, where, strict=True):
            offset, slope, times = (
                f"({axis} - ({centre})) / L",
                box.number(1, 2),
                across.count(axis),
            )
            degree = min(box.accuracy, 4) - 1 + times
            if axis in box.periodic:
                offset, degree = f"(mod({offset} + 0.5, 1) - 0.5)", box.accuracy - 1 + times
            polynomial += f" * (1 + {slope} * {offset})^{degree}"
            moment *= math.perm(degree, times) * (-slope) ** times
        more, shut, _ = driven(box, kind, f"f{n}", source)
        equations, walls, moments = equations + more, walls | shut, [*moments, moment]
        for name, weight in [("total", 1), ("moment", polynomial)]:
            monitors[f"{name}_{n}"] = f"mean(capacity * f{n} * {weight}) / max(rate * t, 1e-9)"
    boundary = alike(box.faces, walls)
    # One Euler step from rest leaves the source alone.
    time = {"steps": 10, "step": 1e-3 / box.rate, "scheme": "euler"}
    return sampled(box, equations, [32], time, boundary=boundary, monitors=monitors), moments


def exchanged_sources(seed):
    box, kind = draw_medium(f"exchange {seed}")
    # On a wall a receiver reads one point, whereas a source of first-order waves is smoothed.
    a, b = place(box, 12, on_walls=kind != "first order"), place(box, 12, on_walls=False)
    first, *walls_a = driven(box, kind, "a", f"sin(5 * rate * t) * delta({a})")
    second, *walls_b = driven(box, kind, "b", f"sin(5 * rate * t) * delta({b})")
    walls = [one | other for one, other in zip(walls_a, walls_b, strict=True)]
    boundary = {face: box.rng.choice(walls) for face in box.faces}
    monitors = {"there": f"at(a, {b})", "back": f"at(b, {a})", "size": "maximum(abs(a) + abs(b))"}
    return sampled(box, first + second, [12], {"steps": 1000}, boundary=boundary, monitors=monitors)


def hall_flux(box, sizes, variation):
    """Of the field {0}, under a tensor whose antisymmetric part may be the larger."""
    turn = {(i, j): box.number(-1, 1) for i in range(box.dimension) for j in range(i)}
    skew = box.tensor(lambda i, j: str(turn.get((i, j), 0) - turn.get((j, i), 0)))
    hall = f"{box.rng.choice(sizes)} * {box.rng.choice(['1', variation])} * {skew}"
    symmetric = box.rng.choice(["identity()", box.anisotropy()])
    return f"dot(k * ({symmetric} + {hall}), grad({{0}}))"


def manufactured_hall(seed):
    box = Box.draw(random.Random(f"hall {seed}"), [2])
    variation = box.rng.choice(["1", f"(2 + {box.smooth()}) / 2"])
    box.define |= {"shape": box.smooth(), "k": f"0.03 * rate * L^2 * {variation}"}
    flux = hall_flux(box, [0.3, 1, 3], box.smooth())
    term, more = spelt_divergence(box, "a", flux.format("a"))
    sign = -0.5 if term.startswith("(0 -") else 1
    walls = [{"value": "s"}, {"flux": f"{sign} * dot({flux.format('s')}, normal)"}]
    equations = [f"dt(a) = change + {term} - div({flux.format('s')})", *more]
    boundary = {face: {"a": box.rng.choice(walls)} for face in box.faces}
    return manufactured(box, equations, {"a": "s"}, boundary)


def closed_hall(seed):
    box = Box.draw(random.Random(f"closed hall {seed}"), [2, 2, 2, 3])
    box.define["k"] = f"rate * L^2 * {box.rng.choice(['1', box.rough(100)])}"
    term, more = spelt_divergence(box, "a", hall_flux(box, [1, 10, 100], box.rough(10)).format("a"))
    monitors = {"total": "mean(a)", "square": "mean(a^2)"}
    time = {"steps": 1000, "scheme": box.rng.choice(["euler", "rk2", "ssprk3", "rk4"])}
    tables = {"initial": {"a": "1 + X * Y + noise(1) / 2"}, "monitors": monitors}
    boundary = alike(box.faces, {"a": {"flux": 0}})
    cells = [8, 12, 20] if box.dimension == 2 else [8]
    return sampled(box, [f"dt(a) = {term}", *more], cells, time, boundary=boundary, **tables)


def dispersion(label):
    """Airy's or the KdV rate of u, with conditions that follow s and let no energy in.

    Short waves run one way, and the end where they enter takes two conditions."""
    box = Box.draw(random.Random(label), [1])
    rng, sign = box.rng, box.rng.choice([1, -1])
    value, slope = {"value": "s"}, {"gradient": "dot(grad(s), normal)"}
    if rng.random() < 0.5:
        inner, outer = "laplacian({})", "ddx({})"
        given = {"value": "laplacian(s)"}
        leaving, entering = rng.choice([(value, "free"), ("free", given)]), (slope, given)
    else:
        inner, outer = "ddx({})", "laplacian({})"
        leaving, entering = (value, "free"), (value, {"value": "ddx(s)"})
    ends = zip(box.faces, [leaving, entering][::sign], strict=False)
    boundary = {face: {"u": u, "w": w} for face, (u, w) in ends}
    # This splitting of u ∂u keeps the energy, but carries it through an end that is not held.
    steepening = rng.choice([0, 1]) * all(end["u"] == value for end in boundary.values())
    rate = f"rate * L * ({-0.01 * sign} * L^2 * {outer.format('{1}')}"
    rate += f" - {steepening} * (ddx({{0}}^2) + {{0}} * ddx({{0}})) / 3)"
    return box, rate, inner, boundary


def manufactured_dispersion(seed):
    box, rate, inner, boundary = dispersion(f"dispersion {seed}")
    box.define["shape"] = box.smooth()
    forced = f"dt(u) = change + {rate.format('u', 'w')} - {rate.format('s', inner.format('s'))}"
    return manufactured(box, [forced, f"w = {inner.format('u')}"], {"u": "s"}, boundary)


def free_dispersion(seed):
    box, rate, inner, boundary = dispersion(f"free dispersion {seed}")
    box.define["s"] = 0
    equations = [f"dt(u) = {rate.format('u', 'w')}", f"w = {inner.format('u')}"]
    tables = {"initial": {"u": "noise(1)"}, "monitors": {"square": "mean(u^2)"}}
    return sampled(box, equations, [8, 12, 20, 40], {"steps": 5000}, boundary=boundary, **tables)
