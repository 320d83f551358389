// The functions of the language that give one value for a whole region: reductions, at, force and
// torque.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expression/term.hpp"

namespace weft::expression {

std::vector<std::string> measure_names();

// The term's word is one of those names. `boundary` is its last argument, if that was in quotes.
Expression apply_measure(const Term& term, const std::optional<std::string>& boundary,
                         const std::optional<Expression>& traction);

}  // namespace weft::expression
