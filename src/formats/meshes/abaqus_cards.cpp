#include "formats/meshes/abaqus_cards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>

#include "base/text.hpp"
#include "formats/meshes/gmsh_types.hpp"
#include "formats/meshes/hohqmesh.hpp"

namespace weft::abaqus {
namespace {

void add_fields(std::string_view line, Fields& fields) {
  while (!line.empty()) {
    std::size_t end = 0;
    for (bool is_quoted = false; end < line.size() && (is_quoted || line[end] != ','); ++end)
      is_quoted = is_quoted != (line[end] == '"');
    fields.push_back(trimmed(line.substr(0, end), " \t\""));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

Card read_keyword(TextLines& lines) {
  Fields fields;
  add_fields(lines.line(), fields);
  // Some programs end a keyword's line with a comma although its data follows.
  for (TextLines ahead = lines; lines.line().ends_with(',') && ahead.advance(); lines = ahead) {
    if (std::isalpha(static_cast<unsigned char>(ahead.line()[0])) == 0) break;
    add_fields(ahead.line(), fields);
  }
  Card card{in_capitals(trimmed(fields[0], "* \t")), {}, lines};
  for (const std::string_view field : std::span(fields).subspan(1)) {
    const std::size_t sign = std::min(field.find('='), field.size());
    card.parameters[in_capitals(trimmed(field.substr(0, sign)))] =
        trimmed(field.substr(sign), "= \t\"");
  }
  return card;
}

// The nodes that follow the corners, up to those of the complete quadratic cell.
std::vector<std::vector<int>> middles_of(CellShape shape) {
  // clang-format off
  switch (shape) {
    case CellShape::triangle: return {{0, 1}, {1, 2}, {2, 0}};
    case CellShape::quadrilateral: return {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 1, 2, 3}};
    case CellShape::tetrahedron: return {{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}};
    case CellShape::prism:
      return {{0, 1}, {1, 2}, {2, 0}, {3, 4}, {4, 5}, {5, 3}, {0, 3}, {1, 4}, {2, 5},
              {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}};
    case CellShape::hexahedron:
      return {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 5}, {5, 6}, {6, 7}, {7, 4},
              {0, 4}, {1, 5}, {2, 6}, {3, 7}, {0, 1, 2, 3, 4, 5, 6, 7},
              {0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}};
    default: return {};
  }
  // clang-format on
}

// A type's name tells its physics, and then its number of nodes. Gives zeros for an unknown one.
std::pair<int, int> dimension_and_nodes(std::string_view name) {
  static const std::array<std::vector<std::string_view>, 3> families{
      {{"T2D", "T3D", "R2D", "DC1D"},
       {"CPS", "CPE", "CPEG", "CAX", "CGAX", "DC2D", "DCC2D", "DCAX", "AC2D", "ACAX", "S", "DS",
        "M3D", "R3D", "SFM3D"},
       {"C3D", "DC3D", "DCC3D", "AC3D", "EC3D", "FC3D", "F3D", "EMC3D", "SC"}}};
  if (name.starts_with("STRI")) return {2, name == "STRI3" ? 3 : 6};
  if (name.starts_with("B2") || name.starts_with("B3"))  // Beams end in their order.
    return {1, name.substr(2).starts_with('2') ? 3 : 2};
  for (int dimension = 1; dimension <= 3; ++dimension) {
    for (const std::string_view family : families[dimension - 1]) {
      int nodes = 0;
      if (name.starts_with(family))
        std::from_chars(name.data() + family.size(), name.data() + name.size(), nodes);
      if (nodes > 0) return {dimension, name == "C3D15V" ? 18 : nodes};
    }
  }
  return {};
}

}  // namespace

std::string in_capitals(std::string_view text) {
  std::string capitals(text);
  for (char& c : capitals) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return capitals;
}

std::string Card::operator[](const std::string& parameter) const {
  return has(parameter) ? lines.name(parameters.at(parameter)) : "";
}

std::string Card::required(const std::string& parameter) const {
  std::string value = (*this)[parameter];
  if (value.empty())
    lines.fail(fmt::format("*{} has no {}", keyword, parameter),
               fmt::format("add '{}=...'", parameter));
  return value;
}

bool Card::next(Fields& fields) {
  fields.clear();
  for (TextLines ahead = lines; fields.empty() && ahead.advance(); lines = ahead) {
    if (ahead.line().starts_with("**")) continue;
    if (ahead.line().starts_with('*')) break;
    add_fields(ahead.line(), fields);
  }
  return !fields.empty();
}

bool Card::next_element(int nodes, Fields& fields) {
  if (!next(fields)) return false;
  const TextLines start = lines;
  for (Fields more; std::ssize(fields) <= nodes && next(more);)
    fields.insert(fields.end(), more.begin(), more.end());
  if (std::ssize(fields) == nodes + 1) return true;
  start.fail(fmt::format("expected the {} nodes of an element of type {}", nodes, (*this)["TYPE"]),
             "mend the line; for elements above the second order, save a .msh or .cgns file");
}

Deck read_cards(TextLines lines) {
  Deck deck;
  while (lines.advance()) {
    if (lines.line().starts_with("**")) {
      if (lines.line().find(hohqmesh::heading) != std::string_view::npos) deck.hohqmesh = lines;
    } else if (lines.line().starts_with('*')) {
      deck.cards.push_back(read_keyword(lines));
    }
  }
  return deck;
}

ElementType element_type(const Card& card) {
  using enum CellShape;
  static const std::map<std::pair<int, int>, CellShape> shapes{
      {{1, 2}, line},          {{1, 3}, line},          {{2, 3}, triangle},
      {{2, 6}, triangle},      {{2, 4}, quadrilateral}, {{2, 8}, quadrilateral},
      {{2, 9}, quadrilateral}, {{3, 4}, tetrahedron},   {{3, 10}, tetrahedron},
      {{3, 5}, pyramid},       {{3, 13}, pyramid},      {{3, 14}, pyramid},
      {{3, 6}, prism},         {{3, 15}, prism},        {{3, 18}, prism},
      {{3, 8}, hexahedron},    {{3, 20}, hexahedron},   {{3, 27}, hexahedron}};
  const std::string name = card.required("TYPE");
  const auto found = shapes.find(dimension_and_nodes(in_capitals(name)));
  if (found == shapes.end()) {
    card.lines.fail(fmt::format("weft does not know elements of type {:.24}", name),
                    "keep only solid, plane, shell and line elements, such as C3D8, CPS4 and T3D2");
  }
  // Gmsh gives this name to its prism of 18 nodes too, and lists those in its own order.
  if (Fields fields; name == "C3D6" && Card(card).next(fields) && fields.size() > 7)
    return {gmsh_type(13).value(), 18};
  ElementType type{linear_type(found->second), found->first.second};
  const std::vector<std::vector<int>> middles = middles_of(found->second);
  const std::size_t more = type.nodes - type.cell.places.size();
  if (more > 0 && !middles.empty())
    type.cell = quadratic_type(found->second, std::span(middles).first(more));
  return type;
}

}  // namespace weft::abaqus
