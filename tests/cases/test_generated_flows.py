"""Relations that hold for any flow, and need no exact solution, over flows drawn from seeds.

WEFT_SEEDS=100:400 tries those in place of the usual few."""

import os

import numpy as np
import pytest
from random_flows import random_flow, random_frame, random_gas
from random_studies import random_study

SEEDS = range(*map(int, os.environ.get("WEFT_SEEDS", "11:13").split(":")))
ONCE_FAILED = {"flow": [172], "gas": [224, 444], "study": [127, 146, 159]}
ITERATIVE = [
    f"linear.{field}.preconditioner=multigrid" for field in ("pressure", "velocity", "scalar")
]


def assert_agree(found, expected, share):
    """To that share of the largest velocity, and of the largest of the other monitors."""
    found, expected = (np.array(run.series.tolist())[:, 2:7] for run in (found, expected))
    scales = [abs(expected[:, :3]).max()] * 3 + [abs(expected[:, 3:]).max()] * 2
    assert found.shape == expected.shape
    gaps = (abs(found - expected) / (np.array(scales) + 1e-6)).max(axis=0)
    assert gaps.max() < share, (gaps, share)


def spatial_error(run):
    """A flow that its mesh resolves poorly depends on the step by about as much."""
    checks = run.summary["checks"]
    return (checks["spectral_tail"] or {"share": 0})["share"] + (checks["mass_balance"] or 0)


def assert_relations(weft, draw, seed, *tighter, between_frames=None):
    case = draw(seed).case
    plain = weft.run(case)
    allowed = 4e-3 + spatial_error(plain)
    assert_agree(plain, weft.run(case, "time.tolerance=5e-6", "time.cfl=0.15", *tighter), allowed)

    stopped = weft.run(case, f"time.steps={plain.summary['steps'] * (seed % 7 + 1) // 8}")
    assert weft.run(case, restart=stopped).last == plain.last

    assert_agree(weft.run(draw(seed, random_frame(seed)).case), plain, between_frames or allowed)
    return plain


@pytest.mark.parametrize("seed", [*SEEDS, *ONCE_FAILED["flow"]])
def test_a_random_flow(weft, seed):
    flow = random_flow(seed)
    plain = assert_relations(weft, random_flow, seed, "linear.tolerance=1e-9")
    assert_agree(weft.run(flow.case, *ITERATIVE), plain, 1e-3 + spatial_error(plain))

    allowed = 5e-3 + spatial_error(plain)  # That is from the end, when the flow may have died.
    peak = max(plain.series["speed"].max(), flow.inflow)  # The monitors may all miss a pulse.
    assert abs(plain.series["gain"][1:]).max() <= allowed * peak + 1e-9
    if flow.is_bounded:
        assert -0.02 < plain.series["lowest"].min() < plain.series["highest"].max() < 1.02


@pytest.mark.parametrize("seed", [*SEEDS[::2], *ONCE_FAILED["gas"]])
def test_a_random_gas(weft, seed):
    assert_relations(weft, random_gas, seed, between_frames=1e-5)  # It has no solves.


@pytest.mark.parametrize("seed", [*SEEDS, *ONCE_FAILED["study"]])
def test_a_random_study(weft, seed):
    assert_relations(weft, random_study, seed, "linear.tolerance=1e-9")
