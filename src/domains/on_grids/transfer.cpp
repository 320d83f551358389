#include "domains/on_grids/transfer.hpp"

#include <cmath>
#include <utility>

#include "grids/stencils/closures.hpp"

namespace weft {
namespace {

using grids::Axis;

constexpr double position_tolerance = 1e-6;  // Of a spacing.
constexpr int most_taps = 4;

bool wraps(const Axis& source, const Axis& target) {
  return target.periodic &&
         std::abs(source.points * source.spacing - target.points * target.spacing) <=
             position_tolerance * source.spacing;
}

}  // namespace

bool same_points(const Axis& a, const Axis& b) {
  return a.points == b.points && std::abs(a.min - b.min) <= position_tolerance * b.spacing &&
         std::abs(a.spacing - b.spacing) * (a.points - 1) <= position_tolerance * b.spacing;
}

bool covers(std::span<const Axis> source, const grids::Grid& grid) {
  return std::ranges::equal(
      source, std::span(grid.axes).first(grid.dimension), [](const Axis& from, const Axis& to) {
        const double slack = position_tolerance * from.spacing;
        return wraps(from, to) ||
               (to.min >= from.min - slack &&
                to.position(to.points - 1) <= from.position(from.points - 1) + slack);
      });
}

GridTransfer::GridTransfer(std::span<const Axis> source, const grids::Grid& grid,
                           std::span<const grids::Box> boxes, BoxValues deliver)
    : grid_(grid), deliver_(std::move(deliver)) {
  std::ranges::copy(source, source_.begin());
  for (const grids::Box& box : boxes) add_pieces(box);
}

GridTransfer::Taps GridTransfer::taps(int axis, int point) const {
  const Axis& from = source_[axis];
  const Axis& to = grid_.axes[axis];
  if (same_points(from, to)) return {point, {1}};
  const double at = (to.position(point) - from.min) / from.spacing;
  const int count = wraps(from, to) ? most_taps : std::min(most_taps, from.points);
  int first = static_cast<int>(std::floor(at)) - 1;
  if (!wraps(from, to)) first = std::clamp(first, 0, from.points - count);
  return {first, grids::difference_weights(0, count, at - first)};
}

void GridTransfer::add_pieces(const grids::Box& target) {
  struct Stretch {
    int start;
    int low;
    int high;
  };
  std::array<std::vector<Stretch>, 3> stretches;
  for (int axis = 0; axis < 3; ++axis) {
    const int points = source_[axis].points;
    const Taps last = taps(axis, target.high[axis] - 1);
    const int end = last.first + static_cast<int>(last.weights.size());
    for (int start = taps(axis, target.low[axis]).first; start < end;) {
      const int low = (start % points + points) % points;
      const int count = std::min(end - start, points - low);
      stretches[axis].push_back({start, low, low + count});
      start += count;
    }
  }
  for (const Stretch& z : stretches[2]) {
    for (const Stretch& y : stretches[1]) {
      for (const Stretch& x : stretches[0]) {
        needs_.push_back({{x.low, y.low, z.low}, {x.high, y.high, z.high}});
        pieces_.push_back({target, {x.start, y.start, z.start}});
      }
    }
  }
  pieces_.back().is_last = true;
}

void GridTransfer::take(std::span<const double> values) {
  const grids::Box& box = needs_[taken_];
  const Piece& piece = pieces_[taken_++];
  std::vector<double> from(values.begin(), values.end());
  Index inner = 1;  // Points along the axes that are done.
  for (int axis = 0; axis < 3; inner *= piece.target.size(axis++)) {
    const Index before = box.size(axis);
    const Index after = piece.target.size(axis);
    const Index outer = std::ssize(from) / (inner * before);
    std::vector<double> to(outer * after * inner);
    for (int point = 0; point < after; ++point) {
      const auto [first, weights] = taps(axis, piece.target.low[axis] + point);
      for (int tap = 0; tap < std::ssize(weights); ++tap) {
        const int layer = first + tap - piece.start[axis];
        for (Index k = 0; k < outer && layer >= 0 && layer < before; ++k) {
          for (Index i = 0; i < inner; ++i) {
            to[(k * after + point) * inner + i] +=
                weights[tap] * from[(k * before + layer) * inner + i];
          }
        }
      }
    }
    from = std::move(to);
  }
  sum_.resize(from.size());
  std::ranges::transform(sum_, from, sum_.begin(), std::plus());
  if (!piece.is_last) return;
  deliver_(piece.target, sum_);
  sum_.clear();
}

}  // namespace weft
