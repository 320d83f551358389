#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"
#include "base/limits.hpp"

namespace weft {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  if (text.find(old) == nowhere) return;
  std::string result;
  std::size_t start = 0;
  for (std::size_t at = text.find(old); at != nowhere; at = text.find(old, start)) {
    result.append(text, start, at - start).append(replacement);
    start = at + old.size();
  }
  text = result.append(text, start);
}

// What is not valid comes back as it is.
std::string from_utf16(const std::string& bytes) {
  const std::size_t high = bytes[0] == '\xFE' ? 0 : 1;
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<char16_t>(static_cast<unsigned char>(bytes[2 * i + high]) * 256 +
                                     static_cast<unsigned char>(bytes[2 * i + 1 - high]));
  }
  try {
    return std::filesystem::path(units).string();
  } catch (const std::filesystem::filesystem_error&) {
    return bytes;
  }
}

}  // namespace

std::string_view trimmed(std::string_view text, std::string_view waste) {
  const std::size_t first = text.find_first_not_of(waste);
  return first == nowhere ? "" : text.substr(first, text.find_last_not_of(waste) + 1 - first);
}

std::optional<double> number_in(std::string_view cell) {
  std::string text(cell.starts_with('+') ? cell.substr(1) : cell);
  replace_all(text, "−", "-");
  std::ranges::replace(text, ',', '.');
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  const std::size_t sign = text.find_last_of("+-");
  if (sign != nowhere && sign + 4 == text.size() && text.find('.') < sign &&
      text.find_first_of("eE") == nowhere) {
    text.insert(sign, 1, 'e');
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string read_small_file(const std::filesystem::path& path) {
  const Place place{.file = path.string()};
  std::error_code ignored;
  std::ifstream stream(path, std::ios::binary);
  if (!stream || std::filesystem::is_directory(path, ignored)) {
    const bool exists = std::filesystem::exists(path, ignored);
    throw InputError(place, exists ? "the file cannot be read" : "there is no such file",
                     exists ? "check that it is a file, and its permissions" : "check the path");
  }
  // In pieces, since a pipe or a device does not tell its size.
  std::string bytes;
  for (std::array<char, 16384> piece{}; stream;) {
    stream.read(piece.data(), piece.size());
    bytes.append(piece.data(), stream.gcount());
    if (bytes.size() > limits::case_bytes) {
      throw InputError(
          place,
          fmt::format("the file is larger than the limit of {} MiB", limits::case_bytes >> 20),
          "check the path; put tables of values in files of their own, under [data] or [probes]");
    }
  }
  return bytes;
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string decoded_text(std::string bytes, const std::filesystem::path& path) {
  if (is_utf16(bytes)) bytes = from_utf16(bytes);
  if (bytes.find('\0') != nowhere) {
    throw InputError({.file = path.string()}, "the file is not text in a known encoding",
                     "check the path, or save the file as UTF-8");
  }
  for (const char* unseen : {"\uFEFF", "\u200B", "\x1A"}) replace_all(bytes, unseen, "");
  for (const char* end : {"\r\n", "\r"}) replace_all(bytes, end, "\n");
  return bytes;
}

std::string with_plain_spaces(std::string text) {
  for (const std::string_view space : typeset_spaces) replace_all(text, space, " ");
  return text;
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  std::string text = with_plain_spaces(decoded_text(read_small_file(path), path));
  std::ranges::replace(text, '\t', ' ');
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string fix_for_lookalike(std::string_view text) {
  struct Lookalike {
    std::string_view character, name, plain;
  };
  constexpr auto lookalikes = std::to_array<Lookalike>({
      {"\u2212", "Unicode minus sign (U+2212)", "-"},
      {"\u2013", "dash (U+2013)", "-"},
      {"\u00A0", "no-break space (U+00A0)", "space"},
      {"\u202F", "narrow no-break space (U+202F)", "space"},
      {"\u2009", "thin space (U+2009)", "space"},
      {"\u200B", "zero-width space (U+200B)", "space"},
      {"“", "curly quotes", "\""},
      {"‘", "curly quotes", "'"},
  });
  for (const auto& [character, name, plain] : lookalikes) {
    if (text.find(character) != nowhere)
      return fmt::format("replace the {} with a plain {}", name, plain);
  }
  return "";
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

}  // namespace weft
