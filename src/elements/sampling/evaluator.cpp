#include "elements/sampling/evaluator.hpp"

#include <algorithm>
#include <numeric>

#include "elements/operators/operators.hpp"
#include "elements/sampling/interpolator.hpp"
#include "elements/sampling/one_sided.hpp"
#include "expression/rewrite.hpp"

namespace weft {

using expression::Probe;
using expression::Reduction;
using Result = Sampler::Result;

ElementEvaluator::ElementEvaluator(Space& space, const Algebra& algebra)
    : algebra_(algebra), context_{space} {}

std::shared_ptr<Patch> ElementEvaluator::patch(const std::string& boundary) {
  Space& space = context_.space;
  return patches_.get(boundary, [&] {
    return boundary.empty() ? Patch::domain(space) : Patch::boundary(space, boundary);
  });
}

Probe ElementEvaluator::prepare_reduction(const Scalars& scalars, Reduction reduction,
                                          const std::string& boundary) {
  const auto where = patch(boundary);
  const bool is_sum = reduction == Reduction::integral || reduction == Reduction::mean;
  // A minimum is minus the largest of the negatives.
  const double sign = reduction == Reduction::minimum ? -1 : 1;
  Scalars terms;
  for (const auto& scalar : scalars) terms.push_back(is_sum ? scalar : sign * scalar);
  const auto sampler = std::make_shared<Sampler>(context_, is_sum ? from_within(terms) : terms,
                                                 is_sum ? Result::sum : Result::largest,
                                                 where->sites(), where.get());
  const double factor = reduction == Reduction::mean ? 1 / where->size() : sign;
  return [this, where, sampler, is_sum, factor](double time, std::span<const double> parameters) {
    std::vector<double> results = sampler->reduce({time, parameters});
    context_.space.engine().ranks.reduce(results, is_sum ? Combine::sum : Combine::max);
    for (double& result : results) result *= factor;
    return results;
  };
}

Probe ElementEvaluator::prepare_points(const Scalars& scalars, std::span<const Point> points,
                                       const Place& place) {
  const auto interpolator = std::make_shared<Interpolator>(context_, scalars, points, place);
  return [interpolator](double time, std::span<const double> parameters) {
    return interpolator->evaluate({time, parameters});
  };
}

Assignment ElementEvaluator::prepare_at_nodes(const Scalars& scalars, const std::vector<int>& nodes,
                                              std::span<const double> parameters) {
  const auto sites = std::make_shared<Sites>(node_sites(context_.space, nodes));
  const auto sampler =
      std::make_shared<Sampler>(context_, scalars, Result::stored, *sites, nullptr);
  return [sites, sampler, parameters](Field& field, double time) {
    sampler->store({time, parameters}, field.data(), field.layout().stride(), sites->nodes);
  };
}

Assignment ElementEvaluator::prepare_assignment(const Scalars& scalars,
                                                std::span<const double> parameters) {
  Space& space = context_.space;
  if (space.is_continuous() && std::ranges::none_of(scalars, [](const auto& scalar) {
        return scalar.depends_on().derivatives || any_node(scalar, is_inward_shift);
      })) {
    std::vector<int> nodes(space.nodes());
    std::iota(nodes.begin(), nodes.end(), 0);
    return prepare_at_nodes(scalars, nodes, parameters);
  }

  if (!space.is_continuous()) return prepare_by_slot(scalars, parameters);
  const int components = static_cast<int>(scalars.size());
  return [this, assign = prepare_by_slot(scalars, parameters),
          integrate = prepare_integration(components),
          values = std::make_shared<Field>(space.local_field(components)),
          inverse_mass = operators::inverse_mass(space)](Field& field, double time) {
    assign(*values, time);
    integrate(field, *values);
    algebra_.weigh(field, *inverse_mass, field);
  };
}

Assignment ElementEvaluator::prepare_local(const Scalars& scalars) {
  return prepare_by_slot(from_within(scalars));
}

Assignment ElementEvaluator::prepare_by_slot(const Scalars& scalars,
                                             std::span<const double> parameters) {
  const auto domain = patch("");
  const auto sampler =
      std::make_shared<Sampler>(context_, scalars, Result::stored, domain->support(), domain.get());
  return [domain, sampler, parameters](Field& field, double time) {
    sampler->store({time, parameters}, field.data(), field.layout().stride(),
                   domain->support().slots);
  };
}

Integration ElementEvaluator::prepare_integration(int components) {
  const auto mass = std::make_shared<ElementOperator<double>>(
      context_.space, OperatorSpec{.form = "LocalMass",
                                   .inputs = components,
                                   .outputs = components,
                                   .geometry = Geometry::metric});
  return [mass](Field& field, const Field& local) {
    field.zero();
    mass->add(field, 1, local_view(local));
    field.zero_spare();  // Idle lanes repeat the last element, and have added it there.
  };
}

BoundaryValues ElementEvaluator::prepare_boundary(const Scalars& scalars,
                                                  const std::string& boundary) {
  Device& device = context_.space.device();
  const auto where = patch(boundary);
  const auto sampler = std::make_shared<Sampler>(context_, from_within(scalars), Result::stored,
                                                 where->sites(), where.get());
  std::vector<int> order(where->sites().count);
  std::iota(order.begin(), order.end(), 0);
  const auto targets = std::make_shared<Buffer<int>>(device, order);
  const auto values = std::make_shared<Buffer<double>>(device, scalars.size() * order.size());
  return [where, sampler, targets, values](double time) -> const Buffer<double>& {
    sampler->store({time}, values->data(), targets->size(), *targets);
    return *values;
  };
}

PointValues ElementEvaluator::prepare_output(const Scalars& scalars) {
  const int count = static_cast<int>(scalars.size());
  return [&space = context_.space, assign = prepare_by_slot(scalars), count](double time) {
    Field local = space.local_field(count);
    assign(local, time);
    std::vector<std::vector<double>> values(count);
    for (int c = 0; c < count; ++c) values[c] = space.local_values(local, c);
    return values;
  };
}

}  // namespace weft
