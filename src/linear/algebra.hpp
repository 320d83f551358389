// The arithmetic of distributed vectors.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "linear/algebra.kernel.hpp"
#include "linear/vector.hpp"
#include "runtime/engine.hpp"
#include "runtime/totals.hpp"

namespace weft {

template <class Real>
struct Scaled {
  double factor;
  const Vector<Real>* vector;
};

using Term = Scaled<double>;

template <class Real>
Scaled<Real> operator*(double factor, const Vector<Real>& vector) {
  return {factor, &vector};
}

// The result of a reduction that is under way. Its first call is collective. A GPU goes on working
// until one is called, and all that were started by then cost a single wait.
template <class Result>
using Later = std::function<Result()>;

// Within one precision, float or double. Members that return a number are collective.
template <class Real>
class VectorAlgebra {
 public:
  using Vectors = std::vector<const Vector<Real>*>;

  explicit VectorAlgebra(Engine& engine);

  // In one pass for up to eight terms. Of more, only one of the first eight may be `result` itself.
  void combine(Vector<Real>& result, const std::vector<Scaled<Real>>& terms) const;
  void add_constant(Vector<Real>& vector, double constant) const;
  // Multiplies each component by the same weights.
  void weigh(Vector<Real>& result, const Vector<Real>& weights, const Vector<Real>& vector) const;

  [[nodiscard]] std::vector<double> dots(const Vector<Real>& common, const Vectors& vectors) const;
  // This rank's shares of those.
  [[nodiscard]] std::vector<double> own_dots(const Vector<Real>& common,
                                             const Vectors& vectors) const;
  [[nodiscard]] double dot(const Vector<Real>& a, const Vector<Real>& b) const;
  // The largest of the components' Euclidean norms.
  [[nodiscard]] double norm(const Vector<Real>& vector) const;
  [[nodiscard]] Later<std::vector<double>> dots_later(const Vector<Real>& common,
                                                      const Vectors& vectors) const;
  [[nodiscard]] Later<double> norm_later(const Vector<Real>& vector) const;

  [[nodiscard]] Engine& engine() const { return engine_; }

 protected:
  // By vector for each of the components in turn, with room for eight at a time.
  [[nodiscard]] std::shared_ptr<Totals> start_dots(const Vector<Real>& common,
                                                   const Vectors& vectors) const;

 private:
  Engine& engine_;
  // For 1, 2, 4 and 8 terms. Spare terms repeat a vector, which costs no memory traffic.
  std::array<Kernel<kernel::CombinationArguments<Real>>, 4> combination_;
  std::array<Kernel<kernel::DotArguments<Real>>, 4> dots_;
  Kernel<kernel::Product<Real>> product_;
};

// Whether kernels should read reductions' results where they lie, which spares the host a wait.
inline bool keeps_sums_on_device(const Engine& engine) {
  return engine.ranks.size() == 1 && engine.device->features().is_gpu();
}

// In double precision, with the ways to and from single.
class Algebra : public VectorAlgebra<double> {
 public:
  explicit Algebra(Engine& engine);

  void convert(Vector<float>& result, double factor, const Vector<double>& vector) const;
  void convert(Vector<double>& result, double factor, const Vector<float>& vector) const;
  // Weighs `vector` in place, and then sets result = factor × that + the terms, in the same pass.
  void weigh_and_combine(Vector<double>& result, double factor, const Vector<double>& weights,
                         Vector<double>& vector, std::vector<Term> terms) const;
  // Collective. Not a number if any entry is.
  [[nodiscard]] double largest_magnitude(const Vector<double>& vector) const;
  [[nodiscard]] Later<double> largest_magnitude_later(const Vector<double>& vector) const;
  // Collective. vector -= (weights · vector / total) along, for a single component.
  void take_out(Vector<double>& vector, const Vector<double>& along, const Vector<double>& weights,
                double total) const;

 private:
  Kernel<kernel::Convert<float, double>> narrow_;
  Kernel<kernel::Convert<double, float>> widen_;
  Kernel<kernel::LargestMagnitude> largest_;
  Kernel<kernel::TakeOut> take_out_;
  std::array<Kernel<kernel::WeighedArguments>, 2> weighed_;  // For few terms, and for more.
};

}  // namespace weft
