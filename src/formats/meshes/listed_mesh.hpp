// What Abaqus, Exodus II and CGNS have in common: cells, with sets that name some of them, their
// faces or their nodes.
#pragma once

#include <map>
#include <string>

#include "formats/meshes/cell_mesh.hpp"

namespace weft {

// In the order of CGNS, which Exodus II follows but for HEX27: corners, edges, faces, inside. If
// `nodes` are too few to fill the cell, it has only those on its edges, which come first.
CellType standard_type(CellShape shape, int order, int nodes);

// The corners of a face, counted from 0 in the file's order.
using FileSide = std::vector<int>;

// One rank's part. Ranks add the same names and sets in the same order, each with the members that
// it has.
class ListedMesh {
 public:
  explicit ListedMesh(int dimension) { cells_.dimension = dimension; }

  [[nodiscard]] int dimension() const { return cells_.dimension; }
  [[nodiscard]] int cells() const { return static_cast<int>(starts_.size()); }
  [[nodiscard]] CellShape shape(int cell) const { return cells_.shape(cell); }
  [[nodiscard]] std::span<const std::int64_t> corners(int cell) const;

  // Nodes beyond those of the type are passed over.
  void add_cell(const CellType& type, std::span<const std::int64_t> tags);
  void add_node(std::int64_t tag, const Point& point) { nodes_.push_back({tag, point}); }
  void add_region(const std::string& name, std::span<const int> own_cells);
  void add_region(const std::string& name, int first_cell, int end_cell);

  // A face in several boundaries belongs to the one that was added first.
  int add_boundary(const std::string& name);
  // Of any rank's cell.
  void add_face(std::span<const std::int64_t> corners, int boundary);
  void add_side(int cell, const FileSide& side, int boundary);

  // Of this rank's cells, once they have all been added. Ascending.
  const std::vector<std::int64_t>& all_corners();
  // A set of `size` nodes names the outer faces whose corners are all in it, or the inner ones if
  // there are no such. Of several sets that hold a face, the smallest has it.
  void add_node_set(std::span<const std::int64_t> tags, double size, int boundary);

  // Collective.
  FileMesh elements(int order, const Place& place, const Communicator& ranks,
                    const AdmitMesh& admit) &&;

 private:
  struct NodeSet {
    double size = 0;
    int boundary = no_boundary;
  };

  void add_faces_of_node_sets(const Communicator& ranks);
  void mark_regions(const Communicator& ranks);

  CellMesh cells_;
  std::vector<std::size_t> starts_;  // Of each cell's nodes.
  std::vector<FileNode> nodes_;
  std::vector<NamedFace> faces_;
  std::map<std::string, int> boundaries_;
  std::map<std::string, int> regions_;
  std::vector<std::pair<int, int>> cells_in_regions_;
  std::vector<std::int64_t> corners_;
  std::vector<NodeSet> node_sets_;
  std::vector<std::pair<std::int64_t, int>> corners_in_sets_;
};

}  // namespace weft
