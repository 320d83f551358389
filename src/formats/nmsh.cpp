// The file holds packed little-endian records, numbered from 1: elements, then zones, which are
// single faces, then the curved edges of some elements. Whatever follows them is stale.
// Each rank reads a run of each kind, and sends zones and curves to the ranks of their elements.
#include "formats/nmsh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "formats/nek_element.hpp"
#include "mesh/boundaries.hpp"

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
  [[nodiscard]] std::int64_t curved_element(std::int64_t i) const {
    return element_index(read<std::int32_t>(curve_start(i)));
  }
  [[nodiscard]] Curves curves(std::int64_t i) const { return read<Curves>(curve_start(i) + 4); }

  // From the file's numbers.
  [[nodiscard]] std::int64_t element_index(std::int64_t number) const {
    if (number < 1 || number > elements) fail(fmt::format("there is no element {}", number));
    return number - 1;
  }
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

// For those of this rank's elements that have one.
std::map<std::int64_t, std::int64_t> find_curve_records(const NmshFile& file,
                                                        const Communicator& ranks) {
  struct Curved {
    std::int64_t element;
    std::int64_t record;
  };
  std::vector<Curved> curved;
  ranks.together([&] {
    for (const std::int64_t i : own_run(file.curved, ranks))
      curved.push_back({file.curved_element(i), i});
  });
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

std::vector<Mark> read_marks(const NmshFile& file, const Communicator& ranks) {
  std::vector<Mark> marks;
  for (const std::int64_t i : own_run(file.zones, ranks)) {
    const Zone zone = file.zone(i);
    if (zone.type < 1 || zone.type > Zone::labelled) {
      file.fail(fmt::format("unknown type of zone {}", zone.type));
    }
    const std::int64_t id = file.element_index(zone.element);
    const int face = file.face_index(zone.face);
    if (zone.type == Zone::periodic) {
      const std::int64_t partner = file.element_index(zone.partner_element);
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

void add_zones(Mesh& mesh, const NmshFile& file, const Communicator& ranks) {
  std::vector<Mark> marks;
  ranks.together([&] { marks = read_marks(file, ranks); });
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

Mesh read_nmsh(const std::filesystem::path& path, int order, const Communicator& ranks,
               const AdmitMesh& admit) {
  std::optional<NmshFile> file;
  ranks.together([&] { file.emplace(path); });
  Mesh mesh{file->dimension, order, file->elements};
  if (admit) admit(mesh.dimension, mesh.total_elements);

  const auto curve_records = find_curve_records(*file, ranks);
  ranks.together([&] { add_elements(mesh, *file, curve_records, ranks); });
  add_zones(mesh, *file, ranks);
  return mesh;
}

}  // namespace weft
