"""A case is data, and one that is far beyond real use is refused by the limit that it breaks."""

import csv
import json
from xml.etree import ElementTree

import pytest
from flows import BENT_2D
from program import example
from small import GRID
from systems import toml


def defining(*lines, use="a0"):
    return GRID.replace("mean(f^2)", f"mean({use})") + "[define]\n" + "\n".join(lines) + "\n"


BEYOND = {
    "file": (GRID + "#" * 2**24, "16 MiB"),
    "lists": (GRID + "a = " + "[" * 200 + "]" * 200, "64"),
    "deep lists": (GRID + "a = " + "[" * 10**5 + "]" * 10**5, "nest"),
    "tables": (GRID + "[" + "a." * 10**5 + "a]", "case.toml"),
    "entries": (defining(*(f"a{i} = 1" for i in range(20_000))), "10000"),
    "length": (defining(f'a0 = "{"x + " * 60_000}x"'), "200000"),
    "brackets": (defining(f'a0 = "{"(" * 5000}x{")" * 5000}"'), "200"),
    "signs": (defining(f'a0 = "{"-" * 50_000}x"'), "200"),
    "sum": (defining(f'a0 = "{"f + x * " * 20_000}x"'), "5000"),
    "chain": (defining(*(f'a{i} = "sin(a{i + 1})"' for i in range(9000)), 'a9000 = "x"'), "5000"),
    "derivatives": (defining(f'a0 = "{"ddx(" * 150}exp(sin(x)) / cos(x){")" * 150}"'), "define.a0"),
}


@pytest.mark.parametrize("name", BEYOND)
def test_a_case_beyond_a_limit_is_refused_in_a_few_lines(weft, name):
    case, word = BEYOND[name]
    message = weft.refusal(case)
    assert word in message.replace(",", "")
    assert len(message) < 2000


def test_definitions_that_double_at_each_level_are_shared_and_not_expanded(weft):
    levels = [f'a{i} = "(a{i + 1} + abs(a{i + 1})) / 2"' for i in range(100)]
    found = weft.run(defining(*levels, 'a100 = "f^2"')).last
    assert found == pytest.approx(weft.run(GRID).last)


def test_a_long_series_is_within_the_limits(weft):
    terms = " + ".join(f"sin(t + {k}) / {k}" for k in range(1, 1001))
    assert "No mistakes" in weft("check", weft.write(defining(f'a0 = "{terms}"'))).stdout


@pytest.mark.parametrize("name", ["case.toml", "case.ini", "case.case"])
def test_a_file_without_an_end_is_refused(weft, name):
    (weft.folder / name).symlink_to("/dev/zero")
    assert name in weft("run", name, status=2).stderr


NAMES = ["; #error */ \\", "$(touch made) `touch made`", "<c> & 'd' ]]>", "=1+1", "-fplugin(x)"]
SPLITTERS = ['a "b"', "a,b\nc"]


@pytest.mark.parametrize("case", [BENT_2D, GRID], ids=["mesh", "grid"])
def test_names_stay_text_in_csv_json_and_xml(weft, case):
    for name in SPLITTERS:
        assert "cannot head a column" in weft.refusal(f'{case}{toml(name)} = "mean(x)"')
    case += "".join(f'{toml(name)} = "mean(x)"\n' for name in NAMES)
    case += f"[output]\nfields.extra = {toml(dict.fromkeys(NAMES + SPLITTERS, 'x'))}\n"
    weft("run", weft.write(case), "--output=out")
    folder = weft.folder / "out"

    # A spreadsheet would take a heading that starts with = or - for a formula.
    headings = ["'" * (name[0] in "=-") + name for name in NAMES]
    with (folder / "monitors.csv").open(newline="") as file:
        assert next(csv.reader(file))[-len(NAMES) :] == headings
    assert (
        list(json.loads((folder / "summary.json").read_text())["monitors"])[-len(NAMES) :] == NAMES
    )
    xml = next(path for path in folder.rglob("*") if path.suffix in (".xdmf", ".vtu")).read_bytes()
    if b"<AppendedData" in xml:
        xml = xml.partition(b"<AppendedData")[0] + b"</VTKFile>"
    assert {node.get("Name") for node in ElementTree.fromstring(xml).iter()} >= {*NAMES, *SPLITTERS}
    assert list(weft.folder.rglob("made")) == []


@pytest.mark.parametrize("name", NAMES)
def test_no_name_reaches_a_kernels_source(weft, name):
    case = weft.write(GRID + f'{toml(name)} = "mean(f)"\n# {name}\n')
    assert name not in weft("check", case, "--kernels").stdout.partition("struct")[2]
    for use in (f"[define]\n{toml(name)} = 1", f"[tuning]\n{toml(name)} = {toml(name)}"):
        assert "case.toml" in weft.refusal(GRID + use)


def test_a_field_may_have_the_name_of_a_keyword_or_a_macro(weft):
    expected = weft.run(GRID).last
    for name in ("while", "__LINE__", "WEFT_FUNCTION"):
        renamed = GRID.replace("(f", f"({name}").replace(" f)", f" {name})")
        assert weft.run(renamed.replace("\nf =", f"\n{name} =")).last == expected


@pytest.mark.unsanitized
def test_paths_reach_no_shell(weft):
    folder = weft.folder / '$(touch made); "it\'s" -o x'
    folder.mkdir()
    case = folder / "`touch made`.toml"
    case.write_text(GRID)
    environment = {"WEFT_CACHE": str(folder / "cache"), "TMPDIR": str(folder)}
    weft("run", case, "--output", folder / "out", environment=environment)
    assert (folder / "out/summary.json").exists()
    assert list(weft.folder.rglob("made")) == []


def test_a_boundarys_name_from_a_mesh_is_only_a_name(weft):
    mesh = example("cylinder").with_suffix(".msh").read_text()
    (weft.folder / "cylinder.msh").write_text(mesh.replace("outlet", "*/ #error \\"))
    case = example("cylinder").read_text().replace("boundary.outlet", "boundary.'*/ #error \\'")
    assert weft.run(case, "mesh.order=6", "time.steps=1").summary["status"] == "finished"
