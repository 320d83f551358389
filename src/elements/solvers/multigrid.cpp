#include "elements/solvers/multigrid.hpp"

#include "elements/operators/operators.hpp"
#include "elements/solvers/lines/line_solver.hpp"
#include "elements/solvers/multigrid.kernel.hpp"
#include "elements/solvers/schwarz.hpp"
#include "elements/space/boundary.hpp"
#include "elements/space/chambers.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

constexpr const char* multigrid_file = "elements/solvers/multigrid.kernel.hpp";
constexpr int power_iterations = 12;
// A smoother damps these multiples of the estimated largest eigenvalue.
constexpr double lowest_for_schwarz = 0.2;
constexpr double lowest_for_jacobi = 0.1;  // And for lines.
constexpr double highest = 1.1;

// The same elements at about half the order. Odd orders lead to 1 in the fewest levels.
Mesh coarsened(const Mesh& mesh) {
  Mesh coarse = mesh;
  coarse.order = mesh.order > 4 ? (mesh.order / 2) | 1 : mesh.order / 2;
  coarse.points = {};
  const Matrix matrix = interpolation_matrix(gauss_lobatto(mesh.order + 1).nodes,
                                             gauss_lobatto(coarse.order + 1).nodes);
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    const auto points = resample(matrix, mesh.dimension, mesh.points_of(element));
    coarse.points.insert(coarse.points.end(), points.begin(), points.end());
  }
  return coarse;
}

// One over the number of elements that meet at a node, or zero where it is fixed.
Vector<float> share_of_each_element(const Space& space, const std::vector<int>& fixed) {
  std::vector<double> shares = operators::shared_equally(space);
  for (const int node : fixed) shares[node] = 0;
  return {space.device(), space.layout(), shares};
}

// Times the number of elements that meet at a node, which a step divides by.
Vector<float> inverse_diagonal(const Space& space) {
  std::vector<double> values = operators::stiffness_diagonal(space);
  const std::vector<double> shares = operators::shared_equally(space);
  for (std::size_t node = 0; node < values.size(); ++node)
    values[node] = 1 / (values[node] * shares[node]);
  return {space.device(), space.layout(), values};
}

Vector<float> elements_at_each_node(const Space& space) {
  std::vector<double> counts = operators::shared_equally(space);
  for (double& count : counts) count = 1 / count;
  return {space.device(), space.layout(), counts};
}

ElementOperator<float> transfer(const Space& from, Space& to, const Matrix& matrix) {
  const char* family = matrix.rows > matrix.columns ? "prolongation" : "restriction";
  return {to,
          {.family = to.has_seams() ? family : "",
           .type = fmt::format("Transfer<{}, {}>", matrix.columns, matrix.rows),
           .file = multigrid_file,
           .type_in_groups = fmt::format("TransferInGroups<{}, {}>", matrix.columns, matrix.rows),
           .second = {.interpolation = matrix},
           .input_space = &from}};
}

}  // namespace

class Multigrid::Level {
 public:
  Level(Space& space, Space& coarser, const std::vector<bool>& is_fixed)
      : Level(space, coarser, is_fixed, fixed_nodes(space, is_fixed),
              interpolation_matrix(coarser.maps().rule().nodes, space.maps().rule().nodes)) {}

  void use(Smoother::Kind kind, const Algebra& algebra) {
    kind_ = kind;
    prepare_smoother();
    if (!largest_eigenvalues_.contains(kind))
      largest_eigenvalues_[kind] = largest_eigenvalue(algebra);
    const double lowest = kind == Smoother::Kind::schwarz ? lowest_for_schwarz : lowest_for_jacobi;
    centre_ = largest_eigenvalues_[kind] * (highest + lowest) / 2;
    radius_ = largest_eigenvalues_[kind] * (highest - lowest) / 2;
  }

  void drop_other_smoothers() {
    if (kind_ != Smoother::Kind::schwarz) schwarz_.reset();
    if (kind_ != Smoother::Kind::jacobi) inverse_diagonal_ = {};
    if (kind_ != Smoother::Kind::lines) lines_.reset();
  }

  // Chebyshev iteration, which leaves the last step out of the residual.
  void smooth(int degree) {
    smooth_once(0, 1);
    double ratio = radius_ / centre_;
    for (int k = 1; k < degree; ++k) {
      update_residual();
      const double next = 1 / (2 * centre_ / radius_ - ratio);
      smooth_once(next * ratio, 2 * next * centre_ / radius_);
      ratio = next;
    }
  }

  // The next step takes it, along with anything else that has been proposed.
  void propose_smoothing() { propose(1 / centre_); }

  void update_residual() {
    laplacian_.add(residual, -1, direction_);
    if (!space_.has_seams()) constraints_.apply(residual);
  }

  void restrict_to(Vector<float>& coarse_residual) {
    weigh_.launch(space_.nodes(), {direction_.data(), shares_.data(), residual.data(),
                                   coarse_residual.data(), coarse_residual.layout().nodes});
    if (!space_.has_seams()) coarse_residual.zero();
    restriction_.add(coarse_residual, 1, direction_);
  }

  void correct_from(const Vector<float>& coarse_solution) {
    prolongation_.add(proposal_, 1, coarse_solution);
    step(0, 1);
  }

  // With a residual that is new. On a GPU, a restriction has left out the fixed nodes already.
  void begin(bool is_restricted) {
    if (!is_restricted || !space_.has_seams()) constraints_.apply(residual);
    is_first_step_ = true;
  }

  Vector<float> solution;
  Vector<float> residual;

 private:
  struct Lines {
    LineSolver<float> solver;
    Vector<float> solution;
    Vector<float> counts;  // Of the elements at each node, which a step divides by.
  };

  Level(Space& space, Space& coarser, const std::vector<bool>& is_fixed,
        const ConstrainedNodes& fixed, const Matrix& interpolation)
      : solution(space.field<float>()),
        residual(space.field<float>()),
        space_(space),
        is_fixed_(is_fixed),
        laplacian_(operators::helmholtz<float>(space)),
        prolongation_(transfer(coarser, space, interpolation)),
        restriction_(transfer(space, coarser, transposed(interpolation))),
        constraints_(space.device(), fixed, 1),
        shares_(share_of_each_element(space, fixed.fixed)) {
    laplacian_.leave_out(fixed.fixed);
    if (space.has_seams()) restriction_.leave_out(fixed_nodes(coarser, is_fixed).fixed);
  }

  void prepare_smoother() {
    if (kind_ == Smoother::Kind::schwarz) {
      if (!schwarz_) schwarz_.emplace(schwarz_operator(space_, is_fixed_));
      return;
    }
    if (!add_weighted_)
      add_weighted_.emplace(space_.device(), KernelSource{multigrid_file, "WeightedProposal"});
    if (kind_ == Smoother::Kind::jacobi && inverse_diagonal_.size() == 0)
      inverse_diagonal_ = inverse_diagonal(space_);
    if (kind_ == Smoother::Kind::lines && !lines_) {
      lines_ = Lines{{space_, fixed_nodes(space_, is_fixed_).fixed, 1},
                     space_.field<float>(),
                     elements_at_each_node(space_)};
      lines_->solver.factor({});
    }
  }

  // By the power method, from noise that does not depend on how the mesh is shared out.
  double largest_eigenvalue(const Algebra& algebra) {
    Field mode = operators::noise(space_);
    for (int iteration = 0; iteration < power_iterations; ++iteration) {
      algebra.convert(direction_, 1 / algebra.norm(mode), mode);
      residual.zero();
      update_residual();
      propose(1);
      step(0, 1);
      algebra.convert(mode, 1, direction_);
    }
    return algebra.norm(mode);
  }

  void smooth_once(double keep, double gain) {
    const bool has_copies = space_.engine().ranks.size() > 1 || space_.mesh().is_turned();
    if (kind_ != Smoother::Kind::lines || !space_.has_seams() || has_copies) {
      propose_smoothing();
      return step(keep, gain);
    }
    lines_->solver.step({solution.data(), direction_.data(), static_cast<float>(keep),
                         static_cast<float>(gain / centre_), std::exchange(is_first_step_, false),
                         static_cast<int>(space_.nodes())},
                        lines_->solution, residual);
  }

  void propose(double factor) {
    if (kind_ == Smoother::Kind::schwarz) return schwarz_->add(proposal_, factor, residual);
    const auto add = [&](const Vector<float>& weights, const Vector<float>& values) {
      add_weighted_->launch(space_.nodes(), {proposal_.data(), weights.data(), values.data(),
                                             static_cast<float>(factor)});
    };
    if (kind_ == Smoother::Kind::jacobi) return add(inverse_diagonal_, residual);
    lines_->solver.solve(lines_->solution, residual);
    add(lines_->counts, lines_->solution);
  }

  void step(double keep, double gain) {
    step_.launch(space_.nodes(), {.solution = solution.data(),
                                  .direction = direction_.data(),
                                  .proposal = proposal_.data(),
                                  .weights = shares_.data(),
                                  .keep = static_cast<float>(keep),
                                  .gain = static_cast<float>(gain),
                                  .is_first = std::exchange(is_first_step_, false)});
  }

  Space& space_;
  std::vector<bool> is_fixed_;
  ElementOperator<float> laplacian_;
  ElementOperator<float> prolongation_;
  ElementOperator<float> restriction_;
  Constraints<float> constraints_;
  Vector<float> shares_;
  Vector<float> direction_ = space_.field<float>();
  Vector<float> proposal_ = space_.field<float>();
  Kernel<kernel::SmoothingStep> step_{space_.device(), {multigrid_file, "SmoothingStep"}};
  Kernel<kernel::WeighResidual> weigh_{space_.device(), {multigrid_file, "WeighResidual"}};
  std::optional<Kernel<kernel::WeightedProposal>> add_weighted_;
  std::optional<ElementOperator<float>> schwarz_;
  std::optional<Lines> lines_;
  Vector<float> inverse_diagonal_;
  Smoother::Kind kind_ = Smoother::Kind::schwarz;
  std::map<Smoother::Kind, double> largest_eigenvalues_;
  // Of the eigenvalues that are damped.
  double centre_ = 1;
  double radius_ = 0;
  bool is_first_step_ = true;
};

Multigrid::Multigrid(Space& space, const Algebra& algebra, const std::vector<bool>& is_fixed)
    : algebra_(algebra) {
  Space* finer = &space;
  Space* coarsest = &space;
  while (coarsest->mesh().order > 1) {
    finer = coarsest;
    coarsest =
        &spaces_.emplace_back(space.engine(), meshes_.emplace_back(coarsened(finer->mesh())));
    levels_.push_back(std::make_unique<Level>(*finer, *coarsest, is_fixed));
  }
  coarsest_.emplace(*coarsest, *finer, anchored_nodes(*coarsest, is_fixed).fixed);
}

Multigrid::~Multigrid() = default;

void Multigrid::use(Smoother smoother) {
  if (whole_cycle_ && smoother == smoother_) return;
  smoother_ = smoother;
  for (const auto& level : levels_) level->use(smoother.kind, algebra_);
  whole_cycle_ = [this] { cycle(); };
  // Transports put their own work on a GPU's streams, and wait for it.
  Engine& engine = algebra_.engine();
  if (engine.ranks.size() == 1) whole_cycle_ = engine.device->repeatable(std::move(whole_cycle_));
}

void Multigrid::keep_only(Smoother smoother) {
  use(smoother);
  for (const auto& level : levels_) level->drop_other_smoothers();
}

void Multigrid::precondition(Field& result, const Field& residual, double norm) {
  algebra_.convert(residual_at(0), 1 / norm, residual);
  whole_cycle_();
  algebra_.convert(result, norm, solution_at(0));
}

void Multigrid::precondition(Vector<float>& result, const Vector<float>& residual,
                             double /*norm*/) {
  residual_at(0).copy_from(residual);
  whole_cycle_();
  result.copy_from(solution_at(0));
}

bool Multigrid::waits_for_host() const {
  return algebra_.engine().device->features().is_gpu() && !levels_.empty() &&
         coarsest_->is_on_host();
}

Vector<float>& Multigrid::residual_at(std::size_t depth) {
  return depth < levels_.size() ? levels_[depth]->residual : coarsest_->residual;
}

const Vector<float>& Multigrid::solution_at(std::size_t depth) {
  return depth < levels_.size() ? levels_[depth]->solution : coarsest_->solution;
}

// The last level's first smoothing and the coarse solve take the same residual, so a GPU need not
// wait for the host between them.
void Multigrid::cycle() {
  if (levels_.empty()) return coarsest_->solve([] {});
  Level& last = *levels_.back();
  const bool last_goes_first = smoother_.kind == Smoother::Kind::lines;
  descend(!smoother_.is_additive);
  if (last_goes_first) {
    last.smooth(smoother_.before);
    last.update_residual();
  }
  last.restrict_to(coarsest_->residual);
  coarsest_->solve([&] {
    if (smoother_.is_additive) descend(true);
    if (!last_goes_first) last.propose_smoothing();
  });
  for (std::size_t depth = levels_.size(); depth-- > 0;) {
    Level& level = *levels_[depth];
    level.correct_from(solution_at(depth + 1));
    level.update_residual();
    level.smooth(smoother_.after);
  }
}

void Multigrid::descend(bool smooths) {
  levels_.front()->begin(false);
  for (std::size_t depth = 0; depth + 1 < levels_.size(); ++depth) {
    Level& level = *levels_[depth];
    if (smooths) {
      level.smooth(smoother_.before);
      level.update_residual();
    }
    level.restrict_to(residual_at(depth + 1));
    levels_[depth + 1]->begin(true);
  }
}

}  // namespace weft
