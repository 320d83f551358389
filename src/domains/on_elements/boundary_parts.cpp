#include "domains/on_elements/boundary_parts.hpp"

#include <fmt/format.h>

#include "base/spelling.hpp"
#include "expression/host_function.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/first_fault.hpp"
#include "mesh/geometry.hpp"
#include "systems/boundary_tables.hpp"

namespace weft {
namespace {

using namespace geometry;

// Of the largest radius.
constexpr double rounding_of_radius = 1e-9;
constexpr double least_share_of_radius = 1e-10;

void for_each_face(Mesh& mesh, const auto& visit) {
  const auto nodes = nodes_of_faces(mesh);
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) visit(element, face, nodes[face]);
  }
}

void require_radii(Mesh& mesh, const Place& place, const Communicator& ranks) {
  Bounds bounds = bounds_of(mesh.points);
  bounds.include_all_ranks(ranks);
  FirstFault fault;
  for (std::size_t point = 0; point < mesh.points.size(); ++point) {
    double& radius = mesh.points[point][1];
    if (std::abs(radius) < rounding_of_radius * bounds.max[1]) radius = 0;
    if (radius >= 0) continue;
    fault.note(mesh.elements[point / mesh.nodes_per_element()].id, [&] {
      return fmt::format("the mesh has a negative radius, at {}", describe(mesh.points[point], 2));
    });
  }
  fault.throw_if_any(place, "mesh only the half in which y, the radius, is not negative", ranks);
  mesh.least_radius = least_share_of_radius * bounds.max[1];
}

// The flux of the vector (0, y) through two sides cancels only if they are at the same radii.
void require_periods_along_axis(Mesh& mesh, const Place& place, const Communicator& ranks) {
  double radial = 0;
  for_each_face(mesh, [&](std::size_t element, int face, const std::vector<int>& nodes) {
    if (mesh.elements[element].periodic[face])
      radial += mean_of(mesh.points_of(element), nodes)[1] * outward_area(mesh, element, face)[1];
  });
  const double radius = mesh.least_radius / least_share_of_radius;
  if (mesh.is_turned() || std::abs(ranks.sum(radial)) > 1e-6 * radius * radius)
    throw InputError(place, "an axisymmetric mesh can be periodic only along its axis, x",
                     "join no other sides");
}

// The boundaries that a part may be cut from.
std::vector<bool> parents_of(const input::Value& table, const std::vector<std::string>& names,
                             const std::vector<std::string>& axes) {
  const input::Value parent = own_key(table, "part_of");
  if (table.name() == "default" || std::ranges::count(names, table.name()) > 0) {
    table["where"].refuse(fmt::format("a part cannot have the name '{}'", table.name()),
                          "give it a table of its own, with a new name, `where` and `part_of`");
  }
  if (parent && std::ranges::count(names, parent.string()) == 0)
    parent.refuse(fmt::format("the mesh has no boundary '{}'", parent.string()),
                  suggest_name(parent.string(), names));
  std::vector<bool> is_parent;
  is_parent.reserve(names.size());
  for (const std::string& name : names)
    is_parent.push_back(std::ranges::count(axes, name) == 0 &&
                        (!parent || name == parent.string()));
  return is_parent;
}

// Returns a warning, or "". `whole` is the mesh before any part was cut from it.
std::string cut_out(Mesh& mesh, const input::Value& table, const Mesh& whole,
                    const std::vector<bool>& is_parent, const Communicator& ranks) {
  const input::Value where = own_key(table, "where");
  const expression::HostFunction condition(
      where.expression(expression::Shape::scalar, {.position = true}).components);
  const auto holds = [&](const Point& point) {
    double value = 0;
    condition(point, 0, {&value, 1});
    return std::abs(value) > 0;
  };
  const int part = find_or_add(mesh.boundary_names, table.name());
  bool is_empty = true;
  FirstFault overlap;
  FirstFault crossing;
  for_each_face(mesh, [&](std::size_t element, int face, const std::vector<int>& nodes) {
    const int parent = whole.elements[element].boundaries[face];
    if (parent == no_boundary || !is_parent[parent]) return;
    const Point middle = middles_of(mesh, element)[1 + face];
    const auto place = [&] { return describe(middle, mesh.dimension); };
    const auto differs = [&](int node) {
      return holds(0.98 * mesh.points_of(element)[node] + 0.02 * middle) != holds(middle);
    };
    if (std::ranges::any_of(nodes, differs)) crossing.note(mesh.elements[element].id, place);
    if (!holds(middle)) return;
    is_empty = false;
    const int earlier = std::exchange(mesh.elements[element].boundaries[face], part);
    if (earlier == parent) return;
    overlap.note(mesh.elements[element].id, [&] {
      return fmt::format("the face at {} is in '{}' too", place(), mesh.boundary_names[earlier]);
    });
  });
  overlap.throw_if_any(where.place(), "let each face meet only one `where`", ranks);
  if (!ranks.any(!is_empty)) {
    where.refuse(
        fmt::format("'{}' is empty: the centre of no boundary's face meets this", table.name()),
        "check it against the mesh's extent, and put edges of elements where the part ends");
  }
  const std::string crossed = crossing.problem(ranks);
  if (crossed.empty()) return "";
  return fmt::format(
      "warning: the edge of '{}' crosses a face near {}; it takes the whole faces whose "
      "centres meet its `where`",
      table.name(), crossed);
}

}  // namespace

std::vector<std::string> revolve(Mesh& mesh, const Place& place, const Communicator& ranks) {
  if (mesh.dimension != 2)
    throw InputError(place, "an axisymmetric mesh is 2D, but this one is 3D",
                     "remove it, or mesh a section");
  require_radii(mesh, place, ranks);
  require_periods_along_axis(mesh, place, ranks);

  std::vector<int*> on_axis;
  std::vector<std::int64_t> off_axis(mesh.boundary_names.size());
  for_each_face(mesh, [&](std::size_t element, int face, const std::vector<int>& nodes) {
    int& boundary = mesh.elements[element].boundaries[face];
    if (boundary == no_boundary) return;
    mean_of(mesh.points_of(element), nodes)[1] == 0 ? on_axis.push_back(&boundary)
                                                    : void(++off_axis[boundary]);
  });
  ranks.reduce(off_axis, Combine::sum);
  // A boundary that leaves the axis gives up its faces there.
  std::string name = "axis";
  while (std::ranges::count(mesh.boundary_names, name) > 0) name += "_";
  std::vector axes{name};
  for (std::size_t i = 0; i < off_axis.size(); ++i) {
    if (off_axis[i] == 0) axes.push_back(mesh.boundary_names[i]);
  }
  const int axis = find_or_add(mesh.boundary_names, name);
  for (int* boundary : on_axis) *boundary = off_axis[*boundary] > 0 ? axis : *boundary;
  drop_unused_boundaries(mesh, ranks);
  return axes;
}

std::vector<std::string> cut_out_parts(Mesh& mesh, const input::Value& tables,
                                       const std::vector<std::string>& axes,
                                       const Communicator& ranks) {
  std::vector<std::string> warnings;
  std::optional<Mesh> whole;
  for (const input::Value& table : tables.entries()) {
    if (own_key(table, "part_of") && !own_key(table, "where"))
      table["where"].refuse("missing key", "say which part it is, as in where = \"x < 1\"");
    if (!own_key(table, "where")) continue;
    if (!whole) whole = {.boundary_names = mesh.boundary_names, .elements = mesh.elements};
    const std::string warning =
        cut_out(mesh, table, *whole, parents_of(table, whole->boundary_names, axes), ranks);
    if (!warning.empty()) warnings.push_back(warning);
  }
  if (whole) drop_unused_boundaries(mesh, ranks);
  return warnings;
}

}  // namespace weft
