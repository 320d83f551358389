"""The Poisson operator of helmholtz.cpp in libCEED, called through its C interface.

It prints the fastest backend's time as JSON. libCEED has no threads, so under mpirun each rank
takes a slab of the box and exchanges nothing, which can only flatter it.
"""

import argparse
import ctypes
import itertools
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Iterator
from ctypes import byref, c_double, c_int, c_ssize_t, c_void_p

BACKENDS = ["xsmm/blocked", "xsmm/serial", "avx/blocked"]
SECONDS_PER_FIGURE = 0.7
HOST, COPY, GAUSS_LOBATTO = 0, 0, 1


class Ceed:
    def __init__(self, library: ctypes.CDLL, backend: str) -> None:
        self.library = library
        self.context = self.make("Init", f"/cpu/self/{backend}".encode())

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, f"Ceed{name}")(*arguments) != 0:
            sys.exit(f"Ceed{name} failed")

    def make(self, name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.call(name, *arguments, byref(made))
        return made

    def constant(self, name: str) -> c_void_p:
        return c_void_p.in_dll(self.library, f"CEED_{name}")

    def address(self, name: str) -> c_void_p:
        return c_void_p(ctypes.addressof(self.constant(name)))

    def vector(self, values: list[float]) -> c_void_p:
        vector = self.make("VectorCreate", self.context, c_ssize_t(len(values)))
        self.call("VectorSetArray", vector, HOST, COPY, (c_double * len(values))(*values))
        return vector

    def dot(self, values: list[float], vector: c_void_p) -> float:
        array = ctypes.POINTER(c_double)()
        self.call("VectorGetArrayRead", vector, HOST, byref(array))
        product = math.fsum(value * array[i] for i, value in enumerate(values))
        self.call("VectorRestoreArrayRead", vector, byref(array))
        return product

    def operator(self, function: str, **fields: tuple[c_void_p, c_void_p, c_void_p]) -> c_void_p:
        """Each field is a restriction, a basis and a vector."""
        pointwise = self.make("QFunctionCreateInteriorByName", self.context, function.encode())
        operator = self.make("OperatorCreate", self.context, pointwise, None, None)
        for name, field in fields.items():
            self.call("OperatorSetField", operator, name.encode(), *field)
        return operator

    def apply(self, operator: c_void_p, vector: c_void_p, result: c_void_p) -> None:
        immediate = self.constant("REQUEST_IMMEDIATE")
        self.call("OperatorApply", operator, vector, result, immediate)


def positions(shape: str, axes: list[list[float]]) -> Iterator[tuple[float, float, float]]:
    """With x fastest, deformed as by `weft bench`."""
    shift = math.sin if shape == "curved" else float
    for z, y, x in itertools.product(*reversed(axes)):
        yield x + 0.1 * shift(y), y + 0.1 * shift(z), z + 0.1 * shift(x)


def measure(ceed: Ceed, shape: str, order: int, cells: list[range]) -> dict[str, float]:
    side = order + 1
    rule = (c_double * side)()
    ceed.call("LobattoQuadrature", side, rule, None)
    axes = [[i + (1 + r) / 2 for i in axis for r in rule[:order]] + [axis.stop] for axis in cells]
    nx, ny, _ = map(len, axes)
    points = list(positions(shape, axes))
    table = [
        ((c * order + k) * ny + b * order + j) * nx + a * order + i
        for c, b, a in itertools.product(*(range(len(axis)) for axis in reversed(cells)))
        for k, j, i in itertools.product(range(side), repeat=3)
    ]
    elements, count = len(table) // side**3, len(points)

    def field(components: int) -> tuple[c_void_p, c_void_p, c_void_p]:
        sizes = elements, side**3, components, count, c_ssize_t(components * count)
        nodes = (c_int * len(table))(*table)
        rules = 3, components, side, side, GAUSS_LOBATTO
        return (
            ceed.make("ElemRestrictionCreate", ceed.context, *sizes, HOST, COPY, nodes),
            ceed.make("BasisCreateTensorH1Lagrange", ceed.context, *rules),
            ceed.constant("VECTOR_ACTIVE"),
        )

    sizes = elements, side**3, 6, c_ssize_t(6 * len(table)), ceed.address("STRIDES_BACKEND")
    stored = (
        ceed.make("ElemRestrictionCreateStrided", ceed.context, *sizes),
        ceed.constant("BASIS_NONE"),
    )
    geometry = ceed.make("VectorCreate", ceed.context, c_ssize_t(6 * len(table)))
    place, scalar = field(3), field(1)
    weights = ceed.constant("ELEMRESTRICTION_NONE"), place[1], ceed.constant("VECTOR_NONE")
    build = ceed.operator("Poisson3DBuild", dx=place, weights=weights, qdata=(*stored, place[2]))
    ceed.apply(build, ceed.vector([point[a] for a in range(3) for point in points]), geometry)

    poisson = ceed.operator("Poisson3DApply", du=scalar, qdata=(*stored, geometry), dv=scalar)
    values = [math.sin(x + y * z / 8) for x, y, z in points]
    u, result = ceed.vector(values), ceed.vector(values)
    times: list[float] = []
    while sum(times[1:]) < SECONDS_PER_FIGURE:
        start = time.perf_counter()
        ceed.apply(poisson, u, result)
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times), "energy": ceed.dot(values, result)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="libceed.so")
    parser.add_argument("shape", choices=["affine", "curved"])
    parser.add_argument("order", type=int)
    parser.add_argument("side", type=int, help="elements along each axis")
    run = parser.parse_args()
    rank = int(os.environ.get("OMPI_COMM_WORLD_RANK", "0"))
    ranks = int(os.environ.get("OMPI_COMM_WORLD_SIZE", "1"))
    slab = range(run.side * rank // ranks, run.side * (rank + 1) // ranks)
    library = ctypes.CDLL(run.library)
    results = {
        name: measure(Ceed(library, name), run.shape, run.order, [*[range(run.side)] * 2, slab])
        for name in BACKENDS
    }
    best = min(results, key=lambda name: results[name]["seconds"])
    sys.stdout.write(json.dumps({**results[best], "variant": best}) + "\n")


if __name__ == "__main__":
    main()
