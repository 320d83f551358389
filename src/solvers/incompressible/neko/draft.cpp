#include "solvers/incompressible/neko/draft.hpp"

#include <fmt/format.h>

namespace weft::incompressible::neko {

using input::Node;

std::string Draft::formula_of_field(const Entry& name) const {
  const bool is_flat = dimension == 2;
  std::map<std::string, std::string> known{{"u", "u.x"},
                                           {"v", "u.y"},
                                           {"w", is_flat ? "0" : "u.z"},
                                           {"p", "p"},
                                           {"lambda2", "lambda2(u)"},
                                           {"omega_x", is_flat ? "0" : "curl(u).x"},
                                           {"omega_y", is_flat ? "0" : "curl(u).y"},
                                           {"omega_z", is_flat ? "curl(u)" : "curl(u).z"}};
  for (const std::string& scalar : scalars) known[scalar] = scalar;
  if (!eddy_viscosity.empty()) known[eddy_viscosity] = "nu_t";
  if (known.contains(name.text())) return known.at(name.text());
  name.refuse_feature(fmt::format("the field '{}'", name.text()),
                      "remove it, and give its expression in weft's own keys with --set");
}

void Draft::ask_for_fortran(Need need) {
  const bool is_on_boundary = need.keys.front().starts_with("boundary.");
  (is_on_boundary ? has_fortran_on_boundaries : has_fortran_inside) = true;
  needs.push_back(std::move(need));
}

void start_from_field_file(Draft& draft, const Entry& start) {
  start.pass_over({"tolerance", "interpolation"});
  const auto set_once = [&](const char* key, const Entry& file) {
    if (const Node* other = find(draft.tree, key); other != nullptr && other->string != file.text())
      file.refuse_feature("initial values from two files", "name the same one for all fields");
    draft.set(key, value_of(file.text()), file);
  };
  set_once("initial.from", start["file_name"]);
  const Entry coordinates = start["mesh_file_name"];
  if (start["interpolate"].flag_or(false) && coordinates.text_or("none") != "none")
    set_once("initial.coordinates_from", coordinates);
}

void reject_stabilisation(const Entry& field) {
  for (const auto& [key, feature] :
       {std::pair("gradient_jump_penalty", "the gradient jump penalty"),
        {"svv", "spectral vanishing viscosity"}}) {
    const Entry method = field[key];
    if (method && method["enabled"].flag_or(key == std::string_view("svv")))
      method.refuse_feature(feature, "remove it, and stabilise with --set filter.rate=...");
    method.pass_over_the_rest();
  }
}

// The flow along x varies with z, that along y with x, and that along z with y.
Formulas blasius_profile(const Entry& parameters) {
  const std::map<std::string, const char*> shapes{{"linear", "{0}"},
                                                  {"quadratic", "2 * {0} - {0}^2"},
                                                  {"cubic", "(3 * {0} - {0}^3) / 2"},
                                                  {"quartic", "2 * {0} - 2 * {0}^3 + {0}^4"},
                                                  {"sin", "sin(pi / 2 * {0})"}};
  const Entry name = parameters["approximation"];
  if (!shapes.contains(name.text())) {
    name.refuse_feature(fmt::format("the Blasius approximation '{}'", name.text()),
                        "use linear, quadratic, cubic, quartic or sin");
  }
  const Triple stream = parameters["freestream_velocity"].triple();
  Formulas profile;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string height =
        fmt::format("min({} / {}, 1)", "zxy"[axis], parameters["delta"].number());
    const std::string shape = fmt::format(fmt::runtime(shapes.at(name.text())), height);
    add_term(profile[axis], stream[axis], stream[axis] == 1 ? shape : "(" + shape + ")");
  }
  return profile;
}

std::string while_active(const std::string& term, const Entry& source) {
  const Entry start = source["start_time"];
  const Entry end = source["end_time"];
  if (term.empty() || (!start && !end)) return term;
  return fmt::format("if({} <= t{}, {}, 0)", start.number_or(0),
                     end ? fmt::format(" <= {}", end.number()) : "", term);
}

}  // namespace weft::incompressible::neko
