// The fluid's source terms, as a force, a drag and a filter.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "solvers/incompressible/neko/brinkman.hpp"

namespace weft::incompressible::neko {
namespace {

std::string shifted(std::string term, double origin) {
  add_term(term, -origin);
  return origin == 0 ? term : "(" + term + ")";
}

std::string component(const char* vector, int axis) {
  return fmt::format("{}.{}", vector, "xyz"[axis]);
}

// Neko's default was "s", and then became "temperature".
std::string buoyant_scalar(const Draft& draft, const Entry& field) {
  if (field) return draft.formula_of_field(field);
  const auto has = [&](const char* name) { return std::ranges::count(draft.scalars, name) > 0; };
  if (has("s") == has("temperature")) field.refuse("missing key", "name the buoyant scalar");
  return has("s") ? "s" : "temperature";
}

// Neko 1.1 reversed g, and nothing in a case of the new dialect tells the version.
std::string buoyancy_sign(Draft& draft) {
  if (draft.is_old_dialect()) return "";
  const char* meaning = "-1 if g points down, as from Neko 1.1 on, or 1 if it points up, as before";
  const input::Node* given = find(draft.wishes, "define.boussinesq_sign");
  if (given != nullptr && std::abs(given->integer) != 1 && std::abs(given->real) != 1)
    throw InputError(given->place, "this is not a sign", fmt::format("give {}", meaning));
  draft.needs.push_back({{"define.boussinesq_sign", "fluid.force"}, meaning});
  return "boussinesq_sign * ";
}

Formulas buoyancy(Draft& draft, const Entry& source) {
  const double reference = source["reference_value"].number();
  if (!source["beta"] && reference == 0)
    source["beta"].refuse("missing key", "give it, as its default is 1 / reference_value");
  const double beta = source["beta"] ? source["beta"].number() : 1 / reference;
  const std::string excess =
      buoyancy_sign(draft) + shifted(buoyant_scalar(draft, source["scalar_field"]), reference);
  Formulas force;
  for (int axis = 0; const double g : source["g"].triple())
    add_term(force[axis++], beta * g, excess);
  return force;
}

Triple rotation_of(const Entry& source) {
  if (const Entry vector = source["rotation_vector"]) return vector.triple();
  if (const Entry parameter = source["f"]) return {0, 0, parameter.number() / 2};
  const double rate = source["omega"].number();
  const double latitude = source["phi"].number() * std::numbers::pi / 180;
  return {0, rate * std::cos(latitude), rate * std::sin(latitude)};
}

// -2 Ω × (u - geostrophic wind)
Formulas coriolis(const Draft& draft, const Entry& source) {
  const Triple spin = rotation_of(source);
  const Triple wind = source["geostrophic_wind"] ? source["geostrophic_wind"].triple() : Triple{};
  Formulas force;
  for (int k = 0; k < draft.dimension; ++k) {
    const std::string relative = shifted(component("u", k), wind[k]);
    add_term(force[(k + 1) % 3], -2 * spin[(k + 2) % 3], relative);
    add_term(force[(k + 2) % 3], 2 * spin[(k + 1) % 3], relative);
  }
  return force;
}

// -Ω × (Ω × r)
Formulas centrifugal(const Entry& source) {
  const Triple spin = source["rotation_vector"].triple();
  const Triple centre = source["reference_point"] ? source["reference_point"].triple() : Triple{};
  const double square = spin[0] * spin[0] + spin[1] * spin[1] + spin[2] * spin[2];
  Formulas force;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      add_term(force[i], (i == j ? square : 0) - spin[i] * spin[j],
               shifted(std::string(1, "xyz"[j]), centre[j]));
    }
  }
  return force;
}

Formulas sponge(Draft& draft, const Entry& source) {
  const Entry base = source["baseflow"];
  const bool is_constant = base["method"].text_or("user") == "constant";
  if (!is_constant) base.pass_over_the_rest();
  source.pass_over(
      {"fringe_registry_name", "baseflow_registry_prefix", "dump_fields", "dump_file_name"});
  draft.ask_for_fortran(
      {{"define.sponge_fringe", "fluid.force"}, "the sponge's fringe is user Fortran"});
  if (!is_constant) {
    draft.needs.push_back({{"define.sponge_baseflow", "fluid.force"},
                           "the sponge's base flow is not a constant",
                           "[...]"});
  }
  const Triple amplitudes = source["amplitudes"].triple();
  Formulas force;
  for (int axis = 0; axis < draft.dimension; ++axis) {
    const std::string target = is_constant ? fmt::to_string(base["value"].triple()[axis])
                                           : component("sponge_baseflow", axis);
    add_term(force[axis], amplitudes[axis],
             fmt::format("sponge_fringe * ({} - {})", target, component("u", axis)));
  }
  return force;
}

Formulas force_of(Draft& draft, const Entry& source) {
  const std::string type = source["type"].text();
  if (type == "boussinesq") return buoyancy(draft, source);
  if (type == "coriolis") return coriolis(draft, source);
  if (type == "centrifugal") return centrifugal(source);
  if (type == "sponge") return sponge(draft, source);
  Formulas force;
  if (type == "constant") {
    for (int axis = 0; const double value : source["values"].triple())
      add_term(force[axis++], value);
  } else if (type.starts_with("user")) {
    source.pass_over_the_rest();
    draft.ask_for_fortran(
        {{"define.user_force", "fluid.force"}, "a force is user Fortran", "[...]"});
    for (int axis = 0; axis < draft.dimension; ++axis) force[axis] = component("user_force", axis);
  } else {
    source["type"].refuse_feature(
        fmt::format("the source term '{}'", type),
        "remove it; --set can give fluid.force, or filter.rate to stabilise");
  }
  return force;
}

// The rate and the modes of a field's hpfrt, or zeros.
std::pair<double, double> filter_of(const Draft& draft, const Entry& field) {
  const Entry time = draft.body["time"] | draft.body;
  const double end = time["end_time"].number();
  std::pair<double, double> filter;
  for (const Entry& source : field["source_terms"].items()) {
    if (source["type"].text() != "hpfrt") continue;
    if (filter.first != 0) source.refuse_feature("a second filter on one field", "remove it");
    if (source["start_time"].number_or(0) > time["start_time"].number_or(0) ||
        source["end_time"].number_or(end) < end)
      source.refuse_feature("a filter for a part of the run", "remove start_time and end_time");
    const double rate = std::abs(source["filter_weight"].number());
    if (rate != 0) filter = {rate, source["filter_modes"].number()};
  }
  return filter;
}

}  // namespace

void add_filter(Draft& draft) {
  if (draft.advanced.empty()) return;
  const Entry sources = draft.advanced.front()["source_terms"];
  const auto filter = filter_of(draft, draft.advanced.front());
  if (std::ranges::any_of(draft.advanced,
                          [&](const Entry& field) { return filter_of(draft, field) != filter; })) {
    draft.needs.push_back({{"filter"},
                           "the fields differ in their hpfrt, but weft filters all alike",
                           "{rate=..., modes=...}"});
  } else if (filter.first != 0) {
    draft.set("filter.rate", value_of(filter.first), sources);
    draft.set("filter.modes", value_of(filter.second), sources);
  }
}

void add_forces(Draft& draft) {
  const Entry sources = draft.body["fluid"]["source_terms"];
  Formulas force;
  std::string drag;
  for (const Entry& source : sources.items()) {
    source.pass_over({"start_time", "end_time"});
    if (source["type"].text() == "hpfrt") {
      source.pass_over({"filter_weight", "filter_modes"});
      continue;
    }
    if (source["type"].text() == "brinkman") {
      add_term(drag, 1, while_active(brinkman_drag(draft, source), source));
      continue;
    }
    for (int axis = 0; const std::string& term : force_of(draft, source)) {
      if (!term.empty()) add_term(force[axis], 1, while_active(term, source));
      ++axis;
    }
  }
  if (force != Formulas{}) draft.set("fluid.force", draft.vector_of(force, sources), sources);
  if (!drag.empty()) draft.set("fluid.drag", expression_of(drag), sources);
}

}  // namespace weft::incompressible::neko
