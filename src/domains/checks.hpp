// A run's measures of its own error, and what they mean to its user.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weft {

// How much of a field lies in the shortest waves that its elements or its grid can hold.
struct Roughness {
  std::string field;
  double share = 0;
  std::vector<double> place;   // Where they are strongest.
  std::optional<double> time;  // When, if that was before the end.
};

struct Finding {
  std::string problem;
  std::string fix;
};

// A solver leaves out what it has not measured.
struct Checks {
  std::optional<double> time_error;  // Relative to the change in the fields.
  double allowed_time_error = 0.1;
  std::string own_step_keys;  // Those that shorten the steps of a solver that sets them itself.
  std::int64_t rejected_steps = 0;
  std::optional<double> mass_balance;
  std::optional<Roughness> spectral_tail;
  std::optional<Roughness> shortest_wave;
  std::optional<Finding> backflow;
  bool expects_jumps = false;  // No refinement would then make the fields smooth.
  std::map<std::string, std::int64_t> hard_solves;
};

// For a scheme of this order: what an automatic step aims for. A lower
// order would need far more steps for the same.
inline double usual_tolerance(int order) { return order == 1 ? 1e-2 : (order == 2 ? 1e-3 : 2e-4); }
inline constexpr double worth_a_warning = 10;  // Times the tolerance.

std::vector<std::string> describe_checks(const Checks& checks);
// Each with its fix.
std::vector<std::string> warnings_of(const Checks& checks, bool has_fixed_step);

}  // namespace weft
