// Records the scalars under [monitors] in monitors.csv, and ends a run in which one is lost.
#include "expression/monitors.hpp"

#include <fmt/core.h>

#include <cmath>

#include "outputs/series_output.hpp"

namespace weft {
namespace {

// The summary needs the first and the last values, even if no file does.
Schedule monitors_schedule(const Subject& subject) {
  using enum Schedule::Kind;
  const bool is_idle = subject.pace.takes_batches && subject.input["monitors"].entries().empty();
  Schedule schedule =
      read_schedule(subject.input["output.monitors"], {is_idle ? at_end : thinning});
  schedule.at_start = true;
  schedule.closing = Schedule::Closing::before_checkpoint;
  return schedule;
}

std::vector<expression::Monitor> read_monitors(input::Case& input) {
  for (const input::Value& monitor : input["monitors"].entries())
    input.scope().add_monitor(monitor.name(), monitor.formula());
  return input.scope().compile_monitors();
}

class MonitorOutput final : public SeriesOutput {
 public:
  explicit MonitorOutput(const Subject& subject)
      : SeriesOutput(monitors_name, monitors_schedule(subject), subject.engine.ranks),
        timers_(subject.engine.timers),
        domain_(subject.domain),
        formulas_(read_monitors(subject.input)) {}

  void prepare() override {
    monitors_ = std::make_unique<expression::Monitors>(formulas_, domain_.evaluator());
    columns_ = monitors_->names();
    row_.assign(columns_.size(), std::nan(""));
  }

  void watch(const Moment& moment, bool is_due) override {
    if (!is_due && !moment.resumes) return;
    const auto timed = timers_.scope("monitors");
    earlier_ = std::exchange(row_, monitors_->evaluate(moment.now.time));
  }

  void write(Ledger& ledger, const Moment& moment) override {
    SeriesOutput::write(ledger, moment);
    for (std::size_t i = 0; i < row_.size(); ++i) {
      if (!std::isfinite(earlier_[i]) || std::isfinite(row_[i])) continue;
      throw Divergence(
          fmt::format("the monitor '{}' was {:.3g}, and is no longer finite\n  fix: {}",
                      columns_[i], earlier_[i], finite_result_fix));
    }
  }

  [[nodiscard]] NamedValues results() const override {
    NamedValues values;
    for (std::size_t i = 0; i < row_.size(); ++i) values.emplace_back(columns_[i], row_[i]);
    return values;
  }

 private:
  Timers& timers_;
  Discretisation& domain_;
  std::vector<expression::Monitor> formulas_;
  std::unique_ptr<expression::Monitors> monitors_;
  std::vector<double> earlier_;
};

}  // namespace

OutputKind monitors_output() {
  return {
      input::Keys{{"monitors.*", input::Type::expression, "A scalar to record in monitors.csv"}} +
          schedule_keys("output.monitors", "When to record monitors; by default, enough to plot"),
      make_output<MonitorOutput>,
      {"monitors"}};
}

}  // namespace weft
