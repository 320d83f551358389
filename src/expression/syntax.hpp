// Parses the text of an expression into a tree, before any name has a meaning.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "expression/expression.hpp"
#include "expression/unit_syntax.hpp"

namespace weft::expression {

struct Syntax {
  enum class Kind : std::uint8_t { number, name, quoted, array, component, operation, call };

  Kind kind = Kind::number;
  std::string_view word;  // The name, the operator, the function, or the letters after the dot.
  std::vector<Syntax> operands;
  std::string_view text;  // The whole term, for messages.
  double number = 0;      // In SI.
  std::optional<WrittenUnit> unit;
  int depth = 0;         // The longest chain of operations in it.
  std::size_t size = 1;  // Its nodes.
};

// For an expression that passes limits::chained_operations, or limits::operations.
[[noreturn]] void refuse_long_chain(const Place& place);
[[noreturn]] void refuse_expansion(const Place& place);

// The tree refers to the text.
Syntax parse(std::string_view text, const Place& place);

// Parses the formula or its items. Each term comes before its operands, with the place of its text.
void for_each_term(const Formula& formula,
                   const std::function<void(const Syntax&, const Place&)>& visit);

}  // namespace weft::expression
