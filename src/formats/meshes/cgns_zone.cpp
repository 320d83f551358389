#include "formats/meshes/cgns_zone.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace weft::cgns {
namespace {

constexpr std::int64_t mixed = 20;
constexpr std::int64_t numbers_at_once = 1 << 18;

struct ElementType {
  CellType cell;
  int nodes = 0;
};

// Version 3.0 alone put PYRA_13 among the older types.
std::int64_t as_numbered_now(std::int64_t type, double version) {
  if (version < 2.999 || version > 3.099 || type < 13 || type > 21) return type;
  return type == 13 ? 21 : type - 1;
}

// By its value in ElementType_t.
const ElementType& element_type(std::int64_t number, double version, const Node& section) {
  static const auto types = [] {
    struct Row {
      int number, order, nodes;
    };
    using enum CellShape;
    // clang-format off
    const std::map<CellShape, std::vector<Row>> rows{
        {point, {{2, 1, 1}}},
        {line, {{3, 1, 2}, {4, 2, 3}, {24, 3, 4}, {40, 4, 5}}},
        {triangle, {{5, 1, 3}, {6, 2, 6}, {25, 3, 9}, {26, 3, 10}, {41, 4, 12}, {42, 4, 15}}},
        {quadrilateral, {{7, 1, 4}, {8, 2, 8}, {9, 2, 9}, {27, 3, 12}, {28, 3, 16}, {43, 4, 16},
                         {44, 4, 25}}},
        {tetrahedron, {{10, 1, 4}, {11, 2, 10}, {29, 3, 16}, {30, 3, 20}, {45, 4, 22}, {46, 4, 34},
                       {47, 4, 35}}},
        {pyramid, {{12, 1, 5}, {21, 2, 13}, {13, 2, 14}, {31, 3, 21}, {32, 3, 29}, {33, 3, 30},
                   {48, 4, 29}, {49, 4, 50}, {50, 4, 55}}},
        {prism, {{14, 1, 6}, {15, 2, 15}, {16, 2, 18}, {34, 3, 24}, {35, 3, 38}, {36, 3, 40},
                 {51, 4, 33}, {52, 4, 66}, {53, 4, 75}}},
        {hexahedron, {{17, 1, 8}, {18, 2, 20}, {19, 2, 27}, {37, 3, 32}, {38, 3, 56}, {39, 3, 64},
                      {54, 4, 44}, {55, 4, 98}, {56, 4, 125}}}};
    // clang-format on
    std::map<std::int64_t, ElementType> all;
    for (const auto& [shape, family] : rows) {
      for (const Row& row : family)
        all[row.number] = {standard_type(shape, row.order, row.nodes), row.nodes};
    }
    return all;
  }();
  const auto found = types.find(as_numbered_now(number, version));
  if (found != types.end()) return found->second;
  section.fail(number == 22 || number == 23
                   ? "the mesh is of polygons or polyhedra (NGON_n and NFACE_n)"
                   : fmt::format("weft does not know elements of type {}", number),
               "export triangles, quadrilaterals, tetrahedra, prisms or hexahedra as such");
}

int dimension_of(const CellType& type) { return table_of(type.shape).dimension; }

template <class Take>
void for_indices(const Index& low, const Index& high, const Take& take) {
  for (Index at = low; at[2] <= high[2]; ++at[2]) {
    for (at[1] = low[1]; at[1] <= high[1]; ++at[1]) {
      for (at[0] = low[0]; at[0] <= high[0]; ++at[0]) take(at);
    }
  }
}

}  // namespace

std::vector<Node> Branch::all(std::string_view label) const {
  std::vector<Node> found;
  std::ranges::copy_if(children, std::back_inserter(found),
                       [&](const Node& child) { return child.label == label; });
  return found;
}

const Node* Branch::find(std::string_view name) const {
  const auto child = std::ranges::find(children, name, &Node::name);
  return child == children.end() ? nullptr : &*child;
}

const Node& Branch::operator[](std::string_view name) const {
  if (const Node* child = find(name)) return *child;
  node.fail(fmt::format("has no {}", name));
}

std::string Branch::text(std::string_view name, const std::string& otherwise) const {
  const Node* child = find(name);
  return child != nullptr ? child->text() : otherwise;
}

Zone::Zone(const Node& node, int dimension, std::int64_t nodes_before, double version)
    : branch(node),
      dimension_(dimension),
      nodes_before_(nodes_before),
      version_(version),
      is_structured_(branch.text("ZoneType", "Structured") == "Structured") {
  cells = is_structured_ ? 1 : 0;
  const Branch grid(branch["GridCoordinates"]);
  if (const Node* rind = grid.find("Rind");
      rind != nullptr && rind->integers(0, rind->size()) != std::vector<std::int64_t>(rind->size()))
    rind->fail("the grid has ghost layers", "export it without rind planes");
  if (grid.find("CoordinateX") == nullptr)
    grid.node.fail("has no CoordinateX", "export the grid in Cartesian coordinates");
  const std::int64_t stored = grid["CoordinateX"].size();
  for (int axis = 0; const std::int64_t length : node.integers(0, is_structured_ ? dimension : 1)) {
    if (length < 2 || length > stored / nodes)
      node.fail(fmt::format("its size does not fit the {} nodes of its grid", stored));
    extent_[axis++] = length;
    nodes *= length;
    cells *= length - 1;
  }
  if (is_structured_) return;
  for (const Node& section : branch.all("Elements_t")) add_section(section);
  std::ranges::stable_sort(sections, {}, &Section::first);
}

void Zone::add_section(const Node& node) {
  const Branch parts(node);
  const std::vector<std::int64_t> range = parts["ElementRange"].integers(0, 2);
  if (range[1] < range[0]) return;
  Section section{node, parts["ElementConnectivity"], node.integers(0, 1)[0], range[0]};
  if (range[0] < 0 || range[1] - range[0] >= section.connectivity.size() ||
      range[1] > std::int64_t{1} << 60)
    node.fail(fmt::format("announces elements {} to {}, which it cannot hold", range[0], range[1]));
  section.count = range[1] - range[0] + 1;
  if (as_numbered_now(section.type, version_) == mixed) {
    for_elements(section, 0, section.count,
                 [&](auto /*number*/, const CellType& type, auto /*indices*/) {
                   ++section.of_dimension[dimension_of(type)];
                 });
  } else {
    section.of_dimension[dimension_of(element_type(section.type, version_, node).cell)] =
        section.count;
  }
  if (dimension_ == 2 && section.of_dimension[3] > 0)
    node.fail("has solid cells, but its base is 2D");
  cells += section.of_dimension[dimension_];
  sections.push_back(std::move(section));
}

// A MIXED section puts its type before each element, so it is read from its start.
void Zone::for_elements(const Section& section, std::int64_t first, std::int64_t end,
                        const TakeElement& take) const {
  const bool is_mixed = as_numbered_now(section.type, version_) == mixed;
  const ElementType* type =
      is_mixed ? nullptr : &element_type(section.type, version_, section.node);
  const std::int64_t stored = is_mixed ? section.connectivity.size() : end * type->nodes;
  std::int64_t place = is_mixed ? 0 : first * type->nodes;
  std::int64_t window_start = 0;
  std::vector<std::int64_t> window;
  const auto next = [&](std::int64_t count) {
    if (place + count > window_start + std::ssize(window)) {
      window = section.connectivity.integers(
          place, std::max(count, std::min(numbers_at_once, stored - place)));
      window_start = place;
    }
    return std::span(window).subspan(std::exchange(place, place + count) - window_start, count);
  };
  for (std::int64_t i = is_mixed ? 0 : first; i < end; ++i) {
    if (is_mixed) type = &element_type(next(1)[0], version_, section.node);
    const std::span indices = next(type->nodes);
    if (i >= first) take(section.first + i, type->cell, indices);
  }
}

std::int64_t Zone::tag(const Index& vertex, const Node& source) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (vertex[axis] >= 1 && vertex[axis] <= extent_[axis]) continue;
    source.fail(
        fmt::format("has node {}, which is missing",
                    fmt::join(std::span(vertex).first(is_structured_ ? dimension_ : 1), ", ")));
  }
  return nodes_before_ + vertex[0] + extent_[0] * (vertex[1] - 1 + extent_[1] * (vertex[2] - 1));
}

std::vector<std::int64_t> Zone::corners(const Index& vertex, int normal, const Node& source) const {
  std::vector<std::int64_t> tags;
  static const CellType cube = linear_type(CellShape::hexahedron);
  for (const LatticePlace& step : std::span(cube.places).first(1 << dimension_)) {
    if (normal < 0 || step[normal] == 0)
      tags.push_back(tag({vertex[0] + step[0], vertex[1] + step[1], vertex[2] + step[2]}, source));
  }
  return tags;
}

void Zone::read_nodes(ListedMesh& mesh, const Communicator& ranks) const {
  const Blocks runs{nodes, ranks.size()};
  const std::int64_t first = runs.first(ranks.rank());
  const std::int64_t count = runs.first(ranks.rank() + 1) - first;
  const Branch grid(branch["GridCoordinates"]);
  const std::vector<double> x = grid["CoordinateX"].reals(first, count);
  const std::vector<double> y = grid["CoordinateY"].reals(first, count);
  const std::vector<double> z = dimension_ == 3 || grid.find("CoordinateZ") != nullptr
                                    ? grid["CoordinateZ"].reals(first, count)
                                    : std::vector<double>(count);
  for (std::int64_t i = 0; i < count; ++i)
    mesh.add_node(nodes_before_ + first + i + 1, {x[i], y[i], z[i]});
}

// The run counts from the section's first cell.
void Zone::read_section(const Section& section, std::int64_t first, std::int64_t end,
                        ListedMesh& mesh, const Communicator& ranks) {
  std::array<std::int64_t, 4> from{}, to{}, passed{};  // For each dimension.
  const Blocks faces{section.of_dimension[dimension_ - 1], ranks.size()};
  from[dimension_ - 1] = faces.first(ranks.rank());
  to[dimension_ - 1] = faces.first(ranks.rank() + 1);
  from[dimension_] = std::clamp<std::int64_t>(first, 0, section.of_dimension[dimension_]);
  to[dimension_] = std::clamp<std::int64_t>(end, 0, section.of_dimension[dimension_]);
  if (from == to) return;

  std::vector<std::int64_t> tags;
  const auto take = [&](std::int64_t number, const CellType& type,
                        std::span<const std::int64_t> indices) {
    const int dimension = dimension_of(type);
    const std::int64_t place = passed[dimension]++;
    if (place < from[dimension] || place >= to[dimension]) return;
    tags.clear();
    for (const std::int64_t index : indices)
      tags.push_back(tag({index, 1, 1}, section.connectivity));
    Element& element = elements_.emplace_back(number);
    if (dimension == dimension_) {
      element.cell = mesh.cells();
      mesh.add_cell(type, tags);
    } else {
      std::copy_n(tags.begin(), table_of(type.shape).corners.size(), element.corners.begin());
    }
  };
  for (const int dimension : {dimension_ - 1, dimension_}) {
    if (section.of_dimension[dimension] < section.count) continue;
    passed[dimension] = from[dimension];
    for_elements(section, from[dimension], to[dimension], take);
    return;
  }
  for_elements(section, 0, section.count, take);
}

void Zone::read(std::int64_t first, std::int64_t end, ListedMesh& mesh, const Communicator& ranks) {
  read_nodes(mesh, ranks);
  first_cell = mesh.cells();
  first_own_ = std::max<std::int64_t>(first, 0);
  const CellType type =
      linear_type(dimension_ == 3 ? CellShape::hexahedron : CellShape::quadrilateral);
  for (std::int64_t cell = first_own_; is_structured_ && cell < std::min(end, cells); ++cell) {
    const std::int64_t row = cell / (extent_[0] - 1);
    const Index vertex{cell % (extent_[0] - 1) + 1, row % (extent_[1] - 1) + 1,
                       row / (extent_[1] - 1) + 1};
    mesh.add_cell(type, corners(vertex, -1, branch.node));
  }
  for (std::int64_t before = 0; const Section& section : sections) {
    read_section(section, first - before, end - before, mesh, ranks);
    before += section.of_dimension[dimension_];
  }
  std::ranges::stable_sort(elements_, {}, &Element::number);
  end_cell = mesh.cells();
}

void Zone::for_boxes(const Node& points, const TakeBox& take) const {
  const int width = is_structured_ ? dimension_ : 1;
  const bool is_range = points.name.find("Range") != std::string::npos;
  const std::vector<std::int64_t> values = points.integers(0, is_range ? 2 * width : points.size());
  const std::size_t other_end = is_range ? width : 0;
  for (std::size_t i = 0; i + other_end + width <= values.size(); i += other_end + width) {
    Index low{1, 1, 1};
    Index high = low;
    for (int axis = 0; axis < width; ++axis)
      std::tie(low[axis], high[axis]) = std::minmax(values[i + axis], values[i + other_end + axis]);
    take(low, high);
  }
}

void Zone::add_elements(std::int64_t first, std::int64_t last, Members& members) const {
  auto section = std::ranges::upper_bound(sections, last, {}, &Section::first);
  while (section != sections.begin() && (--section)->first + section->count > first) {
    members.has_cells = members.has_cells || section->of_dimension[dimension_] > 0;
    members.has_faces = members.has_faces || section->of_dimension[dimension_ - 1] > 0;
  }
  for (auto element = std::ranges::lower_bound(elements_, first, {}, &Element::number);
       element != elements_.end() && element->number <= last; ++element) {
    if (element->cell >= 0) {
      members.cells.push_back(element->cell);
    } else {
      members.faces.emplace_back(element->corners.begin(), element->corners.end());
    }
  }
}

Zone::Members Zone::members(const Section& section) const {
  Members found;
  add_elements(section.first, section.first + section.count - 1, found);
  return found;
}

Zone::Members Zone::members(const Node& points, const std::string& location,
                            ListedMesh& mesh) const {
  Members found;
  const bool is_of_nodes = location == "Vertex" && !points.name.starts_with("Element");
  const std::size_t normal =
      location.ends_with("FaceCenter") ? std::string_view("IJK").find(location[0]) : 3;
  if (is_structured_ && !is_of_nodes && std::cmp_greater_equal(normal, dimension_) &&
      location != "CellCenter") {
    points.fail(fmt::format("weft does not read {:.32} indices in a structured zone", location),
                "export its boundary conditions by vertex");
  }
  const auto take = [&](const Index& at) {
    if (is_of_nodes) {
      ++found.listed_nodes;
      const std::int64_t node = tag(at, points);
      if (std::ranges::binary_search(mesh.all_corners(), node)) found.nodes.push_back(node);
    } else if (location == "CellCenter") {
      found.has_cells = true;
      std::ignore = corners(at, -1, points);
      const std::int64_t cell =
          at[0] - 1 + (extent_[0] - 1) * (at[1] - 1 + (extent_[1] - 1) * (at[2] - 1)) - first_own_;
      if (cell >= 0 && cell < end_cell - first_cell)
        found.cells.push_back(first_cell + static_cast<int>(cell));
    } else {
      found.has_faces = true;
      std::vector<std::int64_t> face = corners(at, static_cast<int>(normal), points);
      if (std::ranges::binary_search(mesh.all_corners(), face[0]))
        found.faces.push_back(std::move(face));
    }
  };
  for_boxes(points, [&](const Index& low, const Index& high) {
    if (is_structured_ || is_of_nodes) {
      std::ignore = tag(low, points);
      std::ignore = tag(high, points);
      for_indices(low, high, take);
    } else {
      add_elements(low[0], high[0], found);
    }
  });
  return found;
}

}  // namespace weft::cgns
