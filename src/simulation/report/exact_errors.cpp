#include "simulation/report/exact_errors.hpp"

#include <algorithm>
#include <cmath>

#include "base/spelling.hpp"

namespace weft {
namespace {

using expression::Reduction;
using expression::Scalar;

NamedField field_named_by(const input::Value& entry, const std::vector<NamedField>& fields) {
  std::vector<std::string> names;
  for (const NamedField& field : fields) {
    if (field.name == entry.name()) return field;
    names.push_back(field.name);
  }
  entry.refuse("is not a field", suggest_name(entry.name(), names));
}

}  // namespace

ExactErrors::ExactErrors(const input::Value& exact, Discretisation& domain) {
  std::vector<Scalar> offsets;
  std::vector<Scalar> squares;
  for (const input::Value& entry : exact.entries()) {
    const NamedField field = field_named_by(entry, domain.fields);
    const auto solution = entry.expression(field.value.shape, {.position = true, .time = true});

    Scalar square = 0;
    for (std::size_t i = 0; i < solution.components.size(); ++i) {
      Scalar difference = field.value.components[i] - solution.components[i];
      if (field.up_to_constant) {
        offsets.push_back(difference);
        difference = difference - expression::parameter(static_cast<int>(offsets.size()) - 1);
      }
      square = square + difference * difference;
    }
    names_.push_back(field.name);
    squares.push_back(square);
  }
  if (names_.empty()) return;

  expression::Evaluator& evaluator = domain.evaluator();
  if (!offsets.empty()) offsets_ = evaluator.prepare_reduction(offsets, Reduction::mean, "");
  mean_squares_ = evaluator.prepare_reduction(squares, Reduction::mean, "");
  largest_squares_ = evaluator.prepare_reduction(squares, Reduction::maximum, "");
}

std::vector<FieldError> ExactErrors::measure(double time) const {
  if (names_.empty()) return {};
  const std::vector<double> offsets = offsets_ ? offsets_(time, {}) : std::vector<double>();
  const std::vector<double> mean = mean_squares_(time, offsets);
  const std::vector<double> largest = largest_squares_(time, offsets);

  std::vector<FieldError> errors;
  errors.reserve(names_.size());
  for (std::size_t i = 0; i < names_.size(); ++i) {
    errors.push_back({names_[i], std::sqrt(mean[i]), std::sqrt(largest[i])});
  }
  return errors;
}

}  // namespace weft
