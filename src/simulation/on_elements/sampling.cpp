#include "simulation/on_elements/sampling.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace weft {
namespace {

OwnPoints points_of(const Mesh& mesh) {
  OwnPoints points{.positions = mesh.points};
  const int size = mesh.nodes_per_element();
  for (const MeshElement& element : mesh.elements) {
    for (int node = 0; node < size; ++node) points.numbers.push_back(element.id * size + node);
  }
  return points;
}

// Over each node's points, on all ranks.
std::vector<double> greatest_by_node(const Space& space, const std::vector<double>& values,
                                     double sign) {
  std::vector<double> greatest(space.nodes(), -std::numeric_limits<double>::infinity());
  for (auto value = values.begin(); const int node : space.node_of_point())
    greatest[node] = std::max(greatest[node], sign * *value++);
  space.merge(greatest, Merge::max);
  return greatest;
}

}  // namespace

Sampling element_sampling(const Space& space, ElementEvaluator& evaluator) {
  return {.own_points = [&] { return points_of(space.mesh()); },
          .prepare_values =
              [&](const expression::Expression& value) {
                return evaluator.prepare_output(value.components);
              },
          .prepare_picture = [&](const NamedField& scalar) -> Sampling::Painter {
            return [&space, name = scalar.name,
                    values = evaluator.prepare_output(scalar.value.components)](const Shot& shot) {
              write_picture(shot, space.mesh(), values(shot.time).front(), name,
                            space.engine().ranks);
            };
          }};
}

// Unlike a mean, that keeps the bits of values that agree, and does not depend on the ranks.
void assign_points(const Space& space, Field& field, const OwnValues& values) {
  const Layout layout = field.layout();
  std::vector<double> by_node(layout.size());
  for (int c = 0; c < layout.components; ++c) {
    const std::vector<double> high = greatest_by_node(space, values[c], 1);
    const std::vector<double> minus_low = greatest_by_node(space, values[c], -1);
    for (Index node = 0; node < space.nodes(); ++node)
      by_node[c * layout.stride() + node] = std::midpoint(-minus_low[node], high[node]);
  }
  field.upload(by_node);
}

}  // namespace weft
