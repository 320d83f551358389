#include "runtime/tuner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "runtime/cache.hpp"
#include "runtime/contest.hpp"
#include "runtime/device.hpp"
#include "runtime/kernel_text.hpp"

namespace weft {
namespace {

constexpr double least_work_worth_tuning = 50'000;
// A variant must beat the default by this factor, so that noise does not choose.
constexpr double margin = 0.95;

std::optional<std::size_t> find_variant(const Choice& choice, const std::string& name) {
  const auto found = std::ranges::find(choice.variants, name);
  if (found == choice.variants.end()) return std::nullopt;
  return found - choice.variants.begin();
}

// The last, which may be the reference, named a second time.
std::size_t default_of(const Choice& choice) {
  return std::ranges::find(choice.variants, choice.variants.back()) - choice.variants.begin();
}

// Where all were dropped, the reference could not run, and the default is taken as it is untuned.
std::size_t winner_among(const std::vector<Measurement>& measurements, std::size_t by_default) {
  const auto handicapped = [&](std::size_t i) {
    return measurements[i].seconds * (i == by_default ? margin : 1);
  };
  std::optional<std::size_t> winner;
  for (std::size_t i = 0; i < measurements.size(); ++i) {
    if (!measurements[i].why_dropped.empty()) continue;
    if (!winner || handicapped(i) <= handicapped(*winner)) winner = i;
  }
  return winner.value_or(by_default);
}

void log_table(const Comparison& comparison, const Log& log) {
  log("tuning " + comparison.name);
  for (std::size_t i = 0; i < comparison.measurements.size(); ++i) {
    const auto& [variant, seconds, why_dropped] = comparison.measurements[i];
    std::string outcome = seconds > 0 ? fmt::format("{:10.4f} ms", 1e3 * seconds) : "checked";
    if (!why_dropped.empty()) outcome = "dropped: " + why_dropped;
    log(fmt::format("  {:<20} {}{}", variant, outcome,
                    i == comparison.winner ? "  <- chosen" : ""));
  }
}

}  // namespace

Tuner::Tuner(const Communicator& ranks, Device& device, Timers& timers, Log log,
             TunerOptions options)
    : ranks_(ranks),
      device_(device),
      timers_(timers),
      log_(std::move(log)),
      options_(std::move(options)) {}

std::size_t Tuner::choose(const Choice& choice) {
  known_names_.insert({choice.family, choice.name});
  const std::size_t winner = decide(choice);
  choices_[choice.name] = choice.variants[winner];
  return winner;
}

std::size_t Tuner::decide(const Choice& choice) {
  if (const auto variant = pinned(choice)) return *variant;
  if (options_.survey != Survey::none) return compare(choice).winner;
  if (const auto earlier = choices_.find(choice.name); earlier != choices_.end()) {
    if (const auto same = find_variant(choice, earlier->second)) return *same;
  }
  if (const auto variant = inherited(choice)) return *variant;
  if (!options_.measure || choice.variants.size() == 1 ||
      ranks_.max(choice.work) < least_work_worth_tuning) {
    const std::string fault = fault_of(choice, default_of(choice));
    if (fault.empty()) return default_of(choice);
    log_(fmt::format("{}: the default {} is dropped: {}", choice.name, choice.variants.back(),
                     fault));
    return 0;
  }
  return recall_or_compare(choice);
}

std::optional<std::size_t> Tuner::pinned(const Choice& choice) {
  auto pin = options_.pins.find(choice.name);
  if (pin == options_.pins.end()) pin = options_.pins.find(choice.family);
  if (pin == options_.pins.end()) return std::nullopt;

  const auto& [name, place] = pin->second;
  const auto variant = find_variant(choice, name);
  if (!variant) {
    throw InputError(place, fmt::format("{} has no variant '{}'", choice.name, name),
                     suggest_name(name, choice.variants));
  }
  if (const std::string fault = fault_of(choice, *variant); !fault.empty()) {
    throw InputError(place, fmt::format("{} cannot use '{}' here: {}", choice.name, name, fault),
                     "remove this pin, or name another variant");
  }
  return variant;
}

// The checkpoint may come from other hardware, so its choice is checked too.
std::optional<std::size_t> Tuner::inherited(const Choice& choice) {
  const auto entry = options_.inherited.find(choice.name);
  if (entry == options_.inherited.end()) return std::nullopt;
  const auto variant = find_variant(choice, entry->second);
  const std::string fault = variant ? fault_of(choice, *variant) : "";
  if (fault.empty()) return variant;
  log_(fmt::format("{}: the checkpoint's variant {} is dropped: {}", choice.name, entry->second,
                   fault));
  return std::nullopt;
}

// Empty for the reference, and for a variant that matches it. A CPU's default is taken on trust,
// which halves what a small case compiles; GPUs differ too much for that.
std::string Tuner::fault_of(const Choice& choice, std::size_t variant) {
  const bool is_trusted = variant + 1 == choice.variants.size() && !device_.features().is_gpu();
  if (variant == 0 || is_trusted) return "";
  const auto [entry, is_new] = faults_.try_emplace(
      fmt::format("{} {} {}", choice.name, choice.problem, choice.variants[variant]));
  if (is_new) {
    Contest contest(choice, {variant}, device_, ranks_);
    const auto timed = timers_.scope("tuning");
    contest.check();
    entry->second = contest.measurements()[variant].why_dropped;
  }
  return entry->second;
}

std::size_t Tuner::recall_or_compare(const Choice& choice) {
  std::string key =
      fmt::format("{} {} {} {} {} {} {}", device_.name(), device_.model(), device_.threads(),
                  ranks_.size(), choice.name, choice.problem, fmt::join(choice.variants, " "));
  // A remembered winner is not checked again, so it must not outlive the kernels that were.
  for (const EmbeddedFile& file : kernel_files()) key += file.content;
  const auto entry = cache_entry("tuning", key, ".txt");
  std::string remembered;
  if (ranks_.is_root()) remembered = read_cache_entry(entry).value_or("");
  ranks_.broadcast(remembered);
  if (const auto winner = find_variant(choice, remembered)) return *winner;

  const Comparison& comparison = compare(choice);
  const Measurement& winner = comparison.measurements[comparison.winner];
  try {
    if (ranks_.is_root() && winner.why_dropped.empty()) {
      fill_cache_entry(entry, [&](const auto& file) { write_to_cache(file, winner.variant); });
    }
  } catch (const std::runtime_error&) {
    log_("  the cache cannot be written, so the next run will measure this again");
  }
  return comparison.winner;
}

const Comparison& Tuner::compare(const Choice& choice) {
  std::vector<std::size_t> entrants;  // The default first: it has the first claim on memory.
  for (std::size_t i = choice.variants.size() - 1; i > 0; --i) {
    if (choice.variants[i] != choice.variants.front()) entrants.push_back(i);
  }
  Contest contest(choice, entrants, device_, ranks_);

  const auto timed = timers_.scope("tuning");
  contest.check();
  if (options_.survey != Survey::check) contest.time();
  std::vector<Measurement> measurements = contest.measurements();
  measurements.resize(entrants.size() + 1);
  comparisons_.push_back({.name = choice.name,
                          .bytes = choice.bytes,
                          .flops = choice.flops,
                          .measurements = measurements,
                          .winner = winner_among(measurements, default_of(choice))});
  log_table(comparisons_.back(), log_);
  return comparisons_.back();
}

bool Tuner::pins_variant(std::string_view family, std::string_view variant) const {
  return std::ranges::any_of(options_.pins, [&](const auto& pin) {
    const auto& [chosen, place] = pin.second;
    return pin.first.starts_with(family) && chosen == variant;
  });
}

void Tuner::reject_unused_pins() const {
  const std::vector known(known_names_.begin(), known_names_.end());
  for (const auto& [name, pin] : options_.pins) {
    if (known_names_.contains(name) || name == "transport") continue;
    if (name.starts_with("transport_")) {  // Which plans there are depends on the ranks.
      log_(fmt::format("warning: no plan so far on these ranks is called {}", name));
      continue;
    }
    throw InputError(pin.place, "this case makes no such choice", suggest_name(name, known));
  }
}

}  // namespace weft
