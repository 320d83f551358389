// Reads CGNS files: the zones of a base, and the names and periodic pairs that it gives their
// faces.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "formats/meshes/cgns_zone.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/geometry.hpp"
#include "mesh/periodic.hpp"

namespace weft {
namespace cgns {
namespace {

using namespace geometry;

// The connections that move alike, or the opposite way, together make its two sides.
struct PeriodicPair {
  bool is_turned = false;
  Point move{};  // The angles, or else the translation.
  std::array<std::string, 2> sides;
};

const Node* points_of(const Branch& branch, const std::string& suffix = "") {
  for (const char* name : {"PointList", "PointRange", "ElementList", "ElementRange"}) {
    if (const Node* points = branch.find(name + suffix)) return points;
  }
  return nullptr;
}

// Such as S_12, which Gmsh gives to each surface.
bool is_gmsh_entity(std::string_view name) {
  return name.size() > 2 && name.find_first_of("PLSV") == 0 && name[1] == '_' &&
         name.find_first_not_of("0123456789", 2) == std::string_view::npos;
}

class Reader {
 public:
  Reader(const Node& root, const Communicator& ranks) {
    const Branch top(root);
    const std::vector<Node> bases = top.all("CGNSBase_t");
    if (bases.empty())
      root.fail("the file has no CGNS base", "check the path, or save the mesh again");
    // Others hold surfaces or plots.
    const auto dimension_of = [](const Node& base) { return base.integers(0, 1)[0]; };
    const Node& chosen = *std::ranges::max_element(bases, {}, dimension_of);
    const std::int64_t dimension = dimension_of(chosen);
    if (dimension != 2 && dimension != 3)
      chosen.fail(fmt::format("its cells are {}D", dimension), "save a 2D or 3D mesh");
    for (const Node& base : bases) {
      if (&base == &chosen || dimension_of(base) < dimension || Branch(base).all("Zone_t").empty())
        continue;
      base.fail(fmt::format("the file has another mesh in {}", chosen.path), "save one base alone");
    }
    mesh = ListedMesh(static_cast<int>(dimension));
    const Branch base(chosen);
    for (const Node& family : base.all("Family_t")) families_.emplace(family.name, family);
    read_zones(base, top["CGNSLibraryVersion"].reals(0, 1)[0], ranks);
    // Periodic faces lose any other name, so they come first.
    for (const Zone& zone : zones_) read_connections(zone);
    for (const auto& [boundary, nodes] : periodic_nodes_) mesh.add_node_set(nodes, 0, boundary);
    for (const Zone& zone : zones_) read_groups(zone);
  }

  ListedMesh mesh{0};
  std::vector<PeriodicPair> pairs;

 private:
  void read_zones(const Branch& base, double version, const Communicator& ranks) {
    Blocks cells{0, ranks.size()};
    for (std::int64_t nodes = 0; const Node& node : base.all("Zone_t")) {
      zone_places_[node.name] = zones_.size();
      const Zone& zone = zones_.emplace_back(node, mesh.dimension(), nodes, version);
      nodes += zone.nodes;
      cells.total += zone.cells;
    }
    if (cells.total == 0) {
      base.node.fail(fmt::format("has no {}D cells", mesh.dimension()),
                     "save the domain's cells too; in Gmsh, put it in a physical group");
    }
    for (std::int64_t before = 0; Zone & zone : zones_) {
      zone.read(cells.first(ranks.rank()) - before, cells.first(ranks.rank() + 1) - before, mesh,
                ranks);
      before += zone.cells;
    }
  }

  // The sides that a connection's own points and its donor's are on.
  std::array<std::string, 2> sides_of(const Branch& periodic, const std::string& name) {
    const auto vector_in = [&](const char* child) {
      Point vector{};
      const Node& node = periodic[child];
      std::ranges::copy(node.reals(0, std::min<std::int64_t>(node.size(), 3)), vector.begin());
      return vector;
    };
    const Point angles = vector_in("RotationAngle");
    const double angle = length(angles);
    if (std::abs(angle - std::numbers::pi) < 1e-4 || std::abs(angle - 180) < 1e-2) {
      periodic.node.fail("weft cannot tell the two sides of a half turn apart",
                         "give them boundary conditions, and join those with mesh.periodic");
    }
    const bool is_turned = angle > 1e-6;
    const Point move = is_turned ? angles : vector_in("Translation");
    for (const PeriodicPair& pair : pairs) {
      if (pair.is_turned != is_turned) continue;
      if (length(pair.move - move) <= 1e-5 * length(move)) return pair.sides;
      if (length(pair.move + move) <= 1e-5 * length(move)) return {pair.sides[1], pair.sides[0]};
    }
    return pairs.emplace_back(is_turned, move, std::array{name, "the donor of " + name}).sides;
  }

  // Zones that merely meet are joined later, as any blocks are.
  void read_connections(const Zone& zone) {
    for (const Node& list : zone.branch.all("ZoneGridConnectivity_t")) {
      for (const Node& node : list.children()) {
        if (!node.label.starts_with("GridConnectivity")) continue;
        const Branch connection(node);
        if (connection.text("GridConnectivityType") == "Overset")
          node.fail("the zones overlap (Overset)", "use zones that meet face to face");
        const Node* property = connection.find("GridConnectivityProperty");
        if (property == nullptr) continue;
        for (const Node& periodic : Branch(*property).all("Periodic_t"))
          add_periodic(zone, connection, sides_of(Branch(periodic), node.path));
      }
    }
  }

  void add_periodic(const Zone& zone, const Branch& connection,
                    const std::array<std::string, 2>& sides) {
    const std::string donor_path = connection.node.text();
    const auto donor = zone_places_.find(donor_path.substr(donor_path.rfind('/') + 1));
    if (donor == zone_places_.end() || points_of(connection) == nullptr)
      connection.node.fail("lacks its points or its donor zone");
    const std::string location = connection.text("GridLocation", "Vertex");
    for (const int side : {0, 1}) {
      const int boundary = mesh.add_boundary(sides[side]);
      const Node* points = points_of(connection, side == 0 ? "" : "Donor");
      if (points == nullptr) continue;
      const Zone& owner = side == 0 ? zone : zones_[donor->second];
      const Zone::Members members = owner.members(*points, location, mesh);
      for (const auto& face : members.faces) mesh.add_face(face, boundary);
      if (owner.is_structured()) {
        mesh.add_node_set(members.nodes, 0, boundary);
      } else {  // Gmsh lists the points, curves and surfaces of a side one by one.
        std::ranges::copy(members.nodes, std::back_inserter(periodic_nodes_[boundary]));
      }
    }
  }

  // Gmsh makes a family of each surface, which lists the physical groups that it is in.
  [[nodiscard]] std::vector<std::string> names_of(const Branch& owner) const {
    const std::string path = owner.text("FamilyName");
    const std::string name = path.empty() ? owner.node.name : path.substr(path.rfind('/') + 1);
    const auto family = families_.find(name);
    if (!is_gmsh_entity(name)) return {name == "Unspecified" ? owner.node.name : name};
    std::vector<std::string> names;
    if (family == families_.end()) return names;
    for (const Node& group : Branch(family->second).all("FamilyName_t"))
      names.push_back(group.text());
    return names;
  }

  void add_group(const std::string& name, const Zone::Members& members, const Node& node) {
    reject_unreadable(name, node.place());
    if (members.has_cells) mesh.add_region(name, members.cells);
    if (!members.has_faces && members.listed_nodes == 0) return;
    const int boundary = mesh.add_boundary(name);
    for (const auto& face : members.faces) mesh.add_face(face, boundary);
    if (members.listed_nodes > 0) mesh.add_node_set(members.nodes, members.listed_nodes, boundary);
  }

  void read_groups(const Zone& zone) {
    bool has_conditions = false;
    bool has_regions = false;
    const auto add = [&](const Node& node, bool may_name_faces) {
      const Branch group(node);
      const Node* points = points_of(group);
      if (points == nullptr) return;
      const Zone::Members members =
          zone.members(*points, group.text("GridLocation", "Vertex"), mesh);
      if (!may_name_faces && (!members.has_cells || members.has_faces)) return;
      has_conditions = has_conditions || may_name_faces;
      has_regions = has_regions || members.has_cells;
      for (const std::string& name : names_of(group)) add_group(name, members, node);
    };
    for (const Node& list : zone.branch.all("ZoneBC_t")) {
      for (const Node& condition : Branch(list).all("BC_t")) add(condition, true);
    }
    for (const Node& part : zone.branch.all("ZoneSubRegion_t")) {
      if (Branch(part).text("GridLocation") == "CellCenter") add(part, false);
    }
    // Where nothing else names cells or faces, their sections and zones do.
    for (const Zone::Section& section : zone.sections) {
      Zone::Members members = zone.members(section);
      members.has_faces = members.has_faces && !members.has_cells && !has_conditions;
      members.has_cells = members.has_cells && !has_regions;
      add_group(section.node.name, members, section.node);
    }
    if (has_regions) return;
    for (const std::string& name : names_of(zone.branch)) {
      reject_unreadable(name, zone.branch.node.place());
      mesh.add_region(name, zone.first_cell, zone.end_cell);
    }
  }

  std::vector<Zone> zones_;
  std::map<std::string, std::size_t> zone_places_;
  std::map<std::string, Node> families_;
  std::map<int, std::vector<std::int64_t>> periodic_nodes_;  // By boundary.
};

void join_pairs(FileMesh& mesh, const std::vector<PeriodicPair>& pairs, const Place& place,
                const Communicator& ranks) {
  if (!pairs.empty()) drop_unused_boundaries(mesh, ranks);
  for (const PeriodicPair& pair : pairs) {
    const auto& [one, other] = pair.sides;
    const auto sides = std::ranges::count(mesh.boundary_names, one) +
                       std::ranges::count(mesh.boundary_names, other);
    if (sides == 1) {
      throw InputError(place,
                       fmt::format("the periodic connection {} has faces on one side only", one),
                       "export the mesh again, or give both sides boundary conditions and join "
                       "those with mesh.periodic");
    }
    if (sides == 2) join_periodic(mesh, one, other, place, ranks);
  }
}

}  // namespace
}  // namespace cgns

FileMesh read_cgns(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit) {
  ListedMesh listed(0);
  std::vector<cgns::PeriodicPair> pairs;
  ranks.together([&] {
    cgns::Reader reader(cgns::open(path), ranks);
    listed = std::move(reader.mesh);
    pairs = std::move(reader.pairs);
  });
  const Place place{.file = path.string()};
  FileMesh mesh = std::move(listed).elements(order, place, ranks, admit);
  cgns::join_pairs(mesh, pairs, place, ranks);
  return mesh;
}

}  // namespace weft
