// Turns the codes of the boundaries into conditions.
#include <fmt/format.h>

#include <algorithm>

#include "base/letter_case.hpp"
#include "base/text.hpp"
#include "solvers/incompressible/nek5000/boundary_codes.hpp"

namespace weft::incompressible::nek5000 {
namespace {

bool is_insulating(const BoundaryCode& found) {
  return found.unclear.empty() && (found.code.empty() || found.code == "I");
}

class BoundaryTranslation {
 public:
  BoundaryTranslation(Draft& draft, const std::string& name)
      : draft_(draft),
        name_(name),
        table_("boundary." + name),
        is_inner_(std::ranges::count(draft.inner_labels, name) > 0) {
    if (name.find_first_of(" .") != std::string::npos)
      table_ = fmt::format("boundary.\"{}\"", name);
    const bool has_fluid =
        !draft.marks || !draft.marks->contains(name) || !draft.marks->at(name).on_fluid.empty();
    if (is_axis()) return;
    if (has_fluid && !draft.is_wished(table_ + ".type")) add_flow_condition();
    for (const Unknown& scalar : draft.carried) {
      if (scalar.is_solved && (has_fluid || scalar.is_in_solids) &&
          !draft.is_wished(table_ + "." + scalar.name))
        add_scalar_condition(scalar);
    }
  }

 private:
  // The faces that have no mark in the first block are not told apart.
  [[nodiscard]] BoundaryCode code_of(const Unknown& unknown) const {
    BoundaryCode found = code_on(draft_, name_ == "unnamed" ? "" : name_, unknown);
    if (name_ == "unnamed" && !is_insulating(found) && found.unclear.empty())
      found.unclear = "only some of its faces may have the code " + decoded(found.code);
    return found;
  }

  // Whatever user code does to the other boundaries.
  [[nodiscard]] bool is_axis() const {
    if (!draft_.is_axisymmetric) return false;
    return name_ == "A" || name_.starts_with("A_") ||
           code_of(draft_.velocity.is_solved ? draft_.velocity : draft_.carried.front()).code ==
               "A";
  }

  [[noreturn]] void refuse(const std::string& code, const std::string& key) const {
    const std::string feature = code == "int" ? "overset meshes (NekNek)"
                                : lower_case(code).starts_with("ms") || lower_case(code) == "mm"
                                    ? "free surfaces"
                                    : fmt::format("the condition '{}'", decoded(code));
    draft_.body.refuse_feature(fmt::format("{}, on boundary {}", feature, name_),
                               fmt::format("give another, with --set {}.{}=...", table_, key));
  }

  void ask_for_type(const std::string& reason) {
    std::vector keys{table_ + ".type"};
    // A boundary that has a table, for its scalars, does not take the default.
    if (draft_.carried.empty()) keys.emplace_back("boundary.default.type");
    draft_.needs.push_back({keys, fmt::format("boundary {} needs a type, as {}", name_, reason)});
  }

  void set_type(const char* type) {
    draft_.set(table_ + ".type", value_of(std::string(type)), draft_.body);
  }

  [[nodiscard]] std::vector<UserValue> velocity_of(const BoundaryCode& found) const {
    if (found.code == "W" || (found.code == "ON" && draft_.is_nekrs)) return {{0}, {0}, {0}};
    if (found.code == "V") return {found.constant(0), found.constant(1), found.constant(2)};
    if (found.code == "vl") return {3, {.where = "userbc, as normal and tangential parts"}};
    const UserCode& code = draft_.code;
    return {code.on_boundary("ux"), code.on_boundary("uy"), code.on_boundary("uz")};
  }

  void add_pressure() {
    UserValue pressure = draft_.code.on_boundary("pa");
    if (pressure.number && *pressure.number != 0)
      pressure.number =
          draft_.density > 0 ? std::optional(*pressure.number / draft_.density) : std::nullopt;
    draft_.give({table_ + ".p"}, {pressure}, "the pressure over the density on boundary " + name_,
                true);
  }

  void add_flow_condition() {
    if (!draft_.velocity.is_solved) {
      if (!is_inner_ || !draft_.has_solids) set_type("outflow");
      return;
    }
    const BoundaryCode found = code_of(draft_.velocity);
    const std::string& code = found.code;
    if (!found.unclear.empty()) return ask_for_type(found.unclear);
    const std::map<std::string, const char*> types{
        {"W", "wall"},      {"v", "velocity"},        {"V", "velocity"},        {"vl", "velocity"},
        {"mv", "velocity"}, {"O", "outflow"},         {"o", "outflow"},         {"SYM", "symmetry"},
        {"sh", "shear"},    {"ON", "normal_outflow"}, {"on", "normal_outflow"}, {"shl", "shear"}};
    if (code.empty() || code == "P" || code == "p" || code == "A" || literal_in(code))
      return ask_for_type(code.empty() ? "it has no code"
                                       : fmt::format("the code {} does not fit it", code));
    if (!types.contains(code)) refuse(code, "type");

    std::string type = types.at(code);
    const bool holds_velocity = type == "wall" || type == "velocity" || type == "normal_outflow";
    UserValue swirl{0};
    if (draft_.swirl) {
      const BoundaryCode around = code_of(*draft_.swirl);
      const bool is_held = around.unclear.empty() && (around.code == "t" || around.code == "T");
      if (holds_velocity ? !is_held : !is_insulating(around))
        return ask_for_type("its swirl has another kind of condition than its flow");
      swirl = around.code == "T" ? around.constant(0) : draft_.code.on_boundary("temp");
      if (type == "wall" && swirl.number != 0.0) type = "velocity";
    }
    set_type(type.c_str());
    if (holds_velocity && type != "wall") {
      draft_.give({table_ + ".u"}, draft_.components(velocity_of(found), swirl),
                  "the velocity on boundary " + name_, type != "velocity");
    }
    if (code == "o" || code == "on" || (draft_.is_nekrs && type.ends_with("outflow")))
      add_pressure();
    if (type == "shear") {
      draft_.give({table_ + ".shear"}, {3, {.where = draft_.code.on_boundary("tr1").where}},
                  "the traction over the density on boundary " + name_);
    }
  }

  // From the surroundings' value, and the coefficient of convection or radiation.
  void add_transfer(const Unknown& scalar, const BoundaryCode& found, const std::string& key) {
    const bool is_radiation = lower_case(found.code) == "r";
    const bool is_constant = found.code == "C" || found.code == "R";
    const UserValue outside = is_constant ? found.constant(0) : draft_.code.on_boundary("tinf");
    const UserValue rate =
        is_constant ? found.constant(1) : draft_.code.on_boundary(is_radiation ? "hrad" : "hc");
    const char* power = is_radiation ? "^4" : "";
    if (outside.number && rate.number) {
      draft_.set(key + ".flux",
                 value_of(fmt::format("{0} * (({1}){2} - {3}{2})", *rate.number, *outside.number,
                                      power, scalar.name)),
                 draft_.body);
      return;
    }
    draft_.give({key + ".flux"}, {outside.number ? rate : outside},
                fmt::format("the flux {0} * (tinf{1} - {2}{1}) into boundary {3}",
                            is_radiation ? "hrad" : "hc", power, scalar.name, name_));
  }

  void add_scalar_condition(const Unknown& scalar) {
    const std::string key = table_ + "." + scalar.name;
    const BoundaryCode found = code_of(scalar);
    const std::string& code = found.code;
    const auto ask = [&](const std::string& reason) {
      draft_.needs.push_back({{key},
                              fmt::format("{} needs a `value` or a `flux` on boundary {}, as {}",
                                          scalar.name, name_, reason),
                              "{...}"});
    };
    const bool is_wetted = is_inner_ && draft_.has_solids;
    if (is_wetted && scalar.is_in_solids && (!found.unclear.empty() || is_insulating(found)))
      return;
    if (!found.unclear.empty()) return ask(found.unclear);
    if (is_insulating(found) && is_inner_ && !is_wetted)
      return ask("it passes this inner wall in Nek5000, which it cannot in weft");
    if (is_insulating(found)) return draft_.set(key + ".flux", value_of(0), draft_.body);
    if (code == "t" || code == "T") {
      draft_.give({key + ".value"},
                  {code == "T" ? found.constant(0) : draft_.code.on_boundary("temp")},
                  fmt::format("{} on boundary {}", scalar.name, name_));
    } else if (code == "f" || code == "F") {
      draft_.give({key + ".flux"},
                  {code == "F" ? found.constant(0) : draft_.code.on_boundary("flux")},
                  fmt::format("the flux of {} into boundary {}", scalar.name, name_));
    } else if (lower_case(code) == "c" || lower_case(code) == "r") {
      add_transfer(scalar, found, key);
    } else if (code == "int") {
      refuse(code, scalar.name);
    } else {
      ask(fmt::format("the code {} does not fit it", decoded(code)));
    }
  }

  Draft& draft_;
  std::string name_;
  std::string table_;
  bool is_inner_;
};

void reject_conditions_inside(const Draft& draft) {
  if (!draft.marks || std::ranges::count(*draft.boundaries, "unnamed") > 0) return;
  for (const Unknown& scalar : draft.carried) {
    if (!scalar.is_solved || scalar["boundarytypemap"] ||
        !draft.code.sets_conditions(scalar.field).empty())
      continue;
    if (const BoundaryCode found = code_on(draft, "", scalar); !is_insulating(found)) {
      draft.body.refuse_feature(
          fmt::format("a condition for {} on faces where the flow has none", scalar.name),
          fmt::format("remove the code {} from those faces, or mark them for the flow too",
                      decoded(found.code)));
    }
  }
}

}  // namespace

void add_boundaries(Draft& draft) {
  draft.body["mesh"].pass_over({"boundaryidmap", "boundaryidmapv", "boundaryidmapfluid",
                                "firstbcfieldindex", "numberofbcfields"});
  if (!draft.boundaries) return;
  reject_conditions_inside(draft);
  for (const std::string& name : *draft.boundaries)
    const BoundaryTranslation translation(draft, name);
}

}  // namespace weft::incompressible::nek5000
