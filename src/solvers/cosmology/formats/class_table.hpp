// The text tables that CLASS writes: transfer functions and power spectra, by wavenumber.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace weft {

struct ClassTable {
  std::vector<std::string> names;  // From the header `1:k (h/Mpc)  2:d_g ...`, if there is one.
  std::optional<double> redshift;  // If the header gives it.
  // At least two, of at least three finite values. The first is positive and ascends.
  std::vector<std::vector<double>> columns;

  // Null if there is none of that name.
  [[nodiscard]] const std::vector<double>* find(const std::string& name) const;
};

// Throws an InputError that names the line.
ClassTable read_class_table(const std::filesystem::path& path);

}  // namespace weft
