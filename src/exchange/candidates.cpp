#include "exchange/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "ranks/kept.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse(const std::string& problem, const std::string& fix) {
  throw InputError({.key = "--transport"}, problem, fix);
}

std::vector<std::string> names_in(std::string list) {
  std::ranges::replace_if(list, [](unsigned char c) { return c == ',' || std::isspace(c); }, ' ');
  const std::vector<std::string_view> words = words_of(list);
  return {words.begin(), words.end()};
}

bool is_edit(const std::string& word) { return word.front() == '+' || word.front() == '-'; }

// A name without a mode means all of its modes.
std::vector<const TransportKind*> kinds_called(const std::string& name) {
  std::vector<const TransportKind*> found;
  std::vector<std::string> known;
  for (const TransportKind& kind : transport_kinds()) {
    if (kind.name == name || kind.full_name() == name) found.push_back(&kind);
    known.push_back(kind.full_name());
  }
  if (found.empty()) {
    refuse(fmt::format("there is no transport '{}'", name), suggest_name(name, known));
  }
  return found;
}

}  // namespace

Candidates read_candidates(const std::string& wishes) {
  const std::vector<std::string> words = names_in(wishes);
  const bool edits = std::ranges::all_of(words, is_edit);
  if (!edits && std::ranges::any_of(words, is_edit)) {
    refuse(fmt::format("'{}' both lists transports and edits the usual list", wishes),
           "put + or - before every name, or before none");
  }
  std::set<const TransportKind*> kinds;
  std::set<const TransportKind*> named;
  for (const TransportKind& kind : transport_kinds()) {
    if (edits) kinds.insert(&kind);
  }
  for (const std::string& word : words) {
    for (const TransportKind* kind : kinds_called(word.substr(edits ? 1 : 0))) {
      if (word.front() == '-') {
        kinds.erase(kind), named.erase(kind);
      } else {
        kinds.insert(kind), named.insert(kind);
      }
    }
  }
  if (kinds.empty()) refuse(fmt::format("'{}' leaves no transport", wishes), "keep at least one");
  return {.kinds = {kinds.begin(), kinds.end()},
          .named = {named.begin(), named.end()},
          .is_pinned = !edits && (*kinds.begin())->name == (*kinds.rbegin())->name};
}

Candidates candidates_of(Engine& engine) {
  Candidates candidates = read_candidates(engine.pinned_transport);
  std::erase_if(candidates.kinds, [&](const TransportKind* kind) {
    return std::ranges::count(candidates.named, kind) == 0 &&
           !engine.tuner.pins_variant("transport", kind->full_name()) && !kind->competes_unnamed();
  });
  if (candidates.kinds.empty()) {
    refuse(
        fmt::format("'{}' leaves no transport that is tried unless named", engine.pinned_transport),
        "keep mpi, or name the one to use");
  }
  return candidates;
}

std::string obstacle_to(const TransportKind& kind, Engine& engine) {
  if (kind.memory == Memory::device && !engine.device->features().is_gpu()) {
    return "it moves a GPU's memory, and the device is the CPU";
  }
  if (kind.obstacle == nullptr) return "";
  const std::string question = fmt::format("{} on {}", kind.full_name(), engine.device->name());
  return kept<std::string>(engine.ranks, question, [&] {
    try {
      return std::make_unique<std::string>(engine.ranks.first_of(kind.obstacle(engine)));
    } catch (const SharedError& error) {
      return std::make_unique<std::string>(error.what());
    }
  });
}

void check_candidates(Engine& engine) {
  const Candidates candidates = candidates_of(engine);
  const auto can_run = [&](const TransportKind* kind) {
    return obstacle_to(*kind, engine).empty();
  };
  if (std::ranges::none_of(candidates.kinds, can_run)) {
    const TransportKind& first = *candidates.kinds.front();
    refuse(fmt::format("'{}' cannot be used here: {}", first.name, obstacle_to(first, engine)),
           "leave out --transport, or name one that `weft info` shows to be usable");
  }
  for (const TransportKind* kind : candidates.named) {
    if (can_run(kind)) continue;
    engine.log(fmt::format("The transport {} is left out: {}", kind->full_name(),
                           obstacle_to(*kind, engine)));
  }
}

}  // namespace weft
