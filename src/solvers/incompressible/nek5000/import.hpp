// Translates a case of Nek5000's or nekRS's, in a .par or a .rea file, into weft's keys.
#pragma once

#include "simulation/solver_kind.hpp"

namespace weft::incompressible::nek5000 {

// Collective. The settings are in weft's keys, and apply last. A feature that weft lacks is an
// InputError that names it.
Translation import_case(const std::filesystem::path& file, std::span<const std::string> settings,
                        const Communicator& ranks);

}  // namespace weft::incompressible::nek5000
