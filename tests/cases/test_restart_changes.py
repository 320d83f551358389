"""A restart solves the same problem, unless it is told otherwise, and then records the change."""

import numpy as np
import pytest
from flows import BENT_2D
from program import contents, example
from small import GRID, small_case

FORCED = (
    GRID.replace('f)"]', 'f) + push * gain"]')
    + """
[define]
gain = 1
[data.push]
file = "push.csv"
min = [0, 0]
max = [1, 1]
"""
)
SCALAR = "[scalar.dye]\ndiffusivity = 0.1\n"


def changes(result):
    return [(c["step"], c["key"], c["from"], c["to"]) for c in result.summary["changes"]]


def refusal(weft, text, earlier, *settings):
    before = contents(earlier.folder)
    options = [f"--output={earlier.folder}", "--restart", *(f"--set={s}" for s in settings)]
    message = weft("run", weft.write(text), *options, status=2).stderr
    assert contents(earlier.folder) == before
    return message


@pytest.fixture
def forced(weft):
    (weft.folder / "push.csv").write_text("1,2\n3,4\n")
    return FORCED


@pytest.mark.parametrize("ranks", [1, 3])
def test_settings_that_are_not_repeated_are_kept(weft, forced, ranks):
    physics = ["define.gain=5", "time.step=0.002"]
    result = weft.run(forced, *physics, "time.steps=3", "define.a=2", "monitors.extra=a * mean(f)")
    result = weft.run(forced, "time.steps=6", restart=result, ranks=ranks)
    assert "Keeping the earlier --set define.gain=5" in result.stdout
    result = weft.run(forced, restart=result)
    assert result.summary["steps"] == 10
    assert result.last == pytest.approx(weft.run(forced, *physics).last, rel=1e-13)
    assert changes(result) == [(3, "define.a", 2, None)]


def test_a_universe_keeps_its_settings(weft):
    case = small_case(weft, "cosmology")
    first = weft.run(case, "Ngrid=8", "Courant factor=20", "time.steps=2")
    resumed = weft.run(case, "time.steps=4", restart=first)
    assert resumed.summary["case"]["cosmology"]["Courant factor"] == 20
    assert changes(resumed) == []


def test_every_deliberate_change_is_recorded_and_outlasts_later_restarts(weft, forced):
    result = weft.run(forced, "time.steps=2", "define.gain=5")
    assert changes(result) == []
    result = weft.run(forced, "time.steps=4", "define.gain=6", restart=result)
    edited = forced.replace("step = 0.005", "step = 0.004")
    result = weft.run(edited, "time.steps=6", "output.fields=false", restart=result)
    (weft.folder / "push.csv").write_text("1,2\n3,5\n")
    result = weft.run(edited, "time.steps=8", restart=result)
    (weft.folder / "push.csv").rename(weft.folder / "moved.csv")
    result = weft.run(edited, "data.push.file=moved.csv", restart=result)

    *keys, (step, key, before, after) = changes(result)
    assert keys == [(2, "define.gain", 5, 6), (4, "time.step", 0.005, 0.004)]
    assert (step, key) == (6, "data.push.file")
    assert before != after
    assert before.startswith("push.csv (checksum")


def test_without_a_record_of_the_settings_a_difference_must_be_confirmed(weft, forced):
    first = weft.run(forced, "time.steps=2", "define.gain=5")
    (first.folder / ".weft-files").unlink()
    assert "define.gain was 5, and is now 1" in refusal(weft, forced, first)
    assert changes(weft.run(forced, "define.gain=1", restart=first)) == [(2, "define.gain", 5, 1)]


def test_a_scalar_is_not_dropped(weft):
    periodic = example("taylor-green").read_text().replace("[8, 8, 8]", "[2, 2, 2]")
    first = weft.run(periodic + SCALAR, "mesh.order=4", "time.steps=2")
    assert "scalar.dye: the checkpoint holds this scalar" in refusal(weft, periodic, first)


def test_a_field_of_the_equations_is_not_dropped(weft):
    both = GRID.replace('f)"]', 'f)", "dt(g) = f"]').replace("[initial]", "[initial]\ng = 0")
    assert "holds the field 'g'" in refusal(weft, GRID, weft.run(both, "time.steps=2"))


@pytest.mark.sanitized
def test_statistics_are_given_up_only_on_request(weft):
    averaged = BENT_2D + "[statistics]\n"
    first = weft.run(averaged, "time.steps=2")
    assert "statistics=false" in refusal(weft, BENT_2D, first)
    more = "statistics.record.speed=norm(u)"
    now = f"statistics.start={first.summary['time']}"
    assert now in refusal(weft, averaged, first, more)

    second = weft.run(averaged, more, now, "time.steps=4", restart=first)
    assert "so they start at" in second.stdout
    last = weft.run(averaged, "statistics=false", "time.steps=6", restart=second)
    assert (4, "statistics", None, False) in changes(last)


def test_statistics_do_not_mix_two_meanings_of_a_formula(weft):
    (weft.folder / "table.csv").write_text("1,2\n3,4\n")
    case = BENT_2D.replace("[define]", '[define]\ngain = 1\nweight = "gain * table"\nother = 1')
    case += '[data.table]\nfile = "table.csv"\nmin = [-9, -9]\nmax = [9, 9]\n'
    case += '[statistics]\nover = ["x", "y"]\nrecord.ratio = "weight / table"\n'
    first = weft.run(case, "time.steps=2", "monitors.unrelated=other")
    second = weft.run(
        case, "time.steps=4", "monitors.unrelated=other", "define.other=2", restart=first
    )
    assert "so they start at" not in second.stdout

    assert "define.gain was 1, and is now 3" in refusal(weft, case, second, "define.gain=3")
    (weft.folder / "table.csv").write_text("1,2\n3,5\n")
    now = f"statistics.start={second.summary['time']}"
    assert now in refusal(weft, case, second)
    last = weft.run(case, "define.gain=3", now, "time.steps=6", restart=second)
    means = np.genfromtxt(last.folder / "statistics.csv", delimiter=",", names=True)
    assert means["ratio"] == pytest.approx(3)


def test_a_step_displaces_an_earlier_courant_number(weft):
    first = weft.run(BENT_2D, "time.steps=2", "time.cfl=0.3")
    second = weft.run(BENT_2D, "time.steps=4", "time.step=0.001", restart=first)
    third = weft.run(BENT_2D, "time.steps=6", restart=second)
    assert "time.cfl" not in third.stdout
    assert third.summary["time"] == pytest.approx(first.summary["time"] + 0.004)
