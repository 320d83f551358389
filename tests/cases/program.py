"""Runs the program that $WEFT names, and reads its results."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WEFT", ROOT / "build/weft")).absolute()

# Lets Open MPI run in a container, with more ranks than cores, and with its OpenSHMEM.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_memory": "^patcher",
    # Probing other networks takes longer than most tests.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "UCX_TLS": "sm,self",
    "HWLOC_COMPONENTS": "-pci,-linuxio,-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl",
}
IS_MPICH = b"libmpich" in PROGRAM.read_bytes()
if IS_MPICH:
    MPI_SETTINGS["LD_PRELOAD"] = str(PROGRAM.parent / "tests/libyield_when_idle.so")
HOST_TRANSPORTS = ["neighbor", "rma:sync", "rma:atomic", "crystal", "shared", "fabric"]
if not IS_MPICH:  # Debian's OpenSHMEM is a part of Open MPI.
    HOST_TRANSPORTS += [pytest.param("shmem", marks=pytest.mark.unsanitized)]


def on_own_cores():
    """Ranks poll, and beside another test's they would lose a time slice at every message. So each
    of pytest's workers keeps its ranks to its own share of the cores."""
    allowed = sorted(os.sched_getaffinity(0))
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    return ["taskset", "--cpu-list", ",".join(map(str, allowed[worker % len(allowed) :: workers]))]


def launcher(ranks, cores=None):
    if ranks == 1:
        return []
    return [*([] if cores == "all" else on_own_cores()), "mpirun", "-n", str(ranks)]


def example(name):
    return ROOT / "examples" / name / f"{name}.toml"


def wait_until(is_met):
    deadline = time.monotonic() + 200
    while not is_met():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def contents(folder):
    """Of each file, by its name."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Result:
    """What a run had left in its folder when it ended."""

    def __init__(self, folder, process):
        self.folder = folder
        self.stdout = process.stdout
        self.stderr = process.stderr
        self.summary = json.loads((folder / "summary.json").read_text())
        self.last = self.summary["monitors"]
        self.series = np.genfromtxt(folder / "monitors.csv", delimiter=",", names=True, ndmin=1)

    def error(self, field, norm="linf"):
        return self.summary["errors"][field][norm]


class Weft:
    """The program, in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.runs = 0

    def __call__(
        self, *arguments, status=0, ranks=1, cores=None, environment=None, timeout=300, wrapper=()
    ):
        process = subprocess.run(
            [*launcher(ranks, cores), *wrapper, PROGRAM, *arguments],
            cwd=self.folder,
            env=os.environ | MPI_SETTINGS | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        assert process.returncode in np.atleast_1d(status), process.stderr
        return process

    def start(self, *arguments, environment=None, wrapper=(), stdout=subprocess.DEVNULL):
        """Does not wait for it."""
        return subprocess.Popen(
            [*wrapper, PROGRAM, *arguments],
            cwd=self.folder,
            env=os.environ | MPI_SETTINGS | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )

    def write(self, text):
        path = self.folder / "case.toml"
        path.write_text(text)
        return path

    def run(self, case, *settings, restart=None, threads=1, device="cpu", transport=None, **how):
        """Runs a file or a case's text, with `--set` settings; `restart` is an earlier Result."""
        path = case if isinstance(case, Path) else self.write(case)
        self.runs += 1
        output = restart.folder if restart else self.folder / f"run{self.runs}"
        options = [f"--output={output}", f"--threads={threads}", f"--device={device}"]
        options += [f"--set={setting}" for setting in settings]
        if transport:
            options.append(f"--transport={transport}")
        if restart:
            options.append("--restart")
        return Result(output, self("run", path, *options, **how))

    def refusal(self, case, *settings, **how):
        """The message for a case that must be refused before anything is written."""
        options = [f"--set={setting}" for setting in settings]
        process = self("run", self.write(case), "--output=refused", *options, status=2, **how)
        assert not (self.folder / "refused").exists()
        return process.stderr
