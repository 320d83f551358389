// Neko's .nmsh file holds packed little-endian records: elements, then zones, which are single
// faces, then the curved edges of some elements. Whatever follows them is stale. Zones and curves
// name an element by the number in its record, which in a balanced mesh is not its position.
// Each rank reads a run of each kind, and sends zones and curves to the ranks of their elements.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "formats/meshes/mesh_file.hpp"
#include "formats/nek/nek_element.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/entities.hpp"

namespace weft {
namespace {

using namespace nek;

constexpr std::array legacy_zones{"", "wall", "inlet", "outlet", "symmetry", "", "normal_outlet"};

class NmshFile : public BinaryFile {
 public:
  explicit NmshFile(const std::filesystem::path& path) : BinaryFile(path) {
    elements = read<std::int32_t>(0);
    dimension = read<std::int32_t>(4);
    if (elements < 1 || (dimension != 2 && dimension != 3)) fail("this is not a Neko mesh");
    zones = count_at(element_start(elements));
    curved = count_at(zone_start(zones));
    require(curve_start(curved));
  }

  int dimension = 0;
  std::int64_t elements = 0;
  std::int64_t zones = 0;
  std::int64_t curved = 0;

  [[nodiscard]] Outline corners(std::int64_t element) const {
    Outline corners;
    for (int corner = 0; corner < 1 << dimension; ++corner) {
      const std::int64_t start = element_start(element) + 4 + vertex_bytes * file_corner[corner];
      corners.vertices[corner] = read<std::int32_t>(start);
      if (corners.vertices[corner] < 0) fail("a vertex has a negative number");
      std::copy_n(read<Point>(start + 4).begin(), dimension, corners.points[corner].begin());
    }
    return corners;
  }
  [[nodiscard]] Zone zone(std::int64_t i) const { return read<Zone>(zone_start(i)); }
  [[nodiscard]] std::int32_t number_of_element(std::int64_t i) const {
    return read<std::int32_t>(element_start(i));
  }
  [[nodiscard]] std::int32_t number_of_curved(std::int64_t i) const {
    return read<std::int32_t>(curve_start(i));
  }
  [[nodiscard]] Curves curves(std::int64_t i) const { return read<Curves>(curve_start(i) + 4); }

  [[nodiscard]] int face_index(int number) const {
    if (number < 1 || number > 2 * dimension) fail(fmt::format("there is no face {}", number));
    return number - 1;
  }

 private:
  static constexpr std::int64_t vertex_bytes = 4 + sizeof(Point);

  [[nodiscard]] std::int64_t count_at(std::int64_t offset) const {
    const auto count = read<std::int32_t>(offset);
    if (count < 0) fail("a count is negative");
    return count;
  }
  [[nodiscard]] std::int64_t element_start(std::int64_t i) const {
    return 8 + i * (4 + (vertex_bytes << dimension));
  }
  [[nodiscard]] std::int64_t zone_start(std::int64_t i) const {
    return element_start(elements) + 4 + i * std::int64_t{sizeof(Zone)};
  }
  [[nodiscard]] std::int64_t curve_start(std::int64_t i) const {
    return zone_start(zones) + 4 + i * (4 + std::int64_t{sizeof(Curves)});
  }
};

// Collective. Of the elements with these numbers.
std::vector<std::int64_t> positions_of(const std::vector<std::int32_t>& numbers,
                                       const NmshFile& file, const Communicator& ranks) {
  struct Bearers {
    std::int64_t count = 0;
    std::int64_t position = 0;  // If there is one.
  };
  Tally<Bearers> bearers([](const Bearers& a, const Bearers& b) {
    return Bearers{a.count + b.count, a.position + b.position};
  });
  const auto own = own_run(file.elements, ranks);
  for (const std::int64_t i : own) bearers.add({file.number_of_element(i)}, {1, i});
  for (const std::int32_t number : numbers) bearers.add({number}, {});
  bearers.combine(ranks);
  ranks.together([&] {
    for (const std::int64_t i : own) {
      if (const std::int32_t number = file.number_of_element(i); bearers[{number}].count > 1)
        file.fail(fmt::format("two elements have the number {}", number));
    }
  });
  std::vector<std::int64_t> positions;
  ranks.together([&] {
    for (const std::int32_t number : numbers) {
      if (bearers[{number}].count == 0) file.fail(fmt::format("there is no element {}", number));
      positions.push_back(bearers[{number}].position);
    }
  });
  return positions;
}

// For those of this rank's elements that have one.
std::map<std::int64_t, std::int64_t> find_curve_records(const NmshFile& file,
                                                        const Communicator& ranks) {
  struct Curved {
    std::int64_t element;
    std::int64_t record;
  };
  const auto own = own_run(file.curved, ranks);
  std::vector<std::int32_t> numbers;
  for (const std::int64_t i : own) numbers.push_back(file.number_of_curved(i));
  std::vector<Curved> curved;
  for (auto record = own.begin(); const std::int64_t element : positions_of(numbers, file, ranks))
    curved.push_back({element, *record++});
  std::map<std::int64_t, std::int64_t> records;
  for (const auto& [element, record] : deliver(curved, file.elements, ranks))
    records[element] = record;
  return records;
}

void add_elements(Mesh& mesh, const NmshFile& file,
                  const std::map<std::int64_t, std::int64_t>& curve_records,
                  const Communicator& ranks) {
  const auto ids = own_run(file.elements, ranks);
  const auto count = *ids.end() - *ids.begin();
  const Shaper shaper(mesh.dimension, mesh.order);
  mesh.elements.reserve(count);
  mesh.points.reserve(count * mesh.nodes_per_element());
  for (const std::int64_t id : ids) {
    const Outline corners = file.corners(id);
    const Curves curves = curve_records.contains(id) ? file.curves(curve_records.at(id)) : Curves{};
    check_curves(file, mesh.dimension, id, corners, curves);
    const std::vector<Point> points = shaper.points(corners, curves);
    mesh.elements.push_back({id, corners.vertices});
    mesh.points.insert(mesh.points.end(), points.begin(), points.end());
  }
}

// What a zone says of one face. A periodic zone speaks of two.
struct Mark {
  std::int64_t element = 0;
  int face = 0;
  std::int64_t boundary = 0;  // Ordered by type and then by label; negative if periodic.
  std::int64_t partner = 0;
  int partner_face = 0;
};

constexpr std::int64_t labels_per_type = std::int64_t{1} << 32;

// With the positions of their elements in place of the numbers.
std::vector<Zone> read_zones(const NmshFile& file, const Communicator& ranks) {
  std::vector<Zone> zones;
  std::vector<std::int32_t> numbers;
  for (const std::int64_t i : own_run(file.zones, ranks)) {
    const Zone& zone = zones.emplace_back(file.zone(i));
    numbers.push_back(zone.element);
    if (zone.type == Zone::periodic) numbers.push_back(zone.partner_element);
  }
  const std::vector<std::int64_t> positions = positions_of(numbers, file, ranks);
  for (auto position = positions.begin(); Zone & zone : zones) {
    zone.element = static_cast<std::int32_t>(*position++);
    if (zone.type == Zone::periodic) zone.partner_element = static_cast<std::int32_t>(*position++);
  }
  return zones;
}

std::vector<Mark> marks_of(const std::vector<Zone>& zones, const NmshFile& file) {
  std::vector<Mark> marks;
  for (const Zone& zone : zones) {
    if (zone.type < 1 || zone.type > Zone::labelled) {
      file.fail(fmt::format("unknown type of zone {}", zone.type));
    }
    const std::int64_t id = zone.element;
    const int face = file.face_index(zone.face);
    if (zone.type == Zone::periodic) {
      const std::int64_t partner = zone.partner_element;
      const int partner_face = file.face_index(zone.partner_face);
      marks.push_back({id, face, -1, partner, partner_face});
      marks.push_back({partner, partner_face, -1, id, face});
    } else {
      const int label = zone.type == Zone::labelled ? zone.partner_face : 0;
      marks.push_back({id, face, zone.type * labels_per_type + label});
    }
  }
  return marks;
}

std::string name_of_zone(std::int64_t boundary) {
  if (boundary % labels_per_type == 0 && boundary < Zone::labelled * labels_per_type) {
    return legacy_zones[boundary / labels_per_type];
  }
  return std::to_string(boundary - Zone::labelled * labels_per_type);
}

void add_zones(Mesh& mesh, const NmshFile& file, const std::vector<Zone>& zones,
               const Communicator& ranks) {
  std::vector<Mark> marks;
  ranks.together([&] { marks = marks_of(zones, file); });
  marks = deliver(marks, file.elements, ranks);

  std::set<std::int64_t> own;
  for (const Mark& mark : marks) {
    if (mark.boundary >= 0) own.insert(mark.boundary);
  }
  const std::vector<std::int64_t> boundaries = labels_of_all_ranks(own, ranks);
  std::ranges::transform(boundaries, std::back_inserter(mesh.boundary_names), name_of_zone);

  ranks.together([&] {
    for (const Mark& mark : marks) {
      MeshElement& element = mesh.elements[mark.element - mesh.elements.front().id];
      if (mark.boundary < 0) {
        join_face(file, file.dimension, element, {element.id, mark.face, file.corners(element.id)},
                  {mark.partner, mark.partner_face, file.corners(mark.partner)});
      } else if (!element.periodic[mark.face]) {
        element.boundaries[mark.face] = static_cast<int>(
            std::ranges::lower_bound(boundaries, mark.boundary) - boundaries.begin());
      }
    }
  });
}

}  // namespace

FileMesh read_nmsh(const std::filesystem::path& path, int order, const Communicator& ranks,
                   const AdmitMesh& admit) {
  std::optional<NmshFile> file;
  ranks.together([&] { file.emplace(path); });
  Mesh mesh{file->dimension, order, file->elements};
  if (admit) admit(mesh.dimension, mesh.total_elements);

  const auto curve_records = find_curve_records(*file, ranks);
  ranks.together([&] { add_elements(mesh, *file, curve_records, ranks); });
  add_zones(mesh, *file, read_zones(*file, ranks), ranks);
  return {std::move(mesh)};
}

}  // namespace weft
