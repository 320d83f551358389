// Reads Abaqus' .inp files. Each rank passes over the whole text, and keeps a run of the cells, of
// the elements on their faces and of the nodes, and the members of each set that are among those.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <numbers>
#include <set>

#include "formats/meshes/abaqus_cards.hpp"
#include "formats/meshes/hohqmesh.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace abaqus {
namespace {

using namespace geometry;

// The faces that a *SURFACE calls S1, S2 and so on.
const std::vector<FileSide>& sides_of(CellShape shape) {
  using enum CellShape;
  static const std::map<CellShape, std::vector<FileSide>> sides{
      {triangle, {{0, 1}, {1, 2}, {2, 0}}},
      {quadrilateral, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
      {tetrahedron, {{0, 1, 2}, {0, 3, 1}, {1, 3, 2}, {2, 3, 0}}},
      {prism, {{0, 1, 2}, {3, 5, 4}, {0, 3, 4, 1}, {1, 4, 5, 2}, {2, 5, 3, 0}}},
      {pyramid, {{0, 1, 2, 3}, {0, 4, 1}, {1, 4, 2}, {2, 4, 3}, {3, 4, 0}}},
      {hexahedron,
       {{0, 1, 2, 3}, {4, 7, 6, 5}, {0, 4, 5, 1}, {1, 5, 6, 2}, {2, 6, 7, 3}, {3, 7, 4, 0}}}};
  return sides.at(shape);
}

// Gmsh makes a set of each curve, surface and volume, besides those of its physical groups.
bool is_gmsh_entity(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return kind != name && (kind == "Line" || kind == "Surface" || kind == "Volume");
}

struct Set {
  std::string name;
  bool is_of_assembly = false;
  bool is_group = true;  // And not just a step towards one.
  double size = 0;
  std::vector<std::int64_t> own;

  void add(const Set& more) {
    size += more.size;
    own.insert(own.end(), more.own.begin(), more.own.end());
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
  }
};

// Of elements or of nodes.
class Sets {
 public:
  Set& define(const std::string& name, bool is_of_assembly, bool is_group) {
    std::vector<std::size_t>& alike = places_[in_capitals(name)];
    for (const std::size_t place : alike) {
      if (all[place].name == name && all[place].is_of_assembly == is_of_assembly) return all[place];
    }
    alike.push_back(all.size());
    return all.emplace_back(name, is_of_assembly, is_group);
  }
  // The last of that name, in that spelling if there is one.
  Set* find(const std::string& name, bool may_be_of_assembly = true) {
    Set* found = nullptr;
    for (const std::size_t place : places_[in_capitals(name)]) {
      if (all[place].is_of_assembly && !may_be_of_assembly) continue;
      if (found == nullptr || found->name != name || all[place].name == name) found = &all[place];
    }
    return found;
  }

  std::vector<Set> all;
  std::vector<std::int64_t> known;  // The numbers that this rank keeps, ascending.

 private:
  std::map<std::string, std::vector<std::size_t>> places_;
};

void require_plain(Card card) {
  static const std::set<std::string> generators{"NGEN", "NFILL", "NCOPY",
                                                "NMAP", "ELGEN", "ELCOPY"};
  static const std::set<std::string> lists{"NODE", "ELEMENT", "NSET", "ELSET", "SURFACE"};
  const TextLines start = card.lines;
  const std::string& keyword = card.keyword;
  if (keyword == "INCLUDE" || (lists.contains(keyword) && card.has("INPUT"))) {
    start.fail(fmt::format("this refers to the file '{}', and weft reads only one", card["INPUT"]),
               "use the file that holds the mesh, or put the other's text in place of this line");
  }
  Fields fields;
  if (generators.contains(keyword) || (keyword == "SYSTEM" && card.next(fields)) ||
      (keyword == "NODE" && card.has("SYSTEM") && in_capitals(card["SYSTEM"]) != "R") ||
      (keyword == "NSET" && card.has("ELSET")) || (keyword == "SURFACE" && card.has("COMBINE"))) {
    start.fail(fmt::format("weft does not carry out '{:.60}'", start.name(start.line())),
               "save the mesh with its nodes, elements and sets listed in full, in x, y and z");
  }
}

class Reader {
 public:
  Reader(const TextLines& lines, const Communicator& ranks)
      : deck_(read_cards(lines)), ranks_(ranks), place_{lines.place().file} {
    survey();
    for (const Card& card : deck_.cards) {
      if (card.keyword == "NODE") read_nodes(card);
      if (card.keyword == "ELEMENT") read_elements(card);
    }
    index_elements();
    for (const Card& card : deck_.cards) {
      if (card.keyword == "ASSEMBLY" || card.keyword == "END INSTANCE") in_assembly_ = true;
      if (card.keyword == "INSTANCE" || card.keyword == "END ASSEMBLY") in_assembly_ = false;
      if (card.keyword == "ELSET") read_set(card, element_sets_);
      if (card.keyword == "NSET") read_set(card, node_sets_);
      if (card.keyword == "SURFACE") read_surface(card);
    }
    if (deck_.hohqmesh)
      curves = hohqmesh::read_comments(*deck_.hohqmesh, mesh, first_[mesh.dimension()],
                                       counts_[mesh.dimension()]);
  }

  // Collective.
  void name_groups() {
    struct Meaning {
      bool has_faces = false;
      bool is_region = false;
    };
    std::map<const Set*, Meaning> meanings;
    for (const Set& set : element_sets_.all) {
      if (!set.is_group) continue;
      const auto [cells, faces] = cells_and_faces(set);
      // Abaqus/CAE saves a set of faces as their nodes, and the cells that touch them.
      const Set* const nodes = node_sets_.find(set.name);
      const bool only_touch = nodes != nullptr && !holds_corners(*nodes, cells);
      std::array<std::int64_t, 3> counts{std::ssize(faces), std::ssize(cells), only_touch ? 1 : 0};
      ranks_.reduce(counts, Combine::sum);
      const Meaning meaning = meanings[&set] = {counts[0] > 0, counts[1] > 0 && counts[2] == 0};
      if (meaning.is_region) mesh.add_region(set.name, cells);
      if (meaning.has_faces) add_faces(faces, mesh.add_boundary(set.name));
    }
    for (const Set& set : node_sets_.all) {
      const Meaning twin = meanings[element_sets_.find(set.name)];
      if (set.is_group && !twin.has_faces && !twin.is_region && !surfaces_.contains(set.name))
        mesh.add_node_set(set.own, set.size, mesh.add_boundary(set.name));
    }
  }

  ListedMesh mesh{0};
  hohqmesh::Curves curves;

 private:
  struct Element {
    std::int64_t number = 0;
    int index = 0;  // Among the cells or the faces.
    bool is_cell = false;
  };

  // Leaves out the nodes and elements of the assembly itself, which are reference points.
  void survey() {
    std::vector<Card> kept;
    int parts = 0;
    bool is_outside_part = false;
    for (Card& card : deck_.cards) {
      require_plain(card);
      const std::string& keyword = card.keyword;
      if (keyword == "ASSEMBLY" || keyword == "END INSTANCE") is_outside_part = true;
      if (keyword == "INSTANCE" || keyword == "END ASSEMBLY") is_outside_part = false;
      if ((keyword == "PART" && ++parts > 1) || (keyword == "INSTANCE" && !instance_.empty())) {
        card.lines.fail("the file has several parts or instances, and weft reads only one",
                        "merge them, or write the file without parts and assemblies");
      }
      if (keyword == "INSTANCE") read_instance(card);
      if (is_outside_part && (keyword == "NODE" || keyword == "ELEMENT")) continue;
      if (keyword == "NODE" || keyword == "ELEMENT") count(card);
      kept.push_back(std::move(card));
    }
    deck_.cards = std::move(kept);
    if (counts_[2] + counts_[3] == 0) {
      throw InputError(
          place_, "the file has no plane or solid elements under *ELEMENT",
          "in Gmsh, run 'gmsh -2' or 'gmsh -3', and put the domain in a physical group");
    }
    mesh = ListedMesh(counts_[3] > 0 ? 3 : 2);
    for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
      const Blocks runs{counts_[kind], ranks_.size()};
      first_[kind] = runs.first(ranks_.rank());
      end_[kind] = runs.first(ranks_.rank() + 1);
    }
  }

  void count(Card card) {
    Fields fields;
    if (card.keyword == "NODE") {
      while (card.next(fields)) ++counts_[0];
      return;
    }
    const ElementType type = element_type(card);
    while (card.next_element(type.nodes, fields)) ++counts_[type.dimension()];
  }

  // Whether the next node, or element of some dimension, is in this rank's run.
  bool is_next_own(int kind) {
    const std::int64_t place = passed_[kind]++;
    return place >= first_[kind] && place < end_[kind];
  }

  static Point point_in(const Card& card, const Fields& fields, std::size_t first) {
    Point point{};
    for (std::size_t i = first; i < std::min(first + 3, fields.size()); ++i) {
      if (!fields[i].empty()) point[i - first] = card.lines.real(fields[i]);
    }
    return point;
  }

  // It is moved, and then turned about the line through two points.
  void read_instance(Card card) {
    instance_ = in_capitals(card.required("NAME")) + ".";
    Fields fields;
    if (!card.next(fields)) return;
    if (fields.size() <= 3) {
      shift_ = point_in(card, fields, 0);
      if (!card.next(fields)) return;
    }
    const Point from = point_in(card, fields, 0);
    const Point axis = point_in(card, fields, 3) - from;
    if (fields.size() != 7 || length(axis) == 0)
      card.lines.fail("expected two points of an axis, and an angle");
    turn_ = rotation(unit(axis), card.lines.real(fields[6]) * std::numbers::pi / 180);
    shift_ = from + turn_ * (shift_ - from);
  }

  void read_nodes(Card card) {
    for (Fields fields; card.next(fields);) {
      if (!is_next_own(0)) continue;
      // A normal may follow the coordinates.
      if (fields.size() < 2 || (fields.size() > 4 && fields.size() < 7))
        card.lines.fail("expected a node's number and coordinates, with commas between them");
      mesh.add_node(card.lines.integer(fields[0]), shift_ + turn_ * point_in(card, fields, 1));
    }
  }

  // Such a set is usually that of all nodes, so it names no faces.
  void read_set_of_nodes(Card card) {
    Set members;
    for (Fields fields; card.next(fields);) add_members(card, fields[0], node_sets_, members);
    node_sets_.define(card["NSET"], false, false).add(members);
  }

  void read_elements(Card card) {
    const ElementType type = element_type(card);
    const std::string name = card["ELSET"];
    Set& set = element_sets_.define(name, false, !name.empty() && !is_gmsh_entity(name));
    if (type.dimension() < mesh.dimension() - 1) return;
    const bool is_cell = type.dimension() == mesh.dimension();
    const CellShape cube = mesh.dimension() == 3 ? CellShape::hexahedron : CellShape::quadrilateral;
    if (is_cell && deck_.hohqmesh && type.cell != linear_type(cube))
      card.lines.fail("HOHQMesh's curves need linear quadrilaterals or hexahedra");
    std::vector<std::int64_t> tags(type.nodes);
    for (Fields fields; card.next_element(type.nodes, fields);) {
      if (!is_next_own(type.dimension())) continue;
      set.own.push_back(card.lines.integer(fields[0]));
      for (int k = 0; k < type.nodes; ++k) tags[k] = card.lines.integer(fields[k + 1]);
      elements_.push_back(
          {set.own.back(), is_cell ? mesh.cells() : static_cast<int>(faces_.size()), is_cell});
      if (is_cell) {
        mesh.add_cell(type.cell, tags);
      } else if (type.dimension() == 1) {
        faces_.push_back({tags.front(), tags.back()});  // A third node lies between them.
      } else {
        faces_.emplace_back(tags.begin(),
                            tags.begin() + std::ssize(table_of(type.cell.shape).corners));
      }
    }
  }

  void index_elements() {
    std::ranges::sort(elements_, {}, &Element::number);
    for (const Element& element : elements_) element_sets_.known.push_back(element.number);
    node_sets_.known = mesh.all_corners();
    for (const Card& card : deck_.cards) {
      if (card.keyword == "NODE" && card.has("NSET")) read_set_of_nodes(card);
    }
  }

  [[nodiscard]] auto elements_numbered(std::int64_t number) const {
    return std::ranges::equal_range(elements_, number, {}, &Element::number);
  }

  // A field is a number, or the name of a set, after that of the instance.
  void add_members(const Card& card, std::string_view field, Sets& sets, Set& members) const {
    const bool is_qualified = !instance_.empty() && in_capitals(field).starts_with(instance_);
    if (is_qualified) field.remove_prefix(instance_.size());
    if (field.empty()) return;
    const bool is_of_part = is_qualified || !in_assembly_ || card.has("INSTANCE");
    if (std::ranges::all_of(field, [](char c) { return c >= '0' && c <= '9'; })) {
      const std::int64_t number = card.lines.integer(field);
      if (is_of_part && std::ranges::binary_search(sets.known, number))
        members.own.push_back(number);
      ++members.size;
      return;
    }
    const Set* const set = sets.find(card.lines.name(field), !is_qualified);
    if (set == nullptr) {
      card.lines.fail(
          fmt::format("there is no set '{:.80}' before this line", card.lines.name(field)),
          "list numbers or the names of earlier sets, with commas between them");
    }
    members.own.insert(members.own.end(), set->own.begin(), set->own.end());
    members.size += set->size;
  }

  static void add_range(const Card& card, const Fields& fields, const Sets& sets, Set& members) {
    const char* const expected = "expected the first and the last number of a range, and its step";
    if (fields.size() != 2 && fields.size() != 3) card.lines.fail(expected);
    const std::int64_t first = card.lines.integer(fields[0]);
    const std::int64_t last = card.lines.integer(fields[1]);
    const std::int64_t step = fields.size() == 3 ? card.lines.integer(fields[2]) : 1;
    if (last < first || step == 0) card.lines.fail(expected);
    for (auto number = std::ranges::lower_bound(sets.known, first);
         number != sets.known.end() && *number <= last; ++number) {
      if ((*number - first) % step == 0) members.own.push_back(*number);
    }
    members.size += 1 + static_cast<double>(last - first) / static_cast<double>(step);
  }

  void read_set(Card card, Sets& sets) const {
    const std::string name = card.required(card.keyword);
    Set members;
    for (Fields fields; card.next(fields);) {
      if (card.has("GENERATE")) {
        add_range(card, fields, sets, members);
        continue;
      }
      for (const std::string_view field : fields) add_members(card, field, sets, members);
    }
    sets.define(name, in_assembly_, !card.has("INTERNAL")).add(members);
  }

  void read_surface(Card card) {
    const std::string type = in_capitals(card["TYPE"]);
    if (!type.empty() && type != "ELEMENT" && type != "NODE") return;  // It has no mesh.
    const int boundary = mesh.add_boundary(*surfaces_.insert(card.required("NAME")).first);
    Set nodes;
    for (Fields fields; card.next(fields);) {
      if (type == "NODE") {
        add_members(card, fields[0], node_sets_, nodes);
        continue;
      }
      Set members;
      add_members(card, fields[0], element_sets_, members);
      const std::string side = fields.size() > 1 ? in_capitals(fields[1]) : "";
      // Cubit and Abaqus/CAE make a set for each side, and name it so.
      if (Set* const set = element_sets_.find(card.lines.name(fields[0]));
          set != nullptr && in_capitals(set->name).ends_with("_" + side))
        set->is_group = false;
      const auto [cells, faces] = cells_and_faces(members);
      add_faces(faces, boundary);
      for (const int cell : cells) mesh.add_side(cell, side_named(side, cell, card), boundary);
    }
    if (type == "NODE") mesh.add_node_set(nodes.own, nodes.size, boundary);
  }

  // The edges of shells are E1, E2 and so on.
  [[nodiscard]] const FileSide& side_named(const std::string& name, int cell,
                                           const Card& card) const {
    const std::vector<FileSide>& sides = sides_of(mesh.shape(cell));
    if (name.size() == 2 && (name[0] == 'S' || name[0] == 'E') && name[1] >= '1' &&
        name[1] - '1' < std::ssize(sides))
      return sides[name[1] - '1'];
    card.lines.fail(
        fmt::format("expected one of the sides of {}", table_of(mesh.shape(cell)).plural),
        fmt::format("follow the set or element with one of S1 to S{}", sides.size()));
  }

  [[nodiscard]] std::array<std::vector<int>, 2> cells_and_faces(const Set& set) const {
    std::array<std::vector<int>, 2> lists;
    for (const std::int64_t number : set.own) {
      for (const Element& element : elements_numbered(number))
        lists[element.is_cell ? 0 : 1].push_back(element.index);
    }
    return lists;
  }

  void add_faces(const std::vector<int>& faces, int boundary) {
    for (const int face : faces) mesh.add_face(faces_[face], boundary);
  }

  [[nodiscard]] bool holds_corners(const Set& nodes, const std::vector<int>& cells) const {
    const auto is_held = [&](std::int64_t tag) {
      return std::ranges::binary_search(nodes.own, tag);
    };
    return !nodes.is_group || std::ranges::all_of(cells, [&](int cell) {
      return std::ranges::all_of(mesh.corners(cell), is_held);
    });
  }

  Deck deck_;
  Communicator ranks_;
  Place place_;
  // Of the nodes, and then of the elements of each dimension.
  std::array<std::int64_t, 4> counts_{}, first_{}, end_{}, passed_{};
  std::string instance_;  // What names of its sets start with.
  Matrix3 turn_ = identity;
  Point shift_{};
  bool in_assembly_ = false;
  std::vector<Element> elements_;
  std::vector<std::vector<std::int64_t>> faces_;
  Sets element_sets_;
  Sets node_sets_;
  std::set<std::string> surfaces_;
};

}  // namespace
}  // namespace abaqus

FileMesh read_abaqus(const std::filesystem::path& path, int order, const Communicator& ranks,
                     const AdmitMesh& admit) {
  std::optional<MappedText> text;
  std::unique_ptr<abaqus::Reader> reader;
  ranks.together(
      [&] { reader = std::make_unique<abaqus::Reader>(text.emplace(path).lines(), ranks); });
  reader->name_groups();
  ListedMesh listed = std::move(reader->mesh);
  const hohqmesh::Curves curves = std::move(reader->curves);
  reader.reset();
  FileMesh mesh = std::move(listed).elements(order, {.file = path.string()}, ranks, admit);
  curves.bend(mesh, ranks);
  return mesh;
}

}  // namespace weft
