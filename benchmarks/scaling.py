#!/usr/bin/env python3
"""Prints how weft's iterations, time and memory grow with the mesh, and how long it takes to start.

Without --cylinder-mesh, the cylinder is not started.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import Weft

# A case, its steps, the key of its size, the usual size and about ten times that.
GROWN = [
    ("taylor-green", 20, "mesh.elements", [8, 8, 8], [17, 17, 18]),
    ("curved-box", 12, "mesh.elements", [8, 8, 8], [17, 17, 18]),
    ("gas", 4, "mesh.elements", [24, 24, 24], [52, 52, 52]),
    ("heat", 40, "grid.points", [301, 201, 201], [649, 433, 433]),
    ("inviscid-vortex", 6, "grid.points", [1601, 1601], [5063, 5063]),
]


def iterations_row(weft: Weft, elements: int, folder: Path) -> dict[str, str]:
    harness.report_progress(f"stepping on {elements}³ curved elements")
    _, summary = weft.run(folder, "curved-box", f"mesh.elements={[elements] * 3}")
    return {
        "Curved elements": f"{elements}³",
        "Points": f"{summary['points']:,}",
        "Pressure iterations per step": f"{summary['iterations']['pressure']:.1f}",
    }


def costs_per_point(weft: Weft, folder: Path, case: str, *settings: str) -> tuple[float, float]:
    """Nanoseconds in a step, and bytes. The first run tunes."""
    harness.report_progress(f"stepping {case} with {settings[-1]}")
    summaries = [weft.run(folder, case, *settings)[1] for _ in range(2)]
    seconds = min(summary["seconds"]["stepping"] / summary["steps"] for summary in summaries)
    points = summaries[-1]["points"]
    return 1e9 * seconds / points, summaries[-1]["peak_memory_bytes"] / points


def growth_rows(weft: Weft, folder: Path) -> Iterator[dict[str, str]]:
    for case, steps, key, *sizes in GROWN:
        settings = f"time.steps={steps}", *(["time.step=1e-6"] if case == "heat" else [])
        usual, large = (
            costs_per_point(weft, folder, case, *settings, f"{key}={size}") for size in sizes
        )
        yield {
            "Workload": case,
            "ns/point/step": f"{usual[0]:.3g}",
            "At ten times": f"{large[0]:.3g}",
            "Bytes/point": f"{usual[1]:.0f}",
            "At ten times, bytes": f"{large[1]:.0f}",
        }


def seconds_to_start(weft: Weft, case: str, folder: Path) -> float:
    """All the wall time of a short run but its stepping, so what the first steps compile counts."""
    run, summary = weft.run(folder, case, "time.steps=3")
    return run.seconds - float(summary["seconds"]["stepping"])


def start_row(weft: Weft, case: str, cylinder_mesh: Path | None) -> dict[str, str]:
    harness.report_progress(f"starting {case}")
    with harness.workspace(cylinder_mesh) as folder:  # A new one has an empty cache.
        return {
            "Workload": case,
            "Seconds to start, empty cache": f"{seconds_to_start(weft, case, folder):.1f}",
            "Warm cache": f"{seconds_to_start(weft, case, folder):.2f}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_shared_options(parser)
    parser.add_argument(
        "--elements", nargs="+", type=int, default=[4, 8, 16], help="per axis; default: 4 8 16"
    )
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores"
    )
    parser.add_argument("--only", choices=["iterations", "growth", "start"], help="default: all")
    options = parser.parse_args()
    weft = Weft(options.weft, threads=options.threads)

    if options.only in (None, "iterations"):
        with harness.workspace(None) as folder:
            harness.print_table([iterations_row(weft, count, folder) for count in options.elements])
    if options.only in (None, "growth"):
        with harness.workspace(None) as folder:
            harness.print_table(list(growth_rows(weft, folder)))
    if options.only in (None, "start"):
        cases = ["taylor-green", "curved-box", *(["cylinder-3d"] if options.cylinder_mesh else [])]
        cases += ["gas", "heat", "inviscid-vortex"]
        harness.print_table([start_row(weft, case, options.cylinder_mesh) for case in cases])


if __name__ == "__main__":
    main()
