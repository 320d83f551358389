#include "solvers/incompressible/incompressible.hpp"

#include <fmt/core.h>

#include "domains/on_elements/checkpoint_fields.hpp"
#include "domains/on_elements/initial.hpp"
#include "domains/on_elements/on_elements.hpp"
#include "expression/tokens.hpp"
#include "solvers/incompressible/eddy_viscosity.hpp"
#include "solvers/incompressible/neko/import.hpp"
#include "solvers/incompressible/stepper.hpp"
#include "solvers/incompressible/stored_flow.hpp"

namespace weft {
namespace {

using namespace incompressible;

// Fields are stored by distinct node, and geometry, at worst, by point.
BytesPerNode bytes_per_point(const input::Case& input) {
  const auto scalars = static_cast<double>(input["scalar"].entries().size());
  return [=](int dimension, int order) {
    const double distinct = std::pow(order / (order + 1.0), dimension);
    const double coarse_levels = 1500 / std::pow(order + 1.0, dimension) * dimension;
    return distinct * (330 + 140 * dimension + 120 * scalars) + 120 * dimension + coarse_levels;
  };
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
  IncompressibleSolver(input::Case& input, Engine& engine) : input_(input), engine_(engine) {
    NamedFields& fields = domain_.fields;
    fields[1].up_to_constant = momentum_ == nullptr || !momentum_->fixes_pressure();
    iterations = {{"pressure"}, {"velocity"}};
    for (std::size_t i = 0; i < fields.size(); ++i) {
      evaluator_.add_field(fields[i].name, *present_fields()[i]);
      if (i >= 2) iterations.push_back({fields[i].name});
      if (i != 1)
        fields[i].assign = [this, name = fields[i].name](const OwnValues& values, double time) {
          assign(name, values, time);
        };
    }
    evaluator_.add_field(name_before("u"), flow_.velocity.values[1]);
    for (std::size_t i = 0; i < flow_.scalars.size(); ++i)
      evaluator_.add_field(name_before(problem_.scalars[i].name), flow_.scalars[i].values[1]);
    if (problem_.eddy_viscosity) {
      fields.push_back(
          {eddy_viscosity_name, input.scope().compile_internal(eddy_viscosity_name), true});
    }
    const bool flat = space_.dimension() == 2;
    domain_.pictured = {flat ? "vorticity" : "speed",
                        input_.scope().compile_internal(flat ? "curl(u)" : "norm(u)")};
    events = domain_.events_of(problem_.expressions);
    if (momentum_ != nullptr)
      engine.later_kernels.emplace_back([this] { momentum_->coupling().ask_for_kernels(); });
  }

  Discretisation& domain() override { return domain_; }

  [[nodiscard]] Description describe() const override {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < problem_.conditions.size(); ++i) {
      types.push_back(boundary_type_names()[static_cast<int>(problem_.conditions[i].type)]);
      for (const ScalarProblem& scalar : problem_.scalars) {
        types.back() += fmt::format(", {} of {}", scalar.conditions[i].value ? "value" : "gradient",
                                    scalar.name);
      }
    }
    return {domain_.describe(types)};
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
  }

  void restore(const Restart& restart) override {
    const CheckpointReader& checkpoint = restart.checkpoint;
    const double time = restart.time;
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
    restore_flow(checkpoint, context_, flow_, time);
    prepare(time);
    stepper_->restore(checkpoint);
  }

  // The earlier values move with it, or the time scheme would take the change for a rate.
  void assign(const std::string& name, const OwnValues& values, double time) {
    const auto scalar = std::ranges::find(problem_.scalars, name, &ScalarProblem::name);
    incompressible::History& history = scalar == problem_.scalars.end()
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
    iterations[0].record(solves.pressure);
    iterations[1].record(solves.velocity);
    for (std::size_t i = 0; i < solves.scalars.size(); ++i)
      iterations[2 + i].record(solves.scalars[i]);
    if (!is_accepted) return 0;
    return 1;
  }

  Checks checks(double /*time*/) override { return stepper_->checks(flow_); }

 private:
  // In the order of their declaration.
  std::vector<Field*> present_fields() {
    std::vector fields{flow_.velocity.values.data(), &flow_.pressure};
    for (auto& scalar : flow_.scalars) fields.push_back(scalar.values.data());
    return fields;
  }

  void prepare(double time) {
    if (problem_.is_frozen) {
      for (Field& earlier : std::span(flow_.velocity.values).subspan(1)) {
        earlier.copy_from(flow_.velocity.values[0]);
      }
    }
    stepper_->prepare(time);
  }

  input::Case& input_;
  Engine& engine_;
  OnElements domain_{input_, engine_, Continuity::continuous, bytes_per_point(input_)};
  const NamedFields& fields_ = domain_.fields = declare_fields(input_);
  Problem problem_ = read_problem(input_, domain_.mesh().boundary_names);
  InitialValues initial_ = read_initial_values(input_, fields_);
  const Algebra& algebra_ = domain_.algebra();
  Space& space_ = domain_.space();
  ElementEvaluator& evaluator_ = domain_.evaluator();
  Context context_{space_, algebra_, evaluator_,
                   with_stress_for_curved_symmetry(problem_, space_, input_)};
  std::unique_ptr<Stepper> stepper_ = std::make_unique<Stepper>(context_, input_["time"]);
  MomentumEquation* momentum_ = stepper_->momentum();
  Flow flow_{space_, problem_};
};

}  // namespace

SolverKind incompressible_solver() {
  return {.name = "incompressible",
          .keys = [] { return mesh_keys() + problem_keys(); },
          .make = [](input::Case& input, Engine& engine) -> std::unique_ptr<Solver> {
            return std::make_unique<IncompressibleSolver>(input, engine);
          },
          .importers = {{".case", neko::import_case}},
          .finer_in_space = higher_order};
}

}  // namespace weft
