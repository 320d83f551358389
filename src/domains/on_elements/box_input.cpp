#include "domains/on_elements/box_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/axes.hpp"
#include "expression/host_function.hpp"

namespace weft {
namespace {

using expression::HostFunction;
using expression::Shape;
using input::Value;

bool uses_other_axis(const expression::Scalar& scalar, int axis) {
  if (scalar.operation() == expression::Operation::position) return scalar.axis() != axis;
  return scalar.depends_on().position &&
         std::ranges::any_of(scalar.arguments(),
                             [&](const auto& argument) { return uses_other_axis(argument, axis); });
}

double even_edge(const Box& box, int axis, std::int64_t i) {
  return std::lerp(box.min[axis], box.max[axis],
                   static_cast<double>(i) / static_cast<double>(box.elements[axis]));
}

}  // namespace

Box read_extent(const Value& table) {
  for (const char* key : {"min", "max", "elements"}) {
    if (table[key]) continue;
    table[key].refuse(
        "missing key",
        "give [mesh] a file, or a box: min = [0, 0], max = [1, 1], elements = [4, 4]");
  }
  const std::vector<double> min = table["min"].reals();
  const std::vector<double> max = table["max"].reals();
  const std::vector<int> elements = table["elements"].integers();
  if (min.size() != 2 && min.size() != 3) {
    table["min"].refuse(fmt::format("a corner has 2 or 3 coordinates, not {}", min.size()),
                        "write [x, y] for a 2D case or [x, y, z] for a 3D one");
  }
  for (const auto& [key, size] : {std::pair("max", max.size()), {"elements", elements.size()}}) {
    if (size == min.size()) continue;
    table[key].refuse(fmt::format("its length is {}, but that of mesh.min is {}", size, min.size()),
                      "give min, max and elements one entry for each axis");
  }

  Box box{.dimension = static_cast<int>(min.size())};
  for (int axis = 0; axis < box.dimension; ++axis) {
    if (max[axis] <= min[axis]) {
      table["max"].refuse(fmt::format("along {}, the box runs from {:g} to {:g}", axis_names[axis],
                                      min[axis], max[axis]),
                          "make each entry of max greater than that of min");
    }
    box.min[axis] = min[axis];
    box.max[axis] = max[axis];
    box.elements[axis] = elements[axis];
  }
  return box;
}

void add_depth(Box& box, const Value& extrusion) {
  if (box.dimension == 3) extrusion.refuse("the mesh is 3D already", "remove it, or use a 2D mesh");
  for (const char* key : {"length", "elements"}) {
    if (!extrusion[key])
      extrusion[key].refuse("missing key", "write extrude = { length = 1, elements = 4 }");
  }
  box.dimension = 3;
  box.min[2] = 0;
  box.max[2] = extrusion["length"].real();
  box.elements[2] = extrusion["elements"].integer();
}

void read_edges(Box& box, int axis, const Value& key) {
  if (!key) return;
  const char name = axis_names[axis];
  if (axis >= box.dimension) key.refuse("a 2D box has no z axis", "remove it");
  const auto formula = key.expression(Shape::scalar, {.position = true});
  if (uses_other_axis(formula.components[0], axis)) {
    key.refuse(fmt::format("the edges along {0} may depend only on {0}", name),
               "use mesh.map to bend the mesh");
  }
  box.edges[axis] = [axis, function = HostFunction(formula.components)](double coordinate) {
    Point point{};
    point[axis] = coordinate;
    function(point, 0, std::span(&coordinate, 1));
    return coordinate;
  };

  double previous = -std::numeric_limits<double>::infinity();
  for (std::int64_t i = 0; const double edge : edges_along(box, axis)) {
    const double even = even_edge(box, axis, i++);
    if (!std::isfinite(edge) || edge <= previous) {
      key.refuse(fmt::format("the edge at {} = {:g} moves to {:g}, {}", name, even, edge,
                             std::isfinite(edge)
                                 ? fmt::format("which is not beyond the last, at {:g}", previous)
                                 : "which is not finite"),
                 fmt::format("use an expression that increases with {} from min to max", name));
    }
    previous = edge;
  }
}

std::vector<double> edges_along(const Box& box, int axis) {
  std::vector<double> edges;
  for (std::int64_t i = 0; i <= box.elements[axis]; ++i) {
    const double even = even_edge(box, axis, i);
    edges.push_back(box.edges[axis] ? box.edges[axis](even) : even);
  }
  return edges;
}

}  // namespace weft
