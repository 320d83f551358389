#!/usr/bin/env python3
"""Times the cylinder example with the default threads and with one, beside busy processes."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import (
    HERE,
    Weft,
    add_weft_option,
    existing_path,
    positive,
    print_table,
    report_progress,
    workspace,
)


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def seconds_for(weft: Weft, folder: Path, steps: int) -> float:
    settings = [f"time.steps={steps}", "output.fields=false", "output.checkpoint=false"]
    shutil.rmtree(folder / "out", ignore_errors=True)
    return float(weft.run(folder, "cylinder", *settings)[1]["seconds"]["stepping"])


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    add_weft_option(parser)
    parser.add_argument("--other", type=existing_path, help="another build of weft to compare")
    parser.add_argument(
        "--busy",
        nargs="+",
        type=int,
        default=[0, 1, cores, 4 * cores],
        help="numbers of processes; default: 0, 1, and 1 and 4 for each core",
    )
    parser.add_argument("--rounds", type=positive, default=5, help="default: 5")
    parser.add_argument("--steps", type=positive, default=1000, help="default: 1000")
    options = parser.parse_args()

    entrants = {"one thread": Weft(options.weft), "default": Weft(options.weft, threads=cores)}
    if options.other:
        entrants["other"] = Weft(options.other, threads=cores)
    rows = []
    with workspace() as folder:
        shutil.copytree(HERE.parent / "examples/cylinder", folder, dirs_exist_ok=True)
        for weft in entrants.values():
            seconds_for(weft, folder, 1)  # Fills the cache.
        for busy in options.busy:
            report_progress(f"beside {busy} busy processes")
            with busy_processes(busy):
                rounds = [
                    {
                        name: seconds_for(weft, folder, options.steps)
                        for name, weft in entrants.items()
                    }
                    for _ in range(options.rounds)
                ]
            alone = statistics.median(times["one thread"] for times in rounds)
            row = {"Busy processes": str(busy), "One thread, s": f"{alone:.2f}"}
            for name in list(entrants)[1:]:
                ratios = sorted(times[name] / times["one thread"] for times in rounds)
                row[f"{name.capitalize()} over one thread"] = (
                    f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
                )
            rows.append(row)
    print_table(rows)


if __name__ == "__main__":
    main()
