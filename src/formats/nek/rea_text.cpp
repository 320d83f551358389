#include "formats/nek/rea_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/letter_case.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace weft::nek {
namespace {

constexpr const char* mend_columns =
    "Nek5000 reads this line by columns: line it up with its neighbours, with spaces";

}  // namespace

std::vector<double> leading_numbers(std::string_view line) {
  std::string text = with_plain_spaces(std::string(line));
  std::ranges::replace(text, ',', ' ');
  std::vector<double> numbers;
  for (const std::string_view word : words_of(text)) {
    const std::optional<double> number = number_in(word);
    if (!number || !(std::abs(*number) < 1e100)) break;
    numbers.push_back(*number);
  }
  return numbers;
}

// A large file is a program's work, and is read where it lies, so that no rank holds all of it.
ReaLines::ReaLines(std::string file, std::string_view bytes, std::string& storage)
    : file_(std::move(file)), rest_(bytes) {
  if (bytes.size() > limits::case_bytes) return;
  storage = decoded(bytes);
  rest_ = storage;
}

bool ReaLines::advance() {
  while (!rest_.empty()) {
    const std::size_t end = std::min(rest_.find('\n'), rest_.size());
    line_ = rest_.substr(0, end);
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    number_ += number_ < std::numeric_limits<int>::max() ? 1 : 0;
    line_ = line_.substr(0, line_.find_last_not_of(" \t\r") + 1);
    if (!line_.empty()) return true;
  }
  return false;
}

std::string_view ReaLines::next(std::string_view wanted) {
  if (!advance()) {
    fail(fmt::format("the file ends before {}", wanted),
         "the file is cut short, or a count in it is too high: copy it again, or mend the count");
  }
  return line_;
}

void ReaLines::skip(std::int64_t lines, std::string_view wanted) {
  for (std::int64_t line = 0; line < lines; ++line) next(wanted);
}

std::string ReaLines::peek() const {
  ReaLines ahead = *this;
  return ahead.advance() ? lower_case(ahead.line_) : "";
}

std::vector<double> ReaLines::numbers(std::size_t count, std::string_view wanted) {
  std::vector<double> found = leading_numbers(next(wanted));
  if (found.size() < count) {
    fail(fmt::format("expected {}, but found '{:.60}'", wanted, decoded(trimmed(line_))),
         fmt::format("start the line with {} number{}, and check the count of the lines above it",
                     count, count == 1 ? "" : "s"));
  }
  found.resize(count);
  return found;
}

std::int64_t ReaLines::count(std::string_view wanted) {
  const double lines = numbers(1, wanted)[0];
  if (lines < 0 || lines != std::floor(lines) || lines > static_cast<double>(bytes_left()))
    fail(fmt::format("{} cannot be {}", wanted, lines), "give the number of lines that follow");
  return static_cast<std::int64_t>(lines);
}

std::string_view ReaLines::columns(std::size_t first, std::size_t width) const {
  return line_.substr(std::min(first, line_.size()), width);
}

double ReaLines::real_in_columns(std::size_t first, std::size_t width) const {
  const std::string_view cell = trimmed(columns(first, width));
  const std::optional<double> number = cell.empty() ? 0 : number_in(cell);
  const auto refuse = [&](const char* problem, const char* fix) {
    fail(fmt::format("'{}' in columns {} to {} {}", decoded(cell), first + 1, first + width,
                     problem),
         fix);
  };
  if (!number || !(std::abs(*number) < 1e100)) refuse("is not a number", mend_columns);
  if (*number != 0 && cell.find('.') == std::string_view::npos)
    refuse("has no decimal point, so Fortran would take its last digits for decimals", "add one");
  return *number;
}

std::int64_t ReaLines::whole_in_columns(std::size_t first, std::size_t width,
                                        std::int64_t most) const {
  const std::string_view cell = trimmed(columns(first, width));
  const double number = number_in(cell).value_or(0);
  if (!(number >= 1 && number <= static_cast<double>(most)) || number != std::floor(number)) {
    fail(fmt::format("'{}' in columns {} to {} is not a whole number from 1 to {}", decoded(cell),
                     first + 1, first + width, most),
         mend_columns);
  }
  return static_cast<std::int64_t>(number);
}

void ReaLines::fail(const std::string& problem, const std::string& fix) const {
  throw InputError(place(), problem, fix);
}

}  // namespace weft::nek
