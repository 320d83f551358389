"""Draws typed equations from a seed, each in several spellings, with every kind of condition."""

import random
from dataclasses import dataclass, field

import numpy as np
from systems import alike, system

AXES = "xyz"


@dataclass
class Box:
    """Any units and origin. X, Y and Z run from 0 to 1, and `rate` is a unit of frequency."""

    rng: random.Random
    dimension: int
    accuracy: int
    periodic: list
    length: float
    origin: float
    rate: float
    define: dict = field(default_factory=dict)

    @classmethod
    def draw(cls, rng, dimensions):
        dimension = rng.choice(dimensions)
        periodic = [axis for axis in AXES[:dimension] if rng.random() < 0.2]
        length = rng.choice([1, 1, 3e-4, 2500])
        box = cls(
            rng,
            dimension,
            rng.choice([2, 2, 4, 4, 6, 8]),
            periodic,
            length,
            length * rng.choice([0, 0, -0.4, 17]),
            rng.choice([1, 1, 1e-5, 4e3]),
        )
        box.define = {"L": length, "rate": box.rate} | {
            axis.upper(): f"({axis} - ({box.origin})) / L" for axis in box.axes
        }
        return box

    @property
    def axes(self):
        return AXES[: self.dimension]

    @property
    def faces(self):
        return [a + side for a in self.axes if a not in self.periodic for side in ("min", "max")]

    def points(self, cells):
        """Unequal along the axes."""
        counts = [cells + cells // 4 * i for i in range(self.dimension)]
        return [n + (axis not in self.periodic) for n, axis in zip(counts, self.axes, strict=True)]

    def grid(self, cells):
        return {
            "min": [self.origin] * self.dimension,
            "max": [self.origin + self.length] * self.dimension,
            "points": self.points(cells),
            "periodic": self.periodic,
            "accuracy": self.accuracy,
        }

    def number(self, low, high):
        return round(self.rng.uniform(low, high), 3)

    def smooth(self):
        """Between -1 and 1, with no symmetry."""
        return " * ".join(
            f"sin({'2 * pi' if a in self.periodic else self.number(1.5, 3.5)} * {a.upper()}"
            f" + {self.number(0, 6)})"
            for a in self.axes
        )

    def slanted(self):
        return " + ".join(f"{self.number(0.3, 1)} * {a.upper()}" for a in self.axes)

    def gravity(self):
        """Definitions of g, and of the level whose gradient it is."""
        parts = [self.number(-1, 1) * (axis not in self.periodic) for axis in self.axes]
        level = " + ".join(f"{g} * {a.upper()}" for g, a in zip(parts, self.axes, strict=True))
        return {"g": self.vector(lambda i: f"{parts[i]} / L"), "level": level}

    def rough(self, contrast):
        """Positive, and at most 1."""
        slanted = self.slanted()
        return self.rng.choice(
            [
                f"{contrast}^(-(1 + noise({self.rng.randrange(99)})) / 2)",
                f"if({slanted} < {self.number(0.05, 0.6)}, 1, 1 / {contrast})",
                f"if(abs(X - {self.number(0, 1)}) < 0.03, 1 / {contrast}, 1)",
                f"{contrast}^(-(1 + tanh(60 * ({self.smooth()}))) / 2)",
            ]
        )

    def vector(self, component):
        return "[" + ", ".join(component(i) for i in range(self.dimension)) + "]"

    def tensor(self, entry):
        return self.vector(lambda i: self.vector(lambda j: entry(i, j)))

    def anisotropy(self):
        """Symmetric, with eigenvalues between 0.1 and 1.1."""
        along = [self.number(-1, 1) for _ in self.axes]
        size = sum(a * a for a in along) + 1e-3
        return self.tensor(lambda i, j: f"{0.1 * (i == j) + along[i] * along[j] / size:.6f}")


def spelt_divergence(box, name, flux):
    """Its term, and any equations that the spelling needs."""
    way = box.rng.choice(["div", "by axis", "named", "negated"])
    if way == "div":
        return f"div({flux})", []
    if way == "by axis":
        return "(" + " + ".join(f"dd{a}(({flux}).{a})" for a in box.axes) + ")", []
    if way == "named":
        return f"div(q_{name})", [f"q_{name} = {flux}"]
    return f"(0 - 2 * div(-({flux}) / 2))", []


@dataclass
class Drawn:
    box: Box
    case: str
    fields: list
    order: float = 0
    lags: dict = field(default_factory=dict)  # Of the fields whose order is lower by so much.
    units: dict = field(default_factory=dict)  # Of those whose size is not about 1.


def manufactured_transport(seed):
    """Two spellings of a convection-diffusion equation that is forced to follow s."""
    box = Box.draw(random.Random(f"transport {seed}"), [1, 1, 2, 2, 2])
    rng = box.rng
    offset = rng.choice([0, 293])
    kind = rng.choice(["constant", "smooth", "nonlinear", "steepening", "tensor"])
    box.define |= {
        "shape": box.smooth(),
        "s": f"{offset} + shape * cos(3 * rate * t)",
        "change": "-3 * rate * shape * sin(3 * rate * t)",
        "k": "0.1 * rate * L^2" + ("" if kind == "constant" else f" * (2 + {box.smooth()}) / 2"),
        "capacity": rng.choice(["1", f"(3 + {box.smooth()})"]),
        "wind": box.vector(lambda _: f"rate * L * ({box.number(-1, 1)} + {box.smooth()} / 2)"),
    }
    diffusive = {
        "nonlinear": f"k * (2 + sin({{0}} - {offset})) * grad({{0}})",
        "steepening": "k * sqrt(1 + L^2 * dot(grad({0}), grad({0})) / 9) * grad({0})",
        "tensor": f"dot(k * {box.anisotropy()}, grad({{0}}))",
    }.get(kind, "k * grad({0})")
    carriage = rng.choice(["none", "in the flux", "central", "upwind"])
    flux = diffusive + (f" - wind * ({{0}} - {offset})" if carriage == "in the flux" else "")
    carried = {"central": "dot(wind, grad({0}))", "upwind": "advect(wind, {0})"}.get(carriage, "0")

    def condition(name, sign):
        slope, through = "dot(grad(s), normal)", f"{sign} * dot({flux.format('s')}, normal)"
        misfit = f"(s - {name}) * (1 + ({name} - {offset})^2) / L"
        forms = [
            {"value": "s"},
            {"gradient": slope},
            {"gradient": f"{slope} + {box.number(0, 9)} * {misfit}"},
            {"flux": through},
            {"flux": f"{through} + {sign} * {box.number(0, 9)} * k * {misfit}"},
        ]
        # An oblique derivative is no match for a flux at a corner.
        return rng.choice([forms[0], *forms[3:]] if kind == "tensor" else forms)

    equations, boundary = [], {face: {} for face in box.faces}
    for name in "ab":
        term, more = spelt_divergence(box, name, flux.format(name))
        sign = "(-0.5)" if term.startswith("(0 -") else 1
        if kind == "constant" and carriage != "in the flux" and rng.random() < 0.5:
            term, more, sign = f"k * laplacian({name})", [], 1
        equations += [
            f"dt({name}) = change + ({term} - div({flux.format('s')})) / capacity"
            f" + {carried.format('s')} - {carried.format(name)}",
            *more,
        ]
        for face in box.faces:
            boundary[face][name] = condition(name, sign)
    case = system(
        *equations,
        define=box.define,
        grid=box.grid(24),
        initial=dict.fromkeys("ab", "s"),
        boundary=boundary,
        time={"end": 0.3 / box.rate, "tolerance": 1e-9},
        exact=dict.fromkeys("ab", "s"),
    )
    return Drawn(box, case, ["a", "b"], min(box.accuracy - (carriage == "upwind"), 4))


def closed_mixture(seed):
    """Noise diffuses, and may drift, through a rough medium from which nothing escapes."""
    box = Box.draw(random.Random(f"mixture {seed}"), [1, 2, 2, 2, 3])
    rng = box.rng
    box.define |= {
        "k": f"rate * L^2 * {box.rough(rng.choice([10, 1e3, 1e8]))}",
        "capacity": rng.choice(["1", box.rough(10)]),
        "drift": box.vector(lambda _: f"{box.number(-2, 2)} / L"),
    }
    equations, boundary, monitors = [], {face: {} for face in box.faces}, {}
    for name in "ab":
        slope = rng.choice([f"grad({name})", f"(1 + {name}^2) * grad({name})"])
        flux = rng.choice([f"k * {slope}", f"dot(k * {box.anisotropy()}, {slope})"])
        if name == "b":
            flux = rng.choice(
                [flux, "k * (grad(b) + drift * b)", "k * (grad(b) + b * grad(a) / 4)"]
            )
        term, more = spelt_divergence(box, name, flux)
        equations += [f"dt({name}) = {term} / capacity", *more]
        for face in box.faces:
            ways = [{name: {"flux": 0}}]
            if more:
                ways.append({name: "free", f"q_{name}": {"normal": 0, "tangential": "free"}})
            if flux == f"k * {slope}":
                ways.append({name: {"gradient": 0}})
            if "drift" in flux:
                ways.append({name: {"gradient": "-dot(drift, normal) * b"}})
            boundary[face] |= rng.choice(ways)
        monitors |= {
            f"total_{name}": f"mean(capacity * {name})",
            f"square_{name}": f"mean(capacity * {name}^2)",
        }
    case = system(
        *equations,
        define=box.define,
        grid=box.grid(rng.choice([8, 12, 20] if box.dimension < 3 else [8])),
        initial={"a": "1 + noise(1) / 2", "b": "1 + noise(2) / 2"},
        boundary=boundary,
        time={"steps": 400, "scheme": rng.choice(["euler", "rk2", "ssprk3", "rk4"])},
        monitors=monitors,
        output={"monitors": {"every_steps": 40}},
    )
    return Drawn(box, case, ["a", "b"])


def water_table(seed):
    """The pressure balances gravity, which may point any way, in a rough medium."""
    box = Box.draw(random.Random(f"water table {seed}"), [1, 2, 2, 2, 3])
    rng = box.rng
    gravity = box.gravity()
    box.define |= {
        "k": f"rate * L^2 * {box.rough(rng.choice([10, 1e3, 1e8]))}",
        **gravity,
    }
    k = rng.choice(["k", "k * (2 + sin(p))"])
    tensor = f"dot({k} * {box.anisotropy()}, grad(p) - g)"
    flux = rng.choice([f"{k} * (grad(p) - g)", f"{k} * grad(p) - g * {k}", tensor])
    term, more = spelt_divergence(box, "p", flux)
    return system(
        f"dt(p) = {term}",
        *more,
        define=box.define,
        grid=box.grid(rng.choice([8, 12, 20] if box.dimension < 3 else [8])),
        initial={"p": "level"},
        boundary={face: {"p": rng.choice([{"flux": 0}, {"value": "level"}])} for face in box.faces},
        time={"steps": 400},
        exact={"p": "level"},
    )


def layered_solution(seed, folder):
    """Layers whose conductivity follows the fields, and steps in a potential. `p` balances gravity
    and `c` has Boltzmann's profile. `a` and `b` start as noise, and `b` drifts as it cools."""
    box = Box.draw(random.Random(f"layers {seed}"), [1, 2, 2, 2, 3])
    rng = box.rng

    def region():
        slanted = box.slanted()
        film = f"abs({rng.choice(box.axes).upper()} - {box.number(0, 1)}) < 0.02"
        return rng.choice([f"{slanted} < {box.number(0.05, 0.6)}", film, f"{box.smooth()} > 0.2"])

    np.save(folder / "steps.npy", np.repeat(rng.sample([0.0, 2, 5, 7], 3), 50))
    steps = {"file": "steps.npy", "min": [box.origin], "max": [box.origin + box.length]}
    gravity = box.gravity()
    box.define |= {
        "one": region(),
        "two": region(),
        "ratio": rng.choice([10, 1e3, 1e8]),
        "V": rng.choice(["steps", f"if(one, {box.number(1, 9)}, 0)", f"4 * ({region()})"]),
        **gravity,
    }
    layers = rng.choice(
        ["if(one, 1 + {0}^2, (2 + sin({0})) / ratio)", "if(one, 1 / ratio, if(two, 2, 1 + {0}^2))"]
    )
    cooling = rng.choice(["(1 + exp(-9 * rate * t))", "(1 + a / 4)"])
    forces = {
        "a": "grad(a)",
        "b": f"grad(b) + b * grad(V) / {cooling}",
        "c": f"grad(c) + c * grad({rng.choice([0, -70])} - 300 * V) / -T",
        "p": "grad(p) - g",
    }
    equations = ["dt(T) = 0"]
    for name, force in forces.items():
        k = f"rate * L^2 * {layers.format(rng.choice(['a', name]))}"
        term, more = spelt_divergence(box, name, f"{k} * ({force})")
        equations += [f"dt({name}) = {term}", *more]
    noise = {"a": "1 + noise(1) / 2", "b": "1 + noise(2) / 2"}
    exact = {"c": "exp(-V)", "p": "level"}
    return system(
        *equations,
        define=box.define,
        data={"steps": steps | {"axes": [rng.choice(box.axes)]}},
        grid=box.grid(rng.choice([8, 12, 20] if box.dimension < 3 else [8])),
        initial=noise | exact | {"T": 300},
        boundary={face: alike(forces, {"flux": 0}) | {"T": "free"} for face in box.faces},
        time={"steps": 400},
        exact=exact,
        monitors={f"total_{f}": f"mean({f})" for f in noise}
        | {f"square_{f}": f"mean({f}^2)" for f in noise},
        output={"monitors": {"every_steps": 40}},
    )


def wave_system(box, is_elastic, is_first_order, medium):
    """Equations of a velocity v, and of a stress S or a displacement u."""
    box.define |= {"c": "rate * L", "mu": f"density * c^2 * {medium()}", "density": medium()}
    box.define["lame"] = f"{box.rng.choice([0, 1, 8])} * mu"
    stress = "mu * grad({0})"
    if is_elastic:
        stress = "lame * div({0}) * identity() + mu * (grad({0}) + transpose(grad({0})))"
    if is_first_order:
        return stress, ["dt(v) = div(S) / density{v}", f"dt(S) = {stress.format('v')}{{S}}"]
    term = f"div({stress.format('u')})"
    return stress, [f"dt(v) = {term} / density{{v}}", "dt(u) = v"]


def wave_conditions(box, face, is_elastic, is_first_order, given):
    """A rigid, free or absorbing side. `given` has the values of v, u and the traction there."""
    rng, other = box.rng, "S" if is_first_order else "u"
    kind = rng.choice(["rigid", "free", "absorbing"])
    if kind == "rigid":
        held = {"v": {"value": given["v"]}}
        return kind, held | {other: "free" if is_first_order else {"value": given["u"]}}
    traction = given["traction"]
    if kind == "absorbing":
        traction = f"({traction} + {box.number(0.3, 2)} * sqrt(mu * density) * ({given['v']} - v))"
    if not is_first_order or rng.random() < 0.3:
        return kind, {"v": {"flux": traction}, other: "free"}
    if not is_elastic:
        return kind, {"v": "free", "S": {"normal": traction, "tangential": "free"}}
    across = face[0]
    parts = {a + b: "free" for a in box.axes for b in box.axes}
    for a in box.axes:
        parts[a + across] = parts[across + a] = f"({traction}).{a} * normal.{across}"
    return kind, {"v": "free", "S": parts}


def rough_waves(seed):
    """Noise rings in a rough medium. Only an absorbing side may change its energy."""
    box = Box.draw(random.Random(f"rough waves {seed}"), [1, 2, 2, 2])
    rng = box.rng
    is_elastic, is_first_order = box.dimension > 1 and rng.random() < 0.5, rng.random() < 0.5
    _, equations = wave_system(box, is_elastic, is_first_order, lambda: box.rough(20))
    zero = box.vector(lambda _: "0") if is_elastic else "0"
    given = dict.fromkeys(["v", "u", "traction"], zero)
    sides = {f: wave_conditions(box, f, is_elastic, is_first_order, given) for f in box.faces}
    noise = box.vector(lambda i: f"noise({i})") if is_elastic else "noise(0)"
    case = system(
        *(equation.format(v="", S="") for equation in equations),
        define=box.define,
        grid=box.grid(rng.choice([8, 12, 20])),
        initial={"v": f"{noise} / sqrt(density)"} | ({} if is_first_order else {"u": zero}),
        boundary={face: conditions for face, (_, conditions) in sides.items()},
        time={"steps": 12000},
        monitors={"kinetic": "mean(density * norm(v)^2)"},
        output={"monitors": {"every_steps": 100}},
    )
    return Drawn(box, case, ["v"])


def lag_of_a_rate(box):
    """In a wave of second order in time, a closure displaces a few points by h⁴. That rings at
    a frequency of 1 / h over a length of h, so the rate errs by h^3.5 as a root mean square."""
    return 0.5 if box.faces and box.accuracy >= 4 else 0


def manufactured_waves(seed):
    """Waves that are forced to follow the displacement s."""
    box = Box.draw(random.Random(f"waves {seed}"), [1, 2, 2])
    rng = box.rng
    is_elastic, is_first_order = box.dimension > 1 and rng.random() < 0.5, rng.random() < 0.5
    stress, equations = wave_system(
        box, is_elastic, is_first_order, lambda: f"(2 + {box.smooth()}) / 3"
    )
    box.define |= {
        "shape": box.vector(lambda _: box.smooth()) if is_elastic else box.smooth(),
        "s": "shape * sin(3 * rate * t + 1) / rate",
        "speed": "3 * shape * cos(3 * rate * t + 1)",
        "stress": stress.format("s"),
    }
    given = {"v": "speed", "u": "s", "traction": "dot(stress, normal)"}
    push = " - 9 * rate^2 * s - div(stress) / density"
    case = system(
        *(equation.format(v=push, S="") for equation in equations),
        define=box.define,
        grid=box.grid(24),
        initial={"v": "speed"} | ({"S": "stress"} if is_first_order else {"u": "s"}),
        boundary={
            f: wave_conditions(box, f, is_elastic, is_first_order, given)[1] for f in box.faces
        },
        time={"end": 0.5 / box.rate, "tolerance": 1e-9},
        exact={"v": "speed"} | ({} if is_first_order else {"u": "s"}),
    )
    order = min(box.accuracy, 4)
    if is_first_order:
        return Drawn(box, case, ["v"], order)
    return Drawn(box, case, ["u", "v"], order, {"v": lag_of_a_rate(box)}, {"u": 1 / box.rate})
