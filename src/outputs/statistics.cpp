// Running means of the fields, their covariances and any expressions.
#include <fmt/format.h>

#include <ostream>

#include "base/axes.hpp"
#include "exchange/route.hpp"
#include "formats/files/files.hpp"
#include "outputs/averaged.hpp"
#include "outputs/fields.hpp"

namespace weft {
namespace {

constexpr const char* saved_sums = "statistics.integrals";

input::Keys statistics_keys() {
  using namespace input;
  return {
      {"statistics", Type::table_or_false, "Running means of the fields, and their covariances"},
      {"statistics.start", Type::real, "Time at which they begin", "0", at_least(0), "s"},
      {"statistics.over", Type::strings, "Axes to average over too", no_default,
       one_of({"x", "y", "z"})},
      {"statistics.every_steps", Type::integer, "Interval between samples", "1", at_least(1)},
      {"statistics.record.*", Type::expression, "A further expression to take the mean of"}};
}

std::string how_to_begin_anew(double time) {
  return fmt::format("keep the earlier ones, or begin anew with --set statistics.start={}", time);
}

// By their first cells. Those that only rounding parts lie on one line, which goes by the second.
void sort_stations(std::vector<std::span<const double>>& rows) {
  const auto cell = [](int column) {
    return [column](std::span<const double> row) { return row[column]; };
  };
  if (rows.size() < 2) return;
  std::ranges::sort(rows, {}, cell(0));
  const double rounding = 1e-13 * std::max(std::abs(rows.front()[0]), std::abs(rows.back()[0]));
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end =
        std::ranges::upper_bound(first, rows.end(), (*first)[0] + rounding, {}, cell(0));
    std::ranges::sort(std::exchange(first, end), end, {}, cell(1));
  }
}

// With the fields, and at the end even if there are none.
Schedule statistics_schedule(const Subject& subject) {
  Schedule schedule = fields_schedule(subject);
  if (schedule.enabled()) return schedule;
  return {.closing = Schedule::Closing::after_checkpoint};
}

class Statistics final : public Output {
 public:
  explicit Statistics(const Subject& subject)
      : Output(statistics_schedule(subject)),
        input_(subject.input),
        engine_(subject.engine),
        domain_(subject.domain),
        averaged_(input_, domain_.fields),
        offsets_(averaged_.shifted().size()) {
    read_axes(input_["statistics.over"]);
    sums_ = domain_.prepare_sums(averaged_.terms(), offsets_, input_["statistics"]);
    if (offsets_.empty()) return;
    find_offsets_ =
        domain_.evaluator().prepare_reduction(averaged_.shifted(), expression::Reduction::mean, "");
  }

  [[nodiscard]] NamePatterns file_names() const override {
    return (averaging_ ? NamePatterns{{table_name}} : NamePatterns{}) +
           (remaining_axes_.size() > 1 ? domain_.file_names("statistics") : NamePatterns{});
  }

  void trim(Ledger& /*ledger*/, const Moment& first) override {
    if (!first.resumes) state_.last_sample = std::max(start_, first.now.time);
  }

  // A batch ends at the start, so that all of the next one's steps count.
  [[nodiscard]] std::int64_t steps_unwatched(const Steps& steps) const override {
    std::int64_t before_start = 0;
    while (before_start < steps.count && !counts(steps.time(before_start + 1))) ++before_start;
    if (before_start > 0) return before_start;
    return std::max<std::int64_t>(1, std::llround(interval_ - state_.steps_waited));
  }

  // A sample stands for the time since the one before.
  void watch(const Moment& moment, bool /*is_due*/) override {
    const double time = moment.now.time;
    if (!counts(time)) return;
    state_.steps_waited += static_cast<double>(moment.now.step - moment.before.step);
    if (moment.now.step == moment.before.step || state_.steps_waited < interval_) return;
    const auto timed = engine_.timers.scope("statistics");
    if (state_.duration == 0 && find_offsets_)
      std::ranges::copy(find_offsets_(time, {}), offsets_.begin());
    const double weight = time - state_.last_sample;
    sums_->add(weight, time);
    state_ = {.last_sample = time, .duration = state_.duration + weight};
  }

  void write(Ledger& ledger, const Moment& moment) override {
    if (moment.is_last()) tell_extent();
    if (std::exchange(written_duration_, state_.duration) == state_.duration) return;

    OwnValues means = sums_->values();
    for (std::vector<double>& mean : means) {
      for (double& value : mean) value /= state_.duration;
      if (averaging_) averaging_->apply(mean);
    }
    const OwnValues results = averaged_.results(means, offsets_);
    if (averaging_) write_table(ledger.claim(ledger.folder() / table_name), *averaging_, results);
    if (remaining_axes_.size() > 1)
      domain_.write_file(ledger, "statistics", state_.last_sample, averaged_.arrays_of(results));
    remove_other_files(ledger);
  }

  void save(CheckpointWriter& checkpoint) const override {
    checkpoint.write_text("statistics.signature", averaged_.signature());
    checkpoint.write_reals("statistics.state",
                           std::array{state_.last_sample, state_.duration, state_.steps_waited});
    if (state_.duration == 0) return;
    checkpoint.write_reals("statistics.offsets", offsets_);
    sums_->save(checkpoint, saved_sums);
  }

  // Other statistics than the checkpoint's begin anew, unless that would lose samples.
  void restore(const Restart& restart) override {
    const CheckpointReader& checkpoint = restart.checkpoint;
    const bool has_samples = checkpoint.has(saved_sums);
    const bool fits = checkpoint.has("statistics.signature") &&
                      checkpoint.read_text("statistics.signature") == averaged_.signature() &&
                      (!has_samples || sums_->restore(checkpoint, saved_sums));
    if (!fits && has_samples && start_ < restart.time * (1 - 1e-9)) {
      input_["statistics"].refuse(
          "these are other statistics than the checkpoint's, whose samples would be lost",
          how_to_begin_anew(restart.time));
    }
    if (!fits) {
      state_.last_sample = std::max(start_, restart.time);
      engine_.log(
          fmt::format("The checkpoint does not hold these statistics, so they start at {:.10g}",
                      state_.last_sample));
      return;
    }
    if (has_samples) refuse_to_mix(restart);
    const std::vector<double> state = checkpoint.read_reals("statistics.state");
    state_ = {state.at(0), state.at(1), state.at(2)};
    if (!checkpoint.has("statistics.offsets")) return;
    const std::vector<double> offsets = checkpoint.read_reals("statistics.offsets");
    for (std::size_t i = 0; i < offsets_.size(); ++i) offsets_[i] = offsets.at(i);
  }

 private:
  static constexpr const char* table_name = "statistics.csv";

  struct State {
    double last_sample = 0;
    double duration = 0;
    double steps_waited = 0;
  };

  // The step that lands on the start may do so a rounding error late.
  [[nodiscard]] bool counts(double time) const { return time > state_.last_sample * (1 + 1e-14); }

  void tell_extent() const {
    if (state_.duration == 0) {
      engine_.log(fmt::format("The statistics, which start at {}, have no sample yet", start_));
      return;
    }
    const double first = state_.last_sample - state_.duration;
    engine_.log(fmt::format("The statistics are over the time from {:.10g} to {:.10g}",
                            first < 1e-10 * state_.duration ? 0 : first, state_.last_sample));
  }

  // Those from before a restart with other axes would pass for current ones.
  void remove_other_files(Ledger& ledger) const {
    const auto remove = [&](const NamePatterns& unwritten) {
      for (const NamePattern& names : unwritten) {
        for (const std::filesystem::path& file : names.files_in(ledger.folder()))
          ledger.remove(file);
      }
    };
    ledger.on_root([&] {
      if (!averaging_) remove({{table_name}});
      if (remaining_axes_.size() < 2) remove(domain_.file_names("statistics"));
    });
  }

  void read_axes(const input::Value& over) {
    const int dimension = input_.scope().dimension();
    std::array<bool, 3> is_averaged{};
    for (const input::Value& item : over.items()) {
      const int axis = item.string()[0] - 'x';
      if (axis >= dimension)
        item.refuse(fmt::format("a {}D case has no {} axis", dimension, item.string()),
                    "remove it");
      is_averaged[axis] = true;
    }
    for (int axis = 0; axis < dimension; ++axis) {
      if (!is_averaged[axis]) remaining_axes_.push_back(axis);
    }
    if (!over.items().empty() || dimension == 1)
      averaging_ = domain_.prepare_averaging(is_averaged, over.place());
  }

  // A formula's text may be the same, but not its definitions or its data.
  void refuse_to_mix(const Restart& restart) const {
    for (const input::Value& entry : input_["statistics.record"].entries()) {
      for (const std::string& name :
           input_.scope().definitions_used_by(std::array{entry.formula()})) {
        for (const CaseChange& change : restart.changes) {
          if (!lies_within(change.key, "define." + name) &&
              !lies_within(change.key, "data." + name))
            continue;
          entry.refuse(change.describe() + ", so its statistics would mix two quantities",
                       how_to_begin_anew(restart.time));
        }
      }
    }
  }

  // A row for each station, in the order of their coordinates.
  void write_table(const std::filesystem::path& path, const Averaging& averaging,
                   const OwnValues& results) const {
    std::vector<std::string> heads;
    heads.reserve(remaining_axes_.size() + results.size());
    for (const int axis : remaining_axes_) heads.emplace_back(1, axis_names[axis]);
    for (const NamedField& quantity : averaged_.quantities()) {
      for (int c = 0; c < std::ssize(quantity.value.components); ++c)
        heads.push_back(component_name(quantity, c, input_.scope().dimension()));
    }
    std::vector<double> cells;
    const std::vector<Point> positions = domain_.own_points().positions;
    for (const std::size_t point : averaging.stations) {
      for (const int axis : remaining_axes_) cells.push_back(positions[point][axis]);
      for (const std::vector<double>& column : results) cells.push_back(column[point]);
    }
    const Communicator& ranks = engine_.ranks;
    cells = route(cells, std::vector<int>(cells.size(), 0), ranks);

    std::vector<std::span<const double>> rows;
    for (std::size_t first = 0; first < cells.size(); first += heads.size()) {
      rows.push_back(std::span(cells).subspan(first, heads.size()));
    }
    sort_stations(rows);
    ranks.together([&] {
      if (!ranks.is_root()) return;
      write_atomically(path, [&](std::ostream& out) {
        out << fmt::format("{}\n", fmt::join(heads, ","));
        for (const auto& row : rows) out << fmt::format("{}\n", fmt::join(row, ","));
      });
    });
  }

  const input::Case& input_;
  Engine& engine_;
  Discretisation& domain_;
  double start_ = input_["statistics.start"].real();
  int interval_ = input_["statistics.every_steps"].integer();
  Averaged averaged_;
  std::vector<double> offsets_;  // The fields' means at the first sample.
  expression::Probe find_offsets_;
  std::vector<int> remaining_axes_;
  std::optional<Averaging> averaging_;
  std::unique_ptr<RunningSums> sums_;
  State state_;
  double written_duration_ = 0;
};

// For a case without them. It must say so, if its checkpoint has any.
class NoStatistics final : public Output {
 public:
  explicit NoStatistics(const Subject& subject)
      : Output({Schedule::Kind::never}), table_(subject.input["statistics"]) {}

  [[nodiscard]] NamePatterns file_names() const override { return {}; }
  void write(Ledger& /*ledger*/, const Moment& /*moment*/) override {}
  void restore(const Restart& restart) override {
    if (table_ || !restart.checkpoint.has(saved_sums)) return;
    table_.refuse("the checkpoint holds statistics, which the case would lose",
                  "keep the table, or give them up with --set statistics=false");
  }

 private:
  input::Value table_;
};

}  // namespace

OutputKind statistics_output() {
  return {statistics_keys(), [](const Subject& subject) {
            const input::Value table = subject.input["statistics"];
            return table && !table.is_false() ? make_output<Statistics>(subject)
                                              : make_output<NoStatistics>(subject);
          }};
}

}  // namespace weft
