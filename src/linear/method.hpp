// What the Krylov methods have in common.
#pragma once

#include "linear/krylov.hpp"

namespace weft {

template <class Real>
class Method : public Krylov<Real> {
 public:
  Method(const VectorAlgebra<Real>& vector_algebra, LinearSystem<Real> linear_system)
      : algebra(vector_algebra), system(std::move(linear_system)) {}

 protected:
  [[nodiscard]] Vector<Real> new_vector() const {
    return {*algebra.engine().device, system.layout};
  }
  void multiply(Vector<Real>& product, const Vector<Real>& x) const {
    product.zero();
    system.add_product(product, 1, x);
  }
  void add(Vector<Real>& sum, double factor, const Vector<Real>& x) const {
    algebra.combine(sum, {1.0 * sum, factor * x});
  }

  const VectorAlgebra<Real>& algebra;
  LinearSystem<Real> system;
};

}  // namespace weft
