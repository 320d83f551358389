// A part of a field file has a header of text, the numbers of its elements, and a block for each
// field.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/nek/nek_element.hpp"
#include "formats/nek/stored_flow.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t nek_header_bytes = 136;
constexpr const char* decimal_digits = "0123456789";

struct Header {
  int word = 0;
  int side = 0;
  int dimension = 0;
  std::int64_t total = 0;
  std::int64_t parts = 0;
  std::string code;

  bool operator==(const Header&) const = default;
};

class Part : public BinaryFile {
 public:
  explicit Part(const fs::path& path) : BinaryFile(path) {
    const auto words =
        size() < nek_header_bytes ? std::vector<std::string_view>() : words_of(text(0, 132));
    // The old header starts with the counts of elements and points.
    if (words.size() > 4 && path.extension().string().starts_with(".fld") &&
        std::all_of(words.begin(), words.begin() + 3, [](std::string_view word) {
          return word.find_first_not_of(decimal_digits) == std::string::npos;
        })) {
      throw InputError({path.string()}, "weft lacks Nek5000's old .fld format",
                       "have Nek5000 start from it and write it again with param(66) = 6, "
                       "which gives a file such as NAME0.f00001");
    }
    if (words.size() < 12 || words[0] != "#std" || !find_byte_order(132, nek_order_mark))
      fail("this is not a Nek field file");
    const auto number = [&](int index, std::int64_t least, std::int64_t most) {
      std::int64_t value = -1;
      std::from_chars(words[index].begin(), words[index].end(), value);
      if (value < least || value > most)
        fail(fmt::format("'{}' is amiss in its header", words[index]));
      return value;
    };
    const auto side = static_cast<int>(number(2, 2, 32));
    header = {.word = number(1, 4, 8) == 4 ? 4 : 8,
              .side = static_cast<int>(number(3, side, side)),
              .dimension = words[4] == "1" || number(4, side, side) == 1 ? 2 : 3,
              .total = number(6, 1, std::numeric_limits<std::int32_t>::max()),
              .parts = number(10, 1, 999'999),
              .code = std::string(words[11])};
    elements = number(5, 0, header.total);
    time = number_in(words[7]).value_or(0);
    lay_out_blocks();
    // Nek5000 may leave the pressure on the Gauss points of a lower order.
    if (words.size() > 13 && words[13].starts_with('T')) blocks.erase("p");
  }

  struct Block {
    std::int64_t start = 0;
    int components = 1;
  };
  Header header;
  std::int64_t elements = 0;
  double time = 0;
  std::map<std::string, Block> blocks;

  [[nodiscard]] std::int64_t id_at(std::int64_t position) const {
    const std::int64_t number = read<std::int32_t>(nek_header_bytes + 4 * position);
    if (number < 1 || number > header.total) fail(fmt::format("there is no element {}", number));
    return number - 1;
  }
  void append(std::vector<double>& values, const std::string& field, std::int64_t position) const {
    const Block& block = blocks.at(field);
    const std::int64_t count = block.components * nodes();
    for (std::int64_t i = position * count; i < (position + 1) * count; ++i) {
      values.push_back(real(block.start + i * header.word, header.word));
    }
  }

 private:
  [[nodiscard]] std::int64_t nodes() const { return lattice_size(header.side, header.dimension); }

  void lay_out_blocks() {
    std::int64_t place = nek_header_bytes + 4 * elements;
    const auto add = [&](const std::string& field, int components) {
      blocks[field] = {place, components};
      place += elements * components * nodes() * header.word;
      require(place);
    };
    const std::string& code = header.code;
    if (code.find('X') != std::string::npos) add("x", header.dimension);
    if (code.find('U') != std::string::npos) add("u", header.dimension);
    if (code.find('P') != std::string::npos) add("p", 1);
    if (code.find('T') != std::string::npos) add(scalar_slot(0), 1);
    int more = 0;
    if (const std::size_t at = code.find('S'); at != std::string::npos)
      std::from_chars(code.data() + at + 1, code.data() + std::min(at + 3, code.size()), more);
    for (int index = 1; index <= more; ++index) add(scalar_slot(index), 1);
  }
};

// The part's number ends the stem, in as many digits as the last needs. With many parts, each may
// lie in a folder of its own, such as A07.
fs::path path_of_part(const fs::path& any, std::int64_t part, std::int64_t parts) {
  const std::string stem = any.stem().string();
  const std::size_t width = std::min(stem.size(), std::to_string(parts).size());
  const std::string number = fmt::format("{:0{}}", part, width);
  fs::path folder = any.parent_path();
  if (folder.filename() == "A" + stem.substr(stem.size() - width))
    folder.replace_filename("A" + number);
  return folder / (stem.substr(0, stem.size() - width) + number + any.extension().string());
}

class NekFields final : public StoredFlow {
 public:
  NekFields(const fs::path& path, const Communicator& ranks) : ranks_(ranks) {
    ranks.together([&] { open_parts(path); });
    const Header& header = parts_.front().header;
    dimension = header.dimension;
    order = header.side - 1;
    elements = header.total;
    time = parts_.front().time;
    has_geometry = has("x");
    index_elements();
  }

  // If the other has any, for the same elements.
  void borrow_geometry(std::unique_ptr<NekFields> other) {
    if (!other->has_geometry || std::tie(other->dimension, other->order, other->elements) !=
                                    std::tie(dimension, order, elements))
      return;
    geometry_ = std::move(other);
    has_geometry = true;
  }

  [[nodiscard]] std::vector<Point> points(Ids ids) const override {
    if (geometry_) return geometry_->points(ids);
    if (!has_geometry) return {};
    const std::vector<double> values = read("x", ids);
    const std::size_t nodes = lattice_size(order + 1, dimension);
    std::vector<Point> result(ids.size() * nodes);
    for (std::size_t i = 0; i < values.size(); ++i) {
      result[i / (dimension * nodes) * nodes + i % nodes][i / nodes % dimension] = values[i];
    }
    return result;
  }

  [[nodiscard]] bool has(const std::string& field) const override {
    return parts_.front().blocks.contains(field);
  }

  [[nodiscard]] std::vector<double> read(const std::string& field, Ids ids) const override {
    const Blocks blocks{elements, ranks_.size()};
    std::vector<int> homes;
    for (const std::int64_t id : ids) homes.push_back(blocks.rank_of(id));
    const Route way(homes, ranks_);
    std::vector<Entry> entries;
    for (const std::int64_t id : way.send(std::vector(ids.begin(), ids.end()))) {
      entries.push_back(index_[id - blocks.first(ranks_.rank())]);
    }
    std::vector<double> values;
    for (const Entry& entry : way.reply(entries)) {
      parts_[entry.part].append(values, field, entry.position);
    }
    return values;
  }

 private:
  struct Entry {
    std::int64_t element = 0;
    std::int64_t part = 0;
    std::int64_t position = 0;
  };

  void open_parts(const fs::path& path) {
    const Header header = Part(path).header;
    std::int64_t held = 0;
    for (std::int64_t k = 0; k < header.parts; ++k) {
      const Part& part =
          parts_.emplace_back(header.parts == 1 ? path : path_of_part(path, k, header.parts));
      if (part.header != header) part.fail("it does not fit the other parts of its field file");
      held += part.elements;
    }
    if (held != header.total)
      parts_.front().fail(fmt::format("it holds {} of its {} elements", held, header.total));
  }

  // Elements are stored in any order. Each rank learns where those of its run are.
  void index_elements() {
    std::vector<Entry> entries;
    ranks_.together([&] {
      for (std::int64_t k = 0; k < std::ssize(parts_); ++k) {
        for (const std::int64_t position : nek::own_run(parts_[k].elements, ranks_)) {
          entries.push_back({parts_[k].id_at(position), k, position});
        }
      }
    });
    index_ = nek::deliver(entries, elements, ranks_);
    std::ranges::sort(index_, {}, &Entry::element);
    ranks_.together([&] {
      if (!std::ranges::equal(index_, nek::own_run(elements, ranks_), {}, &Entry::element))
        parts_.front().fail("it does not list each element once");
    });
  }

  Communicator ranks_;
  std::deque<Part> parts_;
  std::vector<Entry> index_;
  std::unique_ptr<NekFields> geometry_;
};

}  // namespace

std::string scalar_slot(int index) { return index == 0 ? "T" : fmt::format("S{:02}", index); }

bool is_nek_field_name(const fs::path& path) {
  const std::string ending = path.extension().string();
  return ending.size() > 2 && ending[1] == 'f' &&
         ending.find_first_not_of(decimal_digits, 2) == std::string::npos;
}

std::unique_ptr<StoredFlow> open_nek_fields(const fs::path& path, const Communicator& ranks,
                                            const fs::path& coordinates) {
  auto fields = std::make_unique<NekFields>(path, ranks);
  if (!fields->has_geometry && !coordinates.empty()) {
    fields->borrow_geometry(std::make_unique<NekFields>(coordinates, ranks));
    if (!fields->has_geometry) {
      throw InputError({.file = coordinates.string()},
                       fmt::format("it holds no coordinates for the {} elements of order {} in {}",
                                   fields->elements, fields->order, path.string()),
                       "name the first field file of the run that wrote that one");
    }
  }
  // Neko counts from 0, and Nek5000 from 1.
  for (const char* first : {".f00000", ".f00001"}) {
    const fs::path sibling = fs::path(path).replace_extension(first);
    std::error_code ignored;
    if (!fields->has_geometry && !ranks.any(!fs::is_regular_file(sibling, ignored)))
      fields->borrow_geometry(std::make_unique<NekFields>(sibling, ranks));
  }
  return fields;
}

}  // namespace weft
