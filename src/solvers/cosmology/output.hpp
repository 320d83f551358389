// The files that a cosmological run writes by redshift, in gevolution's names and formats.
#pragma once

#include <memory>

#include "outputs/output.hpp"
#include "solvers/cosmology/gravity.hpp"

namespace weft::cosmology {

// One that is called in every cycle, when its metric is known, and tells by itself what is due.
class CycleOutput : public Output {
 public:
  CycleOutput() : Output({Schedule::Kind::by_steps, 1, true}) {}

  void write(Ledger& ledger, const Moment& moment) final {
    if (moment.resumes) return;
    write_due(ledger);
    if (moment.is_last()) finish(ledger);
  }
  void trim(Ledger& ledger, const Moment& first) final {
    if (first.resumes) resume(ledger);
  }

  // Called around each cycle's kick and drift, a restart's first included. The second comes when
  // the particles are settled and the epoch is the new one, and before a hibernation point is
  // written.
  virtual void before_moving() {}
  virtual void after_moving(Ledger& /*ledger*/) {}

 private:
  virtual void write_due(Ledger& /*ledger*/) {}
  // Follows that in the last cycle of a run, also of one that is stopped.
  virtual void finish(Ledger& /*ledger*/) {}
  // On a restart, takes back what the files hold of cycles after the universe's.
  virtual void resume(Ledger& /*ledger*/) {}
};

// The arguments outlive what these give.
std::unique_ptr<CycleOutput> background_table(Universe& universe, Gravity& gravity);
std::unique_ptr<CycleOutput> power_spectra(Universe& universe, Gravity& gravity);
std::unique_ptr<CycleOutput> snapshots(Universe& universe, Gravity& gravity);
std::unique_ptr<CycleOutput> light_cones(Universe& universe, Gravity& gravity);
// These are written after moving, when the metric is still the last cycle's.
std::unique_ptr<CycleOutput> hibernation_points(Universe& universe, Gravity& gravity,
                                                const input::Case& input);
// density.png and spectra.png, with the table of linear theory that the second shows.
std::unique_ptr<CycleOutput> pictures(Universe& universe, Gravity& gravity,
                                      const input::Case& input);

}  // namespace weft::cosmology
