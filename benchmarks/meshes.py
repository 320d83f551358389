#!/usr/bin/env python3
"""Times reading, splitting and repairing meshes from Gmsh, and prints a Markdown table.

It needs the program `gmsh`. Each mesh has about 100,000 and about a million elements once split.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMMON = 'SetFactory("OpenCASCADE"); Mesh.ElementOrder = 2; Mesh.Binary = 1;\n'
MESHES = {
    "Tetrahedra round a ball": """
        Box(1) = {-2, -2, -2, 5, 4, 4}; Sphere(2) = {0, 0, 0, 0.5};
        BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};
        Mesh.MeshSizeMax = 0.245 / size^(1 / 3);""",
    "Prisms and tangled layers round a rod": """
        Rectangle(1) = {-3, -3, 0, 8, 6}; Disk(2) = {0, 0, 0, 0.5};
        BooleanDifference(3) = {Surface{1}; Delete;}{Surface{2}; Delete;};
        Field[1] = BoundaryLayer; Field[1].CurvesList = {Curve In BoundingBox{-1, -1, -1, 1, 1, 1}};
        Field[1].Size = 1e-4; Field[1].Ratio = 1.3; Field[1].Thickness = 0.25; Field[1].Quads = 1;
        BoundaryLayer Field = 1; Mesh.MeshSizeMin = 0.4; Mesh.MeshSizeMax = 0.4;
        Extrude{0, 0, 6 * size}{Surface{3}; Layers{17.5 * size}; Recombine;}""",
}
CASE = 'solver = "incompressible"\nmesh = { file = "mesh.msh", order = 2 }\n'
CASE += "fluid.viscosity = 1\ntime.steps = 1\n"


def measure(weft: Path, folder: Path, ranks: int) -> tuple[int, float, float]:
    """The elements, the seconds, and the largest rank's peak memory in MB."""
    peaks = folder / "peaks"
    peaks.unlink(missing_ok=True)
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    watcher = [sys.executable, str(HERE / "peak_memory.py"), str(peaks)]
    start = time.perf_counter()
    report = subprocess.check_output(
        [*launcher, *watcher, str(weft), "mesh", "info", "--json", "case.toml"],
        cwd=folder,
        env=os.environ | {"WEFT_CACHE": str(folder / "cache")},
    )
    seconds = time.perf_counter() - start
    return json.loads(report)["elements"], seconds, max(map(int, peaks.read_text().split())) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=HERE.parent / "build/weft")
    weft = parser.parse_args().weft.resolve()
    print("| Mesh | Elements | One rank | Each of two ranks |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case.toml").write_text(CASE)
        for title, geometry in MESHES.items():
            for size in (1, 10):
                (folder / "mesh.geo").write_text(f"size = {size};\n{COMMON}{geometry}\n")
                subprocess.run(["gmsh", "-3", "-v", "1", "mesh.geo"], cwd=folder, check=True)
                runs = [measure(weft, folder, ranks) for ranks in (1, 2)]
                cells = " | ".join(f"{seconds:.1f} s, {peak:.0f} MB" for _, seconds, peak in runs)
                print(f"| {title} | {runs[0][0]:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
