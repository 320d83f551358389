#include "solvers/compressible/compressible.hpp"

#include <fmt/core.h>

#include <cmath>

#include "elements/sampling/one_sided.hpp"
#include "simulation/on_elements/checks.hpp"
#include "simulation/on_elements/files.hpp"
#include "simulation/on_elements/initial.hpp"
#include "simulation/on_elements/mesh_input.hpp"
#include "simulation/on_elements/output.hpp"
#include "simulation/on_elements/sampling.hpp"
#include "solvers/compressible/accuracy.hpp"

namespace weft {
namespace {

using expression::Shape;
using namespace compressible;

constexpr const char* saved_state = "conserved";
constexpr const char* saved_beyond = "beyond_outflows";
constexpr double usual_cfl = 0.5;

// With viscosity, shock capturing and a source, on a curved mesh.
double bytes_per_point(int dimension, int order) {
  const double on_faces = 2.0 * dimension / (order + 1);
  return 160 + 94 * dimension + 8 * dimension * dimension + on_faces * (32 + 16 * dimension);
}

// Density, velocity and pressure come first.
std::vector<NamedField> declare_fields(expression::Scope& scope, double viscosity) {
  std::vector<NamedField> fields;
  for (const auto& [name, shape, unit] : {std::tuple{"rho", Shape::scalar, "kg/m^3"},
                                          {"u", Shape::vector, "m/s"},
                                          {"p", Shape::scalar, "Pa"},
                                          {"momentum", Shape::vector, "kg/(m^2 s)"},
                                          {"energy", Shape::scalar, "J/m^3"}}) {
    fields.push_back({name, scope.add_field(name, shape)});
    scope.set_unit(name, unit);
  }
  scope.set_traction(
      scope.compile_internal(viscosity == 0 ? "p * normal"
                                            : "(p + 2 / 3 * mu * div(u)) * normal"
                                              " - mu * dot(grad(u) + transpose(grad(u)), normal)",
                             {{"mu", {.components = {viscosity}}}}));
  return fields;
}

InitialValues read_initial_state(const input::Case& input, const std::vector<NamedField>& fields) {
  InitialValues initial = read_initial_values(input, {fields.begin(), fields.begin() + 3});
  for (const char* key : {"initial.rho", "initial.p"}) {
    if (input[key] || !initial.file.empty()) continue;
    input[key].refuse("missing key",
                      "give [initial] a positive rho and p, or a checkpoint in `from`");
  }
  return initial;
}

class CompressibleSolver final : public Solver {
 public:
  CompressibleSolver(input::Case& input, Engine& engine)
      : input_(input),
        engine_(engine),
        mesh_(build_mesh(input, bytes_per_point, engine.ranks)),
        fields_(declare_fields(input.scope(), input["gas.viscosity"].real())),
        problem_(read_problem(input, mesh_.boundary_names)),
        initial_(read_initial_state(input, fields_)) {}

  [[nodiscard]] std::vector<NamedField> fields() const override { return fields_; }
  expression::Evaluator& evaluator() override { return evaluator_; }
  Sampling sampling() override { return element_sampling(space_, evaluator_); }
  [[nodiscard]] std::int64_t points() const override { return space_.total_nodes(); }

  [[nodiscard]] std::vector<std::string> describe() const override {
    std::vector<std::string> types;
    types.reserve(problem_.conditions.size());
    for (const Condition& condition : problem_.conditions) types.push_back(name_of(condition.type));
    return describe_mesh(mesh_, bytes_per_point, types, engine_.ranks.size());
  }

  void set_initial_state() override {
    if (!initial_.file.empty()) load_initial_checkpoint();
    GivenState given;
    for (auto field = fields_.begin(); const auto& [name, value, place] : initial_.fields) {
      const bool is_loaded = !value && !initial_.file.empty();
      for (std::size_t c = 0; c < field->value.components.size(); ++c) {
        given.values.push_back(value ? value->components[c]
                                     : (is_loaded ? field->value.components[c] : 0));
        given.places.push_back(is_loaded ? initial_.file_place : place);
      }
      ++field;
    }
    const PrimitiveValues values = evaluator_.prepare_output(from_within(given.values))(0);
    require_physical(values, mesh_.points, given.places, engine_.ranks);
    stepper_.set_primitive_values(values);
    courant_rate_ = stepper_.courant_rate();
    if (!std::isfinite(courant_rate_)) {
      throw InputError(given.places.back(), "it is lost in the rounding of the kinetic energy",
                       "raise the pressure, or lower the speed");
    }
    stepper_.extend_state_beyond();
    stepper_.check_inputs(0, algebra_);
    accuracy_.begin(0);
  }

  void save(CheckpointWriter& checkpoint) const override {
    save_mesh_identity(checkpoint, space_);
    save_field(checkpoint, saved_state, space_, stepper_.state());
    if (stepper_.beyond().size() > 0)
      save_field(checkpoint, saved_beyond, space_, stepper_.beyond());
    accuracy_.save(checkpoint);
  }

  void restore(const CheckpointReader& checkpoint, double time) override {
    check_same_mesh(checkpoint, space_, input_["mesh"]);
    restore_field(checkpoint, saved_state, space_, stepper_.state());
    courant_rate_ = stepper_.courant_rate();
    stepper_.extend_state_beyond();
    if (stepper_.beyond().size() > 0 && checkpoint.has(saved_beyond))
      restore_field(checkpoint, saved_beyond, space_, stepper_.beyond());
    stepper_.check_inputs(time, algebra_);
    accuracy_.restore(checkpoint);
    accuracy_.begin(time);
  }

  [[nodiscard]] std::vector<std::string> assignable_fields() const override {
    return {"rho", "u", "p"};
  }

  void assign(const NamedField& field, const OwnValues& values, double time) override {
    PrimitiveValues all = stepper_.primitive_values();
    const int first = field.name == "rho" ? 0 : (field.name == "u" ? 1 : 1 + mesh_.dimension);
    std::ranges::copy(values, all.begin() + first);
    require_physical(all, mesh_.points, std::vector(all.size(), Place{.key = field.name}),
                     engine_.ranks);
    stepper_.set_primitive_values(all);
    if (time == 0) stepper_.extend_state_beyond();
    accuracy_.begin(time);
    courant_rate_ = stepper_.courant_rate();
  }

  StepLimits step_limits(double time) override {
    StepLimits limits{.courant_rate = courant_rate_,
                      .largest_step = 1 / stepper_.stiffness(time),
                      .cause = "the sources",
                      .usual_cfl = usual_cfl};
    accuracy_.report(limits);
    return limits;
  }
  [[nodiscard]] expression::Events events() const override {
    return events_on(space_, problem_.expressions(), input_["time"]);
  }
  Checks checks(double time) override { return accuracy_.checks(time); }

  std::int64_t advance(const Steps& steps) override {
    if (!accuracy_.advance(steps)) return 0;
    stepper_.drag_gas_beyond(steps.size);
    courant_rate_ = stepper_.courant_rate();
    if (!std::isfinite(courant_rate_)) diverge();
    return 1;
  }

  void prepare_fields(const std::vector<NamedField>& extra) override {
    std::vector<NamedField> written = fields_;
    written.insert(written.end(), extra.begin(), extra.end());
    output_.emplace(space_, evaluator_, written, pictured(), input_["output.fields"]);
  }
  void write_fields(Ledger& ledger, double time) override { output_->write(ledger, time); }
  [[nodiscard]] NamePatterns file_names() const override {
    return output_ ? output_->file_names() : NamePatterns{};
  }
  void trim_fields(Ledger& ledger, double time) override { trim_element_output(ledger, time); }

 private:
  void load_initial_checkpoint() {
    const FieldTransfer file = open_initial_file(initial_, space_);
    if (!file.source().has(saved_state) || file.source().dimension != mesh_.dimension) {
      throw InputError(initial_.file_place,
                       fmt::format("this file holds no compressible flow in {}D", mesh_.dimension),
                       "name a checkpoint that the solver `compressible` wrote");
    }
    file.fill(stepper_.state(), saved_state);
    stepper_.limit_positivity();  // At another order, a shock overshoots at the new nodes.
    for (const auto& [name, value, place] : initial_.fields) {
      engine_.log(fmt::format("The initial {} comes from {}", name,
                              value ? place.key : initial_.file.string()));
    }
  }

  [[noreturn]] void diverge() const {
    const std::string fault =
        describe_fault(stepper_.primitive_values(), mesh_.points, engine_.ranks);
    const char* remedy = !problem_.captures_shocks ? "set flux.shock_capturing = true"
                         : !problem_.limits_positivity
                             ? "add flux.positivity = true to shock capturing"
                             : "try time.scheme = \"ssprk43\" and a smaller time.cfl";
    throw Divergence(fmt::format("{}\n  at a shock or a steep front, {}",
                                 fault.empty() ? "the pressure is lost in rounding" : fault,
                                 remedy));
  }

  input::Case& input_;
  Engine& engine_;
  CaseMesh mesh_;
  std::vector<NamedField> fields_;
  Problem problem_;
  InitialValues initial_;
  Algebra algebra_{engine_};
  Space space_{engine_, mesh_, Continuity::discontinuous};
  ElementEvaluator evaluator_{space_, algebra_};
  Stepper stepper_{space_, evaluator_, problem_};
  Accuracy accuracy_{space_, evaluator_, problem_, stepper_, input_["time"]};
  double courant_rate_ = 0;  // Of the present state.
  std::optional<ElementOutput> output_;
};

}  // namespace

SolverKind compressible_solver() {
  return {
      .name = "compressible",
      .keys = [] { return mesh_keys() + problem_keys(); },
      .make = [](input::Case& input,
                 Engine& engine) { return std::make_unique<CompressibleSolver>(input, engine); },
      .finer_in_space = higher_order};
}

}  // namespace weft
