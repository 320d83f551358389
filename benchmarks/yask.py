"""Runs YASK's own star-shaped stencil, 3axis, and searches for its best blocks.

It reads the same points as the heat equation, with fewer multiplications and no boundaries, so it
can only flatter YASK. Its kernels are built with real_bytes=8 and YK_STENCIL_SUFFIX=_rRADIUS; any
whose name goes on from there, as for another fold, joins the search.
"""

import itertools
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import harness

Setting = list[str]  # A kernel's name, and its options.
PREFIXES = {"": 1, "K": 1e3, "M": 1e6, "G": 1e9}


@dataclass(frozen=True)
class Yask:
    kernels: Path
    radius: int
    points: Sequence[int]  # The first is contiguous, which YASK calls z.
    cores: int
    folder: Path

    def rate(self, setting: Setting, steps: int) -> float:
        """Points each second, by its own timer."""
        options = f"-max_threads {self.cores} -inner_threads 1 -num_trials 1 -trial_steps {steps}"
        options += " -gz {} -gy {} -gx {} -sleep 0 -no-auto_tune".format(*self.points)
        command = [str(self.kernels / setting[0]), *options.split(), *setting[1].split()]
        output = harness.run(["env", "OMP_PROC_BIND=true", *command], self.folder).output
        [(number, prefix)] = re.findall(
            r"best-throughput \(num-points/sec\): +([\d.]+)(\w?)", output
        )
        return float(number) * PREFIXES[prefix]

    def blockings(self) -> Iterator[str]:
        """Blocks in space alone, then wavefronts over all threads, and then within each one's."""
        row, height, width = self.points
        common = f"-no-pre_auto_tune -bz {row + 16}"
        share = -(-width // self.cores)
        for y in (8, 16, 32):
            yield f"{common} -bx {share} -by {y}"
        depths = [depth for depth in (2, 4, 8) if depth * self.radius <= 8]
        for depth, (x, y) in itertools.product(depths, ((4, 16), (8, 16), (16, 32))):
            yield f"{common} -Mbt {depth} -Mbx {x} -Mby {y * self.cores} -bx {x} -by {y}"
            yield f"{common} -bt {depth} -bx {share} -by {height + 16} -mbx {x} -mby {y}"

    def search(self) -> Setting:
        names = [path.name for path in self.kernels.glob(f"yask_kernel.3axis_r{self.radius}*.exe")]
        if not names:
            sys.exit(f"{self.kernels} has no yask_kernel.3axis_r{self.radius}.*.exe")
        settings = [list(pair) for pair in itertools.product(names, self.blockings())]
        finalists = sorted(settings, key=lambda setting: -self.rate(setting, 8))[:4]
        return max(finalists * 2, key=lambda setting: self.rate(setting, 24))
