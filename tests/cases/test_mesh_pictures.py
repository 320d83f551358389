"""The picture and the worst elements of `weft mesh info`."""

import json

import numpy as np
import pytest
from pytest import approx
from test_pictures import pixels

SKEWED = """
solver = "incompressible"
[mesh]
min = [0, 0]
max = [4, 2]
elements = [4, 2]
order = 1
map = ["x + if(norm([x - 3, y - 1]) < 0.1, {shift}, 0)", "y"]
[fluid]
viscosity = 1
"""
BLOCK = """
solver = "incompressible"
[mesh]
min = [0, 0, 0]
max = [2, 1, 1]
elements = [3, 2, 2]
order = 3
map = ["x + 0.3 * y * z", "y", "z"]
[fluid]
viscosity = 1
"""
RED = (214, 30, 40)
BOUNDARIES = [
    (66, 133, 214),
    (245, 166, 50),
    (80, 180, 100),
    (165, 115, 205),
    (70, 200, 210),
    (228, 214, 70),
]


def files(weft):
    return sorted(path.name for path in weft.folder.iterdir())


def places_of(colour, picture):
    """The rows and columns of the pixels that have this colour in any light, left of the key."""
    panels = picture[:, :-420]
    hues = panels / np.maximum(np.linalg.norm(panels, axis=2, keepdims=True), 1)
    return np.nonzero(hues @ colour > 0.9998 * np.linalg.norm(colour))


def test_the_worst_elements_are_listed_and_marked(weft):
    case = weft.write(SKEWED.format(shift=0.5))
    report = json.loads(weft("mesh", "info", "--json", case).stdout)
    assert files(weft) == ["case.toml"]
    assert report["invalid_elements"] == 0
    assert [each["element"] for each in report["worst_elements"]] == [3, 4, 7, 8]
    assert report["worst_elements"][0]["position"] == approx([2.75, 0.5])
    assert report["worst_elements"][0]["scaled_jacobian"] == approx(2 / np.sqrt(5))

    text = weft("mesh", "info", case).stdout
    assert "A: element 3 at (2.75, 0.5), scaled Jacobian 0.8944" in text
    picture = pixels(weft.folder / "case.toml.png")
    left, right = (np.median(places_of(colour, picture)[1]) for colour in BOUNDARIES[:2])
    bottom, top = (np.median(places_of(colour, picture)[0]) for colour in BOUNDARIES[2:4])
    assert (right - left) / (bottom - top) == approx(2, rel=0.01)
    assert places_of(RED, picture)[1].min() == approx((left + right) / 2, abs=4)


def test_a_tangled_mesh_is_drawn_and_then_refused(weft):
    process = weft("mesh", "info", weft.write(SKEWED.format(shift=1.5)), status=2)
    assert "invalid elements          2" in process.stdout
    assert "is tangled" in process.stderr
    assert len(places_of((245, 110, 110), pixels(weft.folder / "case.toml.png"))[0]) > 10000


def test_all_boundaries_show_alike_on_any_ranks(weft):
    case = weft.write(BLOCK)
    one, three = (
        json.loads(weft("mesh", "info", "--json", case, f"--picture={n}.png", ranks=n).stdout)
        for n in (1, 3)
    )
    assert one["worst_elements"] == three["worst_elements"]
    picture = pixels(weft.folder / "1.png")
    assert np.array_equal(picture, pixels(weft.folder / "3.png"))
    for colour in BOUNDARIES:
        assert len(places_of(colour, picture)[0]) > 10000


def test_the_picture_replaces_only_its_own(weft):
    case = weft.write(SKEWED.format(shift=0))
    weft("mesh", "info", case, "--no-picture")
    assert files(weft) == ["case.toml"]
    for _ in range(2):
        assert "Wrote case.toml.png" in weft("mesh", "info", case).stdout
    (weft.folder / "case.toml.png").write_text("mine")
    assert "No picture: case.toml.png is there already" in weft("mesh", "info", case).stdout
    asked = weft("mesh", "info", case, "--picture=case.toml.png", status=2)
    assert "would write over it" in asked.stderr
    assert (weft.folder / "case.toml.png").read_text() == "mine"


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_picture_that_cannot_be_written_costs_no_report(weft, ranks):
    case = weft.write(SKEWED.format(shift=0)).rename(weft.folder / ("a" * 246 + ".toml"))
    text = weft("mesh", "info", case, ranks=ranks).stdout
    assert "boundary xmin" in text
    assert "No picture: cannot write" in text
    assert files(weft) == [case.name]
