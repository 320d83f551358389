"""The memory that a run announces covers what its outputs add to its peak."""

import re

import pytest
from program import example
from small import UNIVERSE

pytestmark = pytest.mark.unsanitized  # The sanitizer takes memory of its own.


def announced_and_peak(result):
    number, unit = re.search(r"memory: .*?([\d.]+) ([MG])B", result.stdout).groups()
    return float(number) * {"M": 1e6, "G": 1e9}[unit], result.summary["peak_memory_bytes"]


def assert_growth_is_foreseen(without, with_outputs):
    before, after = announced_and_peak(without), announced_and_peak(with_outputs)
    announced, grown = after[0] - before[0], after[1] - before[1]
    assert grown > 50e6
    assert after[1] < after[0]
    assert grown < announced < 2.5 * grown


@pytest.mark.parametrize("wish", ["{}", "{record={slopes='grad(u)', stress='outer(curl(u), u)'}}"])
def test_statistics(weft, wish):
    case = (example("taylor-green"), "time.steps=2", "output.fields=false", "tuning.measure=false")
    assert_growth_is_foreseen(weft.run(*case), weft.run(*case, f"statistics={wish}"))


@pytest.mark.parametrize(
    "cone",
    [
        ["lightcone outputs=Gadget2", "lightcone distance=2500"],
        ["lightcone outputs=phi", "lightcone distance=100", "lightcone Nside=512, 512"],
    ],
    ids=["particles", "maps"],
)
def test_light_cones(weft, cone):
    case = weft.folder / "case.ini"
    case.write_text(UNIVERSE)
    with_cone = weft.run(case, "lightcone vertex=0, 0, 0", *cone)
    assert_growth_is_foreseen(weft.run(case), with_cone)
