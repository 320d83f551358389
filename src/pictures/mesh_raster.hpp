// Paints a mesh's faces into pixels. Each rank paints its own, and the nearest sample of all wins.
#pragma once

#include "mesh/basis.hpp"
#include "mesh/worst_elements.hpp"

namespace weft {

// As `resample`, for a line or a face whose points have all three coordinates.
std::vector<Point> resample_in_space(const Matrix& matrix, int dimension,
                                     std::span<const Point> points);

// A parallel projection onto a panel.
struct Camera {
  int width = 0;
  int height = 0;
  Point centre{};
  geometry::Matrix3 axes{};  // Pixels rightwards and downwards, and nearness, in a unit of length.

  // Along z, with this part of the plane filling the panel.
  static Camera from_above(const geometry::Bounds& window, int width, int height);
  // Obliquely, with z upwards, and as close as shows all of the box.
  static Camera from_aside(const geometry::Bounds& box, int most_width, int most_height);

  // Its column, its row and its nearness, which is from -1 to 1 within the box.
  [[nodiscard]] Point operator()(const Point& point) const;
};

// In 3D, the faces of the boundary whose outside is seen, or the others.
enum class Facing : std::uint8_t { towards, away };

struct MeshRaster {
  static constexpr int fineness = 2;  // Samples along a pixel's side.

  // What a sample shows. The mesh's groups of faces follow these.
  static constexpr int nothing = 0;
  static constexpr int element = 1;
  static constexpr int invalid = 2;
  static constexpr int periodic = 3;
  static constexpr int first_group = 4;

  int width = 0;  // In samples.
  int height = 0;
  std::vector<std::int64_t> samples;  // Nearness, what it shows and its light, by falling weight.

  [[nodiscard]] int shown_at(int x, int y) const {
    return static_cast<int>(samples[y * width + x] >> 8 & 0xffffff);
  }
  // From 0 to 1.
  [[nodiscard]] double light_at(int x, int y) const {
    return static_cast<double>(samples[y * width + x] & 0xff) / 0xff;
  }
};

// Collective. Invalid elements get a dot that nothing hides.
MeshRaster paint_mesh(const Mesh& mesh, const WorstElements& flaws, const Camera& camera,
                      Facing facing, const Communicator& ranks);

}  // namespace weft
