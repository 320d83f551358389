// The parts of a cube's Fourier transform that need no other rank, and the engines that do them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "grids/cube/cube.hpp"

namespace weft::grids {

// All addresses are the device's, and the arrays of modes have the size of a CubeModes.
class Transforms {
 public:
  virtual ~Transforms() = default;

  // Along x and, in a slab, along y. `planes` has the field's own rows, in their order, each with
  // every x. The second spoils it.
  virtual void forward_planes(const void* field, void* planes) = 0;
  virtual void backward_planes(void* planes, void* field) = 0;
  // Along the slowest axis of N × the rod's planes rows of modes: z, or before that a rod's y.
  virtual void forward_columns(void* modes) = 0;
  virtual void backward_columns(void* modes) = 0;
};

struct TransformEngine {
  std::string name;
  // For a rank that holds some of the cube. It does not communicate.
  std::function<std::unique_ptr<Transforms>(const Cube&)> make;
};

// weft's kernels, for any device.
TransformEngine own_engine();

// Collective. The tuner's choice among those that apply, or null on a rank that holds nothing.
std::unique_ptr<Transforms> choose_transforms(const Cube& cube);

}  // namespace weft::grids
