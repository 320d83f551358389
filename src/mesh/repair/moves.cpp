#include "mesh/repair/moves.hpp"

#include <deque>

namespace weft {
namespace {

using namespace geometry;
using Unknowns = ElasticPatch::Vector;

struct Trial {
  Unknowns at;
  double cost = 0;
  Unknowns gradient;
};

// The energy of the shifts, the penalty on poor health, and springs that hold the curves.
class CureCost {
 public:
  CureCost(const MeshPatch& patch, const ElasticPatch& body, const HealthCheck& check, double goal,
           double weight)
      : patch_(patch), body_(body), check_(check), goal_(goal), weight_(weight) {
    for (std::size_t e = 0; e < patch.elements.size(); ++e) {
      tangents_.push_back(check_.tangents(patch.points_of(e)));
      const double size = length(bounds_of(patch.points_of(e)).extent());
      springs_.push_back(1e3 / (size * size));
    }
  }

  Trial operator()(Unknowns at) const {
    const Unknowns shifts = body_.shifts_for(at);
    Unknowns slopes = body_.stresses(shifts);
    Unknowns bulges = patch_.bulges;
    add_scaled(bulges, 1, shifts);
    const std::size_t nodes = patch_.nodes_per_element();
    std::vector<double> costs(patch_.elements.size());
    for (std::size_t e = 0, i = 0; e < costs.size(); ++e) {
      for (; i < (e + 1) * nodes; ++i) {
        if (body_.is_on_border(i)) slopes[i] = slopes[i] + springs_[e] * shifts[i];
        costs[e] += dot(slopes[i], shifts[i]) / 2;
      }
      costs[e] += check_.penalty(tangents_[e], std::span(bulges).subspan(e * nodes, nodes), goal_,
                                 weight_, std::span(slopes).subspan(e * nodes, nodes));
    }
    return {std::move(at), body_.copies().total(costs), body_.gradient(std::move(slopes))};
  }

 private:
  const MeshPatch& patch_;
  const ElasticPatch& body_;
  const HealthCheck& check_;
  double goal_;
  double weight_;
  std::vector<std::vector<Tangents>> tangents_;
  std::vector<double> springs_;
};

// What the last few steps tell of the inverse of the second derivative (Nocedal 1980).
class Curvature {
 public:
  explicit Curvature(const ElasticPatch& body) : body_(body) {}

  void learn(const Trial& from, const Trial& to) {
    Step step{to.at, to.gradient};
    add_scaled(step.move, -1, from.at);
    add_scaled(step.change, -1, from.gradient);
    step.product = body_.product(step.move, step.change);
    if (!(step.product > 0)) return;
    scale_ = step.product / body_.product(step.change, step.change);
    steps_.push_front(std::move(step));
    if (steps_.size() > 5) steps_.pop_back();
  }

  [[nodiscard]] Unknowns uphill(Unknowns gradient) const {
    std::vector<double> parts;
    for (const Step& step : steps_) {
      parts.push_back(body_.product(step.move, gradient) / step.product);
      add_scaled(gradient, -parts.back(), step.change);
    }
    for (Point& part : gradient) part = scale_ * part;
    for (std::size_t k = steps_.size(); k-- > 0;) {
      const Step& step = steps_[k];
      add_scaled(gradient, parts[k] - body_.product(step.change, gradient) / step.product,
                 step.move);
    }
    return gradient;
  }

 private:
  struct Step {
    Unknowns move;
    Unknowns change;
    double product = 0;
  };

  const ElasticPatch& body_;
  std::deque<Step> steps_;
  double scale_ = 1e-3;
};

}  // namespace

// By conjugate gradients.
std::vector<Point> spread_bulges(const MeshPatch& patch, const ElasticPatch& body,
                                 const Communicator& ranks) {
  constexpr double least_strain = 1e-3;
  constexpr int most_iterations = 3000;
  const auto is_strained = [](const Point& r) { return dot(r, r) > least_strain * least_strain; };
  std::vector<Point> sum(patch.bulges.size());
  Unknowns gradient = body.gradient(body.stresses(patch.bulges));
  Unknowns direction = gradient;
  double square = body.product(gradient, gradient);
  for (int iteration = 0;
       iteration < most_iterations && ranks.any(std::ranges::any_of(gradient, is_strained));
       ++iteration) {
    const std::vector<Point> shifts = body.shifts_for(direction);
    const Unknowns change = body.gradient(body.stresses(shifts));
    const double step = -square / body.product(direction, change);
    add_scaled(sum, step, shifts);
    add_scaled(gradient, step, change);
    const double before = std::exchange(square, body.product(gradient, gradient));
    add_scaled(direction, square / before - 1, direction);
    add_scaled(direction, 1, gradient);
  }
  return sum;
}

// By limited-memory BFGS, with steps that are shortened until they lower the cost.
std::vector<Point> cure(const MeshPatch& patch, const ElasticPatch& body, const HealthCheck& check,
                        double goal, double weight) {
  constexpr int most_trials = 80;
  const CureCost cost(patch, body, check, goal, weight);
  Curvature curvature(body);
  Trial best = cost(Unknowns(patch.bulges.size()));
  Unknowns uphill = curvature.uphill(best.gradient);
  double step = 1;
  for (int trial = 0; trial < most_trials; ++trial) {
    if (trial > 10 && step == 1 && !(body.product(uphill, best.gradient) > 1e-3 * best.cost)) break;
    Unknowns at = best.at;
    add_scaled(at, -step, uphill);
    Trial next = cost(std::move(at));
    if (!(next.cost < best.cost)) {
      step /= 4;
      continue;
    }
    curvature.learn(best, next);
    best = std::move(next);
    uphill = curvature.uphill(best.gradient);
    step = 1;
  }
  return body.shifts_for(best.at);
}

}  // namespace weft
