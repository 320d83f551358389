"""The commands, the files that a run leaves, and how it fails."""

import json
import math
import re
from xml.etree import ElementTree

import pytest
from flows import BENT_2D, BENT_3D, CHANNEL
from program import ROOT, example
from pytest import approx


@pytest.mark.parametrize("case", [BENT_2D, BENT_3D], ids=["2D", "3D"])
def test_fields_form_a_time_series_with_a_picture(weft, case):
    folder = weft.run(case, "output.fields={every=0.02}").folder
    entries = list(ElementTree.parse(folder / "fields.pvd").iter("DataSet"))
    assert [float(entry.get("timestep")) for entry in entries] == approx([0, 0.02, 0.04, 0.05])
    assert all((folder / entry.get("file")).is_file() for entry in entries)
    assert (folder / "fields.png").read_bytes().startswith(b"\x89PNG")


def test_divergence_stops_the_run_and_keeps_a_good_checkpoint(weft):
    settings = ["define.nu=1e-3", "time.step=0.5", "time.end=500"]
    result = weft.run(CHANNEL, *settings, "output.checkpoint={every_steps=1}", status=3)
    assert result.summary["status"] == "diverged"
    assert result.summary["steps"] < 30
    assert "near (" in result.stderr
    assert "CFL" in result.stderr
    assert any((result.folder / "checkpoints").iterdir())


def test_no_compiler(weft):
    environment = {"WEFT_CXX": "no-such-compiler", "WEFT_CACHE": str(weft.folder / "empty")}
    message = weft.refusal(CHANNEL, environment=environment)
    assert "compiler" in message
    assert "WEFT_CXX" in message


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("viscosity", "viscosty", ["case.toml:12:", "fluid.viscosty", "'viscosity'"]),
        ('default = { type = "wall" }', "", ["'ymin' has no condition"]),
        ("xmax =", "xmxa =", ["case.toml:15:", "'xmax'"]),
        ('u = "profile" }', "u = 1 }", ["case.toml:14:", "boundary.xmin.u", "vector"]),
        ('"1 - y^2"', '"1 / y"', ["boundary.xmin.u", "finite"]),
        ("[3, 2]", "[300000, 200000]", ["mesh.elements", "memory"]),
    ],
)
def test_a_mistake_is_explained_by_run_and_by_check(weft, right, wrong, words):
    message = weft.refusal(CHANNEL.replace(right, wrong))
    assert [word for word in words if word not in message] == []
    assert weft("check", weft.folder / "case.toml", status=2).stderr == message


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ('"1 / Re"', '"1 / re"', ["viscosity", "Re"]),
        ('"1 / Re"', '"1 / (Re"', ["viscosity"]),
        ('"1 / Re"', "-0.025", ["viscosity"]),
        ("Re = 40", 'Re = "2 * wake.x"', ["Re", "wake"]),
        ("u = [1, 0]", "u = [1, 0, 0]", ["initial"]),
        ("u = [1, 0]", 'u = ["sqrt(x)", 0]', ["initial"]),
        ("[boundary.default]", "[boundary.left]", ["left", "xmin"]),
        ("elements = [3, 4]", "elements = [3, 0]", ["elements"]),
        ("step = 0.003", "step = 0", ["step"]),
    ],
)
def test_a_mistake_is_named_with_its_line(weft, right, wrong, words):
    message = weft.refusal(example("kovasznay").read_text().replace(right, wrong))
    assert re.search(r"case\.toml:\d+:", message)
    assert [word for word in words if word not in message] == []


def test_a_mesh_that_was_cut_short_is_refused(weft):
    whole = example("cylinder").with_suffix(".msh").read_bytes()
    (weft.folder / "cut.msh").write_bytes(whole[:-2000])
    assert "cut.msh" in weft.refusal(example("cylinder").read_text(), "mesh.file=cut.msh")


def test_a_mistake_is_reported_once_on_several_ranks(weft):
    message = weft.refusal(CHANNEL, "fluid.viscosity=-1", ranks=2)
    assert message.count("fix:") == 1


def test_check_describes_a_case_and_writes_nothing(weft):
    case = weft.write(CHANNEL)
    report = weft("check", case).stdout
    assert "6 elements of order 6, 294 points" in report
    assert "boundary xmax: outflow" in report
    assert list(weft.folder.iterdir()) == [case]


def test_an_earlier_run_is_replaced_only_on_request(weft):
    command = ["run", weft.write(BENT_2D), "--threads=1"]
    weft(*command)
    assert "--overwrite" in weft(*command, status=2).stderr
    weft(*command, "--overwrite", "--set=time.steps=2")
    assert json.loads((weft.folder / "case.out/summary.json").read_text())["steps"] == 2


def test_new_copies_an_example_and_overwrites_nothing(weft):
    weft("new", "cylinder")
    for file in example("cylinder").parent.glob("cylinder.*"):
        assert (weft.folder / file.name).read_bytes() == file.read_bytes()
    (weft.folder / "cylinder.toml").write_text("mine")
    weft("new", "cylinder", status=2)
    assert (weft.folder / "cylinder.toml").read_text() == "mine"


def test_info_names_the_devices_and_the_cache(weft):
    report = weft("info", environment={"WEFT_CACHE": str(weft.folder)}).stdout
    assert "cpu" in report
    assert str(weft.folder) in report


def test_mesh_info_measures_a_curved_mesh(weft):
    mesh = json.loads(
        weft("mesh", "info", "--json", example("cylinder").with_suffix(".msh")).stdout
    )
    assert mesh["volume"] == approx(2.2 * 0.41 - math.pi * 0.05**2, rel=1e-8)
    assert mesh["smallest_jacobian"] > 0
    lengths = {name: boundary["area"] for name, boundary in mesh["boundaries"].items()}
    assert lengths == approx(
        {"inlet": 0.41, "outlet": 0.41, "walls": 4.4, "cylinder": math.pi / 10}
    )


def test_the_page_of_keys_is_current(weft):
    page = (ROOT / "docs/keys.md").read_text()
    assert page == weft("keys").stdout, "run: weft keys > docs/keys.md"
