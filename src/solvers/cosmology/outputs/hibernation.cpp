// Writes gevolution's hibernation points: a settings file, and the state that it names.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "solvers/cosmology/outputs/lattice_files.hpp"
#include "solvers/cosmology/outputs/numbered_output.hpp"

namespace weft::cosmology {
namespace {

class HibernationPoints : public CycleOutput {
 public:
  using CycleOutput::CycleOutput;

  [[nodiscard]] NamePatterns file_names() const override {
    const auto& [base, redshifts] = settings_.hibernation;
    NamePatterns names;
    for (int number = 0; number < std::ssize(redshifts); ++number) {
      if (universe_.epoch.is_past(redshifts[number])) continue;
      names.push_back(
          {numbered_stem({}, base, number), "@(.ini|_@(cdm|b|ncdm+([0-9])|phi|chi|B).h5)"});
    }
    return names;
  }

  void after_moving() override {
    const auto& [base, redshifts] = settings_.hibernation;
    for (int number = 0; number < std::ssize(redshifts); ++number) {
      if (!universe_.epoch.is_due(redshifts[number])) continue;
      // gevolution takes paths from where it is started, and weft from where the settings are.
      hibernate(numbered_stem(std::filesystem::absolute(ledger().folder()), base, number));
    }
  }

 private:
  void hibernate(const std::string& stem) {
    const grids::Cube& cube = universe_.cube;
    const auto timed = cube.engine().timers.scope("hibernation");
    // An earlier point's settings must never name a part of this one.
    ledger().on_root([&] { ledger().remove(stem + ".ini"); });

    std::vector<std::string> written;
    const auto name_for = [&](const std::string& part) {
      return written.emplace_back(ledger().claim(fmt::format("{}_{}.h5", stem, part)));
    };
    std::vector<std::string> particle_files;
    for (const Species& species : universe_.species) {
      particle_files.push_back(species.total == 0 ? "/dev/null" : name_for(species.name));
      if (species.total > 0)
        write_particles(particle_files.back(), cube, species, universe_.epoch.redshift());
    }
    std::vector<std::string> metric_files;
    const auto add_field = [&](const char* name, Quantity quantity) {
      write_field(metric_files.emplace_back(name_for(name)), cube, gravity_.field(quantity),
                  universe_.epoch.redshift());
    };
    const Method& method = settings_.method;
    if (method.relativistic) add_field("phi", Quantity::phi);
    if (method.relativistic) add_field("chi", Quantity::chi);
    if (!method.elliptic) add_field("B", Quantity::vector);

    const Epoch& epoch = universe_.epoch;
    std::vector<std::pair<std::string, std::string>> changes{
        {"IC generator", "restart"},
        {"particle file", fmt::format("{}", fmt::join(particle_files, ", "))},
        {"metric file", fmt::format("{}", fmt::join(metric_files, ", "))},
        {"restart redshift", fmt::to_string(epoch.redshift())},
        {"cycle", fmt::to_string(epoch.cycle - 1)},
        {"tau", fmt::to_string(epoch.time)},
        {"dtau", fmt::to_string(epoch.last_step)},
        {"time step limit", fmt::to_string(method.step_limit)},  // gevolution has another default.
        {"gevolution version", "1.3"}};
    if (const std::optional<Patch>& patch = settings_.patch)
      changes.emplace_back("LTB radius", fmt::to_string(patch->radius * settings_.model.boxsize));
    if (universe_.clustering.radiation) changes.emplace_back("radiation treatment", "CLASS");
    if (universe_.clustering.fluid && settings_.model.omega_fluid > 0)
      changes.emplace_back("fluid treatment", "CLASS");
    const std::string settings = settings_text(input_, changes);
    ledger().claim(stem + ".ini");
    ledger().on_root([&] {
      for (const std::string& file : written) flush_to_disk(file);
      write_atomically(stem + ".ini", fmt::format("# A hibernation point at redshift z={:f}\n\n{}",
                                                  epoch.redshift(), settings));
    });
  }
};

}  // namespace

std::unique_ptr<CycleOutput> hibernation_points(const Cosmos& cosmos) {
  return std::make_unique<HibernationPoints>(cosmos);
}

}  // namespace weft::cosmology
