#include "solvers/incompressible/nek5000/user_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;

// Parts of the names of nekRS's options.
constexpr std::string_view fluid_options = "VISCOSITY|DENSITY";
constexpr std::string_view scalar_options = "DIFFUSIVITY| DENSITY|DIFFUSIONCOEFF|TRANSPORTCOEFF";
constexpr std::string_view flow_rate_options = "CONSTANT FLOW|FLOW RATE";
constexpr std::string_view step_options =
    "DT|END TIME|NUMBER TIMESTEPS|TARGET CFL|BDF ORDER|EXT ORDER|SUBCYCLING";
constexpr std::string_view restart_options = "RESTART";
constexpr std::string_view idle_options =
    "TOLERANCE|PRECONDITIONER|ITERATIONS|INITIAL GUESS|PROJECTION|MULTIGRID|KRYLOV|BLOCK SOLVER|"
    "STOPPING CRITERION|VERBOSE|STATISTICS|OVERLAP|CHECKPOINT|OUTPUT";

bool has_any(const std::string& option, std::string_view fragments) {
  for (std::size_t start = 0, end = 0; start < fragments.size(); start = end + 1) {
    end = std::min(fragments.find('|', start), fragments.size());
    if (option.find(fragments.substr(start, end - start)) != std::string::npos) return true;
  }
  return false;
}

std::string first_of(std::initializer_list<std::string> places) {
  const auto* found = std::ranges::find_if_not(places, &std::string::empty);
  return found != places.end() ? *found : "";
}

std::optional<std::string> quoted_code(const std::string& text) {
  if (!text.starts_with('\'') || text.find('\'', 1) != text.size() - 1) return std::nullopt;
  return std::string(trimmed(text, "' "));
}

bool is_plain_setbc(const Statement& call) {
  return call.depth == 0 && call.arguments.size() == 3 && literal_in(call.arguments[0]) &&
         literal_in(call.arguments[1]) && quoted_code(call.arguments[2]);
}

}  // namespace

UserCode::UserCode(bool is_nekrs, std::span<const fs::path> fortran_files,
                   std::span<const fs::path> cpp_files)
    : is_nekrs_(is_nekrs) {
  for (const fs::path& file : fortran_files) fortran_.read(file);
  for (const fs::path& file : cpp_files) udf_.read(file);
  if (!cpp_files.empty()) cpp_name_ = cpp_files.front().filename().string();
}

Fortran::Names UserCode::entries() const {
  Fortran::Names names{"usrdat0", "usrdat", "usrdat2", "usrdat3", "useric"};
  if (!is_nekrs_) names.insert({"userchk", "userbc", "userf", "userq", "uservp"});
  if (!mentions({"userchk("}).empty()) names.insert("userchk");
  return names;
}

std::string UserCode::changes(const Fortran::Names& variables) const {
  for (const Statement* change : fortran_.changes(entries(), variables)) {
    // Without indices, these are a routine's own centre of something.
    const bool is_own =
        (change->target == "xc" || change->target == "yc" || change->target == "zc") &&
        change->value.find(change->target) == std::string::npos;
    if (!is_own) return change->where;
  }
  return "";
}

std::optional<double> UserCode::fixed(const std::string& variable) const {
  std::set<std::optional<double>> values;
  for (const Statement* change : fortran_.changes(entries(), {variable})) {
    if (change->depth > 0 || !change->where.starts_with("usrdat")) return std::nullopt;
    const std::string& text = change->value;
    values.insert(text == ".true." ? 1 : text == ".false." ? 0 : literal_in(text));
  }
  return values.size() == 1 ? *values.begin() : std::nullopt;
}

std::string UserCode::calls(std::initializer_list<const char*> fragments) const {
  for (const Statement* statement : fortran_.run_by(entries())) {
    for (const char* fragment : fragments) {
      if (statement->callee.find(fragment) != std::string::npos) return statement->where;
    }
  }
  return "";
}

std::string UserCode::mentions(std::initializer_list<const char*> fragments) const {
  const auto is_there = [&](const char* text) { return udf_.mentions(text); };
  return std::ranges::any_of(fragments, is_there) ? cpp_name_ : "";
}

std::string UserCode::changes_arrays(std::initializer_list<const char*> members) const {
  const auto is_changed = [&](const char* member) { return udf_.may_change(member); };
  return std::ranges::any_of(members, is_changed) ? cpp_name_ : "";
}

std::string UserCode::sets_option(std::string_view fragments) const {
  const auto is_meant = [&](const std::string& option) { return has_any(option, fragments); };
  return std::ranges::any_of(udf_.changed_options(), is_meant) ? cpp_name_ : "";
}

UserValue UserCode::zero_unless(const std::string& where) const {
  return where.empty() ? UserValue{0} : UserValue{.where = where};
}

// Only some versions of nekRS call useric.
UserValue UserCode::initial(const std::string& variable) const {
  if (!*this) return {.where = is_nekrs_ ? "UDF_Setup" : "useric"};
  UserValue value = fortran_.value_after("useric", variable, 0);
  if (is_nekrs_ && value.number != 0.0) value.number.reset();
  return value;
}

UserValue UserCode::on_boundary(const std::string& variable) const {
  const bool is_pressure = variable == "pa";
  if (is_nekrs_ && is_pressure) {
    const bool is_set = udf_.uses_member("p") ||
                        !udf_.body_of("pressureDirichletConditions").empty() ||
                        !udf_.body_of("codedFixedValuePressure").empty();
    return zero_unless(is_set ? cpp_name_ : mentions({"\"fluid pressure\"", "isField(\"pressure"}));
  }
  if (is_nekrs_) return {.where = *this ? cpp_name_ : "the .udf file"};
  if (!*this) return {.where = "userbc"};
  return fortran_.value_after("userbc", variable, is_pressure ? std::optional(0.0) : std::nullopt);
}

UserValue UserCode::force(const std::string& variable) const {
  if (const std::string where = changes({"bfx", "bfy", "bfz"}); !where.empty())
    return {.where = where};
  if (!is_nekrs_) return fortran_.value_after("userf", variable, 0);
  return zero_unless(mentions({"uEqnSource", "userVelocitySource", "userSource",
                               "VelocityImplicitLinearTerm", "fluid->userImplicitLinearTerm",
                               "nrs->o_FU", "nrs->o_NLT", "nrs->o_BF", "fluid->o_explicitTerms"}));
}

UserValue UserCode::source() const {
  if (is_nekrs_) {
    return zero_unless(
        mentions({"sEqnSource", "userScalarSource", "userSource", "ScalarImplicitLinearTerm",
                  "scalar->userImplicitLinearTerm", "cds->o_FS", "cds->o_NLT", "cds->o_BF",
                  "scalar->o_explicitTerms"}));
  }
  if (const std::string where = changes({"bq", "adq"}); !where.empty()) return {.where = where};
  const UserValue implicit = fortran_.value_after("userq", "avol", 0);
  return implicit.number == 0.0 ? fortran_.value_after("userq", "qvol", 0)
                                : UserValue{.where = implicit.where};
}

std::string UserCode::moves_the_mesh() const {
  return first_of({changes({"xm1", "ym1", "zm1", "xc", "yc", "zc", "curve", "ccurve"}),
                   calls({"smooth", "geom_reset", "h_refine"}),
                   changes_arrays({"x", "y", "z", "o_x", "o_y", "o_z"}),
                   mentions({"mesh->update("})});
}

std::string UserCode::changes_the_velocity() const {
  return first_of({changes({"vx", "vy", "vz"}), calls({"load_fld", "gfldr", "restart"}),
                   changes_arrays({"U", "o_U", "o_solution"}), mentions({"restartFromFile("})});
}

std::string UserCode::changes_the_scalars() const {
  return first_of({changes({"t"}), calls({"load_fld", "gfldr", "restart"}),
                   changes_arrays({"S", "o_S", "o_solution"}), mentions({"restartFromFile("})});
}

std::string UserCode::sets_fluid_properties() const {
  return first_of(
      {changes({"param(1)", "param(2)", "cpfld", "vdiff", "vtrans", "ifuservp"}),
       mentions({"udf.properties", "userProperties"}), sets_option(fluid_options),
       changes_arrays({"o_prop", "o_mue", "o_rho", "o_diffusionCoeff", "o_transportCoeff"})});
}

std::string UserCode::sets_scalar_properties() const {
  return first_of(
      {changes({"param(7)", "param(8)", "cpfld", "vdiff", "vtrans", "ifuservp"}),
       mentions({"udf.properties", "userProperties"}), sets_option(scalar_options),
       changes_arrays({"o_prop", "o_diff", "o_rho", "o_diffusionCoeff", "o_transportCoeff"})});
}

std::string UserCode::sets_flow_rate() const {
  return first_of({changes({"param(54)", "param(55)"}), sets_option(flow_rate_options)});
}

std::string UserCode::sets_the_step() const {
  return first_of({changes({"param(10)", "param(11)", "param(12)", "nsteps", "fintim", "time"}),
                   sets_option(step_options)});
}

std::string UserCode::tracks_particles() const { return mentions({"lpm_t"}); }

std::string UserCode::sets_the_restart() const {
  return first_of({changes({"initc"}), sets_option(restart_options)});
}

std::string UserCode::sets_conditions(int field) const {
  for (const Statement* change : fortran_.changes(entries(), {"cbc", "bc"})) {
    const std::vector<std::string> indices = arguments_in(change->target);
    if (indices.empty() || literal_in(indices.back()).value_or(field) == field)
      return change->where;
  }
  const bool renumbers = !changes({"boundaryid", "boundaryidt"}).empty();
  for (const Statement* call : fortran_.run_by(entries())) {
    if (call->callee == "setbc" && (renumbers || !is_plain_setbc(*call))) return call->where;
  }
  return "";
}

std::optional<UserCode::Feature> UserCode::lacking_feature() const {
  const auto unless_off = [&](const char* name) {
    return fixed(name) == 0.0 ? "" : changes({name});
  };
  const std::array<Feature, 5> features{
      {{"RANS models", first_of({calls({"rans_"}), mentions({"RANSktau::"})})},
       {"low-Mach flow",
        first_of({changes({"iflomach"}), mentions({"lowMach::", "udf.div", "userDivergence"})})},
       {"moving meshes", changes({"ifmvbd"})},
       {"particles", calls({"lpm_"})},
       {"a way to follow user code that switches equations on or off",
        first_of({unless_off("ifflow"), unless_off("ifheat"),
                  changes({"iftran", "ifaxis", "ifaziv", "ifadvc", "ifnav", "ifpert", "ifmhd",
                           "ifstrs", "idpss", "iftmsh", "ifdiff"})})}}};
  for (const Feature& feature : features) {
    if (!feature.where.empty()) return feature;
  }
  return unknown_override();
}

std::optional<UserCode::Feature> UserCode::unknown_override() const {
  // The linker prefers a user's routine to Nek5000's of the same name.
  for (const std::string_view name : words_of(
           "advab bcdirsc bcdirvc bcmask bcneusc bcneutr cdscal convab convop fluid gengeom heat "
           "incomprn makeabf makeabq makebdf makebdq makef makeq makeq_aux makeuf makeuq "
           "nek_advance nekasgn nekuf nekuic nekuq nekuvp plan3 plan4 q_filter qthermal setdt "
           "setics "
           "setprop setqvol settime vol_flow vprops")) {
    if (!is_nekrs_ && fortran_.has(std::string(name)))
      return Feature{"a way to follow a routine that replaces Nek5000's own", std::string(name)};
  }
  for (const std::string& option : udf_.changed_options()) {
    const std::array known{fluid_options, scalar_options,  flow_rate_options,
                           step_options,  restart_options, idle_options};
    // Without a field's name, it is the method of a solver that the code has made.
    if (option == "SOLVER" ||
        std::ranges::any_of(known, [&](auto some) { return has_any(option, some); }))
      continue;
    return Feature{
        "a way to follow user code that sets " +
            (option.empty() ? "an option whose name it computes" : "the option " + option),
        cpp_name_};
  }
  return std::nullopt;
}

std::vector<std::string> UserCode::other_routines() const {
  std::vector<std::string> names;
  for (const std::string& name : entries()) {
    const auto does_something = [](const Statement* statement) {
      return !statement->target.empty() || !statement->callee.empty();
    };
    if ((name == "userchk" || name.starts_with("usrdat")) &&
        std::ranges::any_of(fortran_.run_by({name}), does_something))
      names.push_back(name);
  }
  for (const char* name : {"UDF_Setup0", "UDF_Setup", "UDF_ExecuteStep"}) {
    if (!udf_.body_of(name).empty()) names.emplace_back(name);
  }
  return names;
}

std::map<double, std::string> UserCode::codes_of_ids(int field) const {
  std::map<double, std::string> codes;
  for (const Statement* call : fortran_.run_by(entries())) {
    if (call->callee == "setbc" && is_plain_setbc(*call) && literal_in(call->arguments[1]) == field)
      codes[*literal_in(call->arguments[0])] = *quoted_code(call->arguments[2]);
  }
  return codes;
}

UserCode::Numbering UserCode::numbering(int field) const {
  Numbering found;
  for (const Statement* change :
       fortran_.changes(entries(), {field == 1 ? "boundaryid" : "boundaryidt"})) {
    const std::string& test = change->condition;
    const std::string tested =
        fmt::format("cbc({},{})", fmt::join(arguments_in(change->target), ","), field);
    std::optional<std::string> code;
    for (const char* equals : {".eq.", "=="}) {
      if (const std::string start = tested + equals; test.starts_with(start))
        code = quoted_code(test.substr(start.size()));
    }
    const std::optional<double> id = literal_in(change->value);
    if (change->depth != 1 || !code || !id) return {.unclear = change->where};
    found.ids[*code] = *id;
  }
  return found;
}

}  // namespace weft::incompressible::nek5000
