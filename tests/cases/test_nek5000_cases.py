"""Runs and converts the .par files of Nek5000 and nekRS."""

import re
import tomllib

import pytest
from nek import FieldFile, sides, strip, write_re2
from pytest import approx

CHANNEL = """# As Nek5000 takes it.
[GENERAL]
numSteps = 40
dt = -0.05
timeStepper = BDF2
constFlowRate = X
meanVolumetricFlow = 3
userParam03 = 7

[VELOCITY]
density = 4.
viscosity = -0.125  ; The inverse.
"""
HEAT = "[TEMPERATURE]\nrhoCp = 2\nconductivity = -0.25\n"
NEKRS = """userSections = MINE
[GENERAL]
polynomialOrder = 5
stopAt = endTime
endTime = 2
dt = targetCFL=2 + max=1e-2 + initial=1e-3
regularization = hpfrt + nModes=2 + scalingCoeff=1e+1
constFlowRate = meanVelocity=1.5 + direction=X
checkpointControl = simulationTime
checkpointInterval = 0.5
{scalars}
[MESH]
boundaryIDMap = 20, 10
[{fluid}VELOCITY]
boundaryTypeMap = {types}
rho = 2
viscosity = 1/sqrt(16)
[{scalar}TEMPERATURE]
boundaryTypeMap = flux, zeroGradient
{properties}
[MINE]
anything = 1
"""


def routine(name, *lines):
    body = [f"subroutine {name}", "include 'SIZE'", *lines, "return", "end"]
    return "".join(f"{line}\n" if line[0] in "C " else f"      {line}\n" for line in body)


def case(folder, text=CHANNEL, usr="", blocks=None, udf=None):
    """Three elements between y = 0 and 2, at order 6."""
    blocks = blocks or [sides(3, "W", "W"), sides(3, "t", "f")]
    write_re2(folder / "a.re2", strip(3, length=2, height=2), *blocks)
    (folder / "SIZE").write_text("c     parameter (lx1=3)\n      parameter (ldim=2, lx1 = 7) ! n\n")
    (folder / "a.usr").write_text(usr + routine("userqtl"))
    if udf is not None:
        (folder / "a.udf").write_text(udf)
    (folder / "a.par").write_text(text)
    return folder / "a.par"


def converted(weft, path, *settings):
    """The case, and the keys that it still needs."""
    text = weft("convert", path, *(f"--set={setting}" for setting in settings)).stdout
    return tomllib.loads(text), set(re.findall(r"Still needed: --set '(.*?)=", text))


def test_a_heated_channel_with_a_fixed_flow_rate_and_its_restart(weft, tmp_path):
    usr = routine("userbc(ix,iy,iz,f,eg)", "temp = 1.", "flux = 6d0") + routine("userq", "qvol = 4")
    path = case(tmp_path, CHANNEL.replace("40", "160") + HEAT, usr)
    exact = 'exact={u=["2.25 * y * (2 - y)", 0], T="1 + 3.5 * y - y^2 / 2"}'
    result = weft.run(path, exact, "monitors.force=driving_force")
    assert [result.summary["time"], result.summary["points"]] == approx([8, 3 * 49])
    assert max(result.error("u"), result.error("T")) < 1e-3
    assert result.last["force"] == approx(4.5 * 8 / 4, rel=1e-4)

    last = max(result.folder.rglob("*.f0*"))
    assert FieldFile(last).time == approx(8)
    start = f"startFrom = {last.relative_to(tmp_path)}"
    for options, time, heat in ("", 8, {"stored_as": {"T": "T"}}), (" U time = 1", 1, {"T": 0}):
        path.write_text(CHANNEL.replace("userParam03 = 7", start + options) + HEAT)
        toml, needs = converted(weft, path)
        assert (toml["time"]["start"], needs) == (approx(time), set())
        assert toml["initial"] == {"from": str(last.relative_to(tmp_path))} | heat


@pytest.mark.parametrize(
    "words",
    [
        {"types": "w, zeroYValue/zeroGradient", "properties": "rhoCp = 3\nconductivity = -8"},
        {
            "types": "zeroDirichlet, zeroDirichletN/zeroNeumann",
            "properties": "transportCoeff = 3\ndiffusionCoeff = 1/8",
            "scalars": "scalars = temperature",
            "fluid": "FLUID ",
            "scalar": "SCALAR ",
        },
    ],
)
def test_the_dialects_of_nekrs(weft, tmp_path, words):
    text = NEKRS.format(**{"scalars": "", "fluid": "", "scalar": ""} | words)
    numbered = sides(3, ([0, 0, 0, 0, 10], "MSH"), ([0, 0, 0, 0, 20], "MSH"))
    toml, needs = converted(weft, case(tmp_path, text, blocks=[numbered], udf="// udf.properties"))
    assert needs == {"boundary.20.T.flux"}
    assert toml["mesh"] == {"file": "a.re2", "order": 5}
    assert toml["boundary"]["10"] == {"type": "symmetry", "T": {"flux": 0}}
    assert toml["boundary"]["20"]["type"] == "wall"
    assert toml["fluid"] == {"viscosity": 0.125, "flow_rate": {"axis": "x", "mean_velocity": 1.5}}
    assert toml["scalar"] == {"T": {"diffusivity": 0.125, "capacity": 3}}
    assert toml["time"] == {"end": 2, "scheme": "bdf2", "oifs": True, "cfl": 2, "max_step": 0.01}
    assert toml["filter"] == {"rate": 10, "modes": 2}
    assert toml["output"]["fields"] == {"format": "nek", "every": 0.5}


@pytest.mark.parametrize(
    ("usr", "needs"),
    [
        (routine("useric", "C     ux = y", "ux = 0 ! y"), ""),
        (routine("useric", "ux = 1", "     $   - y"), "initial.u"),
        (routine("useric", "if (y .gt. 1) temp = 1"), "initial.T"),
        (routine("userf", "if (y .gt. 1) return", "ffx = 1"), "fluid.force"),
        (routine("userf", "call mine(ffx)"), "fluid.force"),
        (routine("userf", "ffx = 0", "call elsewhere(ix)"), "fluid.force"),
        (routine("userf", "read(33, *) a, ffx"), "fluid.force"),
        (routine("userf", "ffx = 1".ljust(66) + ".5"), "fluid.force"),
        (routine("old", "entry userf", "ffx = 1"), "fluid.force"),
        (routine("useric", "call elsewhere"), "initial.u initial.T"),
        (routine("useric", "if (y .gt. 9) call exitt"), ""),
        (routine("usrdat2", "read(33) (xm1(i,1,1,1), i=1,n)"), "mesh.map"),
        (routine("usrdat0", "initc(1) = 'a0.f00001'"), "initial.from"),
        (routine("userq", "avol = 2"), "scalar.T.source"),
        (routine("usrdat2", "call rescale_x(xm1, 0., 1.)"), "mesh.map"),
        (routine("usrdat2", "call a(n, ym1)") + routine("a(n, y)", "y(1) = 0"), "mesh.map"),
        (routine("usrdat2", "call a(ym1)") + routine("a(y)", "b = y(1)"), ""),
        (routine("unused", "xm1(1,1,1,1) = 0"), ""),
        (routine("userchk", "if (istep .eq. 0) call copy(vx, a, n)"), "initial.u"),
        (routine("usrdat", "param(2) = 3"), "fluid.viscosity"),
        (routine("usrdat", "param(55) = 3"), "fluid.flow_rate"),
        (routine("usrdat2", "cbc(f,e,1) = 'v  '"), "boundary.W_t.type boundary.W_f.type"),
        (routine("usrdat2", "cbc(f,e,2) = 'I  '"), "boundary.W_t.T boundary.W_f.T"),
    ],
)
def test_what_fortran_does_is_asked_for(weft, tmp_path, usr, needs):
    usr += routine("userbc", "temp = 0", "flux = 0")
    assert converted(weft, case(tmp_path, CHANNEL + HEAT, usr))[1] == set(needs.split())


def test_constants_that_fortran_sets_beforehand_are_followed(weft, tmp_path):
    usr = routine("usrdat3", "param(54) = -1", "param(55) = 2.5", "ifheat = .false.")
    toml, needs = converted(weft, case(tmp_path, CHANNEL + HEAT, usr))
    assert (toml["fluid"]["flow_rate"], needs) == ({"axis": "x", "mean_velocity": 2.5}, set())
    assert toml["scalar"]["T"]["frozen"]


def test_what_the_udf_file_does_is_asked_for(weft, tmp_path):
    udf = """void start() { stretch(n, mesh->o_y); fill(n, nrs->o_U); }
    void UDF_Setup() { nrs->userVelocitySource = &f; nrs->userProperties = &p; start(); }"""
    text = "[GENERAL]\npolynomialOrder=3\nnumSteps=1\ndt=1\n[VELOCITY]\nboundaryTypeMap = v, slip"
    numbering = ["if (cbc(f,e,1).eq.'W  ') boundaryID(f,e) = 2", "if (cbc(f,e,1) == 'SYM') then"]
    usr = routine("usrdat2", *numbering, "boundaryID(f,e) = 1", "endif")
    toml, needs = converted(weft, case(tmp_path, text, usr, [sides(3, "W", "SYM")], udf))
    assert needs == {"fluid.force", "fluid.viscosity", "mesh.map", "initial.u", "boundary.SYM.u"}
    assert toml["boundary"]["W"] == {"type": "symmetry"}


def test_macros_line_numbers_and_repeated_includes(weft, tmp_path):
    (tmp_path / "ONE").write_text("      FY = 1.".ljust(72) + "00000120\n")
    usr = routine("userq", "include 'ONE'") + routine("userf", "include 'ONE'")
    toml, _ = converted(weft, case(tmp_path, usr="#define FY ffy /* up */\n" + usr))
    assert toml["fluid"]["force"] == [0, 1]


OUTLET = """[GENERAL]
polynomialOrder = 3
numSteps = 1
dt = 1
[VELOCITY]
viscosity = 1
boundaryTypeMap = w, zeroXZValue/fixedGradient
"""


@pytest.mark.parametrize(
    ("udf", "needs"),
    [
        ("void outlet(bcData *b) { b->p += b->x; }", "boundary.2.p"),
        ("void UDF_ExecuteStep() { damp(n, nrs->o_U); }", "initial.u"),
        ("void k(const int n, dfloat *u) {} void f() { k(n, nrs->o_U); }", "initial.u"),
        ("void k(int n, const dfloat *u) {} void f() { k(g(1, 2), nrs->o_U); }", ""),
        ("auto x = mesh->x;", "mesh.map"),
        ("a = linAlg->min(n, mesh->o_x, comm) + mesh->y[i[0]];", ""),
        ("linAlg->fill(n, 0.5, nrs->o_mue);", "fluid.viscosity"),
        ("lpm_t *dust; linAlg->fill(n, 0.5, dust->o_prop);", ""),
        ('options.setArgs("RESTART FILE NAME", "a");', "initial.from"),
        ('#include "udf.hpp"\noptions.setArgs("PRESSURE SOLVER TOLERANCE", "1");', ""),
    ],
)
def test_what_cpp_may_change_is_asked_for(weft, tmp_path, udf, needs):
    numbered = sides(3, ([0, 0, 0, 0, 1], "MSH"), ([0, 0, 0, 0, 2], "MSH"))
    toml, found = converted(weft, case(tmp_path, OUTLET, blocks=[numbered], udf=udf))
    assert (toml["boundary"]["2"]["type"], found) == ("normal_outflow", set(needs.split()))


@pytest.mark.parametrize(
    ("usr", "udf", "message"),
    [
        (routine("userf", "include 'FORCE'"), None, "a.usr:3: it includes 'FORCE'"),
        ("#define SET(a) ffx=a\n" + routine("userf", "SET(1)"), None, "the macro SET"),
        (routine("makeuf"), None, "replaces Nek5000's own (makeuf)"),
        ("", '\n#include "outlet.okl"', "a.udf:2: it includes 'outlet.okl'"),
        ("", 'options.setArgs("ADVECTION", "FALSE");', "sets the option ADVECTION"),
        ("", 'options.setArgs("DT" + name, "1");', "whose name it computes"),
    ],
)
def test_code_that_cannot_be_followed_is_refused(weft, tmp_path, usr, udf, message):
    assert message in weft("convert", case(tmp_path, usr=usr, udf=udf), status=2).stderr


def test_the_old_field_format_is_named(weft, tmp_path):
    (tmp_path / "a.fld01").write_text("   3   7   7   1 5.0E+02  100 U P".ljust(200))
    path = case(tmp_path, CHANNEL.replace("userParam03 = 7", "startFrom = a.fld01"))
    assert "old .fld format" in weft("convert", path, status=2).stderr


def test_ids_take_their_types_from_the_map_and_from_setbc(weft, tmp_path):
    ids = [([0, 0, 0, 0, number], "EXO") for number in (1, 2, 3, 4)]
    usr = routine("usrdat2", "call setbc(4, 1, 'o  ')") + routine("userbc", "pa=6; ux=1; uy=0")
    text = CHANNEL + "boundaryTypeMap = wall, SYM, inlet\n"
    toml, _ = converted(weft, case(tmp_path, text, usr, [sides(3, *ids)]))
    assert toml["boundary"] == {
        "1": {"type": "wall"},
        "2": {"type": "symmetry"},
        "3": {"type": "velocity", "u": [1, 0]},
        "4": {"type": "outflow", "p": 1.5},
    }


def test_only_a_conjugate_scalar_enters_the_solid(weft, tmp_path):
    text = CHANNEL + HEAT + "conjugateHeatTransfer = yes\n[SCALAR01]\ndiffusivity = -2\n"
    path = case(tmp_path, text)
    heat = sides(3, "E", ([2, 3], "C")) + sides(3, ([5], "F"), "E", first=4)
    blocks = sides(3, "W", "W"), heat, sides(3, ([1], "T"), "I")
    write_re2(tmp_path / "a.re2", strip(3) + strip(3, bottom=-1), *blocks, fluid=3)
    toml, needs = converted(weft, path)
    assert (toml["region"], needs) == ({"solid": {"solid": True}}, set())
    assert toml["scalar"]["s01"] == {"diffusivity": 0.5, "in_solids": False}
    assert toml["boundary"] == {
        "W": {"type": "wall", "s01": {"value": 1}},
        "W_C": {"type": "wall", "T": {"flux": "3 * ((2) - T)"}, "s01": {"flux": 0}},
        "F": {"T": {"flux": 5}},
    }


def test_a_case_without_its_user_file_asks_for_its_start_and_warns(weft, tmp_path):
    path = case(tmp_path)
    (tmp_path / "a.usr").unlink()
    (tmp_path / "SIZE").unlink()
    message = weft("run", path, status=2).stderr
    assert "--set 'initial.u=[...]'" in message and "--set 'mesh.order=...'" in message
    assert "no .usr file is beside the case" in weft("convert", path).stdout


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("viscocity = 1", "a.par:13: VELOCITY.viscocity: unknown key"),
        ("density = 2", "line 11 gives it another value"),
        ("advection = no", "weft lacks flow without advection"),
        ("boundaryTypeMap = wal", "rename it to 'wall'"),
        ("regularization = avm", "weft lacks artificial viscosity"),
        ("[TEMPERATUR]", "rename it to 'temperature'"),
        ("[MESH]\nmotion = user", "weft lacks moving meshes"),
        ("[PROBLEMTYPE]\nequation = lowMachNS", "weft lacks low-Mach flow"),
        ("rho 1", "a.par:13: 'rho 1' is neither"),
    ],
)
def test_refusals(weft, tmp_path, more, message):
    text = CHANNEL.replace("constFlowRate = X", "") + more
    assert message in weft("convert", case(tmp_path, text), status=2).stderr
