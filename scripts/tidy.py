#!/usr/bin/env python3
"""Runs clang-tidy on every core, skipping the sources that are unchanged since they passed.

Most of its time goes into the libraries' headers, so sources are joined into batches that read
those once. Joining can itself cause errors, so a source that fails in a batch is tried again, and
only what it shows by itself counts.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

CONFIGURATION = Path(__file__).resolve().parents[1] / ".clang-tidy"
# Compiler warnings are the build's business, and the flags for them are written for g++.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w", f"--config-file={CONFIGURATION}"]
LARGEST_BATCH = 32
RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.S)
ERROR = re.compile(r"^(?:(.*?):(\d+):\d+: )?(?:fatal )?error: ", re.M)
# clang-format indents nothing in a namespace, so its definitions start their lines.
DEFINITION = re.compile(
    r"^(?!namespace|using [\w: ]+;|static_assert|TEST|INSTANTIATE)"
    r"[\w\[].*?([\w:]+)(?: *[({=;]| : | final)",
    re.M,
)


@dataclass(frozen=True)
class Source:
    path: Path
    directory: Path
    command: tuple[str, ...]

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """Each is one word, and the output and the source are left out."""
        line = shlex.join(self.command[1 : self.command.index("-o")])
        return tuple(shlex.split(line.replace("-isystem ", "-isystem")))

    @cached_property
    def names(self) -> set[str]:
        return set(DEFINITION.findall(RAW_STRING.sub("", self.path.read_text())))

    def preprocessed(self) -> bytes:
        """With its comments: NOLINT is one."""
        command = [self.command[0], *self.flags, "-E", "-fdirectives-only", str(self.path)]
        return subprocess.run(command, cwd=self.directory, capture_output=True, check=False).stdout

    @cached_property
    def headers(self) -> set[Path]:
        names = set(re.findall(rb'^# 1 "(.*)" 1', self.preprocessed(), re.M))
        return {(self.directory / os.fsdecode(name)).resolve() for name in names}

    @cached_property
    def record(self) -> Path:
        """Its name covers all that decides the findings."""
        text = shlex.join([*TIDY, *self.flags]).encode() + CONFIGURATION.read_bytes()
        digest = hashlib.sha256(text + self.preprocessed() + self.path.read_bytes())
        return self.directory / "tidy-passed" / digest.hexdigest()

    def movable_lines(self) -> list[str]:
        """They name the headers beside the source in full."""

        def in_full(include: re.Match[str]) -> str:
            beside = self.path.parent / include[1]
            return f'#include "{beside}"' if beside.exists() else include[0]

        return re.sub(r'^#include "(.*)"', in_full, self.path.read_text(), flags=re.M).split("\n")


def written_sources(build: Path) -> list[Source]:
    """All that the build compiles but does not generate."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return [
        Source((build / entry["file"]).resolve(), build, tuple(shlex.split(entry["command"])))
        for entry in entries
        if not (build / entry["file"]).resolve().is_relative_to(build)
    ]


def batches_of(sources: list[Source]) -> list[list[Source]]:
    """No two in a batch define the same name."""
    batches: list[list[Source]] = []
    for source in sorted(sources, key=lambda source: source.path):
        for batch in batches:
            if len(batch) < LARGEST_BATCH and not any(source.names & s.names for s in batch):
                batch.append(source)
                break
        else:
            batches.append([source])
    return batches


def joined(batch: list[Source]) -> list[tuple[str, Source]]:
    """Each line, with the source that it is from."""
    lines: list[tuple[str, Source]] = []
    for source in batch:
        included = {line for line, _ in lines if line.startswith("#include")}
        lines += [(line, source) for line in source.movable_lines() if line not in included]
    return lines


def tidy(path: str, batch: list[Source]) -> subprocess.CompletedProcess[str]:
    flags = dict.fromkeys(flag for source in batch for flag in source.flags)
    command = [*TIDY, path, "--", *flags, "-ferror-limit=0"]
    return subprocess.run(
        command, cwd=batch[0].directory, capture_output=True, text=True, check=False
    )


def suspects_in(batch: list[Source]) -> list[Source]:
    """Those with an error in their own lines, or in a header that they include."""
    lines = joined(batch)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file:
        print(*(line for line, _ in lines), sep="\n", file=file, flush=True)
        done = tidy(file.name, batch)
    if done.returncode == 0:
        return []
    errors = ERROR.findall(done.stdout)
    # A missing header silences all that follows it.
    if done.returncode != 1 or not errors or "file not found" in done.stdout:
        return batch
    suspects = {lines[int(number) - 1][1] for path, number in errors if path == file.name}
    for header in {path for path, _ in errors} - {file.name}:
        resolved = (batch[0].directory / header).resolve()
        suspects.update([source for source in batch if resolved in source.headers] or batch)
    return [source for source in batch if source in suspects]


def fails_alone(source: Source) -> bool:
    done = tidy(str(source.path), [source])
    if done.returncode == 0:
        source.record.touch()
    else:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode != 0


def failures_in(batch: list[Source]) -> int:
    if len(batch) <= 1:
        return sum(map(fails_alone, batch))
    suspects = suspects_in(batch)
    for source in set(batch) - set(suspects):
        source.record.touch()
    half = len(suspects) // 2
    return failures_in(suspects[:half]) + failures_in(suspects[half:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that CMake has configured")
    parser.add_argument("paths", type=Path, nargs="*", help="files or folders (default: all)")
    options = parser.parse_args()

    build = options.build.resolve()
    paths = [path.resolve() for path in options.paths] or [Path("/")]
    sources = [
        source
        for source in written_sources(build)
        if any(source.path.is_relative_to(path) for path in paths)
    ]
    if not sources:
        parser.error("the build compiles none of these")
    (build / "tidy-passed").mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        unchecked = pool.map(lambda source: None if source.record.exists() else source, sources)
        failures = sum(pool.map(failures_in, batches_of([s for s in unchecked if s])))
    print(f"clang-tidy has findings in {failures} of {len(sources)} sources")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
