// A zone of a CGNS file, structured or not, and one rank's share of its cells and faces.
#pragma once

#include <functional>
#include <optional>

#include "formats/meshes/cgns_tree.hpp"
#include "formats/meshes/listed_mesh.hpp"

namespace weft::cgns {

// A node's children, which are read once.
struct Branch {
  explicit Branch(const Node& of) : node(of), children(of.children()) {}

  [[nodiscard]] std::vector<Node> all(std::string_view label) const;
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const Node& operator[](std::string_view name) const;
  // Of a child that may be missing.
  [[nodiscard]] std::string text(std::string_view name, const std::string& otherwise = "") const;

  Node node;
  std::vector<Node> children;
};

using Index =
    std::array<std::int64_t, 3>;  // From 1. In an unstructured zone, only the first counts.

// Takes the lowest and the highest index of a box.
using TakeBox = std::function<void(const Index&, const Index&)>;

class Zone {
 public:
  // What some points stand for, among this rank's share.
  struct Members {
    std::vector<int> cells;
    std::vector<std::vector<std::int64_t>> faces;  // Their corners.
    std::vector<std::int64_t> nodes;
    // These are the same on all ranks.
    double listed_nodes = 0;
    bool has_cells = false;
    bool has_faces = false;
  };
  struct Section {
    Node node;
    Node connectivity;
    std::int64_t type = 0;
    std::int64_t first = 0;  // The number of its first element.
    std::int64_t count = 0;
    std::array<std::int64_t, 4> of_dimension{};
  };

  // The tags of its nodes follow `nodes_before`. `version` is the file's.
  Zone(const Node& node, int dimension, std::int64_t nodes_before, double version);

  // Those of its cells that are in a run, which counts from its first and may reach beyond it, and
  // a share of its nodes and faces.
  void read(std::int64_t first, std::int64_t end, ListedMesh& mesh, const Communicator& ranks);

  [[nodiscard]] bool is_structured() const { return is_structured_; }
  // Of a PointList or PointRange, whose GridLocation is `location`.
  [[nodiscard]] Members members(const Node& points, const std::string& location,
                                ListedMesh& mesh) const;
  [[nodiscard]] Members members(const Section& section) const;

  Branch branch;
  std::vector<Section> sections;  // In the order of their elements.
  std::int64_t nodes = 1;
  std::int64_t cells = 0;
  int first_cell = 0;  // This rank's, in the mesh.
  int end_cell = 0;

 private:
  struct Element {
    std::int64_t number = 0;
    int cell = -1;
    Corners corners = no_corners;  // Of a face.
  };
  using TakeElement = std::function<void(std::int64_t number, const CellType& type,
                                         std::span<const std::int64_t> indices)>;

  void add_section(const Node& node);
  void for_elements(const Section& section, std::int64_t first, std::int64_t end,
                    const TakeElement& take) const;
  void read_nodes(ListedMesh& mesh, const Communicator& ranks) const;
  void read_section(const Section& section, std::int64_t first, std::int64_t end, ListedMesh& mesh,
                    const Communicator& ranks);
  void for_boxes(const Node& points, const TakeBox& take) const;
  void add_elements(std::int64_t first, std::int64_t last, Members& members) const;
  [[nodiscard]] std::int64_t tag(const Index& vertex, const Node& source) const;
  // Of the cell that starts at a vertex, or of its face across an axis.
  [[nodiscard]] std::vector<std::int64_t> corners(const Index& vertex, int normal,
                                                  const Node& source) const;

  int dimension_;
  std::int64_t nodes_before_;
  double version_;
  bool is_structured_;
  Index extent_{1, 1, 1};          // In vertices.
  std::int64_t first_own_ = 0;     // Among its cells.
  std::vector<Element> elements_;  // Ascending.
};

}  // namespace weft::cgns
