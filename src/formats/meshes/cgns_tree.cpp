#include "formats/meshes/cgns_tree.hpp"

#include <cgns_io.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "formats/files/files.hpp"
#include "formats/meshes/file_kind.hpp"
#include "runtime/devices/shared_library.hpp"

namespace weft::cgns {
namespace {

using Word = std::array<char, CGIO_MAX_ERROR_LENGTH + 1>;  // Names and labels are shorter.

// Loaded when first needed, not linked: it may bring in a second HDF5.
struct Library {
  SharedLibrary file;
  decltype(&cgio_open_file) open = file["cgio_open_file"];
  decltype(&cgio_close_file) close = file["cgio_close_file"];
  decltype(&cgio_error_message) error = file["cgio_error_message"];
  decltype(&cgio_get_root_id) root = file["cgio_get_root_id"];
  decltype(&cgio_number_children) count_children = file["cgio_number_children"];
  decltype(&cgio_children_ids) children = file["cgio_children_ids"];
  decltype(&cgio_get_name) name = file["cgio_get_name"];
  decltype(&cgio_get_label) label = file["cgio_get_label"];
  decltype(&cgio_get_data_type) type = file["cgio_get_data_type"];
  decltype(&cgio_get_dimensions) extents = file["cgio_get_dimensions"];

  // From version 4 on, it needs to be told the type.
  int read(int number, double id, cgsize_t first, cgsize_t last, const char* stored,
           void* data) const {
    using Typed = int (*)(int, double, cgsize_t, cgsize_t, const char*, void*);
    using Plain = int (*)(int, double, cgsize_t, cgsize_t, void*);
    if (file.has("cgio_read_block_data_type"))
      return Typed{file["cgio_read_block_data_type"]}(number, id, first, last, stored, data);
    return Plain{file["cgio_read_block_data"]}(number, id, first, last, data);
  }
};

constexpr const char* damaged = "the file is cut short or damaged: copy or save it again";

// Of an ADF file. The library aborts on one that has none.
bool has_number_format(std::string_view bytes) {
  return bytes.size() > 101 && bytes.find_first_of("BLCN", 100) == 100 &&
         bytes.find_first_of("BL", 101) == 101;
}

SharedLibrary load_library(const Place& place) {
  SharedLibrary library({WEFT_CGNS_LIBRARY});
  if (library) return library;
  throw InputError(place, "cannot load " WEFT_CGNS_LIBRARY ", which reads CGNS files",
                   "install it on every node; on Debian, it is in libcgns-dev");
}

}  // namespace

class File {
 public:
  explicit File(const std::filesystem::path& path)
      : place{path.string()}, library{load_library(place)} {
    const MappedFile file(path);
    if (!is_adf(file.bytes()) && !is_hdf5(file.bytes()))
      throw InputError(place, "this is not a CGNS file", "check the path, or save the mesh again");
    if (is_adf(file.bytes()) && !has_number_format(file.bytes()))
      throw InputError(place, "its header is not whole", damaged);
    room = is_adf(file.bytes()) ? std::ssize(file.bytes()) : most_numbers_in_hdf5(file.bytes());
    if (library.open(path.c_str(), CGIO_MODE_READ, CGIO_FILE_NONE, &number) == 0) return;
    throw InputError(place, fmt::format("the CGNS library cannot open the file ({})", error()),
                     damaged);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { library.close(number); }

  [[nodiscard]] std::string error() const {
    Word message{};
    library.error(message.data());
    return message.data();
  }

  Place place;
  Library library;
  std::int64_t room = 0;
  int number = 0;
};

namespace {

void check(const Node& node, int status) {
  if (status != 0) node.fail(fmt::format("cannot be read ({})", node.file->error()));
}

std::string word_of(const Node& node, int (*get)(int, double, char*)) {
  Word word{};
  check(node, get(node.file->number, node.id, word.data()));
  return decoded(word.data());
}

template <class Stored, class Value>
std::vector<Value> read(const Node& node, const char* type, std::int64_t first,
                        std::int64_t count) {
  if (first < 0 || count < 0 || count > node.size() - first)
    node.fail(fmt::format("has {} values, but should have {} or more", node.size(), first + count));
  if (count == 0) return {};
  std::vector<Stored> values(count);
  check(node, node.file->library.read(node.file->number, node.id, static_cast<cgsize_t>(first + 1),
                                      static_cast<cgsize_t>(first + count), type, values.data()));
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<Node> Node::children() const {
  int count = 0;
  check(*this, file->library.count_children(file->number, id, &count));
  if (count < 0 || count > file->room / 32)
    fail(fmt::format("announces {} children, which the file cannot hold", count));
  if (count == 0) return {};
  std::vector<double> ids(count);
  check(*this, file->library.children(file->number, id, 1, count, &count, ids.data()));
  std::vector<Node> nodes;
  for (const double each : ids) {
    Node& node = nodes.emplace_back(file, each, path);
    node.name = word_of(node, file->library.name);
    node.path += "/" + node.name;
    node.label = word_of(node, file->library.label);
  }
  return nodes;
}

std::int64_t Node::size() const {
  int dimensions = 0;
  std::array<cgsize_t, CGIO_MAX_DIMENSIONS> extents{};
  if (word_of(*this, file->library.type) == "MT") return 0;
  check(*this, file->library.extents(file->number, id, &dimensions, extents.data()));
  double count = dimensions > 0 ? 1 : 0;
  for (int axis = 0; axis < dimensions; ++axis) count *= static_cast<double>(extents.at(axis));
  if (count < 0 || count > static_cast<double>(file->room))
    fail(fmt::format("announces {:.0f} values, which the file cannot hold", count));
  return static_cast<std::int64_t>(count);
}

Place Node::place() const { return {.file = file->place.file, .key = path}; }

std::string Node::text() const {
  if (size() > 0 && word_of(*this, file->library.type) != "C1") fail("should hold text");
  const std::vector<char> bytes = read<char, char>(*this, "C1", 0, size());
  const std::string text = decoded(std::string(bytes.begin(), std::ranges::find(bytes, '\0')));
  return std::string(trimmed(text));
}

std::vector<std::int64_t> Node::integers(std::int64_t first, std::int64_t count) const {
  const std::string type = word_of(*this, file->library.type);
  if (type == "I4") return read<std::int32_t, std::int64_t>(*this, "I4", first, count);
  if (type == "I8") return read<std::int64_t, std::int64_t>(*this, "I8", first, count);
  fail("should hold whole numbers");
}

std::vector<double> Node::reals(std::int64_t first, std::int64_t count) const {
  const std::string type = word_of(*this, file->library.type);
  if (type != "R4" && type != "R8") fail("should hold real numbers");
  std::vector<double> values = type == "R4" ? read<float, double>(*this, "R4", first, count)
                                            : read<double, double>(*this, "R8", first, count);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    fail("has a number that is not finite");
  return values;
}

void Node::fail(const std::string& problem, const std::string& fix) const {
  throw InputError(place(), problem, fix);
}

Node open(const std::filesystem::path& path) {
  Node root{std::make_shared<const File>(path)};
  check(root, root.file->library.root(root.file->number, &root.id));
  return root;
}

}  // namespace weft::cgns
