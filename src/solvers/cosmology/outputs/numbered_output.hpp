// An output that writes a set of files for each of a list of redshifts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "solvers/cosmology/output.hpp"

namespace weft::cosmology {

// What the names of a set begin with: BASE000, BASE001, ...
std::string numbered_stem(const std::filesystem::path& folder, const std::string& base, int number);

// Its files reach the disk at the system's own pace, but before any later checkpoint.
class NumberedOutput : public CycleOutput {
 public:
  NumberedOutput(const Universe& universe, std::string base, std::vector<double> redshifts);

  [[nodiscard]] NamePatterns file_names() const final;
  void write_due(Ledger& ledger) final;
  void save(CheckpointWriter& checkpoint) const final;
  void resume(Ledger& ledger) final;

 private:
  // It claims the files that it writes.
  virtual void write_set(Ledger& ledger, const std::string& stem, double redshift) = 0;
  // What follows the stem in each name, without the numbers of a split file's parts.
  [[nodiscard]] virtual std::vector<std::string> endings() const = 0;

  [[nodiscard]] NamePatterns names_of(int number) const;

  const Epoch& epoch_;
  Communicator ranks_;
  std::string base_;
  std::vector<double> redshifts_;
  mutable std::vector<std::filesystem::path> unflushed_;
  bool is_trimmed_ = false;
};

}  // namespace weft::cosmology
