#include "solvers/incompressible/gain.hpp"

#include "elements/one_sided.hpp"
#include "elements/operators.hpp"
#include "simulation/on_elements/initial.hpp"

namespace weft::incompressible {

Gain::Gain(const Setting& setting, const Source& source)
    : setting_(setting), place_(source.gain.place) {
  const std::vector<expression::Scalar>& gain = source.gain.components;
  if (gain.empty()) return;
  // It must match its loss, which is local, where the two sides of a periodic face differ.
  const bool has_local_loss = source.loss && !source.loss.components[0].constant();
  if (!has_local_loss && std::ranges::none_of(gain, switches_in_space)) {
    assign_ = setting.evaluator.prepare_assignment(gain);
    return;
  }
  const auto components = static_cast<int>(gain.size());
  assign_ = setting.evaluator.prepare_local(gain);
  integrate_ = setting.evaluator.prepare_integration(components);
  inverse_mass_ = operators::inverse_mass(setting.space);
  local_ = setting.space.local_field(components);
}

bool Gain::evaluate(Field& result, double time) {
  if (!assign_) return false;
  assign_(integrate_ ? local_ : result, time);
  if (integrate_) {
    integrate_(result, local_);
    setting_.algebra.weigh(result, *inverse_mass_, result);
  }
  return true;
}

void Gain::check(double time, Field& scratch) {
  if (evaluate(scratch, time)) require_finite(setting_.space, setting_.algebra, scratch, place_);
}

}  // namespace weft::incompressible
