"""The kernel cache: filled ahead, private, repaired and shared."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from program import wait_until
from small import small_case

pytestmark = pytest.mark.unsanitized  # They compile every kernel afresh.


def with_cache(weft):
    return {"WEFT_CACHE": str(weft.folder / "cache")}


def kernels(weft):
    found = sorted((weft.folder / "cache").rglob("*.so"))
    assert found
    return found


def with_compiler(weft, script):
    """MPI still needs its helpers, so the real compilers are only hidden."""
    folder = weft.folder / "bin"
    folder.mkdir(exist_ok=True)
    for name in ("c++", "g++", "clang++"):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return with_cache(weft) | {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("solver", "checking", "running"),
    [
        ("incompressible", 2, 4),
        pytest.param("compressible", 2, 4, marks=pytest.mark.slow),
        ("equations", 2, 2),
        pytest.param("cosmology", 2, 4, marks=pytest.mark.slow),
        ("equations", 1, 1),
    ],
)
def test_check_fills_the_cache_for_nodes_without_a_compiler(weft, solver, checking, running):
    case = small_case(weft, solver)
    settings = ["output.fields={every_steps=4}", "output.frames={every_steps=4}"]
    options = [f"--set={setting}" for setting in settings]
    how = {"environment": with_compiler(weft, "exit 1"), "ranks": running}
    assert "compil" in weft("run", case, *options, status=2, **how).stderr

    options += ["--fill-cache", "--device=cpu"]
    hasty = with_compiler(weft, f'exec {shutil.which("g++")} "$@" -O0')  # Only their names count.
    weft("check", case, *options, environment=hasty, ranks=checking)
    with_compiler(weft, "exit 1")
    filled = kernels(weft)
    first = weft.run(case, *settings, "time.steps=5", threads=2, **how)
    assert weft.run(case, *settings, restart=first, **how).summary["status"] == "finished"
    assert kernels(weft) == filled


def test_one_rank_fetches_a_kernel_for_its_node_and_at_the_next_start_for_all(weft):
    """Each rank has a cache of its own here, which shows what it fetched. Their blocks differ."""
    case = small_case(weft, "equations")
    own = 'export WEFT_CACHE="$WEFT_CACHE/${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"; exec "$@"'
    hasty = with_compiler(weft, f'exec {shutil.which("g++")} "$@" -O0')
    how = {"ranks": 3, "wrapper": ["sh", "-c", own, "sh"], "environment": hasty}
    expected = weft.run(case, "grid.points=[25, 20]", **how).last
    names = [path.name for path in kernels(weft)]
    assert len(set(names)) == len(names)

    cache = weft.folder / "cache"
    (cache / "0/kernels").mkdir(exist_ok=True)
    for path in kernels(weft):
        path.rename(cache / "0/kernels" / path.name)
    for rank in "12":
        shutil.rmtree(cache / rank, ignore_errors=True)
    with_compiler(weft, "exit 1")
    assert weft.run(case, "grid.points=[25, 20]", **how).last == expected
    assert [path.name for path in cache.iterdir()] == ["0"]


def test_only_its_owner_can_read_or_write_the_cache(weft):
    wrapper = ["sh", "-c", 'umask 0; exec "$@"', "sh"]
    weft.run(small_case(weft, "equations"), environment=with_cache(weft), wrapper=wrapper)
    cache = weft.folder / "cache"
    for path in [cache, *kernels(weft), *cache.iterdir()]:
        assert path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) == 0, path


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_cache_is_refused(weft):
    case = small_case(weft, "equations")
    weft.run(case, environment=with_cache(weft))
    os.chown(kernels(weft)[0].parent, 12345, 12345)
    message = weft("run", case, status=2, environment=with_cache(weft)).stderr
    assert "another user's" in message
    assert "WEFT_CACHE" in message


def test_damaged_entries_are_rebuilt(weft):
    case = small_case(weft, "equations")
    expected = weft.run(case, environment=with_cache(weft)).last
    paths = kernels(weft)
    whole = [path.read_bytes() for path in paths]
    for i, (path, data) in enumerate(zip(paths, whole, strict=True)):
        middle = len(data) // 2
        flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        path.write_bytes([flipped, data[:middle], b"", whole[i - 1]][i % 4])
    damaged = [path.read_bytes() for path in paths]
    assert weft.run(case, environment=with_cache(weft)).last == expected
    assert all(path.read_bytes() != data for path, data in zip(paths, damaged, strict=True))


def test_runs_that_start_together_share_an_empty_cache(weft):
    command = ["run", small_case(weft, "equations"), "--threads=1", "--device=cpu"]
    names = ["a", "b", "c"]
    runs = [weft.start(*command, "--output", n, environment=with_cache(weft)) for n in names]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * len(runs)
    assert len({(weft.folder / name / "monitors.csv").read_text() for name in names}) == 1
    assert set(kernels(weft)[0].parent.iterdir()) == set(kernels(weft))


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_compiler_and_its_children_end_with_a_killed_run(weft):
    started = weft.folder / "started"
    slow = with_compiler(weft, f"sleep 0.1; sleep 600 & echo $$ $! > '{started}'; wait")
    with weft.start("run", small_case(weft, "equations"), "--device=cpu", environment=slow) as run:
        wait_until(lambda: started.exists() and started.read_text())
        processes = started.read_text().split()
        assert all(map(is_running, processes))
        run.kill()
    wait_until(lambda: not any(map(is_running, processes)))
