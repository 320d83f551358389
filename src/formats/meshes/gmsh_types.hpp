// Gmsh's types of element, and the order in which it lists their nodes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace weft {

// Cubes are points, lines, quadrilaterals and hexahedra.
enum class GmshShape : std::uint8_t { cube, triangle, tetrahedron, prism, pyramid };

struct GmshType {
  GmshShape shape = GmshShape::cube;
  int dimension = 0;
  int order = 1;
  bool complete = true;  // If not, it has nodes only on its edges.

  // Of a cube or a triangle.
  [[nodiscard]] int node_count() const;
};

std::optional<GmshType> gmsh_type(int number);

// Where corner c of a MeshElement is among a Gmsh element's nodes; the same table leads back.
inline constexpr std::array<int, 8> gmsh_corner{0, 1, 3, 2, 4, 5, 7, 6};

// For each node of a quadrilateral or hexahedron, in Gmsh's order, its place in a lattice of
// order + 1 equispaced nodes along each axis, the first fastest.
std::vector<int> gmsh_node_places(const GmshType& type);

}  // namespace weft
