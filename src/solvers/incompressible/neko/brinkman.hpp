// Neko's Brinkman source term, on point zones and on bodies from STL files.
#pragma once

#include "solvers/incompressible/neko/draft.hpp"

namespace weft::incompressible::neko {

// The formula of its drag. Each body becomes a table under [data], named body_1, body_2 and so on.
std::string brinkman_drag(Draft& draft, const Entry& source);

}  // namespace weft::incompressible::neko
