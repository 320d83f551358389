"""Each piece of TOML in the manual runs, and the editors' schema agrees with the program."""

import json
import tomllib

import h5py
import jsonschema
import numpy as np
import pytest
from flows import BENT_2D, BENT_3D, CHANNEL
from manual import PAGES, blocks
from program import ROOT, example
from systems import system, toml, unit_box
from test_bodies import circle, write_prism

GRID = {"grid": unit_box(12, 12), "time": {"step": 1e-6}}
RING = {"grid": unit_box(12, 12, periodic="xy"), "time": {"step": 1e-6}}
FLOW = 'solver = "incompressible"\nfluid.viscosity = 1\ntime.step = 0.01\n'
WALLED = FLOW + 'boundary.default.type = "wall"\n'
CYLINDER = example("cylinder").read_text().replace("order = 7", "order = 6")
STEP = example("forward-step").read_text()
AIR = """
solver = "compressible"
mesh = { min = [0, 0], max = [1, 1], elements = [2, 2], order = 3 }
gas = { constant = 287, viscosity = 1.8e-5 }
initial = { rho = 1.2, p = 1e5 }
boundary.default.type = "slip"
"""

# For each page, the cases that its fragments are put into, in their order.
AROUND = {
    "compressible": [STEP, AIR, STEP, AIR, AIR, AIR],
    "data": [CHANNEL + '[monitors]\nfastest = "maximum(speed)"\n', *[CHANNEL] * 4],
    "equations": [
        system("dt(rho) = -div(m)", "dt(m) = -grad(rho)", **RING),
        system("dt(u) = laplacian(u)", "dt(T) = laplacian(T)", initial={"u": [0, 0]}, **GRID),
        system(**GRID),
    ],
    "expressions": [
        BENT_2D,
        system(grid=unit_box(12, periodic="x"), time={"step": 1e-3}),
        CHANNEL,
        CHANNEL,
        CYLINDER,
    ],
    "feedback": [
        CHANNEL.replace('"wall" }', '"wall", T.flux = 0 }').replace(
            '"profile" }', '"profile", T.value = 0 }'
        )
        + "[scalar.T]\ndiffusivity = 1",
        CHANNEL,
        CHANNEL + '[initial]\nu = "profile"',
    ],
    "incompressible": [
        CHANNEL.replace("[3, 2]", "[6, 2]"),
        FLOW
        + 'mesh = {file = "room.msh", order = 6}\nscalar.c.diffusivity = 1\n'
        + "boundary.default = {type = 'wall', c.value = 0}",
        CHANNEL.replace('"wall" }', '"wall", T.value = 0 }'),
        CHANNEL,
    ],
    "meshes": [
        *[WALLED + "mesh.order = 4\n"] * 2,
        WALLED + "mesh.order = 5\n",
        FLOW + "mesh.order = 5\n",
    ],
    "outputs": [
        CHANNEL,
        CHANNEL.replace('"wall" }', '"wall", T.value = 1 }').replace(
            '"profile" }', '"profile", T.value = 0 }'
        )
        + "[scalar.T]\ndiffusivity = 1",
        CHANNEL,
        BENT_3D.replace("[define]", "[define]\nnu = 0.05").replace("map =", "#"),
        BENT_3D,
    ],
    "pictures": [CYLINDER],
    "running": [CHANNEL.replace("step = 0.02", ""), CHANNEL],
}


def merged(base, changes):
    result = dict(base)
    for key, value in changes.items():
        is_table = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if is_table else value
    return result


def cases_of(page):
    around = iter(AROUND.get(page, []))
    for _, text in blocks(page, "toml"):
        tables = tomllib.loads(text.replace('CHOICE = "VARIANT"', 'transport = "mpi"'))
        yield tables if "solver" in tables else merged(tomllib.loads(next(around)), tables)


# The one that is left out needs a mesh from its commands, with which it runs.
@pytest.mark.parametrize(
    "page", [page for page in sorted(PAGES.keys() - {"cad-tutorial"}) if blocks(page, "toml")]
)
def test_a_pages_cases_run(weft, page, validator):
    for name in ("cylinder", "forward-step"):
        weft("new", name)
    mesh = (weft.folder / "cylinder.msh").read_text()
    (weft.folder / "room.msh").write_text(
        mesh.replace("walls", "floor").replace("cylinder", "roof")
    )
    write_prism(weft.folder / "wing.stl", circle(200, 8), 0, 10)
    (weft.folder / "receivers.csv").write_text("1, 0.5\n")
    np.save(weft.folder / "speed.npy", np.ones((2, 2)))
    (weft.folder / "waveform.csv").write_text("time (ms),flow\n0,1\n300,2\n800,1\n")
    with h5py.File(weft.folder / "planes.h5", "w") as file:
        file["u"], file["time"], file["y"] = np.ones((2, 2)), [0, 99], [-1, 1]
    (weft.folder / "precursor").mkdir()
    (weft.folder / "precursor/probes.csv").write_text(
        "step,time,u.x(2 -1),u.x(2 1),u.y(2 -1),u.y(2 1)\n0,0,1,1,0,0\n9,99,1,1,0,0\n"
    )
    for tables in cases_of(page):
        validator.validate(tables)
        text = "".join(f"{name} = {toml(table)}\n" for name, table in tables.items())
        order = ["mesh.order=6"] * (tables.get("mesh", {}).get("order") == 7)
        if tables.get("time", {}).get("steady"):
            assert weft.run(text, *order).summary["status"] == "finished"
        else:
            assert weft.run(text, "time.steps=1", *order).summary["steps"] == 1


@pytest.fixture(scope="module")
def validator():
    schema = json.loads((ROOT / "docs/weft.schema.json").read_text())
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


def test_the_schema_is_current(weft):
    page = (ROOT / "docs/weft.schema.json").read_text()
    assert page == weft("keys", "--schema").stdout, (
        "run: weft keys --schema > docs/weft.schema.json"
    )


def test_the_schema_accepts_the_examples_and_the_cases_that_use_every_key(validator):
    for path in [*ROOT.glob("examples/*/*.toml"), *ROOT.glob("tests/releases/**/*.toml")]:
        errors = validator.iter_errors(tomllib.loads(path.read_text()))
        assert [error.message for error in errors] == [], path


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("viscosity", "viscosty"),
        ("order = 6", "order = 16"),
        ('"outflow"', '"outlet"'),
        ("[linear]", "[gas]"),
        ("[3, 2]", "true"),
        ('"incompressible"', '"fluid"'),
    ],
)
def test_the_schema_rejects_what_the_program_does(weft, validator, right, wrong):
    case = CHANNEL.replace(right, wrong)
    assert not validator.is_valid(tomllib.loads(case))
    weft.refusal(case)
