// Deposits the particles as sources of gravity.
#pragma once

#include <functional>
#include <vector>

#include "particles/deposit.hpp"
#include "solvers/cosmology/sources.kernel.hpp"
#include "solvers/cosmology/universe.hpp"

namespace weft::cosmology {

using Fields = std::vector<CubeField*>;

// For a kernel. Those beyond the given ones are null.
template <int Count, class Field>
kernel::Array<void*, Count> addresses_of(const std::vector<Field*>& fields) {
  kernel::Array<void*, Count> addresses{};
  for (int i = 0; i < std::ssize(fields); ++i) addresses[i] = fields[i]->data();
  return addresses;
}

// Where the sources go. Any may be left empty.
struct Sources {
  Fields density;
  Fields energy;
  Fields momentum;
  Fields stress;
};

class Matter {
 public:
  // The universe must outlive it.
  explicit Matter(Universe& universe);

  // These are collective, and leave the ghosts unfilled. In the first, massive neutrinos count only
  // once they are switched on. The second takes all species, or only some, but no
  // particles that linear theory stands in for.
  void deposit_sources(const Sources& sources);
  void deposit_all(const Sources& sources, const std::vector<int>& only = {});

  // The mean T00 of the massive neutrinos that `deposit_sources` leaves out.
  [[nodiscard]] double smooth_energy() const;

 private:
  using Arguments = kernel::SourceArguments<void>;

  [[nodiscard]] Sources switched_on(const Sources& sources, const Species& species) const;
  // `share_of` gives those of the sources that a species adds to.
  void deposit(const Sources& sources, const std::function<Sources(int species)>& share_of);

  Universe& universe_;
  Deposit<Arguments> rest_mass_;
  Deposit<Arguments> stress_energy_;
};

}  // namespace weft::cosmology
