// Diffusion under a full tensor that changes abruptly, where central differences would step over a
// film.
//
// Near such a change each cell conducts along its axis as it does under a scalar coefficient. The
// tensor's other entries act on slopes that are weighted by the cells' conductances, and shrink
// with the diagonal. The energy is then a sum over the points of terms that are not negative, for
// any anisotropy. Above accuracy 2, points with no abrupt change in reach keep the central form.
#pragma once

#include "grids/stencils/medium.hpp"

namespace weft::grids {

class Strata {
 public:
  using Tensor = std::array<std::array<Scalar, 3>, 3>;

  // The tensor acts on the gradient of f.
  Strata(const Grid& grid, Scalar f, Tensor tensor, std::array<Conductivity, 3> diagonal);

  [[nodiscard]] const Scalar& field() const { return f_; }
  struct Taken {
    Scalar derivative;  // Of what passes through the cells, with nothing through the faces.
    Scalar central;     // The flux elsewhere.
  };
  // Takes the tensor's terms out of a flux that is linear in the slopes of f.
  Taken take(int axis, Scalar& flux) const;
  // 1 where the cells take over, and 0 elsewhere.
  [[nodiscard]] const Scalar& is_abrupt() const { return is_abrupt_; }

 private:
  std::array<Scalar, 3> terms_by_column(int axis, Scalar& flux) const;

  const Grid& grid_;
  Scalar f_;
  Tensor tensor_;
  std::array<Conductivity, 3> diagonal_;
  Scalar is_abrupt_;
};

}  // namespace weft::grids
