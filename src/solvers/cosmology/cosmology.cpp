#include "solvers/cosmology/cosmology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>

#include "domains/memory_limit.hpp"
#include "domains/on_grids/checks.hpp"
#include "simulation/report/timing.hpp"
#include "solvers/cosmology/budget.hpp"
#include "solvers/cosmology/initial/amplitudes.hpp"
#include "solvers/cosmology/linear/handover.hpp"
#include "solvers/cosmology/mirror.hpp"
#include "solvers/cosmology/motion.hpp"
#include "solvers/cosmology/output.hpp"
#include "solvers/cosmology/state.hpp"
#include "solvers/cosmology/warnings.hpp"

namespace weft {
namespace cosmology {
namespace {

namespace fs = std::filesystem;

// A cycle costs about as much as so many steps of a simple equation.
constexpr int steps_per_cycle = 20;

std::vector<std::string> twice_the_cells(const input::Case& input) {
  std::vector settings{fmt::format("cosmology.Ngrid={}", 2 * input["cosmology.Ngrid"].integer())};
  if (const input::Value tiling = input["cosmology.tiling factor"]) {
    std::vector<int> factors = tiling.integers();
    for (int& factor : factors) factor *= 2;
    settings.push_back(fmt::format("cosmology.tiling factor=[{}]", fmt::join(factors, ", ")));
  }
  return settings;
}

std::vector<std::string> half_the_steps(const input::Case& input) {
  std::vector<std::string> settings;
  for (const char* key : {"cosmology.Courant factor", "cosmology.time step limit"})
    settings.push_back(fmt::format("{}={}", key, input[key].real() / 2));
  return settings;
}

Settings affordable_settings(const input::Case& input, const Engine& engine) {
  Settings settings = read_settings(input);
  require_memory(settings, {}, input, engine);
  if (settings.sigma8)
    settings.primordial.amplitude *=
        std::pow(*settings.sigma8 / sigma8_of(own_universe(settings)), 2);
  return settings;
}

std::string describe_rods(const grids::Rods& rods, int ranks) {
  std::string grid = rods.along_y == 1
                         ? fmt::format("slabs on {} ranks", rods.along_z)
                         : fmt::format("rods on {} x {} ranks", rods.along_y, rods.along_z);
  if (rods.count() == ranks) return grid;
  return fmt::format("{}, which leaves {} without work", grid, ranks - rods.count());
}

// Writes the case as gevolution would read it, and the flat universe around its patch.
class SettingsUsed final : public CycleOutput {
 public:
  using CycleOutput::CycleOutput;

  [[nodiscard]] NamePatterns file_names() const override {
    NamePatterns names{{settings_.generic_base + "_settings_used.ini"}};
    if (settings_.patch) names.push_back({settings_.generic_base + "_flat_cosmology.ini"});
    return names;
  }

 private:
  void begin_at(std::int64_t /*cycle*/) override {
    const auto write = [&](const NamePattern& name, const std::string& text) {
      const fs::path path = ledger().claim(ledger().folder() / name.start);
      ledger().on_root([&] { write_atomically(path, text); });
    };
    write(file_names().front(), settings_text(input_));
    if (settings_.patch) write(file_names().back(), flat_settings_text(settings_));
  }
};

Translation import_ini(const fs::path& file, std::span<const std::string> settings,
                       const Communicator& ranks) {
  Translation translation;
  ranks.together([&] { translation.tree = import_settings(file, settings); });
  return translation;
}

class CosmologySolver final : public Solver {
 public:
  CosmologySolver(input::Case& input, Engine& engine) : input_(input), engine_(engine) {
    const Cosmos cosmos{universe_, gravity_, input_};
    outputs_ = {std::make_shared<SettingsUsed>(cosmos), background_table(cosmos), snapshots(cosmos),
                power_spectra(cosmos),
                // Before a hibernation point, which must find the last shells written.
                light_cones(cosmos), hibernation_points(cosmos), pictures(cosmos)};
    own_outputs.assign(outputs_.begin(), outputs_.end());
  }

  Discretisation& domain() override { return mirror_.domain(); }

  [[nodiscard]] Description describe() const override {
    std::vector<std::string> counts;
    counts.reserve(plans_.size());
    for (const SpeciesPlan& plan : plans_)
      counts.push_back(fmt::format("{} {}", plan.total, plan.name));
    const int ranks = engine_.ranks.size();
    std::vector<std::string> lines{
        fmt::format("{}, {}^3 cells in {:g} Mpc/h, in {} precision",
                    settings_.method.relativistic ? "general relativity" : "Newtonian gravity",
                    settings_.side, settings_.model.boxsize,
                    settings_.precision == Precision::single ? "single" : "double"),
        fmt::format("particles: {}", fmt::join(counts, ", ")), origin_,
        fmt::format("{} cycles from redshift {:.4g}", timetable.times.size() - 1,
                    universe_.epoch.redshift()),
        fmt::format(
            "memory: {} over all ranks",
            describe_bytes((bytes_per_rank(settings_, plans_, ranks) + program_bytes) * ranks +
                           cone_bytes_))};
    if (const std::optional<Patch>& patch = settings_.patch) {
      lines.push_back(fmt::format(
          "a closed patch of radius {:.5g} Mpc/h; lengths and redshifts are those of the flat "
          "universe around it, with h = {:.5g} and Omega_m = {:.5g}",
          patch->radius * settings_.model.boxsize, settings_.model.h,
          universe_.background.matter(1)));
    }
    if (ranks > 1) lines.push_back(describe_rods(universe_.cube.rods(), ranks));
    std::ranges::copy(describe_linear_species(universe_), std::back_inserter(lines));
    std::ranges::copy(warnings(universe_, input_, earlier_), std::back_inserter(lines));
    return {lines};
  }

  void set_initial_state() override {
    const input::Value table = input_["cosmology"];
    const auto initial = (starts_from_seed(table) ? from_seed : from_files)(table, universe_);
    origin_ = initial->origin;
    populate(initial->plans, {initial->follows_theory, initial->follows_theory});
    {
      const auto timed = engine_.timers.scope("initial conditions");
      initial->set(universe_, gravity_);
    }
    plan();
    solve();
  }

  void restore(const Restart& restart) override {
    const CheckpointReader& checkpoint = restart.checkpoint;
    origin_ = "from a checkpoint";
    populate(saved_species(checkpoint, settings_, input_), saved_clustering(checkpoint));
    restore_universe(universe_, checkpoint);
    if (!has_saved_velocity(checkpoint)) gravity_.follow_velocity();
    earlier_ = saved_outputs(checkpoint, universe_, input_);
    plan();
  }

  void save(CheckpointWriter& checkpoint) const override { save_universe(universe_, checkpoint); }

  std::int64_t advance(const Steps& /*steps*/) override {
    try {
      writing(&CycleOutput::before_moving);
      move();
      writing(&CycleOutput::after_moving);
      solve();
    } catch (const Divergence& divergence) {
      throw Divergence(fmt::format(
          "{} at redshift {:.4g}\n  likely cause: perturbations too large for a weak field, or too "
          "long a step\n  fix: check A_s and the initial data, or lower the time step limit",
          divergence.what(), universe_.epoch.redshift()));
    }
    return 1;
  }

  Checks checks(double /*time*/) override {
    Checks checks{.allowed_time_error = worth_a_warning * usual_tolerance(2),
                  .own_step_keys = "`time step limit` and `Courant factor`"};
    if (expansion_ > 0) {
      checks.time_error = expansion_error_ / expansion_;
      // A patch's potential changes the mean energy.
      if (!settings_.patch)
        checks.mass_balance =
            std::abs(gravity_.mean_energy() / universe_.background.matter(universe_.epoch.a) - 1);
    }
    check_shortest_wave(
        checks, universe_.cube.grid(), universe_.cube.box(),
        {"phi", [this](const grids::Box& planes,
                       std::span<double> values) { universe_.phi.download(planes, values); }},
        steps_per_cycle * universe_.epoch.cycle, engine_.ranks);
    return checks;
  }

 private:
  void populate(std::vector<SpeciesPlan> plans, Clustering by_default) {
    plans_ = std::move(plans);
    require_memory(settings_, plans_, input_, engine_);
    for (const SpeciesPlan& one : plans_)
      universe_.species.push_back({one, Particles(universe_.cube)});
    const LinearSettings& asked = settings_.method.linear;
    universe_.clustering = {asked.radiation.value_or(by_default.radiation),
                            asked.fluid.value_or(by_default.fluid)};
    plan_handovers(universe_, input_["cosmology"]);
    const auto [radiation, fluid] = universe_.clustering;
    if (radiation || fluid || !settings_.model.neutrinos.empty()) gravity_.prepare_response();
  }

  void plan() {
    timetable = plan_cycles(universe_, input_);
    timetable.landmark = [this] { return fmt::format("z {:.3g}", universe_.epoch.redshift()); };
    cone_bytes_ = bytes_for_cones(universe_, timetable);
    require_memory_for_cones(cone_bytes_, bytes_per_rank(settings_, plans_, engine_.ranks.size()),
                             input_, engine_);
  }

  void move() {
    const auto timed = engine_.timers.scope("motion");
    motion_.advance();
    // Structure grows about as fast as the universe does, and the leapfrog is of second order.
    const double growth = std::log(universe_.epoch.next_a / universe_.epoch.a);
    expansion_ += growth;
    expansion_error_ += growth * growth * growth / 6;
    universe_.epoch = next_epoch(universe_.epoch, settings_, universe_.background);
  }

  void solve() {
    const auto timed = engine_.timers.scope("gravity");
    gravity_.solve();
  }

  void writing(void (CycleOutput::*work)()) {
    if (!outputs_.front()->has_begun()) return;
    const auto timed = engine_.timers.scope(writing_timer);
    for (const auto& output : outputs_) std::invoke(work, output);
  }

  input::Case& input_;
  Engine& engine_;
  Universe universe_{engine_, affordable_settings(input_, engine_)};
  const Settings& settings_ = universe_.settings;
  Gravity gravity_{universe_};
  Motion motion_{universe_};
  Mirror mirror_{universe_, gravity_, input_.scope()};

  std::string origin_;
  std::vector<SpeciesPlan> plans_;
  std::optional<Written> earlier_;
  double cone_bytes_ = 0;
  double expansion_ = 0;  // In this run, as the logarithm of the scale factor.
  double expansion_error_ = 0;
  std::vector<std::shared_ptr<CycleOutput>> outputs_;
};

}  // namespace
}  // namespace cosmology

SolverKind cosmology_solver() {
  return {.name = "cosmology",
          .keys = cosmology::cosmology_keys,
          .make =
              [](input::Case& input, Engine& engine) {
                return std::make_unique<cosmology::CosmologySolver>(input, engine);
              },
          .stepping = timetabled_steps,
          .importers = {{"gevolution", ".ini", cosmology::import_ini}},
          .output_folder = cosmology::named_output_folder,
          .file_prefix = cosmology::named_prefix,
          .output_keys = {"cosmology.Pk ", "cosmology.snapshot ", "cosmology.lightcone",
                          "cosmology.hibernation ", "cosmology.output path",
                          "cosmology.generic file base", "cosmology.tracer factor",
                          "cosmology.downgrade factor"},
          .finer_in_space = cosmology::twice_the_cells,
          .finer_in_time = cosmology::half_the_steps};
}

}  // namespace weft
