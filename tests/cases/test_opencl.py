"""Each solver on an OpenCL driver, whose compiler is not weft's and whose groups really race."""

import json
import os

import pytest
from program import Weft, wait_until
from pytest import approx
from small import SOLVERS, small_case


@pytest.fixture(autouse=True, scope="module")
def driver(tmp_path_factory):
    info = Weft(tmp_path_factory.mktemp("info"))("info").stdout
    line = next(line.strip() for line in info.splitlines() if line.split()[0] == "opencl")
    if "absent:" in line:
        assert "opencl" not in os.environ.get("WEFT_REQUIRE_GPU_TOOLKITS", ""), line
        pytest.skip(line)
    return line


@pytest.mark.parametrize("solver", SOLVERS)
def test_one_rank_and_two_give_the_cpus_answer(weft, solver):
    case = small_case(weft, solver)
    expected = approx(weft.run(case, "time.steps=6").last, rel=1e-9, abs=1e-14)
    for ranks in (1, 2):
        result = weft.run(case, "time.steps=6", ranks=ranks, device="opencl")
        assert result.summary["device"] == "opencl"
        assert result.last == expected


def test_a_box_is_solved_outright(weft):
    case = small_case(weft, "incompressible")
    box = ["mesh.map=['x', 'y']", "time.steps=3"]
    result = weft.run(case, *box, device="opencl")
    assert result.summary["tuning"]["pressure_solver"] == "tensor"
    assert result.summary["iterations"]["velocity"] == 1
    assert result.last == approx(weft.run(case, *box).last, rel=1e-9, abs=1e-14)


def test_a_driver_on_the_cpu_is_not_the_default(weft, driver):
    if "on the CPU" not in driver:
        pytest.skip("it is a GPU's")
    process = weft("run", small_case(weft, "equations"), "--output=out")
    assert json.loads((weft.folder / "out/summary.json").read_text())["device"] != "opencl"
    assert "Not using opencl" not in process.stdout + process.stderr


def test_check_fills_the_cache(weft):
    case = small_case(weft, "equations")
    cache = weft.folder / "cache"
    how = {"environment": {"WEFT_CACHE": str(cache)}}
    weft("check", case, "--fill-cache", "--device=opencl", **how)
    filled = set(cache.rglob("*.opencl"))
    weft.run(case, device="opencl", **how)
    assert filled and set(cache.rglob("*.opencl")) == filled


@pytest.mark.parametrize("transport", ["device_mpi:direct", "nccl", "nvshmem"])
def test_the_vendors_transports_stand_aside(weft, transport):
    options = ["--device=opencl", f"--transport={transport}"]
    process = weft("run", small_case(weft, "equations"), *options, ranks=2, status=2)
    assert "cannot be used here" in process.stderr


def test_the_driver_leaves_weft_its_signals(weft):
    options = ["--device=opencl", "--output=long", "--set=time.steps=10000000"]
    with weft.start("run", small_case(weft, "equations"), *options) as process:
        try:
            wait_until((weft.folder / "long/monitors.csv").exists)
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert json.loads((weft.folder / "long/summary.json").read_text())["status"] == "stopped"
