#include "pictures/mesh_raster.hpp"

#include "mesh/lattice.hpp"

namespace weft {
namespace {

using namespace geometry;

// In samples.
constexpr double edge_reach = 1;      // To each side of an element's edge.
constexpr double boundary_reach = 4;  // Likewise of a boundary in 2D.
constexpr double dot_reach = 4;
constexpr double straight_length = 12;
constexpr int most_segments = 24;

// In 2D, and above all faces in 3D.
constexpr double nearness_of_lines = 1.2;
constexpr double nearness_of_dots = 1.4;

struct Paint {
  int shown = MeshRaster::element;
  double light = 1;
  double light_on_edges = 1;
};

class Painter {
 public:
  Painter(const Mesh& mesh, const Camera& camera)
      : mesh_(mesh), camera_(camera), faces_(nodes_of_faces(mesh)) {
    raster_ = {MeshRaster::fineness * camera.width, MeshRaster::fineness * camera.height};
    raster_.samples.resize(static_cast<std::size_t>(raster_.width) * raster_.height);
    const std::vector<double> nodes = gauss_lobatto(mesh.order + 1).nodes;
    for (int segments = 1; segments <= most_segments; ++segments)
      to_segments_.push_back(interpolation_matrix(nodes, equispaced(segments + 1)));
  }

  MeshRaster& raster() { return raster_; }

  void paint_element(std::size_t element, int shown) {
    std::vector<Point> nodes;
    for (const Point& point : mesh_.points_of(element)) nodes.push_back(seen(point));
    paint_patch(nodes, shown, 0);
  }

  // `wanted_turn` is as for paint_patch, if the face's axes and outward normal are right-handed.
  void paint_face(std::size_t element, int face, int shown, int wanted_turn) {
    std::vector<Point> nodes;
    for (const int node : faces_[face]) nodes.push_back(seen(mesh_.points_of(element)[node]));
    if (mesh_.dimension == 3)
      return paint_patch(nodes, shown, wanted_turn * handedness_of_face(face));
    const std::vector<Point> line =
        resample_in_space(to_segments_[segments_for(nodes) - 1], 1, nodes);
    for (std::size_t i = 1; i < line.size(); ++i) {
      const Point along = unit({line[i][0] - line[i - 1][0], line[i][1] - line[i - 1][1], 0});
      paint_bar(line[i - 1] - along, line[i] + along, boundary_reach, shown, nearness_of_lines);
    }
  }

  void paint_dot(const Point& point, int shown) {
    const Point step{dot_reach, 0, 0};
    paint_bar(seen(point) - step, seen(point) + step, dot_reach, shown, nearness_of_dots);
  }

 private:
  [[nodiscard]] Point seen(const Point& point) const {
    const auto [x, y, nearness] = camera_(point);
    return {MeshRaster::fineness * x, MeshRaster::fineness * y, nearness};
  }

  static double size_of(std::span<const Point> nodes) {
    const Point extent = bounds_of(nodes).extent();
    return std::isfinite(length(extent)) ? std::max(extent[0], extent[1]) : 0;
  }
  static int segments_for(std::span<const Point> nodes) {
    return static_cast<int>(std::clamp<double>(size_of(nodes) / straight_length, 1, most_segments));
  }

  void paint_bar(Point from, Point to, double reach, int shown, double nearness) {
    from[2] = to[2] = nearness;
    const Point aside = reach * unit(cross(to - from, {0, 0, 1}));
    paint_triangle({from - aside, to - aside, to + aside}, {}, {shown});
    paint_triangle({from - aside, to + aside, from + aside}, {}, {shown});
  }

  // Leaves out what turns against `wanted_turn`, which is 1 for clockwise on the page.
  void paint_patch(std::span<const Point> nodes, int shown, int wanted_turn) {
    const Bounds panel{{0, 0, -infinity}, {1.0 * raster_.width, 1.0 * raster_.height, infinity}};
    if (!panel.overlaps(bounds_of(nodes))) return;
    const int segments = segments_for(nodes);
    const std::vector<Point> grid = resample_in_space(to_segments_[segments - 1], 2, nodes);
    // The edges of small elements would hide their colour.
    const double edge_shade = std::clamp(size_of(nodes) / 40, 0.2, 0.6);
    const double depth_scale =
        MeshRaster::fineness * length(camera_.axes[0]) / std::max(length(camera_.axes[2]), 1e-300);
    const auto paint = [&](const std::array<Point, 3>& corners, const std::array<bool, 3>& edges) {
      Point normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
      if (wanted_turn * normal[2] < 0) return;
      double light = 1;
      if (mesh_.dimension == 3) {
        normal = unit({depth_scale * normal[0], depth_scale * normal[1], normal[2]});
        light = 0.65 + 0.35 * std::abs(dot(normal, unit({0.1, -0.35, 0.9})));
      }
      if (std::isfinite(light))
        paint_triangle(corners, edges, {shown, light, (1 - edge_shade) * light});
    };
    for (int j = 0; j < segments; ++j) {
      for (int i = 0; i < segments; ++i) {
        const int low = j * (segments + 1) + i;
        const int high = low + segments + 1;
        paint({grid[low], grid[low + 1], grid[high + 1]}, {j == 0, i == segments - 1, false});
        paint({grid[low], grid[high + 1], grid[high]}, {false, j == segments - 1, i == 0});
      }
    }
  }

  // `edges` tells which of its sides, from each corner to the next, are an element's.
  void paint_triangle(const std::array<Point, 3>& corners, const std::array<bool, 3>& edges,
                      const Paint& paint) {
    const double area = cross(corners[1] - corners[0], corners[2] - corners[0])[2];
    if (!std::isnormal(area)) return;
    std::array<Point, 3> sides{};
    Point edge_shares{};  // Below which a sample is on that side.
    for (int k = 0; k < 3; ++k) {
      sides[k] = corners[(k + 1) % 3] - corners[k];
      edge_shares[k] =
          edges[k] ? edge_reach * std::hypot(sides[k][0], sides[k][1]) / std::abs(area) : -1;
    }
    const Bounds box = bounds_of(corners);
    const auto within = [](double place, int size) {
      return static_cast<int>(std::clamp<double>(std::round(place), 0, size));
    };
    for (int y = within(box.min[1], raster_.height); y < within(box.max[1], raster_.height); ++y) {
      for (int x = within(box.min[0], raster_.width); x < within(box.max[0], raster_.width); ++x) {
        double nearness = 0;
        double least_share = 1;
        bool is_on_edge = false;
        for (int k = 0; k < 3; ++k) {
          const double share = cross(sides[k], Point{x + 0.5, y + 0.5, 0} - corners[k])[2] / area;
          nearness += share * corners[(k + 2) % 3][2];
          least_share = std::min(least_share, share);
          is_on_edge = is_on_edge || share < edge_shares[k];
        }
        if (least_share < -1e-9 || !(std::abs(nearness) < 2)) continue;
        std::int64_t& sample = raster_.samples[y * raster_.width + x];
        sample = std::max<std::int64_t>(
            sample, std::llround((nearness + 2) * 0x1p26) << 32 | std::int64_t{paint.shown} << 8 |
                        std::lround(0xff * (is_on_edge ? paint.light_on_edges : paint.light)));
      }
    }
  }

  const Mesh& mesh_;
  Camera camera_;
  std::vector<std::vector<int>> faces_;
  std::vector<Matrix> to_segments_;  // From the nodes, for 1, 2, 3, ... of equal length.
  MeshRaster raster_;
};

}  // namespace

std::vector<Point> resample_in_space(const Matrix& matrix, int dimension,
                                     std::span<const Point> points) {
  std::vector<Point> resampled(dimension == 1 ? matrix.rows : lattice_size(matrix.rows, 2));
  std::vector<double> values(points.size());
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < points.size(); ++i) values[i] = points[i][axis];
    for (std::size_t i = 0; const double value : resample(matrix, dimension, values))
      resampled[i++][axis] = value;
  }
  return resampled;
}

Camera Camera::from_above(const Bounds& window, int width, int height) {
  const Point extent = window.extent();
  return {
      width, height, window.centre(), {{{width / extent[0], 0, 0}, {0, -height / extent[1], 0}}}};
}

Camera Camera::from_aside(const Bounds& box, int most_width, int most_height) {
  constexpr double margin = 24;
  const Point towards = unit({-0.5, -0.8, 0.5});
  const Point right = unit(cross({0, 0, 1}, towards));
  const Point down = cross(right, towards);
  const auto reach = [extent = box.extent()](const Point& axis) {
    return dot(extent, {std::abs(axis[0]), std::abs(axis[1]), std::abs(axis[2])});
  };
  const double scale =
      std::min((most_width - 2 * margin) / reach(right), (most_height - 2 * margin) / reach(down));
  return {most_width,
          static_cast<int>(scale * reach(down) + 2 * margin),
          box.centre(),
          {scale * right, scale * down, 2 / reach(towards) * towards}};
}

Point Camera::operator()(const Point& point) const {
  return axes * (point - centre) + Point{width / 2.0, height / 2.0, 0};
}

MeshRaster paint_mesh(const Mesh& mesh, const WorstElements& flaws, const Camera& camera,
                      Facing facing, const Communicator& ranks) {
  Painter painter(mesh, camera);
  for (std::size_t index = 0; index < mesh.elements.size(); ++index) {
    const MeshElement& element = mesh.elements[index];
    const bool is_invalid = std::ranges::binary_search(flaws.invalid, index);
    if (is_invalid)
      painter.paint_dot(finite_bounds(mesh.points_of(index)).centre(), MeshRaster::invalid);
    if (mesh.dimension == 2)
      painter.paint_element(index, is_invalid ? MeshRaster::invalid : MeshRaster::element);
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      const int group = mesh.face_group(element, face);
      if (group == no_boundary && !element.periodic[face]) continue;
      // A surface is marked on one side only, and is seen from both.
      const bool is_surface = group >= std::ssize(mesh.boundary_names);
      const int turn = facing == Facing::towards ? -1 : 1;
      painter.paint_face(
          index, face,
          group == no_boundary ? MeshRaster::periodic : MeshRaster::first_group + group,
          is_surface ? 0 : turn);
    }
  }
  ranks.reduce(painter.raster().samples, Combine::max);
  return std::move(painter.raster());
}

}  // namespace weft
