// The files that a cosmological run writes by redshift, in gevolution's names and formats.
#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "formats/files/files.hpp"
#include "outputs/output.hpp"
#include "solvers/cosmology/gravity.hpp"

namespace weft::cosmology {

// What they are made from. All of it outlives them.
struct Cosmos {
  Universe& universe;
  Gravity& gravity;
  const input::Case& input;
};

// One that is called in every cycle, when its metric is known, and tells by itself what is due.
class CycleOutput : public Output {
 public:
  explicit CycleOutput(const Cosmos& cosmos)
      : Output({Schedule::Kind::by_steps, 1, true}),
        universe_(cosmos.universe),
        gravity_(cosmos.gravity),
        input_(cosmos.input) {}

  void trim(Ledger& ledger, const Moment& first) final {
    ledger_ = &ledger;
    begin_at(universe_.epoch.cycle + (first.resumes ? 1 : 0));
  }
  void write(Ledger& /*ledger*/, const Moment& moment) final {
    if (moment.resumes) return;
    write_due();
    if (moment.is_last()) finish();
  }
  // A restart does not write earlier cycles again, so they must last as long as the checkpoint.
  void save(CheckpointWriter& /*checkpoint*/) const final {
    ranks_.together([&] { std::ranges::for_each(std::exchange(unflushed_, {}), flush_to_disk); });
  }

  // A program may run it without files, and then it never does.
  [[nodiscard]] bool has_begun() const { return ledger_ != nullptr; }
  // Once it has, called around each cycle's kick and drift, a restart's first included. The second
  // comes when the particles are settled and the epoch is the new one, and before a hibernation
  // point is written.
  virtual void before_moving() {}
  virtual void after_moving() {}

 protected:
  [[nodiscard]] Ledger& ledger() const { return *ledger_; }
  // They reach the disk at the system's own pace, but before any later checkpoint.
  void flush_later(const std::vector<std::filesystem::path>& files) {
    unflushed_.insert(files.begin(), files.end());
  }

  Universe& universe_;
  Gravity& gravity_;
  const input::Case& input_;
  const Settings& settings_ = universe_.settings;
  const Communicator& ranks_ = universe_.cube.ranks();

 private:
  // The first cycle that this run writes. It takes back what the files hold of that and later ones:
  // a run from a hibernation point may go on in the folder of the one that wrote it.
  virtual void begin_at(std::int64_t /*cycle*/) {}
  virtual void write_due() {}
  // Follows that in the last cycle of a run, also of one that is stopped.
  virtual void finish() {}

  Ledger* ledger_ = nullptr;
  mutable std::set<std::filesystem::path> unflushed_;
};

std::unique_ptr<CycleOutput> background_table(const Cosmos& cosmos);
std::unique_ptr<CycleOutput> power_spectra(const Cosmos& cosmos);
std::unique_ptr<CycleOutput> snapshots(const Cosmos& cosmos);
std::unique_ptr<CycleOutput> light_cones(const Cosmos& cosmos);
// These are written after moving, when the metric is still the last cycle's.
std::unique_ptr<CycleOutput> hibernation_points(const Cosmos& cosmos);
// density.png and spectra.png, with the table of linear theory that the second shows.
std::unique_ptr<CycleOutput> pictures(const Cosmos& cosmos);

}  // namespace weft::cosmology
