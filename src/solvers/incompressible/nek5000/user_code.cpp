#include "solvers/incompressible/nek5000/user_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace weft::incompressible::nek5000 {
namespace {

namespace fs = std::filesystem;

// With the files that it includes. ci.inc holds nekRS's own tests, which a run leaves out.
void add_bare_cpp(std::string& code, const fs::path& file, std::set<fs::path>& seen) {
  std::error_code ignored;
  if (file.filename() == "ci.inc" || !fs::is_regular_file(file, ignored) ||
      !seen.insert(file.lexically_normal()).second)
    return;
  const std::string text = read_text(file);
  const auto after = [&](std::string_view end, std::size_t from) {
    return std::min(text.find(end, from), text.size()) + end.size();
  };
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      at = after(rest[1] == '/' ? "\n" : "*/", at + 2);
    } else if (rest[0] == '"') {
      const std::string quoted = text.substr(at, after("\"", at + 1) - at);
      at += quoted.size();
      code.ends_with("#include")
          ? add_bare_cpp(code, file.parent_path() / trimmed(quoted, "\""), seen)
          : void(code += quoted);
    } else {
      code += trimmed(text.substr(at++, 1), " \t\n");
    }
  }
}

// From its opening brace to the one that closes it.
std::string body_of(const std::string& code, const std::string& function) {
  const std::size_t start = code.find('{', code.rfind("void" + function + "("));
  int depth = 0;
  for (std::size_t at = start; at < code.size(); ++at) {
    depth += (code[at] == '{' ? 1 : 0) - (code[at] == '}' ? 1 : 0);
    if (depth == 0) return code.substr(start + 1, at - start - 1);
  }
  return "";
}

// With the bodies of the file's own procedures that it calls.
std::string all_run_by(const std::string& code, const std::string& function) {
  constexpr std::size_t most_functions = 200;
  std::set<std::string> waiting;
  for (std::size_t at = code.find("void");
       at != std::string::npos && waiting.size() < most_functions; at = code.find("void", at + 1)) {
    const std::string heading = code.substr(at + 4, 100);
    waiting.insert(heading.substr(0, heading.find('(')));
  }
  std::string run = body_of(code, function);
  const auto add_if_called = [&](const std::string& name) {
    if (name.empty() || run.find(name + "(") == std::string::npos) return false;
    run += body_of(code, name);
    return true;
  };
  for (bool has_grown = true; has_grown;) has_grown = std::erase_if(waiting, add_if_called) > 0;
  return run;
}

// Whether `name` is followed anywhere by something that `is_wanted`.
bool has_use(const std::string& code, const std::string& name,
             const std::function<bool(std::string_view)>& is_wanted) {
  for (std::size_t at = code.find(name); at != std::string::npos; at = code.find(name, at + 1)) {
    if (is_wanted(std::string_view(code).substr(at + name.size(), 200))) return true;
  }
  return false;
}

bool is_assigned_to(std::string_view rest) {
  if (!rest.starts_with('[')) return false;
  rest = trimmed(rest.substr(rest.find(']') + 1), "+-*/");
  return rest.starts_with('=') && !rest.starts_with("==");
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
  std::set<fs::path> seen;
  for (const fs::path& file : cpp_files) add_bare_cpp(cpp_, file, seen);
  setup_ = all_run_by(cpp_, "UDF_Setup");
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
  const auto is_there = [&](const char* text) { return cpp_.find(text) != std::string::npos; };
  return std::ranges::any_of(fragments, is_there) ? cpp_name_ : "";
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
  if (is_nekrs_ && is_pressure) return zero_unless(mentions({"bc->p=", "\"fluid pressure\""}));
  if (is_nekrs_) return {.where = *this ? cpp_name_ : "the .udf file"};
  if (!*this) return {.where = "userbc"};
  return fortran_.value_after("userbc", variable, is_pressure ? std::optional(0.0) : std::nullopt);
}

UserValue UserCode::force(const std::string& variable) const {
  if (const std::string where = changes({"bfx", "bfy", "bfz"}); !where.empty())
    return {.where = where};
  if (!is_nekrs_) return fortran_.value_after("userf", variable, 0);
  return zero_unless(mentions({"uEqnSource", "userVelocitySource", "userSource",
                               "VelocityImplicitLinearTerm", "fluid->userImplicitLinearTerm"}));
}

UserValue UserCode::source() const {
  if (is_nekrs_) {
    return zero_unless(mentions({"sEqnSource", "userScalarSource", "userSource",
                                 "ScalarImplicitLinearTerm", "scalar->userImplicitLinearTerm"}));
  }
  if (const std::string where = changes({"bq", "adq"}); !where.empty()) return {.where = where};
  const UserValue implicit = fortran_.value_after("userq", "avol", 0);
  return implicit.number == 0.0 ? fortran_.value_after("userq", "qvol", 0)
                                : UserValue{.where = implicit.where};
}

// Any kernel that is handed the coordinates at the start may change them.
std::string UserCode::moves_the_mesh() const {
  const auto is_handed_on = [](std::string_view rest) { return rest.find_first_of(",)") == 0; };
  const bool does = std::ranges::any_of(std::string_view("xyz"), [&](char axis) {
    return has_use(setup_, fmt::format("->o_{}", axis), is_handed_on) ||
           has_use(cpp_, fmt::format("->{}", axis), is_assigned_to);
  });
  return first_of({changes({"xm1", "ym1", "zm1", "xc", "yc", "zc", "curve", "ccurve"}),
                   calls({"smooth", "geom_reset", "h_refine"}), does ? cpp_name_ : "",
                   mentions({"o_x.copyFrom", "o_y.copyFrom", "o_z.copyFrom", "mesh->update("})});
}

std::string UserCode::changes_the_velocity() const {
  return first_of({changes({"vx", "vy", "vz"}), calls({"load_fld", "gfldr", "restart"}),
                   mentions({"o_U.copyFrom", "->U[", "->U+", "->U;", "->U)", "o_solution("}),
                   setup_.find("o_U") != std::string::npos ? cpp_name_ : ""});
}

std::string UserCode::changes_the_scalars() const {
  return first_of({changes({"t"}), calls({"load_fld", "gfldr", "restart"}),
                   mentions({"o_S.copyFrom", "->S[", "->S+", "->S;", "->S)", "o_solution("}),
                   setup_.find("o_S") != std::string::npos ? cpp_name_ : ""});
}

std::string UserCode::sets_fluid_properties() const {
  return first_of(
      {changes({"param(1)", "param(2)", "cpfld", "vdiff", "vtrans", "ifuservp"}),
       mentions({"udf.properties", "userProperties", "o_prop", "setArgs(\"VISCOSITY",
                 "setArgs(\"DENSITY", "setArgs(\"FLUID VISC", "setArgs(\"FLUID DENS"})});
}

std::string UserCode::sets_scalar_properties() const {
  return first_of({changes({"param(7)", "param(8)", "cpfld", "vdiff", "vtrans", "ifuservp"}),
                   mentions({"udf.properties", "userProperties", "o_prop", "setArgs(\"SCALAR"})});
}

std::string UserCode::sets_flow_rate() const {
  return first_of({changes({"param(54)", "param(55)"}),
                   mentions({"setArgs(\"CONSTANT FLOW", "setArgs(\"FLOW RATE"})});
}

std::string UserCode::sets_the_step() const {
  return first_of({changes({"param(10)", "param(11)", "param(12)", "nsteps", "fintim", "time"}),
                   mentions({"setArgs(\"DT", "setArgs(\"END TIME", "setArgs(\"NUMBER TIMESTEPS"})});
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
    if (!body_of(cpp_, name).empty()) names.emplace_back(name);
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
