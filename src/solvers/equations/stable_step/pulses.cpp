#include "solvers/equations/stable_step/pulses.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

#include "expression/chain_rule.hpp"
#include "expression/rewrite.hpp"
#include "expression/thresholds.hpp"

namespace weft::equations {
namespace {

using expression::Operation;
using expression::Scalar;
using Scalars = std::vector<Scalar>;

// What a pulse loses within one step of its peak, over what it loses within four, is 1/16 if it is
// smooth and slow, 1/4 at a kink, and 1 if it is briefer than a step.
constexpr double steps_to_foot = 4;
constexpr double most_lost = 0.6;
// In steps from a mark, since a pulse may start from zero there. They can be far
// apart, since any sample on a brief pulse's rise is more than is left of it a step later. Any
// closer, the rounding in the likes of s / (1 - exp(-s)) would pass for a pulse.
constexpr std::array offsets{0.125, 2e-4};
constexpr int secant_iterations = 4;

// The probe's parameters.
Scalar step_size() { return expression::parameter(0); }
Scalar earliest() { return expression::parameter(1); }
Scalar latest() { return expression::parameter(2); }
Scalar number_of_mark() { return expression::parameter(3); }

void add_new(Scalars& scalars, const Scalar& scalar) {
  if (std::ranges::count(scalars, scalar) == 0) scalars.push_back(scalar);
}

// Fields count as functions of position, with the values that they have now.
bool moves(const Scalar& node) {
  const expression::Variables& used = node.depends_on();
  return used.time && (used.position || used.fields) && !used.normal && !used.derivatives &&
         !used.reductions;
}

bool is_sum(const Scalar& node) { return node.is(Operation::add, Operation::subtract); }

bool may_be_brief(const Scalar& node) {
  return moves(node) && (jumps(node) || may_bend_sharply(node));
}

bool is_abrupt(const Scalar& node) { return moves(node) && (jumps(node) || kinks(node)); }

Scalar at(const Scalar& time, const Scalar& scalar) {
  return with_leaves(scalar,
                     [&](const Scalar& leaf) { return leaf.is(Operation::time) ? time : leaf; });
}

// All that lies within what may be brief, and moves.
Scalars nodes_of_pulses(std::span<const Scalar> formulas) {
  Scalars brief;
  for (const Scalar& node : nodes_of(formulas)) {
    if (!may_be_brief(node)) continue;
    brief.push_back(node.operation() == Operation::divide ? node.arguments()[1] : node);
  }
  Scalars nodes = nodes_of(brief);
  std::erase_if(nodes, std::not_fn(moves));
  return nodes;
}

// Those of the functions of time alone in them. Events looks only within the likes of abs.
expression::Events turns_of(const Scalars& nodes) {
  Scalars paths;
  for (const Scalar& node : nodes) {
    for (const Scalar& argument : node.arguments()) {
      if (argument.depends_on().time && !moves(argument)) paths.push_back(abs(argument));
    }
  }
  return {paths, {expression::Point{}}, false};
}

// A sawtooth hides its zeros from a look at both ends, so its last teeth are taken one by one.
Scalar on_tooth(int from_last, const Scalar& mark) {
  return rewrite(mark, [&](const Scalar& node, Scalars arguments) {
    if (node.operation() != Operation::floor || !moves(node))
      return with_arguments(node, std::move(arguments));
    const Scalar last = at(latest(), node);
    return last - from_last * sign(last - at(earliest(), node));
  });
}

// An expanded square touches zero without passing it, but its rates pass it: that with time, and
// those with the functions of time in it.
Scalars rates_of(const Scalar& sum) {
  const auto is_square = [](const Scalar& node) {
    return node.operation() == Operation::multiply && moves(node) &&
           node.arguments()[0] == node.arguments()[1];
  };
  if (any_node(sum, is_square)) return {};
  Scalars rates;
  for (const Scalar& node : nodes_of(sum)) {
    const bool is_path =
        node.operation() == Operation::time || node.operation() >= Operation::power;
    if (!is_path || !node.depends_on().time || moves(node)) continue;
    if (const Scalar rate = dependence(sum, node); moves(rate)) rates.push_back(rate);
  }
  return rates;
}

// Each is zero when a pulse may peak at a point, or a window open or close there.
Scalars marks_of(const Scalars& nodes) {
  const auto from_last_integer = [](const Scalar& a) {
    return a - floor(max(at(earliest(), a), at(latest(), a)));
  };
  Scalars marks;
  const auto add_mark = [&](const Scalar& mark) {
    for (const int from_last : {0, 1}) add_new(marks, on_tooth(from_last, mark));
  };
  const auto add_zeros = [&](const Scalar& sum) {
    add_mark(sum);
    std::ranges::for_each(rates_of(sum), add_mark);
  };
  for (const Scalar& node : nodes) {
    const Scalars& arguments = node.arguments();
    if (is_sum(node)) add_zeros(node);
    if (node.is(Operation::less, Operation::less_equal, Operation::min, Operation::max))
      add_zeros(arguments[0] - arguments[1]);
    if (node.is(Operation::log)) add_mark(arguments[0] - 1);
    if (node.is(Operation::floor)) add_mark(from_last_integer(arguments[0]));
    if (node.is(Operation::sin, Operation::cos, Operation::tan))
      add_mark(from_last_integer(2 * std::numbers::inv_pi * arguments[0]));
  }
  return marks;
}

// Each term counts by itself too, lest a larger one hide it.
Scalars parts_of(std::span<const Scalar> formulas, const Scalars& nodes_of_pulses) {
  const Scalars within = nodes_of(nodes_of_pulses);
  const auto is_other_field = [&](const Scalar& node) {
    return node.is_field() && std::ranges::count(within, node) == 0;
  };
  const auto is_known = [&](const Scalar& node) {
    return moves(node) && !any_node(node, is_other_field);
  };
  Scalars parts;
  const auto add = [&](const Scalar& part) {
    if (is_known(part) && any_node(part, may_be_brief)) add_new(parts, part);
  };
  // Numbers stand for the other fields, which may come between the two edges of a window.
  for (const Scalar& formula : formulas) {
    double number = 1;
    add(rewrite(formula, [&](const Scalar& node, Scalars arguments) -> Scalar {
      if (is_other_field(node) || node.operation() == Operation::normal) return number *= 0.9;
      return node.is_derivative() ? arguments[0] : with_arguments(node, std::move(arguments));
    }));
  }
  for (const Scalar& node : nodes_of(formulas)) {
    if (is_sum(node) || !is_known(node)) std::ranges::for_each(node.arguments(), add);
  }
  return parts;
}

// By the secant method.
Scalar time_of(const Scalar& mark) {
  Scalar before = earliest();
  Scalar time = latest();
  for (int iteration = 0; iteration < secant_iterations; ++iteration) {
    const Scalar value = at(time, mark);
    const Scalar next = time - value * (time - before) / (value - at(before, mark));
    before = std::exchange(time, min(max(if_finite(next, time), earliest()), latest()));
  }
  return time;
}

// How far the part stands out around this time from a step before and after, and from further off.
std::array<Scalar, 2> losses_of(const Scalar& part, const Scalar& time, double steps_per_window) {
  const Scalar body = without_tails(part);
  // Steps land on the jumps of time alone, so those stay as they are.
  const auto later = [&](const Scalar& shift, const Scalar& for_jumps) {
    return rewrite(body, [&](const Scalar& node, Scalars arguments) {
      if (node.operation() == Operation::time) return time + shift;
      if (jumps(node)) return at(moves(node) ? time + for_jumps : time, node);
      return with_arguments(node, std::move(arguments));
    });
  };
  // A logarithm of time has no value before the start.
  const auto beside = [&](const Scalar& shift, const Scalar& for_jumps) {
    return if_finite(later(shift, for_jumps), 0);
  };
  // Without a jump or a kink, a pulse cannot keep to one side of its mark.
  const bool is_smooth = !any_node(part, is_abrupt);
  Scalars close;
  for (const double offset : offsets) {
    const Scalar shift = offset * step_size();
    close.push_back(beside(shift, shift));
    if (!is_smooth) close.push_back(beside(-shift, -shift));
  }
  const Scalar instant = 1e-8 * step_size() + 1e-14 * abs(time);
  for (const Scalar& side : {-instant, instant})
    add_new(close, if_finite(later(0, side), close[0]));
  const Scalar high = std::accumulate(close.begin() + 1, close.end(), close[0], expression::max);
  const Scalar low = std::accumulate(close.begin() + 1, close.end(), close[0], expression::min);
  const Scalar window = steps_per_window * step_size();
  const auto lost_within = [&](const Scalar& shift) {
    const Scalar before = beside(-shift, -window);
    const Scalar after = beside(shift, window);
    return max(max(high - max(before, after), min(before, after) - low), 0);
  };
  Scalar near = lost_within(step_size());
  // What starts or ends abruptly errs as a window does, so it must last as long.
  if (!is_smooth) near = max(near, min(high - low, lost_within(window)));
  Scalar far = near;
  // A spot's whole width counts for its jumps, so that the points which it grazes weigh little.
  for (const double side : {-1, 1}) {
    const Scalar foot = beside(side * steps_to_foot * step_size(), side * 1e3 * window);
    far = max(far, abs(foot - high));
  }
  const Scalar rounding = 1e-9 * abs(high);
  return {if_finite(max(near - rounding, 0), 0), if_finite(far, 0)};
}

}  // namespace

// One kernel serves all the marks in turn, which keeps it short.
MovingPulses::MovingPulses(std::span<const Scalar> formulas, double tolerance,
                           expression::Evaluator& evaluator) {
  const Scalars nodes = nodes_of_pulses(formulas);
  turns_ = turns_of(nodes);
  Scalar mark;
  for (const Scalar& one : marks_of(nodes))
    mark = choose(is_equal(number_of_mark(), static_cast<double>(marks_++)), one, mark);
  if (!may_exist()) return;

  const Scalar passes =
      combine(Operation::not_equal, {sign(at(earliest(), mark)), sign(at(latest(), mark))});
  const Scalar passage = time_of(mark);
  // A window must last for so many steps, since each of its edges errs by a share of one.
  const double steps_per_window = std::max(1.0, 0.125 / std::sqrt(tolerance));
  Scalars squares;
  for (const Scalar& part : parts_of(formulas, nodes)) {
    for (const Scalar& loss : losses_of(part, passage, steps_per_window))
      squares.push_back(passes * loss * loss);
  }
  probe_ = evaluator.prepare_reduction(squares, expression::Reduction::mean, "");
}

double MovingPulses::next_turn(double from, double to) const {
  return std::min(to, turns_.next_event(from, to));
}

bool MovingPulses::outrun(double step, double from, double to) const {
  for (int mark = 0; mark < marks_; ++mark) {
    const std::vector<double> means =
        probe_(from, std::array{step, from, to, static_cast<double>(mark)});
    for (std::size_t i = 0; i < means.size(); i += 2) {
      if (std::sqrt(means[i]) > most_lost * std::sqrt(means[i + 1])) return true;
    }
  }
  return false;
}

}  // namespace weft::equations
