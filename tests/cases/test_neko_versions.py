"""What Neko's files mean in each version: read rightly, or else asked about or refused."""

import json
import math
import tomllib

import numpy as np
import pytest
from flows import CHANNEL
from nek import FieldFile, shuffle_nmsh, square, write_flat_checkpoint, write_re2
from pytest import approx
from test_neko_cases import OLD, new_dialect

AT_REST = {"type": "uniform", "value": 0}
NO_STEPS = "time.steps=0"
STILL = "mesh.map=['x', 'y']"


@pytest.fixture(autouse=True)
def channel(weft):
    weft("mesh", "convert", weft.write(CHANNEL), "channel.nmsh")


def flow(fluid=None, **more):
    case = new_dialect() | {"simulation_components": [], "output_at_end": False} | more
    case["fluid"] |= fluid or {}
    return case


def scalar(**more):
    return {"Pe": 4, "initial_condition": AT_REST} | more


def with_condition(zone, condition):
    case = flow()
    case["fluid"]["boundary_conditions"][zone - 1] = condition | {"zone_indices": [zone]}
    return case


def box(low, high, **more):
    return {"geometry": "box", "x_bounds": [low, high], "y_bounds": [-9, 9]} | more


def save(weft, case):
    path = weft.folder / "flow.case"
    path.write_text(case if isinstance(case, str) else json.dumps({"case": case}, indent=2))
    return path


def printed(weft, case, *settings):
    options = (f"--set={setting}" for setting in settings)
    return tomllib.loads(weft("convert", save(weft, case), *options).stdout)


def refusal(weft, case, *settings):
    options = (f"--set={setting}" for setting in settings)
    return weft("run", save(weft, case), "--output=refused", *options, status=2).stderr


def start(weft, case, points, record, *settings, **how):
    """The initial values of some expressions at some points."""
    entries = ", ".join(f"e{i} = '{formula}'" for i, formula in enumerate(record))
    probes = f"probes={{points = {points}, record = {{{entries}}}}}"
    result = weft.run(save(weft, case), NO_STEPS, probes, *settings, **how)
    return np.loadtxt(result.folder / "probes.csv", delimiter=",", skiprows=1)[2:]


def mesh_points(weft):
    """A field file of the channel, and its x and y by element and node."""
    result = weft.run(CHANNEL, NO_STEPS, "output.fields={format='nek', precision='double'}")
    file = FieldFile(result.folder / "field0.f00000")
    return file, *file.blocks["X"].transpose(1, 0, 2)


BUOYANCY = {"type": "boussinesq", "g": [0, -2, 0], "reference_value": 4}


def test_the_sign_of_buoyancy_is_asked_for_and_warm_fluid_then_rises(weft):
    warm = {"type": "expression", "value": "4 + exp(-9 * ((x - 1.5)^2 + y^2))"}
    case = flow(
        {"source_terms": [BUOYANCY]}, scalar=scalar(name="temperature", initial_condition=warm)
    )
    case["fluid"]["initial_condition"]["value"] = [0, 0, 0]
    case["fluid"]["boundary_conditions"] = [{"type": "no_slip", "zone_indices": [1, 2, 3, 4]}]
    assert "--set 'define.boussinesq_sign=...'" in refusal(weft, case)
    assert "not a sign" in refusal(weft, case, "define.boussinesq_sign=0")
    rise = "monitors.rise=at(u.y, [1.5, 0])"
    assert weft.run(save(weft, case), "define.boussinesq_sign=-1", rise).last["rise"] > 1e-3


def test_in_the_old_dialect_g_points_up(weft):
    case = OLD.replace('"Re": 2,', f'"Re": 2, "source_terms": [{json.dumps(BUOYANCY)}],')
    assert printed(weft, case)["fluid"]["force"] == [0, "-0.5 * (s - 4)"]


def test_a_printed_case_does_not_run_while_it_needs_something(weft):
    text = weft("convert", save(weft, flow({"initial_condition": {"type": "user"}}))).stdout
    assert "STILL_NEEDED" in weft.refusal(text)
    assert "mesh.map" in weft.refusal(text, "initial.u=[1, 0]")


def write_user_file(weft, name, *lines):
    body = "\n".join(lines)
    (weft.folder / name).write_text(f"subroutine user_setup(u)\n{body}\nend subroutine\n")


def test_a_user_file_is_read_for_what_the_case_does_not_show(weft):
    write_user_file(weft, "other.f90", "u%User_Mesh_Setup &\n => scale")
    assert "other.f90 moves the mesh" in refusal(weft, flow())
    for line in ("u%material_properties => set", 'call params%add("case.fluid.mu", mu)'):
        write_user_file(weft, "flow.f90", line, "! u%mesh_setup => scale")
        asked = refusal(weft, flow(scalar=scalar()))
        assert "'fluid.viscosity=" in asked
        assert "'scalar.s.diffusivity=" in asked
        assert "mesh.map" not in asked

    write_user_file(weft, "flow.f90", 'call json_get(params, "case.fluid.Ro", ro)')
    case = flow({"initial_condition": {"type": "user"}, "Ro": 3})
    assert "STILL_NEEDED" not in str(printed(weft, case, "initial.u=[1, 0]"))


def test_a_user_file_that_is_not_there_is_asked_about_on_a_restart_too(weft):
    _, x, _ = mesh_points(weft)
    write_flat_checkpoint(weft.folder / "fluid.chkp", 0.05, x, 0 * x, x)
    case = flow({"initial_condition": {"type": "user"}}, restart_file="fluid.chkp")
    assert "may move the mesh or override Re" in refusal(weft, case)
    assert printed(weft, case, STILL)["time"]["start"] == 0.05


@pytest.mark.parametrize("ranks", [1, 3])
def test_zones_and_curves_follow_the_numbers_of_elements(weft, ranks):
    ends = [(1, 4, [5, 2], "P"), (5, 2, [1, 4], "P")]
    walls = [(k, 1, [], "W") for k in (1, 2, 3, 4, 5)] + [(2, 3, [], "O")]
    row = [square(x, 0) for x in range(5)]
    write_re2(weft.folder / "row.re2", row, ends + walls, curves=[(2, 3, [1], "C")])
    weft("mesh", "convert", "row.re2", "row.nmsh")
    shuffle_nmsh(weft.folder / "row.nmsh", weft.folder / "row_lb.nmsh")
    plain = json.loads(weft("mesh", "info", "--json", "row.nmsh").stdout)
    shuffled = json.loads(weft("mesh", "info", "--json", "row_lb.nmsh", ranks=ranks).stdout)
    assert shuffled["volume"] == approx(plain["volume"])
    assert [approx(boundary) for boundary in shuffled["boundaries"].values()] == list(
        plain["boundaries"].values()
    )


def test_a_converted_mesh_has_only_labels_that_neko_has(weft):
    labels = [(1, side, [0, 0, 0, 0, tag], "MSH") for side, tag in enumerate((1, 20, 21, 300), 1)]
    mesh = write_re2(weft.folder / "a.re2", [square(0, 0)], labels[:2])
    said = weft("mesh", "convert", mesh, "a.nmsh").stdout
    assert "20 has the label 20" in said
    assert "unnamed has the label 2" in said
    mesh = write_re2(weft.folder / "a.re2", [square(0, 0)], labels)
    assert "from 1 to 20" in weft("mesh", "convert", mesh, "b.nmsh", status=2).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_restart_follows_the_balanced_mesh(weft, ranks):
    _, x, y = mesh_points(weft)
    order = shuffle_nmsh(weft.folder / "channel.nmsh", weft.folder / "saved.nmsh")
    write_flat_checkpoint(weft.folder / "fluid.chkp", 0, 1 + 0 * x, 0 * x, (x + y)[order])
    case = flow(restart_file="fluid.chkp", scalar=scalar())
    assert "not in the order of this mesh" in refusal(weft, case)

    case["load_balancing"] = True
    assert "channel_lb_4.nmsh" in refusal(weft, case)
    (weft.folder / "saved.nmsh").rename(weft.folder / "channel_lb_8.nmsh")
    values = start(weft, case, [[0.3, 0.2], [2.5, -0.7]], ["s"], ranks=ranks)
    assert values == approx([0.5, 1.8])
    (weft.folder / "channel_lb.nmsh").touch()
    assert "channel_lb.nmsh or channel_lb_8.nmsh" in refusal(weft, case)


def test_a_restart_does_not_start_scalars_at_zero(weft):
    _, x, _ = mesh_points(weft)
    write_flat_checkpoint(weft.folder / "fluid.chkp", 0, x, 0 * x, x)
    case = flow(restart_file="fluid.chkp", scalars=[scalar(), scalar()])
    assert "--set 'initial.s_2=...'" in refusal(weft, case)


def test_a_field_file_gives_the_named_coordinates_and_the_chosen_scalars(weft):
    file, x, y = mesh_points(weft)
    file.write(weft.folder / "grid0.f00000", {"X": 2 * file.blocks["X"]})
    stored = {"U": np.stack([x, 0 * y], 1), "T": 1 + 0 * x, "S01": 2 + 0 * x, "S02": y}
    file.write(weft.folder / "start0.f00003", stored)
    field = {"type": "field", "file_name": "start0.f00003", "interpolate": True}
    field["mesh_file_name"] = "grid0.f00000"
    scalars = [
        scalar(name="a", initial_condition=field),
        scalar(name="temperature", initial_condition=field),
        scalar(name="b", initial_condition=field),
        scalar(name="c", initial_condition=field | {"target_index": 0}),
    ]
    case = flow({"initial_condition": field}, scalars=scalars)
    values = start(weft, case, [[1, 0.5]], ["u.x", "a", "temperature", "b", "c"])
    assert values == approx([0.5, 2, 1, 0.25, 1])

    assert "holds no scalar S03" in refusal(weft, case, "initial.stored_as.c=S03")
    assert "holds no coordinates" in refusal(weft, case, "initial.coordinates_from=start0.f00003")
    del stored["T"]
    file.write(weft.folder / "start0.f00003", stored)
    assert "it has no T" in refusal(weft, case, "initial.from=start0.f00003")


def test_scalars_without_names_stay_apart_and_one_may_be_frozen(weft):
    held = [{"type": "dirichlet", "value": 1, "zone_indices": [1]}]
    scalars = [scalar(boundary_conditions=held), scalar(boundary_conditions=held, freeze=True)]
    monitors = "monitors={free='at(s_1, [0, 0])', frozen='at(s_2, [0, 0])'}"
    result = weft.run(save(weft, flow(scalars=scalars)), monitors)
    assert result.last == approx({"free": 1, "frozen": 0})


def test_pe_keeps_the_density_only_in_the_new_dialect(weft):
    assert printed(weft, flow({"rho": 2}, scalar=scalar()))["scalar"]["s"]["diffusivity"] == "1 / 8"
    old = OLD.replace('"Re": 2', '"mu": 1, "rho": 2')
    assert printed(weft, old)["scalar"]["s"]["diffusivity"] == "1 / 4"


def test_user_conditions_of_scalars_are_asked_for(weft):
    kinds = enumerate(["user_dirichlet", "user_neumann"], 1)
    conditions = [{"type": kind, "zone_indices": [zone]} for zone, kind in kinds]
    asked = refusal(weft, flow(scalar=scalar(boundary_conditions=conditions)))
    assert "'boundary.1.s={value=...}'" in asked
    assert "'boundary.2.s={gradient=...}'" in asked


def test_conditions_take_values_and_expressions(weft):
    case = flow({"rho": 2}, constants=[{"name": "stream", "value": [1, 0, 0]}])
    case["constants"].append({"name": "U", "value": -2})
    case["fluid"]["boundary_conditions"] = [
        {"type": "expression_velocity", "value": ["U^2*y", "t", "0.0"], "zone_indices": [1]},
        {"type": "expression_pressure", "value": "1+y", "zone_indices": [2]},
        {"type": "normal_outflow", "value": [0.5, 0, 0], "zone_indices": [3, 4]},
    ]
    held = {"type": "expression_dirichlet", "value": "1.5-100", "zone_indices": [1]}
    case["scalar"] = scalar(boundary_conditions=[held])
    boundary = printed(weft, case)["boundary"]
    assert boundary["1"] == {
        "type": "velocity",
        "u": ["(-2)^2 * y", "t"],
        "s": {"value": "1.5 - 100"},
    }
    assert boundary["2"]["p"] == "(1 + y) / 2"
    assert boundary["4"]["u"] == [0.5, 0]


def test_a_zone_with_a_velocity_and_a_pressure_gets_one_of_them(weft):
    case = with_condition(1, {"type": "user_velocity"})
    case["fluid"]["boundary_conditions"].append({"type": "user_pressure", "zone_indices": [1]})
    assert "zone 1 has user_velocity and user_pressure" in refusal(weft, case)
    chosen = printed(weft, case, "boundary.1={type='outflow', p=1}")
    assert chosen["boundary"]["1"] == {"type": "outflow", "p": 1}


def test_expressions_have_nekos_values(weft):
    formulas = {
        "log10(1d3)*2**-1 + +1.D-1": 1.6,
        "erfc(.5) - -2^2": math.erfc(0.5) + 4,
        "step(1-1) + 2*step(-1e-3)": 1,
        "mod(-7, 1+2) + 10*mod(7, -3)": 9,
        "max(p, 0)*dt/2*4": 0.06,
    }
    starts = [{"type": "expression", "value": formula} for formula in formulas]
    case = flow(scalars=[scalar(initial_condition=start) for start in starts])
    case["constants"].append({"name": "p", "value": 3})
    case["fluid"]["initial_condition"] = {"type": "expression", "value": ["x*y", "0", "0"]}
    names = [f"s_{k + 1}" for k in range(len(formulas))]
    assert start(weft, case, [[2, 0.25]], [*names, "u.x"]) == approx([*formulas.values(), 0.5])


@pytest.mark.parametrize(
    ("operator", "inside"), [("OR", [1, 1, 1]), ("AND", [0, 1, 0]), ("XOR", [1, 0, 1])]
)
def test_zones_combine(weft, operator, inside):
    subsets = [{"name": "left"}, box(-1, 0.99, name="rest", invert=True)]
    zones = [box(-1, 2.01, name="left"), box(5, 6, name="idle")]
    zones.append({"name": "both", "geometry": "combine", "operator": operator, "subsets": subsets})
    zone = {"type": "point_zone", "zone_name": "both", "base_value": 0, "zone_value": 1}
    case = flow(point_zones=zones, scalar=scalar(initial_condition=zone))
    assert start(weft, case, [[0.5, 0], [1.5, 0], [2.5, 0]], ["s"]) == approx(inside, abs=1e-12)


def test_sources_in_their_newer_forms(weft):
    smooth = {"type": "hpfrt", "filter_weight": 10, "filter_modes": 2}
    objects = [{"type": "point_zone", "name": "block"}]
    sources = [smooth, {"type": "brinkman", "objects": objects, "limits": [1, 50], "penalty": 1}]
    case = flow({"source_terms": sources}, point_zones=[box(1, 2, name="block")])
    result = printed(weft, case | {"scalar": scalar(source_terms=[smooth])})
    assert result["filter"] == {"rate": 10, "modes": 2}
    assert result["fluid"]["drag"] == "if((1 <= x <= 2 and -9 <= y <= 9), 50, 1)"
    assert "differ in their hpfrt" in refusal(weft, case | {"scalar": scalar()})


@pytest.mark.parametrize(
    ("limit", "minutes"), [("1-02:03:30", 1563.5), ("02:03:30", 123.5), ("30:00", 30), ("90", 1.5)]
)
def test_time_limits(weft, limit, minutes):
    assert printed(weft, flow(job_timelimit=limit))["time"]["wall_minutes"] == approx(minutes)


def test_components_follow_the_fluids_output_and_measure_boundaries(weft):
    points = [{"type": "points", "coordinates": [1, 0, 0]}]
    over = {"zone_indices": [1, 4], "compute_control": "fluid_output"}
    components = [
        {"type": "probes", "fields": ["u"], "points": points, "output_control": "global"},
        {"type": "boundary_flux", "field_names": ["u", "v", "w"]} | over,
        {"type": "boundary_operation", "name": "b", "field_name": "u"} | over,
        {"type": "user_stats", "fields": ["v"]},
    ]
    components[2]["operations"] = ["integral", "average", "min", "max"]
    case = flow({"output_control": "org"}, nsamples=4, simulation_components=components)
    result = printed(weft, case)
    assert result["output"]["probes"] == result["output"]["monitors"] == {"every": 0.025}
    assert result["statistics"]["record"] == {"mean_v": "u.y"}
    expected = {"boundary_flux.flux": 4, "b.integral": 10, "b.average": 2, "b.min": 2, "b.max": 2}
    assert weft.run(save(weft, case), NO_STEPS, "initial.u=[2, 0]").last == approx(expected)


VREMAN = {"type": "les_model", "model": "vreman"}
IN_ZONE = {"type": "point_zone", "zone_name": "a", "base_value": 0, "zone_value": 1}
LOOP = {"name": "a", "geometry": "combine", "subsets": [{"name": "a"}]}
REFUSED = {
    "fluid.svv: weft lacks": flow({"svv": {"enabled": True}}),
    "scalar.svv: weft lacks": flow(scalar=scalar(svv={"enabled": True})),
    "moving: weft lacks": with_condition(4, {"type": "no_slip", "moving": True}),
    "buoyancy_correction: weft lacks": flow(
        {"nut_field": "nut"}, simulation_components=[VREMAN | {"buoyancy_correction": True}]
    ),
    "full_elements: weft lacks": flow(
        scalar=scalar(initial_condition=IN_ZONE),
        point_zones=[box(1, 2, name="a", full_elements=True)],
    ),
    "subset of itself": flow(scalar=scalar(initial_condition=IN_ZONE), point_zones=[LOOP]),
    "another scalar is called": flow(scalars=[scalar(name="a"), scalar(name="a")]),
    "unknown name 'q'": flow(scalar=scalar(initial_condition={"type": "expression", "value": "q"})),
    "not a duration": flow(job_timelimit="1-30"),
    "rename it to 'freeze'": flow({"freez": True}),
    "case.gravity: unknown key, which may": flow(gravity=9.8),
    "scalar.decay: unknown key, which may": flow(scalar=scalar(decay=1)),
    "[3].slip: unknown key, which may": with_condition(4, {"type": "no_slip", "slip": 1}),
    "[0].damping: unknown key, which may": flow(
        {"nut_field": "nut"}, simulation_components=[VREMAN | {"damping": 1}]
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_could_change_the_flow_is_refused(weft, message):
    assert message in refusal(weft, REFUSED[message])


def test_what_cannot_change_the_flow_is_let_through(weft):
    idle = {"svv": {"enabled": False, "nu": 1}, "cyclic": False, "output_colour": "red"}
    case = flow(idle, joblimit="1", scalar={"enabled": False, "decay": 1})
    case["fluid"]["pressure_solver"]["restart"] = 30
    case["simulation_components"] = [{"type": "lambda2", "smooth": True}]
    assert weft("convert", save(weft, case)).stdout.count("unknown key, ignored") == 4
