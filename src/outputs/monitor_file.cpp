#include "outputs/monitor_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "formats/files/files.hpp"

namespace weft {
namespace {

// A last line without its newline was cut off by a crash.
std::optional<std::string> whole_line(std::istream& file) {
  std::string line;
  if (!std::getline(file, line) || file.eof()) return std::nullopt;
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::vector<std::string> read_columns(std::istream& file, const std::filesystem::path& path) {
  std::istringstream header(decoded_text(whole_line(file).value_or("step,time"), path));
  std::vector<std::string> columns;
  for (std::string name; std::getline(header, name, ',');) columns.push_back(name);
  if (columns.size() < 2 || columns[0] != "step" || columns[1] != "time") {
    throw InputError({.file = path.string(), .line = 1}, "the header does not begin with step,time",
                     "restore it, or move the file away, and a restart will begin a new one");
  }
  return {columns.begin() + 2, columns.end()};
}

// A spreadsheet would take some names for formulas. A plain sign, as in -uv, does no harm.
std::string heading_for(const std::string& name) {
  const std::string_view start = trimmed(name).substr(0, 1);
  const bool has_sign = start == "+" || start == "-";
  const bool is_formula =
      start == "=" || start == "@" || (has_sign && name.find_first_of("(|!") != std::string::npos);
  return is_formula ? "'" + name : name;
}

std::optional<std::int64_t> step_of(const std::string& row) {
  std::int64_t step = 0;
  const auto parsed = std::from_chars(row.data(), row.data() + row.size(), step);
  return parsed.ec == std::errc() ? std::optional(step) : std::nullopt;
}

}  // namespace

MonitorFile::MonitorFile(std::filesystem::path path, const std::vector<std::string>& names,
                         std::int64_t last_kept_step)
    : path_(std::move(path)) {
  std::ifstream earlier(path_, std::ios::binary);
  std::vector<std::string> columns = read_columns(earlier, path_);
  // Probes have thousands of columns, and two at one point share a name.
  std::multimap<std::string, std::size_t> unclaimed;
  for (std::size_t i = 0; i < columns.size(); ++i) unclaimed.emplace(columns[i], i);
  std::string padding;
  for (const std::string& given : names) {
    const std::string name = unclaimed.contains(given) ? given : heading_for(given);
    if (const auto [first, last] = unclaimed.equal_range(name); first != last) {
      column_of_value_.push_back(unclaimed.extract(first).mapped());
      continue;
    }
    column_of_value_.push_back(columns.size());
    columns.push_back(name);
    padding += ",nan";
  }
  column_count_ = columns.size();

  write_atomically(path_, [&](std::ostream& file) {
    file << "step,time";
    for (const std::string& name : columns) file << ',' << name;
    file << '\n';
    while (const auto row = whole_line(earlier)) {
      const auto step = step_of(*row);
      if (!step || *step > last_kept_step) continue;
      file << *row << padding << '\n';
      last_step_ = *step;
    }
  });
  file_.open(path_, std::ios::binary | std::ios::app);
}

void MonitorFile::append(std::int64_t step, double time, std::span<const double> values) {
  if (step <= last_step_) return;
  std::vector<double> cells(column_count_, std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < values.size(); ++i) cells[column_of_value_[i]] = values[i];

  std::string row = fmt::format("{},{}", step, time);
  for (const double cell : cells) fmt::format_to(std::back_inserter(row), ",{}", cell);
  file_ << row << '\n' << std::flush;
  if (!file_) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
  last_step_ = step;
}

MonitorSeries read_monitor_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  MonitorSeries series{.names = read_columns(file, path)};
  series.columns.resize(series.names.size());
  for (int line = 2; const auto row = whole_line(file); ++line) {
    if (trimmed(*row).empty()) continue;
    std::vector<double> values;
    std::istringstream cells(*row);
    for (std::string cell; std::getline(cells, cell, ',');) {
      const std::optional<double> value = number_in(trimmed(cell));
      if (!value) break;
      values.push_back(*value);
    }
    if (values.size() != series.names.size() + 2) {
      throw InputError({.file = path.string(), .line = line},
                       "this row does not have a number for each column", "mend or remove it");
    }
    series.times.push_back(values[1]);
    for (std::size_t i = 0; i < series.names.size(); ++i)
      series.columns[i].push_back(values[i + 2]);
  }
  return series;
}

}  // namespace weft
