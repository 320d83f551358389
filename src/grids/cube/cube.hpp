// A periodic unit cube of cells, cut along y and z into a rod for each rank, and the fields on it.
#pragma once

#include <complex>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "grids/blocks/grid.hpp"
#include "grids/cube/rods.hpp"
#include "runtime/engine.hpp"
#include "runtime/kernel.hpp"
#include "runtime/reals.hpp"

namespace weft::grids {

class Cube;
class CubeGhosts;

// A value for each cell of this rank's rod, with ghosts. It starts as zeros.
class CubeField {
 public:
  explicit CubeField(const Cube& cube);

  // For a kernel: see kernel::Lattice.
  [[nodiscard]] void* data() { return values_.data(origin_); }
  [[nodiscard]] const void* data() const { return values_.data(origin_); }

  // With the ghosts.
  void zero() { values_.zero(); }

  // Whole rows of this rank, in the cube's own indices, with x varying fastest.
  void download(const Box& rows, std::span<double> values) const;
  void upload(const Box& rows, std::span<const double> values);

 private:
  [[nodiscard]] Index place_of(int y, int z) const;

  int side_ = 0;
  kernel::Rod rod_{};
  Index plane_ = 0;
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

  void zero() { values_.zero(); }

  // This rank's at one z, with x varying fastest.
  void download(int z, std::span<std::complex<double>> modes) const;
  void upload(int z, std::span<const std::complex<double>> modes);

 private:
  kernel::ModeRod rod_{};
  Index pitch_ = 0;
  Reals values_;
};

class Cube {
 public:
  // Collective. The engine must outlive it. The last is as for `choose_rods`.
  Cube(Engine& engine, int side, Precision precision, int ranks_along_y = 0);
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

  [[nodiscard]] const Rods& rods() const { return rods_; }
  [[nodiscard]] bool has_slabs() const { return rods_.along_y == 1; }
  // These are this rank's, and may be empty.
  [[nodiscard]] kernel::Rod rod() const { return rod_; }
  [[nodiscard]] kernel::ModeRod mode_rod() const { return rods_.modes_of(ranks().rank()); }
  [[nodiscard]] Index rows() const { return Index{rod_.y.count} * rod_.z.count; }
  [[nodiscard]] Index mode_rows() const { return Index{side_} * mode_rod().y.count; }
  [[nodiscard]] Box box() const;
  // Some of its planes at a time, so that each box is small enough to pass through the host.
  [[nodiscard]] std::vector<Box> boxes() const;

  // The kernel `name<Real, N, Across, further>` of that file.
  template <class Arguments>
  [[nodiscard]] Kernel<Arguments> kernel(const std::string& file, const std::string& name,
                                         const std::string& further = "") const {
    const std::string across = std::to_string(rods_.along_y);
    return {device(), source(file, name, further.empty() ? across : across + ", " + further)};
  }
  // The kernel `name<Real, N, further>`, which is compiled once for all grids of ranks.
  template <class Arguments>
  [[nodiscard]] Kernel<Arguments> kernel_for_any_rod(const std::string& file,
                                                     const std::string& name,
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
  Rods rods_;
  kernel::Rod rod_;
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
