"""Tables with labels, as pandas saves them, and tables that say where their values lie."""

import pytest
from pytest import approx
from test_data_and_probes import FLOW, read_probes

SQUARE = "min = [0, 0]\nmax = [2, 1]"
LINE = "min = [0]\nmax = [2]"
POINTS = "[probes]\npoints = [[0, 0], [0.5, 0.25], [2, 1]]\n"


def table(weft, name, text, keys):
    (weft.folder / f"{name}.csv").write_text(text)
    return f'[data.{name}]\nfile = "{name}.csv"\n{keys}\n'


def values_of(weft, forms):
    """At the three points, for each text with its keys. Kinks lie where elements meet."""
    case = FLOW + "".join(table(weft, f"d{i}", *form) for i, form in enumerate(forms)) + POINTS
    case += "".join(f'record.d{i} = "d{i}"\n' for i in range(len(forms)))
    return (
        read_probes(weft.run(case, "mesh.elements=[4, 2]"))[1][0, 2:]
        .reshape(len(forms), 3)
        .tolist()
    )


def test_every_form_of_a_frame_gives_the_same_function(weft):
    """It is 10 + 10 x + 4 y."""
    forms = [
        (",0,1\n0,10,14\n1,30,34\n", SQUARE),
        (",a,b\n0,10,14\n1,30,34\n", SQUARE),
        (";0;1\n0;10,0;14\n1;30;34\n", SQUARE),
        ("\t0\t1\n0\t10\t14\n1\t30\t34\n", SQUARE),
        ('"","V1","V2"\n"1",10,14\n"2",30,34\n', SQUARE),
        ('"V1" "V2"\n"1" 10 14\n"2" 30 34\n', SQUARE),
        (
            "y,0.0,2.0\n0.0,10,30\n1.0,14,34\n",
            'min = [0, 0]\nmax = [1, 2]\nheader = true\naxes = ["y", "x"]',
        ),
        (",0,1\nnear,10,14\nfar,30,34\n", SQUARE),
        ("i,0,1\n0,10,14\n1,30,34\n", SQUARE),
        ("Unnamed: 0,0,1\n0,10,14\n1,30,34\n", SQUARE),
        ("0,1\n10,14\n30,34\n", SQUARE + "\nheader = true"),
        ("0,10,14\n1,30,34\n", SQUARE + "\nindex = true"),
        ("step,a,b\n0,10,14\n1,30,34\n", SQUARE + "\nindex = true"),
        ("x,0.0,1.0\n0.0,10,14\n2.0,30,34\n", SQUARE + "\nheader = true"),
        ("x,a,b\n0,10,14\n0.3,13,17\n2,30,34\n", SQUARE + "\nindex = true"),
        (",0.0,0.1,1.0\n0.0,10,10.4,14\n1.7,27,27.4,31\n2.0,30,30.4,34\n", SQUARE),
        (
            "x,y,f\n0,0,10\n0,1,14\n0.2,0,12\n0.2,1,16\n2,0,30\n2,1,34\n",
            SQUARE + '\ncolumn = "f"\npoints = [3, 2]',
        ),
    ]
    assert values_of(weft, forms) == [approx([10, 16, 34])] * len(forms)


def test_every_form_of_a_series_gives_the_same_function(weft):
    """It is 0, 5 and 8 at x = 0, 0.5 and 2."""
    speed = '\ncolumn = "speed"'
    uneven = "depth,speed\n0,0\n0.5,5\n2,8\n"
    forms = [
        (",0\n0,0\n1,5\n2,6\n3,7\n4,8\n", LINE),
        (",speed\n0,0\n1,5\n2,6\n3,7\n4,8\n", LINE + speed),
        ("0\n0\n5\n6\n7\n8\n", LINE + "\nheader = true"),
        ("0\n5\n6\n7\n8\n", LINE + "\nheader = false"),
        ("0\n5\n6\n7.5\n8\n", LINE),
        ("0,0\n1,5\n2,6\n3,7\n4,8\n", LINE + "\nindex = true"),
        ("depth,0\n0.0,0\n0.5,5\n2.0,8\n", LINE),
        ("depth,speed\n0,0\n0.5,5\n1,6\n1.5,7\n2,8\n", LINE + speed),
        ("cm,speed\n0,0\n50,5\n100,6\n150,7\n200,8\n", LINE + speed + '\ncoordinates = "none"'),
        (uneven, speed + '\ncoordinates = "depth"'),
        (uneven.replace("depth", "X (m)"), LINE + speed),
        ("speed,depth\n8,2\n5,0.5\n0,0\n", LINE + speed + '\ncoordinates = "depth"'),
        ("x,speed\n2,8\n0.5,5\n0,0\n", "min = [2]\nmax = [0]" + speed),
    ]
    assert values_of(weft, forms) == [approx([0, 5, 8], abs=1e-12)] * len(forms)


COLUMN = LINE + '\ncolumn = "v"'


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("0,1\n10,14\n30,34\n", SQUARE, "set header = true"),
        ("0.0,1.0\n10,14\n30,34\n", SQUARE, "set header = true"),
        ("0.0,10,14\n2.0,30,34\n", SQUARE, "set index = true"),
        ("0\n1.5\n2.5\n", LINE, "set header = true"),
        ("0,1\n10,14\n30,34\n", LINE + '\ncolumn = "1"', "set header = true"),
        ("0,10,14\n1,30,34\n", SQUARE, "set index = true"),
        ("0,1.5\n1,2.5\n", LINE, "set index = true"),
        ("step,a,b\n0,10,14\n1,30,34\n", SQUARE, "set index = true"),
        ("depth,a,b\n0,10,14\n2,30,34\n", SQUARE, "set index = true"),
        ("depth,v\n0,1\n0.1,2\n2,3\n", COLUMN, 'set coordinates = "depth"'),
        ("depth,v\n2,1\n1,2\n0,3\n", COLUMN, 'set coordinates = "depth"'),
        ("depth,v\n0,1\n2,2\n1,3\n", COLUMN, 'set coordinates = "depth"'),
        (",depth,v\n0,0,1\n1,5,2\n2,10,3\n", COLUMN, 'set coordinates = "depth"'),
        ("0,1.5\n0.1,2\n2,3\n", LINE + '\ncolumn = "2"', 'set coordinates = "1"'),
        ("x,v\n0,1\n5,2\n", COLUMN, "but the column 'x' from 0 to 5"),
        ("x,v\n0,1\n2,2\n2,3\n", COLUMN, "sort the table"),
        ("d,v\n0,1\n5,2\n", COLUMN + '\ncoordinates = "d"', "but the column 'd' from 0 to 5"),
        (",0,10\n0,1,2\n1,3,4\n", SQUARE, "but the header from 0 to 10"),
        (
            "x,y,v\n0,0,1\n2,0,2\n0,1,3\n2,1,4\n",
            SQUARE + '\ncolumn = "v"\npoints = [2, 2]',
            "does not follow this shape",
        ),
        ("1\n2\n", "", "data.f.min: missing key"),
        ("y,v\n0,1\n2,2\n", COLUMN, 'as axes = ["y"]'),
        ("y,0.0,1.0\n0.0,1,2\n2.0,3,4\n", SQUARE + "\nheader = true", 'as axes = ["y", "x"]'),
        ("1.5,2\n,\n3,4\n", SQUARE, "f.csv:2: the cells are empty"),
        ('v\n5.5\n7\n""\n', COLUMN, "f.csv:4: the cells are empty"),
        ("a,b,c\n5,7,\n3,4,\n", SQUARE, "the header has 3 cells"),
        ("v,v\n5,7\n3,4\n", COLUMN, "several columns 'v'"),
    ],
)
def test_a_table_in_doubt_is_refused_with_the_fix(weft, text, keys, cause):
    assert cause in weft.refusal(FLOW + table(weft, "f", text, keys))


def test_probes_from_a_frame(weft):
    case = FLOW + '[probes]\nfile = "points.csv"\nrecord.p = "p"\n'
    for header in (",x,y", ",0,1", ",east,north", "gauge,x,y"):
        (weft.folder / "points.csv").write_text(f"{header}\n0,0.5,0.25\n1,2,1\n")
        assert read_probes(weft.run(case))[0][2:] == ["p(0.5 0.25)", "p(2 1)"]
    for text, cause in [("0,1\n0.5,0.25\n", "a header"), ("0,0.5,0.25\n1,2,1\n", "an index")]:
        (weft.folder / "points.csv").write_text(text)
        assert f"may be {cause}" in weft.refusal(case)
