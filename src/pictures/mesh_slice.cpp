// Each element's polynomials are evaluated on a lattice whose cells span a few pixels, and the
// cells, or their cuts with the plane, are painted as triangles. No map has to be inverted.
#include "pictures/mesh_slice.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <map>
#include <optional>

#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

using namespace geometry;

// In pixels, with its signed distance from the plane.
struct Sample {
  double x, y, depth, value;
};

// Where the plane meets the line between two samples on either side of it.
Sample cut_between(const Sample& p, const Sample& q) {
  const double t = p.depth / (p.depth - q.depth);
  return {p.x + t * (q.x - p.x), p.y + t * (q.y - p.y), 0, p.value + t * (q.value - p.value)};
}

// Reaches a little beyond the triangle, to close the cracks between elements' different lattices.
void paint(Slice& slice, const Sample& a, const Sample& b, const Sample& c) {
  constexpr double reach = 0.3;
  const double area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
  if (area == 0) return;
  const auto centres = [](double p, double q, double r, int pixels) {
    return std::pair(static_cast<int>(std::max(std::ceil(std::min({p, q, r}) - 0.5 - reach), 0.0)),
                     std::min(static_cast<int>(std::max({p, q, r}) + 0.5 + reach), pixels));
  };
  const auto [first_x, end_x] = centres(a.x, b.x, c.x, slice.width);
  const auto [first_y, end_y] = centres(a.y, b.y, c.y, slice.height);
  const std::array corners{&a, &b, &c, &a, &b};

  for (int row = first_y; row < end_y; ++row) {
    for (int column = first_x; column < end_x; ++column) {
      double value = 0;
      bool is_near = true;
      for (int k = 0; k < 3 && is_near; ++k) {
        const Sample& from = *corners[k + 1];
        const double dx = corners[k + 2]->x - from.x;
        const double dy = corners[k + 2]->y - from.y;
        const double moment = dx * (row + 0.5 - from.y) - dy * (column + 0.5 - from.x);
        const double weight = moment / area;
        // Extrapolating far from a sliver would magnify its rounding errors.
        is_near =
            weight >= 0 || (weight > -1 && moment * moment < reach * reach * (dx * dx + dy * dy));
        value += weight * corners[k]->value;
      }
      if (!is_near) continue;
      slice.values[row * slice.width + column] = std::isfinite(value) ? value : Slice::not_finite;
    }
  }
}

void paint_cut(Slice& slice, std::array<const Sample*, 4> tetrahedron) {
  const auto is_below = [](const Sample* sample) { return sample->depth < 0; };
  const auto below =
      std::partition(tetrahedron.begin(), tetrahedron.end(), is_below) - tetrahedron.begin();
  const auto cut = [&](int i, int j) { return cut_between(*tetrahedron[i], *tetrahedron[j]); };
  if (below == 1) paint(slice, cut(0, 1), cut(0, 2), cut(0, 3));
  if (below == 3) paint(slice, cut(0, 3), cut(1, 3), cut(2, 3));
  if (below == 2) {
    paint(slice, cut(0, 2), cut(0, 3), cut(1, 3));
    paint(slice, cut(0, 2), cut(1, 3), cut(1, 2));
  }
}

void paint_lattice(Slice& slice, const std::vector<Sample>& samples, int side, int dimension) {
  for (int cell = 0; cell < lattice_size(side - 1, dimension); ++cell) {
    const auto [i, j, k] = indices_of_node(cell, side - 2);
    const Sample* first = &samples[i + side * (j + side * k)];
    const auto corner = [&](int c) {
      return first + (c & 1) + side * (c / 2 % 2 + side * (c / 4));
    };
    if (dimension == 2) {
      paint(slice, *corner(0), *corner(1), *corner(3));
      paint(slice, *corner(0), *corner(3), *corner(2));
      continue;
    }
    int below = 0;
    for (int c = 0; c < 8; ++c) below += corner(c)->depth < 0 ? 1 : 0;
    if (below == 0 || below == 8) continue;
    // Six tetrahedra around the cell's diagonal.
    constexpr std::array ring{1, 3, 2, 6, 4, 5, 1};
    for (int t = 0; t < 6; ++t) {
      paint_cut(slice, {corner(0), corner(ring[t]), corner(ring[t + 1]), corner(7)});
    }
  }
}

// Of the lattice's face `face`: in 2D the face itself, and in 3D its cut with the plane.
void trace_face(Slice& slice, const std::vector<Sample>& samples, int side, int dimension,
                int face) {
  const std::array strides{1, side, side * side};
  const int along = strides[face / 2 == 0 ? 1 : 0];
  const int across = strides[face / 2 == 2 ? 1 : 2];
  const Sample* origin = &samples[face % 2 * (side - 1) * strides[face / 2]];
  for (int cell = 0; cell < (side - 1) * (dimension == 3 ? side - 1 : 1); ++cell) {
    const Sample* first = origin + cell % (side - 1) * along + cell / (side - 1) * across;
    if (dimension == 2) {
      slice.trace_edge({first->x, first->y}, {first[along].x, first[along].y});
      continue;
    }
    const std::array ring{0, along, along + across, across, 0};
    std::optional<Sample> start;
    for (int k = 0; k < 4; ++k) {
      if ((first[ring[k]].depth < 0) == (first[ring[k + 1]].depth < 0)) continue;
      const Sample end = cut_between(first[ring[k]], first[ring[k + 1]]);
      if (start) slice.trace_edge({start->x, start->y}, {end.x, end.y});
      start = start ? std::nullopt : std::optional(end);
    }
  }
}

// An element or a part of one, at its own Gauss-Lobatto nodes.
struct Patch {
  std::vector<Point> points;  // A Sample's x, y and depth.
  std::vector<double> values;
  std::bitset<6> faces;  // Those that are the element's.
};

class PatchPainter {
 public:
  PatchPainter(Slice& slice, const Mesh& mesh)
      : slice_(slice),
        dimension_(mesh.dimension),
        order_(mesh.order),
        nodes_(gauss_lobatto(order_ + 1).nodes) {}

  // A large patch is halved until a lattice resolves it. Most halves then miss a small window.
  void paint(const Patch& patch) {
    const Bounds own = bounds_of(patch.points);
    const Point bulge = 0.15 * own.extent();  // Of a curved face, beyond its nodes.
    const Bounds seen{{0, 0, 0}, {1.0 * slice_.width, 1.0 * slice_.height, 0}};
    if (!seen.overlaps({own.min - bulge, own.max + bulge})) return;

    const Point lengths = lengths_of(patch);
    const auto longest = static_cast<int>(std::ranges::max_element(lengths) - lengths.begin());
    if (lengths[longest] > (dimension_ == 2 ? 320 : 800)) {
      for (const int end : {0, 1}) paint(half_of(patch, longest, end));
      return;
    }
    const int side = 1 + cells_along(std::max(own.extent()[0], own.extent()[1]));
    const std::vector<Sample> samples = on_lattice(patch, side);
    paint_lattice(slice_, samples, side, dimension_);
    for (int face = 0; face < 2 * dimension_ && !slice_.edges.empty(); ++face) {
      if (patch.faces[face]) trace_face(slice_, samples, side, dimension_, face);
    }
  }

 private:
  [[nodiscard]] int stride(int axis) const {
    return std::array{1, order_ + 1, (order_ + 1) * (order_ + 1)}[axis];
  }

  // What the patch would measure along each of its axes, if it were everywhere at its longest.
  [[nodiscard]] Point lengths_of(const Patch& patch) const {
    Point lengths{};
    for (int node = 0; node < std::ssize(patch.points); ++node) {
      const std::array<int, 3> index = indices_of_node(node, order_);
      for (int axis = 0; axis < dimension_; ++axis) {
        const int i = index[axis];
        if (i == 0) continue;
        const double step = length(patch.points[node] - patch.points[node - stride(axis)]);
        lengths[axis] = std::max(lengths[axis], 2 * step / (nodes_[i] - nodes_[i - 1]));
      }
    }
    return lengths;
  }

  [[nodiscard]] Patch half_of(const Patch& patch, int axis, int end) const {
    std::vector<double> targets = nodes_;
    for (double& target : targets) target = (target + 2 * end - 1) / 2;
    const Matrix weights = interpolation_matrix(nodes_, targets);
    Patch half{std::vector<Point>(patch.points.size()), std::vector<double>(patch.values.size()),
               patch.faces};
    half.faces[2 * axis + 1 - end] = false;
    for (int node = 0; node < std::ssize(patch.points); ++node) {
      const int i = indices_of_node(node, order_)[axis];
      for (int j = 0; j <= order_; ++j) {
        const int from = node + (j - i) * stride(axis);
        half.points[node] = half.points[node] + weights(i, j) * patch.points[from];
        half.values[node] += weights(i, j) * patch.values[from];
      }
    }
    return half;
  }

  // For a patch that spans so many pixels. A lattice in 3D costs far more, so it is coarser.
  [[nodiscard]] int cells_along(double pixels) const {
    const double enough = dimension_ == 2 ? 64 : std::max(pixels / 20, 2.0 * order_ + 4);
    return static_cast<int>(std::clamp(pixels / 3, 2.0, enough));
  }

  std::vector<Sample> on_lattice(const Patch& patch, int side) {
    if (!matrices_.contains(side))
      matrices_.emplace(side, interpolation_matrix(nodes_, equispaced(side)));
    const std::vector points = resample(matrices_.at(side), dimension_, patch.points);
    const std::vector values = resample(matrices_.at(side), dimension_, patch.values);
    std::vector<Sample> samples(points.size());
    for (std::size_t i = 0; i < samples.size(); ++i)
      samples[i] = {points[i][0], points[i][1], points[i][2], values[i]};
    return samples;
  }

  Slice& slice_;
  int dimension_;
  int order_;
  std::vector<double> nodes_;
  std::map<int, Matrix> matrices_;  // By the lattice's side.
};

}  // namespace

Slice sample_slice(const Mesh& mesh, std::span<const double> values, const View& view,
                   int most_width, int most_height, const Communicator& ranks) {
  Bounds whole = bounds_of(mesh.points);
  whole.include_all_ranks(ranks);
  Slice slice(whole, mesh.dimension, view);
  const double scale = slice.fit(most_width, most_height);
  slice.values.assign(slice.width * slice.height, Slice::outside);
  if (view.has_mesh) slice.edges.resize(slice.values.size());
  // A plane often holds a layer of faces, where rounding would decide which side is cut.
  const double nudge = 1e-7 * whole.extent()[slice.normal];
  const double level = std::min(slice.level + nudge, whole.max[slice.normal] - nudge);

  PatchPainter painter(slice, mesh);
  Patch patch{.faces = 0b111111};
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    patch.points.clear();
    for (const Point& point : mesh.points_of(e)) {
      patch.points.push_back({slice.column_at(point[slice.rightwards()]),
                              slice.row_at(point[slice.upwards()]),
                              (point[slice.normal] - level) * scale});
    }
    const std::span own = values.subspan(e * patch.points.size(), patch.points.size());
    patch.values.assign(own.begin(), own.end());
    painter.paint(patch);
  }
  ranks.reduce(slice.values, Combine::max);
  if (view.has_mesh) ranks.reduce(slice.edges, Combine::max);
  return slice;
}

}  // namespace weft
