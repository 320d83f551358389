#include "grids/sweeps/tiling.hpp"

#include <algorithm>

namespace weft::grids {
namespace {

// Where a cut is in each pass.
using Cut = std::vector<int>;

// Below this, a box does not repay sharing among threads.
constexpr Index fewest_shared_points = 8192;

// One axis of a block. It may be cut at a line of x or between columns, and not among the points
// next to a boundary.
class Line {
 public:
  Line(const Block& block, int axis, std::span<const Triple> reach)
      : size(block.size(axis)),
        alignment_(axis == 0 ? kernel::line_points
                             : (axis + 1 == block.grid().dimension ? block.grid().column() : 1)),
        first_(block.is_boundary(2 * axis) ? block.grid().edge_width() : 0),
        last_(size - (block.is_boundary(2 * axis + 1) ? block.grid().edge_width() : 0)) {
    for (std::size_t pass = 1; pass < reach.size(); ++pass)
      skews_.push_back(larger(reach[pass - 1], reach[pass])[axis]);
  }

  // The nearest place for a cut, at or below, and at or above.
  [[nodiscard]] int below(int index) const {
    if (index >= size) return size;
    index = std::min(index, last_) / alignment_ * alignment_;
    return index < first_ || index < 0 ? 0 : index;
  }
  [[nodiscard]] int above(int index) const {
    if (index <= 0) return 0;
    index = (std::max(index, first_) + alignment_ - 1) / alignment_ * alignment_;
    return index > last_ ? size : index;
  }

  [[nodiscard]] Cut fixed(int index) const { return Cut(skews_.size() + 1, index); }
  [[nodiscard]] Cut falling_from(int index) const {
    Cut cut{index};
    for (const int skew : skews_) cut.push_back(below(cut.back() - skew));
    return cut;
  }
  [[nodiscard]] Cut rising_from(int index) const {
    Cut cut{index};
    for (const int skew : skews_) cut.push_back(above(cut.back() + skew));
    return cut;
  }
  // These end at the given index.
  [[nodiscard]] Cut falling_to(int index) const {
    Cut cut = fixed(above(index));
    for (std::size_t k = skews_.size(); k > 0; --k) cut[k - 1] = above(cut[k] + skews_[k - 1]);
    return cut;
  }
  [[nodiscard]] Cut rising_to(int index) const {
    Cut cut = fixed(below(index));
    for (std::size_t k = skews_.size(); k > 0; --k) cut[k - 1] = below(cut[k] - skews_[k - 1]);
    return cut;
  }

  int size;

 private:
  int alignment_;
  int first_;
  int last_;
  std::vector<int> skews_;
};

struct Strip {
  Cut low;
  Cut high;
  bool is_wedge = false;
};

// What the frame leaves of an axis, as trapezoids and wedges. There are none if they would be too
// narrow.
std::vector<Strip> strips_of(const Line& line, const Strip& inner, std::array<bool, 2> is_framed,
                             int trapezoids) {
  std::vector<Strip> strips;
  const int first = inner.low.front();
  const int last = inner.high.front();
  Cut before = inner.low;
  for (int part = 0; part < trapezoids; ++part) {
    const auto start_of = [&](int k) {
      return k == 0 ? first
             : k == trapezoids
                 ? last
                 : line.below(first + static_cast<int>(Index{last - first} * k / trapezoids));
    };
    const Strip trapezoid{part == 0 && !is_framed[0] ? inner.low : line.rising_from(start_of(part)),
                          part + 1 == trapezoids && !is_framed[1]
                              ? inner.high
                              : line.falling_from(start_of(part + 1))};
    if (trapezoid.low.back() >= trapezoid.high.back()) return {};
    if (before != trapezoid.low) strips.push_back({before, trapezoid.low, true});
    strips.push_back(trapezoid);
    before = trapezoid.high;
  }
  if (before != inner.high) strips.push_back({before, inner.high, true});
  return strips;
}

class Tiler {
 public:
  Tiler(const Block& block, const TilingRequest& request)
      : block_(block), request_(request), passes_(static_cast<int>(request.reach.size())) {
    int wanted = request.trapezoids;
    for (int axis = 0; axis < 3; ++axis) lines_.emplace_back(block, axis, request.reach);
    for (int axis = 2; axis >= 0; --axis) {
      const Line& line = lines_[axis];
      const int halo = request.halo[axis];
      const std::array is_framed{halo > 0 && !block.is_boundary(2 * axis),
                                 halo > 0 && !block.is_boundary(2 * axis + 1)};
      inner_[axis] = {is_framed[0] ? line.falling_to(halo) : line.fixed(0),
                      is_framed[1] ? line.rising_to(line.size - halo) : line.fixed(line.size)};
      int count = may_cut(axis) ? std::min(wanted, line.size) : std::min(wanted, 1);
      while (count > 0 && (strips_[axis] = strips_of(line, inner_[axis], is_framed, count)).empty())
        --count;
      has_pieces_ = has_pieces_ && count > 0;
      wanted = count > 0 ? (wanted + count - 1) / count : 0;
    }
  }

  [[nodiscard]] Boxes frame(int pass) const {
    Boxes boxes;
    Box rest = block_.box();
    for (int axis = 2; axis >= 0 && has_pieces_; --axis) {
      Box low = rest;
      Box high = rest;
      low.high[axis] = rest.low[axis] = inner_[axis].low[pass];
      high.low[axis] = rest.high[axis] = inner_[axis].high[pass];
      share_out(low, boxes);
      share_out(high, boxes);
    }
    if (!has_pieces_) share_out(rest, boxes);
    return boxes;
  }

  [[nodiscard]] std::vector<Piece> pieces() const {
    std::vector<Piece> pieces;
    for (const Strip& z : strips_[2]) {
      for (const Strip& y : strips_[1]) {
        for (const Strip& x : strips_[0]) pieces.push_back(piece_of({&x, &y, &z}));
      }
    }
    std::ranges::stable_sort(pieces, {}, &Piece::wedges);
    return pieces;
  }

 private:
  [[nodiscard]] bool may_cut(int axis) const {
    return axis < block_.grid().dimension && (axis > 0 || block_.grid().dimension < 3);
  }

  void share_out(const Box& box, Boxes& boxes) const {
    int axis = block_.grid().dimension - 1;
    if (axis > 0 && may_cut(axis - 1) && box.size(axis) < 2 * request_.threads) --axis;
    const Index parts = std::clamp<Index>(box.count() / fewest_shared_points, 1, request_.threads);
    Box part = box;
    for (Index k = 1; k <= parts; ++k) {
      const int end = box.low[axis] + static_cast<int>(box.size(axis) * k / parts);
      part.high[axis] = std::max(part.low[axis], lines_[axis].below(end));
      if (!part.is_empty()) boxes.push_back(part);
      part.low[axis] = part.high[axis];
    }
  }

  [[nodiscard]] Piece piece_of(const std::array<const Strip*, 3>& strips) const {
    Piece piece{Boxes(passes_)};
    for (int axis = 0; axis < 3; ++axis) {
      const auto& [low, high, is_wedge] = *strips[axis];
      for (int pass = 0; pass < passes_; ++pass) {
        piece.boxes[pass].low[axis] = low[pass];
        piece.boxes[pass].high[axis] = high[pass];
      }
      piece.wedges += is_wedge ? 1 : 0;
      const int width = may_cut(axis) ? std::min(request_.tile[axis], lines_[axis].size) : 0;
      for (int index = low.front();
           width > 0 && (index = lines_[axis].above(index + width)) < high.front();) {
        piece.cuts[axis].push_back(lines_[axis].falling_from(index));
      }
    }
    return piece;
  }

  const Block& block_;
  const TilingRequest& request_;
  int passes_;
  std::vector<Line> lines_;
  std::array<Strip, 3> inner_;
  std::array<std::vector<Strip>, 3> strips_;
  bool has_pieces_ = true;
};

}  // namespace

int Piece::tiles() const {
  return static_cast<int>((cuts[0].size() + 1) * (cuts[1].size() + 1) * (cuts[2].size() + 1));
}

Box Piece::box_of(int tile, int pass) const {
  Box box = boxes[pass];
  for (int axis = 2; axis >= 0; --axis) {
    const int count = static_cast<int>(cuts[axis].size());
    if (count == 0) continue;
    const int place = tile % (count + 1);
    tile /= count + 1;
    if (place > 0) box.low[axis] = std::max(box.low[axis], cuts[axis][place - 1][pass]);
    if (place < count) box.high[axis] = std::min(box.high[axis], cuts[axis][place][pass]);
  }
  return box;
}

// The wavefront moves along the last axis that is cut.
Box Piece::new_in(int tile, const Triple& reach) const {
  Box box = box_of(tile, 0);
  if (box.is_empty()) return box;
  const int forwards = !cuts[2].empty() ? 2 : (!cuts[1].empty() ? 1 : 0);
  if (forwards == 2) {
    box.low[1] = std::min(box.low[1], box_of(tile, static_cast<int>(boxes.size()) - 1).low[1]);
    box.low[1] -= reach[1];
    box.high[1] += reach[1];
  }
  box.low[forwards] += reach[forwards];
  box.high[forwards] += reach[forwards];
  return box;
}

Tiling make_tiling(const Block& block, const TilingRequest& request) {
  const Tiler tiler(block, request);
  Tiling tiling{.pieces = tiler.pieces()};
  for (int pass = 0; pass < std::ssize(request.reach); ++pass)
    tiling.frame.push_back(tiler.frame(pass));
  return tiling;
}

}  // namespace weft::grids
