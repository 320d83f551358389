"""Builds cases for the equations solver, and reads the fields that they write."""

import json

import h5py
import numpy as np
import pytest


def toml(value):
    if isinstance(value, dict):
        pairs = (f"{toml(key)} = {toml(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def system(*equations, grid, **tables):
    """Unless told otherwise, it writes nothing between its first step and its last, where a time
    tile would have to end, and no fields."""
    output = {"monitors": {"every_steps": 10**9}, "fields": False, "checkpoint": False}
    tables = {
        "solver": "equations",
        "equations": list(equations),
        "grid": grid,
        **tables,
        "output": output | tables.get("output", {}),
    }
    return "".join(f"{name} = {toml(table)}\n" for name, table in tables.items())


def alike(names, value):
    return dict.fromkeys(names, value)


def each_accuracy(*quick):
    return pytest.mark.parametrize(
        "accuracy",
        [pytest.param(n, marks=[] if n in quick else pytest.mark.slow) for n in (2, 4, 6, 8)],
    )


def unit_box(*points, periodic="", accuracy=2):
    return {
        "min": [0] * len(points),
        "max": [1] * len(points),
        "points": list(points),
        "periodic": list(periodic),
        "accuracy": accuracy,
    }


WITH_FIELDS = {"fields": {"every_steps": 10**9}}


def fields(result):
    """Each field of the last snapshot, indexed by z, y, x and component, as far as it has them."""
    with h5py.File(max((result.folder / "fields").glob("*.h5"))) as file:
        return {name: np.squeeze(item) for name, item in file.items() if name not in set("txyz")}


def bits(result):
    arrays = fields(result)
    assert arrays
    assert all(np.isfinite(array).all() and array.any() for array in arrays.values())
    return {name: array.tobytes() for name, array in arrays.items()}


def order(coarse_error, fine_error):
    assert fine_error > 1e-13, "round-off would corrupt the slope"
    return np.log2(coarse_error / fine_error)
