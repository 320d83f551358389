#include "outputs/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weft {
namespace {

std::int64_t next_multiple(std::int64_t step, std::int64_t interval) {
  return (step / interval + 1) * interval;
}

}  // namespace

std::int64_t Schedule::next_step(std::int64_t step) const {
  if (kind == Kind::by_steps) return next_multiple(step, static_cast<std::int64_t>(interval));
  if (kind != Kind::thinning) return std::numeric_limits<std::int64_t>::max();
  if (step < 100) return step + 1;
  return next_multiple(step, step < 100'000 ? 10 : 100);
}

double Schedule::next_time(double time) const {
  if (kind != Kind::by_time) return unlimited;
  const double passed = std::floor(time / interval * (1 + 1e-14) + 1e-9);
  return (passed + 1) * interval;
}

bool Schedule::due(const Clock& before, const Clock& now, double seconds_since_last) const {
  if (kind == Kind::by_minutes) return seconds_since_last >= 60 * interval;
  return next_step(before.step) <= now.step || next_time(before.time) < next_time(now.time);
}

input::Keys schedule_keys(const std::string& table, const std::string& help) {
  using namespace input;
  return {
      {table, Type::table_or_false, help},
      {table + ".every", Type::real, "Interval in time, on whose multiples the run lands",
       no_default, above(0), "s"},
      {table + ".every_steps", Type::integer, "Interval in steps", no_default, at_least(1)},
      {table + ".every_minutes", Type::real, "Interval in wall time", no_default, above(0)},
  };
}

Schedule read_schedule(const input::Value& table, Schedule usual) {
  using enum Schedule::Kind;
  usual.table = table.place().key;
  if (table.is_false()) return {.kind = never, .table = usual.table};

  bool has_interval = false;
  for (const auto& [key, kind] : {std::pair{"every", by_time}, std::pair{"every_steps", by_steps},
                                  std::pair{"every_minutes", by_minutes}}) {
    const input::Value interval = table[key];
    if (!interval) continue;
    if (std::exchange(has_interval, true))
      interval.refuse("is a second interval", "keep one of every, every_steps and every_minutes");
    usual.kind = kind;
    usual.interval =
        kind == by_steps ? static_cast<double>(interval.long_integer()) : interval.real();
  }
  return usual;
}

double next_landing(std::span<const Schedule> schedules, double time, double step, double end) {
  double sliver = sliver_share * step;
  for (const Schedule& schedule : schedules) {
    if (schedule.kind != Schedule::Kind::by_time) continue;
    sliver = std::min(sliver, sliver_share * schedule.interval);
  }
  const auto first_after = [&](double start) {
    double first = end;
    for (const Schedule& schedule : schedules) first = std::min(first, schedule.next_time(start));
    return first;
  };

  double landing = first_after(time + sliver);
  while (landing < end && first_after(landing) < landing + sliver) landing = first_after(landing);
  return landing;
}

}  // namespace weft
