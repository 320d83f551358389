#include "grids/blocks/block.hpp"

#include <functional>
#include <tuple>
#include <utility>

namespace weft::grids {
namespace {

constexpr int line_length = kernel::line_points;
constexpr Index slab_points = 1 << 17;
// Rows this far apart fall into the same one or two sets of the cache.
constexpr Index clashing_stride = 256;
// Of exchanging a point of a face across each axis. Across x, each brings a whole cache line along.
constexpr std::array face_cost{4.0, 1.1, 1.0};

int lines_of(int points) { return (points + line_length - 1) / line_length; }

std::vector<int> cut_axis(const Grid& grid, int axis, int parts) {
  const int points = grid.axes[axis].points;
  const int edge = grid.is_bounded(axis) ? grid.edge_width() : 1;
  // Sweeps take whole lines, so a cut within one would have both sides compute it.
  const int grain = axis == 0 && points / parts >= 8 * line_length ? line_length : 1;
  const Index grains = (points + grain - 1) / grain;
  std::vector<int> cuts{0};
  for (int part = 1; part < parts; ++part) {
    const auto even = static_cast<int>(grains * part / parts) * grain;
    cuts.push_back(std::clamp(even, edge + part - 1, points - edge - (parts - 1 - part)));
  }
  cuts.push_back(points);
  return cuts;
}

double exchange_cost(const Grid& grid, const Triple& parts) {
  double cost = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (parts[axis] == 1) continue;
    const int cuts = grid.axes[axis].periodic ? parts[axis] : parts[axis] - 1;
    cost += face_cost[axis] * cuts / grid.axes[axis].points;
  }
  return cost;
}

int largest_part(const std::vector<int>& cuts) {
  int largest = 0;
  for (std::size_t i = 1; i < cuts.size(); ++i) largest = std::max(largest, cuts[i] - cuts[i - 1]);
  return largest;
}

// Calls work(place, stretch, rows, done) for the rows of a box, some of one plane at a time. They
// lie within `stretch` values from `place`, and `done` points of the box come before them. A GPU
// would take far longer over a copy for each row.
void in_stretches(const Block& block, const Box& box,
                  const std::function<void(Index, Index, int, Index)>& work) {
  if (box.is_empty()) return;
  const auto most_rows = static_cast<int>(std::max<Index>(slab_points / block.stride(1), 1));
  Index done = 0;
  for (int k = box.low[2]; k < box.high[2]; ++k) {
    for (int j = box.low[1]; j < box.high[1]; j += most_rows) {
      const int rows = std::min(most_rows, box.high[1] - j);
      work(block.place(box.low[0], j, k), (rows - 1) * block.stride(1) + box.size(0), rows, done);
      done += Index{rows} * box.size(0);
    }
  }
}

}  // namespace

Box Decomposition::box_of(int rank) const {
  Box box{};
  if (rank >= parts(0) * parts(1) * parts(2)) return box;
  for (int axis = 0; axis < 3; ++axis) {
    box.low[axis] = cuts[axis][rank % parts(axis)];
    box.high[axis] = cuts[axis][rank % parts(axis) + 1];
    rank /= parts(axis);
  }
  return box;
}

int most_parts(const Grid& grid, int axis) {
  const int points = grid.axes[axis].points;
  if (!grid.is_bounded(axis)) return points;
  const int inner = points - 2 * grid.edge_width();
  return inner < 0 ? 1 : inner + 2;
}

Decomposition decompose(const Grid& grid, Triple parts) {
  return {{cut_axis(grid, 0, parts[0]), cut_axis(grid, 1, parts[1]), cut_axis(grid, 2, parts[2])}};
}

Decomposition decompose(const Grid& grid, int ranks) {
  Triple best{1, 1, 1};
  std::pair least{ranks, 0.0};  // Idle ranks, and then the cost.
  for (int x = 1; x <= std::min(most_parts(grid, 0), ranks); ++x) {
    for (int y = 1; y <= std::min(most_parts(grid, 1), ranks / x); ++y) {
      const Triple parts{x, y, std::min(most_parts(grid, 2), ranks / (x * y))};
      const std::pair waste{ranks - x * y * parts[2], exchange_cost(grid, parts)};
      if (waste < least) std::tie(least, best) = std::pair(waste, parts);
    }
  }
  return decompose(grid, best);
}

Block::Block(const Grid& grid, Decomposition decomposition, int rank)
    : grid_(grid), decomposition_(std::move(decomposition)) {
  const Box in_grid = decomposition_.box_of(rank);
  Triple halo{};
  for (int axis = 0; axis < 3; ++axis) {
    first_[axis] = in_grid.low[axis];
    box_.high[axis] = in_grid.size(axis);
    halo[axis] = has_halos(axis) ? grid.longest_reach() : 0;
  }

  // One line between two rows holds the high halo of the first and the low halo of the second.
  Index row =
      Index{line_length} * (lines_of(largest_part(decomposition_.cuts[0])) + lines_of(halo[0]));
  if (row % clashing_stride == 0) row += line_length;
  Index plane = row * (largest_part(decomposition_.cuts[1]) + 2 * halo[1]);
  if (plane % clashing_stride == 0) plane += line_length;
  strides_ = {1, row, plane};

  constexpr Index margin = 2 * line_length;
  origin_ = margin + Index{line_length} * lines_of(halo[0]) + halo[1] * row + halo[2] * plane;
  length_ = place(0, std::max(size(1), 1) + halo[1], std::max(size(2), 1) + halo[2] - 1) + margin;
}

bool Block::is_boundary(int face) const {
  const int axis = face / 2;
  if (!grid_.is_bounded(axis) || box_.is_empty()) return false;
  return face % 2 == 0 ? first_[axis] == 0 : first_[axis] + size(axis) == grid_.axes[axis].points;
}

std::vector<std::array<double, 3>> Block::positions(const Box& box) const {
  const auto along = [&](int axis, int i) { return grid_.axes[axis].position(first_[axis] + i); };
  std::vector<std::array<double, 3>> points;
  points.reserve(box.count());
  for (int k = box.low[2]; k < box.high[2]; ++k) {
    for (int j = box.low[1]; j < box.high[1]; ++j) {
      for (int i = box.low[0]; i < box.high[0]; ++i)
        points.push_back({along(0, i), along(1, j), along(2, k)});
    }
  }
  return points;
}

void Block::download(const Array& array, const Box& box, std::span<double> values) const {
  std::vector<double> stretch;
  in_stretches(*this, box, [&](Index from, Index length, int rows, Index done) {
    stretch.resize(length);
    array.download(stretch, from);
    for (Index row = 0; row < rows; ++row) {
      std::copy_n(&stretch[row * strides_[1]], box.size(0), &values[done + row * box.size(0)]);
    }
  });
}

void Block::upload(Array& array, const Box& box, std::span<const double> values) const {
  std::vector<double> stretch;
  in_stretches(*this, box, [&](Index to, Index length, int rows, Index done) {
    stretch.resize(length);
    if (rows > 1) array.download(stretch, to);  // What lies between the rows must stay.
    for (Index row = 0; row < rows; ++row) {
      std::copy_n(&values[done + row * box.size(0)], box.size(0), &stretch[row * strides_[1]]);
    }
    array.upload(stretch, to);
  });
}

std::vector<Box> Block::slabs() const {
  if (box_.is_empty()) return {};
  Triple step{};
  Index room = slab_points;
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = static_cast<int>(std::clamp<Index>(room, 1, size(axis)));
    room /= size(axis);
  }
  std::vector<Box> boxes;
  for (int k = 0; k < size(2); k += step[2]) {
    for (int j = 0; j < size(1); j += step[1]) {
      for (int i = 0; i < size(0); i += step[0]) {
        boxes.push_back({{i, j, k},
                         {std::min(i + step[0], size(0)), std::min(j + step[1], size(1)),
                          std::min(k + step[2], size(2))}});
      }
    }
  }
  return boxes;
}

}  // namespace weft::grids
