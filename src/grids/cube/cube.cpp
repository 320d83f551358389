#include "grids/cube/cube.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grids/cube/cube_ghosts.hpp"

namespace weft::grids {
namespace {

using kernel::cube_ghosts;
using kernel::cube_pitch;
using kernel::cube_plane;
using kernel::mode_pitch;

constexpr Index most_values_in_a_box = 1 << 18;
// Before a field's first ghost, so that the first value of each row starts a SIMD pack.
constexpr Index lead = 4 - cube_ghosts;
constexpr Index tail = 32;  // A kernel may load two packs from any value on.

template <class T>
void copy_rows(const T* from, Index from_pitch, T* to, Index to_pitch, int rows, int length) {
  for (int row = 0; row < rows; ++row)
    std::copy_n(from + row * from_pitch, length, to + row * to_pitch);
}

std::span<double> parts_of(std::vector<std::complex<double>>& numbers) {
  return {reinterpret_cast<double*>(numbers.data()), 2 * numbers.size()};
}

kernel::Slab slab_of(int side, const Communicator& ranks) {
  const Blocks planes{side, ranks.size()};
  const auto first = static_cast<int>(planes.first(ranks.rank()));
  return {first, static_cast<int>(planes.first(ranks.rank() + 1)) - first};
}

}  // namespace

CubeField::CubeField(const Cube& cube)
    : side_(cube.side()),
      first_(cube.slab().first),
      origin_(lead + cube_ghosts * (cube_plane(side_) + cube_pitch(side_) + 1)),
      values_(cube.device(), cube.precision(),
              lead + cube_plane(side_) * (cube.slab().count + 2 * cube_ghosts) + tail) {}

void CubeField::download(const Box& planes, std::span<double> values) const {
  std::vector<double> padded(cube_pitch(side_) * side_);
  for (Index k = 0; k < planes.size(2); ++k) {
    values_.download(padded, origin_ + (planes.low[2] + k - first_) * cube_plane(side_));
    copy_rows(padded.data(), cube_pitch(side_), &values[k * side_ * side_], side_, side_, side_);
  }
}

void CubeField::upload(const Box& planes, std::span<const double> values) {
  std::vector<double> padded(cube_pitch(side_) * side_);
  for (Index k = 0; k < planes.size(2); ++k) {
    copy_rows(&values[k * side_ * side_], side_, padded.data(), cube_pitch(side_), side_, side_);
    values_.upload(padded, origin_ + (planes.low[2] + k - first_) * cube_plane(side_));
  }
}

CubeModes::CubeModes(const Cube& cube)
    : side_(cube.side()),
      rows_(cube.slab().count),
      values_(cube.device(), cube.precision(), 2 * mode_pitch(side_) * cube.rows()) {}

void CubeModes::download(int z, std::span<std::complex<double>> modes) const {
  const int length = side_ / 2 + 1;
  std::vector<std::complex<double>> padded(mode_pitch(side_) * rows_);
  values_.download(parts_of(padded), 2 * std::ssize(padded) * z);
  copy_rows(padded.data(), mode_pitch(side_), modes.data(), length, rows_, length);
}

void CubeModes::upload(int z, std::span<const std::complex<double>> modes) {
  const int length = side_ / 2 + 1;
  std::vector<std::complex<double>> padded(mode_pitch(side_) * rows_);
  copy_rows(modes.data(), length, padded.data(), mode_pitch(side_), rows_, length);
  values_.upload(parts_of(padded), 2 * std::ssize(padded) * z);
}

Cube::Cube(Engine& engine, int side, Precision precision)
    : engine_(engine),
      side_(side),
      precision_(precision),
      slab_(slab_of(side, engine.ranks)),
      ghosts_(std::make_unique<CubeGhosts>(*this)) {}

Cube::~Cube() = default;

Grid Cube::grid() const {
  const Axis axis{.spacing = 1.0 / side_, .points = side_, .periodic = true};
  return {.dimension = 3, .axes = {axis, axis, axis}};
}

std::vector<Box> Cube::boxes() const {
  const int thickness = static_cast<int>(std::max<Index>(1, most_values_in_a_box / side_ / side_));
  const int end = slab_.first + slab_.count;
  std::vector<Box> boxes;
  for (int z = slab_.first; z < end; z += thickness)
    boxes.push_back({{0, 0, z}, {side_, side_, std::min(z + thickness, end)}});
  return boxes;
}

void Cube::fill_ghosts(const std::vector<CubeField*>& fields) {
  const auto timed = engine_.timers.scope("ghosts");
  ghosts_->fill(fields);
}

void Cube::fold_ghosts(const std::vector<CubeField*>& fields) {
  const auto timed = engine_.timers.scope("ghosts");
  ghosts_->fold(fields);
}

KernelSource Cube::source(const std::string& file, const std::string& name,
                          const std::string& further) const {
  return {file, fmt::format("{}<{}, {}{}{}>", name, name_of_type(precision_), side_,
                            further.empty() ? "" : ", ", further)};
}

}  // namespace weft::grids
