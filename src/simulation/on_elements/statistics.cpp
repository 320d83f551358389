#include "simulation/on_elements/statistics.hpp"

#include <fmt/format.h>

#include <ostream>

#include "base/axes.hpp"
#include "expression/tokens.hpp"
#include "formats/files/files.hpp"
#include "formats/paraview/vtk.hpp"
#include "simulation/on_elements/files.hpp"

namespace weft {
namespace {

using expression::Scalar;
using input::Value;

const NamedField& named(const std::vector<NamedField>& fields, const std::string& name) {
  return *std::ranges::find(fields, name, &NamedField::name);
}

std::string how_to_begin_anew(double time) {
  return fmt::format("keep the earlier ones, or begin anew with --set statistics.start={}", time);
}

}  // namespace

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

bool wants_statistics(const input::Case& input) {
  return input["statistics"] && !input["statistics"].is_false();
}

void refuse_to_lose_statistics(const input::Case& input, const CheckpointReader& checkpoint) {
  if (!checkpoint.has("statistics.integrals")) return;
  input["statistics"].refuse("the checkpoint holds statistics, which the case would lose",
                             "keep the table, or give them up with --set statistics=false");
}

void refuse_to_mix_statistics(const input::Case& input, const CheckpointReader& checkpoint,
                              const std::vector<CaseChange>& changes, double time) {
  if (!checkpoint.has("statistics.integrals") || !wants_statistics(input) ||
      std::ranges::count(changes, "statistics.start", &CaseChange::key) > 0)
    return;
  for (const Value& entry : input["statistics.record"].entries()) {
    for (const std::string& name : input.scope().definitions_used_by(std::array{entry.formula()})) {
      const auto change = std::ranges::find_if(changes, [&](const CaseChange& candidate) {
        return candidate.lies_within("define." + name) || candidate.lies_within("data." + name);
      });
      if (change == changes.end()) continue;
      entry.refuse(change->describe() + ", so its statistics would mix two quantities",
                   how_to_begin_anew(time));
    }
  }
}

Statistics::Statistics(const input::Case& input, const std::vector<NamedField>& fields,
                       const std::vector<Covariance>& covariances, Space& space,
                       const Algebra& algebra, ElementEvaluator& evaluator)
    : space_(space),
      algebra_(algebra),
      place_(input["statistics"].place()),
      start_(input["statistics.start"].real()),
      interval_(input["statistics.every_steps"].integer()),
      signature_(fmt::to_string(start_)) {
  for (const NamedField& field : fields) add_mean(field);
  for (const auto& [name, first, second] : covariances) {
    add_covariance(name, named(fields, first), named(fields, second));
  }
  for (const Value& entry : input["statistics.record"].entries()) {
    const std::string& name = entry.name();
    if (!expression::is_name(name) ||
        (name.size() == 1 && axis_names.find(name) != axis_names.npos) ||
        std::ranges::count(quantities_, name, &Quantity::name) > 0) {
      entry.refuse("this name is taken, or cannot head a column",
                   "choose another, of letters, digits and _");
    }
    const expression::Formula formula = entry.formula();
    add_mean({name,
              input.scope().compile(
                  formula, {.position = true, .time = true, .fields = true, .derivatives = true})});
    signature_ += " = " + formula.text;
    for (const expression::Formula& item : formula.items) signature_ += item.text + ",";
  }
  read_axes(input["statistics.over"]);
  assign_ = evaluator.prepare_assignment(sampled_);
  sample_ = space.field(static_cast<int>(sampled_.size()));
  integrals_ = space.field(static_cast<int>(sampled_.size()));
}

int Statistics::sampled(const Scalar& scalar) {
  const auto index = std::ranges::find(sampled_, scalar) - sampled_.begin();
  if (index == std::ssize(sampled_)) sampled_.push_back(scalar);
  return static_cast<int>(index);
}

void Statistics::add_mean(const NamedField& field) {
  signature_ += "\n" + field.name;
  Quantity& quantity = quantities_.emplace_back(field.name);
  for (const Scalar& scalar : field.value.components)
    quantity.components.push_back({sampled(scalar)});
}

void Statistics::add_covariance(const std::string& name, const NamedField& first,
                                const NamedField& second) {
  Quantity& quantity = quantities_.emplace_back(name);
  for (const Scalar& a : first.value.components) {
    for (const Scalar& b : second.value.components) {
      const std::array factors{std::min(sampled(a), sampled(b)), std::max(sampled(a), sampled(b))};
      quantity.components.push_back(
          {sampled(sampled_[factors[0]] * sampled_[factors[1]]), factors});
    }
  }
}

void Statistics::read_axes(const Value& over) {
  std::array<bool, 3> is_averaged{};
  for (const Value& item : over.items()) {
    const int axis = item.string()[0] - 'x';
    if (axis >= space_.dimension()) item.refuse("a 2D case has no z axis", "remove it");
    is_averaged[axis] = true;
  }
  for (int axis = 0; axis < space_.dimension(); ++axis) {
    if (!is_averaged[axis]) remaining_axes_.push_back(axis);
  }
  if (!over.items().empty()) average_.emplace(space_, is_averaged, over.place());
}

void Statistics::after_step(double time) {
  // The step that lands on the start may do so a rounding error late.
  if (time <= state_.last_sample * (1 + 1e-14) || ++state_.steps_waited < interval_) return;
  const auto timed = space_.engine().timers.scope("statistics");
  const double weight = time - state_.last_sample;
  assign_(sample_, time);
  algebra_.combine(integrals_, {1.0 * integrals_, weight * sample_});
  state_ = {.last_sample = time, .duration = state_.duration + weight};
}

// For each component of each quantity, a value at each point or at each of this rank's stations.
Statistics::Columns Statistics::results(bool at_stations) const {
  std::vector<double> integral(space_.nodes());
  Columns means(sampled_.size());
  for (Index first = 0; std::vector<double> & mean : means) {
    integrals_.download(integral, std::exchange(first, first + integrals_.layout().stride()));
    for (const int node : space_.node_of_point()) mean.push_back(integral[node] / state_.duration);
    if (!average_) continue;
    average_->apply(mean);
    if (at_stations) mean = average_->at_stations<double>(mean);
  }
  Columns columns;
  for (const Quantity& quantity : quantities_) {
    for (const auto& [mean, factors] : quantity.components) {
      std::vector<double>& column = columns.emplace_back(means[mean]);
      for (std::size_t i = 0; factors && i < column.size(); ++i) {
        column[i] -= means[(*factors)[0]][i] * means[(*factors)[1]][i];
      }
    }
  }
  return columns;
}

void Statistics::write(Ledger& ledger, bool is_last) {
  if (state_.duration == 0 && is_last)
    space_.engine().log(
        fmt::format("The statistics, which start at {}, have no sample yet", start_));
  if (std::exchange(written_duration_, state_.duration) == state_.duration) return;

  if (average_) write_table(ledger.claim(ledger.folder() / "statistics.csv"), *average_);
  if (remaining_axes_.size() < 2) return;
  const Columns columns = results(false);
  std::vector<PointArray> arrays;
  for (auto next = columns.begin(); const auto& [name, components] : quantities_) {
    arrays.push_back({name, {next, next + std::ssize(components)}});
    next += std::ssize(components);
  }
  // Those of an earlier number of ranks would be out of date.
  const std::filesystem::path stem = ledger.folder() / "statistics";
  const bool is_whole = write_vtk(stem, space_.mesh(), arrays, ledger).extension() == ".vtu";
  ledger.on_root([&] { ledger.remove(stem.string() + (is_whole ? ".pvtu" : ".vtu")); });
}

NamePatterns Statistics::file_names() const {
  NamePatterns names;
  if (average_) names.push_back({"statistics.csv"});
  if (remaining_axes_.size() < 2) return names;
  return names + NamePatterns{{"statistics.", "?(p)vtu"}, {"statistics/", "+([0-9]).vtu"}};
}

// A row for each station, in the order of their coordinates.
void Statistics::write_table(const std::filesystem::path& path, const AxisAverage& average) const {
  const Columns columns = results(true);
  const std::size_t dimension = space_.dimension();
  std::vector<std::string> heads;
  heads.reserve(remaining_axes_.size() + columns.size());
  for (const int axis : remaining_axes_) heads.emplace_back(1, axis_names[axis]);
  for (const auto& [name, components] : quantities_) {
    for (std::size_t c = 0; c < components.size(); ++c) {
      heads.push_back(components.size() > 1 ? name + "." : name);
      if (components.size() > dimension) heads.back() += axis_names[c / dimension];
      if (components.size() > 1) heads.back() += axis_names[c % dimension];
    }
  }
  std::vector<double> cells;
  const std::vector<Point> stations = average.at_stations<Point>(space_.mesh().points);
  for (std::size_t i = 0; i < stations.size(); ++i) {
    for (const int axis : remaining_axes_) cells.push_back(stations[i][axis]);
    for (const std::vector<double>& column : columns) cells.push_back(column[i]);
  }
  const Communicator& ranks = space_.engine().ranks;
  cells = route(cells, std::vector<int>(cells.size(), 0), ranks);

  std::vector<std::span<const double>> rows;
  for (std::size_t first = 0; first < cells.size(); first += heads.size()) {
    rows.push_back(std::span(cells).subspan(first, heads.size()));
  }
  // In single precision, so that rounding does not mix up the stations of one line.
  const auto narrow = [](double x) { return static_cast<float>(x); };
  std::ranges::sort(rows, [&](std::span<const double> a, std::span<const double> b) {
    return std::ranges::lexicographical_compare(a, b, {}, narrow, narrow);
  });
  ranks.together([&] {
    if (!ranks.is_root()) return;
    write_atomically(path, [&](std::ostream& out) {
      out << fmt::format("{}\n", fmt::join(heads, ","));
      for (const auto& row : rows) out << fmt::format("{}\n", fmt::join(row, ","));
    });
  });
}

void Statistics::save(CheckpointWriter& checkpoint) const {
  checkpoint.write_text("statistics.signature", signature_);
  checkpoint.write_reals("statistics.state",
                         std::array{state_.last_sample, state_.duration, state_.steps_waited});
  if (state_.duration > 0) save_field(checkpoint, "statistics.integrals", space_, integrals_);
}

void Statistics::restore(const CheckpointReader& checkpoint, double time) {
  bool fits = checkpoint.has("statistics.signature") &&
              checkpoint.read_text("statistics.signature") == signature_;
  const bool has_samples = fits && checkpoint.has("statistics.integrals");
  if (has_samples) {
    fits = checkpoint.table_shape("statistics.integrals").row_length ==
           std::ssize(sampled_) * space_.mesh().nodes_per_element();
  }
  if (!fits && checkpoint.has("statistics.integrals") && start_ < time * (1 - 1e-9)) {
    throw InputError(
        place_, "these are other statistics than the checkpoint's, whose samples would be lost",
        how_to_begin_anew(time));
  }
  if (!fits) {
    space_.engine().log(
        fmt::format("The checkpoint does not hold these statistics, so they start at {:.10g}",
                    state_.last_sample));
    return;
  }
  const std::vector<double> state = checkpoint.read_reals("statistics.state");
  state_ = {state.at(0), state.at(1), state.at(2)};
  if (has_samples) restore_field(checkpoint, "statistics.integrals", space_, integrals_);
}

}  // namespace weft
