// The sections of a Gmsh file of version 2.2 or 4.1, visited in place rather than loaded.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <set>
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
struct GmshEntity {
  int dimension = 0;
  int tag = 0;

  auto operator<=>(const GmshEntity&) const = default;
};

struct GmshNode {
  std::int64_t tag = 0;
  Point point{};
  GmshEntity entity{-1, 0};  // Version 2.2 does not tell.
};

struct GmshElement {
  const CellType* type = nullptr;
  int entity = 0;
  int group = 0;      // A physical group, or 0. An element in several is visited once for each.
  int partition = 0;  // If version 2.2 tells.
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
inline constexpr GmshRun all_records{0, std::numeric_limits<std::int64_t>::max()};

class GmshFile {
 public:
  // Checks the file's structure, and that it has only elements that weft can use. In a binary file,
  // it jumps over each block of nodes or elements, as does a visit to those outside its run. A file
  // that holds one partition stands for all of them, which must lie beside it.
  explicit GmshFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int dimension() const { return listed(3) > 0 ? 3 : 2; }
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
  // What one partition has of an entity. If it only parts two partitions, or copies another's
  // elements, its parent has another dimension.
  struct Share {
    GmshEntity parent{-1, 0};
    int partition = 0;
  };
  struct Part {
    explicit Part(const std::filesystem::path& path) : name(path.string()), file(path) {}

    std::string name;
    MappedFile file;
    std::string decoded;                       // Only of a file that cannot be read in place.
    std::map<std::string, GmshCursor> starts;  // Of the nodes and of the elements.
    std::int64_t nodes = 0;
    // By dimension. Version 2.2 lists an element once for each of its physical groups.
    std::array<std::int64_t, 4> listed{};
  };
  struct Listing {
    std::array<std::int64_t, 4> counts{};
    std::set<int> partitions;
  };

  void read_part(const std::filesystem::path& path);
  // The partition that the last part holds, if it holds only one; or else 0.
  [[nodiscard]] int lone_partition() const;
  void read_all_partitions(const std::filesystem::path& path, int partition);
  [[nodiscard]] std::int64_t listed(int dimension) const;
  const CellType& read_type(GmshCursor& in) const;
  [[nodiscard]] GmshEntity parent_of(GmshEntity entity) const;

  void read_format(GmshCursor& in);
  void read_section(GmshCursor& in, const std::string& section);
  void read_names(GmshCursor& in);
  void read_entities(GmshCursor& in, bool are_shares);
  void read_shares(GmshCursor& in);
  void read_links(GmshCursor& in);
  // These return how many there are in all.
  std::int64_t read_nodes(GmshCursor& in, GmshRun run, const NodeVisitor& visit) const;
  Listing read_elements(GmshCursor& in, int dimension, GmshRun run,
                        const ElementVisitor& visit) const;

  std::string name_;
  std::deque<Part> parts_;
  int version_ = 2;
  bool parametric_ = false;  // Version 2.2's $ParametricNodes.
  int partitions_ = 0;       // In all, if the file tells.
  std::set<int> held_;       // Those of which the last part has elements, if it tells.
  std::map<GmshEntity, Share> shares_;
  mutable std::map<int, CellType> types_;
  std::map<std::pair<int, int>, std::string> group_names_;
  std::map<GmshEntity, Geometry> entities_;
  std::vector<GmshLink> links_;
};

}  // namespace weft
