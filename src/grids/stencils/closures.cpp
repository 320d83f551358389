#include "grids/stencils/closures.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "grids/stencils/differences.kernel.hpp"
#include "grids/stencils/summation_by_parts.hpp"

namespace weft::grids {
namespace {

using kernel::weights::alternating;

// Without the columns at the end that are all zero.
Rows table(int rows, int columns, const std::function<Precise(int, int)>& entry) {
  Rows result(rows);
  int used = 1;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      if (result[i].emplace_back(static_cast<double>(entry(i, j))) != 0)
        used = std::max(used, j + 1);
    }
  }
  for (std::vector<double>& row : result) row.resize(used);
  return result;
}

// Stencils that are moved in from the boundary.
Rows shifted(int derivative, int radius) {
  const int count = std::min(2 * radius, 4) + derivative;
  Rows rows;
  for (int row = 0; row < radius; ++row) {
    rows.push_back(row < 2 ? difference_weights(derivative, count, row)
                           : difference_weights(derivative, 5, 2));
    rows.back().insert(rows.back().begin(), std::max(0, row - 2), 0);
    rows.back().resize(radius == 4 ? 6 : count);
  }
  return rows;
}

// Upwinding's highest difference, as that of fluxes which are zero where they would not fit. At
// first order a boundary point would then be inconsistent, so it takes none.
Precise damping(int radius, int points, int row, int column) {
  if (radius == 1) return 0;
  const auto flux_after = [&](int point) {
    const int first = point + 1 - radius;
    const bool fits = first >= 0 && point + radius < points;
    return fits ? alternating(2 * radius - 1, column - first) : 0;
  };
  return kernel::weights::upwinding(radius, radius) * (flux_after(row - 1) - flux_after(row));
}

// Cells as long as the weights, laid end to end. Each row has how much longer one is below than a
// cell with its faces midway, its length, and how much longer it is above.
Rows cells_of(const SummationByParts& parts) {
  Rows cells;
  Precise below = 0;
  for (int i = 0; i < parts.rows; ++i) {
    Precise above = parts.weights[i] - (i == 0 ? 0.5 : 1) - below;
    if (std::abs(above) < 1e-12) above = 0;
    cells.push_back({static_cast<double>(below), static_cast<double>(parts.weights[i]),
                     static_cast<double>(above)});
    below = -above;
  }
  return cells;
}

}  // namespace

std::vector<double> difference_weights(int derivative, int count, double at) {
  std::vector<double> weights;
  for (int node = 0; node < count; ++node) {
    std::array<Precise, 3> series{1};  // Of the node's Lagrange polynomial, about `at`.
    for (int other = 0; other < count; ++other) {
      if (other == node) continue;
      for (int k = 2; k >= 0; --k)
        series[k] = (series[k] * (at - other) + (k > 0 ? series[k - 1] : 0)) / (node - other);
    }
    weights.push_back(static_cast<double>(series[derivative] * std::max(1, derivative)));
  }
  return weights;
}

std::vector<double> edge_weights(const Grid& grid, int axis) {
  const SummationByParts parts(grid.radius(axis), grid.axes[axis].points);
  return {parts.weights.begin(), parts.weights.begin() + parts.rows};
}

std::array<Rows, kernel::closure_kinds> closures_of(const Grid& grid, int axis, Purpose purpose) {
  const int radius = grid.radius(axis);
  const SummationByParts parts(radius, grid.axes[axis].points);
  const int n = static_cast<int>(parts.weights.size());
  const auto over_weights = [&](int rows, const std::function<Precise(int, int)>& entry) {
    return table(rows, n, [&](int i, int j) { return entry(i, j) / parts.weights[i]; });
  };
  const Rows first = over_weights(parts.rows, [&](int i, int j) { return parts.skew[i][j]; });
  const bool is_stepping = purpose == Purpose::stepping;
  const int half = kernel::weights::ripple_radius(radius);

  std::array<Rows, kernel::closure_kinds> closures;
  closures[kernel::of_first] = is_stepping ? first : shifted(1, radius);
  closures[kernel::of_second] = shifted(2, radius);
  closures[kernel::of_upwind] = is_stepping || radius == 1 ? first : shifted(1, radius);
  closures[kernel::of_damping] =
      over_weights(parts.rows, [&](int i, int j) { return damping(radius, n, i, j); });
  closures[kernel::of_diffusion] = over_weights(parts.rows, [&](int i, int j) {
    return i != j ? parts.links[i][j] : -std::reduce(parts.links[i].begin(), parts.links[i].end());
  });
  closures[kernel::of_face] = {difference_weights(1, parts.degree + 2, 0)};
  const std::vector<double> level = difference_weights(1, std::min(grid.accuracy, 4) + 1, 0);
  closures[kernel::of_axis] = over_weights(static_cast<int>(level.size()), [&](int i, int j) {
    return i == 0 || j > 0 ? 0 : -level[i] / level[0] * parts.weights[0];
  });
  closures[kernel::of_ripple] = Rows(half, {0});
  closures[kernel::of_ripple_adjoint] =
      over_weights(std::clamp(2 * half, parts.rows, (n + 1) / 2), [&](int i, int j) {
        return j >= half && j + half < n ? alternating(2 * half, i - j + half) : 0;
      });
  closures[kernel::of_integral] = cells_of(parts);
  return closures;
}

}  // namespace weft::grids
