#include "solvers/incompressible/coefficient.hpp"

#include <algorithm>

#include "simulation/on_elements/initial.hpp"

namespace weft::incompressible {

Coefficient::Coefficient(const Setting& setting, Given given)
    : setting_(setting),
      given_(std::move(given)),
      assign_(setting.evaluator.prepare_assignment(given_.components)),
      field_(setting.space.field()) {}

bool Coefficient::update(double time) {
  if (is_final_) return false;
  assign_(field_, time);
  const expression::Variables used = given_.components[0].depends_on();
  is_final_ = !used.time && !used.fields;
  return true;
}

void Coefficient::check(double time) {
  const Space& space = setting_.space;
  assign_(field_, time);
  require_finite(space, setting_.algebra, field_, given_.place);

  std::vector<double> deficits = field_.to_host();
  for (double& value : deficits) value = std::min(value, 0.0);
  const double least = space.engine().ranks.min(std::ranges::min(deficits));
  if (least == 0) return;
  throw InputError(
      given_.place,
      fmt::format("it is {:.3g} at {}", least,
                  describe_worst_place(space, Field(space.device(), space.layout(), deficits))),
      "keep it from being negative, perhaps with max(..., 0)");
}

}  // namespace weft::incompressible
