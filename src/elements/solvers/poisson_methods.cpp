// Chooses how Poisson's equation is solved, by time to solution where the mesh leaves that open.
#include <fmt/format.h>

#include "elements/operators/operators.hpp"
#include "elements/solvers/helmholtz.hpp"

namespace weft {
namespace {

// Up to this length, a box's direct solve costs less than one cycle of multigrid.
constexpr int surely_direct = 400;

constexpr double least_kind_jacobian = 0.3;  // Scaled, so that it is the sine of an angle.

// The factors of an extruded mesh take the place of multigrid and earlier solutions, and may be as
// much larger as leaves a flow's memory within a quarter.
constexpr double most_bytes_per_point = 300;
constexpr double negligible_bytes = 12e6;
// Reading so many costs less than one iteration with multigrid. A level costs about half a byte.
constexpr double surely_faster_bytes_per_point = 200;

// Multigrid that needs more to lower a residual by 1e-5 may lose to the low order.
constexpr int most_easy_iterations_in_2d = 16;
constexpr int most_easy_iterations_in_3d = 40;

constexpr Smoother::Kind schwarz = Smoother::Kind::schwarz;
constexpr Smoother::Kind jacobi = Smoother::Kind::jacobi;
constexpr Smoother::Kind by_lines = Smoother::Kind::lines;
constexpr std::array all_smoothers{Smoother{},
                                   Smoother{schwarz, 1, 1},
                                   Smoother{schwarz, 2, 3},
                                   Smoother{jacobi, 2, 2},
                                   Smoother{jacobi, 3, 3},
                                   Smoother{by_lines, 2, 2},
                                   Smoother{by_lines, 3, 3}};

}  // namespace

// The plain Laplacian preconditions a diffusivity that varies. That serves well around a solid,
// where it is so small that u hardly matters, and nothing is rebuilt when the solid moves.
void HelmholtzSolver::choose_for_poisson() {
  const bool is_uniform = operator_.is_uniform();
  plain_product_ = is_uniform ? product_ : operator_.product<double>(true);
  if (options_.preconditioner == Preconditioner::automatic)
    direct_ =
        TensorSolver::make(space_, algebra_, constrained(), 1, std::numeric_limits<int>::max() / 4);
  const auto by_tensors = [this](Field& u, Field& b, double target) {
    return direct_->solve(u, b, system(plain_product_), [=](double) { return target; });
  };
  if (!direct_ && options_.preconditioner == Preconditioner::automatic) choose_extruded();
  if (direct_ && !is_faster("tensor", direct_->length() <= surely_direct, by_tensors))
    direct_.reset();
  if (direct_) multigrid_.reset();
  if (!direct_ && !extruded_) krylov_ = make_method(true);
  if (multigrid_) choose_smoother();
  if (multigrid_ && is_uniform && low_order_is_faster()) {
    multigrid_.reset();
    krylov_ = make_stronger();
  }
  if (is_uniform && !extruded_) return;
  const auto outright = [this](Field& result, const Field& residual, double) {
    estimate(result, residual);
  };
  krylov_ = make_krylov<double>(
      options_.method, algebra_,
      {space_.layout(), product_, direct_ || extruded_ ? outright : preconditioner<double>()});
}

void HelmholtzSolver::choose_extruded() {
  Tuner& tuner = space_.engine().tuner;
  const bool is_pinned = !tuner.pin_of("pressure_solver").empty();
  const bool pins_multigrid =
      !tuner.pin_of("smoother").empty() || !tuner.pin_of("hard_pressure").empty();
  if (pins_multigrid && !is_pinned) {
    // A restart has the choices, but not the pins.
    tuner.choose(
        {.family = "pressure_solver", .name = "pressure_solver", .variants = {"multigrid"}});
    return;
  }
  extruded_ = ExtrudedSolver::make(space_, problem_.is_fixed);
  if (!extruded_) return;
  const double bytes = extruded_->bytes();
  const double per_point = bytes / static_cast<double>(space_.mesh().points.size());
  const bool fits = is_pinned || bytes <= negligible_bytes || per_point <= most_bytes_per_point;
  const bool is_sure = per_point + extruded_->levels() / 2.0 <= surely_faster_bytes_per_point;
  const auto solve = [this](Field& u, Field& b, double) {
    extruded_->invert(u, b);
    return Convergence{};
  };
  if (!fits || !is_faster("condensed", is_sure, solve)) return extruded_.reset();
  multigrid_.reset();
  measure_extruded_rounding();
}

// It is largest for a smooth source, which each solve makes of the last.
void HelmholtzSolver::measure_extruded_rounding() {
  Field b = space_.field();
  change_.copy_from(operators::noise(space_));
  for (int solve = 0; solve < 2; ++solve) {
    algebra_.weigh(b, *mass_, change_);
    make_solvable(b);
    estimate(change_, b);
  }
  const double norm = algebra_.norm(b);
  plain_product_(b, -1 / operator_.diffusivity(), change_);
  extruded_rounding_ = algebra_.norm(b) / norm;
}

// Each is timed on what a good guess leaves to do.
bool HelmholtzSolver::is_faster(const std::string& name, bool is_sure, const Solve& direct) {
  const auto source = std::make_shared<Field>();
  const Smoother smoother = usual_smoother();
  Choice choice = by_time_to_solution("pressure_solver");
  choice.variants = {"multigrid", name};
  if (is_sure) choice.work = 0;
  choice.prepare = [&](std::size_t variant) {
    if (variant == 1) return trial_of(source, 1e-3, direct);
    const std::shared_ptr<KrylovSolver> krylov = make_method(true);
    return trial_of(source, 1e-3, [&, krylov](Field& u, Field& b, double target) {
      multigrid_->use(smoother);
      return krylov->solve(u, b, target);
    });
  };
  return space_.engine().tuner.choose(choice) == 1;
}

Smoother HelmholtzSolver::usual_smoother() const {
  return is_stretched() ? Smoother{by_lines, 2, 2} : Smoother{};
}

// Needles, strong skew and ranks that cut through thin layers leave every smoother slow.
bool HelmholtzSolver::low_order_is_faster() {
  const bool is_kind = !is_stretched() && quality().smallest_scaled_jacobian > least_kind_jacobian;
  const bool is_pinned = !space_.engine().tuner.pin_of("hard_pressure").empty();
  if (!is_pinned && (is_kind || patience() == most_iterations)) return false;
  const bool is_flat = space_.dimension() == 2;
  const auto source = std::make_shared<Field>();
  const auto trial_with = [&](const std::shared_ptr<KrylovSolver>& krylov, Convergence& outcome) {
    return trial_of(source, 1e-5, [&outcome, krylov](Field& u, Field& b, double target) {
      return outcome = krylov->solve(u, b, target);
    });
  };
  Convergence outcome;
  if (!is_pinned) {
    const std::shared_ptr<KrylovSolver> brief = make_method(true);
    brief->limit = is_flat ? most_easy_iterations_in_2d : most_easy_iterations_in_3d;
    trial_with(brief, outcome).run();
    if (outcome.iterations < brief->limit) return false;
  }
  Choice choice = by_time_to_solution("hard_pressure");
  choice.variants = {"multigrid", "low_order"};
  if (!is_flat) choice.variants.emplace_back("multigrid");
  choice.prepare = [&](std::size_t variant) {
    return trial_with(variant == 1 ? make_stronger() : make_method(true), outcome);
  };
  if (space_.engine().tuner.choose(choice) == 1) return true;
  low_order_.update(1, true);  // Frees its matrix.
  return false;
}

// A deep solve, so that whole iterations do not blur the comparison.
void HelmholtzSolver::choose_smoother() {
  const auto source = std::make_shared<Field>();
  Choice choice = by_time_to_solution("smoother");
  choice.problem += fmt::format(" {}", fmt::join(problem_.is_fixed, " "));
  // The default is the reference too.
  std::vector smoothers{usual_smoother()};
  std::ranges::remove_copy(all_smoothers, std::back_inserter(smoothers), Smoother{smoothers[0]});
  if (multigrid_->waits_for_host())
    smoothers.insert(smoothers.end(), {{schwarz, 1, 2, true}, {schwarz, 2, 2, true}});
  smoothers.push_back(smoothers.front());
  for (const Smoother& smoother : smoothers) choice.variants.push_back(smoother.name());
  if (space_.mesh().order == 1) choice.work = 0;
  // One that takes three times the default's iterations has lost, and need not finish.
  const bool is_pinned = !space_.engine().tuner.pin_of("smoother").empty();
  int limit = most_iterations;
  choice.prepare = [&](std::size_t variant) {
    return trial_of(source, 1e-5, [&, variant](Field& u, Field& b, double target) {
      multigrid_->use(smoothers[variant]);
      krylov_->limit = limit;
      const Convergence outcome = krylov_->solve(u, b, target);
      if (variant == 0 && !is_pinned) limit = 3 * outcome.iterations + 5;
      return outcome;
    });
  };
  multigrid_->keep_only(smoothers[space_.engine().tuner.choose(choice)]);
  // The trials have left it more vectors than a step needs.
  if (source->size() > 0) krylov_ = make_method(true);
}

Choice HelmholtzSolver::by_time_to_solution(const std::string& name) const {
  return {.family = name,
          .name = name,
          .problem = fmt::format("{} {} {:.6g} {:.2g} {:.2g} {} {}", space_.total_nodes(),
                                 space_.mesh().order, space_.volume(),
                                 quality().largest_aspect_ratio, quality().smallest_scaled_jacobian,
                                 static_cast<int>(options_.method), options_.in_single),
          .work = static_cast<double>(space_.mesh().points.size()),
          .tolerance = 0.2};
}

Trial HelmholtzSolver::trial_of(const std::shared_ptr<Field>& source, double reduction,
                                const Solve& method) {
  const auto run = [=, this] {
    if (source->size() == 0) {
      *source = operators::noise(space_);
      algebra_.weigh(*source, *mass_, *source);
      make_solvable(*source);
    }
    Field b = space_.field();
    b.copy_from(*source);
    change_.zero();
    method(change_, b, reduction * algebra_.norm(b));
    constrain(change_);
  };
  return {run, [this] { return change_.to_host(); }};
}

}  // namespace weft
