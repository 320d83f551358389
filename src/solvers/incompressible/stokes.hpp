// The implicit part of a step:  (rate + drag) u - ∇·(ν (∇u + ∇uᵀ)) + ∇p = load,  with ∇·u = 0.
#pragma once

#include "elements/solvers/helmholtz.hpp"
#include "solvers/incompressible/coefficient.hpp"
#include "solvers/incompressible/flow_conditions.hpp"
#include "solvers/incompressible/mobility.kernel.hpp"

namespace weft::incompressible {

struct Load {
  const Field& nodal;
  // A part of it that may jump between elements, as a local field and as it stands in `nodal`.
  const Field* local = nullptr;
  const Field* mean_of_local = nullptr;
  bool has_boundary_load = true;
};

// The curls of a rough viscosity would put noise into a coupled solve. Away from the boundaries,
// that takes the force as the velocity's own equation has it.
enum class ViscousForm : std::uint8_t { rotational, as_solved };

// Its two solves make the splitting of Karniadakis, Israeli and Orszag (1991). In both, u holds its
// boundary values. All members are collective.
class Stokes {
 public:
  Stokes(const Context& context, const FlowConditions& conditions, bool has_local_load);

  // Throws an InputError for a coefficient that is amiss at this time.
  void prepare(double time);
  // Before a step's solves. Tells whether the viscosity or the drag may have changed.
  bool update(double time, double rate);

  // With the viscous term of the `lagged` velocity. p comes in as a guess with its boundary values.
  Convergence solve_pressure(Field& p, const Field& u, const std::vector<Term>& lagged,
                             const Load& load);
  Convergence solve_velocity(Field& u, const Field& p, const Load& load, const Field& previous);
  // These two start from zero, with zero on the boundaries. The load of the second may be null.
  Convergence respond_with_pressure(Field& p, const Field& load);
  Convergence respond_with_velocity(Field& u, const Field& p, const Field* load);

  // result += (∇v, weights (load + more + the viscous force of a velocity)), for local weights.
  void add_divergence(Field& result, const Field& weights, const Load* load,
                      const std::vector<Term>& velocity, std::vector<Term> more = {},
                      ViscousForm form = ViscousForm::rotational);
  // result += factor ((∇v, u) - ∮ v u·n), which is minus the weak divergence.
  void add_inflow(Field& result, double factor, const Field& u) const;

  void prepare_for_coupling();

  [[nodiscard]] double rate() const { return rate_; }  // With a drag that is a number.
  [[nodiscard]] const Coefficient& viscosity() const { return viscosity_; }
  [[nodiscard]] const Coefficient& drag() const { return drag_; }
  [[nodiscard]] const ElementOperator<double>& gradient() const { return gradient_; }
  [[nodiscard]] HelmholtzSolver& poisson() { return poisson_; }
  [[nodiscard]] HelmholtzSolver& viscous() { return viscous_; }
  // Turns the norm of a pressure equation's residual into the velocity that it stands for.
  [[nodiscard]] double residual_per_speed() const { return rate_ * face_size_; }
  // The residual that the rounding of this load leaves there.
  [[nodiscard]] Later<double> rounding_of(const Load& load) const;
  // Whether viscosity has any part in the pressure.
  [[nodiscard]] bool is_split() const { return curl_of_velocity_.has_value(); }
  [[nodiscard]] Field& scratch() { return scratch_; }

 private:
  // Leaves the sum in `scratch_`.
  void add_viscous_force(std::vector<Term> terms, const std::vector<Term>& velocity,
                         ViscousForm form);
  const ElementOperator<double>& varying_divergence(const Field& weights, bool input_is_local);
  [[nodiscard]] HelmholtzProblem pressure_problem();
  [[nodiscard]] HelmholtzProblem velocity_problem() const;
  void load_velocity(const Field& p, const Field* load);

  Context context_;
  Space& space_ = context_.space;
  const Algebra& algebra_ = context_.algebra;
  Timers& timers_ = space_.engine().timers;
  const FlowConditions& conditions_;
  std::shared_ptr<Field> mass_;
  std::shared_ptr<Field> inverse_mass_;
  Coefficient viscosity_;
  Coefficient drag_;
  double rate_ = 0;
  double face_size_;  // The norm, over nodes, of the area that each stands for.

  ElementOperator<double> divergence_;
  ElementOperator<double> gradient_;
  std::optional<ElementOperator<double>> curl_of_velocity_;
  std::optional<ElementOperator<double>> curl_of_vorticity_;
  std::optional<ElementOperator<double>> slopes_across_;  // These two only if the viscosity varies.
  std::optional<ElementOperator<double>> stress_;
  std::array<std::optional<ElementOperator<double>>, 2> varying_divergences_;
  Field mobility_;  // rate / (rate + drag), if the drag is a field.
  Kernel<kernel::Mobility> find_mobility_;
  HelmholtzSolver poisson_;
  HelmholtzSolver viscous_;

  Field scratch_;
  Field source_;
  Field vorticity_;
  Field lagged_;
  Field inner_change_;
  Field is_inner_;
  Field viscosity_slope_;
  Field ones_;  // The mobility without a drag, for a local load.
};

}  // namespace weft::incompressible
