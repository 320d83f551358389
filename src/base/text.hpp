// Text and numbers as people and programs write them, on any system.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

std::string_view trimmed(std::string_view text, std::string_view waste = " \t");

// Takes a decimal comma, a typeset minus, and Fortran's 1.5D+03 and 1.5-100.
std::optional<double> number_in(std::string_view cell);

// Throws an InputError if it cannot be read, or is larger than limits::case_bytes.
std::string read_small_file(const std::filesystem::path& path);
bool is_utf16(std::string_view bytes);  // By its byte-order mark.
// From UTF-8 or UTF-16, with any ends of line, to UTF-8 with \n. Throws an InputError that names
// `path` if it is not text.
std::string decoded_text(std::string bytes, const std::filesystem::path& path);

inline constexpr std::array<std::string_view, 3> typeset_spaces{"\u00A0", "\u2009", "\u202F"};
std::string with_plain_spaces(std::string text);

// Of a small file, decoded. Tabs and typeset spaces become plain spaces.
std::vector<std::string> read_lines(const std::filesystem::path& path);

// How to mend a character that only looks like a plain one, or nothing if the text has none.
std::string fix_for_lookalike(std::string_view text);

// What lies between spaces.
std::vector<std::string_view> words_of(std::string_view line);

}  // namespace weft
