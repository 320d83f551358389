"""Runs Nek5000's old cases, whose parameters are in the .rea file, and its axisymmetric meshes."""

import json
import tomllib

import numpy as np
import pytest
from nek import sides, strip, write_rea
from pytest import approx

# The density, the viscosity's inverse, the steps, and the volume that passes in one radian.
PIPE = {1: 2, 2: -0.25, 11: 60, 12: -0.05, 27: 2, 54: 1, 55: 0.25}


def pipe(folder, on="", parameters=PIPE, heat=None, usr=""):
    (folder / "a.usr").write_text(f"      subroutine userbc\n{usr}\n      end\n")
    switches = f"IFFLOW IFTRAN IFAXIS {on}"
    blocks = sides(2, "A", "W"), heat
    return write_rea(folder / "a.rea", strip(2), *blocks, parameters=parameters, on=switches)


def converted(weft, path):
    return tomllib.loads(weft("convert", path, "--set=mesh.order=4").stdout)


@pytest.mark.slow
def test_an_axisymmetric_pipe(weft, tmp_path):
    monitors = 'monitors={force="driving_force", volume="integral(1)"}'
    result = weft.run(pipe(tmp_path), "mesh.order=4", 'exact.u=["1 - y^2", 0]', monitors)
    assert result.error("u") < 1e-6
    assert [result.last["force"], result.last["volume"]] == approx([8, np.pi], rel=1e-5)


def test_mesh_info_tells_of_the_axis(weft, tmp_path):
    assert json.loads(weft("mesh", "info", "--json", pipe(tmp_path)).stdout)["axisymmetric"]


@pytest.mark.slow
def test_the_mesh_alone_is_axisymmetric_too(weft, tmp_path):
    pipe(tmp_path)
    text = """solver = "incompressible"
    mesh = { file = "a.rea", order = 2 }
    fluid.viscosity = 1
    boundary.W.type = "wall"
    time.end = 1
    """
    assert "axisymmetric: x runs along the axis" in weft("check", weft.write(text)).stdout


def test_the_temperature_may_be_the_swirl(weft, tmp_path):
    parameters = PIPE | {7: 1, 8: 2, 101: 1, 103: 0.05}
    path = pipe(tmp_path, "IFHEAT IFAZIV", parameters, sides(2, "A", "t"), "      temp = 3")
    toml = converted(weft, path)
    assert toml["boundary"] == {"W": {"type": "velocity", "u": [0, 0, 3]}}
    assert "scalar" not in toml
    assert toml["fluid"]["flow_rate"] == {"axis": "x", "volume": approx(np.pi / 2)}
    assert toml["filter"] == {"rate": 1, "modes": 2}


def test_passive_scalars_and_a_variable_step(weft, tmp_path):
    parameters = PIPE | {7: 1, 8: -5, 10: 3, 12: 0.1, 23: 1, 26: 0.4}
    toml = converted(weft, pipe(tmp_path, "IFHEAT", parameters, sides(2, "A", ([7], "T"))))
    assert toml["scalar"] == {
        "T": {"diffusivity": 0.2},
        "s01": {"diffusivity": 0.25, "capacity": 2},
    }
    assert toml["boundary"]["W"]["T"] == {"value": 7}
    assert toml["time"] == {"end": 3, "scheme": "bdf2", "cfl": 0.4, "max_step": 0.1}


@pytest.mark.parametrize(
    ("switch", "message"),
    [("IFMVBD", "lacks moving meshes"), ("IFKEPS", "lacks RANS"), ("IFNEW", "unknown switch")],
)
def test_switches_that_weft_lacks(weft, tmp_path, switch, message):
    assert message in weft("convert", pipe(tmp_path, switch), status=2).stderr
