#include "elements/solvers/coarse_problem.hpp"

#include "mesh/geometry.hpp"

namespace weft {
namespace {

using Slope = kernel::Array<double, 3>;

// Of each corner's basis function, at each of the space's nodes.
std::vector<std::array<Slope, 8>> corner_slopes(const Space& space) {
  std::vector<std::array<Slope, 8>> slopes(space.mesh().nodes_per_element());
  for (int node = 0; node < std::ssize(slopes); ++node) {
    const auto index = geometry::indices_of_node(node, space.mesh().order);
    for (int corner = 0; corner < 1 << space.dimension(); ++corner) {
      for (int a = 0; a < space.dimension(); ++a) {
        double slope = 1;
        for (int b = 0; b < space.dimension(); ++b) {
          const double side = (corner >> b & 1) != 0 ? 1 : -1;
          slope *= (a == b ? side : 1 + side * space.maps().rule().nodes[index[b]]) / 2;
        }
        slopes[node][corner][a] = slope;
      }
    }
  }
  return slopes;
}

}  // namespace

CoarseProblem corner_laplacian(const Space& corners, const Space& finer,
                               const std::vector<int>& fixed) {
  CoarseProblem problem{.total = corners.total_nodes(),
                        .numbers = corners.global_numbers(),
                        .singular = !corners.engine().ranks.any(!fixed.empty())};
  std::vector<bool> is_fixed(corners.nodes());
  for (const int node : fixed) is_fixed[node] = true;

  const int count = 1 << corners.dimension();
  const auto slopes = corner_slopes(finer);
  for (Index element = 0; element < corners.elements(); ++element) {
    const auto metrics = finer.maps().metrics(element);
    const int* nodes = &corners.node_of_point()[element * count];
    for (int i = 0; i < count; ++i) {
      std::array<double, 8> row{};
      for (std::size_t q = 0; q < metrics.size(); ++q) {
        const Slope flux = metrics[q].flux(finer.maps().weights()[q], slopes[q][i]);
        for (int j = 0; j < count; ++j) {
          for (int a = 0; a < 3; ++a) row[j] += flux[a] * slopes[q][j][a];
        }
      }
      for (int j = 0; j < count; ++j) {
        if (is_fixed[nodes[i]] || is_fixed[nodes[j]]) continue;
        problem.entries.push_back({problem.numbers[nodes[i]], problem.numbers[nodes[j]], row[j]});
      }
    }
  }
  return problem;
}

}  // namespace weft
