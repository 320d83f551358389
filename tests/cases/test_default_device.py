"""A GPU that nobody asked for, and that does not work, gives way to the CPU."""

import json

import pytest
from program import PROGRAM
from small import small_case

MOCK = PROGRAM.parent / "tests/runtime/mocks/libmock_cuda.so"


@pytest.mark.skipif(not MOCK.exists(), reason="CUDA's headers were not there to build the mock")
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_gpu_that_computes_nothing_is_passed_over_with_the_reason(weft, ranks):
    (weft.folder / "libcuda.so.1").symlink_to(MOCK)
    environment = {"LD_LIBRARY_PATH": str(weft.folder)}
    log = weft("run", small_case(weft, "equations"), environment=environment, ranks=ranks).stdout
    assert "Not using cuda: a trial kernel gave a wrong result" in log
    assert json.loads((weft.folder / "case.out/summary.json").read_text())["device"] == "cpu"
