// An expression as the user typed it, and as it is once compiled: a shape and its components.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "expression/scalar.hpp"

namespace weft::expression {

// A text or, if it has items, an array: a vector of scalars or a tensor of rows.
struct Formula {
  std::string text;
  Place place;
  std::vector<Formula> items;
};

// The value of each is its rank.
enum class Shape : std::uint8_t { scalar, vector, tensor };

struct Expression {
  Shape shape = Shape::scalar;
  std::vector<Scalar> components;  // 1, dimension or dimension², row by row.

  [[nodiscard]] Variables depends_on() const;
  [[nodiscard]] bool is_zero() const;
};

// For example {.position = true} for a mesh's map, or
// {.position = true, .time = true, .fields = true, .derivatives = true} for a body force.
using Allowed = Variables;

// "scalar", "vector" or "tensor".
std::string name_of(Shape shape);

}  // namespace weft::expression
