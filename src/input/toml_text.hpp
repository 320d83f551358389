// Writes a tree as TOML that reads well, in the order of its entries.
#pragma once

#include <string>

#include "input/tree.hpp"

namespace weft::input {

std::string toml_text(const Node& root);
// One line, whatever the text holds.
std::string toml_comment(std::string_view text);

}  // namespace weft::input
