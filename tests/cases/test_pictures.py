"""`weft plot`, and the pictures and frames that a run draws."""

import numpy as np
import program
import pytest
from flows import BENT_2D, BENT_3D
from PIL import Image
from pytest import approx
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


def write_monitors(weft, rows=401, **columns):
    time = np.linspace(0, 4, rows)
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
    assert found == approx((expected - expected.min()) / np.ptp(expected), abs=0.02)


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


def plot_area(path):
    """The pixels inside the frame, whose sides are the outermost long lines of ink."""
    picture = pixels(path)
    is_ink = (picture == [40, 42, 48]).all(axis=2)
    top, bottom = np.flatnonzero(is_ink.sum(axis=1) > 200)[[0, -1]]
    left, right = np.flatnonzero(is_ink[top + 1 : bottom].mean(axis=0) > 0.9)[[0, -1]]
    return picture[top + 1 : bottom, left + 1 : right]


def zero_line(path):
    """Where blue turns to red, as a share of the way along the middle row and up the middle."""
    area = plot_area(path)
    is_blue = area[..., 2] > area[..., 0]
    return is_blue[len(area) // 2].mean(), is_blue[:, area.shape[1] // 2].mean()


GRID_3D = """
solver = "equations"
equations = ["dt(f) = -f"]
grid = { min = [0, 0, 0], max = [2, 1, 1], points = [11, 11, 10], periodic = ["z"] }
time = { steps = 1, step = 0.01 }
"""
GRID_1D = GRID_3D.replace("[0, 0, 0]", "[0]").replace("[2, 1, 1]", "[2]")
GRID_1D = GRID_1D.replace('[11, 11, 10], periodic = ["z"]', "[11]")


def drawn(weft, case, table, *settings, **how):
    return weft.run(case, f"output.picture={{{table}}}", *settings, **how).folder / "fields.png"


@pytest.mark.parametrize("case", [BENT_2D, GRID], ids=["mesh", "grid"])
def test_a_window_fills_the_picture_alike_on_any_ranks(weft, case):
    table = (
        "show='x + y - 0.83', range=[-0.02, 0.02], window={x=[0.5, 0.54], y=[0.3, '0.3 + 0.03']}"
    )
    path = drawn(weft, case, table)
    height, width = plot_area(path).shape[:2]
    assert width / height == approx(4 / 3, abs=0.003)
    assert zero_line(path) == approx((0.015 / 0.04, 0.01 / 0.03), abs=0.005)
    assert abs(pixels(drawn(weft, case, table, ranks=2)) - pixels(path)).max() <= 4


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("case", [BENT_3D, GRID_3D], ids=["mesh", "grid"])
def test_a_slice_is_taken_where_it_is_asked_for(weft, case, ranks):
    shown = "show='x + y + z - 1.2', range=[-0.1, 0.1], window={y=[0, 0.8], z=[0, 0.8]}"
    for plane, expected in ("x=0.6", (0.25, 0.25)), ("x=0.2", (0.75, 0.75)), ("y=0.3", (0.25, 0)):
        path = drawn(weft, case, f"{shown}, slice={{{plane}}}", ranks=ranks)
        assert zero_line(path) == approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("case", "shares"),
    [(BENT_3D, [1 / 3, 2 / 3]), (GRID_3D, np.arange(1, 10) / 10)],
    ids=["mesh", "grid"],
)
def test_the_mesh_is_drawn_on_request(weft, case, shares):
    table = "show=0, range=[-1, 1], slice.y=0.3"
    assert plot_area(drawn(weft, case, table)).min() > 230
    area = plot_area(drawn(weft, case, table + ", mesh=true", ranks=2))
    row = area[len(area) // 4 + 5, :, 0]
    darkest = (row < 190) & (row < np.roll(row, 1)) & (row <= np.roll(row, -1))
    assert (np.flatnonzero(darkest[3:-3]) + 3.5) / len(row) == approx(shares, abs=0.002)


def test_a_window_in_1d_ends_between_points(weft):
    found = curve(drawn(weft, GRID_1D, "show='abs(x - 0.4)', window.x=[0.3, 0.7], mesh=true"))
    assert found == approx(abs(np.linspace(-1 / 3, 1, len(found))), abs=0.02)


def test_a_window_takes_units(weft):
    case = program.example("heat")
    paths = [
        drawn(weft, case, f"window.x={ends}", "time.steps=1")
        for ends in ("['1 cm', '3 cm']", "[0.01, 0.03]")
    ]
    assert np.array_equal(*map(pixels, paths))
    assert "window.x" in weft.refusal(case.read_text(), "output.picture.window.x=[0, '1 s']")


def test_frames_take_the_pictures_keys_unless_they_have_their_own(weft):
    def first_frame(own):
        table = "show='x - 0.3', range=[-0.1, 0.1], window.x=[0.2, 0.6]"
        path = drawn(weft, GRID, table, f"output.frames={{every_steps=20{own}}}")
        return zero_line(path.parent / "frames/frame_000000.png")[0]

    assert first_frame("") == approx(0.25, abs=0.01)
    # The periodic grid's last cell leads back to x = 0, and so ends in blue.
    assert first_frame(", window={}") == approx(0.3 + 0.3 / 23, abs=0.005)
    assert first_frame(", show='x - 0.5'") == approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("case", "setting", "words"),
    [
        (GRID, "picture.window.x=[0.5, 0.5]", "output.picture.window.x: is not a low"),
        (GRID, "picture.window.x=[0.5]", "output.picture.window.x: is not a low"),
        (GRID, "picture.window.y=[1, 2]", "from 0 to 1"),
        (GRID, "picture.window.z=[0, 1]", "output.picture.window.z: a domain in 2D"),
        (GRID, "picture.slice.x=0.5", "output.picture.slice: a domain in 2D"),
        (GRID, "picture.show='g'", "output.picture.show"),
        (BENT_2D, "frames={every_steps=1, window.x=[-2, -1]}", "output.frames.window.x"),
        (BENT_3D, "picture.slice.x=2.1", "from 0 to 2"),
        (BENT_3D, "picture.slice={x=1, y=0.5}", "more than one plane"),
    ],
    ids=lambda text: "" if "\n" in text else text,
)
def test_a_view_of_nothing_is_refused(weft, case, setting, words):
    message = weft.refusal(case, f"output.{setting}")
    assert words in message
    assert "fix:" in message


def test_pictures_need_no_home_and_no_settings_of_fonts(weft):
    write_monitors(weft, θ=np.sin)
    weft("plot", "out", "--output=usual.png")
    bare = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "FONTCONFIG_FILE"], "/dev/null/nothing")
    assert weft("plot", "out", "--output=bare.png", environment=bare).stderr == ""
    assert np.array_equal(pixels(weft.folder / "bare.png"), pixels(weft.folder / "usual.png"))


def test_plot_keeps_the_envelope_of_a_dense_series(weft):
    write_monitors(weft, rows=100_001, ripple=lambda t: np.sin(20_000 * t))
    weft("plot", "out")
    heights = (np.ptp(pixels(weft.folder / "out/monitors.png"), axis=2) > 80).sum(axis=0)
    assert (heights > 0.95 * heights.max()).sum() > 1300


def test_a_build_without_cairo_runs_and_refuses_to_draw(weft, monkeypatch):
    stand_in = program.PROGRAM.parent / "tests/weft_without_options"
    if not stand_in.exists():
        pytest.skip("built without the stand-ins")
    monkeypatch.setattr(program, "PROGRAM", stand_in)
    weft.run(GRID)
    weft.run(small_case(weft, "cosmology"), "snapshot outputs=Gadget2")
    assert list(weft.folder.rglob("*.png")) == []
    assert "without pictures" in weft("plot", "run1", status=2).stderr
    assert "output.frames: this weft" in weft.refusal(GRID, "output.frames={every_steps=1}")
