// The part of a domain that a picture shows, and the values at its pixels.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "mesh/geometry.hpp"

namespace weft {

using Interval = std::array<double, 2>;

// What the user asks to see. The window overlaps the domain, and the plane meets it.
struct View {
  struct Plane {
    int normal;
    double level;
  };

  std::array<std::optional<Interval>, 3> window;  // Along an axis without one, all is shown.
  // By default it halves the thinnest extent, if possible of an axis that has no window.
  std::optional<Plane> plane;
  bool has_mesh = false;

  [[nodiscard]] Interval part_of(const geometry::Bounds& domain, int axis) const;
};

struct Slice {
  static constexpr double outside = -std::numeric_limits<double>::infinity();
  static constexpr double not_finite = std::numeric_limits<double>::infinity();

  // With no pixels yet.
  Slice(const geometry::Bounds& domain, int dimension, const View& view);
  // Makes it as large as fits, in its true proportions unless it would be too thin to see. Gives
  // the pixels in a unit of length.
  double fit(int most_width, int most_height);

  [[nodiscard]] int rightwards() const { return normal == 0 ? 1 : 0; }
  [[nodiscard]] int upwards() const { return normal == 2 ? 1 : 2; }
  // In pixels from the left and from the top.
  [[nodiscard]] double column_at(double position) const {
    return (position - across[0]) / (across[1] - across[0]) * width;
  }
  [[nodiscard]] double row_at(double position) const {
    return (up[1] - position) / (up[1] - up[0]) * height;
  }
  // Adds a line between two such places to `edges`.
  void trace_edge(std::array<double, 2> from, std::array<double, 2> to);

  int normal = 2;  // The axis that the plane cuts, and where.
  double level = 0;
  Interval across{};  // The coordinates of its sides.
  Interval up{};
  int width = 0;
  int height = 0;
  std::vector<double> values;  // Row by row from the top.
  // If the mesh is shown, how much of each pixel its edges cover. Unlike a list of lines, this
  // does not grow with the mesh.
  std::vector<double> edges;
};

}  // namespace weft
