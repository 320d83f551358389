#include "solvers/compressible/formulas.hpp"

#include "expression/rewrite.hpp"
#include "expression/stiffness.hpp"
#include "mesh/geometry.hpp"

namespace weft::compressible {

using expression::Scalar;

namespace {

// The diagonal of a box with the same radius of gyration, which turning the mesh does not change.
double size_of(const Space& space) {
  using namespace geometry;
  const auto mean = [&](const auto& function) {
    double sum = 0;
    for (int element = 0; element < space.elements(); ++element) {
      const std::vector<double> volumes = space.maps().volumes(element);
      const auto points = space.mesh().points_of(element);
      for (std::size_t i = 0; i < points.size(); ++i) sum += volumes[i] * function(points[i]);
    }
    return space.engine().ranks.sum(sum) / space.volume();
  };
  Point centre{};
  for (int axis = 0; axis < space.dimension(); ++axis)
    centre[axis] = mean([&](const Point& point) { return point[axis]; });
  return std::sqrt(12 * mean([&](const Point& x) { return dot(x - centre, x - centre); }));
}

}  // namespace

std::map<std::string, Scalars> gas_fields(const std::string& stored, int dimension, double gamma) {
  const Scalar density = expression::field(stored, 0);
  const Scalar energy = expression::field(stored, dimension + 1);
  Scalars momentum;
  Scalars velocity;
  Scalar internal = energy;
  for (int c = 1; c <= dimension; ++c) {
    momentum.push_back(expression::field(stored, c));
    velocity.push_back(momentum.back() / density);
    internal = internal - 0.5 * momentum.back() * velocity.back();
  }
  return {{"rho", {density}},
          {"momentum", momentum},
          {"energy", {energy}},
          {"u", velocity},
          {"p", {(gamma - 1) * internal}}};
}

expression::Probe prepare_stiffness(ElementEvaluator& evaluator, const Problem& problem,
                                    int dimension) {
  const auto fields = gas_fields(state_name, dimension, problem.gamma);
  Scalars rates;
  Scalars unknowns;
  for (const Scalar& source : problem.source) {
    unknowns.push_back(expression::field(state_name, static_cast<int>(rates.size())));
    rates.push_back(expression::rewrite(source, [&](const Scalar& node, Scalars arguments) {
      return node.is_field() ? fields.at(node.field())[node.component()]
                             : expression::with_arguments(node, std::move(arguments));
    }));
  }
  const Scalar bound = expression::stiffness(rates, unknowns, Scalars(rates.size()));
  if (bound.constant() == 0.0) return {};
  return evaluator.prepare_reduction({bound}, expression::Reduction::maximum, "");
}

// A wake or a boundary layer would go on beyond the outflow, so the gas there takes up the velocity
// of the inside, at its own pressure and in a few times that sound takes to cross the mesh (after
// Rudy and Strikwerda 1980).
Assignment prepare_drag_beyond(const Space& space, ElementEvaluator& evaluator,
                               const Problem& problem) {
  constexpr double share_per_crossing = 0.25;
  const auto inside = gas_fields(state_name, space.dimension(), problem.gamma);
  const auto beyond = gas_fields(beyond_name, space.dimension(), problem.gamma);
  const Scalar& density = beyond.at("rho")[0];
  const Scalar& pressure = beyond.at("p")[0];
  const Scalar sound = combine(expression::Operation::sqrt, {problem.gamma * pressure / density});
  const Scalar share = share_per_crossing / size_of(space) * sound * expression::current_time();

  Scalars state{density};
  Scalar energy = pressure / (problem.gamma - 1);
  for (int c = 0; c < space.dimension(); ++c) {
    const Scalar speed = beyond.at("u")[c] + share * (inside.at("u")[c] - beyond.at("u")[c]);
    state.push_back(density * speed);
    energy = energy + 0.5 * state.back() * speed;
  }
  state.push_back(energy);

  std::vector<int> nodes;
  for (const BoundaryPoint& point : boundary_points(space)) {
    if (problem.conditions[point.boundary].passage == Passage::open_end)
      nodes.push_back(point.node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return evaluator.prepare_at_nodes(state, nodes);
}

}  // namespace weft::compressible
