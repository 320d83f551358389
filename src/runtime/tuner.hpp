// Chooses among the variants of an operation by timing them, and remembers the winners.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/timers.hpp"
#include "ranks/communicator.hpp"

namespace weft {

class Device;

struct Pin {
  std::string variant;
  Place place;
};

// A survey tries every variant of each choice that is not pinned, however small the problem and
// whatever is remembered, and leaves nothing in the cache.
enum class Survey : std::uint8_t {
  none,
  check,  // One run of each, against the reference. The default is chosen unless it is dropped.
  time,
};

struct TunerOptions {
  bool measure = true;  // If not, whatever is not pinned or inherited takes its default.
  // By a choice's full name ("helmholtz_single_order3") or by its family ("helmholtz").
  std::map<std::string, Pin> pins;
  // A checkpoint's choices, by full name. Those that no longer apply are ignored.
  std::map<std::string, std::string> inherited;
  Survey survey = Survey::none;
};

// A variant that is ready to run on the real data.
struct Trial {
  std::function<void()> run;
  std::function<std::vector<double>()> result;  // Of the last run.
  std::function<void()> wait;                   // Optional: for its kernels, or their KernelError.
};

struct Choice {
  std::string family;
  std::string name;
  std::string problem;  // All else that the winner depends on, such as sizes.
  // The first is the reference, which the others must match; the last is the default.
  std::vector<std::string> variants;
  double work = 0;       // In points on this rank: a small problem does not repay tuning.
  double tolerance = 0;  // Relative to the reference's largest value.
  // Of one run on this rank, by the best algorithm.
  double bytes = 0;
  double flops = 0;
  // Must not communicate, since it may fail on one rank alone.
  std::function<Trial(std::size_t variant)> prepare;
};

struct Measurement {
  std::string variant;
  double seconds = 0;       // Of one run on the slowest rank. Zero if it was not timed.
  std::string why_dropped;  // Empty if it ran and matched the reference.
};

// What trying the variants of one choice showed.
struct Comparison {
  std::string name;
  double bytes = 0;  // On this rank, as are the flops.
  double flops = 0;
  std::vector<Measurement> measurements;
  std::size_t winner = 0;
};

class Tuner {
 public:
  Tuner(const Communicator& ranks, Device& device, Timers& timers, Log log, TunerOptions options);

  // Collective: all ranks get the same index into choice.variants. A variant that throws a
  // KernelError, runs out of memory or differs from the reference on any rank is dropped, or, if it
  // was pinned, refused with an InputError.
  std::size_t choose(const Choice& choice);
  // What the user pinned under this name, or nothing.
  [[nodiscard]] std::string pin_of(const std::string& name) const {
    const auto pin = options_.pins.find(name);
    return pin == options_.pins.end() ? "" : pin->second.variant;
  }
  // The variant of each choice so far, by full name.
  [[nodiscard]] const std::map<std::string, std::string>& choices() const { return choices_; }
  // One for each choice whose variants were tried, in the order of choosing.
  [[nodiscard]] const std::vector<Comparison>& comparisons() const { return comparisons_; }
  // Throws an InputError for a pin that named no choice. Call it once set-up is over.
  void reject_unused_pins() const;
  // Whether a choice whose name begins with its family's is pinned to this variant.
  [[nodiscard]] bool pins_variant(std::string_view family, std::string_view variant) const;

 private:
  std::size_t decide(const Choice& choice);
  std::optional<std::size_t> pinned(const Choice& choice);
  std::optional<std::size_t> inherited(const Choice& choice);
  std::size_t recall_or_compare(const Choice& choice);
  const Comparison& compare(const Choice& choice);
  std::string fault_of(const Choice& choice, std::size_t variant);

  Communicator ranks_;
  Device& device_;
  Timers& timers_;
  Log log_;
  TunerOptions options_;
  std::map<std::string, std::string> choices_;
  std::set<std::string> known_names_;
  std::vector<Comparison> comparisons_;
  std::map<std::string, std::string> faults_;  // Of the pinned and inherited variants.
};

}  // namespace weft
