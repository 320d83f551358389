#include "simulation/report/timing.hpp"

#include <fmt/core.h>

namespace weft {
namespace {

using Rows = std::vector<Timers::Row>;

constexpr double noticeable_share = 0.001;

double seconds_not_stepping(const Rows& rows, int parent) {
  double seconds = 0;
  for (int i = parent + 1; i < std::ssize(rows); ++i) {
    const Timers::Row& row = rows[i];
    if (row.parent != parent) continue;
    const bool excluded =
        row.name == "compiling" || row.name == "tuning" || row.name == writing_timer;
    seconds += excluded ? row.seconds : seconds_not_stepping(rows, i);
  }
  return seconds;
}

void add_lines(std::vector<std::string>& lines, const Rows& rows, int parent,
               const std::string& indent, double total) {
  for (int i = parent + 1; i < std::ssize(rows); ++i) {
    const Timers::Row& row = rows[i];
    if (row.parent != parent || row.seconds < noticeable_share * total) continue;
    lines.push_back(fmt::format("{:<36}{:>10.3f}{:>7.1f}%{:>11}", indent + row.name, row.seconds,
                                100 * row.seconds / total, row.calls));
    add_lines(lines, rows, i, indent + "  ", total);
  }
}

}  // namespace

double stepping_seconds(const Timers& timers) {
  const Rows& rows = timers.rows();
  for (int i = 0; i < std::ssize(rows); ++i) {
    if (rows[i].name == loop_timer) return rows[i].seconds - seconds_not_stepping(rows, i);
  }
  return 0;
}

std::vector<std::string> timing_table(const Timers& timers) {
  double total = 0;
  for (const Timers::Row& row : timers.rows()) total += row.parent < 0 ? row.seconds : 0;

  std::vector<std::string> lines{
      fmt::format("{:<36}{:>10}{:>8}{:>11}", "Where the time went", "seconds", "share", "calls")};
  add_lines(lines, timers.rows(), -1, "  ", total);
  return lines;
}

}  // namespace weft
