#include "formats/nek/nek_mesh.hpp"

#include <fmt/format.h>

#include <map>

#include "base/letter_case.hpp"
#include "base/text.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/coincide.hpp"
#include "mesh/geometry.hpp"

namespace weft::nek {
namespace {

using namespace geometry;

constexpr std::array face_of_file_face{2, 1, 3, 0, 4, 5};
constexpr double merge_tolerance = 0.01;  // Relative to an element's shortest edge.

// Those of this rank's elements, in the file's order.
std::vector<Record> own_records(const MeshFile& file, int block, const Communicator& ranks) {
  std::vector<Record> records;
  ranks.together([&] {
    file.read_records(block, own_run(file.count(block), ranks), [&](const Record& record) {
      if (record.element < file.kept_elements && (block == 0 || record.marks_its_face()))
        records.push_back(record);
    });
  });
  return deliver(records, file.kept_elements, ranks);
}

std::vector<Outline> read_outlines(const MeshFile& file, const Communicator& ranks) {
  std::vector<Outline> outlines;
  std::vector<NumberedPoint> corners;
  ranks.together([&] {
    const MeshFile::Run own = own_run(file.kept_elements, ranks);
    outlines = file.corners(own);
    for (const std::int64_t id : own) {
      const Outline& outline = outlines[id - own.front()];
      double shortest = infinity;
      for (const auto& [from, to] : std::span(edges).first(edge_count(file.dimension))) {
        shortest = std::min(shortest, length(outline.points[to] - outline.points[from]));
      }
      for (int corner = 0; corner < 1 << file.dimension; ++corner) {
        corners.push_back({outline.points[corner], merge_tolerance * shortest, 8 * id + corner});
      }
    }
  });
  const std::vector<std::int64_t> vertices = lowest_coinciding(corners, ranks);
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    outlines[i >> file.dimension].vertices[i % (1U << file.dimension)] = vertices[i];
  }
  return outlines;
}

std::vector<Point> shape_element(const MeshFile& file, const Shaper& shaper, std::int64_t id,
                                 const Outline& outline, std::span<const Record> records) {
  Curves curves;
  for (const Record& record : records) {
    const char kind = record.letters[0];
    if (kind == 'C' || kind == 'm') {
      curves.types[record.side] = kind == 'C' ? arc_edge : midpoint_edge;
      curves.parameters[record.side] = record.parameters;
    } else if (kind != ' ' && (kind != 's' || file.dimension == 2)) {
      file.fail(fmt::format("element {} has a curve of kind '{}', which weft lacks", id + 1, kind),
                "use arcs (C), midpoints (m) or spheres (s)");
    }
  }
  check_curves(file, file.dimension, id, outline, curves);
  std::vector<Point> points = shaper.points(outline, curves);
  for (const Record& record : records) {
    if (record.letters[0] != 's') continue;
    const auto& [x, y, z, radius, unused] = record.parameters;
    shaper.lay_on_sphere(points, outline, file.face(record.side + 1), {{x, y, z}, radius});
  }
  return points;
}

void add_elements(Mesh& mesh, const MeshFile& file, const std::vector<Outline>& outlines,
                  const Communicator& ranks) {
  std::vector<Record> curves = own_records(file, 0, ranks);
  std::ranges::stable_sort(curves, {}, &Record::element);
  const Shaper shaper(mesh.dimension, mesh.order);
  mesh.points.reserve(outlines.size() * mesh.nodes_per_element());
  ranks.together([&] {
    for (auto outline = outlines.begin();
         const std::int64_t id : own_run(mesh.total_elements, ranks)) {
      const auto own = std::ranges::equal_range(curves, id, {}, &Record::element);
      std::ranges::copy(shape_element(file, shaper, id, *outline, own),
                        std::back_inserter(mesh.points));
      mesh.elements.push_back(
          {.id = id, .vertices = outline++->vertices, .zone = id < file.fluid_elements ? 0 : 1});
    }
  });
}

void join_periodic_faces(Mesh& mesh, const MeshFile& file, const std::vector<Outline>& outlines,
                         const std::vector<Record>& periodic, const Communicator& ranks) {
  const Blocks blocks{mesh.total_elements, ranks.size()};
  const std::int64_t first = blocks.first(ranks.rank());
  std::vector<std::int64_t> partners;
  std::vector<int> homes;
  ranks.together([&] {
    for (const Record& record : periodic) {
      if (record.partner >= mesh.total_elements)
        file.fail("a fluid element is periodic with a solid one");
      partners.push_back(record.partner);
      homes.push_back(blocks.rank_of(record.partner));
    }
  });
  const Route way(homes, ranks);
  std::vector<Outline> images;
  for (const std::int64_t id : way.send(partners)) images.push_back(outlines[id - first]);
  images = way.reply(images);
  ranks.together([&] {
    for (auto image = images.begin(); const Record& record : periodic) {
      join_face(file, mesh.dimension, mesh.elements[record.element - first],
                {record.element, file.face(record.side + 1), outlines[record.element - first]},
                {record.partner, file.face(record.parameters[1]), *image++});
    }
  });
}

// A boundary's id from a converter, or else two codes in three bytes each: the first field's, and
// the second's.
constexpr std::int64_t lettered = std::int64_t{1} << 48;
constexpr std::int64_t one_code = 1 << 24;

std::int64_t packed(const Record& record) {
  std::int64_t code = 0;
  for (const unsigned char letter : record.code()) code = 256 * code + letter;
  return code;
}

std::string unpacked(std::int64_t code) {
  std::string letters;
  for (; code > 0; code /= 256) {
    const auto letter = static_cast<unsigned char>(code % 256);
    letters.insert(letters.begin(), std::isalnum(letter) != 0 ? static_cast<char>(letter) : '_');
  }
  return letters;
}

// The second code is part of the name only where it tells boundaries apart.
std::string name_of(std::int64_t label, const std::vector<std::int64_t>& labels) {
  if (label < lettered) return std::to_string(label);
  const auto namesakes = std::ranges::count(labels, label / one_code,
                                            [](std::int64_t other) { return other / one_code; });
  const bool has_second = namesakes > 1 && label % one_code != 0;
  return unpacked(label / one_code % one_code) +
         (has_second ? "_" + unpacked(label % one_code) : "");
}

// Ids first, and then codes as they first appear: the order in which Neko's converter labels them.
std::vector<std::int64_t> ordered_labels(const std::map<std::int64_t, std::int64_t>& first_records,
                                         const Communicator& ranks) {
  const auto own = std::views::keys(first_records);
  std::vector<std::pair<std::int64_t, std::int64_t>> ordered;
  for (const std::int64_t label : labels_of_all_ranks({own.begin(), own.end()}, ranks)) {
    const std::int64_t first =
        ranks.min(first_records.contains(label) ? first_records.at(label) : lettered);
    ordered.emplace_back(label < lettered ? -1 : first, label);
  }
  std::ranges::sort(ordered);
  const auto labels = std::views::values(ordered);
  return {labels.begin(), labels.end()};
}

using ElementSide = std::pair<std::int64_t, int>;

// Those of this rank's elements.
struct MarkedFaces {
  std::vector<Record> periodic;
  std::vector<Record> named;
  std::vector<int> boundaries;  // Of the named ones.
  std::vector<std::string> names;
};

MarkedFaces marked_faces(const MeshFile& file, const Communicator& ranks) {
  MarkedFaces faces;
  std::map<ElementSide, std::int64_t> second_codes;
  // A solid has only the conditions of the second field, the temperature.
  for (const int block : {1, 2}) {
    for (Record record : own_records(file, block, ranks)) {
      record.index += block == 2 ? file.count(1) : 0;
      if ((record.element < file.fluid_elements) == (block == 1)) {
        (record.code() == "P" ? faces.periodic : faces.named).push_back(record);
      } else if (block == 2) {
        second_codes[{record.element, record.side}] = packed(record);
      }
    }
  }
  std::vector<std::int64_t> own;
  std::map<std::int64_t, std::int64_t> first_records;
  ranks.together([&] {
    for (const Record& record : faces.named) {
      own.push_back(record.is_numbered() ? file.whole(record.parameters[4], 0, one_code)
                                         : lettered + one_code * packed(record) +
                                               second_codes[{record.element, record.side}]);
      first_records.try_emplace(own.back(), record.index);
    }
  });
  const std::vector<std::int64_t> labels = ordered_labels(first_records, ranks);
  for (const std::int64_t label : labels) faces.names.push_back(name_of(label, labels));
  for (const std::int64_t label : own)
    faces.boundaries.push_back(static_cast<int>(std::ranges::find(labels, label) - labels.begin()));
  return faces;
}

FileMesh assemble(const MeshFile& file, int order, const Communicator& ranks,
                  const AdmitMesh& admit) {
  Mesh mesh{file.dimension, order, file.kept_elements};
  mesh.solid_elements = file.elements - file.kept_elements;
  if (file.kept_elements > file.fluid_elements) {
    mesh.volume_groups = {"fluid", "solid"};
    mesh.zones = {{"fluid"}, {"solid"}};
  }
  if (admit) admit(mesh.dimension, mesh.total_elements);

  const std::vector<Outline> outlines = read_outlines(file, ranks);
  add_elements(mesh, file, outlines, ranks);
  const MarkedFaces faces = marked_faces(file, ranks);
  mesh.boundary_names = faces.names;
  ranks.together([&] {
    for (auto boundary = faces.boundaries.begin(); const Record& record : faces.named) {
      mesh.elements[record.element - mesh.elements.front().id]
          .boundaries[file.face(record.side + 1)] = *boundary++;
    }
  });
  join_periodic_faces(mesh, file, outlines, faces.periodic, ranks);
  return {std::move(mesh)};
}

}  // namespace

std::string code_of(const Letters& letters) {
  return std::string(trimmed({letters.data(), letters.size()}, {" \0", 2}));
}

int MeshFile::face(double number) const {
  return face_of_file_face[whole(number, 1, 2 * std::int64_t{dimension}) - 1];
}

std::int64_t MeshFile::whole(double number, std::int64_t least, std::int64_t most) const {
  if (number >= static_cast<double>(least) && number <= static_cast<double>(most) &&
      number == std::floor(number))
    return static_cast<std::int64_t>(number);
  fail(fmt::format("{} stands where a whole number from {} to {} should", number, least, most));
}

std::unique_ptr<MeshFile> open_mesh(const std::filesystem::path& path, bool with_solids) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".rea") return open_rea(path, with_solids);
  return extension == ".re2" ? open_re2(path, with_solids) : nullptr;
}

BoundaryMarks boundary_marks(const MeshFile& file, int blocks, const Communicator& ranks) {
  const MarkedFaces faces = marked_faces(file, ranks);
  // The boundary, the block, and whether it is on a solid.
  using Where = std::tuple<int, int, bool>;
  // A few tell that a boundary's faces differ, and each may have its own constants.
  constexpr std::size_t most_for_each = 16;
  std::map<Where, std::set<Mark>> own;
  for (int block = 1; block <= blocks; ++block) {
    std::map<ElementSide, Mark> given;
    for (const Record& record : own_records(file, block, ranks)) {
      if (record.code() == "P") continue;
      Mark& mark = given[{record.element, record.side}];
      mark = {.letters = record.letters, .id = record.parameters[4]};
      if (record.has_constants()) std::copy_n(record.parameters.begin(), 3, mark.constants.begin());
      for (double* number : {&mark.id, &mark.constants[0], &mark.constants[1], &mark.constants[2]})
        *number = std::isnan(*number) ? infinity : *number;  // So that they can be sorted.
    }
    const auto add = [&](int boundary, std::int64_t element, const Mark& mark) {
      std::set<Mark>& marks = own[{boundary, block, element >= file.fluid_elements}];
      marks.insert(mark);
      if (marks.size() > most_for_each) marks.erase(std::prev(marks.end()));
    };
    for (auto boundary = faces.boundaries.begin(); const Record& record : faces.named) {
      const auto found = given.extract({record.element, record.side});
      add(*boundary++, record.element, found ? found.mapped() : Mark{});
    }
    for (const auto& [side, mark] : given) add(no_boundary, side.first, mark);
  }

  struct Found {
    int boundary, block;
    bool is_on_solid;
    Mark mark;
  };
  std::vector<Found> flat;
  for (const auto& [where, marks] : own) {
    const auto& [boundary, block, is_on_solid] = where;
    for (const Mark& mark : marks) flat.push_back({boundary, block, is_on_solid, mark});
  }
  BoundaryMarks all;
  for (const Found& found : ranks.gather_to_all(std::span<const Found>(flat))) {
    Marks& marks = all[found.boundary == no_boundary ? "" : faces.names[found.boundary]];
    (found.is_on_solid ? marks.on_solid : marks.on_fluid)[found.block].insert(found.mark);
  }
  return all;
}

}  // namespace weft::nek

weft::FileMesh weft::read_re2(const std::filesystem::path& path, int order,
                              const Communicator& ranks, const AdmitMesh& admit, bool with_solids) {
  std::unique_ptr<nek::MeshFile> file;
  ranks.together([&] { file = nek::open_mesh(path, with_solids); });
  return nek::assemble(*file, order, ranks, admit);
}
