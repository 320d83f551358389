"""weft replaces and removes all of its own files, and no others."""

import shutil

import numpy as np
import pytest
from program import contents
from pytest import approx
from small import SOLVERS, small_case

OFTEN = ["output.fields={every_steps=2}", "output.frames={every_steps=2}"]
MANY_OUTPUTS = {
    "incompressible": [*OFTEN, "statistics={}", "probes.points=[[0.5, 0.5]]", "time.steps=4"],
    "compressible": [*OFTEN, "time.steps=4"],
    "equations": [*OFTEN, "time.steps=4"],
    "cosmology": [
        "generic file base=tables/a",
        "snapshot redshifts=50, 20",
        "snapshot outputs=phi, pcls, multi-Gadget2",
        "hibernation redshifts=60, 30",
        "lightcone outputs=phi, Gadget2",
        "lightcone vertex=0, 0, 0",
        "lightcone redshift=40",
        "lightcone distance=300",
        "time.steps=25",
    ],
}
# Each is like a name that weft writes.
MINE = [
    "fields/000000/notes.txt",
    "fields/2019/001.h5",
    "fields/000000.csv",
    "checkpoints/best.h5",
    "frames/frame_000099.png.old",
    "statistics.csv",
    "pk000_phi_fit.dat",
    "snapshot000_cdm.txt",
]


def run(weft, solver, *settings, output="out", option="--overwrite", **how):
    options = [f"--set={setting}" for setting in settings]
    case = small_case(weft, solver)
    return weft(
        "run", case, f"--output={output}", "--threads=1", *filter(None, [option]), *options, **how
    )


def plant(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def forget_ledger(folder):
    """As the first release left its folders, which had no boundaries."""
    (folder / ".weft-files").unlink()
    (folder / "boundaries.pvd").unlink(missing_ok=True)
    shutil.rmtree(folder / "boundaries", ignore_errors=True)


@pytest.mark.parametrize("has_ledger", [True, False])
@pytest.mark.parametrize("earlier", SOLVERS)
def test_overwrite_leaves_all_of_the_users_files_and_none_of_the_earlier_runs(
    weft, earlier, has_ledger
):
    folder = weft.folder / "out"
    run(weft, earlier, *MANY_OUTPUTS[earlier], ranks=2 if earlier == "incompressible" else 1)
    weft("plot", folder)
    assert len(contents(folder)) > 10
    if not has_ledger:
        forget_ledger(folder)
    plant(folder, MINE)

    run(weft, "equations")
    run(weft, "equations", output="fresh")
    plant(weft.folder / "fresh", MINE)
    found, expected = (
        sorted(p.relative_to(f) for p in f.rglob("*")) for f in (folder, weft.folder / "fresh")
    )
    assert found == expected
    assert {(folder / name).read_text() for name in MINE} == {"mine"}


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_folder_without_a_ledger_restarts_and_keeps_the_users_files(weft, solver):
    settings = [*MANY_OUTPUTS[solver], "output.checkpoint={every_steps=3}"]
    run(weft, solver, *settings)
    folder = weft.folder / "out"
    forget_ledger(folder)
    names = set(contents(folder))
    max((folder / "checkpoints").iterdir()).unlink()
    plant(folder, MINE)
    assert "Restarting" in run(weft, solver, *settings, option="--restart").stdout
    found = {name for name in contents(folder) if not name.startswith("boundaries")}
    assert found == names | {".weft-files", *MINE}


@pytest.mark.parametrize("option", [None, "--overwrite", "--restart"])
@pytest.mark.parametrize(
    "name", ["summary.json", "monitors.csv", "fields.png", "fields.xdmf", "fields/000007.h5"]
)
def test_a_namesake_is_named_and_left_alone(weft, name, option):
    plant(weft.folder / "out", [name])
    assert (
        f"out/{name}: this is not from a run"
        in run(weft, "equations", option=option, status=2).stderr
    )
    assert contents(weft.folder / "out") == {name: b"mine"}


def test_plot_does_not_draw_over_the_users_picture(weft):
    run(weft, "equations")
    plant(weft.folder / "out", ["monitors.png"])
    assert "did not draw" in weft("plot", "out", status=2).stderr
    run(weft, "equations")
    assert (weft.folder / "out/monitors.png").read_text() == "mine"


@pytest.mark.parametrize("name", ["checkpoints/step_000000010.h5", "fields/000000.h5"])
def test_overwrite_refuses_to_remove_what_the_case_reads_by_any_path(weft, name):
    run(weft, "equations")
    before = contents(weft.folder / "out")
    (weft.folder / "start.h5").symlink_to(weft.folder / "out" / name)
    for path in (f"out/{name}", f"out/../out/{name}", "start.h5"):
        message = run(weft, "equations", f"initial={{from='{path}'}}", status=2).stderr
        assert "the case reads this file" in message
    assert contents(weft.folder / "out") == before


def test_overwrite_spares_what_the_case_reads_and_will_not_write(weft):
    run(weft, "equations")
    snapshot = weft.folder / "out/fields/000000.h5"
    stored = snapshot.read_bytes()
    run(weft, "equations", f"initial={{from='{snapshot}'}}", "output.fields=false")
    assert snapshot.read_bytes() == stored


def test_a_run_from_a_hibernation_point_keeps_the_past_and_not_the_future(weft):
    settings = ["hibernation redshifts=60", "Pk redshifts=100, 50, 45", "Pk outputs=phi"]
    run(weft, "cosmology", *settings)
    folder = weft.folder / "out"
    past = (folder / "pk000_phi.dat").read_bytes()
    weft("run", "out/restart000.ini", "--output=out", "--overwrite", "--set=Pk redshifts=100, 50")
    assert (folder / "pk000_phi.dat").read_bytes() == past
    assert sorted(path.name for path in folder.glob("pk*")) == ["pk000_phi.dat", "pk001_phi.dat"]
    assert (folder / "restart000.ini").exists()


def test_files_outside_belong_to_the_folder_but_not_to_a_copy_of_it(weft):
    run(weft, "cosmology", "hibernation redshifts=60", "hibernation path=points/", "time.steps=25")
    points = contents(weft.folder / "points")
    assert "restart000.ini" in points
    shutil.copytree(weft.folder / "out", weft.folder / "copy")
    run(weft, "equations", output="copy")
    assert contents(weft.folder / "points") == points
    run(weft, "equations")
    assert contents(weft.folder / "points") == {}


def test_files_behind_a_link_belong_to_the_folder_under_any_name_but_not_to_a_copy(weft):
    run(weft, "equations", "time.steps=2")
    scratch = (weft.folder / "out/checkpoints").rename(weft.folder / "scratch")
    (weft.folder / "out/checkpoints").symlink_to(scratch)
    originals = contents(scratch)
    shutil.copytree(weft.folder / "out", weft.folder / "copy", symlinks=True)
    for option in ("--restart", "--overwrite"):
        assert "a link" in run(weft, "equations", output="copy", option=option, status=2).stderr

    (weft.folder / "out").rename(weft.folder / "renamed")
    assert "checkpoints/step_" in run(weft, "equations", output="copy", status=2).stderr
    assert contents(scratch) == originals
    run(weft, "equations", "time.steps=3", output="renamed")
    assert list(contents(scratch)) == ["step_000000003.h5"]


def test_a_copy_with_a_link_to_checkpoints_of_its_own_restarts(weft):
    run(weft, "equations", "time.steps=2")
    shutil.copytree(weft.folder / "out", weft.folder / "copy")
    scratch = (weft.folder / "copy/checkpoints").rename(weft.folder / "scratch")
    (weft.folder / "copy/checkpoints").symlink_to(scratch)
    assert "from step 2" in run(weft, "equations", output="copy", option="--restart").stdout


@pytest.mark.parametrize("has_ledger", [True, False])
def test_universes_under_different_prefixes_share_a_folder(weft, has_ledger):
    def run_as(prefix, *settings):
        run(weft, "cosmology", f"output path=out/{prefix}", "time.steps=22", *settings)
        return contents(weft.folder / "out")

    first = {name: data for name, data in run_as("a_").items() if name.startswith("a_")}
    assert "a_pk000_phi.dat" in first
    if not has_ledger:
        forget_ledger(weft.folder / "out")
    assert first.items() < run_as("a_b_").items()
    last = run_as("a_", "Pk outputs=chi")
    assert "a_pk000_phi.dat" not in last
    assert "a_b_pk000_phi.dat" in last


@pytest.mark.sanitized
def test_a_copy_of_a_hibernation_point_reads_its_own_data_and_keeps_all_its_past(weft):
    series = ["output.fields={every_steps=5}", "output.frames={every_steps=5}"]
    series += ["monitors.deepest=minimum(phi)", "time.steps=25"]
    run(weft, "cosmology", "hibernation redshifts=60", *series)
    copy = shutil.copytree(weft.folder / "out", weft.folder / "copy")
    before = contents(copy)
    rows = np.loadtxt(copy / "monitors.csv", delimiter=",", skiprows=1)
    run(weft, "cosmology", "hibernation redshifts=60", "seed=7", "time.steps=25")

    settings = [f"--set={setting}" for setting in series]
    weft("run", copy / "restart000.ini", f"--output={copy}", "--overwrite", *settings)
    assert np.loadtxt(copy / "monitors.csv", delimiter=",", skiprows=1) == approx(rows, rel=1e-3)
    after = contents(copy)
    for name in ("fields/000001.h5", "frames/frame_000001.png", "restart000_cdm.h5"):
        assert after[name] == before[name]
    assert len(list(copy.glob("frames/*"))) == 6


@pytest.mark.sanitized
def test_a_draft_is_no_sign_of_a_run(weft):
    plant(weft.folder / "out", ["summary.json.draft"])
    run(weft, "equations", option=None)
    assert (weft.folder / "out/summary.json.draft.kept").read_text() == "mine"
