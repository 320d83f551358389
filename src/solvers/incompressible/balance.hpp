// Refuses given velocities that would fill or drain a chamber without an outflow.
#pragma once

#include "elements/chambers.hpp"
#include "solvers/incompressible/balance.kernel.hpp"
#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

// Both members are collective.
class Balance {
 public:
  Balance(const Setting& setting, const Chamber& chamber);

  // Throws an InputError, which names the boundary with the most of the excess.
  void check(const Field& u, double time) const;

 private:
  struct Part {
    const Condition* condition;
    Buffer<int> nodes;
    Buffer<double> areas;
  };

  const Space& space_;
  std::vector<int> anchor_;
  std::vector<Part> parts_;
  Kernel<kernel::SumFlows> sum_flows_;
};

}  // namespace weft::incompressible
