// The files that a cosmological run writes by redshift, in gevolution's names and formats.
#pragma once

#include <memory>

#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "solvers/cosmology/gravity.hpp"

namespace weft::cosmology {

// All members are collective. Constructors ask for their kernels and touch no file.
class Output {
 public:
  virtual ~Output() = default;

  // Not collective. Of the files that it would write from this epoch on.
  [[nodiscard]] virtual NamePatterns names() const = 0;
  // Called once in every cycle, when its metric is known.
  virtual void write_due(Ledger& /*ledger*/) {}
  // Follows that in the last cycle of a run, also of one that is stopped.
  virtual void finish(Ledger& /*ledger*/) {}
  // Called around each cycle's kick and drift, a restart's first included. The second comes when
  // the particles are settled and the epoch is the new one, and before a hibernation point is
  // written.
  virtual void before_moving() {}
  virtual void after_moving(Ledger& /*ledger*/) {}
  // Before a checkpoint, which follows its cycle's `write_due`: what was written must outlast it.
  virtual void flush() const {}
  // On a restart, takes back what the files hold of cycles after the universe's.
  virtual void trim(Ledger& /*ledger*/) {}
};

// The arguments outlive what these give.
std::unique_ptr<Output> background_table(Universe& universe, Gravity& gravity);
std::unique_ptr<Output> power_spectra(Universe& universe, Gravity& gravity);
std::unique_ptr<Output> snapshots(Universe& universe, Gravity& gravity);
std::unique_ptr<Output> light_cones(Universe& universe, Gravity& gravity);
// These are written after moving, when the metric is still the last cycle's.
std::unique_ptr<Output> hibernation_points(Universe& universe, Gravity& gravity,
                                           const input::Case& input);
// density.png and spectra.png, with the table of linear theory that the second shows.
std::unique_ptr<Output> pictures(Universe& universe, Gravity& gravity, const input::Case& input);

}  // namespace weft::cosmology
