// Makes an operator of a pointwise form, which says all that the loops around it need to know.
#pragma once

#include "elements/operators/element_operator.hpp"
#include "elements/operators/forms.kernel.hpp"

namespace weft {

// `spelling` is Form's, for the kernel's compiler.
template <class Form>
OperatorSpec spec_of(std::string spelling, OperatorSpec spec) {
  using Kept = typename Form::template Stored<double, 2>;
  spec.form = std::move(spelling);
  spec.inputs = Form::inputs;
  spec.outputs = Form::outputs;
  spec.coefficients = Form::coefficients;
  spec.is_local = Form::output_is_local;
  spec.coefficient_is_local = Form::coefficient_is_local;
  spec.geometry =
      std::is_same_v<Kept, kernel::Metric<double, 2>> ? Geometry::metric : Geometry::conductance;
  return spec;
}

// For a form that takes the dimension. `spec` gives its file, and a family if it is to be tuned.
template <template <int> class Form, class Real = double>
ElementOperator<Real> operator_of(Space& space, std::string_view name, const OperatorSpec& spec) {
  const std::string spelling = fmt::format("{}<{}>", name, space.dimension());
  return {space, space.dimension() == 2 ? spec_of<Form<2>>(spelling, spec)
                                        : spec_of<Form<3>>(spelling, spec)};
}

}  // namespace weft
