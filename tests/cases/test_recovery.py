"""What a kill, a full disk or a damaged checkpoint costs a run, and which restarts it refuses."""

import random
import shutil
import subprocess
import time

import h5py
import pytest
from program import contents, launcher
from small import SOLVERS, small_case

STEPS = 40
OFTEN = [f"time.steps={STEPS}", "output.checkpoint={every_steps=2}", "tuning.measure=false"]
WITH_FIELDS = [*OFTEN, "output.fields={every_steps=3}"]


def checkpoints(folder):
    return sorted((folder / "checkpoints").glob("*.h5"))


def state(folder):
    """The bits of the last checkpoint, but for the case, which holds paths."""
    with h5py.File(checkpoints(folder)[-1]) as file:
        values = file["values"].items()
        return {name: item[()].tobytes() for name, item in values if name != "loop.case"}


def assert_same_run(folder, unbroken):
    assert state(folder) == state(unbroken.folder)
    found, expected = contents(folder), contents(unbroken.folder)
    assert found.keys() == expected.keys()
    tables = [name for name in expected if name.endswith((".csv", ".dat", ".pvd", ".xdmf"))]
    assert [name for name in tables if found[name] != expected[name]] == []


def run_command(case, folder, settings):
    options = [f"--set={setting}" for setting in settings]
    return ["run", case, f"--output={folder}", "--threads=1", "--device=cpu", *options]


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_run_that_is_killed_again_and_again_ends_with_the_same_bits(weft, solver):
    case = small_case(weft, solver)
    unbroken = weft.run(case, *WITH_FIELDS)
    folder = weft.folder / "killed"
    command = run_command(case, folder, WITH_FIELDS)
    delays = random.Random(1)
    for _ in range(6):
        earlier = checkpoints(folder)
        with weft.start(*command, "--restart") as process:
            while checkpoints(folder)[-1:] == earlier[-1:] and process.poll() is None:
                time.sleep(0.001)
            time.sleep(delays.uniform(0, 0.01))
            process.kill()
            assert process.stderr.read() == ""

    was_cut_off = not (folder / "summary.json").exists()
    log = weft(*command, "--restart").stdout
    assert ("was killed or failed" in log) == was_cut_off
    assert_same_run(folder, unbroken)


def run_on_a_disk_of(weft, size, command, ranks):
    """What the run writes to `disk` is then found in `kept`."""
    script = f"""mkdir -p disk && mount -t tmpfs -o size={size} tmpfs disk || exit 99
                 "$@"; status=$?; rm -rf kept; cp -r disk kept; exit $status"""
    if subprocess.run(
        ["unshare", "-rm", "mount", "-t", "tmpfs", "x", "/mnt"], check=False
    ).returncode:
        pytest.skip("a small disk cannot be mounted here")
    wrapper = ["unshare", "-rm", "sh", "-c", script, "sh", *launcher(ranks)]
    return weft(*command, wrapper=wrapper, status=1)


@pytest.mark.parametrize(
    ("solver", "ranks"),
    [*((s, 1) for s in SOLVERS), pytest.param("equations", 2, marks=pytest.mark.slow)],
)
def test_a_full_disk_is_named_and_costs_only_the_steps_since_the_checkpoint(weft, solver, ranks):
    case = small_case(weft, solver)
    unbroken = weft.run(case, *WITH_FIELDS, ranks=ranks)
    needed = sum(path.stat().st_blocks * 512 for path in unbroken.folder.rglob("*.*"))
    restarts = 0
    for share in (0.05, 0.3, 0.6, 0.8, 0.98):
        command = run_command(case, "disk", WITH_FIELDS)
        message = run_on_a_disk_of(weft, int(share * needed), command, ranks).stderr
        assert "cannot write disk/" in message
        assert "No space left" in message or "the disk has room" in message
        if checkpoints(weft.folder / "kept"):
            assert "--restart continues from the checkpoint" in message
            weft(*run_command(case, "kept", WITH_FIELDS), "--restart", ranks=ranks)
            assert_same_run(weft.folder / "kept", unbroken)
            restarts += 1
    assert restarts > 0


@pytest.mark.parametrize("size", [3000, 20000])
def test_a_write_that_fails_without_warning_is_an_error_and_not_a_signal(weft, size):
    command = run_command(small_case(weft, "incompressible"), "limited", OFTEN)
    weft(*command)
    # MPICH's shared memory is a file too.
    wrapper = ["env", "UCX_TLS=self", "prlimit", f"--fsize={size}"]
    assert "cannot write" in weft(*command, "--overwrite", wrapper=wrapper, status=1).stderr


@pytest.mark.parametrize("solver", SOLVERS)
def test_damage_anywhere_in_a_checkpoint_leaves_the_answer_alone(weft, solver):
    case = small_case(weft, solver)
    unbroken = weft.run(case, *OFTEN, "time.steps=8")
    half = weft.run(case, *OFTEN, "time.steps=6").folder
    whole = checkpoints(half)[-1].read_bytes()
    places = random.Random(2).sample(range(len(whole)), 4) + list(range(100, 6000, 1500))
    damaged = [whole[:at] + b"\xa5" * 24 + whole[at + 24 :] for at in places]
    passed_over = 0
    for i, data in enumerate([b"", whole[: len(whole) // 2], *damaged]):
        folder = shutil.copytree(half, weft.folder / f"damaged{i}")
        checkpoints(folder)[-1].write_bytes(data)
        log = weft(*run_command(case, folder, [*OFTEN, "time.steps=8"]), "--restart").stdout
        passed_over += "Passing over" in log and "Restarting from step 4" in log
        assert state(folder) == state(unbroken.folder)
    assert passed_over > 2  # Some bytes are padding.


def test_with_no_whole_checkpoint_a_restart_changes_nothing(weft):
    case = small_case(weft, "equations")
    folder = weft.run(case, *OFTEN).folder
    for path in checkpoints(folder):
        path.write_bytes(path.read_bytes()[:-100])
    before = contents(folder)
    assert "damaged" in weft(*run_command(case, folder, OFTEN), "--restart", status=2).stderr
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("solver", "change", "words"),
    [
        ("incompressible", "mesh.order=4", ["order 6, not 4"]),
        ("incompressible", "mesh.elements=[2,2]", ["6 elements", "this one 4"]),
        ("incompressible", "mesh.map=[x, 2 * y]", ["mesh", "corners"]),
        (
            "incompressible",
            "mesh.map=[x, y * (1 - 0.2 * sin(pi * x / 2)^2) + 0.01 * sin(3 * pi * x)]",
            ["curved"],
        ),
        ("compressible", "mesh.elements=[7,1]", ["elements", "this one 7"]),
        ("equations", "grid.points=[24,21]", ["21 points", "20 points"]),
        ("equations", "grid.max=[1,2]", ["from 0 to 0.95", "from 0 to 1.9"]),
        ("equations", 'equations=["dt(f) = g", "dt(g) = -f"]', ["no", "'g'"]),
        ("cosmology", "Ngrid=8", ["Ngrid", "16"]),
        ("cosmology", "boxsize=100", ["boxsize", "320"]),
        ("cosmology", "omega_cdm=0.2", ["cdm"]),
    ],
)
def test_an_incompatible_restart_names_the_difference_and_changes_nothing(
    weft, solver, change, words
):
    case = small_case(weft, solver)
    folder = weft.run(case, "time.steps=2").folder
    before = contents(folder)
    message = weft(*run_command(case, folder, [change]), "--restart", status=2).stderr
    assert [word for word in words if word not in message] == []
    assert contents(folder) == before


def test_a_restart_on_a_mesh_bent_between_the_same_corners_is_refused(weft):
    case = small_case(weft, "incompressible")
    folder = weft.run(case, "time.steps=2", "mesh.map=[x, y]").folder
    command = run_command(case, folder, ["mesh.map=[x, y + 0.01 * sin(3 * pi * x)]"])
    assert "straight" in weft(*command, "--restart", status=2).stderr


def test_a_restart_with_another_solver_is_refused(weft):
    folder = weft.run(small_case(weft, "equations")).folder
    command = run_command(small_case(weft, "compressible"), folder, [])
    assert "by the solver 'equations'" in weft(*command, "--restart", status=2).stderr
