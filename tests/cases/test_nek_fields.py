"""Writes Nek field files, and starts runs from stored flows on any mesh."""

import pytest
from nek import FieldFile
from pytest import approx

# Polynomials of degree 2, which every mesh here holds exactly.
KNOWN = """
solver = "incompressible"
[define]
flow = ["y^2 + z", "x * z", "x - y"]
[mesh]
min = [0, 0, 0]
max = [2, 1, 1]
elements = [3, 2, 2]
map = ["x + 0.3 * x * (2 - x) * y", "y", "z"]
order = 4
[fluid]
viscosity = 1
frozen = true
[scalar.c]
diffusivity = 0
[boundary.default]
type = "outflow"
[time]
steps = 0
step = 0.001
[exact]
u = "flow"
p = "y * z"
c = "1 + x"
"""
GIVEN = "initial={u='flow', p='y * z', c='1 + x'}"
NEK = "output.fields={format='nek', precision='double'}"
OTHER_MESH = "mesh={min=[0, 0, 0], max=[2, 1, 1], elements=[2, 3, 1], order=4}"


def largest_error(result):
    return max(result.error(field) for field in result.summary["errors"])


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_field_file_holds_the_mesh_and_the_fields(weft, ranks):
    extra = "output.fields={format='nek', extra={spin='curl(u)'}}"
    result = weft.run(KNOWN, GIVEN, extra, ranks=ranks)
    assert "c as T, spin as S01 to S03" in result.stdout
    file = FieldFile(result.folder / "field0.f00000")
    x, y, z = file.blocks["X"].transpose(1, 0, 2)
    assert list(file.numbers) == list(range(1, 13))
    assert file.word == 4
    assert file.blocks["U"][:, 0] == approx(y**2 + z, abs=1e-6)
    assert file.blocks["T"][:, 0] == approx(1 + x, abs=1e-6)
    assert file.blocks["S03"][:, 0] == approx(z - 2 * y, abs=1e-6)
    assert file.trailer[:2] == approx([x[0].min(), x[0].max()])
    assert len(file.trailer) == 12 * 2 * 11


def test_a_series_goes_on_through_a_restart_and_lends_its_mesh(weft):
    often = NEK, "output.fields.every_steps=2", "output.checkpoint.every_steps=3"
    first = weft.run(KNOWN, GIVEN, *often, "time.steps=5")
    max((first.folder / "checkpoints").iterdir()).unlink()
    weft.run(KNOWN, GIVEN, *often, "time.steps=4", restart=first)
    files = sorted(first.folder.glob("field0.f*"))
    assert [FieldFile(file).time for file in files] == approx([0, 0.002, 0.004])
    assert "X" not in FieldFile(files[2]).blocks
    assert (first.folder / "field0.nek5000").read_text().endswith("numtimesteps: 3\n")
    assert weft.run(KNOWN, OTHER_MESH, f"initial.from={files[2]}").error("u") < 1e-11


@pytest.mark.parametrize(("parts", "word", "endian"), [(1, 4, ">"), (3, 8, ">"), (2, 4, "<")])
def test_any_precision_byte_order_and_number_of_parts_is_read(weft, parts, word, endian):
    file = FieldFile(weft.run(KNOWN, GIVEN, NEK).folder / "field0.f00000")
    start = f"initial.from={file.write_in_parts(weft.folder, parts, word, endian)}"
    assert largest_error(weft.run(KNOWN, start, ranks=2)) < (1e-6 if word == 4 else 1e-12)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("stored", ["field0.f00000", "checkpoints/step_000000000.h5"])
def test_a_stored_flow_starts_a_run_on_another_mesh(weft, stored, ranks):
    start = f"initial.from={weft.run(KNOWN, GIVEN, NEK).folder / stored}"
    result = weft.run(KNOWN, OTHER_MESH, start, ranks=ranks)
    assert largest_error(result) < 1e-11
    assert "warning" not in result.stdout


def test_points_beyond_the_stored_mesh_are_reported(weft):
    start = f"initial.from={weft.run(KNOWN, GIVEN, NEK).folder / 'field0.f00000'}"
    assert "lie outside the mesh" in weft.run(KNOWN, OTHER_MESH, "mesh.max=[4, 1, 1]", start).stdout
    far = "mesh.min=[9, 0, 0]", "mesh.max=[10, 1, 1]"
    assert "do not overlap" in weft.refusal(KNOWN, OTHER_MESH, *far, start)


def test_a_2d_flow_fills_a_3d_mesh(weft):
    flat = "mesh={min=[0, 0], max=[2, 1], elements=[2, 2], order=6}", "exact={}"
    first = weft.run(KNOWN, *flat, "define.flow=['y^2', 'x']", "initial.u=flow", NEK)
    start = f"initial.from={first.folder / 'field0.f00000'}"
    assert weft.run(KNOWN, "define.flow=['y^2', 'x', 0]", start).error("u") < 1e-11


def test_a_checkpoint_of_nekos_starts_a_run(weft):
    file = FieldFile(weft.run(KNOWN, GIVEN, NEK).folder / "field0.f00000")
    start = f"initial.from={file.write_as_checkpoint(weft.folder / 'fluid.chkp', 2.5)}"
    assert largest_error(weft.run(KNOWN, start)) < 1e-12
    assert "no coordinates" in weft.refusal(KNOWN, OTHER_MESH, start)


def test_a_damaged_field_file_is_refused(weft):
    file = FieldFile(weft.run(KNOWN, GIVEN, NEK).folder / "field0.f00000")
    path = file.write_in_parts(weft.folder, 2, 4, "<")
    whole = path.read_bytes()
    repeated = whole[:136] + whole[140:144] + whole[140:]
    for damaged in (whole[:100], whole[:-4], repeated):
        path.write_bytes(damaged)
        assert "nek0.f00001" in weft.refusal(KNOWN, f"initial.from={path}")
    path.write_bytes(whole)
    path.with_name("nek1.f00001").unlink()
    assert "nek1.f00001" in weft.refusal(KNOWN, f"initial.from={path}")
