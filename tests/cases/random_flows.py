"""Small flows drawn from a seed, each of which can be written in any units, place and direction.

A flow is given in its own coordinates X, Y and time S, in which its speed and height are 1, and its
monitors are converted back to those. So they should not depend on the frame."""

import math
import random
from dataclasses import dataclass

SIGNALS = [
    "1",
    "tanh(3 * S)",
    "sin(7 * S)",
    "if(S > 0.83, 1, 0)",
    "if(1.1 < S < 1.6, sin(2 * pi * (S - 1.1))^2, 0)",
    "exp(-((S - 1.4) / 0.07)^2)",
    "min(S, 0.6)",
    "max(0, 1 - abs(S - 1.2) / 0.02)",
    "if(S > 0.6, exp((0.6 - S) / 0.05), 0)",
]


@dataclass(frozen=True)
class Frame:
    length: float = 1
    speed: float = 1
    angle: float = 0
    origin: tuple = (0, 0)  # In lengths.
    degree: float = 1  # Of the scalar, or the unit of a gas's density.
    scalar_offset: float = 0  # In degrees.
    pressure_offset: float = 0  # In squared speeds.


def random_frame(seed):
    draw = random.Random(f"frame {seed}")
    return Frame(
        length=10 ** draw.uniform(-6, 5),
        speed=10 ** draw.uniform(-5, 2),
        angle=draw.choice([0, draw.uniform(0, 2 * math.pi)]),
        origin=(draw.uniform(-100, 100), draw.uniform(-100, 100)),
        degree=10 ** draw.uniform(-4, 3),
        scalar_offset=draw.choice([0, 300, 3e5]),
        pressure_offset=draw.choice([0, 1e5]),
    )


def framed(frame, draw, length, order, may_bend=True):
    """The definitions, the mesh and the schedule, for a duct of that length."""
    cos, sin = math.cos(frame.angle), math.sin(frame.angle)
    bend = draw.choice([0, 0.04]) if may_bend else 0
    bent = f"(y + {bend} * sin(2 * pi * x / {length}) * sin(2 * pi * y))"
    is_plain = frame == Frame() and bend == 0
    return f"""
define.L = {frame.length}
define.U = {frame.speed}
define.D = {frame.degree}
define.ex = [{cos}, {sin}]
define.ey = [{-sin}, {cos}]
define.origin = [{frame.origin[0]}, {frame.origin[1]}]
define.X = "dot([x, y] / L - origin, ex)"
define.Y = "dot([x, y] / L - origin, ey)"
define.S = "t * U / L"
define.A = {length}
define.here = "L * (origin + 0.37 * A * ex + 0.71 * ey)"
define.there = "L * (origin + 0.81 * A * ex + 0.33 * ey)"
mesh.min = [0, 0]
mesh.max = [{length}, 1]
mesh.elements = [{draw.choice([3, 6])}, {draw.choice([2, 4])}]
mesh.order = {order}
mesh.edges.y = "y - {draw.choice([0, 0.1, 0.15])} * sin(2 * pi * y)"
{"" if is_plain else f'mesh.map = "L * (origin + x * ex + {bent} * ey)"'}
time.end = "2 * L / U"
output = {{ monitors.every = "0.25 * L / U", fields = false }}
"""


def driving(draw, kind, reynolds, signal):
    """The tables of the four sides, and the force."""
    side = draw.choice(['type = "wall"', 'type = "wall"', 'type = "symmetry"'])
    inflow = f'type = "velocity", u = "U * ({signal}) * 4 * Y * (1 - Y) * ex"'
    outflow = 'type = "outflow", p = "U^2 * P0"'
    if kind == "duct":
        return [inflow, outflow, 'type = "wall"', side], "[0, 0]"
    if kind == "pressed":
        drop = f"A * (0.5 + 8 / {reynolds}) * ({signal})"
        return [
            f'type = "outflow", p = "U^2 * (P0 + {drop})"',
            outflow,
            'type = "wall"',
            side,
        ], "[0, 0]"
    if kind == "cavity":
        lid = f'type = "velocity", u = "U * ({signal}) * sin(pi * X / A)^2 * ex"'
        return ['type = "wall"', 'type = "wall"', side, lid], "[0, 0]"
    stirring = "(0.5 * ex + 0.2 * sin(2 * pi * X / A) * sin(pi * Y)^2 * ey)"
    return [None, None, 'type = "wall"', side], f"(1 + 8 / {reynolds}) * ({signal}) * {stirring}"


@dataclass(frozen=True)
class Flow:
    case: str
    is_bounded: bool = False  # Whether its scalar must stay between 0 and 1.
    inflow: float = 0  # Its inlet reaches at least this flow rate.


def random_flow(seed, frame=Frame()):
    draw = random.Random(seed)
    kind = draw.choice(["duct", "duct", "pressed", "cavity", "ring"])
    reynolds = 10 ** draw.choice([-4, -2, -1, 0, 1, 1.5, 2])
    length = draw.choice([1, 2, 3] if kind == "cavity" or reynolds > 5 else [2, 6, 30])
    sides, force = driving(draw, kind, reynolds, draw.choice(SIGNALS))

    strength = 10 ** draw.uniform(0, 4)
    fluid = ""
    match draw.choice(
        ["plain", "plain", "plug", "block", "sponge", "rotation", "buoyancy", "thinning", "layers"]
    ):
        case "plug":
            fluid = f'fluid.drag = "{strength} * U / L * sin(pi * X / A)^2"'
        case "block":
            drag = min(strength, 30 / reynolds)
            fluid = f'fluid.drag = "if(A / 3 < X < 2 * A / 3, {drag} * U / L, 0)"'
        case "sponge":
            force += f" - {strength} * sin(pi * X / A)^4 * u / U"
        case "rotation":
            rate = min(strength, 50)
            # An open end of constant pressure would draw in kinetic energy without bound.
            if kind in ("duct", "pressed") and reynolds > 5:
                rate = min(rate, 2)
                sides = [s + ', dong = "0.1 * U"' if "outflow" in s else s for s in sides]
            force += f" + {rate} * [u.y, -u.x] / U"
        case "buoyancy":
            force += " + 4 * (T / D - T0 + 100) * ey" if kind in ("cavity", "ring") else ""
        case "thinning":
            fluid = 'define.factor = "0.3 + 0.7 / sqrt(1 + (0.3 * L / U * norm(grad(u)))^2)"'
        case "layers":
            fluid = f'define.factor = "if(Y < 0.5, 1, {draw.choice([2, 30])})"'

    diffusivity = 10 ** draw.uniform(-1.3, 2)
    layers = draw.choice(["1", "1", "if(Y < 0.5, 1, 30)"])
    source = draw.choice(
        [
            "0",
            "0",
            f"{strength} * (0.5 - C)",
            f"{strength} * (0.5 - C)^3",
            f"{strength} * max(0.2 - C, 0)",
            "-C / (abs(C) + 0.05)",
            f"({draw.choice(SIGNALS)}) * Y",
        ]
    )
    top = draw.choice(
        ["gradient = 0", 'value = "D * (T0 + 1)"', 'gradient = "20 * D / L * (1 - C)"']
    )
    scalars = ["gradient = 0", "gradient = 0", 'value = "D * T0"', top]
    boundaries = "\n".join(
        f"boundary.{name} = {{ {side}, T = {{ {scalar} }} }}"
        for name, side, scalar in zip(["xmin", "xmax", "ymin", "ymax"], sides, scalars, strict=True)
        if side
    )
    factor = " * factor" if "factor" in fluid else ""
    through = "(integral(dot(u, normal), 'xmin') + integral(dot(u, normal), 'xmax')) / (U * L)"
    case = f"""
solver = "incompressible"
{framed(frame, draw, length, 6)}
{'mesh.periodic = ["x"]' if kind == "ring" else ""}
define.T0 = {frame.scalar_offset}
define.P0 = {frame.pressure_offset}
define.C = "T / D - T0"
fluid.viscosity = "U * L / {reynolds}{factor}"
fluid.force = "U^2 / L * ({force})"
{fluid}
scalar.T.diffusivity = "U * L * {diffusivity} * {layers}"
scalar.T.source = "D * U / L * ({source})"
initial.T = "D * (T0 + sin(pi / 2 * Y)^2 * (1 - 0.5 * sin(pi * Y)^2 * cos(pi * X / A)^2))"
{boundaries}
[monitors]
along = "dot(at(u, here), ex) / U"
across = "dot(at(u, there), ey) / U"
speed = "sqrt(mean(dot(u, u))) / U"
warmth = "mean(C)"
spot = "at(C, there)"
lowest = "minimum(C)"
highest = "maximum(C)"
gain = "{0 if kind == "ring" else through}"
"""
    return Flow(case, is_bounded="Y" not in source, inflow=0.4 if kind == "duct" else 0)


def random_gas(seed, frame=Frame()):
    draw = random.Random(f"gas {seed}")
    signal = draw.choice([*SIGNALS, "sin(300 * S)"])
    mach = draw.choice([0, 0.2, 0.5, -0.3, 1.5])
    strength = 10 ** draw.uniform(0, 3)
    stream = f"U * {mach} * ex"
    state = f'type = "state", rho = "D", u = "{stream}", p = "D * U^2 / 1.4"'
    free, fixed = 'type = "outflow"', 'type = "outflow", p = "D * U^2 / 1.4"'
    ends = [draw.choice([state, free]), draw.choice([state, free, fixed] if mach < 1 else [free])]
    source = draw.choice(
        [
            "",
            f'source.energy = "D * U^3 / L * 0.2 * ({signal}) * sin(pi * X / A)^4"',
            f'source.momentum = "{strength} * U / L * sin(pi * X / A)^4 * rho * ({stream} - u)"',
            f'source.energy = "{strength} * U / L * (rho * U^2 / 1.4 - p)"',
        ]
    )
    case = f"""
solver = "compressible"
{framed(frame, draw, 2, 4)}
gas.viscosity = "{draw.choice([0, 0.003])} * D * U * L"
{source}
initial.rho = "D"
initial.u = "{stream}"
initial.p = "D * U^2 / 1.4 * (1 + 0.05 * sin(pi * X / A)^4 * (1 + 0.5 * cos(pi * Y)))"
boundary = {{ xmin = {{ {ends[0]} }}, xmax = {{ {ends[1]} }}, default.type = "slip" }}
[monitors]
along = "dot(at(u, here), ex) / U - {mach}"
across = "dot(at(u, there), ey) / U"
speed = "sqrt(mean(norm(u / U - {mach} * ex)^2))"
warmth = "mean(p / rho) * 1.4 / U^2 - 1"
spot = "at(p, there) * 1.4 / (D * U^2) - 1"
"""
    return Flow(case)
