// The functions of the language that act point by point: mathematics, tensors and derivatives.
#pragma once

#include <string>
#include <vector>

#include "expression/term.hpp"

namespace weft::expression {

std::vector<std::string> builtin_names();

// The term's word is one of those names.
bool takes_derivatives(std::string_view builtin);
Expression apply_builtin(const Term& term);

}  // namespace weft::expression
