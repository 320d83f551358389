#include "solvers/cosmology/outputs/numbered_output.hpp"

#include <fmt/core.h>

namespace weft::cosmology {

namespace fs = std::filesystem;

std::string numbered_stem(const fs::path& folder, const std::string& base, int number) {
  return (folder / fmt::format("{}{:03}", base, number)).string();
}

NamePatterns NumberedOutput::names_of(int number) const {
  NamePatterns names;
  for (const std::string& ending : endings())
    names.push_back({numbered_stem({}, base_, number) + ending, "?(.+([0-9]))"});
  return names;
}

NamePatterns NumberedOutput::file_names() const {
  NamePatterns names;
  for (int number = 0; number < std::ssize(redshifts_); ++number) {
    if (epoch_.is_past(redshifts_[number]) && !epoch_.is_due(redshifts_[number])) continue;
    names = names + names_of(number);
  }
  return names;
}

void NumberedOutput::write_due() {
  for (int number = 0; number < std::ssize(redshifts_); ++number) {
    if (!epoch_.is_due(redshifts_[number])) continue;
    const std::string stem = numbered_stem(ledger().folder(), base_, number);
    write_set(stem, redshifts_[number]);
    flush_later(ledger().files_beginning(stem + "_"));
  }
}

void NumberedOutput::begin_at(std::int64_t /*cycle*/) {
  ledger().on_root([&] {
    for (int number = 0; number < std::ssize(redshifts_); ++number) {
      if (epoch_.is_past(redshifts_[number])) continue;
      for (const NamePattern& name : names_of(number)) {
        for (const fs::path& file : ledger().files_beginning(ledger().folder() / name.start)) {
          if (name.matches(ledger().folder(), file)) ledger().remove(file);
        }
      }
    }
  });
}

}  // namespace weft::cosmology
