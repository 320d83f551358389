// Gives the host the values of some expressions on a block, a box at a time.
#pragma once

#include <span>

#include "grids/blocks/grid.hpp"

namespace weft::grids {

class Readout {
 public:
  virtual ~Readout() = default;
  // Collective. Call it whenever the fields have changed.
  virtual void update(double time) = 0;
  // Of one of the expressions, in a box of the block, with x varying fastest.
  virtual void download(int expression, const Box& box, std::span<double> values) = 0;
};

}  // namespace weft::grids
