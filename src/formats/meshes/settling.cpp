#include "formats/meshes/settling.hpp"

#include <fmt/format.h>

#include "mesh/boundaries.hpp"
#include "mesh/lattice.hpp"
#include "mesh/quality.hpp"
#include "mesh/repair/health.hpp"
#include "mesh/repair/repair.hpp"
#include "mesh/turning.hpp"

namespace weft {
namespace {

constexpr double least_solvable_sine = 3e-3;

struct Extremes {
  double height = geometry::infinity;  // Of the thinnest element, which limits an explicit step.
  double sine = 1;                     // The least scaled Jacobian.
  Point sharpest{};
};

Extremes find_extremes(const Mesh& mesh, int degree, const Communicator& ranks) {
  const ReferenceElement reference(mesh.dimension, degree);
  const Matrix to_degree = between_orders(mesh.order, degree);
  Extremes own;
  for (std::size_t e = 0; e < mesh.elements.size(); ++e) {
    const std::vector<Point> points = resample(to_degree, mesh.dimension, mesh.points_of(e));
    for (int node = 0; node < reference.nodes(); ++node) {
      const geometry::Tangents tangents = reference.tangents(points, node);
      own.height = std::min(own.height, 2 * geometry::height_between(tangents, mesh.dimension));
      if (const double sine = scaled_jacobian(tangents); sine < own.sine)
        own = {own.height, sine, points[node]};
    }
  }
  own.height = ranks.min(own.height);
  return std::ranges::min(ranks.gather_to_all<Extremes>(std::array{own}), {}, &Extremes::sine);
}

std::string describe_split(const FileMesh& mesh) {
  std::vector<std::string> cells;
  cells.reserve(mesh.split.size());
  for (const auto& [shape, count] : mesh.split)
    cells.push_back(fmt::format("{} {}", count, table_of(shape).plural));
  const CellShape cube = mesh.dimension == 2 ? CellShape::quadrilateral : CellShape::hexahedron;
  return fmt::format("split {} into {} {}", fmt::join(cells, " and "), mesh.total_elements,
                     table_of(cube).plural);
}

void note_changes(FileMesh& mesh, const Repair& repair, int degree, const Communicator& ranks) {
  if (!mesh.split.empty()) mesh.notes.insert(mesh.notes.begin(), describe_split(mesh));
  if (repair.bent + repair.added > 0) {
    mesh.notes.push_back(
        fmt::format("curves tangled {} elements and squeezed {}; the repair bent {} and added {}",
                    repair.tangled, repair.squeezed, repair.bent, repair.added));
  }
  if (mesh.notes.empty()) return;
  const auto [thinnest, sine, sharpest] = find_extremes(mesh, degree, ranks);
  const double before = mesh.split.empty() ? repair.least_straight_height : mesh.thinnest_cell;
  if (thinnest > 0 && before > 0) {
    mesh.notes.push_back(fmt::format(
        "the thinnest element is {:.3g} across, which leaves {:.2g} of the time step that the "
        "file's thinnest cell would allow",
        thinnest, thinnest / before));
  }
  if (sine > 0 && sine < least_solvable_sine) {
    mesh.notes.push_back(
        fmt::format("warning: the elements at {} are so skewed (scaled Jacobian {:.1g}) that "
                    "solves may be slow or fail; mesh thin layers with hexahedra, or with prisms "
                    "whose triangles lie along the wall",
                    geometry::describe(sharpest, mesh.dimension), sine));
  }
  if (repair.largest_shift == 0) return;
  mesh.notes.push_back(
      fmt::format("warning: to untangle {}, a boundary or a border of regions was moved by up to "
                  "{:.2g}; refine the mesh there to keep its curve",
                  repair.place_of_shift, repair.largest_shift));
}

Turning turning_of(const Mesh& mesh, const Place& place, const Communicator& ranks) {
  const auto is_periodic = [](const MeshElement& element) {
    return element.periodic != std::array<bool, 6>{};
  };
  if (!ranks.any(std::ranges::any_of(mesh.elements, is_periodic))) return {};
  return find_turning(mesh,
                      {.tolerance = likeness_in_files,
                       .place = place,
                       .fix = "mesh one side as a moved or turned copy of the other"},
                      ranks);
}

}  // namespace

bool settle(FileMesh& mesh, const Place& place, const Communicator& ranks,
            const std::function<void()>& join, ThreadPool& pool) {
  const bool is_valid = mesh.split.empty() && are_elements_valid(mesh, ranks, pool);
  settle_boundaries(mesh, place, ranks);
  if (!is_valid && ranks.any(!geometry::are_finite(mesh.points))) return false;
  const bool has_no_groups = mesh.boundary_names == std::vector<std::string>{unnamed_boundary};
  if (join) join();
  if (!is_valid) {
    const int degree = std::min(mesh.order, mesh.geometric_order > 0 ? mesh.geometric_order : 8);
    const Repair repair = repair_curves(mesh, std::exchange(mesh.straight, {}), degree,
                                        turning_of(mesh, place, ranks), ranks);
    note_changes(mesh, repair, degree, ranks);
  }
  if (has_no_groups && !mesh.boundary_names.empty())
    mesh.notes.emplace_back("the file names no faces, so all of its boundary is 'unnamed'");
  find_touching_blocks(mesh, ranks);
  return is_valid;
}

}  // namespace weft
