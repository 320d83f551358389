#include "linear/projection.hpp"

#include <Eigen/Cholesky>

namespace weft {

Projection::Projection(const Algebra& algebra, int capacity, AddProduct<double> add_product)
    : algebra_(algebra), capacity_(capacity), add_product_(std::move(add_product)) {}

Later<std::vector<double>> Projection::overlaps(const Vector<double>& vector) const {
  std::vector<const Vector<double>*> vectors;
  vectors.reserve(solutions_.size());
  for (const auto& solution : solutions_) vectors.push_back(&solution);
  return algebra_.dots_later(vector, vectors);
}

void Projection::fetch_last_products() const {
  if (last_products_) products_.back() = std::exchange(last_products_, nullptr)();
}

void Projection::guess(Vector<double>& x, Vector<double>& right_side,
                       const Later<std::vector<double>>& overlaps) const {
  const int count = static_cast<int>(solutions_.size());
  if (count == 0) {
    x.zero();
    return;
  }
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(count, count);
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j <= i; ++j) gram(i, j) = products()[i][j];
    gram(i, i) *= 1 + 1e-13;  // Keeps rounding from choosing among dependent solutions.
  }
  const std::vector<double> dots = overlaps();
  const Eigen::VectorXd factors = gram.ldlt().solve(Eigen::VectorXd::Map(dots.data(), count));

  std::vector<Term> terms;
  terms.reserve(count);
  for (int i = 0; i < count; ++i) terms.push_back(factors[i] * solutions_[i]);
  algebra_.combine(x, terms);
  add_product_(right_side, -1, x);
}

Vector<double> Projection::drop_oldest() {
  Vector<double> oldest = std::move(solutions_.front());
  solutions_.pop_front();
  products_.pop_front();
  for (auto& row : products_) row.erase(row.begin());
  return oldest;
}

void Projection::restore(Vector<double> solution, std::span<const double> products) {
  fetch_last_products();
  solutions_.push_back(std::move(solution));
  products_.emplace_back(products.end() - std::ssize(solutions_), products.end());
  if (solutions_.size() > capacity_) drop_oldest();
}

void Projection::remember(const Vector<double>& x, Vector<double>& scratch) {
  if (capacity_ == 0) return;
  fetch_last_products();
  solutions_.push_back(solutions_.size() < capacity_
                           ? Vector<double>(*algebra_.engine().device, x.layout())
                           : drop_oldest());
  solutions_.back().copy_from(x);
  scratch.zero();
  add_product_(scratch, 1, x);
  products_.emplace_back();
  last_products_ = overlaps(scratch);
  if (!keeps_sums_on_device(algebra_.engine())) fetch_last_products();
}

}  // namespace weft
