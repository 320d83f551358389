// How a run ended and what it measured, for summary.json and for the log.
#pragma once

#include <complex>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "domains/checks.hpp"
#include "input/tree.hpp"
#include "outputs/output.hpp"
#include "runtime/device.hpp"
#include "simulation/report/exact_errors.hpp"

namespace weft {

enum class Status : std::uint8_t { finished, stopped, diverged };

struct Summary {
  Status status = Status::finished;
  std::int64_t first_step = 0;
  std::int64_t steps = 0;
  double time = 0;
  std::int64_t points = 0;
  int ranks = 1;
  int threads = 1;
  std::string device;
  std::vector<std::string> transports;
  double setup_seconds = 0;
  double stepping_seconds = 0;
  double output_seconds = 0;
  std::int64_t peak_memory_bytes = 0;  // Summed over the ranks.
  NamedValues device_counts;           // Of rank 0 on a GPU, in the time loop.
  NamedValues monitors;
  std::vector<FieldError> errors;
  std::vector<std::complex<double>> eigenvalues;
  NamedValues iterations;  // Means per step since step 0.
  std::map<std::string, std::string> tuning;
  Checks checks;
  std::vector<std::string> warnings;
  std::string changes;  // As LoopState has them.
};

NamedValues named(const Counts& counts);

// Numbers that are not finite become null.
std::string summary_json(const Summary& summary, const input::Node& resolved_case);

std::string case_json(const input::Node& resolved_case);
// Nothing if it is not a summary.
std::optional<Status> status_in(std::istream& summary);

// The last monitors, the errors and the iteration counts.
void log_results(const Summary& summary, const Log& log);

}  // namespace weft
