#include "solvers/equations/on_grid/grid.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/axes.hpp"
#include "grids/blocks/block.hpp"

namespace weft::equations {
namespace {

using input::Value;

// Indices along an axis are ints, with room for halos and padding.
constexpr double most_along_an_axis = 2e9;
// Far beyond any memory, and yet a count of bytes fits 64 bits.
constexpr double most_points = 1e15;

void check_length(const Value& key, std::size_t length, int dimension) {
  if (std::cmp_equal(length, dimension)) return;
  key.refuse(fmt::format("its length is {}, but that of grid.min is {}", length, dimension),
             "give one entry for each axis");
}

void read_periodic(const Value& key, grids::Grid& grid) {
  for (const Value& item : key.items()) {
    const int axis = item.string().front() - 'x';
    if (axis >= grid.dimension) {
      item.refuse(fmt::format("a {}D grid has no axis {}", grid.dimension, item.string()),
                  "remove it");
    }
    grid.axes[axis].periodic = true;
  }
}

void check_points(const Value& key, const grids::Grid& grid, int axis) {
  const int points = grid.axes[axis].points;
  if (!grid.is_bounded(axis) || points >= grid.fewest_points()) return;
  key.refuse(fmt::format("the stencils of accuracy {} need {} points along {}, but there {} {}",
                         grid.accuracy, grid.fewest_points(), axis_names[axis],
                         points == 1 ? "is" : "are", points),
             fmt::format("give it more points{}, or make it periodic",
                         grid.accuracy > 2 ? ", lower grid.accuracy" : ""));
}

double spacing_of(const Value& table, const grids::Axis& axis, double max, char name) {
  if (max <= axis.min) {
    table["max"].refuse(
        fmt::format("along {}, the grid runs from {:g} to {:g}", name, axis.min, max),
        "make each entry of max greater than that of min");
  }
  const double spacing = (max - axis.min) / (axis.periodic ? axis.points : axis.points - 1);
  if (!std::isnormal(spacing * spacing) || axis.min + spacing == axis.min || max - spacing == max) {
    table["max"].refuse(
        fmt::format("along {}, a spacing of {:g} is beyond double precision", name, spacing),
        "move the origin nearer to the grid, or use another unit of length");
  }
  return spacing;
}

}  // namespace

input::Keys grid_keys() {
  using namespace input;
  return {
      {"grid.min", Type::reals, "The lowest corner, with 1 to 3 coordinates", required, {}, "m"},
      {"grid.max", Type::reals, "The highest corner", required, {}, "m"},
      {"grid.points", Type::integers,
       "Along each axis, with both ends, except that a periodic axis leaves out `max`", required,
       between(1, most_along_an_axis)},
      {"grid.periodic", Type::strings, "The axes that wrap round", no_default,
       one_of({"x", "y", "z"})},
      {"grid.accuracy", Type::integer, "Order of the central differences: 2, 4, 6 or 8", "2",
       between(2, 8)},
      {"grid.ranks", Type::integers,
       "Ranks along each axis; if left out, chosen to exchange little", no_default, at_least(1)},
      {"grid.fields_per_message", Type::integer,
       "Most components whose halos share a message; if left out, all", no_default, at_least(1)},
  };
}

grids::Grid read_grid(const Value& table) {
  const std::vector<double> min = table["min"].reals();
  const std::vector<double> max = table["max"].reals();
  const std::vector<int> points = table["points"].integers();
  if (min.empty() || min.size() > 3) {
    table["min"].refuse(fmt::format("a corner has 1 to 3 coordinates, not {}", min.size()),
                        "write [x], [x, y] or [x, y, z]");
  }
  grids::Grid grid{.dimension = static_cast<int>(min.size()),
                   .accuracy = table["accuracy"].integer()};
  check_length(table["max"], max.size(), grid.dimension);
  check_length(table["points"], points.size(), grid.dimension);
  if (grid.accuracy % 2 != 0) {
    table["accuracy"].refuse(fmt::format("no central difference has order {}", grid.accuracy),
                             "give 2, 4, 6 or 8");
  }
  read_periodic(table["periodic"], grid);

  double total = 1;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    grid.axes[axis].min = min[axis];
    grid.axes[axis].points = points[axis];
    check_points(table["points"], grid, axis);
    grid.axes[axis].spacing = spacing_of(table, grid.axes[axis], max[axis], axis_names[axis]);
    total *= points[axis];
  }
  if (total > most_points) {
    table["points"].refuse(fmt::format("{:g} points are more than any memory holds", total),
                           "use fewer points");
  }
  return grid;
}

std::optional<grids::Triple> read_ranks(const Value& key, const grids::Grid& grid, int ranks) {
  if (!key) return std::nullopt;
  const std::vector<int> given = key.integers();
  check_length(key, given.size(), grid.dimension);

  grids::Triple parts{1, 1, 1};
  std::ranges::copy(given, parts.begin());
  if (const double total = 1.0 * parts[0] * parts[1] * parts[2]; total != ranks) {
    key.refuse(fmt::format("this makes {:.0f} ranks, but the run has {}", total, ranks),
               "make their product the number of ranks, or remove the key to let weft choose");
  }
  for (int axis = 0; axis < grid.dimension; ++axis) {
    if (const int most = grids::most_parts(grid, axis); parts[axis] > most) {
      key.refuse(fmt::format("the {} points along {} cannot be shared among {} ranks",
                             grid.axes[axis].points, axis_names[axis], parts[axis]),
                 fmt::format("put at most {} there, or remove the key to let weft choose", most));
    }
  }
  return parts;
}

std::vector<int> faces_of(const grids::Grid& grid) {
  std::vector<int> faces;
  for (int face = 0; face < grids::faces; ++face) {
    if (grid.is_bounded(face / 2)) faces.push_back(face);
  }
  return faces;
}

}  // namespace weft::equations
