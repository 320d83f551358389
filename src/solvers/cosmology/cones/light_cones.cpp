// What observers see: the particles and the metric on their past light cones, cycle by cycle.
#include <optional>
#include <set>

#include "formats/files/files.hpp"
#include "solvers/cosmology/cones/cone_files.hpp"
#include "solvers/cosmology/cones/particle_shells.hpp"
#include "solvers/cosmology/cones/sky_maps.hpp"
#include "solvers/cosmology/output.hpp"

namespace weft::cosmology {
namespace {

namespace fs = std::filesystem;

class LightCones final : public CycleOutput {
 public:
  LightCones(Universe& universe, Gravity& gravity)
      : universe_(universe), gravity_(gravity), ranks_(universe.cube.ranks()) {
    for (const ConeSettings& cone : universe.settings.cones) {
      observers_times_.push_back(universe.background.conformal_time(1 / (1 + cone.redshift)));
      for (const std::string& output : cone.outputs) {
        if (output == "Gadget2" && !shells_) shells_.emplace(universe);
        if (output != "Gadget2" && !maps_) maps_.emplace(universe);
      }
    }
  }

  [[nodiscard]] NamePatterns file_names() const override {
    NamePatterns names;
    for (const ConeSettings& cone : universe_.settings.cones) names = names + cone_file_names(cone);
    return names;
  }

  void write_due(Ledger& ledger) override {
    const auto timed = time();
    if (!has_begun_) begin_at(universe_.epoch.cycle, ledger);
    for (int number = 0; number < count(); ++number) {
      const Cone now = cone(number);
      if (!is_mapped(now) && !ParticleShells::is_due(now)) continue;
      note(add_info_row(now, ledger));
      // A cone's last shell has no inner edge to be in doubt about, and the run may end here.
      if (now.inner <= 0) find_shells(number);
    }
    write_shells(ledger);
    write_maps(ledger);
  }

  void before_moving() override {
    const auto timed = time();
    for (int number = 0; number < count(); ++number) {
      if (cone(number).inner > 0) find_shells(number);
    }
  }

  void after_moving(Ledger& ledger) override {
    const auto timed = time();
    for (Unwritten& one : unwritten_) shells_->settle_doubts(one.shell, one.cone, cone(one.number));
    write_shells(ledger);
  }

  // A restart does not write earlier cycles again, so they must last as long as the checkpoint.
  void save(CheckpointWriter& /*checkpoint*/) const override {
    ranks_.together([&] {
      for (const fs::path& file : unflushed_) flush_to_disk(file);
    });
    unflushed_.clear();
  }

  void resume(Ledger& ledger) override { begin_at(universe_.epoch.cycle + 1, ledger); }

 private:
  struct Unwritten {
    int number;
    Cone cone;
    ParticleShell shell;
  };

  [[nodiscard]] Timers::Scope time() const {
    return universe_.cube.engine().timers.scope("light cones");
  }
  [[nodiscard]] int count() const { return static_cast<int>(observers_times_.size()); }
  [[nodiscard]] Cone cone(int number) const {
    return {universe_.settings.cones[number], observers_times_[number], universe_.epoch};
  }
  static bool is_mapped(const Cone& cone) { return cone.reaches(cone.maps_inner, cone.maps_outer); }
  void note(const std::vector<fs::path>& files) { unflushed_.insert(files.begin(), files.end()); }

  void begin_at(std::int64_t cycle, Ledger& ledger) {
    for (int number = 0; number < count(); ++number)
      cut_cone_files(universe_.settings, number, cycle, ledger);
    has_begun_ = true;
  }

  void find_shells(int number) {
    const Cone now = cone(number);
    if (!ParticleShells::is_due(now)) return;
    ranks_.together([&] {
      for (int species = 0; species < std::ssize(universe_.species); ++species) {
        if (universe_.species[species].total > 0 &&
            universe_.settings.tracer_factors[species] > 0) {
          unwritten_.push_back({number, now, shells_->find(now, species)});
        }
      }
    });
  }

  void write_shells(Ledger& ledger) {
    for (const Unwritten& one : unwritten_) note(shells_->write(one.shell, one.cone, ledger));
    unwritten_.clear();
  }

  // All cones share one computation of each quantity.
  void write_maps(Ledger& ledger) {
    for (const MappedQuantity& mapped : mapped_quantities()) {
      std::vector<CubeField*> fields;
      for (int number = 0; number < count(); ++number) {
        const Cone now = cone(number);
        if (!now.asks_for(mapped.name) || !is_mapped(now)) continue;
        if (fields.empty()) fields = gravity_.field(mapped.quantity);
        note(maps_->write(now, mapped, fields, ledger));
      }
    }
  }

  Universe& universe_;
  Gravity& gravity_;
  Communicator ranks_;
  std::vector<double> observers_times_;
  std::optional<ParticleShells> shells_;
  std::optional<SkyMaps> maps_;
  bool has_begun_ = false;
  std::vector<Unwritten> unwritten_;
  mutable std::set<fs::path> unflushed_;
};

}  // namespace

std::unique_ptr<CycleOutput> light_cones(Universe& universe, Gravity& gravity) {
  return std::make_unique<LightCones>(universe, gravity);
}

}  // namespace weft::cosmology
