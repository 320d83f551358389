#include "solvers/equations/stepper.hpp"

#include <algorithm>

namespace weft::equations {
namespace {

using grids::Assignment;
using grids::Assignments;
using grids::Purpose;
using grids::Scalar;
using grids::stored;

// A smaller grid shares its kernels with those of other sizes.
constexpr std::int64_t fewest_points_to_specialise = 100'000;

// The copies of the state.
enum : std::uint8_t { u, first, second, third };
// The roles that they play in a kernel.
enum : std::uint8_t { current, next, start, stage_1, stage_2, roles };

// With the step h and the rate f at `current`, `next` is:
enum class Form : std::uint8_t {
  euler,       // current + a h f
  from_start,  // start + a h f
  blend,       // start + b (current + a h f - start)
  // start + (Δ₁ + 2 Δ₂ + Δ₃) / 3 + a h f, where Δ is a stage less the start. This is RK4's sum of
  // rates, without a store for it in each stage.
  weighted,
};

struct Stage {
  Form form;
  int from;
  int to;
  double end;  // The fraction of the step at which its result stands.
  double a;
  double b = 0;
};

std::vector<Stage> stages_of(Scheme scheme) {
  using enum Form;
  switch (scheme) {
    case Scheme::euler:
      return {{euler, u, first, 1, 1}};
    case Scheme::rk2:
      return {{euler, u, first, 1, 1}, {blend, first, u, 1, 1, 0.5}};
    case Scheme::ssprk3:  // Shu & Osher 1988
      return {{euler, u, first, 1, 1},
              {blend, first, second, 0.5, 1, 0.25},
              {blend, second, u, 1, 1, 2.0 / 3}};
    case Scheme::rk4:
      break;
  }
  return {{euler, u, first, 0.5, 0.5},
          {from_start, first, second, 0.5, 0.5},
          {from_start, second, third, 1, 1},
          {weighted, third, u, 1, 1.0 / 6}};
}

// `arrays` is the first of a variable's, which are numbered by role.
Scalar update(Form form, const Scalar& rate, int arrays) {
  const Scalar change = expression::parameter(0) * rate;
  const Scalar before = stored(arrays + start);
  const auto since_start = [&](int role) { return stored(arrays + role) - before; };
  switch (form) {
    case Form::euler:
      return stored(arrays + current) + change;
    case Form::from_start:
      return before + change;
    case Form::blend:
      return before + expression::parameter(1) * (since_start(current) + change);
    case Form::weighted:
      break;
  }
  return before +
         ((since_start(stage_1) + 2 * since_start(stage_2) + since_start(current)) * (1.0 / 3) +
          change);
}

}  // namespace

Stepper::Stepper(grids::Store& store, const System& system)
    : store_(store), scheme_(system.scheme) {
  std::vector<grids::Resident> results;
  for (const grids::Variable& variable : system.advanced) {
    const int arrays = store.add(roles);
    state_.push_back({variable.field, arrays + current});
    results.push_back({variable.field, arrays + next});
  }
  grids::Planner planner(store, state_, system.defined, Purpose::stepping);
  grids::Planner on_results(store, results, system.defined, Purpose::stepping);
  Assignments updates;
  for (std::size_t i = 0; const grids::Variable& variable : system.advanced) {
    updates.push_back({results[i++].array, planner.lower(variable.formula),
                       on_results.lower(variable.conditions)});
  }
  for (std::size_t i = 0; i < updates.size(); ++i)
    state_[i].halo = updates[i].halo = planner.reach(state_[i].array);
  constants_ = planner.constants();

  const auto add_sweep = [&](const Assignments& assignments) {
    return &sweeps_.emplace_back(store, assignments, Purpose::stepping,
                                 store.grid().points() >= fewest_points_to_specialise);
  };
  std::vector<grids::Sweep*> preparations;
  for (const Assignments& assignments : planner.preparations()) {
    preparations.push_back(add_sweep(assignments));
    for (const Assignment& assignment : assignments) arrays_.push_back(assignment.array);
  }
  const std::vector<Stage> stages = stages_of(scheme_);
  std::map<Form, grids::Sweep*> by_form;
  for (const Stage& stage : stages) {
    if (!by_form.contains(stage.form)) {
      Assignments assignments = updates;
      for (Assignment& one : assignments)
        one.value = update(stage.form, one.value, one.array - next);
      by_form[stage.form] = add_sweep(assignments);
    }
    sweeps_of_step_.insert(sweeps_of_step_.end(), preparations.begin(), preparations.end());
    sweeps_of_step_.push_back(by_form[stage.form]);
  }
  for (const Assignment& constant : constants_) arrays_.push_back(constant.array);
  for (const grids::Resident& variable : state_) {
    for (int copy = 0; copy < std::max<Index>(2, std::ssize(stages)); ++copy)
      arrays_.push_back(variable.array + copy);
  }
}

void Stepper::set_up() {
  for (const int array : arrays_) store_[array];
  if (constants_.empty()) return;
  grids::Planner planner(store_, {}, {}, Purpose::measuring);
  for (Assignment& constant : constants_) constant.value = planner.lower_constant(constant.value);
  std::vector<Assignments> sweeps = planner.preparations();
  sweeps.push_back(constants_);
  grids::Preparations(store_, sweeps, Purpose::stepping).run(runner_, 0);
  store_.engine().device->synchronize();
  store_.release_data();
}

void Stepper::advance(const Steps& steps, const grids::Traversal& traversal, grids::Style style) {
  const std::vector<Stage> stages = stages_of(scheme_);
  const std::size_t sweeps_per_stage = sweeps_of_step_.size() / stages.size();
  std::array<int, 4> copy_for{u, first, second, third};
  std::vector<grids::Pass> passes;
  passes.reserve(steps.count * sweeps_of_step_.size());

  for (std::int64_t step = 0; step < steps.count; ++step) {
    double time = steps.time(step);
    for (auto sweep = sweeps_of_step_.begin(); const Stage& stage : stages) {
      const double end =
          stage.end == 1 ? steps.time(step + 1) : steps.time(step) + stage.end * steps.size;
      const std::array parameters{stage.a * steps.size, stage.b};
      const std::array<int, roles> players{copy_for[stage.from], copy_for[stage.to], copy_for[u],
                                           first, second};
      const auto rename = [&](int array) {
        const int place = array - state_.front().array;
        if (place < 0 || place >= roles * std::ssize(state_)) return array;
        return array - place % roles + players[place % roles];
      };
      for (std::size_t k = 1; k <= sweeps_per_stage; ++k) {
        passes.push_back(
            (*sweep++)->bind(time, k == sweeps_per_stage ? end : time, parameters, rename));
      }
      time = end;
    }
    std::swap(copy_for[u], copy_for[stages.back().to]);
  }
  runner_.run(passes, traversal, style);
  if (copy_for[u] == u) return;
  for (const grids::Resident& variable : state_)
    std::swap(store_[variable.array], store_[variable.array + copy_for[u]]);
}

}  // namespace weft::equations
