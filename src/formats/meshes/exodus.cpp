// Reads Exodus II files through their library. Each rank reads a run of the cells and a run of the
// nodes, and the sets one at a time.
#include <exodusII.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.hpp"
#include "formats/files/files.hpp"
#include "formats/meshes/file_kind.hpp"
#include "formats/meshes/listed_mesh.hpp"
#include "formats/meshes/netcdf_header.hpp"
#include "runtime/devices/shared_library.hpp"

namespace weft {
namespace exodus {
namespace {

using Numbers = std::vector<std::int64_t>;

// Loaded when first needed, not linked: it brings in netCDF and all that that uses.
struct Library {
  SharedLibrary file;
  decltype(&ex_opts) opts = file["ex_opts"];
  decltype(&ex_open_int) open = file["ex_open_int"];
  decltype(&ex_close) close = file["ex_close"];
  decltype(&ex_inquire_int) inquire = file["ex_inquire_int"];
  decltype(&ex_set_max_name_length) set_name_length = file["ex_set_max_name_length"];
  decltype(&ex_get_ids) ids = file["ex_get_ids"];
  decltype(&ex_get_name) name = file["ex_get_name"];
  decltype(&ex_get_block_param) block = file["ex_get_block_param"];
  decltype(&ex_get_partial_conn) cells = file["ex_get_partial_conn"];
  decltype(&ex_get_partial_coord) coordinates = file["ex_get_partial_coord"];
  decltype(&ex_get_set_param) set_size = file["ex_get_set_param"];
  decltype(&ex_get_set) set = file["ex_get_set"];
};

SharedLibrary load_library(const Place& place) {
  SharedLibrary library({WEFT_EXODUS_LIBRARY});
  if (library) return library;
  throw InputError(place, "cannot load " WEFT_EXODUS_LIBRARY ", which reads Exodus II files",
                   "install it on every node; on Debian, it is in libexodusii-dev");
}

class File {
 public:
  explicit File(const std::filesystem::path& path)
      : library{load_library({path.string()})}, place_{path.string()} {
    const MappedFile file(path);
    const bool is_plain = file.bytes().starts_with("CDF");
    if (!is_plain && !is_hdf5(file.bytes()))
      fail("this is not an Exodus II file", "check the path, or save the mesh again");
    if (is_plain) check_netcdf_header(path);
    most_numbers_ = is_plain ? std::ssize(file.bytes()) / 4 : most_numbers_in_hdf5(file.bytes());
    library.opts(0);  // It neither prints nor exits.
    int real_bytes = sizeof(double);
    int stored_bytes = 0;
    float version = 0;
    // netCDF would take some relative paths for URLs.
    id = library.open(std::filesystem::canonical(path).c_str(), EX_READ | EX_ALL_INT64_API,
                      &real_bytes, &stored_bytes, &version, EX_API_VERS_NODOT);
    if (id < 0) fail("the Exodus II library cannot open the file");
    library.set_name_length(id, longest_name);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { library.close(id); }

  [[noreturn]] void fail(
      const std::string& problem,
      const std::string& fix = "the file is cut short or damaged: copy or save it again") const {
    throw InputError(place_, problem, fix);
  }
  void check(int status, std::string_view what) const {
    if (status < 0) fail(fmt::format("cannot read {}", what));
  }
  [[nodiscard]] std::int64_t plausible(std::int64_t count, std::string_view what,
                                       std::int64_t numbers_each = 1) const {
    if (count >= 0 && count <= most_numbers_ / numbers_each) return count;
    fail(fmt::format("{} {} are announced, which the file cannot hold", count, what));
  }
  [[nodiscard]] std::int64_t count(ex_inquiry of, std::string_view what) const {
    return plausible(library.inquire(id, of), what);
  }
  [[nodiscard]] Numbers ids(ex_entity_type type, ex_inquiry of, std::string_view what) const {
    Numbers found(count(of, what));
    if (!found.empty()) check(library.ids(id, type, found.data()), what);
    return found;
  }
  // Or else its number, after the prefix.
  [[nodiscard]] std::string name(ex_entity_type type, std::int64_t number,
                                 std::string_view prefix = "") const {
    std::array<char, longest_name + 1> bytes{};
    check(library.name(id, type, number, bytes.data()), "the name of a block or set");
    const std::string text(trimmed(decoded(bytes.data())));
    reject_unreadable(text, place_);
    return text.empty() ? fmt::format("{}{}", prefix, number) : text;
  }
  // Its nodes, or its elements and their sides.
  [[nodiscard]] std::array<Numbers, 2> set(ex_entity_type type, std::int64_t number) const {
    std::int64_t size = 0;
    std::int64_t factors = 0;
    check(library.set_size(id, type, number, &size, &factors), "the size of a set");
    std::array lists{Numbers(plausible(size, "members of a set")),
                     Numbers(type == EX_SIDE_SET ? size : 0)};
    if (size > 0) check(library.set(id, type, number, lists[0].data(), lists[1].data()), "a set");
    return lists;
  }

  Library library;
  int id = -1;

 private:
  static constexpr int longest_name = 255;
  Place place_;
  std::int64_t most_numbers_ = 0;
};

struct Block {
  std::int64_t id = 0;
  std::string topology;  // In capitals.
  CellType type;
  std::int64_t nodes = 0;  // Of each element.
  std::int64_t first = 0;  // Among all the file's elements.
  std::int64_t count = 0;
  // This rank's run of it, and the cell that that starts with.
  std::int64_t own_first = 0;
  std::int64_t own_end = 0;
  int first_cell = 0;

  [[nodiscard]] int dimension() const { return table_of(type.shape).dimension; }
};

CellType type_of(const Block& block, const File& file) {
  struct Family {
    std::vector<std::string_view> prefixes;
    CellShape shape;
    std::vector<int> linear, quadratic;  // Numbers of nodes.
  };
  using enum CellShape;
  static const std::vector<Family> families{
      {{"HEX"}, hexahedron, {8, 9}, {20, 27}},
      {{"TET"}, tetrahedron, {4, 5, 8}, {10, 11, 14, 15}},
      {{"WEDGE", "PRISM"}, prism, {6}, {15, 16, 18, 20, 21}},
      {{"PYR"}, pyramid, {5, 13, 14, 18, 19}, {}},
      {{"QUAD", "SHELL"}, quadrilateral, {4, 5}, {8, 9}},
      {{"TRI", "SHELL"}, triangle, {3, 4}, {6, 7}},
      {{"BAR", "BEAM", "TRUSS", "EDGE", "SHELL"}, line, {2, 3, 4}, {}},
      {{"SPHERE", "CIRCLE"}, point, {1}, {}}};
  const auto is_prefix = [&](std::string_view prefix) {
    return block.topology.starts_with(prefix);
  };
  for (const auto& [prefixes, shape, linear, quadratic] : families) {
    if (std::ranges::none_of(prefixes, is_prefix)) continue;
    if (std::ranges::count(linear, block.nodes) > 0) return linear_type(shape);
    if (std::ranges::count(quadratic, block.nodes) == 0) continue;
    CellType type = standard_type(shape, 2, static_cast<int>(block.nodes));
    if (block.nodes == 27) {
      type.places.resize(20);
      type.places.insert(
          type.places.end(),
          {{1, 1, 1}, {1, 1, 0}, {1, 1, 2}, {0, 1, 1}, {2, 1, 1}, {1, 0, 1}, {1, 2, 1}});
    }
    return type;
  }
  file.fail(is_prefix("NSIDED") || is_prefix("NFACED")
                ? fmt::format("block {} is of polygons or polyhedra ({})", block.id, block.topology)
                : fmt::format("block {} is of {} elements with {} nodes, which weft does not know",
                              block.id, block.topology, block.nodes),
            "use linear or quadratic triangles, quadrilaterals, tetrahedra, prisms or hexahedra");
}

std::vector<Block> read_blocks(const File& file) {
  std::vector<Block> blocks;
  std::int64_t total = 0;
  for (const std::int64_t id : file.ids(EX_ELEM_BLOCK, EX_INQ_ELEM_BLK, "element blocks")) {
    ex_block found{id, EX_ELEM_BLOCK};
    file.check(file.library.block(file.id, &found), "an element block");
    if (found.num_entry == 0) continue;
    found.topology[MAX_STR_LENGTH] = '\0';
    Block& block = blocks.emplace_back(id, decoded(std::data(found.topology)));
    for (char& c : block.topology)
      c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    block.nodes = found.num_nodes_per_entry;
    block.type = type_of(block, file);
    block.first = total;
    block.count = file.plausible(found.num_entry, "elements", block.nodes);
    total = file.plausible(total + block.count, "elements");
  }
  return blocks;
}

// Gives each rank a run of the elements of one dimension.
void deal(std::vector<Block>& blocks, int dimension, const Communicator& ranks) {
  Blocks runs{0, ranks.size()};
  for (const Block& block : blocks) runs.total += block.dimension() == dimension ? block.count : 0;
  for (std::int64_t before = 0; Block & block : blocks) {
    if (block.dimension() != dimension) continue;
    block.own_first = std::clamp<std::int64_t>(runs.first(ranks.rank()) - before, 0, block.count);
    block.own_end = std::clamp<std::int64_t>(runs.first(ranks.rank() + 1) - before, 0, block.count);
    before += block.count;
  }
}

template <class Take>
void for_own_elements(const File& file, const Block& block, const Take& take) {
  const std::int64_t count = block.own_end - block.own_first;
  if (count == 0) return;
  Numbers tags(count * block.nodes);
  file.check(file.library.cells(file.id, EX_ELEM_BLOCK, block.id, block.own_first + 1, count,
                                tags.data(), nullptr, nullptr),
             "the nodes of a block's elements");
  if (std::ranges::min(tags) < 1)
    file.fail(fmt::format("an element of block {} has node {}", block.id, std::ranges::min(tags)));
  for (std::int64_t i = 0; i < count; ++i)
    take(std::span(tags).subspan(i * block.nodes, block.nodes));
}

void read_nodes(const File& file, ListedMesh& mesh, const Communicator& ranks) {
  const Blocks runs{file.count(EX_INQ_NODES, "nodes"), ranks.size()};
  const std::int64_t first = runs.first(ranks.rank());
  const std::int64_t count = runs.first(ranks.rank() + 1) - first;
  if (count == 0) return;
  std::vector<double> x(count, NAN), y(count, NAN), z(count);  // The library may pass one over.
  file.check(file.library.coordinates(file.id, first + 1, count, x.data(), y.data(), z.data()),
             "the nodes' coordinates");
  for (std::int64_t i = 0; i < count; ++i) {
    if (!std::isfinite(x[i] + y[i] + z[i]))
      file.fail(fmt::format("the coordinates of node {} are missing or not finite", first + i + 1));
    mesh.add_node(first + i + 1, {x[i], y[i], z[i]});
  }
}

const std::vector<FileSide>& sides_of(CellShape shape) {
  using enum CellShape;
  static const std::map<CellShape, std::vector<FileSide>> sides{
      {triangle, {{0, 1}, {1, 2}, {2, 0}}},
      {quadrilateral, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
      {tetrahedron, {{0, 1, 3}, {1, 2, 3}, {0, 3, 2}, {0, 2, 1}}},
      {prism, {{0, 1, 4, 3}, {1, 2, 5, 4}, {0, 3, 5, 2}, {0, 2, 1}, {3, 4, 5}}},
      {pyramid, {{0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {0, 4, 3}, {0, 3, 2, 1}}},
      {hexahedron,
       {{0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {0, 4, 7, 3}, {0, 3, 2, 1}, {4, 5, 6, 7}}}};
  return sides.at(shape);
}

// Takes a block, the element's place in it, and the number of its side.
template <class Take>
void for_each_side(const File& file, std::int64_t set, const std::vector<Block>& blocks,
                   const Take& take) {
  const auto [elements, sides] = file.set(EX_SIDE_SET, set);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i] < 1 || elements[i] > blocks.back().first + blocks.back().count)
      file.fail(fmt::format("side set {} has element {}, which is missing", set, elements[i]));
    const Block& block = *--std::ranges::lower_bound(blocks, elements[i], {}, &Block::first);
    take(block, elements[i] - 1 - block.first, sides[i]);
  }
}

// A triangle with three coordinates is a shell, but libMesh numbers its edges from 1 even so.
bool are_triangles_shells(const File& file, const Numbers& sets, const std::vector<Block>& blocks) {
  if (file.count(EX_INQ_DIM, "dimensions") < 3) return false;
  bool has_low = false;
  bool has_high = false;
  for (const std::int64_t set : sets) {
    for_each_side(file, set, blocks,
                  [&](const Block& block, std::int64_t /*element*/, std::int64_t side) {
                    if (block.type.shape != CellShape::triangle) return;
                    has_low = has_low || side < 3;
                    has_high = has_high || side > 3;
                  });
  }
  return has_high || !has_low;
}

using Tags = std::map<std::string, std::int64_t>;

Tags read_sets(const File& file, const std::vector<Block>& blocks, ListedMesh& mesh) {
  Tags tags;
  const auto add_boundary = [&](ex_entity_type type, std::int64_t set) {
    return mesh.add_boundary(tags.emplace(file.name(type, set), set).first->first);
  };
  const Numbers side_sets = file.ids(EX_SIDE_SET, EX_INQ_SIDE_SETS, "side sets");
  const bool has_shell_triangles =
      mesh.dimension() == 2 && are_triangles_shells(file, side_sets, blocks);
  for (const std::int64_t set : side_sets) {
    const int boundary = add_boundary(EX_SIDE_SET, set);
    for_each_side(
        file, set, blocks, [&](const Block& block, std::int64_t element, std::int64_t side) {
          if (block.dimension() != mesh.dimension() || element < block.own_first ||
              element >= block.own_end)
            return;
          const bool is_shell = block.topology.find("SHELL") != std::string::npos ||
                                (block.type.shape == CellShape::triangle && has_shell_triangles);
          const int first_edge = is_shell ? 3 : 1;  // A shell's front and back come first.
          const std::vector<FileSide>& sides = sides_of(block.type.shape);
          if (side < 1 || side >= first_edge + std::ssize(sides))
            file.fail(fmt::format("side set {} has side {} of a {}", set, side, block.topology));
          if (side < first_edge) return;
          mesh.add_side(block.first_cell + static_cast<int>(element - block.own_first),
                        sides[side - first_edge], boundary);
        });
  }
  if (!side_sets.empty()) return tags;
  for (const std::int64_t set : file.ids(EX_NODE_SET, EX_INQ_NODE_SETS, "node sets")) {
    const Numbers nodes = file.set(EX_NODE_SET, set)[0];
    mesh.add_node_set(nodes, static_cast<double>(nodes.size()), add_boundary(EX_NODE_SET, set));
  }
  return tags;
}

Tags read_lists(const File& file, ListedMesh& mesh, const Communicator& ranks) {
  std::vector<Block> blocks = read_blocks(file);
  int dimension = 0;
  for (const Block& block : blocks) dimension = std::max(dimension, block.dimension());
  if (dimension < 2)
    file.fail("the file has no plane or solid elements", "put the domain in a block");
  if (const auto axes = file.count(EX_INQ_DIM, "dimensions"); axes < dimension || axes > 3)
    file.fail(fmt::format("the nodes of a {}D mesh have {} coordinates", dimension, axes));
  mesh = ListedMesh(dimension);
  deal(blocks, dimension, ranks);
  deal(blocks, dimension - 1, ranks);
  for (Block& block : blocks) {
    if (block.dimension() != dimension) continue;
    block.first_cell = mesh.cells();
    for_own_elements(file, block, [&](auto nodes) { mesh.add_cell(block.type, nodes); });
    mesh.add_region(file.name(EX_ELEM_BLOCK, block.id, "block_"), block.first_cell, mesh.cells());
  }
  read_nodes(file, mesh, ranks);
  Tags tags = read_sets(file, blocks, mesh);
  for (const Block& block : blocks) {
    if (block.dimension() != dimension - 1) continue;
    const int boundary = mesh.add_boundary(file.name(EX_ELEM_BLOCK, block.id, "block_"));
    const std::size_t corners = table_of(block.type.shape).corners.size();
    for_own_elements(file, block,
                     [&](auto nodes) { mesh.add_face(nodes.first(corners), boundary); });
  }
  return tags;
}

}  // namespace
}  // namespace exodus

FileMesh read_exodus(const std::filesystem::path& path, int order, const Communicator& ranks,
                     const AdmitMesh& admit) {
  ListedMesh listed(0);
  exodus::Tags tags;
  ranks.together([&] { tags = exodus::read_lists(exodus::File(path), listed, ranks); });
  FileMesh mesh = std::move(listed).elements(order, {.file = path.string()}, ranks, admit);
  mesh.tags = std::move(tags);
  return mesh;
}

}  // namespace weft
