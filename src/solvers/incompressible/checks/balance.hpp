// Refuses given velocities that would fill or drain a chamber without an outflow.
#pragma once

#include "elements/space/chambers.hpp"
#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// Both members are collective.
class Balance {
 public:
  // Each chamber has a number of its own.
  Balance(const Context& context, const Chamber& chamber, int number);

  // Throws an InputError, which names the boundary with the most of the excess.
  void check(double time) const;

 private:
  struct Part {
    const Condition* condition;
    expression::Probe flows;  // Out, in, and how much of them is in doubt.
  };

  const Space& space_;
  std::vector<int> anchor_;
  std::unique_ptr<Field> inside_;
  std::vector<Part> parts_;
};

}  // namespace weft::incompressible
