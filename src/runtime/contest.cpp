#include "runtime/contest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>

#include "runtime/device.hpp"

namespace weft {
namespace {

constexpr int rounds = 5;
constexpr double seconds_per_round = 2e-3;
// Runs as long as this even out the noise by themselves.
constexpr double long_seconds = 0.05;
constexpr double infinity = std::numeric_limits<double>::infinity();

// What a variant's own failure says, on one line. Empty if there is none.
std::string failure_of(const std::function<void()>& work) {
  std::string message;
  try {
    work();
    return "";
  } catch (const KernelError& error) {
    message = error.what();
  } catch (const std::bad_alloc& error) {
    message = error.what();
    if (message == std::bad_alloc().what()) message = "out of memory";
  }
  message.resize(std::min(message.size(), message.find('\n')));
  return message.empty() ? "it failed" : message;
}

double largest_magnitude(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.size() != b.size()) return infinity;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (std::isnan(difference)) return infinity;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace

Contest::Contest(const Choice& choice, const std::vector<std::size_t>& entrants, Device& device,
                 const Communicator& ranks)
    : tolerance_(choice.tolerance), device_(device), ranks_(ranks), entries_{{0}} {
  for (const std::string& variant : choice.variants) measurements_.push_back({variant});
  for (const std::size_t variant : entrants) entries_.push_back({variant});

  // All are asked for before any is waited for, so that they compile side by side.
  for (Entry& entry : entries_) {
    survives(entry, [&] { entry.trial = choice.prepare(entry.variant); });
  }
  forget_dropped();
  for (Entry& entry : entries_) {
    survives(entry, [&] {
      if (entry.trial.wait) entry.trial.wait();
    });
  }
  forget_dropped();
  // Any other that did not compile fails again at its first run.
  ranks_.together([&] { failure_of([&] { device_.finish_compiling(); }); });
}

void Contest::check() {
  std::vector<double> reference;
  double scale = 0;
  for (Entry& entry : entries_) {
    if (!measurements_.front().why_dropped.empty()) {
      drop(entry, "there is no reference to check it against");
      continue;
    }
    entry.first_seconds = seconds_per_run(entry, 1);
    std::vector<double> result;
    if (!entry.trial.run || !survives(entry, [&] { result = entry.trial.result(); })) continue;

    if (entry.variant == 0) {
      reference = std::move(result);
      scale = ranks_.max(largest_magnitude(reference));
    } else if (const double difference = ranks_.max(largest_difference(result, reference));
               difference > tolerance_ * scale) {
      drop(entry, fmt::format("it differs from the reference by {:.1e} of the largest value",
                              difference / scale));
    }
  }
  forget_dropped();
}

// Interleaved, so that a busy moment of the machine does not count against one variant.
void Contest::time() {
  double fastest = infinity;
  for (int round = 0; round < rounds; ++round) {
    for (Entry& entry : entries_) {
      double& best = measurements_[entry.variant].seconds;
      // The first run may have loaded the kernel, so a round is a better guide to its length.
      const double once = round == 0 ? entry.first_seconds : best;
      const auto runs = static_cast<int>(std::clamp(seconds_per_round / once, 1.0, 100.0));
      const double seconds = seconds_per_run(entry, runs);
      if (!entry.trial.run) continue;
      best = round == 0 ? seconds : std::min(best, seconds);
      fastest = std::min(fastest, best);
    }
    forget_dropped();
    if (round > 0 && fastest > long_seconds) break;
    std::erase_if(entries_, [&](const Entry& entry) {
      return round > 0 && measurements_[entry.variant].seconds > 2 * fastest;  // Hopeless.
    });
  }
}

// On the slowest rank.
double Contest::seconds_per_run(Entry& entry, int runs) {
  device_.synchronize();
  double seconds = 0;
  survives(entry, [&] {
    const Stopwatch stopwatch;
    for (int run = 0; run < runs; ++run) entry.trial.run();
    device_.synchronize();
    seconds = stopwatch.seconds();
  });
  return ranks_.max(seconds) / runs;
}

bool Contest::survives(Entry& entry, const std::function<void()>& work) {
  std::string failure;
  ranks_.together([&] { failure = failure_of(work); });
  failure = ranks_.first_of(failure);
  if (failure.empty()) return true;
  drop(entry, failure);
  return false;
}

// Its data is freed at once, which may leave room for the next.
void Contest::drop(Entry& entry, const std::string& reason) {
  measurements_[entry.variant].seconds = 0;
  measurements_[entry.variant].why_dropped = reason;
  entry.trial = {};
}

void Contest::forget_dropped() {
  std::erase_if(entries_, [](const Entry& entry) { return !entry.trial.run; });
}

}  // namespace weft
