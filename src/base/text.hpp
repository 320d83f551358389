// Text and numbers as people and programs write them, on any system.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace weft {

std::string_view trimmed(std::string_view text, std::string_view waste = " \t");

// Takes a decimal comma, a typeset minus, and Fortran's 1.5D+03 and 1.5-100.
std::optional<double> number_in(std::string_view cell);

// From UTF-8 or UTF-16, with any ends of line, to UTF-8 with \n. A byte that is neither becomes
// `unreadable_mark`, so the accents of another encoding do no harm in a comment or a title.
std::string decoded(std::string_view bytes);
inline constexpr std::string_view unreadable_mark = "\uFFFD";
// For a name or a value, which would not be what the user typed. Throws an InputError.
void reject_unreadable(std::string_view text, const Place& place);

// Throws an InputError if the file cannot be read, is larger than limits::case_bytes, or is binary.
std::string read_text(const std::filesystem::path& path);

inline constexpr std::array<std::string_view, 3> typeset_spaces{"\u00A0", "\u2009", "\u202F"};
std::string with_plain_spaces(std::string text);

// Of read_text. Tabs and typeset spaces become plain spaces.
std::vector<std::string> read_lines(const std::filesystem::path& path);

// How to mend a character that only looks like a plain one, or nothing if the text has none.
std::string fix_for_lookalike(std::string_view text);

// What lies between spaces.
std::vector<std::string_view> words_of(std::string_view line);

}  // namespace weft
