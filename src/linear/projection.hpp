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
  void guess(Vector<double>& x, Vector<double>& right_side) const;
  void forget() {
    solutions_.clear();
    products_.clear();
  }
  // Overwrites `scratch`.
  void remember(const Vector<double>& x, Vector<double>& scratch);

  // Its whole state, oldest first: each solution, and its products with those before it and itself.
  [[nodiscard]] const std::deque<Vector<double>>& solutions() const { return solutions_; }
  [[nodiscard]] const std::deque<std::vector<double>>& products() const { return products_; }
  // Takes back one entry of such a state, in order.
  void restore(Vector<double> solution, std::span<const double> products);

 private:
  Vector<double> drop_oldest();
  [[nodiscard]] std::vector<double> dots_with_solutions(const Vector<double>& vector) const;

  const Algebra& algebra_;
  std::size_t capacity_;
  AddProduct<double> add_product_;
  std::deque<Vector<double>> solutions_;
  std::deque<std::vector<double>> products_;  // Row i holds xᵢ·A xⱼ for j up to i.
};

}  // namespace weft
