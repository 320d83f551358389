"""Signals, closed pipes and second runs cost a live run nothing."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from program import contents, wait_until
from small import small_case

ENDLESS = ["--set=time.steps=1000000000", "--set=output.monitors={every_steps=100}"]


def rows(weft):
    monitors = weft.folder / "out/monitors.csv"
    return monitors.read_text().count("\n") if monitors.exists() else 0


def command(weft, *options):
    return ["run", small_case(weft, "equations"), "--output=out", "--device=cpu", *options]


def summary(weft):
    return json.loads((weft.folder / "out/summary.json").read_text())


@contextmanager
def stepping(weft, *options, **how):
    with weft.start(*command(weft, *ENDLESS, *options), **how) as process:
        try:
            wait_until(lambda: rows(weft) > 3 or process.poll() is not None)
            yield process
        finally:
            process.kill()


def assert_goes_on(weft, process):
    before = rows(weft)
    wait_until(lambda: rows(weft) > before + 20 or process.poll() is not None)
    assert process.poll() is None


@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1", "SIGINT", "SIGHUP", "SIGXCPU"])
def test_a_signal_stops_a_run_with_a_checkpoint(weft, name):
    with stepping(weft) as process:
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == 0
    assert summary(weft)["status"] == "stopped"
    steps = summary(weft)["steps"]
    weft(*command(weft, "--restart", f"--set=time.steps={steps + 1}"))
    assert summary(weft)["first_step"] == steps


def test_a_run_under_nohup_outlives_its_terminal(weft):
    with stepping(weft, wrapper=["nohup"]) as process:
        process.send_signal(signal.SIGHUP)
        assert_goes_on(weft, process)


def test_a_closed_pipe_does_not_end_a_run(weft):
    with weft.start(*command(weft), stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(200) == 0
    assert summary(weft)["status"] == "finished"


def signal_during_set_up(weft, *options):
    """The case comes through a pipe, so set-up cannot end before the signal has been sent."""
    text = small_case(weft, "equations").read_text()
    os.mkfifo(weft.folder / "slow.toml")
    with weft.start("run", "slow.toml", "--output=out", "--device=cpu", *options) as process:
        with (weft.folder / "slow.toml").open("w") as pipe:
            process.terminate()
            pipe.write(text)
        assert (process.stderr.read(), process.wait(200)) == ("", 0)


def test_a_signal_during_set_up_stops_the_run_at_its_first_step(weft):
    signal_during_set_up(weft)
    assert (summary(weft)["status"], summary(weft)["steps"]) == ("stopped", 0)
    assert "Restarting from step 0" in weft(*command(weft, "--restart")).stdout


def test_a_signal_during_set_up_saves_the_run_that_was_to_be_overwritten(weft):
    weft(*command(weft))
    before = contents(weft.folder / "out")
    signal_during_set_up(weft, "--overwrite")
    assert contents(weft.folder / "out") == before


@pytest.mark.parametrize("options", [[], ["--overwrite"], ["--restart"]], ids=str)
def test_a_live_run_holds_its_folder(weft, options):
    with stepping(weft) as process:
        message = weft(*command(weft, *options), status=2).stderr
        assert f"still running here, as process {process.pid}" in message
        assert_goes_on(weft, process)


def test_a_run_that_died_before_its_first_checkpoint_starts_again_with_its_settings(weft):
    with stepping(weft, "--set=time.step=0.001"):
        pass
    assert "starts from the beginning" in weft(*command(weft, "--restart")).stdout
    assert summary(weft)["time"] == pytest.approx(0.01)
    assert rows(weft) == 12


def test_so_does_one_that_was_killed_during_set_up(weft):
    compiler = weft.folder / "stuck"
    compiler.write_text("#!/bin/sh\ntouch compiling\nexec sleep 300\n")
    compiler.chmod(0o755)
    stuck = {"WEFT_CXX": str(compiler), "WEFT_CACHE": str(weft.folder / "cache")}
    with weft.start(*command(weft, "--set=time.step=0.001"), environment=stuck) as process:
        wait_until((weft.folder / "compiling").exists)
        process.kill()
    weft(*command(weft, "--restart", "--set=initial.f=[1, 2, 3, 4]"), status=2)
    weft(*command(weft, "--restart"))
    assert summary(weft)["time"] == pytest.approx(0.01)


def test_a_restart_does_not_start_again_over_another_case_or_unknown_settings(weft):
    with stepping(weft):
        pass
    rows_before = rows(weft)
    other = small_case(weft, "equations").rename(weft.folder / "other.toml")
    assert "a run of case.toml" in weft("run", other, "--output=out", "--restart", status=2).stderr
    (weft.folder / "out/.weft-files").unlink()
    assert "settings are unknown" in weft(*command(weft, "--restart"), status=2).stderr
    assert rows(weft) == rows_before


def test_a_run_whose_folder_is_moved_goes_on_in_a_new_one(weft):
    with stepping(weft) as process:
        (weft.folder / "out").rename(weft.folder / "moved")
        process.terminate()
        assert process.wait(60) == 0
    steps = summary(weft)["steps"]
    assert (
        f"from step {steps}"
        in weft(*command(weft, "--restart", *ENDLESS, f"--set=time.steps={steps}")).stdout
    )


def test_but_not_in_that_of_a_later_run(weft):
    with stepping(weft) as process:
        (weft.folder / "out").rename(weft.folder / "moved")
        weft(*command(weft))
        later = contents(weft.folder / "out")
        process.terminate()
        assert process.wait(60) == 1
        assert "has been moved" in process.stderr.read()
    assert contents(weft.folder / "out") == later


def test_one_command_serves_every_submission(weft):
    for steps, first_step in [(4, 0), (8, 4), (8, 8)]:
        weft(*command(weft, "--restart", f"--set=time.steps={steps}"))
        assert (summary(weft)["first_step"], summary(weft)["steps"]) == (first_step, steps)


def test_a_restart_does_not_start_a_finished_run_again(weft):
    weft(*command(weft, "--set=output.checkpoint=false"))
    before = contents(weft.folder / "out")
    assert "no checkpoint" in weft(*command(weft, "--restart"), status=2).stderr
    assert contents(weft.folder / "out") == before


def test_nor_one_whose_checkpoints_were_moved_away(weft):
    checkpoints = weft.folder / "out/checkpoints"
    with stepping(weft, "--set=output.checkpoint={every_steps=50}"):
        pass
    checkpoints.rename(weft.folder / "archive")
    assert "put its checkpoint back" in weft(*command(weft, "--restart"), status=2).stderr


def test_checkpoints_are_periodic_by_default(weft):
    weft(*command(weft))
    assert summary(weft)["case"]["output"] == {
        "monitors": {},
        "probes": False,
        "fields": {},
        "frames": False,
        "checkpoint": {"every_minutes": 15},
    }


def test_a_file_that_takes_a_name_during_the_run_is_kept(weft):
    with stepping(weft) as process:
        (weft.folder / "out/summary.json").write_text("mine")
        process.terminate()
        assert process.wait(60) == 0
    assert (weft.folder / "out/summary.json.kept").read_text() == "mine"
    assert summary(weft)["status"] == "stopped"
