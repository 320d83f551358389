"""Files as editors, spreadsheets and word processors save them, and as other locales read them."""

import shutil
import subprocess

import pytest
from flows import CHANNEL
from program import example
from small import GRID, UNIVERSE
from test_cosmology_input import table
from test_neko_cases import OLD

HARMLESS = {
    "byte-order mark": lambda text: ("\ufeff" + text).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "CR and a mark": lambda text: ("\ufeff" + text).replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace("\n", "\n\t").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
# Each of these may instead be refused, by a message that has the word.
PASTED = {
    "minus": lambda text: text.replace("-0", "\u22120").replace("-1", "\u22121").encode(),
    "space": lambda text: text.replace(" ", "\u00a0").encode(),
}

PROBED = GRID.replace("[0, 0]", "[-1, -1]") + '[probes]\nfile = "points.csv"\n'
WITH_DATA = GRID + 'from_table = "mean(t1 * f)"\n[data.t1]\nfile = "values.csv"\n'
WITH_DATA += "min = [0, 0]\nmax = [1, 1]\n"
WITH_TABLE = UNIVERSE.replace("= 100", "= 49") + "Tk file = tk.dat\n"
MESH = example("cylinder").with_suffix(".msh")

# The file under test and its text, then the case that reads it.
KINDS = {
    "TOML": ("case.toml", GRID.replace("[0, 0]", "[-1, -0.5]"), "case.toml", None),
    "Neko": ("flow.case", OLD.replace('"value": 0}', '"value": -1}'), "flow.case", None),
    "settings": ("case.ini", UNIVERSE, "case.ini", None),
    "transfer": ("tk.dat", table("synchronous"), "case.ini", WITH_TABLE),
    "data": ("values.csv", "1, -0.5, 2e-1\n3, 4, -1\n", "case.toml", WITH_DATA),
    "probes": ("points.csv", "x, y\n-0.25, 0.5\n2e-1, -1\n", "case.toml", PROBED),
    "Gmsh": ("cylinder.msh", MESH.read_text(), "case.toml", example("cylinder").read_text()),
}


class Reader:
    """Runs a case on one file, whose bytes are the test's to choose."""

    def __init__(self, weft, kind):
        self.weft = weft
        self.name, self.text, self.case, case_text = KINDS[kind]
        self.settings = ["--set=mesh.order=6"] if kind == "Gmsh" else []
        if kind == "Neko":
            weft("mesh", "convert", weft.write(CHANNEL), "channel.nmsh")
        if case_text:
            (weft.folder / self.case).write_text(case_text)

    def __call__(self, data, **how):
        """The run's tables, or else its message."""
        (self.weft.folder / self.name).write_bytes(data)
        out = self.weft.folder / "out"
        shutil.rmtree(out, ignore_errors=True)
        options = ["--output=out", "--threads=1", "--set=time.steps=2", *self.settings]
        process = self.weft("run", self.case, *options, status=(0, 2), **how)
        files = [*out.glob("*.csv"), *out.glob("*.dat")]
        return process.stderr if process.returncode else {p.name: p.read_text() for p in files}


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_gives_the_clean_result_or_a_message_that_names_the_cause(weft, kind):
    read = Reader(weft, kind)
    clean = read(read.text.encode())
    assert "monitors.csv" in clean
    assert {
        name: found for name, save in HARMLESS.items() if (found := read(save(read.text))) != clean
    } == {}
    for word, paste in PASTED.items():
        found = read(paste(read.text))
        assert found == clean or (read.name in found and word in found), found


@pytest.mark.parametrize("kind", ["TOML", "settings", "transfer", "data", "probes"])
def test_another_encoding_does_no_harm_in_a_comment(weft, kind):
    read = Reader(weft, kind)
    assert read(f"# température\n{read.text}".encode("cp1252")) == read(read.text.encode())


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("TOML", 'été = "mean(f)"'),
        ("TOML", '"été" = "mean(f)"'),
        ("TOML", 'summer = "été"'),
        ("settings", "output path = été/"),
    ],
)
def test_another_encoding_is_named_in_a_name_or_a_value(weft, kind, line):
    read = Reader(weft, kind)
    message = read(f"{read.text}{line}\n".encode("cp1252"))
    assert f"{read.name}:{len(read.text.splitlines()) + 1}:" in message
    assert "save the file as UTF-8" in message


@pytest.mark.parametrize("kind", ["settings", "transfer", "data", "probes", "Gmsh"])
def test_fortrans_exponents_are_read(weft, kind):
    read = Reader(weft, kind)
    text = read.text.replace(" 0.41 ", " 41e-2 ")
    assert "e-" in text
    assert read(text.replace("e-", "D-").encode()) == read(text.encode())


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_locale_with_decimal_commas_changes_nothing(weft, kind, german):
    read = Reader(weft, kind)
    assert read(read.text.encode(), environment=german) == read(read.text.encode())


@pytest.mark.parametrize(
    ("typed", "word"), [("0,005", "decimal"), ("5d-3", "exponent"), ("\u201c0.005\u201d", "quot")]
)
def test_a_number_that_toml_forbids_gets_its_fix(weft, typed, word):
    assert word in weft.refusal(GRID.replace("0.005", typed))


def test_accents_and_spaces_in_names_and_paths(weft):
    folder = weft.folder / "étude n° 2"
    folder.mkdir()
    (folder / "maillage été.msh").write_text(MESH.read_text().replace("inlet", "entrée d'air"))
    text = example("cylinder").read_text().replace("cylinder.msh", "maillage été.msh")
    case = folder / "écoulement lent.toml"
    case.write_text(text.replace("boundary.inlet", 'boundary."entrée d\'air"'))
    settings = ["mesh.order=6", "time.steps=2"]
    found = weft.run(case, *settings, 'monitors."traînée totale"=drag').last
    assert found["traînée totale"] == weft.run(example("cylinder"), *settings).last["drag"]
