"""Reads the manual's pages, and runs their commands."""

import os
import re
import shutil
import subprocess

from program import MPI_SETTINGS, PROGRAM, ROOT, on_own_cores

PAGES = {path.stem: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}

# Stand-ins for the programs that the pages call. With SHORT, weft takes few steps, and at the
# order whose kernels the other tests compile.
SHIMS = {
    "weft": f"""
        if [[ $SHORT && $1 =~ ^(run|check)$ ]]; then
          [[ $2 =~ ^(cylinder|wing)\\.toml$ ]] && set -- "$@" --set mesh.order=6
          [[ $2 == universe.ini ]] && set -- "$@" --set Ngrid=16
          [[ $2 == *.ini || $* == *time.steps* ]] || set -- "$@" --set time.steps=3
        fi
        exec '{PROGRAM}' "$@"
    """,
    "mpirun": f'exec {" ".join(on_own_cores())} {shutil.which("mpirun")} -n 2 "${{@:3}}"',
    "srun": 'exec mpirun -n 2 "$@"',
}


def blocks(page, *languages):
    """The language and the text of each fenced block."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


def run_script(text, folder, short=True):
    shims = folder / ".bin"
    shims.mkdir(exist_ok=True)
    for name, body in SHIMS.items():
        (shims / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (shims / name).chmod(0o755)
    own = {"PATH": f"{shims}:{os.environ['PATH']}", "SHORT": "1" * short, "OMP_NUM_THREADS": "1"}
    return subprocess.run(
        ["bash", "-ec", text],
        cwd=folder,
        env=os.environ | MPI_SETTINGS | own | {"SCRATCH": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
