"""The commands and scripts in the manual and in --help work, each page's in its own order."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import test_nek5000_cases
from flows import BENT_3D, CHANNEL
from manual import PAGES, blocks, run_script
from nek import sides, square, strip, write_re2, write_rea
from program import ROOT
from pytest import approx
from small import UNIVERSE
from test_neko_cases import OLD

CYLINDER = "weft new cylinder; weft run cylinder.toml"
PLAIN_RUN = "weft run case.toml"


def neko_cases(weft):
    weft("mesh", "convert", weft.write(CHANNEL), "channel.nmsh")
    (weft.folder / "cylinder.case").write_text(OLD)
    weft.write(
        BENT_3D.replace('["z"]', '["x", "y", "z"]').partition("map =")[0]
        + "[fluid]\nviscosity = 1\n[time]\nsteps = 1\nstep = 1"
    )
    weft("mesh", "convert", "case.toml", "box.nmsh")
    (weft.folder / "tgv.case").write_text(
        """{"case": {"mesh_file": "box.nmsh", "end_time": 1, "timestep": 0.01,
                     "numerics": {"polynomial_order": 4, "time_order": 3},
                     "fluid": {"Re": 10, "initial_condition": {"type": "user"}}}}"""
    )


def nek_cases(weft):
    test_nek5000_cases.case(weft.folder, test_nek5000_cases.CHANNEL, blocks=[sides(3, "W", "W")])
    for ending in ".par", ".re2":
        (weft.folder / f"a{ending}").rename(weft.folder / f"pipe{ending}")
    for name, code in ("old", "W"), ("kov", "v"):
        walls = sides(2, code, code, code, code)
        parameters = {1: 1, 2: -40, 11: 2, 12: -0.001}
        write_rea(
            weft.folder / f"{name}.rea", strip(2), walls, parameters=parameters, on="IFFLOW IFTRAN"
        )


def wing(weft):
    weft.write(CHANNEL.replace("[3, 2]", "[64, 32]"))
    weft("mesh", "convert", "case.toml", "wing.nmsh")
    case = re.sub(r"min = \[.*\nmax = .*\nelements = .*", 'file = "wing.nmsh"', CHANNEL)
    case = case.replace("step = 0.02", "step = 1e-4")  # That of the coarse mesh is far too long.
    case += "[tuning]\nmeasure = false\n"  # Filling the cache with candidates has its own test.
    (weft.folder / "wing.toml").write_text(case.replace("xmin", "1").replace("xmax", "2"))
    (weft.folder / "weft-cache").symlink_to(os.environ.get("WEFT_CACHE", weft.folder))


def meshes(weft):
    write_re2(weft.folder / "hemi.re2", [square(0, 0)], [(1, s, [], "W") for s in range(1, 5)])
    weft.write(CHANNEL)


def probed_run(weft):
    weft.write(CHANNEL + "[probes]\npoints = [[1, 0], [2, 0]]\n")
    return PLAIN_RUN


def universe_with(more, script):
    def prepare(weft):
        (weft.folder / "universe.ini").write_text(UNIVERSE + more)
        return script

    return prepare


def own_case(page, name, script=None):
    def prepare(weft):
        (weft.folder / name).write_text(blocks(page, "toml")[0][1])
        return script

    return prepare


# Each makes the files that a page takes for granted, and may return commands to run first.
PREPARE = {
    "cad-tutorial": own_case("cad-tutorial", "vessel.toml"),
    "clusters": wing,
    "cosmology-output": universe_with(
        "hibernation redshifts = 1\n",
        """sed -i 's/phi, Gadget2/phi, B/' universe.ini
           weft run universe.ini --output output; cp output/snapshot*.h5 .""",
    ),
    "equations": own_case("equations", "case.toml", PLAIN_RUN),
    "equations-tutorial": own_case("equations-tutorial", "plate.toml"),
    "from-nek": nek_cases,
    "from-neko": neko_cases,
    "light-cones": universe_with(
        blocks("light-cones", "ini")[0][1],
        "weft run universe.ini; cp $(ls */*phi.fits | head -n 1) lightcone_0117_phi.fits",
    ),
    "meshes": meshes,
    "outputs": probed_run,
    "pictures": lambda _: CYLINDER,
    "running": lambda _: CYLINDER,
}
PYTHON = "import h5py, healpy, numpy, matplotlib.pyplot as plt; points = 2\n"
MISTAKES = ["alpha=97 mm/s"]


def calls_weft(script):
    return re.search(r"(^|srun |-n \d+ )weft ", script, re.MULTILINE)


def steps_of(page):
    for language, text in blocks(page, "sh", "python"):
        if language == "python":
            yield shlex.join([sys.executable, "-c", PYTHON + text])
        elif calls_weft(text) or re.search("^gmsh ", text, re.MULTILINE):
            yield text


def follow(weft, page, short):
    """Returns all that is printed."""
    first = PREPARE.get(page, lambda _: None)(weft)
    printed = ""
    for script in [first or ":", *steps_of(page)]:
        process = run_script(script, weft.folder, short)
        status = 2 if any(mistake in script for mistake in MISTAKES) else 0
        assert process.returncode == status, script + process.stdout
        printed += process.stdout
    return printed


def slow_if(is_slow, *values):
    return pytest.param(*values, marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize(
    "page",
    [
        slow_if(page in ("bench", "cad-tutorial"), page)
        for page in sorted(PAGES)
        if any(steps_of(page))
    ],
)
def test_a_pages_commands_run(weft, page):
    follow(weft, page, short=True)


@pytest.mark.parametrize(
    ("page", "tolerance"),
    [
        ("tutorial", 1e-3),
        ("cad-tutorial", 0.05),  # Each version of Gmsh makes another mesh.
        ("equations-tutorial", 1e-3),
    ],
)
@pytest.mark.slow
def test_a_tutorial_prints_what_it_shows(weft, page, tolerance):
    printed = follow(weft, page, short=False)
    (shown,) = (text for _, text in blocks(page, "") if text.startswith("Finished"))
    monitors = [line.split() for line in shown.splitlines()[1:]]
    assert monitors
    for name, value in monitors:
        assert float(re.search(rf"^  {name} +(\S+)", printed, re.MULTILINE)[1]) == approx(
            float(value), rel=tolerance
        )


def test_the_examples_in_help_run(weft):
    neko_cases(weft)
    commands = ["", "run", "check", "plot", "convert", "new", "keys", "info", "bench", "mesh"]
    listed = re.findall(r"^  (\w+)  ", weft("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(commands[1:])
    for command in [*commands, "mesh info", "mesh convert", "mesh partition"]:
        examples = re.findall(
            r"^  (weft .*)", weft(*command.split(), "--help").stdout, re.MULTILINE
        )
        assert examples
        process = run_script("\n".join(examples), weft.folder)
        assert process.returncode == 0, process.stdout
        if not command:
            weft("plot", "cylinder.out")
            (weft.folder / "cylinder.out").rename(weft.folder / "first.out")


def test_the_scripts_that_pages_name_exist_and_have_those_options():
    """They build weft or need its peers, so they cannot run inside a test."""
    lines = "".join(text for page in PAGES for _, text in blocks(page, "sh")).replace("\\\n", "")
    calls = re.findall(r"^((?:scripts|benchmarks)/\S+)([^#\n]*)", lines, re.MULTILINE)
    assert calls
    for name, arguments in calls:
        script = ROOT / name
        assert os.access(script, os.X_OK)
        usage = script.read_text()
        if script.suffix == ".py":
            usage = subprocess.check_output([sys.executable, "-B", script, "--help"], text=True)
        assert [
            option for option in re.findall(r"--[\w-]+", arguments) if option not in usage
        ] == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_pages_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", PAGES[page].read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
