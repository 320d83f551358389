// Charts files of power spectra, whether weft or gevolution wrote them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pictures/chart.hpp"

namespace weft::cosmology {

// Those in a folder and below it, in the order of their names.
std::vector<std::filesystem::path> find_spectra(const std::filesystem::path& folder);
// The table of linear theory that a run left there; empty if there is none.
std::filesystem::path find_linear_table(const std::filesystem::path& folder);
// As it ends the file's name: phi, delta.
std::string quantity_in(const std::filesystem::path& spectrum);

// A panel for each quantity, densities first, and a curve for each of up to twelve redshifts.
// Linear theory, if that file holds it, is dashed, and a line marks how far the mesh can be
// trusted.
Chart spectra_chart(const std::vector<std::filesystem::path>& spectra,
                    const std::filesystem::path& linear_table);

}  // namespace weft::cosmology
