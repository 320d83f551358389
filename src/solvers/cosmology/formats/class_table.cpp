#include "solvers/cosmology/formats/class_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace weft {
namespace {

// Each begins with its number and a colon, and may hold spaces.
std::vector<std::string> names_in(std::string_view header) {
  std::vector<std::string> names;
  for (const std::string_view word : words_of(header)) {
    const std::string next = fmt::format("{}:", names.size() + 1);
    if (word.starts_with(next)) {
      names.emplace_back(word.substr(next.size()));
    } else if (names.empty()) {
      break;
    } else {
      names.back() += fmt::format(" {}", word);
    }
  }
  return names;
}

void read_comment(ClassTable& table, std::string_view text) {
  if (auto names = names_in(text); names.size() > 1) table.names = std::move(names);
  constexpr std::string_view mark = "at redshift z=";
  if (const std::size_t at = text.find(mark); at != std::string_view::npos) {
    const std::vector<std::string_view> rest = words_of(text.substr(at + mark.size()));
    if (!rest.empty()) table.redshift = number_in(rest.front());
  }
}

void read_row(ClassTable& table, std::string_view text, const Place& place) {
  const std::vector<std::string_view> cells = words_of(text);
  if (table.columns.empty()) {
    table.columns.resize(table.names.empty() ? std::max<std::size_t>(cells.size(), 2)
                                             : table.names.size());
  }
  if (cells.size() != table.columns.size()) {
    throw InputError(
        place, fmt::format("this row has {} values, not {}", cells.size(), table.columns.size()),
        "use the whole table as CLASS writes it, with spaces between the columns");
  }
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const std::optional<double> value = number_in(cells[column]);
    if (!value || !std::isfinite(*value)) {
      throw InputError(
          place,
          fmt::format("'{:.40}' in column {} is not a finite number", cells[column], column + 1),
          "mend it, or begin the line with # if it is a comment");
    }
    table.columns[column].push_back(*value);
  }
  const std::vector<double>& k = table.columns.front();
  if (k.back() <= (k.size() > 1 ? k[k.size() - 2] : 0)) {
    throw InputError(place, fmt::format("the wavenumber {} does not ascend", k.back()),
                     "give positive wavenumbers in the first column, in order and each once");
  }
}

}  // namespace

const std::vector<double>* ClassTable::find(const std::string& name) const {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? nullptr : &columns[found - names.begin()];
}

ClassTable read_class_table(const std::filesystem::path& path) {
  ClassTable table;
  Place place{.file = path.string()};
  for (const std::string& line : read_lines(path)) {
    ++place.line;
    const std::string_view row = trimmed(std::string_view(line).substr(0, line.find('#')));
    if (!row.empty()) {
      read_row(table, row, place);
    } else if (table.columns.empty()) {
      read_comment(table, trimmed(line, "# "));
    }
  }
  if (table.columns.empty() || table.columns.front().size() < 3) {
    throw InputError({.file = place.file}, "the table has fewer than three rows of numbers",
                     "name a table that CLASS has written");
  }
  return table;
}

}  // namespace weft
