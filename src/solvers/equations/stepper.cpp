#include "solvers/equations/stepper.hpp"

#include <algorithm>

#include "expression/rewrite.hpp"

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
enum : std::uint8_t { u, first, second, third, earlier, copies };
// The roles that they play in a kernel.
enum : std::uint8_t { current, next, start, stage_1, stage_2, roles };
static_assert(int{copies} <= int{roles});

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

// Each writes the next copy, and the last writes u, unless it reads its neighbours there.
std::vector<Stage> stages_of(const RungeKutta& method) {
  std::vector<Stage> stages;
  for (int i = 0; const RungeKutta::Stage& stage : method.stages) {
    const bool is_last = i + 1 == std::ssize(method.stages);
    Stage own{Form::euler, i, is_last && i > 0 ? u : i + 1, is_last ? 1 : method.stages[i + 1].time,
              stage.advance};
    if (i > 0 && method.form == RungeKutta::Form::convex) {
      own.form = Form::blend;
      own.b = stage.weight;
    } else if (i > 0) {
      own.form = is_last ? Form::weighted : Form::from_start;
      if (is_last) own.a = stage.weight;
    }
    stages.push_back(own);
    ++i;
  }
  return stages;
}

// A copy that the last stage may write in place of u, since it reads no neighbours there.
int spare_copy(const RungeKutta& method) { return method.stages.size() == 2 ? second : first; }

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

// From a variable's array for a role to that of the copy which plays it.
auto renaming(const std::vector<grids::Resident>& state, const std::array<int, roles>& players) {
  return [&state, players](int array) {
    const int place = array - state.front().array;
    if (place < 0 || place >= roles * std::ssize(state)) return array;
    return array - place % roles + players[place % roles];
  };
}

// A value that comes to hold within a step, and makes the field jump, waits for the last stage,
// because the stages' sum would pass on only a share of the jump. Parameter 2 tells that stage, and
// parameter 3 is the time of the step's start.
void put_off_jump(grids::Condition& condition, int arrays,
                  const std::vector<grids::Resident>& results) {
  const expression::Variables& used = condition.is_value.depends_on();
  const auto is_result = [&](const Scalar& node) {
    return std::ranges::any_of(results,
                               [&](const auto& one) { return grids::array_of(node) == one.array; });
  };
  if (!used.time && !any_node(condition.is_value, is_result)) return;
  const auto at_start = [&](const Scalar& leaf) {
    if (leaf.is(expression::Operation::time)) return expression::parameter(3);
    return is_result(leaf) ? stored(*grids::array_of(leaf) - next + start) : leaf;
  };
  const Scalar amount_before = with_leaves(condition.amount, at_start);
  const Scalar before = stored(arrays + start);
  const Scalar motion = abs(stored(arrays + next) - before) + abs(condition.amount - amount_before);
  const Scalar jumps = (1 - with_leaves(condition.is_value, at_start)) *
                       is_less(motion, abs(amount_before - before));
  condition.is_value = choose(jumps, expression::parameter(2), 1) * condition.is_value;
}

}  // namespace

Stepper::Stepper(grids::Store& store, const GridSystem& system, bool may_take_back)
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
    for (grids::Condition& condition : updates.back().conditions)
      put_off_jump(condition, updates.back().array - next, results);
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
  const int used =
      std::max<int>(std::ssize(stages), (may_take_back ? spare_copy(scheme_) : first) + 1);
  for (const grids::Resident& variable : state_) {
    for (int copy = 0; copy < used; ++copy) arrays_.push_back(variable.array + copy);
    if (may_take_back) arrays_.push_back(kept(variable));
  }
}

int Stepper::kept(const grids::Resident& variable) { return variable.array + earlier; }

int Stepper::displaced(const grids::Resident& variable) const {
  return variable.array + spare_copy(scheme_);
}

void Stepper::swap_copies(int one, int other) {
  for (const grids::Resident& variable : state_)
    std::swap(store_[variable.array + one], store_[variable.array + other]);
}

void Stepper::take_back() { swap_copies(u, earlier); }

void Stepper::set_up() {
  for (const int array : arrays_) store_[array];
  if (constants_.empty()) return;
  grids::Planner planner(store_, {}, {}, Purpose::measuring);
  for (Assignment& constant : constants_) constant.value = planner.lower_constant(constant.value);
  grids::Preparations(store_, planner.preparations(), Purpose::stepping, constants_)
      .run(runner_, 0);
  store_.engine().device->synchronize();
  store_.release_data();
}

void Stepper::with_rates_marked(double time, const grids::Strategy& strategy,
                                const std::function<void()>& look) {
  const auto rename = renaming(state_, {u, first, u, first, second});
  std::vector<grids::Pass> passes;
  for (grids::Sweep* sweep :
       std::span(sweeps_of_step_).first(sweeps_of_step_.size() / scheme_.stages.size()))
    passes.push_back(sweep->bind(time, time, std::array{0.0, 0.0, 1.0, time}, rename));
  runner_.run(passes, {.threads = runner_.threads()}, strategy.style);
  swap_copies(u, first);
  look();
  swap_copies(u, first);
}

void Stepper::advance(const Steps& steps, const grids::Strategy& strategy, bool keeps) {
  const std::vector<Stage> stages = stages_of(scheme_);
  const std::size_t sweeps_per_stage = sweeps_of_step_.size() / stages.size();
  const auto on_own_side = [&](double time) {
    return std::min(std::max(time, steps.earliest), steps.latest);
  };
  std::array<int, copies> copy_for{u, first, second, third, earlier};
  std::vector<grids::Pass> passes;
  passes.reserve(steps.count * sweeps_of_step_.size());

  for (std::int64_t step = 0; step < steps.count; ++step) {
    const bool spares_start = keeps && step == 0;
    const int result = spares_start ? spare_copy(scheme_) : stages.back().to;
    const double beginning = on_own_side(steps.time(step));
    double time = beginning;
    for (auto sweep = sweeps_of_step_.begin(); const Stage& stage : stages) {
      const bool is_last = &stage == &stages.back();
      const double end = on_own_side(stage.end == 1 ? steps.time(step + 1)
                                                    : steps.time(step) + stage.end * steps.size);
      const std::array parameters{stage.a * steps.size, stage.b, is_last ? 1.0 : 0.0, beginning};
      const auto rename =
          renaming(state_, {copy_for[stage.from], copy_for[is_last ? result : stage.to],
                            copy_for[u], copy_for[first], copy_for[second]});
      for (std::size_t k = 1; k <= sweeps_per_stage; ++k) {
        passes.push_back(
            (*sweep++)->bind(time, k == sweeps_per_stage ? end : time, parameters, rename));
      }
      time = end;
    }
    std::swap(copy_for[u], copy_for[result]);
    if (spares_start) std::swap(copy_for[result], copy_for[earlier]);
  }
  runner_.run(passes, strategy.traversal, strategy.style);

  // Each array takes the number of the copy that it now is.
  for (int copy = 0; copy < copies; ++copy) {
    const int holder = copy_for[copy];
    if (holder == copy) continue;
    swap_copies(copy, holder);
    std::swap(*std::ranges::find(copy_for, copy), copy_for[copy]);
  }
}

}  // namespace weft::equations
