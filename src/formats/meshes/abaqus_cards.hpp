// Divides an Abaqus input file into its keywords, each with its parameters and lines of data.
#pragma once

#include <map>
#include <optional>

#include "formats/meshes/text_lines.hpp"
#include "mesh/shapes.hpp"

namespace weft::abaqus {

using Fields = std::vector<std::string_view>;

// Keywords, parameters and references to sets mean the same in any case.
std::string in_capitals(std::string_view text);

struct Card {
  std::string keyword;                                 // In capitals, without its star.
  std::map<std::string, std::string_view> parameters;  // By their names in capitals.
  TextLines lines;                                     // At the keyword, until data is read.

  [[nodiscard]] bool has(const std::string& parameter) const {
    return parameters.contains(parameter);
  }
  // Empty if it is not there.
  [[nodiscard]] std::string operator[](const std::string& parameter) const;
  [[nodiscard]] std::string required(const std::string& parameter) const;
  // What lies between the commas of its next line of data, if it has another.
  bool next(Fields& fields);
  // An element's number and its nodes, which may take several lines.
  bool next_element(int nodes, Fields& fields);
};

struct Deck {
  std::vector<Card> cards;
  std::optional<TextLines> hohqmesh;  // At the heading of its comments.
};

Deck read_cards(TextLines lines);

struct ElementType {
  CellType cell;  // Of a line, only the corners.
  int nodes = 0;

  [[nodiscard]] int dimension() const { return table_of(cell.shape).dimension; }
};

// Of an *ELEMENT.
ElementType element_type(const Card& card);

}  // namespace weft::abaqus
