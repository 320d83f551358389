// Bounds on input, far above real use, so that a wrong or hostile file is refused at once.
#pragma once

#include <cstddef>

namespace weft::limits {

inline constexpr std::size_t case_bytes = std::size_t{16} << 20;  // Also of CLASS's tables.
inline constexpr std::size_t csv_bytes = std::size_t{2} << 30;
inline constexpr int nested_tables = 64;  // And lists.
inline constexpr std::size_t table_entries = 10'000;
inline constexpr std::size_t key_bytes = 1'000;

inline constexpr std::size_t expression_bytes = 200'000;
inline constexpr int nested_brackets = 200;
// Operations that each take the result of the last, as those of a sum do, through definitions too.
inline constexpr int chained_operations = 5'000;
// With definitions and derivatives written out, and what they share counted once.
inline constexpr std::size_t operations = 200'000;

}  // namespace weft::limits
