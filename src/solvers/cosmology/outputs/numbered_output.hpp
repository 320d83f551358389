// An output that writes a set of files for each of a list of redshifts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "solvers/cosmology/output.hpp"

namespace weft::cosmology {

// What the names of a set begin with: BASE000, BASE001, ...
std::string numbered_stem(const std::filesystem::path& folder, const std::string& base, int number);

class NumberedOutput : public CycleOutput {
 public:
  // The last two are the universe's own settings.
  NumberedOutput(const Cosmos& cosmos, const std::string& base,
                 const std::vector<double>& redshifts)
      : CycleOutput(cosmos), base_(base), redshifts_(redshifts) {}

  [[nodiscard]] NamePatterns file_names() const final;

 private:
  // It claims the files that it writes.
  virtual void write_set(const std::string& stem, double redshift) = 0;
  // What follows the stem in each name, without the numbers of a split file's parts.
  [[nodiscard]] virtual std::vector<std::string> endings() const = 0;

  void begin_at(std::int64_t cycle) final;
  void write_due() final;
  [[nodiscard]] NamePatterns names_of(int number) const;

  const Epoch& epoch_ = universe_.epoch;
  const std::string& base_;
  const std::vector<double>& redshifts_;
};

}  // namespace weft::cosmology
