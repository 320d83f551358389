// Each element's polynomials are evaluated on a lattice whose cells span a few pixels, and the
// cells, or their cuts with the plane, are painted as triangles. No map has to be inverted.
#include "pictures/slice.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "mesh/geometry.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

using namespace geometry;

// In pixels, with its signed distance from the plane.
struct Sample {
  double x, y, depth, value;
};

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
  const auto cut = [&](int i, int j) {
    const Sample& p = *tetrahedron[i];
    const Sample& q = *tetrahedron[j];
    const double t = p.depth / (p.depth - q.depth);
    return Sample{p.x + t * (q.x - p.x), p.y + t * (q.y - p.y), 0,
                  p.value + t * (q.value - p.value)};
  };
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

// For an element that spans so many pixels. A lattice in 3D costs far more, so it is coarser.
int cells_along(double pixels, const Mesh& mesh) {
  const double enough =
      mesh.dimension == 2 ? 64 : std::clamp(pixels / 20, 2.0 * mesh.order + 4, 40.0);
  return static_cast<int>(std::clamp(pixels / 3, 2.0, enough));
}

int thinnest_axis(const Point& extent) {
  int thinnest = 2;
  for (const int axis : {1, 0}) {
    if (extent[axis] < (1 - 1e-6) * extent[thinnest]) thinnest = axis;
  }
  return thinnest;
}

}  // namespace

Slice sample_slice(const Mesh& mesh, std::span<const double> values, int most_width,
                   int most_height, const Communicator& ranks) {
  Bounds whole = bounds_of(mesh.points);
  whole.include_all_ranks(ranks);
  const Point extent = whole.extent();

  Slice slice{.normal = thinnest_axis(extent)};
  const int across = slice.normal == 0 ? 1 : 0;
  const int up = slice.normal == 2 ? 1 : 2;
  const double scale = std::min(most_width / extent[across], most_height / extent[up]);
  slice.width = std::max(static_cast<int>(std::lround(scale * extent[across])), 1);
  slice.height = std::max(static_cast<int>(std::lround(scale * extent[up])), 1);
  slice.across = {whole.min[across], whole.max[across]};
  slice.up = {whole.min[up], whole.max[up]};
  slice.values.assign(slice.width * slice.height, Slice::outside);
  slice.level = whole.centre()[slice.normal];
  // The middle is often a layer of faces, where rounding would decide which side is cut.
  const double level = slice.level + 1e-7 * extent[slice.normal];
  if (std::abs(slice.level) < 1e-9 * extent[slice.normal]) slice.level = 0;

  const std::vector<double> nodes = gauss_lobatto(mesh.order + 1).nodes;
  std::map<int, Matrix> matrices;
  std::vector<Sample> samples;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const std::span<const Point> points = mesh.points_of(e);
    const Bounds own = bounds_of(points);
    const double bulge = 0.05 * own.extent()[slice.normal];  // Of a curved face, beyond its nodes.
    if (level < own.min[slice.normal] - bulge || level > own.max[slice.normal] + bulge) continue;

    const double pixels = scale * std::max(own.extent()[across], own.extent()[up]);
    const int side = 1 + cells_along(pixels, mesh);
    if (!matrices.contains(side))
      matrices.emplace(side, interpolation_matrix(nodes, equispaced(side)));

    const Matrix& matrix = matrices.at(side);
    const std::vector positions = resample(matrix, mesh.dimension, points);
    const std::vector field =
        resample(matrix, mesh.dimension, values.subspan(e * points.size(), points.size()));
    samples.resize(field.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      samples[i] = {(positions[i][across] - whole.min[across]) * slice.width / extent[across],
                    (whole.max[up] - positions[i][up]) * slice.height / extent[up],
                    positions[i][slice.normal] - level, field[i]};
    }
    paint_lattice(slice, samples, side, mesh.dimension);
  }
  ranks.reduce(slice.values, Combine::max);
  return slice;
}

}  // namespace weft
