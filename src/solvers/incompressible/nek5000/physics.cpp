// Which fields a case has, their properties, and what drives them.
#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "base/axes.hpp"
#include "base/letter_case.hpp"
#include "solvers/incompressible/nek5000/draft.hpp"

namespace weft::incompressible::nek5000 {
namespace {

constexpr int most_scalars = 99;

void add_unknown(Draft& draft, const std::string& name, const Entry& section, int field) {
  const bool is_own = name == "T" && !draft.general("scalars");
  Unknown scalar{name, section, is_own ? section : draft.body["scalar"], field};
  scalar.is_solved = word_of(scalar["solver"]) != "none" && draft.code.fixed("ifheat") != 0.0;
  // Before it had names for scalars, nekRS solved the first one in the solid too.
  scalar.is_in_solids = is_yes(scalar["conjugateheattransfer"],
                               draft.is_nekrs && !draft.general("scalars") && field == 2) ||
                        options_of(scalar["mesh"], {"fluid", "solid"}).contains("solid");
  draft.carried.push_back(scalar);
}

void find_scalars(Draft& draft) {
  const Entry body = draft.body;
  const auto next_field = [&] { return static_cast<int>(draft.carried.size()) + 2; };
  if (const Entry names = draft.general("scalars")) {
    for (const std::string& given : items_of(names)) {
      const std::string name = lower_case(given);
      if (name.empty() || name != name_in(name) || next_field() > most_scalars)
        names.refuse(fmt::format("'{}' cannot name a scalar", given), "use letters, digits and _");
      add_unknown(draft, name == "temperature" ? "T" : name, body["scalar " + name], next_field());
    }
    return;
  }
  if (body["temperature"]) add_unknown(draft, "T", body["temperature"], 2);
  const int first = draft.is_nekrs && !body["temperature"] ? 0 : 1;
  const double count = draft.general("nscalars") ? number_of(draft.general("nscalars")) : 0;
  for (int number = first; number <= most_scalars; ++number) {
    const Entry section = body[fmt::format("scalar{:02}", number)];
    if (!section && number - first >= count) continue;
    add_unknown(draft, fmt::format("s{:02}", number), section,
                draft.is_nekrs ? next_field() : number + 2);
  }
}

// weft carries all scalars with one velocity, which is zero if none is to be carried.
void reject_uncarried_fields(Draft& draft) {
  if (const Entry key = draft.velocity["advection"]; !is_yes(key, true) && draft.velocity.is_solved)
    key.refuse_feature("flow without advection (Stokes flow)", "turn advection on");
  const bool is_steady = word_of(draft.problem("equation")) == "steadyheat";
  const auto is_carried = [&](const Unknown& scalar) {
    return is_yes(scalar["advection"], true) && scalar.is_solved && !is_steady;
  };
  draft.is_still = !draft.velocity.is_solved && std::ranges::none_of(draft.carried, is_carried);
  for (const Unknown& scalar : draft.carried) {
    if (!is_carried(scalar) && scalar.is_solved && !draft.is_still)
      scalar["advection"].refuse_feature("a scalar that the flow does not carry", "turn it on");
  }
}

double positive(const Entry& entry) {
  const double number = entry ? number_of(entry) : 1;
  if (number <= 0) entry.refuse(fmt::format("it is {}", number), "give a number above 0");
  return number;
}

// Where properties come from, if not from the parameters.
std::string source_of_properties(const Draft& draft, const std::string& in_code) {
  const Entry key = draft.problem("variableproperties");
  if (word_of(key) == "packets") return "the packets of variable properties";
  return is_yes(key) ? "uservp" : in_code;
}

void add_viscosity(Draft& draft) {
  const Entry viscosity = draft.velocity["viscosity"] | draft.velocity["mu"];
  const Entry density = draft.velocity["density"] | draft.velocity["rho"];
  const std::string where = source_of_properties(draft, draft.code.sets_fluid_properties());
  if (!draft.velocity.is_solved) {
    draft.set("fluid.viscosity", value_of(1), draft.body);
    draft.set("fluid.frozen", flag_of(true), draft.body);
    return;
  }
  if (!where.empty() || !viscosity) {
    draft.density = 0;
    draft.needs.push_back(
        {{"fluid.viscosity"},
         fmt::format("the viscosity over the density, which must be constant, comes from {}",
                     where.empty() ? "user code" : where)});
    return;
  }
  draft.density = positive(density);
  if (draft.density != 1) draft.warn(density, "weft's p is the pressure divided by this density");
  draft.set("fluid.viscosity", value_of(diffusion_of(viscosity) / draft.density), viscosity);
}

// weft's swirl has the fluid's own properties.
void check_swirl(const Draft& draft) {
  const Entry conductivity = (*draft.swirl)["conductivity"];
  const double capacity = positive((*draft.swirl)["rhocp"]);
  if (draft.density == 0 || !draft.velocity.is_solved) return;
  const double ratio =
      diffusion_of(conductivity) / capacity / foreign::find(draft.tree, "fluid.viscosity")->real;
  if (std::abs(ratio - 1) > 1e-6) {
    conductivity.refuse_feature("a swirl that diffuses at another rate than the flow",
                                "make the conductivity the viscosity, and rhoCp the density");
  }
}

void set_flow_rate(Draft& draft, const std::string& axis, double rate, bool is_mean,
                   const Entry& source) {
  if (rate == 0 && !draft.is_nekrs) return;  // Nek5000 then leaves the flow alone.
  draft.set("fluid.flow_rate.axis", value_of(axis), source);
  // Nek5000's axisymmetric volumes are those of one radian.
  const double turn = draft.is_axisymmetric && !is_mean ? 2 * std::numbers::pi : 1;
  draft.set("fluid.flow_rate", value_of(rate * turn), source, is_mean ? "mean_velocity" : "volume");
}

void add_flow_rate_of_user_code(Draft& draft, const std::string& where) {
  const double direction = draft.code.fixed("param(54)").value_or(0);
  const std::optional<double> rate = draft.code.fixed("param(55)");
  for (int axis = 1; axis <= 3; ++axis) {
    if (rate && std::abs(direction) == axis && !draft.is_nekrs)
      return set_flow_rate(draft, std::string(1, axis_names[axis - 1]), *rate, direction < 0,
                           draft.body);
  }
  draft.needs.push_back({{"fluid.flow_rate"},
                         "a fixed flow rate, or false, comes from " + where,
                         "{axis=..., mean_velocity=...}"});
}

void add_flow_rate(Draft& draft) {
  const Entry key = draft.general("constflowrate");
  Options given;
  for (const char* name : {"meanvelocity", "meanvolumetricflow"}) {
    if (draft.general(name)) given[name] = draft.general(name).text();
  }
  if (draft.is_nekrs) given = options_of(key, {"meanvelocity", "meanvolumetricflow", "direction"});
  if (!draft.velocity.is_solved || draft.is_wished("fluid.flow_rate")) return;
  if (const std::string where = draft.code.sets_flow_rate(); !where.empty())
    return add_flow_rate_of_user_code(draft, where);
  if (!key) return;
  const std::string axis = draft.is_nekrs ? given["direction"] : word_of(key);
  const bool is_mean = given.contains("meanvelocity");
  if ((axis != "x" && axis != "y" && axis != "z") ||
      (!is_mean && !given.contains("meanvolumetricflow"))) {
    key.refuse("it needs a direction and a rate",
               "give X, Y or Z, and meanVelocity or meanVolumetricFlow");
  }
  const double rate = number_of(key, given[is_mean ? "meanvelocity" : "meanvolumetricflow"]);
  set_flow_rate(draft, axis, rate, is_mean, key);
}

// nekRS may give a solid values of its own.
input::Node with_solid(const Draft& draft, const Unknown& scalar, double in_fluid,
                       std::optional<double> in_solid) {
  if (!in_solid || !draft.has_solids || !scalar.is_in_solids) return value_of(in_fluid);
  return value_of(fmt::format("if(inside('solid'), {}, {})", *in_solid, in_fluid));
}

void add_properties(Draft& draft, const Unknown& scalar) {
  const std::string table = "scalar." + scalar.name;
  const Entry diffusion = scalar["conductivity"] | scalar["diffusivity"] |
                          scalar["diffusioncoeff"] | scalar["k"] | scalar["d"];
  const Entry capacity = scalar["rhocp"] | scalar["density"] | scalar["transportcoeff"] |
                         scalar["heatcapacity"] | scalar["rho"];
  const Entry solid_diffusion = scalar["diffusioncoeffsolid"];
  const Entry solid_capacity = scalar["transportcoeffsolid"];
  if (!scalar.is_solved) {
    draft.set(table + ".diffusivity", value_of(0), scalar["solver"]);
    draft.set(table + ".frozen", flag_of(true), scalar["solver"]);
    return;
  }
  if (const std::string where = source_of_properties(draft, draft.code.sets_scalar_properties());
      !where.empty() || !diffusion) {
    const UserValue unknown{.where = where.empty() ? "user code" : where};
    draft.give({table + ".diffusivity"}, {unknown}, "the conductivity of " + scalar.name);
    draft.give({table + ".capacity"}, {unknown}, "the capacity (rho cp) of " + scalar.name);
    return;
  }
  draft.set(
      table + ".diffusivity",
      with_solid(draft, scalar, diffusion_of(diffusion),
                 solid_diffusion ? std::optional(diffusion_of(solid_diffusion)) : std::nullopt),
      diffusion);
  if (positive(capacity) == 1 && !solid_capacity) return;
  draft.set(table + ".capacity",
            with_solid(draft, scalar, positive(capacity),
                       solid_capacity ? std::optional(positive(solid_capacity)) : std::nullopt),
            capacity);
}

}  // namespace

void find_unknowns(Draft& draft) {
  draft.velocity.is_solved =
      draft.velocity.section && word_of(draft.velocity["solver"]) != "none" &&
      draft.code.fixed("ifflow") != 0.0 && word_of(draft.problem("equation")) != "steadyheat";
  find_scalars(draft);
  reject_uncarried_fields(draft);
  if (!draft.velocity.is_solved && std::ranges::none_of(draft.carried, &Unknown::is_solved)) {
    draft.body.refuse(
        "this case solves for no field",
        "give it a [VELOCITY] or a [TEMPERATURE], or in a .rea file IFFLOW or IFHEAT");
  }
}

void add_fluid(Draft& draft) {
  add_viscosity(draft);
  const Entry swirl = draft.problem("swirl");
  if (is_yes(swirl) && draft.is_axisymmetric && !draft.carried.empty() &&
      draft.carried[0].field == 2) {
    if (!draft.velocity.is_solved) swirl.refuse_feature("a swirl in a frozen flow", "turn it off");
    draft.swirl = draft.carried.front();
    draft.carried.erase(draft.carried.begin());
    check_swirl(draft);
  }
  add_flow_rate(draft);
  const Entry stress = draft.problem("stressformulation");
  const bool is_stressed =
      is_yes(stress) ||
      word_of(draft.problem("equation")).find("+variableviscosity") != std::string::npos;
  if (!draft.velocity.is_solved) return;
  if (is_stressed) draft.set("fluid.full_stress", flag_of(true), stress);
  const UserCode& code = draft.code;
  UserValue around = code.source();
  if (around.number != 0.0) around.number.reset();
  draft.give({"fluid.force"},
             draft.components({code.force("ffx"), code.force("ffy"), code.force("ffz")}, around),
             draft.swirl ? "the force on unit mass, but for the terms of the swirl that weft has,"
                         : "the force on unit mass",
             true);
}

void add_scalars(Draft& draft) {
  for (const Unknown& scalar : draft.carried) {
    const std::string table = "scalar." + scalar.name;
    // Even if empty, since the order of the tables is that in files.
    draft.set(table, {}, scalar.section);
    add_properties(draft, scalar);
    if (draft.has_solids && !scalar.is_in_solids)
      draft.set(table + ".in_solids", flag_of(false), scalar.section);
    if (scalar.is_solved)
      draft.give({table + ".source"}, {draft.code.source()}, "the source of " + scalar.name, true);
  }
}

}  // namespace weft::incompressible::nek5000
