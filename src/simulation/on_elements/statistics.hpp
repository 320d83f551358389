// Running means of an element solver's fields, their covariances and any expressions.
#pragma once

#include "elements/sampling/evaluator.hpp"
#include "elements/space/averages.hpp"
#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "simulation/case_changes.hpp"
#include "simulation/solver.hpp"

namespace weft {

input::Keys statistics_keys();
bool wants_statistics(const input::Case& input);
// Collective. For a case that says nothing of statistics: an InputError if the checkpoint has any.
void refuse_to_lose_statistics(const input::Case& input, const CheckpointReader& checkpoint);
// Collective. An InputError if the checkpoint's samples would be continued by those of a formula
// whose text is the same, but not its definitions or data.
void refuse_to_mix_statistics(const input::Case& input, const CheckpointReader& checkpoint,
                              const std::vector<CaseChange>& changes, double time);

// mean(a b) - mean(a) mean(b), of two fields by name.
struct Covariance {
  std::string name;
  std::string first;
  std::string second;
};

// All members are collective.
class Statistics {
 public:
  Statistics(const input::Case& input, const std::vector<NamedField>& fields,
             const std::vector<Covariance>& covariances, Space& space, const Algebra& algebra,
             ElementEvaluator& evaluator);

  // How many scalars it integrates over time.
  [[nodiscard]] int averaged() const { return static_cast<int>(sampled_.size()); }

  void begin(double time) { state_.last_sample = std::max(start_, time); }
  // A sample stands for the time since the one before.
  void after_step(double time);
  // Replaces statistics.csv or statistics.vtu or both, once there is a sample.
  void write(Ledger& ledger, bool is_last);
  [[nodiscard]] NamePatterns file_names() const;

  void save(CheckpointWriter& checkpoint) const;
  // After `begin`. Other statistics than the checkpoint's begin anew, which is an InputError if
  // that would lose samples, unless their start is still to come.
  void restore(const CheckpointReader& checkpoint, double time);

 private:
  using Columns = std::vector<std::vector<double>>;

  // An index into `sampled_` for a mean, and two more for the factors of a covariance.
  struct Component {
    int mean = 0;
    std::optional<std::array<int, 2>> factors;
  };
  struct Quantity {
    std::string name;
    std::vector<Component> components;
  };
  struct State {
    double last_sample = 0;
    double duration = 0;
    double steps_waited = 0;
  };

  int sampled(const expression::Scalar& scalar);
  void add_mean(const NamedField& field);
  void add_covariance(const std::string& name, const NamedField& first, const NamedField& second);
  void read_axes(const input::Value& over);
  [[nodiscard]] Columns results(bool at_stations) const;
  void write_table(const std::filesystem::path& path, const AxisAverage& average) const;

  Space& space_;
  const Algebra& algebra_;
  Place place_;
  double start_;
  int interval_;
  std::string signature_;
  std::vector<expression::Scalar> sampled_;
  std::vector<Quantity> quantities_;
  std::vector<int> remaining_axes_;
  std::optional<AxisAverage> average_;
  Assignment assign_;
  Field sample_;
  Field integrals_;
  State state_;
  double written_duration_ = 0;
};

}  // namespace weft
