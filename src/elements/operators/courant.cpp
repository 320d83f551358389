#include "elements/operators/courant.hpp"

namespace weft {

CourantRate::CourantRate(Space& space, const Algebra& algebra)
    : space_(space),
      algebra_(algebra),
      rates_(space, {.type = "CourantRate",
                     .file = "elements/operators/convection.kernel.hpp",
                     .geometry = Geometry::metric}),
      by_line_(space.device(), {.nodes = space.node_table().size() / (space.mesh().order + 1)}) {}

double CourantRate::operator()(const Field& velocity) {
  for (const BatchOrder* batch_order : {&space_.border(), &space_.interior()}) {
    rates_.run(*batch_order, {by_line_.data()}, rates_.view_of(velocity));
  }
  return algebra_.largest_magnitude(by_line_);
}

}  // namespace weft
