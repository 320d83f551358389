// Reads Nek5000's .re2 files. After a header of text come the elements' corners, the curves, and a
// block of boundary conditions for each field. Vertices have no numbers, so corners are merged by
// position.
#include <fmt/format.h>

#include <charconv>
#include <map>

#include "base/text.hpp"
#include "formats/meshes/mesh_file.hpp"
#include "formats/nek/nek_element.hpp"
#include "mesh/boundaries.hpp"
#include "mesh/coincide.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

using namespace geometry;
using namespace nek;

constexpr std::array face_of_file_face{2, 1, 3, 0, 4, 5};
constexpr double merge_tolerance = 0.01;  // Relative to an element's shortest edge.

// A curve or a condition.
struct Record {
  std::int64_t element = 0;
  std::int64_t index = 0;  // In its block.
  int side = 0;            // The edge or the face, from 0, as the file numbers them.
  std::array<double, 5> parameters{};
  std::array<char, 3> letters{};
  std::int64_t partner = 0;  // If periodic.

  [[nodiscard]] std::string code() const {
    return std::string(trimmed({letters.data(), letters.size()}, {" \0", 2}));
  }
};

class Re2File : public BinaryFile {
 public:
  Re2File(const std::filesystem::path& path, bool with_solids) : BinaryFile(path) {
    read_header();
    kept_elements = with_solids ? elements : fluid_elements;
    require(header_bytes + static_cast<long double>(elements) * element_bytes());
    // The curves, the first field's conditions, and the second's.
    std::int64_t place = header_bytes + elements * element_bytes();
    for (Block& block : blocks) {
      if (place + word_ > size() && &block > &blocks[1]) break;
      block = {place + word_, integer(place, 0, size())};
      place = block.start + block.count * 8 * word_;
      require(place);
    }
  }

  struct Block {
    std::int64_t start = 0;
    std::int64_t count = 0;
  };
  int dimension = 0;
  std::int64_t elements = 0;
  std::int64_t fluid_elements = 0;  // These come first.
  std::int64_t kept_elements = 0;
  std::array<Block, 3> blocks{};

  [[nodiscard]] Outline corners(std::int64_t element) const {
    Outline outline;
    const std::int64_t start = header_bytes + element * element_bytes() + word_;
    for (int corner = 0; corner < 1 << dimension; ++corner) {
      for (int axis = 0; axis < dimension; ++axis) {
        const double x = real(start + ((axis << dimension) + file_corner[corner]) * word_, bytes());
        if (!(std::abs(x) < 1e100))
          fail(fmt::format("element {} has no finite corners", element + 1));
        outline.points[corner][axis] = x;
      }
    }
    return outline;
  }

  [[nodiscard]] Record record(const Block& block, std::int64_t index) const {
    const std::int64_t start = block.start + index * 8 * word_;
    Record record{.element = integer(start, 1, elements) - 1,
                  .index = index,
                  .side = static_cast<int>(integer(start + word_, 1, 12)) - 1};
    for (int k = 0; k < 5; ++k) record.parameters[k] = real(start + (2 + k) * word_, bytes());
    text(start + 7 * word_, 3).copy(record.letters.data(), 3);
    if (&block != blocks.data() && record.code() == "P") {
      // A float cannot count a million elements exactly.
      const bool is_integer = word_ == 4 && elements >= 1'000'000;
      record.partner =
          whole(is_integer ? read<std::int32_t>(start + 8) : record.parameters[0], 1, elements) - 1;
    }
    return record;
  }

  [[nodiscard]] int face(double number) const {
    return face_of_file_face[whole(number, 1, 2 * std::int64_t{dimension}) - 1];
  }
  [[nodiscard]] std::int64_t whole(double number, std::int64_t least, std::int64_t most) const {
    if (number >= static_cast<double>(least) && number <= static_cast<double>(most) &&
        number == std::floor(number))
      return static_cast<std::int64_t>(number);
    fail(fmt::format("{} stands where a whole number from {} to {} should", number, least, most));
  }

 private:
  static constexpr std::int64_t header_bytes = 84;

  void read_header() {
    const std::string_view version = text(0, std::min<std::int64_t>(size(), 5));
    if (!version.starts_with("#v00") || !find_byte_order(80, nek_order_mark))
      fail("this is not a .re2 mesh");
    if (version.back() < '1' || version.back() > '4')
      fail(fmt::format("weft knows no version {}", version), "write it as version 1 to 4");
    word_ = version.back() == '1' ? 4 : 8;

    const std::vector<std::string_view> words = words_of(text(5, 75));
    std::array<std::int64_t, 3> numbers{};
    for (std::size_t i = 0; i < std::min(words.size(), numbers.size()); ++i) {
      std::from_chars(words[i].begin(), words[i].end(), numbers[i]);
    }
    elements = numbers[0];
    fluid_elements = numbers[2];
    if ((numbers[1] != 2 && numbers[1] != 3) || fluid_elements < 1 || fluid_elements > elements)
      fail("its header does not give the elements, the dimension and the fluid's elements");
    dimension = static_cast<int>(numbers[1]);
  }

  [[nodiscard]] int bytes() const { return static_cast<int>(word_); }
  [[nodiscard]] std::int64_t element_bytes() const {
    return (1 + (dimension << dimension)) * word_;
  }
  [[nodiscard]] std::int64_t integer(std::int64_t place, std::int64_t least,
                                     std::int64_t most) const {
    return whole(word_ == 4 ? read<std::int32_t>(place) : read<double>(place), least, most);
  }

  std::int64_t word_ = 8;
};

// Those of this rank's elements, in the file's order.
std::vector<Record> own_records(const Re2File& file, int block, const Communicator& ranks) {
  std::vector<Record> records;
  ranks.together([&] {
    for (const std::int64_t i : own_run(file.blocks[block].count, ranks)) {
      const Record record = file.record(file.blocks[block], i);
      const bool is_interior = block > 0 && (record.code().empty() || record.code() == "E");
      if (record.element < file.kept_elements && !is_interior) records.push_back(record);
    }
  });
  return deliver(records, file.kept_elements, ranks);
}

std::vector<Outline> read_outlines(const Re2File& file, const Communicator& ranks) {
  std::vector<Outline> outlines;
  std::vector<NumberedPoint> corners;
  ranks.together([&] {
    for (const std::int64_t id : own_run(file.kept_elements, ranks)) {
      const Outline& outline = outlines.emplace_back(file.corners(id));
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

std::vector<Point> shape_element(const Re2File& file, const Shaper& shaper, std::int64_t id,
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

void add_elements(Mesh& mesh, const Re2File& file, const std::vector<Outline>& outlines,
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

void join_periodic_faces(Mesh& mesh, const Re2File& file, const std::vector<Outline>& outlines,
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

void name_faces(Mesh& mesh, const Re2File& file, const std::vector<Record>& conditions,
                const Communicator& ranks) {
  std::map<std::pair<std::int64_t, int>, std::int64_t> second_codes;
  for (const Record& record : own_records(file, 2, ranks)) {
    if (record.element < file.fluid_elements)
      second_codes[{record.element, record.side}] = packed(record);
  }
  std::vector<std::int64_t> own;
  std::map<std::int64_t, std::int64_t> first_records;
  ranks.together([&] {
    for (const Record& record : conditions) {
      const bool has_id = record.code() == "EXO" || record.code() == "MSH";
      own.push_back(has_id ? file.whole(record.parameters[4], 0, one_code)
                           : lettered + one_code * packed(record) +
                                 second_codes[{record.element, record.side}]);
      first_records.try_emplace(own.back(), record.index);
    }
  });
  const std::vector<std::int64_t> labels = ordered_labels(first_records, ranks);
  for (const std::int64_t label : labels) mesh.boundary_names.push_back(name_of(label, labels));
  ranks.together([&] {
    for (auto label = own.begin(); const Record& record : conditions) {
      mesh.elements[record.element - mesh.elements.front().id]
          .boundaries[file.face(record.side + 1)] =
          static_cast<int>(std::ranges::find(labels, *label++) - labels.begin());
    }
  });
}

}  // namespace

FileMesh read_re2(const std::filesystem::path& path, int order, const Communicator& ranks,
                  const AdmitMesh& admit, bool with_solids) {
  std::optional<Re2File> file;
  ranks.together([&] { file.emplace(path, with_solids); });
  Mesh mesh{file->dimension, order, file->kept_elements};
  mesh.solid_elements = file->elements - file->kept_elements;
  if (file->kept_elements > file->fluid_elements) {
    mesh.volume_groups = {"fluid", "solid"};
    mesh.zones = {{"fluid"}, {"solid"}};
  }
  if (admit) admit(mesh.dimension, mesh.total_elements);

  const std::vector<Outline> outlines = read_outlines(*file, ranks);
  add_elements(mesh, *file, outlines, ranks);
  std::vector<Record> periodic;
  std::vector<Record> named;
  // A solid has only the conditions of the second field, the temperature.
  for (const int block : {1, 2}) {
    for (Record record : own_records(*file, block, ranks)) {
      if ((record.element < file->fluid_elements) != (block == 1)) continue;
      record.index += block == 2 ? file->blocks[1].count : 0;
      (record.code() == "P" ? periodic : named).push_back(record);
    }
  }
  name_faces(mesh, *file, named, ranks);
  join_periodic_faces(mesh, *file, outlines, periodic, ranks);
  return {std::move(mesh)};
}

}  // namespace weft
