#include "solvers/incompressible/incompressible.hpp"

#include <fmt/core.h>

#include "domains/on_elements/checkpoint_fields.hpp"
#include "solvers/incompressible/case/eddy_viscosity.hpp"
#include "solvers/incompressible/case/initial.hpp"
#include "solvers/incompressible/checkpoint.hpp"
#include "solvers/incompressible/nek5000/import.hpp"
#include "solvers/incompressible/neko/import.hpp"
#include "solvers/incompressible/steady/newton_search.hpp"
#include "solvers/incompressible/steady/stability.hpp"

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

class IncompressibleSolver final : public Solver {
 public:
  IncompressibleSolver(input::Case& input, Engine& engine) : input_(input), engine_(engine) {
    MomentumEquation* momentum = stepper_.momentum();
    domain_.field("p").up_to_constant =
        momentum == nullptr || momentum->stokes().poisson().is_singular();
    if (problem_.eddy_viscosity) {
      domain_.fields.push_back({.name = eddy_viscosity_name,
                                .value = input.scope().compile_internal(eddy_viscosity_name),
                                .is_derived = true});
    }
    const bool is_flat = domain_.space().dimension() == 2;
    const char* vorticity = domain_.mesh().is_axisymmetric() ? "curl(u).z" : "curl(u)";
    domain_.pictured = {is_flat ? "vorticity" : "speed",
                        input.scope().compile_internal(is_flat ? vorticity : "norm(u)")};
    events = domain_.events_of(problem_.expressions);

    report("pressure", flow_.pressure_solve);
    report("velocity", flow_.velocity.solve);
    let_assign(flow_.velocity);
    for (const Carried& scalar : flow_.scalars) {
      report(scalar.name, scalar.solve);
      let_assign(scalar);
    }
    if (is_steady(input) || asks_for_modes(input))
      linearised_ = std::make_unique<LinearisedFlow>(input, domain_, contexts_, flow_, stepper_);
    own_outputs = {stability_output(input, domain_, linearised_.get(), eigenvalues)};
  }

  Discretisation& domain() override { return domain_; }

  [[nodiscard]] Description describe() const override {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < problem_.conditions.size(); ++i) {
      types.push_back(problem_.conditions[i].type);
      for (const ScalarProblem& scalar : problem_.scalars) {
        const ScalarCondition& own = scalar.conditions[i];
        types.back() +=
            fmt::format(", {} of {}", own.value ? "value" : (own.gives_flux ? "flux" : "gradient"),
                        scalar.name);
      }
    }
    return {domain_.describe(types)};
  }

  void set_initial_state() override {
    initial_.set(flow_, contexts_);
    if (MomentumEquation* momentum = stepper_.momentum())
      momentum->stokes().poisson().constrain(flow_.pressure);
    stepper_.prepare(initial_.time());
  }

  void restore(const Restart& restart) override {
    checkpoint_.restore_fields(restart.checkpoint, restart.time, input_["scalar"]);
    stepper_.prepare(restart.time);
    checkpoint_.restore_memory(restart);
    if (search_ != nullptr) search_->restore(restart);
  }
  void save(CheckpointWriter& checkpoint) const override {
    checkpoint_.save(checkpoint);
    if (search_ != nullptr) search_->save(checkpoint);
  }

  std::unique_ptr<SteadySearch> search_steady_state() override {
    iterations = {{"linear"}};
    auto search = std::make_unique<NewtonSearch>(*linearised_, contexts_, stepper_, iterations[0],
                                                 input_["time"]);
    search_ = search.get();
    return search;
  }

  StepLimits step_limits(double time) override { return stepper_.limits(time); }

  std::int64_t advance(const Steps& steps) override {
    const bool is_accepted = stepper_.advance(steps);
    for (std::size_t i = 0; i < solves_.size(); ++i) iterations[i].record(*solves_[i]);
    return is_accepted ? 1 : 0;
  }

  Checks checks(double /*time*/) override { return stepper_.checks(); }

 private:
  void report(const std::string& name, const Convergence& solve) {
    iterations.push_back({name});
    solves_.push_back(&solve);
  }

  // The earlier values move with it, or the time scheme would take the change for a rate.
  void let_assign(const Carried& field) {
    domain_.field(field.name).assign = [this, &field](const OwnValues& values, double time) {
      const Algebra& algebra = domain_.algebra();
      const auto components = static_cast<int>(values.size());
      Field change = field.space.field(components);
      change.copy_from(field.now());
      assign_points(field.space, field.now(),
                    &field.space == &domain_.space() ? values : in_fluid(values));
      TurnedSides(field.space, algebra, components).reconcile(field.now());
      algebra.combine(change, {1.0 * field.now(), -1.0 * change});
      for (Field& earlier : field.values.subspan(1))
        algebra.combine(earlier, {1.0 * earlier, 1.0 * change});
      stepper_.update_eddy_viscosity(time);
    };
  }

  OwnValues in_fluid(OwnValues values) const {
    const std::size_t size = domain_.mesh().nodes_per_element();
    for (std::vector<double>& component : values) {
      std::vector<double> own;
      for (const int element : contexts_.part->elements())
        std::copy_n(&component[element * size], size, std::back_inserter(own));
      component = std::move(own);
    }
    return values;
  }

  input::Case& input_;
  Engine& engine_;
  OnElements domain_{input_, engine_, Continuity::continuous, bytes_per_point(input_)};
  const NamedFields& fields_ = domain_.fields = declare_fields(input_);
  Lumped lumped_{input_};
  Relays relays_;
  const Problem problem_ = read_problem(input_, domain_, lumped_, relays_);
  InitialFlow initial_{input_, fields_};
  Contexts contexts_{
      .fluid = {domain_.fluid_space(), domain_.algebra(), domain_.fluid_evaluator(), problem_},
      .whole = {domain_.space(), domain_.algebra(), domain_.evaluator(), problem_},
      .part = domain_.fluid(),
      .lumped = lumped_};
  Flow flow_{domain_, problem_};
  Stepper stepper_{contexts_, flow_, relays_, input_["time"]};
  FlowCheckpoint checkpoint_{domain_, contexts_.fluid, flow_, lumped_, stepper_};
  std::unique_ptr<LinearisedFlow> linearised_;
  NewtonSearch* search_ = nullptr;
  std::vector<const Convergence*> solves_;  // For each of `iterations`.
};

}  // namespace

SolverKind incompressible_solver() {
  return {.name = "incompressible",
          .keys = [] { return mesh_keys() + problem_keys() + stability_keys(); },
          .make = [](input::Case& input, Engine& engine) -> std::unique_ptr<Solver> {
            return std::make_unique<IncompressibleSolver>(input, engine);
          },
          .importers = {{"Neko", ".case", neko::import_case},
                        {"Nek5000 or nekRS", ".par", nek5000::import_case},
                        {"Nek5000", ".rea", nek5000::import_case}},
          .output_keys = {"stability", "linear.jacobian"},
          .finer_in_space = higher_order};
}

}  // namespace weft
