#include "solvers/cosmology/formats/class_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/tables/csv.hpp"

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

}  // namespace

const std::vector<double>* ClassTable::find(const std::string& name) const {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? nullptr : &columns[found - names.begin()];
}

ClassTable read_class_table(const std::filesystem::path& path) {
  const CsvTable rows =
      parse_csv(read_text(path), path, {.has_header = false, .separators = " \t"});
  if (rows.rows() < 3) {
    throw InputError({.file = path.string()}, "the table has fewer than three rows of numbers",
                     "name a table that CLASS has written");
  }
  const auto place_of = [&](int row) {
    return Place{.file = path.string(), .line = rows.lines[row]};
  };

  ClassTable table;
  for (const std::string& comment : rows.comments) read_comment(table, comment);
  const std::int64_t columns =
      table.names.empty() ? std::max<std::int64_t>(rows.columns, 2) : std::ssize(table.names);
  if (rows.columns != columns) {
    throw InputError(place_of(0),
                     fmt::format("this row has {} values, not {}", rows.columns, columns),
                     "use the whole table as CLASS writes it, with spaces between the columns");
  }
  for (int column = 0; column < columns; ++column)
    table.columns.push_back(rows.column(column, place_of(0)));

  const std::vector<double>& k = table.columns.front();
  for (int row = 0; row < rows.rows(); ++row) {
    if (k[row] > (row > 0 ? k[row - 1] : 0)) continue;
    throw InputError(place_of(row), fmt::format("the wavenumber {} does not ascend", k[row]),
                     "give positive wavenumbers in the first column, in order and each once");
  }
  return table;
}

}  // namespace weft
