// The universe at the start of a run: drawn from a seed, or read from files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "input/case.hpp"
#include "solvers/cosmology/gravity.hpp"

namespace weft::cosmology {

struct SpeciesPlan {
  std::string name;
  std::optional<int> neutrino;
  double omega = 0;
  std::int64_t total = 0;
};

class InitialConditions {
 public:
  virtual ~InitialConditions() = default;

  // What Universe::species will be, known before any memory is taken.
  [[nodiscard]] virtual std::vector<SpeciesPlan> species() const = 0;
  // Whether they come from weft's linear theory, in which radiation and dark energy cluster.
  [[nodiscard]] virtual bool follows_theory() const { return false; }
  // A line for the log.
  [[nodiscard]] virtual std::string describe() const = 0;
  // Collective. The universe has the species, without particles, and a zero metric. This sets the
  // epoch, the particles and the metric that the first cycle's `solve` starts from.
  virtual void set(Universe& universe, Gravity& gravity) = 0;
};

// Collective. Reads tables, templates and the headers of particle files, and refuses what is wrong
// with them. The arguments outlive the result.
std::unique_ptr<InitialConditions> read_initial_conditions(const input::Case& input,
                                                           const Universe& universe);

}  // namespace weft::cosmology
