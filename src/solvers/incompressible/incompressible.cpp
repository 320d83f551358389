#include "solvers/incompressible/incompressible.hpp"

#include <fmt/core.h>

#include "expression/tokens.hpp"
#include "simulation/on_elements/checks.hpp"
#include "simulation/on_elements/files.hpp"
#include "simulation/on_elements/initial.hpp"
#include "simulation/on_elements/mesh_input.hpp"
#include "simulation/on_elements/output.hpp"
#include "simulation/on_elements/sampling.hpp"
#include "simulation/on_elements/statistics.hpp"
#include "solvers/incompressible/eddy_viscosity.hpp"
#include "solvers/incompressible/neko/import.hpp"
#include "solvers/incompressible/stepper.hpp"
#include "solvers/incompressible/stored_flow.hpp"

namespace weft {
namespace {

using namespace incompressible;

// Fields are stored by distinct node, and geometry, at worst, by point. Each value that statistics
// average has a sample and an integral, and copies by point for derivatives and for checkpoints.
BytesPerNode bytes_per_point(const input::Case& input, double averaged = 0) {
  const auto scalars = static_cast<double>(input["scalar"].entries().size());
  return [=](int dimension, int order) {
    const double distinct = std::pow(order / (order + 1.0), dimension);
    const double coarse_levels = 1500 / std::pow(order + 1.0, dimension) * dimension;
    return distinct * (330 + 140 * dimension + 120 * scalars + 16 * averaged) + 120 * dimension +
           36 * averaged + coarse_levels;
  };
}

// The Reynolds stress, and the variance and turbulent flux of the pressure and each scalar.
std::vector<Covariance> covariances_of(const std::vector<NamedField>& fields) {
  std::vector<Covariance> covariances{{"reynolds_stress", "u", "u"}, {"p_variance", "p", "p"}};
  for (const NamedField& scalar : std::span(fields).subspan(2)) {
    covariances.push_back({scalar.name + "_variance", scalar.name, scalar.name});
    covariances.push_back({scalar.name + "_flux", "u", scalar.name});
  }
  return covariances;
}

// Where a surface curves, a velocity without a normal derivative still has a shear stress.
const Problem& with_stress_for_curved_symmetry(Problem& problem, const Space& space,
                                               const input::Case& input) {
  if (!input["fluid.full_stress"])
    problem.has_full_stress |= is_curved(space, problem.boundaries_of({BoundaryType::symmetry}));
  return problem;
}

class IncompressibleSolver final : public Solver {
 public:
  IncompressibleSolver(input::Case& input, Engine& engine)
      : input_(input),
        engine_(engine),
        mesh_(build_mesh(input, bytes_per_point(input), engine.ranks)),
        fields_(declare_fields(input)),
        problem_(read_problem(input, mesh_.boundary_names)),
        initial_(read_initial_values(input, fields_)) {
    fields_[1].up_to_constant = momentum_ == nullptr || !momentum_->fixes_pressure();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      evaluator_.add_field(fields_[i].name, *present_fields()[i]);
      if (i >= 2) iterations_.push_back({fields_[i].name});
    }
    evaluator_.add_field(name_before("u"), flow_.velocity.values[1]);
    for (std::size_t i = 0; i < flow_.scalars.size(); ++i)
      evaluator_.add_field(name_before(problem_.scalars[i].name), flow_.scalars[i].values[1]);
    const std::vector<Covariance> covariances = covariances_of(fields_);
    if (problem_.eddy_viscosity) {
      fields_.push_back({eddy_viscosity_name, input.scope().compile_internal(eddy_viscosity_name)});
    }
    if (wants_statistics(input)) {
      statistics_.emplace(input, fields_, covariances, space_, algebra_, evaluator_);
      require_room(input["statistics"], mesh_, bytes_per_point(input, averaged()), engine.ranks);
    }
  }

  [[nodiscard]] std::vector<NamedField> fields() const override { return fields_; }
  expression::Evaluator& evaluator() override { return evaluator_; }
  Sampling sampling() override { return element_sampling(space_, evaluator_); }
  [[nodiscard]] NamedField pictured() const override {
    const bool flat = mesh_.dimension == 2;
    return {flat ? "vorticity" : "speed",
            input_.scope().compile_internal(flat ? "curl(u)" : "norm(u)")};
  }
  [[nodiscard]] std::int64_t points() const override {
    return mesh_.total_elements * mesh_.nodes_per_element();
  }
  [[nodiscard]] std::vector<Iterations> iterations() const override { return iterations_; }

  [[nodiscard]] std::vector<std::string> describe() const override {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < problem_.conditions.size(); ++i) {
      types.push_back(boundary_type_names()[static_cast<int>(problem_.conditions[i].type)]);
      for (const ScalarProblem& scalar : problem_.scalars) {
        types.back() += fmt::format(", {} of {}", scalar.conditions[i].value ? "value" : "gradient",
                                    scalar.name);
      }
    }
    return describe_mesh(mesh_, bytes_per_point(input_, averaged()), types, engine_.ranks.size());
  }

  void set_initial_state() override {
    set_initial_fields(initial_, present_fields(), space_, algebra_, evaluator_);
    if (momentum_ != nullptr) momentum_->constrain_pressure(flow_.pressure);
    prepare(initial_.time);
  }

  void save(CheckpointWriter& checkpoint) const override {
    save_mesh_identity(checkpoint, space_);
    save_flow(checkpoint, context_, flow_);
    stepper_->save(checkpoint);
    if (statistics_) statistics_->save(checkpoint);
  }

  void restore(const CheckpointReader& checkpoint, double time) override {
    check_same_mesh(checkpoint, space_, input_["mesh"]);
    for (const input::Value& scalar : input_["scalar"].entries()) {
      if (checkpoint.has(saved_name(scalar.name()))) continue;
      scalar.refuse("the checkpoint has no such scalar",
                    "start a new run, with initial.from naming the checkpoint");
    }
    for (const std::string& name : checkpoint.names_after(saved_name(""))) {
      if (!expression::is_name(name) || input_["scalar"].entry(name)) continue;
      input_["scalar"].entry(name).refuse(
          "the checkpoint holds this scalar, which the case would lose",
          "keep it, or start a new run, with initial.from naming the checkpoint");
    }
    if (!input_["statistics"]) refuse_to_lose_statistics(input_, checkpoint);
    restore_flow(checkpoint, context_, flow_, time);
    prepare(time);
    stepper_->restore(checkpoint);
    if (statistics_) statistics_->restore(checkpoint, time);
  }

  [[nodiscard]] std::vector<std::string> assignable_fields() const override {
    std::vector<std::string> names{"u"};
    for (const ScalarProblem& scalar : problem_.scalars) names.push_back(scalar.name);
    return names;
  }

  // The earlier values move with it, or the time scheme would take the change for a rate.
  void assign(const NamedField& field, const OwnValues& values, double time) override {
    const auto scalar = std::ranges::find(problem_.scalars, field.name, &ScalarProblem::name);
    History& history = scalar == problem_.scalars.end()
                           ? flow_.velocity
                           : flow_.scalars[scalar - problem_.scalars.begin()];
    Field change = space_.field(static_cast<int>(values.size()));
    change.copy_from(history.values[0]);
    assign_points(space_, history.values[0], values);
    algebra_.combine(change, {1.0 * history.values[0], -1.0 * change});
    for (Field& earlier : std::span(history.values).subspan(1))
      algebra_.combine(earlier, {1.0 * earlier, 1.0 * change});
    stepper_->update_eddy_viscosity(time);
  }

  StepLimits step_limits(double time) override { return stepper_->limits(flow_, time); }

  std::int64_t advance(const Steps& steps) override {
    Solves solves;
    const bool is_accepted = stepper_->advance(flow_, steps, solves);
    record(iterations_[0], solves.pressure);
    record(iterations_[1], solves.velocity);
    for (std::size_t i = 0; i < solves.scalars.size(); ++i)
      record(iterations_[2 + i], solves.scalars[i]);
    if (!is_accepted) return 0;
    if (statistics_) statistics_->after_step(steps.time(1));
    return 1;
  }

  [[nodiscard]] expression::Events events() const override {
    return events_on(space_, problem_.expressions, input_["time"]);
  }
  Checks checks(double /*time*/) override { return stepper_->checks(flow_); }
  void ask_for_later_kernels() override {
    if (momentum_ != nullptr) momentum_->coupling().ask_for_kernels();
  }

  void prepare_fields(const std::vector<NamedField>& extra) override {
    std::vector<NamedField> written = fields_;
    written.insert(written.end(), extra.begin(), extra.end());
    output_.emplace(space_, evaluator_, written, pictured(), input_["output.fields"]);
  }
  void write_fields(Ledger& ledger, double time) override {
    output_->write(ledger, time);
    if (statistics_) statistics_->write(ledger, false);
  }
  void write_own_files(Ledger& ledger, bool is_last) override {
    if (statistics_ && is_last) statistics_->write(ledger, true);
  }
  [[nodiscard]] NamePatterns file_names() const override {
    return (output_ ? output_->file_names() : NamePatterns{}) +
           (statistics_ ? statistics_->file_names() : NamePatterns{});
  }
  void trim_fields(Ledger& ledger, double time) override { trim_element_output(ledger, time); }

 private:
  [[nodiscard]] int averaged() const { return statistics_ ? statistics_->averaged() : 0; }

  // In the order of their declaration.
  std::vector<Field*> present_fields() {
    std::vector fields{flow_.velocity.values.data(), &flow_.pressure};
    for (History& scalar : flow_.scalars) fields.push_back(scalar.values.data());
    return fields;
  }

  void prepare(double time) {
    if (problem_.is_frozen) {
      for (Field& earlier : std::span(flow_.velocity.values).subspan(1)) {
        earlier.copy_from(flow_.velocity.values[0]);
      }
    }
    stepper_->prepare(time);
    if (statistics_) statistics_->begin(time);
  }

  static void record(Iterations& iterations, const Convergence& convergence) {
    iterations.hard += convergence.was_hard ? 1 : 0;
    iterations.last = convergence.iterations;
    iterations.total += convergence.iterations;
  }

  input::Case& input_;
  Engine& engine_;
  CaseMesh mesh_;
  std::vector<NamedField> fields_;
  Problem problem_;
  InitialValues initial_;
  Algebra algebra_{engine_};
  Space space_{engine_, mesh_};
  ElementEvaluator evaluator_{space_, algebra_};
  Context context_{space_, algebra_, evaluator_,
                   with_stress_for_curved_symmetry(problem_, space_, input_)};
  std::unique_ptr<Stepper> stepper_ = std::make_unique<Stepper>(context_, input_["time"]);
  MomentumEquation* momentum_ = stepper_->momentum();
  Flow flow_{space_, problem_};
  std::vector<Iterations> iterations_{{"pressure"}, {"velocity"}};
  std::optional<Statistics> statistics_;
  std::optional<ElementOutput> output_;
};

}  // namespace

SolverKind incompressible_solver() {
  return {
      .name = "incompressible",
      .keys = [] { return mesh_keys() + problem_keys() + statistics_keys() + nek_output_keys(); },
      .make = [](input::Case& input, Engine& engine) -> std::unique_ptr<Solver> {
        return std::make_unique<IncompressibleSolver>(input, engine);
      },
      .import_neko = neko::import_case,
      .finer_in_space = higher_order};
}

}  // namespace weft
