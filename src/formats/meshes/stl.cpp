#include "formats/meshes/stl.hpp"

#include <fmt/format.h>

#include <cctype>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/files/binary_file.hpp"

namespace weft {
namespace stl {
namespace {

using bodies::Facet;

// A binary file has a title of any bytes, a count, and for each facet a normal, three corners and
// two spare bytes.
constexpr std::int64_t title_bytes = 80;
constexpr std::int64_t header_bytes = 84;
constexpr std::int64_t facet_bytes = 50;
constexpr std::int64_t most_facets = 200'000'000;  // Their corners are counted in 32 bits.
constexpr double largest_coordinate = 1e30;        // Its fourth power is finite.

constexpr const char* export_again = "the file is cut short or damaged: export it again";

struct Contents {
  std::vector<Facet> facets;
  std::vector<int> lines;  // Of a text: where each facet begins.
};

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string start_of(const BinaryFile& file) {
  return in_lower_case(decoded(file.text(0, std::min<std::int64_t>(file.size(), 2048))));
}

bool has_binary_size(const BinaryFile& file) {
  return file.size() > header_bytes &&
         file.size() == header_bytes + facet_bytes * file.read<std::uint32_t>(title_bytes);
}

Contents read_binary(const BinaryFile& file) {
  std::int64_t count = file.read<std::uint32_t>(title_bytes);
  const std::int64_t room = (file.size() - header_bytes) / facet_bytes;
  // Programs that stream their facets leave the count at 0.
  if (count == 0 && file.size() == header_bytes + facet_bytes * room) count = room;
  if (count != room) {
    file.fail(fmt::format("as a binary STL file it counts {} facets, but its {} bytes hold {}",
                          count, file.size(), room),
              export_again);
  }
  if (count > most_facets) file.fail("it has too many facets", "export it more coarsely");
  Contents contents{std::vector<Facet>(count)};
  for (std::int64_t index = 0; index < count; ++index) {
    for (std::int64_t k = 0; k < 9; ++k) {
      const double coordinate = file.read<float>(header_bytes + facet_bytes * index + 4 * (3 + k));
      if (!(std::abs(coordinate) < largest_coordinate))
        file.fail(fmt::format("facet {} has the coordinate {}", index + 1, coordinate),
                  export_again);
      contents.facets[index].corners[k / 3][k % 3] = coordinate;
    }
  }
  return contents;
}

class TextReader {
 public:
  TextReader(std::string text, const std::filesystem::path& path)
      : text_(std::move(text)), rest_(text_), place_{.file = path.string(), .line = 1} {}
  TextReader(const TextReader&) = delete;
  TextReader& operator=(const TextReader&) = delete;
  ~TextReader() = default;

  Contents read() {
    Contents contents;
    for (std::string word = next_word(); !word.empty(); word = next_word()) {
      if (word == "facet") {
        contents.lines.push_back(place_.line);
        contents.facets.push_back(read_facet());
      } else if (word == "solid" || word == "endsolid" || word == "end" || word == "color") {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else {
        refuse("'solid', 'facet' or 'endsolid'", word);
      }
    }
    return contents;
  }

 private:
  // Empty at the end.
  std::string next_word() {
    constexpr std::string_view blanks = " \t\n\f\v";
    const std::size_t start = rest_.find_first_not_of(blanks);
    if (start == std::string_view::npos) return "";
    place_.line += static_cast<int>(std::ranges::count(rest_.substr(0, start), '\n'));
    const std::string_view word = rest_.substr(start, rest_.find_first_of(blanks, start) - start);
    rest_.remove_prefix(start + word.size());
    return in_lower_case(word);
  }

  [[noreturn]] void refuse(std::string_view wanted, const std::string& word) const {
    if (word.empty()) throw InputError(place_, "the file ends within a facet", export_again);
    throw InputError(place_, fmt::format("an STL file has {} here, not '{:.40}'", wanted, word),
                     word == "vertex" ? "export the body as triangles" : "export it again as STL");
  }

  // "outer loop" and "endloop" may be joined or parted.
  void expect(std::string_view wanted, std::string word) {
    if (word == "outer" || word == "end") word += next_word();
    if (word != wanted)
      refuse(fmt::format("'{}'", wanted == "outerloop" ? "outer loop" : wanted), word);
  }

  Facet read_facet() {
    std::string word = next_word();
    // The normal may be missing, or no number.
    for (int skipped = 0; skipped < 4 && !word.starts_with("outer"); ++skipped) word = next_word();
    expect("outerloop", word);
    Facet facet;
    for (Point& corner : facet.corners) {
      expect("vertex", next_word());
      for (double& coordinate : corner) {
        word = next_word();
        coordinate = number_in(word).value_or(geometry::infinity);
        if (!(std::abs(coordinate) < largest_coordinate)) refuse("a coordinate", word);
      }
    }
    expect("endloop", next_word());
    expect("endfacet", next_word());
    return facet;
  }

  std::string text_;
  std::string_view rest_;
  Place place_;
};

// The title of a binary file may begin with "solid" too, but its count holds a zero byte.
Contents read_contents(const std::filesystem::path& path) {
  const BinaryFile file(path);
  if (has_binary_size(file) || start_of(file).find('\0') != std::string::npos)
    return read_binary(file);
  if (std::cmp_greater_equal(file.size(), limits::csv_bytes))
    file.fail("the text is too large", "export it as a binary STL file");
  return TextReader(with_plain_spaces(decoded(file.text(0, file.size()))), path).read();
}

[[noreturn]] void refuse_hole(const bodies::OpenEdge& hole, const Contents& contents, Place place) {
  if (hole.facet < std::ssize(contents.lines)) place.line = contents.lines[hole.facet];
  const std::string edge = fmt::format("the edge from {} to {}", geometry::describe(hole.from, 3),
                                       geometry::describe(hole.to, 3));
  const std::string others = fmt::format("one of {} open edges", hole.like_it);
  if (hole.facets > 1) {
    throw InputError(
        place,
        fmt::format("the surface is not closed: {} facets meet at {}, {}", hole.facets, edge,
                    others),
        "if solids share a face there, export their union, or each with all of its own faces");
  }
  const bool is_in_file = hole.facet < std::ssize(contents.facets);
  throw InputError(
      place,
      fmt::format("the surface is not closed: it has a hole at {}{}, {}", edge,
                  is_in_file ? fmt::format(" of facet {}", hole.facet + 1) : "", others),
      "fill its holes, or export a solid; a sheet or a 2D shape needs a thickness");
}

}  // namespace
}  // namespace stl

bool is_stl(const std::filesystem::path& path) {
  const BinaryFile file(path);
  if (stl::in_lower_case(path.extension().string()) == ".stl" || stl::has_binary_size(file))
    return true;
  const std::string start = stl::start_of(file);
  return trimmed(start, " \t\n").starts_with("solid") && start.find("endloop") != std::string::npos;
}

bodies::Shells read_stl(const std::filesystem::path& path) {
  const stl::Contents contents = stl::read_contents(path);
  const Place place{.file = path.string()};
  bodies::Closure closure;
  if (!contents.facets.empty()) closure = bodies::close_shells(contents.facets);
  if (closure.hole) stl::refuse_hole(*closure.hole, contents, place);
  if (closure.shells.facets.empty())
    throw InputError(place, "the STL file has no facets", "export it again, with the body chosen");
  return std::move(closure.shells);
}

}  // namespace weft
