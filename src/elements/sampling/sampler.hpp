// Compiles expressions into kernels over sites, with the derivatives that they need.
#pragma once

#include <map>

#include "elements/operators/element_operator.hpp"
#include "elements/sampling/sites.hpp"
#include "elements/sampling/sites.kernel.hpp"
#include "expression/scalar.hpp"

namespace weft {

// What all of a space's samplers share.
struct SamplingContext {
  Space& space;
  std::map<std::string, const Field*> fields;                      // By their names in expressions.
  std::map<std::string, std::vector<expression::Scalar>> derived;  // In terms of those.
  // These are made when first needed.
  std::optional<ElementOperator<double>> derivative;
  Buffer<double> anchors;
};

// Collective to construct; its other members work on this rank alone.
class Sampler {
 public:
  enum class Result : std::uint8_t { stored, sum, largest };
  // The time, and the values of an expression's parameters.
  struct Moment {
    double time = 0;
    std::span<const double> parameters;
  };

  // Derivatives are taken element by element on `patch`, which scalars without any do not need.
  Sampler(SamplingContext& context, const std::vector<expression::Scalar>& scalars, Result result,
          const Sites& sites, const Patch* patch);

  // Component c of site i goes to output[c * stride + targets[i]].
  void store(Moment moment, double* output, Index stride, const Buffer<int>& targets);
  std::vector<double> reduce(Moment moment);

 private:
  struct Gradient {
    expression::Scalar of;
    Buffer<double> values;
  };

  kernel::SiteArguments prepare(Moment moment);
  [[nodiscard]] const double* address_of(const expression::Scalar& input) const;

  SamplingContext& context_;
  const Sites& samples_;
  const Patch* region_;
  int outputs_;
  std::vector<expression::Scalar> inputs_;
  std::map<std::string, Buffer<double>> data_;  // At the sites.
  Buffer<const double*> addresses_;
  Buffer<double> parameters_;
  Kernel<kernel::SiteArguments> kernel_;

  std::vector<Gradient> gradients_;
  std::unique_ptr<Sampler> arguments_;  // Of the gradients, all in one.
  Buffer<double> argument_values_;
};

}  // namespace weft
