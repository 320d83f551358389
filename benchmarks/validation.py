#!/usr/bin/env python3
"""Runs the flow examples that have published results, prints how they compare, and draws them."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import numpy as np
from matplotlib.figure import Figure

Row = tuple[str, float, float]  # A quantity, weft's value, and the published one.


@dataclass(frozen=True)
class Study:
    weft: harness.Weft
    folder: Path
    name: str
    options: argparse.Namespace

    def run(self, *settings: str) -> Any:
        """Gives the last monitors."""
        case = harness.HERE.parent / "examples" / self.name / self.name
        run, summary = self.weft.run(self.folder, str(case), "output.fields=false", *settings)
        harness.report_progress(f"{self.name}: {summary['steps']} steps in {run.seconds:.0f} s")
        return summary["monitors"]

    def table(self, name: str) -> Any:
        return read_table(self.folder / "out" / f"{name}.csv")


def read_table(path: Path) -> Any:
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return np.genfromtxt(lines, delimiter=",", names=True, deletechars="")


def cavity(study: Study, figure: Figure) -> list[Row]:
    lines = "a={from=[0.5,0],to=[0.5,1],points=401}, b={from=[0,0.5],to=[1,0.5],points=401}"
    last = study.run(f"probes={{lines={{{lines}}}, record={{u='u'}}}}", "output.probes.every=60")
    probes = np.loadtxt(study.folder / "out/probes.csv", delimiter=",", skiprows=1)
    (u, _), (_, v) = probes[-1, 2:].reshape(2, 2, -1)
    axes = figure.subplots()
    axes.set(title="Lid-driven cavity, Re = 1000", xlabel="y for u, x for v", ylabel="velocity")
    axes.plot(np.linspace(0, 1, 401), u, label="weft: u on x = 0.5")
    axes.plot(np.linspace(0, 1, 401), v, label="weft: v on y = 0.5")
    if study.options.ghia:
        ghia = read_table(study.options.ghia)
        axes.plot(ghia["y"], ghia["u_Re1000"], "ko", ms=4, label="Ghia, Ghia and Shin")
        axes.plot(ghia["x"], ghia["v_Re1000"], "ko", ms=4)
    axes.legend()
    published = {"u_centre": -0.06080, "u_lowest": -0.38289, "v_lowest": -0.51550}
    return [(name, last[name], value) for name, value in published.items()]


def heated_cavity(study: Study, figure: Figure) -> list[Row]:
    axes = figure.subplots()
    axes.set(title="Heated cavity", xlabel="time", ylabel="mean Nusselt number of the hot wall")
    rows = []
    for power, published in [(3, 1.118), (4, 2.245), (5, 4.522), (6, 8.825)]:
        last = study.run(f"define.Ra=1e{power}", f"mesh.order={9 if power == 6 else 7}")
        series = study.table("monitors")
        axes.plot(series["time"], series["nusselt"], label=f"weft: Ra = $10^{power}$")
        axes.plot(series["time"][-1], published, "ko", label="published" if power == 6 else None)
        rows.append((f"Nu at Ra = 1e{power}", last["nusselt"], published))
    axes.legend(loc=(0.35, 0.43), ncols=2)
    return rows


def orr_sommerfeld(study: Study, figure: Figure) -> list[Row]:
    theory = 0.0022349756
    last = study.run()
    series = study.table("monitors")
    time, amplitude = series["time"], series["amplitude"]
    axes = figure.subplots()
    axes.set(
        title="Plane Poiseuille flow, Re = 7500", xlabel="time", ylabel="amplitude of the wave"
    )
    axes.plot(time, amplitude, label="weft")
    axes.plot(
        time, amplitude[-1] * np.exp(theory * (time - time[-1])), "k--", label="linear theory"
    )
    axes.legend()
    slope = np.polyfit(time[time >= 250], np.log(amplitude[time >= 250]), 1)[0]
    return [("growth, fitted", slope, theory), ("growth_rate", last["growth_rate"], theory)]


def taylor_green(study: Study, figure: Figure) -> list[Row]:
    count = study.options.elements
    eighth = f"mesh={{min=[0, 0, 0], max=['pi', 'pi', 'pi'], elements={[count // 2] * 3}, order=7}}"
    last = study.run(eighth, "boundary.default.type=symmetry", "time.end=10", "time.cfl=0.6")
    series = study.table("monitors")
    time, loss = series["time"], -np.gradient(series["energy"], series["time"])
    axes = figure.subplots()
    axes.set(title=f"Taylor-Green vortex, Re = 1600, {count}³ elements", xlabel="time")
    axes.plot(time, loss, label="weft: $-dE/dt$")
    axes.plot(time, series["dissipation"], "--", label=r"weft: $2\nu\,\times$ enstrophy")
    axes.plot(8.97, 0.0128575, "ko", label="peak of the 512³ spectral run")
    axes.legend()
    return [
        ("peak of -dE/dt", loss.max(), 0.0128575),
        ("its time", time[loss.argmax()], 8.97),
        ("E at t = 10", last["energy"], 0.0744792),
    ]


def turbulent_channel(study: Study, figure: Figure) -> list[Row]:
    study.run()
    series, table = study.table("monitors"), study.table("statistics")
    friction = np.sqrt(series["stress"][series["time"] >= 80].mean())
    half = slice(1, len(table) // 2 + 1)

    def folded(name: str, sign: int = 1) -> Any:
        return (table[name] + sign * table[name][::-1])[half] / 2

    height = (1 + table["y"][half]) * friction * 2793
    mean, shear = folded("u.x") / friction, -folded("reynolds_stress.xy", -1) / friction**2
    left, right = figure.subplots(1, 2)
    figure.suptitle("Turbulent channel")
    left.set(xlabel="$y^+$", ylabel="$U^+$", xscale="log", xlim=(0.5, 200))
    left.plot(height, mean, label="weft")
    if study.options.moser:
        moser = read_table(study.options.moser)[1:]
        left.plot(moser["y_plus"], moser["U_plus"], "k--", label="Moser et al.")
    left.legend()
    right.set(xlabel="$y^+$")
    for axis, name in zip("xyz", "uvw", strict=True):
        spread = np.sqrt(folded(f"reynolds_stress.{axis}{axis}")) / friction
        right.plot(height, spread, label=f"${name}^+_{{rms}}$")
    right.plot(height, shear, label="$-uv^+$")
    right.legend()
    return [
        ("Re_tau", friction * 2793, 178.12),
        ("U+ at the centre", mean[-1], 18.301),
        ("peak of -uv+", shear.max(), 0.723),
    ]


STUDIES: dict[str, Callable[[Study, Figure], list[Row]]] = {
    study.__name__.replace("_", "-"): study
    for study in (cavity, heated_cavity, orr_sommerfeld, taylor_green, turbulent_channel)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_weft_option(parser)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--pictures", type=Path, default=harness.HERE.parent / "docs/pictures")
    parser.add_argument("--threads", type=int, default=2, help="default: 2")
    parser.add_argument("--elements", type=int, default=24, help="of Taylor-Green; default: 24")
    parser.add_argument("--ghia", type=Path, help="a CSV file with y, u_Re1000, x and v_Re1000")
    parser.add_argument("--moser", type=Path, help="a CSV file with y_plus and U_plus")
    options = parser.parse_args()
    options.pictures.mkdir(exist_ok=True)
    weft = harness.Weft(options.weft, threads=options.threads)
    with harness.workspace() as folder:
        for name in options.only:
            figure = Figure(figsize=(6.4, 3.8), layout="constrained")
            rows = STUDIES[name](Study(weft, folder, name, options), figure)
            figure.savefig(options.pictures / f"{name}.png", dpi=110)
            harness.print_table(
                [
                    {
                        name: quantity,
                        "weft": f"{found:.7g}",
                        "Published": f"{published:.8g}",
                        "Difference": f"{found / published - 1:+.3%}",
                    }
                    for quantity, found, published in rows
                ]
            )


if __name__ == "__main__":
    main()
