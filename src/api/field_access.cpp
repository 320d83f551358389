#include "api/field_access.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {

FieldAccess::FieldAccess(const input::Case& input, Simulation& simulation)
    : scope_(input.scope()),
      domain_(simulation.solver->domain()),
      ranks_(simulation.engine.ranks) {}

const std::vector<std::size_t>& FieldAccess::order() {
  if (!order_.empty()) return order_;
  const OwnPoints own = domain_.own_points();
  order_.resize(own.numbers.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {}, [&](std::size_t place) { return own.numbers[place]; });
  for (const std::size_t place : order_) {
    sorted_.numbers.push_back(own.numbers[place]);
    sorted_.positions.push_back(own.positions[place]);
  }
  return order_;
}

const OwnPoints& FieldAccess::points() {
  order();
  return sorted_;
}

double FieldAccess::measure(const std::string& text, double time) {
  std::unique_ptr<expression::Monitors>& monitor = measures_[text];
  if (!monitor) {
    const expression::Expression value = scope_.compile(
        {text, {.key = "measure"}}, expression::Shape::scalar, {.time = true, .reductions = true});
    monitor = std::make_unique<expression::Monitors>(
        std::vector{expression::Monitor{text, value.components.front()}}, domain_.evaluator());
  }
  return monitor->evaluate(time).front();
}

std::vector<double> FieldAccess::read(const std::string& text, double time) {
  Discretisation::Values& reader = readers_[text];
  if (!reader)
    reader =
        domain_.prepare_values(scope_.compile({text, {.key = "read"}}, at_the_points).components);
  const OwnValues components = reader(time);
  std::vector<double> values;
  values.reserve(order().size() * components.size());
  for (const std::size_t place : order()) {
    for (const std::vector<double>& component : components) values.push_back(component[place]);
  }
  return values;
}

NamedField FieldAccess::assignable(const std::string& name) const {
  std::vector<std::string> names;
  for (const NamedField& field : domain_.fields) {
    if (field.assign) names.push_back(field.name);
  }
  if (std::ranges::count(names, name) == 0) {
    throw InputError(
        {.key = "write"}, fmt::format("'{}' is not a field that this solver advances", name),
        names.empty() ? "start from files instead: its fields follow from its particles"
                      : fmt::format("write one of: {}", fmt::join(names, ", ")));
  }
  return domain_.field(name);
}

void FieldAccess::write(const std::string& name, std::span<const double> values, double time) {
  const NamedField field = assignable(name);
  const std::size_t count = field.value.components.size();
  ranks_.together([&] {
    if (values.size() != count * order().size()) {
      throw InputError({.key = name},
                       fmt::format("{} values were given, but this rank has {}", values.size(),
                                   count * order().size()),
                       "give as many as `read` returns");
    }
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      throw InputError({.key = name}, "a value is not finite", "give finite values");
  });
  OwnValues components(count, std::vector<double>(order().size()));
  for (auto value = values.begin(); const std::size_t place : order()) {
    for (std::vector<double>& component : components) component[place] = *value++;
  }
  field.assign(components, time);
}

}  // namespace weft
