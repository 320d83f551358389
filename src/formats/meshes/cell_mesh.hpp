// What the formats that list nodes and cells have in common. Each rank reads a run of the cells and
// any share of the nodes and faces, and asks the others for what it lacks.
#pragma once

#include <span>
#include <vector>

#include "base/errors.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"
#include "mesh/shapes.hpp"

namespace weft {

// Its elements are cells of any shape, whose vertices are the tags of nodes. Its points, once they
// are fetched, are those of `nodes`.
struct CellMesh : Mesh {
  // Tags are not negative, and come in the type's order.
  void add(const CellType& type, std::span<const std::int64_t> tags, int zone = 0);
  [[nodiscard]] CellShape shape(std::size_t cell) const { return types[type_of[cell]].shape; }
  [[nodiscard]] int faces(std::size_t cell) const;
  // In the order of the cell's corners, as its periodic images are.
  [[nodiscard]] Corners corners(std::size_t cell, int face) const;

  // For mending cells that have their points: where those of each begin, and the means to list them
  // anew, with the same types. The last is collective.
  [[nodiscard]] std::vector<std::size_t> first_points() const;
  void copy_cell(const CellMesh& from, std::size_t cell, std::size_t first_point);
  void take_cells(CellMesh from, const Communicator& ranks);

  std::vector<CellType> types;
  std::vector<int> type_of;
  std::vector<std::int64_t> nodes;  // Cell by cell.
  // If set, it may throw an error with the line of a cell that has a node that is missing.
  std::function<void(std::int64_t tag)> refuse_missing;
};

// The same for a face however it is listed.
Corners face_key(Corners corners);

struct NamedFace {
  Corners corners = no_corners;  // In any order.
  int boundary = no_boundary;
};

// Collective. A face that is listed with several boundaries takes the first.
void name_faces(CellMesh& cells, std::span<const NamedFace> own, const Communicator& ranks);

struct FileNode {
  std::int64_t tag = 0;
  Point point{};
};

// Collective. Of the nodes that the ranks have read, those with these tags, which are distinct. One
// that no rank has read lies at infinity.
template <class Node>
std::vector<Node> fetch_nodes(const std::vector<Corners>& tags, std::span<const Node> own,
                              const Communicator& ranks) {
  Tally<Node> nodes([](const Node& a, const Node& b) { return std::isinf(b.point[0]) ? a : b; });
  for (const Corners& tag : tags) nodes.add(tag, {tag[0], {geometry::infinity}});
  for (const Node& node : own) nodes.add({node.tag}, node);
  nodes.combine(ranks);
  nodes.values.resize(tags.size());
  return std::move(nodes.values);
}

[[noreturn]] void refuse_pyramids(const Place& place);

// Collective. The cells as elements, for a MeshReader to return. If any is a triangle, tetrahedron
// or prism, all are split. Pyramids, missing nodes and a 2D mesh that is not flat are an InputError
// at `place`.
FileMesh elements_of(CellMesh cells, std::vector<FileNode> own, int order, const Place& place,
                     const Communicator& ranks, const AdmitMesh& admit);

}  // namespace weft
