#include "formats/meshes/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace weft {

bool TextLines::advance() {
  for (line_ = {}; line_.empty() && !rest_.empty(); ++number_) {
    const std::size_t end = std::min(rest_.find('\n'), rest_.size());
    line_ = trimmed(rest_.substr(0, end), " \t\r\x1A");
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
  }
  return !line_.empty();
}

std::int64_t TextLines::integer(std::string_view field) const {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (error != std::errc() || end != field.data() + field.size() || value < 0)
    fail_to_find("a whole number that is not negative", field);
  return value;
}

double TextLines::real(std::string_view field) const {
  double value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (error != std::errc() || end != field.data() + field.size())
    value = number_in(field).value_or(NAN);
  if (!std::isfinite(value)) fail_to_find("a number", field);
  return value;
}

std::string TextLines::name(std::string_view field) const {
  std::string text = decoded(field);
  reject_unreadable(text, place());
  if (std::ranges::any_of(text, [](char c) { return c >= '\0' && c < ' ' && c != '\t'; }))
    fail("a name has a control character", "remove it");
  return text;
}

void TextLines::fail(const std::string& problem, const std::string& fix) const {
  throw InputError(place(), problem, fix);
}

void TextLines::fail_to_find(std::string_view expected, std::string_view field) const {
  if (const std::string fix = fix_for_lookalike(field); !fix.empty())
    fail(fmt::format("expected {}", expected), fix);
  fail(fmt::format("expected {}, but found '{:.24}'", expected, decoded(field.substr(0, 96))));
}

MappedText::MappedText(const std::filesystem::path& path) : name_(path.string()), file_(path) {
  // A mark of the encoding is not ASCII, and old Macs end lines with \r alone.
  const std::string_view start = file_.bytes().substr(0, 4096);
  if (start.find('\n') == std::string_view::npos || static_cast<unsigned char>(start[0]) > 127)
    text_ = decoded(file_.bytes());
}

}  // namespace weft
