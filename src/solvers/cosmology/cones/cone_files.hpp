// The tables that list a light cone's cycles, and the removal of cycles that will be run again.
#pragma once

#include <string>

#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "solvers/cosmology/cones/cone.hpp"

namespace weft::cosmology {

NamePatterns cone_file_names(const ConeSettings& cone);

// Collective. Removes the cone's shells, maps and rows from this cycle on, and begins its table if
// need be.
void cut_cone_files(const Settings& settings, int number, std::int64_t cycle, Ledger& ledger);

// Collective. To BASE_info.dat and BASE_info.bin, whose names it gives on the root.
std::vector<std::filesystem::path> add_info_row(const Cone& cone, Ledger& ledger);

}  // namespace weft::cosmology
