// Measures how far the fields are from the solutions under [exact].
#pragma once

#include <string>
#include <vector>

#include "domains/discretisation.hpp"
#include "expression/evaluator.hpp"
#include "input/value.hpp"

namespace weft {

// Of the Euclidean norm of the difference: the root of its mean square, and its maximum.
struct FieldError {
  std::string field;
  double l2 = 0;
  double linf = 0;
};

class ExactErrors {
 public:
  // Collective, as is `measure`. The domain must outlive this object.
  ExactErrors(const input::Value& exact, Discretisation& domain);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::vector<FieldError> measure(double time) const;

 private:
  std::vector<std::string> names_;
  expression::Probe offsets_;  // Empty unless a field is defined up to a constant.
  expression::Probe mean_squares_;
  expression::Probe largest_squares_;
};

}  // namespace weft
