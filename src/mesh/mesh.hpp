// One rank's share of a mesh of curved quadrilaterals or hexahedra.
//
// Corners and nodes run with the first reference axis fastest, so bit a of a corner's number is its
// side along axis a. Face 2a + s lies at side s of axis a, and its corners and nodes keep their
// order.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace weft {

using Point = std::array<double, 3>;  // z is 0 in 2D.

inline constexpr int no_boundary = -1;

struct MeshElement {
  std::int64_t id = 0;  // Its position in the file or box, from 0: the same on any ranks.
  // Never merged across periodic faces, so that they identify edges and faces.
  std::array<std::int64_t, 8> vertices{};
  // For each face, an index into boundary_names. Interior and periodic faces have none.
  std::array<int, 6> boundaries{no_boundary, no_boundary, no_boundary,
                                no_boundary, no_boundary, no_boundary};
  // Both faces of a periodic pair are marked, each with the vertices that its corners meet.
  std::array<bool, 6> periodic{};
  std::array<std::array<std::int64_t, 4>, 6> periodic_images{};
};

struct Mesh {
  int dimension = 3;
  int order = 1;
  std::int64_t total_elements = 0;          // Over all ranks.
  std::vector<std::string> boundary_names;  // The same on all ranks.
  std::vector<MeshElement> elements;        // May be empty.
  std::vector<Point> points;                // Gauss-Lobatto nodes, element by element.
  std::int64_t solid_elements = 0;  // Those that its file holds besides, which are left out.

  [[nodiscard]] int nodes_per_element() const {
    return (order + 1) * (order + 1) * (dimension == 3 ? order + 1 : 1);
  }
  [[nodiscard]] std::span<const Point> points_of(std::size_t element) const {
    return std::span(points).subspan(element * nodes_per_element(), nodes_per_element());
  }
};

}  // namespace weft
