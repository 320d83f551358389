#!/usr/bin/env python3
"""Prints what ranks cost on the Taylor-Green vortex: transports, efficiency and memory.

Runs that are compared take turns. Two ranks need both cores undisturbed, so their best round is
rarer than one rank's: each figure is a median over rounds, and a ratio is taken within each round.
"""

import argparse
import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import median, quantiles

import harness
from harness import Weft

TRANSPORTS = ["mpi", "neighbor", "rma:sync", "rma:atomic", "crystal", "shared", "shmem", "fabric"]
# Two ranks meet on one plane of a closed box, and on two of a periodic one.
BOXES = {"closed": ["mesh.periodic=[]", "boundary.default.type=symmetry"], "periodic": []}
Row = dict[str, str]


def milliseconds_per_step(
    runs: Sequence[Weft], elements: list[int], rounds: int, folder: Path, *changes: str
) -> list[list[float]]:
    """For each run, in each round. A round that compiles and tunes comes first, and is left out."""
    steps = 19200 // math.prod(elements)
    settings = [f"mesh.elements={elements}", f"time.steps={steps}", *changes]
    # One rank would otherwise solve the box outright, which several cannot.
    settings += [
        "linear.pressure.preconditioner=multigrid",
        "linear.velocity.preconditioner=jacobi",
    ]
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds + 1):
        for weft, own in zip(runs, times, strict=True):
            _, summary = weft.run(folder, "taylor-green", *settings)
            own.append(1e3 * summary["seconds"]["stepping"] / steps)
        harness.report_progress(f"{elements}: {[round(own[-1], 2) for own in times]}")
    return [own[1:] for own in times]


def ratios(above: list[float], below: list[float]) -> list[float]:
    return [a / b for a, b in zip(above, below, strict=True)]


def transports(options: argparse.Namespace, folder: Path) -> list[Row]:
    harness.configure_mpi(memory="^patcher")  # For shmem.
    names = ["", *options.transports]
    runs = [Weft(options.weft, ranks=2, transport=name) for name in names]
    times = milliseconds_per_step(runs, [4, 4, 4], options.rounds, folder)
    best = min(times[1:], key=median)
    return [
        {
            "Transport": name or "tuned",
            "ms/step": f"{median(own):.2f}",
            "Over the best pinned": f"{median(ratios(own, best)):.2f}",
        }
        for name, own in zip(names, times, strict=True)
    ]


def efficiency(options: argparse.Namespace, folder: Path) -> list[Row]:
    rows = []
    for box, elements in product(BOXES, ([4, 4, 4], [8, 4, 4], [8, 8, 8])):
        runs = [Weft(options.weft, ranks=ranks) for ranks in (1, 2)]
        one, two = milliseconds_per_step(runs, elements, options.rounds, folder, *BOXES[box])
        low, middle, high = (ratio / 2 for ratio in quantiles(ratios(one, two)))
        rows.append(
            {
                "Box": box,
                "Elements per rank": str(math.prod(elements) // 2),
                "1 rank, ms/step": f"{median(one):.2f}",
                "2 ranks": f"{median(two):.2f}",
                "Efficiency": f"{middle:.0%}",
                "Quartiles": f"{low:.0%} to {high:.0%}",
            }
        )
    return rows


def memory(options: argparse.Namespace, folder: Path) -> list[Row]:
    """Ranks that share cores are not tuned, so none is. The first run compiles."""
    harness.allow_shared_cores()
    rows = []
    boxes = {2: [8, 8, 8], 4: [16, 8, 8], 8: [16, 16, 8], 16: [16, 16, 16]}
    for ranks, elements in boxes.items():
        weft = Weft(options.weft, ranks=ranks, transport="mpi")
        settings = [f"mesh.elements={elements}", "time.steps=3", "tuning.measure=false"]
        settings += [f"output.{name}={{every_steps=3}}" for name in ("fields", "checkpoint")]
        for _ in range(2):
            run, _ = weft.run(folder, "taylor-green", *settings)
        rows.append(
            {
                "Ranks": str(ranks),
                "Peak MB, mean": f"{run.peak_bytes / ranks / 1e6:.0f}",
                "Fullest rank": f"{max(run.peaks) / 1e6:.0f}",
            }
        )
    return rows


def main() -> None:
    tables = {"transports": transports, "efficiency": efficiency, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_weft_option(parser)
    parser.add_argument("--only", choices=tables, help="print just this table")
    parser.add_argument("--rounds", type=int, default=15, help="default: 15")
    parser.add_argument("--transports", nargs="+", default=TRANSPORTS, help="those to pin")
    options = parser.parse_args()
    with harness.workspace() as folder:
        for name, table in tables.items():
            if options.only in (None, name):
                harness.print_table(table(options, folder))


if __name__ == "__main__":
    main()
