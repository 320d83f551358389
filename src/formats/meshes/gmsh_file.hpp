// The sections of a Gmsh file of version 2.2 or 4.1, visited in place rather than loaded.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/files/files.hpp"
#include "formats/meshes/gmsh_cursor.hpp"
#include "formats/meshes/gmsh_types.hpp"
#include "mesh/mesh.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// The dimension and tag of a point, curve, surface or volume of the geometry.
using GmshEntity = std::pair<int, int>;

struct GmshNode {
  std::int64_t tag = 0;
  Point point{};
  GmshEntity entity{-1, 0};  // Version 2.2 does not tell.
};

struct GmshElement {
  GmshType type;
  int entity = 0;
  int group = 0;  // A physical group, or 0. An element in several is visited once for each.
  std::vector<std::int64_t> nodes;
  GmshCursor place;
};

// Says that the mesh of one entity is a periodic copy of another's.
struct GmshLink {
  GmshEntity copy;
  GmshEntity source;
  std::vector<double> transform;  // From source to copy: 4 by 4, row by row, or empty.
  GmshCursor pairs;

  // Of nodes. Gmsh does not always list them all.
  using PairVisitor = std::function<void(std::int64_t copy, std::int64_t source)>;
  void for_each_pair(const PairVisitor& visit) const;
};

// Those of a file's nodes, or of its elements of one dimension, from `first` up to `end`.
struct GmshRun {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

class GmshFile {
 public:
  // Checks the file's structure, and that it has only elements that weft can use. In a binary file,
  // it jumps over each block of nodes or elements, as does a visit to those outside its run.
  explicit GmshFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int dimension() const { return listed_[3] > 0 ? 3 : 2; }
  // Of that dimension. Version 2.2 lists an element once for each of its physical groups.
  [[nodiscard]] std::int64_t listed_elements() const { return listed_[dimension()]; }
  [[nodiscard]] const std::vector<GmshLink>& links() const { return links_; }
  // Its number, if it has no name.
  [[nodiscard]] std::string group_name(int dimension, int group) const;
  // Whether `part` is `whole`, or is known to lie on its boundary.
  [[nodiscard]] bool is_part_of(GmshEntity part, GmshEntity whole) const;

  using NodeVisitor = std::function<void(const GmshNode&)>;
  using ElementVisitor = std::function<void(const GmshElement&)>;
  void for_each_node(const NodeVisitor& visit) const;
  // Each visits this rank's run.
  void for_own_nodes(const Communicator& ranks, const NodeVisitor& visit) const;
  void for_own_elements(int dimension, const Communicator& ranks,
                        const ElementVisitor& visit) const;

 private:
  struct Geometry {
    std::vector<int> groups;
    std::vector<int> boundary;
  };

  void read_format(GmshCursor& in);
  void read_section(GmshCursor& in, const std::string& section);
  void read_names(GmshCursor& in);
  void read_entities(GmshCursor& in);
  void read_links(GmshCursor& in);
  // These return how many there are in all.
  std::int64_t read_nodes(GmshCursor& in, GmshRun run, const NodeVisitor& visit) const;
  std::array<std::int64_t, 4> read_elements(GmshCursor& in, int dimension, GmshRun run,
                                            const ElementVisitor& visit) const;

  std::string name_;
  MappedFile file_;
  std::string decoded_;  // Only of a file that cannot be read in place.
  int version_ = 2;
  bool parametric_ = false;                   // Version 2.2's $ParametricNodes.
  std::map<std::string, GmshCursor> starts_;  // Of the nodes and of the elements.
  std::int64_t nodes_ = 0;
  std::array<std::int64_t, 4> listed_{};
  std::map<std::pair<int, int>, std::string> group_names_;
  std::map<GmshEntity, Geometry> entities_;
  std::vector<GmshLink> links_;
};

}  // namespace weft
