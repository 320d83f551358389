#include "expression/eigenvalues.hpp"

#include <numbers>

namespace weft::expression {

// In 3D, the trigonometric solution of the cubic (Smith 1961).
std::vector<Scalar> eigenvalues_of(const std::vector<Scalar>& matrix) {
  using enum Operation;
  if (matrix.size() == 1) return matrix;
  const int n = matrix.size() == 4 ? 2 : 3;
  Scalar mean = 0;
  for (int i = 0; i < n; ++i) mean = mean + matrix[i * n + i] / n;
  const auto b = [&](int i, int j) {
    return i == j ? matrix[i * n + i] - mean : (matrix[i * n + j] + matrix[j * n + i]) / 2;
  };
  Scalar square = 0;
  for (int k = 0; k < n * n; ++k) square = square + b(k / n, k % n) * b(k / n, k % n);

  const Scalar spread = combine(sqrt, {square / (n * (n - 1))});
  if (n == 2) return {mean + spread, mean - spread};

  Scalar determinant = 0;
  for (int j = 0; j < 3; ++j) {
    const int k = (j + 1) % 3;
    const int l = (j + 2) % 3;
    determinant = determinant + b(0, j) * (b(1, k) * b(2, l) - b(1, l) * b(2, k));
  }
  const Scalar cube = 2 * spread * spread * spread;
  const Scalar cosine = combine(select, {cube, determinant / cube, 0});
  const Scalar angle = combine(acos, {combine(max, {-1, combine(min, {cosine, 1})})}) / 3;
  const Scalar highest = 2 * spread * combine(cos, {angle});
  const Scalar lowest = 2 * spread * combine(cos, {angle + 2 * std::numbers::pi / 3});
  return {mean + highest, mean - highest - lowest, mean + lowest};
}

}  // namespace weft::expression
