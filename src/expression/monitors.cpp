#include "expression/monitors.hpp"

#include <algorithm>
#include <map>

#include "expression/evaluation_order.hpp"

namespace weft::expression {
namespace {

// Steps that one probe can measure.
struct Batch {
  int depth;
  Measure measure;
  std::vector<int> steps;
};

// Innermost first, and otherwise in the order written.
std::vector<Batch> batches_of(const EvaluationOrder& plan) {
  std::vector<Batch> batches;
  std::vector<int> depths;
  for (const auto& [scalar, operands] : plan.steps) {
    int depth = 0;
    for (const int operand : operands) depth = std::max(depth, depths[operand]);
    if (scalar.operation() == Operation::measure) {
      depth += 1;
      const Measure& measure = scalar.label().measure;
      auto batch = std::ranges::find_if(batches, [&](const Batch& other) {
        return other.depth == depth && other.measure == measure;
      });
      if (batch == batches.end()) {
        const auto deeper = std::ranges::upper_bound(batches, depth, {}, &Batch::depth);
        batch = batches.insert(deeper, {.depth = depth, .measure = measure});
      }
      batch->steps.push_back(static_cast<int>(depths.size()));
    }
    depths.push_back(depth);
  }
  return batches;
}

// Rebuilds steps with a parameter in place of each measured number.
class Substitution {
 public:
  explicit Substitution(const EvaluationOrder& plan) : plan_(plan) {}

  Scalar operator()(int step) {
    const auto& [scalar, operands] = plan_.steps[step];
    if (!scalar.depends_on().reductions) return scalar;
    if (const auto known = rebuilt_.find(step); known != rebuilt_.end()) return known->second;

    if (scalar.operation() == Operation::measure) {
      replaced_.push_back(step);
      return rebuilt_[step] = parameter(static_cast<int>(replaced_.size()) - 1);
    }
    std::vector<Scalar> arguments;
    arguments.reserve(operands.size());
    for (const int operand : operands) arguments.push_back((*this)(operand));
    return rebuilt_[step] = Scalar(scalar.label(), std::move(arguments));
  }

  // The step that each parameter stands for.
  [[nodiscard]] const std::vector<int>& replaced() const { return replaced_; }

 private:
  const EvaluationOrder& plan_;
  std::map<int, Scalar> rebuilt_;
  std::vector<int> replaced_;
};

Probe prepare(Evaluator& evaluator, const Measure& measure, const std::vector<Scalar>& scalars) {
  return measure.reduction
             ? evaluator.prepare_reduction(scalars, *measure.reduction, measure.boundary)
             : evaluator.prepare_point(scalars, measure.point, measure.place);
}

std::vector<double> pick(const std::vector<double>& values, const std::vector<int>& slots) {
  std::vector<double> picked;
  picked.reserve(slots.size());
  for (const int slot : slots) picked.push_back(values[slot]);
  return picked;
}

}  // namespace

Monitors::Monitors(const std::vector<Monitor>& monitors, Evaluator& evaluator) {
  std::vector<Scalar> values;
  for (const Monitor& monitor : monitors) {
    names_.push_back(monitor.name);
    values.push_back(monitor.value);
  }
  const EvaluationOrder plan = evaluation_order(values);
  slot_count_ = plan.steps.size();

  for (const Batch& batch : batches_of(plan)) {
    Substitution substitute(plan);
    std::vector<Scalar> arguments;
    arguments.reserve(batch.steps.size());
    for (const int step : batch.steps) {
      arguments.push_back(substitute(plan.steps[step].operands.front()));
    }
    stages_.push_back({.probe = prepare(evaluator, batch.measure, arguments),
                       .parameter_slots = substitute.replaced(),
                       .result_slots = batch.steps});
  }

  Substitution substitute(plan);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = substitute(plan.results[k]);
  arithmetic_ = HostFunction(values);
  arithmetic_slots_ = substitute.replaced();
}

std::vector<double> Monitors::evaluate(double time) const {
  std::vector<double> slots(slot_count_);
  for (const Stage& stage : stages_) {
    const std::vector<double> results = stage.probe(time, pick(slots, stage.parameter_slots));
    for (std::size_t k = 0; k < stage.result_slots.size(); ++k) {
      slots[stage.result_slots[k]] = results[k];
    }
  }
  std::vector<double> values(names_.size());
  arithmetic_({}, time, values, pick(slots, arithmetic_slots_));
  return values;
}

}  // namespace weft::expression
