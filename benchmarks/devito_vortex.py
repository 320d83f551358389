"""cases/inviscid-vortex.toml in Devito, in double precision. It is run like devito_heat.py.

The halos hold the uniform stream, which is all that reaches the periodic sides in this time. So
Devito copies no halos, which can only flatter it.
"""

import argparse
import contextlib
import itertools
import json
import math
import sys
from collections.abc import Iterator
from typing import Any

import devito
import numpy as np
from codepy import CompileError

GAMMA = 1.4

Setting = dict[str, Any]  # Whether primitives are stored, the operators' options, and block sizes.
State = list[Any]  # Density, the two momenta and energy.


def primitives(state: State) -> list[Any]:
    density, mx, my, energy = state
    u, v = mx / density, my / density
    return [u, v, (GAMMA - 1) * (energy - (mx * u + my * v) / 2)]


def vortex(x: Any, y: Any) -> State:
    swirl = 5 / (2 * math.pi) * np.exp((1 - x**2 - y**2) / 2)
    density = (1 - (GAMMA - 1) / (2 * GAMMA) * swirl**2) ** (1 / (GAMMA - 1))
    u, v = 1 - swirl * y, 1 + swirl * x
    energy = density**GAMMA / (GAMMA - 1) + density * (u * u + v * v) / 2
    return [density, density * u, density * v, energy]


class Vortex:
    """The classical Runge-Kutta method, in the form that moves the least memory."""

    def __init__(self, run: argparse.Namespace, stores: bool, options: dict[str, Any]) -> None:
        self.run, self.stores = run, stores
        extent = tuple(20 - 20 / points for points in run.points)
        self.grid = devito.Grid(shape=tuple(run.points), extent=extent, dtype=np.float64)
        stream = vortex(1e3, 1e3)
        self.state, a, b, c = (self.functions(name, stream) for name in "qabc")
        self.stored = self.functions("w", primitives(stream))
        self.x, y = (np.linspace(-10, 10, points, endpoint=False) for points in run.points)
        for field, values in zip(self.state, vortex(self.x[:, None], y), strict=True):
            field.data[:] = values

        last = [(p + 2 * q + r - s) / 3 for s, p, q, r in zip(self.state, a, b, c, strict=True)]
        self.stages = [
            devito.Operator(equations, subs=self.grid.spacing_map, opt=("advanced", dict(options)))
            for equations in (
                self.stage(a, self.state, run.step / 2, self.state),
                self.stage(b, self.state, run.step / 2, a),
                self.stage(c, self.state, run.step, b),
                self.stage(self.state, last, run.step / 6, c),
            )
        ]

    def functions(self, name: str, values: list[Any]) -> list[Any]:
        made = []
        for number, value in enumerate(values):
            made.append(devito.Function(name=f"{name}{number}", grid=self.grid, space_order=4))
            made[-1].data_with_halo[:] = value
        return made

    def stage(self, result: State, start: State, step: float, state: State) -> list[Any]:
        stores = list(map(devito.Eq, self.stored, primitives(state))) if self.stores else []
        u, v, p = self.stored if self.stores else primitives(state)
        _, mx, my, energy = state
        along_x = [mx, mx * u + p, my * u, (energy + p) * u]
        along_y = [my, mx * v, my * v + p, (energy + p) * v]
        return stores + [
            devito.Eq(new, old - step * (f.dx + g.dy))
            for new, old, f, g in zip(result, start, along_x, along_y, strict=True)
        ]

    def seconds(self, block: list[int], steps: int) -> float:
        """By Devito's own timers, which leave out compiling and Python."""
        total = 0.0
        for operator in self.stages * steps:
            names = [p.name for p in operator.parameters if p.name.endswith("_blk0_size")]
            sizes = {name: block["xy".index(name[0])] for name in names}
            total += sum(entry.time for entry in operator.apply(**sizes).values())
        return total

    def result(self) -> float:
        moment = ((1 - self.state[0].data) * self.x[:, None]).sum()
        return float(moment * 400 / math.prod(self.run.points))


def trials(run: argparse.Namespace) -> Iterator[tuple[float, Setting]]:
    blocks = [[x, min(y, run.points[1])] for x, y in itertools.product((16, 64), (256, 2048))]
    for stores, is_blocked in itertools.product((True, False), repeat=2):
        options = {"openmp": True, "blockinner": is_blocked, "blockrelax": is_blocked}
        problem = Vortex(run, stores, options)
        # With some options Devito writes OpenMP that gcc refuses.
        with contextlib.suppress(CompileError):
            for block in blocks if is_blocked else blocks[-1:]:
                seconds = min(problem.seconds(block, 1) for _ in range(2))
                yield seconds, {"stores": stores, "options": options, "block": block}


def measure(run: argparse.Namespace, setting: Setting) -> dict[str, float]:
    problem = Vortex(run, setting["stores"], setting["options"])
    return {"seconds": problem.seconds(setting["block"], run.steps), "result": problem.result()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("accuracy", type=int, choices=[4])
    parser.add_argument("steps", type=int)
    parser.add_argument("step", type=float)
    parser.add_argument("points", type=int, nargs=2)
    parser.add_argument("--setting", type=json.loads)
    run = parser.parse_args()
    devito.configuration["log-level"] = "ERROR"
    if run.setting:
        json.dump(measure(run, run.setting), sys.stdout)
    else:
        json.dump(min(trials(run), key=lambda trial: trial[0])[1], sys.stdout)


if __name__ == "__main__":
    main()
