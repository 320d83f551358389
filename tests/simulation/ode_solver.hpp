// A solver of df/dt = rate * f, with just enough of everything to exercise the time loop.
#pragma once

#include <chrono>
#include <cmath>
#include <csignal>
#include <fstream>
#include <thread>

#include "expression/host_function.hpp"
#include "simulation/solver_kind.hpp"

namespace weft::test {

// The domain is the two points x = 0 and x = 1. The field q is f + 5, and is defined only up to a
// constant. The scheme is Adams-Bashforth of order 2, so that a restart needs its history.
class OdeSolver : public Solver, Discretisation, expression::Evaluator {
 public:
  OdeSolver(input::Case& input, Engine& engine) : input_(input), engine_(engine) {
    input.scope().set_dimension(2);
    iterations = {{"solve"}};
    fields = {{"f", input.scope().add_field("f", expression::Shape::scalar)},
              {"q", input.scope().add_field("q", expression::Shape::scalar), false, true}};
    engine.tuner.choose(
        {.family = "ode",
         .name = "ode_order2",
         .variants = {"plain", "fast"},
         .prepare = [](std::size_t) { return Trial{[] {}, [] { return std::vector{1.0}; }}; }});
  }

  Discretisation& domain() override { return *this; }
  [[nodiscard]] Description describe() const override { return {{"two points"}}; }

  void set_initial_state() override { f_ = input_["initial.f"].real(); }
  void restore(const Restart& restart) override {
    const std::vector<double> state = restart.checkpoint.read_reals("state");
    f_ = state[0], last_slope_ = state[1], last_size_ = state[2];
    held_ = state[3], steps_held_ = std::llround(state[4]);
  }
  void save(CheckpointWriter& checkpoint) const override {
    checkpoint.write_reals(
        "state", std::vector{f_, last_slope_, last_size_, held_, static_cast<double>(steps_held_)});
  }

  StepLimits step_limits(double /*time*/) override {
    if (input_["solver"].string() != "estimating") return {.courant_rate = 10 * std::abs(f_)};
    return {.courant_rate = 10 * held_,
            .largest_step = 0.005 / held_,
            .cause = "growth",
            .stable_step = 0.006 / held_};
  }
  std::int64_t advance(const Steps& steps) override {
    const std::int64_t count =
        std::min({steps.count, input_["ode.tile"].long_integer(), steps_held_});
    for (std::int64_t i = 0; i < count; ++i) take_step(steps.size);
    steps_held_ -= count;
    if (steps_held_ == 0) held_ = f_, steps_held_ = 5;
    return count;
  }

  [[nodiscard]] std::int64_t points() const override { return 2; }
  [[nodiscard]] OwnPoints own_points() const override { return {}; }
  [[nodiscard]] geometry::Bounds bounds() override { return {}; }
  Evaluator& evaluator() override { return *this; }
  Values prepare_values(const Scalars&) override { return {}; }
  Painter prepare_picture(const NamedFields&) override {
    return [](const Shot&) {};
  }
  std::unique_ptr<RunningSums> prepare_sums(const Scalars&, std::span<const double>,
                                            const input::Value&) override {
    return {};
  }
  Averaging prepare_averaging(const std::array<bool, 3>&, const Place&) override { return {}; }
  void write_file(Ledger&, const std::string&, double, std::span<const PointArray>) override {}
  [[nodiscard]] NamePatterns file_names(const std::string&) const override { return {}; }

  // The series is a list of times.
  SeriesWriter prepare_series(const NamedFields&) override {
    return [this](Ledger& ledger, double time) {
      const std::filesystem::path series = ledger.claim(ledger.folder() / "fields.pvd");
      trim_series(ledger, std::nextafter(time, -1));
      if (engine_.ranks.is_root())
        std::ofstream(series, std::ios::app) << std::to_string(time) << '\n';
    };
  }
  [[nodiscard]] NamePatterns series_names() const override { return {{"fields.pvd"}}; }
  void trim_series(Ledger& ledger, double time) override {
    const std::filesystem::path& folder = ledger.folder();
    if (!ledger.holds(folder / "fields.pvd")) return;
    std::string kept;
    std::ifstream series(folder / "fields.pvd");
    for (std::string line; std::getline(series, line);) {
      if (std::stod(line) <= time) kept += line + '\n';
    }
    std::ofstream(folder / "fields.pvd") << kept;
  }

  expression::Probe prepare_reduction(const std::vector<expression::Scalar>& scalars,
                                      expression::Reduction reduction,
                                      const std::string& /*boundary*/) override {
    return [=, this](double time, std::span<const double> parameters) {
      std::vector<double> result = values_at({0, 0, 0}, scalars, time, parameters);
      const std::vector<double> other = values_at({1, 0, 0}, scalars, time, parameters);
      for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = reduction == expression::Reduction::maximum ? std::max(result[i], other[i])
                                                                : (result[i] + other[i]) / 2;
      }
      return result;
    };
  }
  expression::Probe prepare_points(const std::vector<expression::Scalar>& /*scalars*/,
                                   std::span<const expression::Point> /*points*/,
                                   const Place& place) override {
    throw InputError(place, "the point is outside the domain", "");
  }

 private:
  void take_step(double size) {
    const double slope = input_["ode.rate"].real() * f_;
    const double lead = last_size_ > 0 ? size / last_size_ / 2 : 0;
    f_ += size * (slope + lead * (slope - last_slope_));
    last_slope_ = slope;
    last_size_ = size;
    iterations[0].record({.iterations = 3});
    if (!std::isfinite(f_)) throw Divergence("f is not finite near (0, 0)");

    std::this_thread::sleep_for(std::chrono::duration<double>(input_["ode.pause"].real()));
    const bool is_last_rank = engine_.ranks.rank() == engine_.ranks.size() - 1;
    if (++steps_taken_ == input_["ode.signal_at"].integer() && is_last_rank) std::raise(SIGUSR1);
  }

  [[nodiscard]] expression::Scalar with_fields(const expression::Scalar& scalar) const {
    if (scalar.is_field()) return scalar.field() == "f" ? f_ : f_ + 5;
    std::vector<expression::Scalar> arguments = scalar.arguments();
    for (expression::Scalar& argument : arguments) argument = with_fields(argument);
    return expression::Scalar(scalar.label(), arguments);
  }

  [[nodiscard]] std::vector<double> values_at(const expression::Point& point,
                                              std::vector<expression::Scalar> scalars, double time,
                                              std::span<const double> parameters) const {
    for (expression::Scalar& scalar : scalars) scalar = with_fields(scalar);
    std::vector<double> values(scalars.size());
    const expression::HostFunction function(scalars);
    function(point, time, values, parameters);
    return values;
  }

  input::Case& input_;
  Engine& engine_;
  double f_ = 0;
  double last_slope_ = 0;
  double last_size_ = 0;
  std::int64_t steps_taken_ = 0;
  double held_ = 1;  // The f by which it estimates its step, for some steps.
  std::int64_t steps_held_ = 5;
};

inline SolverKind ode_solver(std::string name = "ode") {
  using input::Type;
  const input::Keys keys{{"initial.f", Type::real, "Initial value", "1"},
                         {"ode.rate", Type::real, "Growth rate", "-1"},
                         {"ode.tile", Type::integer, "Most steps in one call", "1"},
                         {"ode.pause", Type::real, "Seconds that a step takes", "0"},
                         {"ode.signal_at", Type::integer, "Step that raises SIGUSR1", "0"}};
  const bool estimates_step = name == "estimating";
  return {
      std::move(name), [keys] { return input::Keys(keys); },
      [](input::Case& input, Engine& engine) { return std::make_unique<OdeSolver>(input, engine); },
      estimates_step ? estimated_steps : controlled_steps};
}

inline constexpr const char* decay_case = R"toml(solver = "ode"
[time]
end = 1
step = 0.01
[monitors]
size = "mean(f)"
)toml";

}  // namespace weft::test
