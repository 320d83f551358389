#include "solvers/incompressible/stored_flow.hpp"

#include "domains/on_elements/checkpoint_fields.hpp"

namespace weft::incompressible {
namespace {

constexpr const char* age_key = "scheme_age";

// What decides the terms that the tendencies hold, and whether the problem has it.
std::vector<std::pair<std::string, bool>> marks_of(const Problem& problem) {
  std::vector<std::pair<std::string, bool>> marks{
      {"with_substeps", problem.follows_characteristics}, {"frozen", problem.is_frozen}};
  for (const ScalarProblem& scalar : problem.scalars)
    marks.emplace_back(saved_name(scalar.name) + ".frozen", scalar.is_frozen);
  return marks;
}

void for_each_stored_field(auto& flow, const Problem& problem, const auto& visit) {
  const auto visit_all = [&](auto& history, const std::string& name, const std::string& change) {
    visit(name, history.values[0]);
    for (std::size_t j = 1; j <= flow.steps.size(); ++j) {
      visit(fmt::format("{}.earlier.{}", name, j), history.values[j]);
      visit(fmt::format("{}.earlier.{}", change, j), history.tendencies[j]);
    }
  };
  visit("p", flow.pressure);
  visit_all(flow.velocity, "u", "acceleration");
  for (std::size_t i = 0; i < flow.scalars.size(); ++i) {
    const std::string name = saved_name(problem.scalars[i].name);
    visit_all(flow.scalars[i], name, name + ".tendency");
  }
}

// In a checkpoint without an age, the tendencies hold the force and the sources too.
void take_out_sources(const Context& context, Flow& flow, double time) {
  std::vector<std::pair<History*, const Given*>> fields{
      {&flow.velocity, &context.problem.force.whole}};
  for (std::size_t i = 0; i < flow.scalars.size(); ++i)
    fields.emplace_back(&flow.scalars[i], &context.problem.scalars[i].source.whole);
  for (std::size_t j = 1; j <= flow.steps.size(); ++j) {
    time -= flow.steps[j - 1];
    for (const auto& [field, source] : fields) std::swap(field->values[0], field->values[j]);
    for (const auto& [field, source] : fields) {
      if (!*source) continue;
      Field& spare = field->values.back();
      context.evaluator.prepare_assignment(source->components)(spare, time);
      context.algebra.combine(field->tendencies[j], {1.0 * field->tendencies[j], -1.0 * spare});
    }
    for (const auto& [field, source] : fields) std::swap(field->values[0], field->values[j]);
  }
}

}  // namespace

void save_flow(CheckpointWriter& checkpoint, const Context& context, const Flow& flow) {
  checkpoint.write_reals("earlier_steps", flow.steps);
  checkpoint.write_integer(age_key, flow.age);
  for (const auto& [mark, applies] : marks_of(context.problem)) {
    if (applies) checkpoint.write_integer(mark, 1);
  }
  for_each_stored_field(flow, context.problem, [&](const std::string& name, const Field& field) {
    save_field(checkpoint, name, context.space, field);
  });
}

void restore_flow(const CheckpointReader& checkpoint, const Context& context, Flow& flow,
                  double time) {
  const auto is_as_saved = [&](const auto& mark) {
    return checkpoint.has(mark.first) == mark.second;
  };
  // Otherwise the scheme starts anew.
  if (std::ranges::all_of(marks_of(context.problem), is_as_saved)) {
    flow.steps = checkpoint.read_reals("earlier_steps");
    flow.age = checkpoint.has(age_key) ? checkpoint.read_integer(age_key) : std::ssize(flow.steps);
  }
  for_each_stored_field(flow, context.problem, [&](const std::string& name, Field& field) {
    restore_field(checkpoint, name, context.space, field);
  });
  if (!checkpoint.has(age_key)) take_out_sources(context, flow, time);
}

}  // namespace weft::incompressible
