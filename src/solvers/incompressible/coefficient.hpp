// A viscosity, a diffusivity or a drag, as a field that follows its expression.
#pragma once

#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// All members are collective.
class Coefficient {
 public:
  Coefficient(const Setting& setting, Given given);

  // Tells whether the field may have changed.
  bool update(double time);
  // Throws an InputError unless it is finite and nowhere negative.
  void check(double time);
  [[nodiscard]] const Field& field() const { return field_; }

 private:
  Setting setting_;
  Given given_;
  Assignment assign_;
  Field field_;
  bool is_final_ = false;
};

}  // namespace weft::incompressible
