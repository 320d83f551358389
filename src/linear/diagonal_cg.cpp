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
    Convergence state{.residual = size_(residual)};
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
    double energy = total(reduce<1>(start_), 1);
    for (int iteration = 1;; ++iteration) {
      add_product_single_(product_, 1, direction_);
      alpha_ = energy / total(reduce<1>(curvature_), 1);
      const auto sums = reduce<2>(descend_);
      double square = 0;
      for (std::size_t i = 1; i < sums.size(); i += 2)
        square = kernel::Maxima<1>::combine(square, sums[i]);
      norm = scale_ * std::sqrt(square);
      if (!(norm > target) || iteration == limit) return {iteration, norm};

      const double next_energy = total(sums, 2);
      beta_ = next_energy / std::exchange(energy, next_energy);
      for (int c = 0; c < layout_.components; ++c) turn_.launch(layout_.nodes, arguments(c));
    }
  }

  void add_correction(Vector<double>& x) {
    for (int c = 0; c < layout_.components; ++c) {
      finish_.launch(layout_.nodes, arguments(c, x.component(c)));
    }
  }

  // Runs a pass over all nodes, and gives each component's sums over the owned ones of all ranks.
  template <int Count>
  std::vector<double> reduce(const Pass& pass) {
    std::vector<double> sums;
    for (int c = 0; c < layout_.components; ++c) {
      const auto owned = pass.reduce<Count>(layout_.owned, arguments(c));
      sums.insert(sums.end(), owned.begin(), owned.end());
      if (layout_.owned < layout_.nodes) pass.launch(layout_.owned, layout_.nodes, arguments(c));
    }
    algebra_.engine().ranks.reduce(sums, Combine::sum);
    return sums;
  }

  static double total(const std::vector<double>& sums, std::size_t stride) {
    double sum = 0;
    for (std::size_t i = 0; i < sums.size(); i += stride) sum += sums[i];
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
            .beta = static_cast<float>(beta_)};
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
  const Vector<double>* first_residual_ = nullptr;
  double scale_ = 1;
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
