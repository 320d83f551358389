// Measures, reads and replaces a solver's fields by name, in the order of the points' numbers.
#pragma once

#include <map>
#include <span>
#include <string>

#include "expression/monitors.hpp"
#include "simulation/simulation.hpp"

namespace weft {

// Its members are collective, but for `points`. An expression is compiled when it is first named.
class FieldAccess {
 public:
  FieldAccess(const input::Case& input, Simulation& simulation);

  const OwnPoints& points();
  double measure(const std::string& text, double time);
  std::vector<double> read(const std::string& text, double time);
  void write(const std::string& name, std::span<const double> values, double time);

 private:
  [[nodiscard]] NamedField assignable(const std::string& name) const;
  const std::vector<std::size_t>& order();

  const expression::Scope& scope_;
  Discretisation& domain_;
  Communicator ranks_;
  // Made when first needed. For each point in the order of their numbers, its place in the
  // solver's.
  std::vector<std::size_t> order_;
  OwnPoints sorted_;
  std::map<std::string, std::unique_ptr<expression::Monitors>> measures_;
  std::map<std::string, Discretisation::Values> readers_;
};

}  // namespace weft
