// Brings expressions on a solver's points to the host, as values or as a picture.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "expression/expression.hpp"
#include "pictures/picture.hpp"

namespace weft {

// One of a solver's fields, or an expression that the user wants written beside them.
struct NamedField {
  std::string name;
  expression::Expression value;  // For a solver's field, what Scope::add_field returned.
  bool up_to_constant = false;   // If so, its error is taken with both means removed.
};

// Those of this rank.
struct OwnPoints {
  // The same on any ranks. Elements count in the order of their file or box, and within each, as on
  // a grid, the first axis varies fastest.
  std::vector<std::int64_t> numbers;
  std::vector<expression::Point> positions;
};

// For each component, a value at each of OwnPoints.
using OwnValues = std::vector<std::vector<double>>;

// What these prepare is collective, reads the fields anew at each call, and refers to the solver.
// The expressions may depend on position, time, fields and derivatives.
struct Sampling {
  using Values = std::function<OwnValues(double time)>;
  using Painter = std::function<void(const Shot&)>;

  std::function<OwnPoints()> own_points;
  std::function<Values(const expression::Expression&)> prepare_values;
  std::function<Painter(const NamedField& scalar)> prepare_picture;
};

}  // namespace weft
