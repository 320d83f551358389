// What to do about an unknown word in an expression. Near names often mean other things, as erfi
// and erf or T2 and T1 do, so no hint goes by likeness alone.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weft::expression {

// The known name that this one can only be a mistyping of.
std::optional<std::string> slip_for(std::string_view typed, std::span<const std::string> known);

// "rename it to 'x'" after a slip, and else "use one of: a, b".
std::string hint_among(std::string_view typed, std::span<const std::string> known);

// The same, unless the function has an equivalent in the language.
std::string hint_for_function(std::string_view typed, std::span<const std::string> known);

}  // namespace weft::expression
