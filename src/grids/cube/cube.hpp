// A periodic unit cube of cells, cut along z into a slab for each rank, and the fields on it.
#pragma once

#include <complex>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "exchange/route.hpp"
#include "grids/blocks/grid.hpp"
#include "grids/cube/cube.kernel.hpp"
#include "runtime/engine.hpp"
#include "runtime/kernel.hpp"
#include "runtime/reals.hpp"

namespace weft::grids {

class Cube;
class CubeGhosts;

// A value for each cell of this rank's slab, with ghosts. It starts as zeros.
class CubeField {
 public:
  explicit CubeField(const Cube& cube);

  // For a kernel: see kernel::Lattice.
  [[nodiscard]] void* data() { return values_.data(origin_); }
  [[nodiscard]] const void* data() const { return values_.data(origin_); }

  // With the ghosts.
  void zero() { values_.zero(); }

  // Whole planes of this rank, in the cube's own indices, with x varying fastest.
  void download(const Box& planes, std::span<double> values) const;
  void upload(const Box& planes, std::span<const double> values);

 private:
  int side_ = 0;
  int first_ = 0;
  Index origin_ = 0;
  Reals values_;
};

// This rank's Fourier modes of a real field. They start as zeros.
class CubeModes {
 public:
  explicit CubeModes(const Cube& cube);

  // For a kernel, an array of kernel::Complex: see kernel::ModeRow.
  [[nodiscard]] void* data() { return values_.data(); }
  [[nodiscard]] const void* data() const { return values_.data(); }

  // The slab's rows at one z, each of side / 2 + 1 modes.
  void download(int z, std::span<std::complex<double>> modes) const;
  void upload(int z, std::span<const std::complex<double>> modes);

 private:
  int side_ = 0;
  int rows_ = 0;
  Reals values_;
};

// With more ranks than planes, the last ones hold nothing.
class Cube {
 public:
  // Collective. The engine must outlive it.
  Cube(Engine& engine, int side, Precision precision);
  Cube(const Cube&) = delete;
  Cube& operator=(const Cube&) = delete;
  ~Cube();

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] Device& device() const { return *engine_.device; }
  [[nodiscard]] const Communicator& ranks() const { return engine_.ranks; }
  [[nodiscard]] int side() const { return side_; }
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] std::int64_t cells() const { return std::int64_t{side_} * side_ * side_; }
  [[nodiscard]] Grid grid() const;

  // Which rank holds which planes.
  [[nodiscard]] Blocks planes() const { return {side_, ranks().size()}; }
  [[nodiscard]] kernel::Slab slab() const { return slab_; }
  // Of a field on this rank, and also of its modes.
  [[nodiscard]] Index rows() const { return Index{side_} * slab_.count; }
  // Boxes of whole planes that cover the slab, each small enough to pass through the host.
  [[nodiscard]] std::vector<Box> boxes() const;

  // The kernel `name<Real, N, further>` of that file.
  template <class Arguments>
  [[nodiscard]] Kernel<Arguments> kernel(const std::string& file, const std::string& name,
                                         const std::string& further = "") const {
    return {device(), source(file, name, further)};
  }

  // These two are collective. The first copies values into their ghosts. The second adds the first
  // layer of ghosts on each upper side to the values that they stand for, as a deposit needs.
  void fill_ghosts(const std::vector<CubeField*>& fields);
  void fold_ghosts(const std::vector<CubeField*>& fields);

 private:
  [[nodiscard]] KernelSource source(const std::string& file, const std::string& name,
                                    const std::string& further) const;

  Engine& engine_;
  int side_;
  Precision precision_;
  kernel::Slab slab_;
  std::unique_ptr<CubeGhosts> ghosts_;
};

// The addresses of an array of fields or of modes.
template <class Range>
auto each_of(Range& range) {
  std::vector<decltype(&*range.begin())> addresses;
  addresses.reserve(range.size());
  for (auto& item : range) addresses.push_back(&item);
  return addresses;
}

}  // namespace weft::grids
