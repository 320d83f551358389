#include "formats/meshes/gmsh_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/files/binary_file.hpp"

namespace weft {
namespace {

constexpr const char* cut_short = "the file ends too early";

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

}  // namespace

template <class T>
T GmshCursor::parse(const char* expected) {
  const std::string_view text = word();
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;

  if constexpr (std::is_floating_point_v<T>) {  // As Fortran, or another locale, writes it.
    if (const std::optional<double> number = number_in(text)) return *number;
  }
  if (position_ == bytes_.size()) fail_as_damaged(cut_short);
  if (const std::string fix = fix_for_lookalike(text); !fix.empty())
    fail(fmt::format("expected {}", expected), fix);
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  fail_as_damaged(fmt::format("expected {}, but found '{}'", expected, shown));
}

template <class T>
T GmshCursor::unpack() {
  if (bytes_.size() - position_ < sizeof(T)) fail_as_damaged(cut_short);
  return load_number<T>(&bytes_[std::exchange(position_, position_ + sizeof(T))], encoding.order);
}

int GmshCursor::integer() {
  return encoding.binary ? unpack<std::int32_t>() : parse<int>("a whole number");
}

std::int64_t GmshCursor::tag() {
  if (!encoding.binary) return parse<std::int64_t>("a whole number");
  return encoding.tag_bytes == 8 ? unpack<std::int64_t>() : unpack<std::int32_t>();
}

std::int64_t GmshCursor::count() { return plausible(tag()); }

std::int64_t GmshCursor::text_count() {
  const std::int64_t value = plausible(parse<std::int64_t>("a count"));
  if (encoding.binary) rest_of_line();
  return value;
}

std::int64_t GmshCursor::plausible(std::int64_t count) const {
  if (static_cast<std::uint64_t>(count) > bytes_.size() - position_) {
    fail_as_damaged(fmt::format("{} items are announced, which the file cannot hold", count));
  }
  return count;
}

double GmshCursor::real() {
  const double value = encoding.binary ? unpack<double>() : parse<double>("a number");
  if (!std::isfinite(value)) fail_as_damaged("a number is not finite");
  return value;
}

void GmshCursor::skip_tags(std::int64_t count) { skip(count, encoding.tag_bytes); }

void GmshCursor::skip_reals(std::int64_t count) { skip(count, sizeof(double)); }

void GmshCursor::skip(std::int64_t count, std::size_t bytes_each) {
  if (!encoding.binary) {
    for (std::int64_t i = 0; i < count; ++i) word();
    return;
  }
  if (static_cast<std::size_t>(count) > (bytes_.size() - position_) / bytes_each)
    fail_as_damaged(cut_short);
  position_ += count * bytes_each;
}

bool GmshCursor::at_end() {
  while (position_ < bytes_.size() && is_space(bytes_[position_])) ++position_;
  return position_ == bytes_.size();
}

std::string_view GmshCursor::word() {
  if (at_end()) fail_as_damaged(cut_short);
  const std::size_t start = position_;
  while (position_ < bytes_.size() && !is_space(bytes_[position_])) ++position_;
  return bytes_.substr(start, position_ - start);
}

std::string_view GmshCursor::rest_of_line() {
  const std::size_t start = position_;
  const std::size_t end = std::min(bytes_.find('\n', start), bytes_.size());
  position_ = std::min(end + 1, bytes_.size());
  return bytes_.substr(start, end - start);
}

bool GmshCursor::skip_if(std::string_view text) {
  if (at_end() || !bytes_.substr(position_).starts_with(text)) return false;
  position_ += text.size();
  return true;
}

void GmshCursor::skip_to(std::string_view text) {
  position_ = std::min(bytes_.find(text, position_), bytes_.size());
}

Place GmshCursor::place() const {
  Place place{.file = std::string(file_name_)};
  if (!encoding.binary) {
    const std::string_view before = bytes_.substr(0, std::min(position_, bytes_.size() - 1));
    place.line = 1 + static_cast<int>(std::ranges::count(before, '\n'));
  }
  return place;
}

void GmshCursor::fail(const std::string& problem, const std::string& fix) const {
  throw InputError(place(), problem, fix);
}

void GmshCursor::fail_as_damaged(const std::string& problem) const {
  fail(problem, "the file is cut short or damaged: copy it again, or save it again from Gmsh");
}

}  // namespace weft
