"""`weft plot`, and the frames that a run draws."""

import numpy as np
import pytest
from PIL import Image
from small import GRID, SOLVERS, small_case


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"), dtype=int)


def curve(path):
    """The mean height of the coloured pixels in each column that has some, from 0 to 1."""
    is_coloured = np.ptp(pixels(path), axis=2) > 80
    columns = is_coloured[:, is_coloured.any(axis=0)]
    heights = -(np.arange(len(columns)) @ columns) / columns.sum(axis=0)
    return (heights - heights.min()) / np.ptp(heights)


def write_monitors(weft, **columns):
    time = np.linspace(0, 4, 401)
    table = [np.arange(len(time)), time, *(column(time) for column in columns.values())]
    (weft.folder / "out").mkdir()
    header = ",".join(["step", "time", *columns])
    np.savetxt(
        weft.folder / "out/monitors.csv",
        np.transpose(table),
        "%.17g",
        ",",
        header=header,
        comments="",
    )


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        (["--only=wave"], lambda s: np.sin(4 * s)),
        (["--only=wave", "--from=2"], lambda s: np.sin(2 + 2 * s)),
        (["--only=growth"], lambda s: np.exp(4 * s)),
        (["--only=growth", "--log"], lambda s: s),
    ],
)
def test_plot_draws_the_curve_that_is_asked_for(weft, options, shape):
    write_monitors(weft, wave=np.sin, growth=np.exp)
    weft("plot", "out", *options, "--output=chart.png")
    found = curve(weft.folder / "chart.png")
    expected = shape(np.linspace(0, 1, len(found)))
    assert found == pytest.approx((expected - expected.min()) / np.ptp(expected), abs=0.02)


def test_plot_takes_constants_gaps_extremes_and_a_row_that_is_being_written(weft):
    write_monitors(
        weft,
        zero=lambda t: 0 * t,
        rounding=lambda t: 1 + 2e-16 * np.sin(t),
        gaps=lambda t: np.where(t < 2, np.nan, t),
        nothing=lambda t: np.nan * t,
        huge=lambda t: 1.7e308 * np.cos(t),
        tiny=lambda t: 1e-320 * t,
    )
    with (weft.folder / "out/monitors.csv").open("a") as file:
        file.write("401,4.01,0")
    for options in ([], ["--log"]):
        assert "monitors.png" in weft("plot", "out", *options).stdout
        assert len(curve(weft.folder / "out/monitors.png")) > 100


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "not a folder"),
        (["."], "no monitors or spectra"),
        (["out", "--only=wvae"], "'wave'"),
        (["out", "--from=5"], "no samples"),
        (["out", "--output=chart.pdf"], ".png"),
    ],
)
def test_plot_explains_what_it_cannot_draw(weft, arguments, words):
    write_monitors(weft, wave=np.sin)
    assert words in weft("plot", *arguments, status=2).stderr


def test_plot_draws_spectra_as_the_run_does(weft):
    folder = weft.run(small_case(weft, "cosmology")).folder
    weft("plot", folder, "--output=all.png")
    assert np.array_equal(pixels(weft.folder / "all.png"), pixels(folder / "spectra.png"))
    weft("plot", folder, "--only=phi", "--output=phi.png")
    assert not np.array_equal(pixels(weft.folder / "phi.png"), pixels(weft.folder / "all.png"))


def frames(result):
    return {path.name: path.read_bytes() for path in sorted((result.folder / "frames").iterdir())}


@pytest.mark.parametrize("solver", SOLVERS)
def test_frames_are_numbered_and_of_one_size_and_a_restart_draws_the_same(weft, solver):
    case, often = small_case(weft, solver), "output.frames={every_steps=3}"
    unbroken = weft.run(case, often, "time.steps=10")
    assert list(frames(unbroken)) == [f"frame_{number:06}.png" for number in range(4)]
    assert len(set(frames(unbroken).values())) == 4
    sizes = {pixels(path).shape[:2] for path in (unbroken.folder / "frames").iterdir()}
    assert len(sizes) == 1
    assert all(side % 2 == 0 for side in sizes.pop()), "video encoders need even sides"

    half = weft.run(case, often, "time.steps=5")
    assert frames(weft.run(case, often, "time.steps=10", restart=half)) == frames(unbroken)


def test_frames_show_an_expression_on_a_fixed_scale_on_any_ranks(weft):
    def middle_row(show, **how):
        setting = f"output.frames={{every_steps=20, show='{show}', range=[0, 2]}}"
        picture = pixels(weft.run(GRID, setting, **how).folder / "frames/frame_000000.png")
        return picture[len(picture) // 2, picture.shape[1] // 4 : picture.shape[1] // 2]

    ramp = middle_row("x")
    assert (ramp[-1] - ramp[0]).sum() > 10
    assert not np.array_equal(middle_row("2 * x"), ramp)
    assert np.array_equal(middle_row("x", ranks=2), ramp)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("{every_steps=1, show='g'}", "output.frames.show"),
        ("{every_steps=1, range=[1, 0]}", "output.frames.range"),
        ("{show='f'}", "every"),
    ],
)
def test_a_mistake_in_frames_is_refused(weft, table, words):
    assert words in weft.refusal(GRID, f"output.frames={table}")
