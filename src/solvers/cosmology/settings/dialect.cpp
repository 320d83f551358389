#include "solvers/cosmology/settings/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "base/text.hpp"

namespace weft::cosmology {
namespace {

using input::IniEntry;

// The values of a key that ask for nothing.
enum class Harmless : std::uint8_t { none, zero, any_number };

struct Undeclared {
  std::string_view key;
  Harmless harmless;
  std::string_view feature;
};

constexpr std::array<Undeclared, 6> undeclared{{
    {"prevolution redshift", Harmless::none, "prevolution"},
    {"prevolution Courant factor", Harmless::none, "prevolution"},
    {"Omega_smg", Harmless::zero, "hi_class's modified gravity"},
    {"density file", Harmless::none, "RELIC's initial conditions"},
    {"velocity file", Harmless::none, "RELIC's initial conditions"},
    {"gevolution version", Harmless::any_number, ""},
}};

// Each begins with the main name.
constexpr std::array<std::string_view, 15> names_of_outputs{
    "phi Phi",
    "chi Chi",
    "B Bi",
    "hij GW",
    "T00 rho",
    "p P",
    "psiN pot Pot psi_N Psi_N PsiN",
    "rhoN rho_N",
    "deltaN delta_N",
    "delta Ds D_s",
    "v velocity",
    "pcls Particles particles part",
    "X-spectra cross x-spectra",
    "Gadget2 Gadget gadget gadget2",
    "multi-Gadget2 multi-Gadget multi-gadget multi-gadget2"};

[[noreturn]] void refuse_feature(const IniEntry& entry, std::string_view feature,
                                 const std::string& fix) {
  throw InputError(entry.place, fmt::format("weft does not support {}", feature), fix);
}

std::string main_name(const std::string& output) {
  for (const std::string_view names : names_of_outputs) {
    const std::vector<std::string_view> words = words_of(names);
    if (std::ranges::count(words, output) > 0) return std::string(words.front());
  }
  return output;
}

std::vector<double> numbers_in(const IniEntry& entry) {
  std::vector<double> numbers;
  for (const std::string& item : input::split_at_commas(entry.value)) {
    numbers.push_back(number_in(item).value_or(NAN));
  }
  return numbers;
}

// Not if its owner has put Mpc/h in by hand: no cone reaches beyond the horizon.
bool has_cones_in_boxes(const std::vector<IniEntry>& entries, double boxsize) {
  constexpr double horizon = 15000;  // In Mpc/h, with room to spare.
  return std::ranges::all_of(entries, [&](const IniEntry& entry) {
    const bool is_vertex = entry.place.key.ends_with(" vertex");
    if (!is_vertex && !entry.place.key.ends_with(" distance")) return true;
    return std::ranges::all_of(numbers_in(entry), [&](double length) {
      return is_vertex ? length < 1 : length * boxsize < horizon;
    });
  });
}

}  // namespace

const IniEntry* find_any(const std::vector<IniEntry>& entries, std::string_view keys) {
  const std::vector<std::string> names = input::split_at_commas(keys);
  const auto found = std::ranges::find_if(
      entries, [&](const IniEntry& entry) { return std::ranges::count(names, entry.place.key); });
  return found == entries.end() ? nullptr : &*found;
}

bool asks_for_nothing(const IniEntry& entry) {
  const auto* found = std::ranges::find(undeclared, entry.place.key, &Undeclared::key);
  if (found == undeclared.end()) return false;
  const auto number = [&] { return input::typed_node(entry, {.type = input::Type::real}).real; };
  switch (found->harmless) {
    case Harmless::any_number:
      std::ignore = number();
      return true;
    case Harmless::zero:
      if (number() == 0) return true;
      break;
    default:
      if (entry.value.empty()) return true;
  }
  refuse_feature(entry, found->feature, "remove the key, to run without that");
}

std::vector<std::string> undeclared_keys() {
  std::vector<std::string> keys;
  keys.reserve(undeclared.size());
  for (const Undeclared& each : undeclared) keys.emplace_back(each.key);
  return keys;
}

IniEntry with_main_names(IniEntry entry) {
  const std::string& key = entry.place.key;
  if (key == "gravity theory") {
    if (input::choice_meant(entry.value, {"General Relativity"}) == "General Relativity") {
      entry.value = "GR";
    }
  } else if (key.ends_with(" treatment") && key != "baryon treatment") {
    if (input::choice_meant(entry.value, {"ignore"}) == "ignore") entry.value = "background";
  } else if (key == "IC generator") {
    const std::string choice = input::choice_meant(
        entry.value, {"basic", "read from disk", "restart", "prevolution", "LTB", "RELIC"});
    if (choice == "prevolution" || choice == "RELIC") {
      refuse_feature(entry, "the generator " + choice, "use basic, LTB, read from disk or restart");
    }
  } else if (key.ends_with(" outputs")) {
    std::vector<std::string> outputs = input::split_at_commas(trimmed(entry.value, "[]"));
    std::ranges::transform(outputs, outputs.begin(), main_name);
    entry.value = fmt::format("{}", fmt::join(outputs, ", "));
  }
  return entry;
}

void mend_hibernation_settings(input::IniFile& file) {
  if (!file.first_line.starts_with("# automatically generated settings for restart")) return;
  for (IniEntry& entry : file.entries) {
    std::string& key = entry.place.key;
    if (key == "m_cdm" || key == "T_cdm" || key == "deg_cdm") key.insert(key.size() - 3, "n");
  }
  const IniEntry* box = find_any(file.entries, "boxsize");
  const double boxsize = box != nullptr ? number_in(box->value).value_or(0) : 0;
  if (!(boxsize > 0) || !has_cones_in_boxes(file.entries, boxsize)) return;
  if (const IniEntry* second = find_any(file.entries, "lightcone 1 vertex")) {
    throw InputError(second->place,
                     "at a hibernation point gevolution gives every cone the first one's geometry",
                     "copy the lightcone keys here from the run's own settings");
  }
  for (IniEntry& entry : file.entries) {
    if (!entry.place.key.ends_with(" vertex") && !entry.place.key.ends_with(" distance")) continue;
    std::vector<double> lengths = numbers_in(entry);
    for (double& length : lengths) length *= boxsize;
    entry.value = fmt::format("{}", fmt::join(lengths, ", "));
  }
}

}  // namespace weft::cosmology
