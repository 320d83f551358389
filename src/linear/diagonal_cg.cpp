#include <algorithm>
#include <cmath>

#include "linear/diagonal_cg.kernel.hpp"
#include "linear/krylov.hpp"

namespace weft {
namespace {

// How far single precision can be trusted to lower a residual, if it does so in a few iterations.
// More iterations mean a worse condition, and then the true residual is checked.
constexpr double deepest_pass = 1e-5;
constexpr int most_unchecked_iterations = 12;

class DiagonalCg final : public KrylovSolver {
 public:
  DiagonalCg(const Algebra& algebra, Layout layout, AddProduct<double> add_product,
             AddProduct<float> add_product_single, const Vector<float>& inverse_diagonal,
             const Vector<float>* weights, Size size)
      : algebra_(algebra),
        device_(*algebra.engine().device),
        layout_(layout),
        add_product_(std::move(add_product)),
        add_product_single_(std::move(add_product_single)),
        inverse_diagonal_(inverse_diagonal),
        weights_(weights),
        size_(std::move(size)) {}

  Convergence solve(Vector<double>& x, Vector<double>& residual, double target) override {
    return solve_from(size_(residual), x, residual, target);
  }

  Convergence solve_from(double size, Vector<double>& x, Vector<double>& residual,
                         double target) override {
    Convergence state{.residual = size};
    while (state.residual > target && state.iterations < limit) {
      const double before = state.residual;
      const Convergence pass = descend(residual, before, std::max(target, deepest_pass * before));
      state.iterations += pass.iterations;
      if (target >= deepest_pass * before && pass.iterations <= most_unchecked_iterations) {
        add_correction(x);
        return {state.iterations, pass.residual};
      }
      if (step_.size() == 0) step_ = Vector<double>(device_, layout_);
      step_.zero();
      add_correction(step_);
      algebra_.combine(x, {1.0 * x, 1.0 * step_});
      add_product_(residual, -1, step_);
      state.residual = size_(residual);
    }
    return state;
  }

 private:
  using Pass = Kernel<kernel::CgArguments>;

  Convergence descend(const Vector<double>& residual, double norm, double target) {
    first_residual_ = &residual;
    scale_ = norm;
    reduce(energies_[0], start_);
    for (int iteration = 1;; ++iteration) {
      add_product_single_(product_, 1, direction_);
      reduce(curvatures_, curvature_);
      const Totals& before = energies_[(iteration - 1) % 2];
      Totals& after = energies_[iteration % 2];
      const auto find_alpha = [&] {
        if (iteration == 1) energy_ = total(over_ranks(before));
        alpha_ = energy_ / total(over_ranks(curvatures_));
      };
      if (keeps_sums_on_device(algebra_.engine())) {
        reduce(after, descend_, before.on_device());
        find_alpha();
      } else {
        find_alpha();
        reduce(after, descend_);
      }
      const std::vector<double> sums = over_ranks(after);
      double square = 0;
      for (std::size_t i = 1; i < sums.size(); i += 2)
        square = kernel::Maxima<1>::combine(square, sums[i]);
      norm = scale_ * std::sqrt(square);
      if (!(norm > target) || iteration == limit) return {iteration, norm};

      beta_ = total(sums) / energy_;
      energy_ = total(sums);
      for (int c = 0; c < layout_.components; ++c) turn_.launch(layout_.nodes, arguments(c));
    }
  }

  void add_correction(Vector<double>& x) {
    for (int c = 0; c < layout_.components; ++c) {
      finish_.launch(layout_.nodes, arguments(c, x.component(c)));
    }
  }

  // Runs a pass over all nodes, and sums the owned ones.
  void reduce(Totals& sums, const Pass& pass, const double* energies = nullptr) {
    for (int c = 0; c < layout_.components; ++c) {
      kernel::CgArguments own = arguments(c);
      own.energies = energies;
      sums.reduce(2 * c, pass, layout_.owned, own);
      if (layout_.owned < layout_.nodes) pass.launch(layout_.owned, layout_.nodes, own);
    }
  }

  [[nodiscard]] std::vector<double> over_ranks(const Totals& totals) const {
    std::vector<double> sums = totals.on_host();
    algebra_.engine().ranks.reduce(sums, Combine::sum);
    return sums;
  }

  static double total(const std::vector<double>& sums) {
    double sum = 0;
    for (std::size_t i = 0; i < sums.size(); i += 2) sum += sums[i];
    return sum;
  }

  kernel::CgArguments arguments(int c, double* solution = nullptr) {
    return {.correction = correction_.component(c),
            .residual = residual_.component(c),
            .direction = direction_.component(c),
            .product = product_.component(c),
            .inverse_diagonal = inverse_diagonal_.data(),
            .weights = weights_ != nullptr ? weights_->data() : nullptr,
            .solution = solution,
            .first_residual = first_residual_->component(c),
            .scale = scale_,
            .alpha = static_cast<float>(alpha_),
            .beta = static_cast<float>(beta_),
            .curvatures = curvatures_.on_device(),
            .components = layout_.components};
  }

  [[nodiscard]] Pass pass(const char* name) const {
    return {device_, {"linear/diagonal_cg.kernel.hpp", name}};
  }

  const Algebra& algebra_;
  Device& device_;
  Layout layout_;
  AddProduct<double> add_product_;
  AddProduct<float> add_product_single_;
  const Vector<float>& inverse_diagonal_;
  const Vector<float>* weights_;
  Size size_;
  Pass start_ = pass("CgStart");
  Pass curvature_ = pass("CgCurvature");
  Pass descend_ = pass(weights_ != nullptr ? "CgDescend<true>" : "CgDescend<false>");
  Pass turn_ = pass("CgTurn");
  Pass finish_ = pass("CgFinish");
  Vector<float> correction_{device_, layout_};
  Vector<float> residual_{device_, layout_};
  Vector<float> direction_{device_, layout_};
  Vector<float> product_{device_, layout_};
  Vector<double> step_;
  // Two places for each component. Iterations take turns at the energies.
  std::array<Totals, 2> energies_{Totals(algebra_.engine(), 2 * layout_.components),
                                  Totals(algebra_.engine(), 2 * layout_.components)};
  Totals curvatures_{algebra_.engine(), 2 * layout_.components};
  const Vector<double>* first_residual_ = nullptr;
  double scale_ = 1;
  double energy_ = 0;
  double alpha_ = 0;
  double beta_ = 0;
};

}  // namespace

std::unique_ptr<KrylovSolver> make_diagonal_cg(const Algebra& algebra, Layout layout,
                                               AddProduct<double> add_product,
                                               AddProduct<float> add_product_single,
                                               const Vector<float>& inverse_diagonal,
                                               const Vector<float>* weights, Size size) {
  if (!size) size = [&algebra](const Vector<double>& residual) { return algebra.norm(residual); };
  return std::make_unique<DiagonalCg>(algebra, layout, std::move(add_product),
                                      std::move(add_product_single), inverse_diagonal, weights,
                                      std::move(size));
}

}  // namespace weft
