// Values on a grid, as they pass to and from files: a box at a time, so that no copy is held.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "grids/blocks/grid.hpp"

namespace weft {

// Gives or takes the values in a box, with x varying fastest. Boxes are in the grid's own indices.
using BoxValues = std::function<void(const grids::Box& box, std::span<double> values)>;

// Of a component of a vector or tensor in 2D.
inline std::size_t place_in_3d(std::size_t component) { return component / 2 * 3 + component % 2; }

struct GridField {
  std::string name;
  // One for a scalar, one per axis for a vector, row by row for a tensor.
  std::vector<BoxValues> components;

  // ParaView takes only vectors and tensors of three dimensions, so those of two are filled with
  // zeros.
  [[nodiscard]] std::size_t width() const {
    if (components.size() == 4) return 9;
    return components.size() == 2 ? 3 : components.size();
  }
  // Point by point, each with `width` values.
  [[nodiscard]] std::vector<double> interleaved(const grids::Box& box) const {
    std::vector<double> values(box.count());
    std::vector<double> all(values.size() * width());
    for (std::size_t c = 0; c < components.size(); ++c) {
      components[c](box, values);
      const std::size_t place = components.size() == 4 ? place_in_3d(c) : c;
      for (std::size_t i = 0; i < values.size(); ++i) all[i * width() + place] = values[i];
    }
    return all;
  }
};

struct GridSnapshot {
  grids::Grid grid;
  double time = 0;
  std::vector<grids::Box> boxes;  // This rank's. Those of all ranks hold each point once.
  std::vector<GridField> fields;
};

}  // namespace weft
