#include "solvers/incompressible/neko/draft.hpp"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "base/text.hpp"

namespace weft::incompressible::neko {

using input::Kind;
using input::Node;

namespace {

void place_at(Node& node, const Place& place) {
  node.place = place;
  for (Node& child : node.children) place_at(child, place);
}

std::string inside(const Entry& zone, int dimension) {
  const std::string shape = zone["geometry"].text();
  if (shape == "box") {
    std::vector<std::string> limits;
    for (const char axis : std::string_view("xyz").substr(0, dimension)) {
      const Triple bounds = zone[fmt::format("{}_bounds", axis)].triple();
      limits.push_back(fmt::format("{} <= {} <= {}", bounds[0], axis, bounds[1]));
    }
    zone.pass_over({"z_bounds"});
    return fmt::format("{}", fmt::join(limits, " and "));
  }
  const auto offset = [&](const Triple& point) {
    Formulas parts{"x", "y", "z"};
    for (int axis = 0; axis < 3; ++axis) add_term(parts[axis], -point[axis]);
    return fmt::format("[{}]", fmt::join(std::span(parts).first(dimension), ", "));
  };
  if (shape == "sphere" && dimension == 3)
    return fmt::format("norm({}) <= {}", offset(zone["center"].triple()), zone["radius"].number());
  if (shape != "cylinder") {
    zone["geometry"].refuse_feature(fmt::format("the point zone '{}' in {}D", shape, dimension),
                                    "use a box or a cylinder, or in 3D a sphere");
  }
  const Triple start = zone["start"].triple();
  const Triple end = zone["end"].triple();
  const Triple along{end[0] - start[0], end[1] - start[1], end[2] - start[2]};
  if (dimension == 2) {
    if (along[0] != 0 || along[1] != 0)
      zone["end"].refuse("the mesh is 2D", "lay the cylinder along z");
    return fmt::format("norm({}) <= {}", offset(start), zone["radius"].number());
  }
  const double length = std::hypot(along[0], along[1], along[2]);
  return fmt::format("0 <= dot({0}, [{1}]) <= {2} and norm(cross({0}, [{1}])) <= {3}",
                     offset(start), fmt::join(along, ", "), length * length,
                     zone["radius"].number() * length);
}

}  // namespace

Node value_of(double number) {
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e9;
  return {.kind = is_whole ? Kind::integer : Kind::real,
          .integer = is_whole ? std::llround(number) : 0,
          .real = number};
}

Node value_of(const std::string& text) { return {.kind = Kind::string, .string = text}; }

Node flag_of(bool flag) { return {.kind = Kind::boolean, .boolean = flag}; }

Node list_of(std::vector<Node> items) { return {.kind = Kind::list, .children = std::move(items)}; }

Node expression_of(const std::string& formula) {
  const std::optional<double> number = formula.empty() ? 0 : number_in(formula);
  return number && std::isfinite(*number) ? value_of(*number) : value_of(formula);
}

void add_term(std::string& sum, double factor, const std::string& term) {
  if (factor == 0) return;
  sum += sum.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
  if (term.empty() || std::abs(factor) != 1)
    sum += fmt::format("{}{}", std::abs(factor), term.empty() ? "" : " * ");
  sum += term;
}

const Node* find(const Node& root, const std::string& key) {
  const Node* node = &root;
  for (const std::string& name : input::split_key(key)) {
    node = node != nullptr ? node->find(name) : nullptr;
  }
  return node;
}

void Draft::set(const std::string& key, Node value, const Entry& source, const std::string& name) {
  std::vector<std::string> path = input::split_key(key);
  if (!name.empty()) path.push_back(name);
  Node* node = &tree;
  for (const std::string& part : path) {
    const Place place{source.place().file, source.place().line, node->place_of(part).key};
    Node* entry = node->find(part);
    node =
        entry != nullptr ? entry : &node->children.emplace_back(Node{.name = part, .place = place});
  }
  place_at(value, {source.place().file, source.place().line, node->place.key});
  value.name = path.back();
  *node = std::move(value);
}

Node Draft::vector_of(const Formulas& formulas, const Entry& source) const {
  if (dimension == 2 && !formulas[2].empty())
    source.refuse_feature("a component along z on a 2D mesh", "extrude the mesh, or make it zero");
  std::vector<Node> items;
  for (const std::string& formula : std::span(formulas).first(dimension)) {
    items.push_back(expression_of(formula));
  }
  return list_of(std::move(items));
}

Node Draft::vector_of(const Triple& numbers, const Entry& source) const {
  Formulas formulas;
  for (int axis = 0; axis < 3; ++axis) add_term(formulas[axis], numbers[axis]);
  return vector_of(formulas, source);
}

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

void Draft::warn(const Entry& source, const std::string& text) {
  warnings.push_back(prefix_for(source.place()) + text);
}

std::string zone_formula(const Draft& draft, const Entry& name) {
  for (const Entry& zone : draft.body["point_zones"].items()) {
    if (zone["name"].text() != name.text()) continue;
    return fmt::format("{}({})", zone["invert"].flag_or(false) ? "not " : "",
                       inside(zone, draft.dimension));
  }
  name.refuse(fmt::format("there is no point zone '{}'", name.text()),
              "add it to case.point_zones");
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
