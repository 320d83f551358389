// Guesses a solution from earlier ones of the same system (after Fischer 1998).
#pragma once

#include <deque>

#include "linear/krylov.hpp"

namespace weft {

// It keeps the last few solutions as they are, with their inner products under A, so the oldest can
// leave without a restart or a rotation of the others. The caller should solve for increments:
// whole solutions are too nearly parallel.
class Projection {
 public:
  Projection(const Algebra& algebra, int capacity, AddProduct<double> add_product);

  // Before it has remembered any.
  void keep_up_to(int capacity) { capacity_ = capacity; }

  // Sets x to the best combination of the earlier solutions, and takes A x from the right side.
  void guess(Vector<double>& x, Vector<double>& right_side) const {
    guess(x, right_side, overlaps(right_side));
  }
  // The same in two steps, so that other reductions can share its wait.
  [[nodiscard]] Later<std::vector<double>> overlaps(const Vector<double>& vector) const;
  void guess(Vector<double>& x, Vector<double>& right_side,
             const Later<std::vector<double>>& overlaps) const;
  void forget() {
    last_products_ = nullptr;
    solutions_.clear();
    products_.clear();
  }
  // Overwrites `scratch`.
  void remember(const Vector<double>& x, Vector<double>& scratch);

  // Its whole state, oldest first: each solution, and its products with those before it and itself.
  [[nodiscard]] const std::deque<Vector<double>>& solutions() const { return solutions_; }
  [[nodiscard]] const std::deque<std::vector<double>>& products() const {
    fetch_last_products();
    return products_;
  }
  // Takes back one entry of such a state, in order.
  void restore(Vector<double> solution, std::span<const double> products);

 private:
  Vector<double> drop_oldest();
  void fetch_last_products() const;

  const Algebra& algebra_;
  std::size_t capacity_;
  AddProduct<double> add_product_;
  std::deque<Vector<double>> solutions_;
  // Row i holds xᵢ·A xⱼ for j up to i. The last is fetched when it is first needed.
  mutable std::deque<std::vector<double>> products_;
  mutable Later<std::vector<double>> last_products_;
};

}  // namespace weft
