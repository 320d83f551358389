#include "domains/checks.hpp"

#include <fmt/format.h>

namespace weft {
namespace {

constexpr double allowed_imbalance = 0.02;
// The corners of a lid that slides along walls stay below this.
constexpr double allowed_tail = 0.05;
constexpr double allowed_shortest_wave = 0.01;

std::string place_of(const Roughness& roughness) {
  return fmt::format("({:.4g}){}", fmt::join(roughness.place, ", "),
                     roughness.time ? fmt::format(" around time {:.4g}", *roughness.time) : "");
}

}  // namespace

std::vector<std::string> describe_checks(const Checks& checks) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, const std::string& text) {
    lines.push_back(fmt::format("  {:<24} {}", name, text));
  };
  if (checks.time_error) {
    const auto rejected = checks.rejected_steps;
    add("error in time",
        fmt::format("{:.1e} of the fields' change{}", *checks.time_error,
                    rejected == 0 ? ""
                                  : fmt::format("; {} step{} taken again", rejected,
                                                rejected == 1 ? " was" : "s were")));
  }
  if (checks.mass_balance)
    add("balance of mass", fmt::format("off by {:.1e}", *checks.mass_balance));
  if (const auto& tail = checks.spectral_tail) {
    add("spectral tail", fmt::format("{:.1e} of the range of {}, in the element at {}", tail->share,
                                     tail->field, place_of(*tail)));
  }
  if (const auto& wave = checks.shortest_wave) {
    add("shortest wave", fmt::format("{:.1e} of the variance of {}, most near {}", wave->share,
                                     wave->field, place_of(*wave)));
  }
  for (const auto& [name, steps] : checks.hard_solves) {
    add(name + " solve",
        fmt::format("needed a stronger method in {} step{}", steps, steps == 1 ? "" : "s"));
  }
  if (!lines.empty()) lines.insert(lines.begin(), "The run's checks of its own error:");
  return lines;
}

std::vector<std::string> warnings_of(const Checks& checks, bool has_fixed_step) {
  std::vector<std::string> warnings;
  if (checks.time_error > checks.allowed_time_error) {
    const std::string error = fmt::format(
        "the error in time is about {:.3g}% of the fields' change", 100 * *checks.time_error);
    if (has_fixed_step) {
      warnings.push_back(fmt::format(
          "time.step is too long: {}; lower it, or leave it out to have it chosen", error));
    } else if (!checks.own_step_keys.empty()) {
      warnings.push_back(
          fmt::format("the steps are too long: {}; lower {}", error, checks.own_step_keys));
    }
  }
  if (checks.backflow) warnings.push_back(checks.backflow->problem + "; " + checks.backflow->fix);
  if (checks.expects_jumps) return warnings;
  if (checks.mass_balance > allowed_imbalance) {
    warnings.push_back(fmt::format(
        "the balance of mass is off by {:.2g}%; refine the mesh where the flow is roughest",
        100 * *checks.mass_balance));
  }
  if (const auto& tail = checks.spectral_tail; tail && tail->share > allowed_tail) {
    warnings.push_back(
        fmt::format("{} is not resolved near {}; refine the mesh there, or raise mesh.order",
                    tail->field, place_of(*tail)));
  }
  if (const auto& wave = checks.shortest_wave; wave && wave->share > allowed_shortest_wave) {
    warnings.push_back(
        fmt::format("{} is not resolved near {}; use more points", wave->field, place_of(*wave)));
  }
  return warnings;
}

}  // namespace weft
