#include "solvers/compressible/conditions.hpp"

#include "solvers/compressible/faults.hpp"
#include "solvers/compressible/variants.hpp"

namespace weft::compressible {

Conditions::Conditions(const Space& space, const Faces& faces, ElementEvaluator& evaluator,
                       const Problem& problem)
    : space_(space), faces_(faces), conditions_(problem.conditions), given_(conditions_.size()) {
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const std::string rule = fmt::format("{}, gas::{}", space.dimension(), conditions_[i].rule);
    given_[i].fluxes = {space.device(),
                        gas_kernel("boundaries", "BoundaryFluxes", rule, problem.surface)};
    if (problem.viscosity > 0)
      given_[i].ghosts = {space.device(), gas_kernel("boundaries", "BoundaryGhosts", rule)};
    const Scalars& values = conditions_[i].given.values;
    if (values.empty()) continue;
    const auto variables = expression::Expression{.components = values}.depends_on();
    given_[i].evaluate = evaluator.prepare_boundary(values, space.mesh().boundary_names[i]);
    given_[i].changes = variables.time || variables.fields;
  }
}

void Conditions::check(double time) {
  update(time);
  const std::vector<BoundaryPoint> points = boundary_points(space_);
  for (int i = 0; i < std::ssize(given_); ++i) {
    if (!given_[i].evaluate) continue;
    std::vector<Point> positions;
    for (const BoundaryPoint& point : points) {
      if (point.boundary == i) positions.push_back(space_.mesh().points[point.point]);
    }
    PrimitiveValues values(space_.dimension() + 2, std::vector<double>(positions.size()));
    for (Index c = 0; c < std::ssize(values); ++c) {
      given_[i].values->download(values[c], c * std::ssize(positions));
    }
    require_physical(values, positions, conditions_[i].given.places, space_.engine().ranks);
  }
}

void Conditions::update(double time) {
  for (Given& given : given_) {
    if (given.evaluate && (given.changes || given.values == nullptr))
      given.values = &given.evaluate(time);
  }
}

void Conditions::launch(BoundaryKernel Given::* kernel, const FlowArguments& flow) const {
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const auto& [places, normals] = faces_.boundaries()[i];
    (given_[i].*kernel)
        .launch(places.size(), {flow, places.size(), places.data(), normals.data(),
                                given_[i].values != nullptr ? given_[i].values->data() : nullptr});
  }
}

}  // namespace weft::compressible
