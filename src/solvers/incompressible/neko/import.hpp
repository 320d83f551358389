// Translates a Neko .case file, of the old dialect or the new, into weft's keys.
#pragma once

#include "simulation/solver_kind.hpp"

namespace weft::incompressible::neko {

// Collective. The settings are in weft's keys, and apply last. A feature that weft lacks is an
// InputError that names it.
Translation import_case(const std::filesystem::path& file, std::span<const std::string> settings,
                        const Communicator& ranks);

}  // namespace weft::incompressible::neko
