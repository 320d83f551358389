"""Ranks, threads, devices and transports change no answer. Universes have tests of their own."""

import pytest
from program import HOST_TRANSPORTS
from pytest import approx
from small import small_case

each_solver = pytest.mark.parametrize("solver", ["incompressible", "compressible", "equations"])


def assert_as_alone(weft, case, result):
    assert result.last == approx(weft.run(case, "time.steps=6").last, rel=1e-9, abs=1e-14)


@each_solver
@pytest.mark.parametrize("transport", HOST_TRANSPORTS)
def test_on_any_transport(weft, solver, transport):
    case = small_case(weft, solver)
    result = weft.run(case, "time.steps=6", ranks=3, transport=transport)
    assert result.summary["transports"] == [transport.split(":")[0]]
    assert_as_alone(weft, case, result)


@each_solver
@pytest.mark.parametrize(
    ("ranks", "threads", "device"),
    [
        pytest.param(1, 2, "cpu", marks=pytest.mark.sanitized),
        (4, 2, "cpu"),
        (1, 1, "emulated"),
        (2, 1, "emulated"),
    ],
)
def test_on_any_ranks_threads_and_device(weft, solver, ranks, threads, device):
    case = small_case(weft, solver)
    result = weft.run(case, "time.steps=6", ranks=ranks, threads=threads, device=device)
    assert [result.summary[key] for key in ("ranks", "threads", "device")] == [
        ranks,
        threads,
        device,
    ]
    assert_as_alone(weft, case, result)


@pytest.mark.sanitized
@each_solver
def test_through_a_restart_on_other_ranks(weft, solver):
    case = small_case(weft, solver)
    first = weft.run(case, "time.steps=4", "output.monitors={every_steps=1}")
    result = weft.run(
        case, "time.steps=6", "output.monitors={every_steps=1}", restart=first, ranks=3
    )
    assert result.summary["first_step"] == 4
    assert list(result.series["step"]) == list(range(7))
    assert_as_alone(weft, case, result)
