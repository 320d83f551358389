#include "solvers/equations/forcings.hpp"

#include <algorithm>
#include <cmath>

#include "expression/events.hpp"
#include "expression/rewrite.hpp"

namespace weft::equations {
namespace {

using expression::Scalar;

constexpr double longest_run = 1e18;
constexpr int most_sampled_events = 32;
constexpr int sampled_octaves = 64;

std::vector<Scalar> parts_of_time_alone(std::span<const Scalar> formulas) {
  std::vector<Scalar> parts;
  const auto add = [&](const Scalar& part) {
    if (part.depends_on() == expression::Variables{.time = true} &&
        std::ranges::count(parts, part) == 0)
      parts.push_back(part);
  };
  std::ranges::for_each(formulas, add);
  for (const Scalar& node : expression::nodes_of(formulas)) {
    if (node.depends_on() == expression::Variables{.time = true}) continue;
    std::vector<Scalar> arguments = node.arguments();
    if (node.operation() == expression::Operation::divide) arguments[1] = 1 / arguments[1];
    std::ranges::for_each(arguments, add);
  }
  return parts;
}

// At all distances from the start and from the first events, where even a brief pulse shows.
std::vector<double> telling_times(const Scalar& part, double end) {
  const expression::Events events({&part, 1}, {expression::Point{}}, true);
  std::vector<double> times;
  double event = 0;
  for (int number = 0; number < most_sampled_events && event < end; ++number) {
    for (int half = 0; half < 2 * sampled_octaves; ++half)
      times.push_back(event + (end - event) * std::exp2(-half / 2.0));
    event = events.next_event(event, end);
  }
  return times;
}

}  // namespace

Forcings::Forcings(std::span<const Scalar> formulas, double end) {
  for (const Scalar& part : parts_of_time_alone(formulas)) {
    Forcing forcing{expression::HostFunction({&part, 1})};
    std::vector<double> values = telling_times(part, std::min(end, longest_run));
    for (double& value : values) value = forcing.at(value);
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) continue;
    const auto [least, greatest] = std::ranges::minmax(values);
    // Its last digits are no guide.
    forcing.range = greatest - least + 1e-3 * std::abs(greatest);
    if (greatest > least) forcings_.push_back(std::move(forcing));
  }
}

double Forcings::Forcing::at(double time) const {
  double value = 0;
  function({}, time, {&value, 1});
  return value;
}

double Forcings::error(double from, double to, int order) const {
  double largest = 0;
  for (const Forcing& forcing : forcings_) {
    double difference = 0;
    double weight = 1;
    double range = forcing.range;
    const double first = forcing.at(from);
    for (int i = 0; i <= order; ++i) {
      const double rise = forcing.at(std::lerp(from, to, static_cast<double>(i) / order)) - first;
      difference += weight * rise;
      weight *= static_cast<double>(i - order) / (i + 1);
      range = std::max(range, std::abs(rise));
    }
    if (std::isfinite(difference)) largest = std::max(largest, std::abs(difference) / range);
  }
  return largest * std::pow(order, order) / std::tgamma(order + 2);
}

}  // namespace weft::equations
