#include "systems/equations/unknowns.hpp"

#include "expression/rewrite.hpp"

namespace weft::equations {

const Unknown* find_unknown(std::span<const Unknown> unknowns, const Scalar& scalar) {
  if (!scalar.is_field()) return nullptr;
  for (const Unknown& unknown : unknowns) {
    if (unknown.field.label() == scalar.label()) return &unknown;
  }
  return nullptr;
}

std::vector<Scalar> fields_in(std::span<const Scalar> scalars) {
  std::vector<Scalar> fields = expression::nodes_of(scalars);
  std::erase_if(fields, [](const Scalar& node) { return !node.is_field(); });
  return fields;
}

Scalar substitute(const Scalar& scalar, const Replacement& replacement) {
  return expression::rewrite(scalar, [&](const Scalar& node, std::vector<Scalar> arguments) {
    if (const auto result = replacement(node)) return *result;
    if (node.is_derivative() && node.label().stencil < expression::Stencil::diffusion &&
        !arguments.front().depends_on().fields) {
      Scalar exact = derivative(node.axis(), arguments.front());
      if (!exact.is_derivative()) return exact;
    }
    return with_arguments(node, std::move(arguments));
  });
}

}  // namespace weft::equations
