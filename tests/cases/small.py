"""A small case for each solver, for the tests of what all of them promise."""

from flows import BENT_2D
from program import ROOT, example

GRID = """
solver = "equations"
equations = ["dt(f) = 0.01 * laplacian(f) - advect([1, 0.5], f)"]
[grid]
min = [0, 0]
max = [1, 1]
points = [24, 20]
periodic = ["x", "y"]
[initial]
f = "sin(2 * pi * x) * cos(2 * pi * y)"
[time]
steps = 10
step = 0.005
[monitors]
variance = "mean(f^2)"
"""

UNIVERSE = (ROOT / "examples/universe/universe.ini").read_text().replace("= 64", "= 16")

FILES = {
    "incompressible": ("case.toml", BENT_2D),
    "compressible": ("case.toml", example("sod").read_text()),
    "equations": ("case.toml", GRID),
    "cosmology": ("case.ini", UNIVERSE),
}
SOLVERS = list(FILES)


def small_case(weft, solver):
    name, text = FILES[solver]
    path = weft.folder / name
    path.write_text(text)
    return path
