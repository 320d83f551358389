// Looks for what a force or a source does between the ends of a step, where the scheme sees
// nothing.
#pragma once

#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// All members are collective.
class SourceWatch {
 public:
  explicit SourceWatch(const Context& context);

  // During a step: the mean rate that it has passed over for each field.
  [[nodiscard]] ByField<double> overlooked(double time) const;
  // The time in which the sources would carry the fields to one of their thresholds.
  [[nodiscard]] double time_to_threshold(double time) const;

 private:
  std::size_t scalars_;
  expression::Probe overlooked_;
  expression::Probe approaches_;  // The distance to each threshold, and the speed towards it.
};

}  // namespace weft::incompressible
