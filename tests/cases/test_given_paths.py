"""Where a path from --set is looked for."""

import shutil
import tomllib

import pytest
from flows import CHANNEL
from test_neko_versions import flow, save

CASE = """
solver = "incompressible"
[mesh]
file = "none.nmsh"
order = 6
[fluid]
viscosity = 0.5
[boundary]
default = { type = "wall" }
[time]
steps = 1
step = 0.01
"""


@pytest.fixture
def cases(weft):
    """A folder with a case of weft's, one of Neko's, and their mesh."""
    folder = weft.folder / "cases"
    folder.mkdir()
    weft("mesh", "convert", weft.write(CHANNEL), "cases/row.nmsh")
    (folder / "still.toml").write_text(CASE)
    save(weft, flow()).rename(folder / "flow.case")
    return folder


def converted_mesh(weft, path, **how):
    process = weft("convert", "cases/flow.case", f"--set=mesh.file={path}", **how)
    return process.stderr or tomllib.loads(process.stdout)["mesh"]["file"]


def test_a_path_starts_in_the_current_folder_or_else_in_the_case_s(weft, cases):
    assert converted_mesh(weft, "cases/row.nmsh") == str(cases / "row.nmsh")
    assert converted_mesh(weft, "row.nmsh") == str(cases / "row.nmsh")
    shutil.copy(cases / "row.nmsh", weft.folder)
    assert converted_mesh(weft, "row.nmsh") == str(weft.folder / "row.nmsh")

    weft(
        "mesh",
        "convert",
        "--overwrite",
        weft.write(CHANNEL.replace("[3, 2]", "[2, 2]")),
        "row.nmsh",
    )
    message = converted_mesh(weft, "row.nmsh", status=2)
    assert f"write ./row.nmsh for the one, or {cases}/row.nmsh for the other" in message
    assert converted_mesh(weft, "./row.nmsh") == str(weft.folder / "row.nmsh")


@pytest.mark.slow
def test_a_restart_finds_it_again(weft, cases):
    (cases / "f.csv").write_text("1,2\n3,4\n")
    table = "data.f={file='f.csv', min=[0, 0], max=[1, 1]}"
    first = weft.run(cases / "still.toml", "mesh.file=row.nmsh", table)
    second = weft.run(cases / "still.toml", "time.steps=2", restart=first, ranks=2)
    assert second.summary["steps"] == 2


@pytest.mark.parametrize("key", ["mesh.file", "data.f.file", "probes.file", "initial.from"])
def test_the_message_says_where_it_looked(weft, cases, key):
    settings = ["--set=mesh.file=row.nmsh", f"--set={key}=gone.h5", "--output=out"]
    message = weft("run", "cases/still.toml", *settings, status=2).stderr
    assert f"no file gone.h5 in the current folder, {weft.folder}, nor in the case's" in message
