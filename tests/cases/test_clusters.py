"""Transports, partitions and failures on several ranks and several hosts."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from flows import BENT_2D, CHANNEL
from program import HOST_TRANSPORTS, IS_MPICH, PROGRAM, ROOT, example, on_own_cores
from pytest import approx

CYLINDER = example("cylinder")


def partition_in(log):
    line = re.search(r"partition (.*): .* imbalance (.*)%, cut (\d+) of (\d+)", log)
    return line[1], float(line[2]), int(line[3]), int(line[4])


def has_scotch():
    return b"SCOTCH_dgraphPart" in PROGRAM.read_bytes()


@pytest.fixture
def own_partitions(tmp_path):
    """A cache with the kernels that have been compiled, but no partitions or tuning."""
    cache = tmp_path / "cache"
    cache.mkdir()
    shared = Path(os.environ.get("WEFT_CACHE", cache))
    for folder in shared.iterdir() if shared.exists() else []:
        if folder.name not in ("partitions", "tuning"):
            (cache / folder.name).symlink_to(folder)
    return {"WEFT_CACHE": str(cache)}


def test_a_transport_that_cannot_run_is_refused_with_its_reason(weft):
    process = weft(
        "run", weft.write(BENT_2D), "--device=cpu", "--transport=nccl", status=2, ranks=2
    )
    assert process.stderr.count("'nccl' cannot be used here: it moves a GPU's memory") == 1
    assert not (weft.folder / "case.out").exists()


def test_candidates_can_be_edited(weft):
    edits = "-mpi,-neighbor,-rma,+nccl"
    log = weft("run", weft.write(BENT_2D), "--device=cpu", "--transport", edits, ranks=2).stdout
    assert "The transport nccl is left out" in log
    assert '"crystal"' in (weft.folder / "case.out/summary.json").read_text()


@pytest.mark.parametrize(
    "transport", ["device_mpi:direct", "device_mpi:each_way", "device_mpi:crystal"]
)
def test_a_flow_without_host_staging(weft, transport):
    result = weft.run(BENT_2D, ranks=3, device="emulated", transport=transport)
    assert result.summary["transports"] == ["device_mpi"]
    assert result.last == approx(weft.run(BENT_2D).last, rel=1e-9)


@pytest.mark.parametrize("transport", HOST_TRANSPORTS)
def test_divergence_ends_a_job_in_order_on_any_transport(weft, transport):
    settings = ["define.nu=1e-3", "time.step=0.5", "time.end=500"]
    result = weft.run(CHANNEL, *settings, ranks=3, transport=transport, status=3, timeout=60)
    assert result.stderr.count("near (") == 1
    assert "ignal" not in result.stderr


@pytest.mark.parametrize("apart", ["0", "1"], ids=["one node", "nodes under MPICH"])
@pytest.mark.parametrize("transport", ["neighbor", "crystal", "shared", "rma:sync", "rma:atomic"])
def test_so_does_a_late_refusal(weft, transport, apart):
    (weft.folder / "run1").mkdir()
    (weft.folder / "run1/fields.png").write_text("mine")
    options = ["--output=run1", f"--transport={transport}", "--threads=1"]
    how = {"ranks": 3, "status": 2, "environment": {"MPIR_CVAR_NOLOCAL": apart}}
    assert "fields.png" in weft("run", weft.write(BENT_2D), *options, **how).stderr


def test_a_case_that_pins_transports_also_runs_on_one_rank(weft):
    result = weft.run(BENT_2D, "tuning.transport=shared", "tuning.transport_12x4096B=crystal")
    assert "no plan so far on these ranks is called transport_12x4096B" in result.stdout


def test_a_case_pins_a_transport_for_each_plan_and_a_restart_may_change_it(weft):
    first = weft.run(BENT_2D, "tuning.transport=rma:atomic", "time.steps=4", ranks=3)
    choices = [v for name, v in first.summary["tuning"].items() if name.startswith("transport_")]
    assert len(choices) > 2
    assert set(choices) == {"rma:atomic"}
    resumed = weft.run(BENT_2D, ranks=3, restart=first, transport="shared")
    assert resumed.summary["transports"] == ["shared"]
    assert resumed.last == approx(weft.run(BENT_2D).last, rel=1e-9)


@pytest.mark.skipif(not IS_MPICH, reason="only MPICH can take each rank for a node")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="ranks that share a core do not tune")
@pytest.mark.parametrize("wish", [None, "+rma"])
def test_between_nodes_puts_compete_only_if_they_are_named(weft, own_partitions, wish):
    settings = ["mesh.elements=[6, 6, 6]", "mesh.order=4", "time.steps=3", "monitors.e=mean(u.x^2)"]
    apart = own_partitions | {"MPIR_CVAR_NOLOCAL": "1", "LD_PRELOAD": ""}
    how = {"ranks": 2, "cores": "all", "environment": apart, "transport": wish}
    result = weft.run(example("ethier"), *settings, **how)
    assert "crystal" in result.stdout
    assert ("rma:atomic" in result.stdout) == (wish is not None)
    assert result.last == approx(weft.run(example("ethier"), *settings).last, rel=1e-9)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="ranks that share a core do not tune")
def test_each_plan_is_tuned_once_and_remembered(weft, own_partitions):
    how = {"ranks": 2, "cores": "all", "environment": own_partitions}
    settings = ["mesh.elements=[6, 6, 6]", "mesh.order=4", "time.steps=1"]
    first, second = (weft.run(example("ethier"), *settings, **how) for _ in range(2))
    tables = first.stdout.split("tuning transport_")[1:]
    assert len(tables) > 1
    assert all(re.search(r"shared +[\d.]+ ms", table) and "<- chosen" in table for table in tables)
    assert not re.search("fabric|utofu|shmem", first.stdout), "they were not asked for"
    assert "tuning transport_" not in second.stdout
    assert second.summary["tuning"] == first.summary["tuning"]


def test_a_partition_made_offline_is_found_and_a_damaged_one_is_replaced(weft, own_partitions):
    def check():
        return partition_in(weft("check", CYLINDER, ranks=5, environment=own_partitions).stdout)

    made = weft("mesh", "partition", CYLINDER, "--ranks=5", environment=own_partitions).stdout
    origin, imbalance, cut, faces = partition_in(made)
    assert origin.startswith("by")
    assert imbalance < 6
    assert 0 < cut < faces / 5
    assert check() == ("from the cache", imbalance, cut, faces)

    (entry,) = (weft.folder / "cache/partitions").glob("*.parts")
    content = bytearray(entry.read_bytes())
    content[8] = (content[8] + 1) % 5
    entry.write_bytes(content)
    assert check()[0].startswith("by")
    assert check()[0] == "from the cache"


@pytest.mark.skipif(not has_scotch(), reason="built without PT-Scotch")
def test_scotch_cuts_fewer_faces_than_a_plane_does(weft, own_partitions):
    log = weft("check", example("forward-step"), ranks=2, environment=own_partitions).stdout
    origin, imbalance, cut, _ = partition_in(log)
    assert origin == "by PT-Scotch"
    assert imbalance <= 0.5
    assert cut < 30


@pytest.mark.unsanitized  # The sanitizer cannot start within a limit on memory.
def test_a_failure_on_one_rank_ends_the_job_with_its_message(weft):
    # Enough memory to start MPI, but not for threads and a part of the mesh.
    starve = '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 1 ] || ulimit -d 150000; exec "$@"'
    arguments = ["run", weft.write(BENT_2D), "--threads=1", "--set=mesh.elements=[300, 200]"]
    process = weft(*arguments, wrapper=["sh", "-c", starve, "sh"], ranks=3, status=1, timeout=100)
    assert re.search("rank 1: .*(memory|Resource)", process.stderr)


@pytest.mark.unsanitized  # It includes OpenSHMEM.
@pytest.mark.skipif(IS_MPICH, reason="the script is written for Open MPI")
@pytest.mark.parametrize(
    ("transports", "runs"),
    [(["rma:atomic", "shared", "+shmem"], 3), pytest.param([], 9, marks=pytest.mark.slow)],
)
def test_several_hosts_give_one_hosts_answer(transports, runs):
    probe = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--net", "--mount", "true"]
    if subprocess.run(probe, check=False).returncode != 0:
        pytest.skip("this user may not make network namespaces")
    done = subprocess.run(
        [*on_own_cores(), ROOT / "scripts/hosts", *transports],
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("three hosts") == runs
