#include "grids/cube/cube.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grids/cube/cube_ghosts.hpp"

namespace weft::grids {
namespace {

using kernel::cube_ghosts;
using kernel::cube_pitch;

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

}  // namespace

CubeField::CubeField(const Cube& cube)
    : side_(cube.side()),
      rod_(cube.rod()),
      plane_(cube.rods().plane()),
      origin_(lead + cube_ghosts * (plane_ + cube_pitch(side_) + 1)),
      values_(cube.device(), cube.precision(),
              lead + plane_ * (rod_.z.count + 2 * cube_ghosts) + tail) {}

Index CubeField::place_of(int y, int z) const {
  return origin_ + (y - rod_.y.first) * cube_pitch(side_) + (z - rod_.z.first) * plane_;
}

void CubeField::download(const Box& rows, std::span<double> values) const {
  const int count = rows.size(1);
  std::vector<double> padded(cube_pitch(side_) * count);
  for (int k = 0; k < rows.size(2); ++k) {
    values_.download(padded, place_of(rows.low[1], rows.low[2] + k));
    copy_rows(padded.data(), cube_pitch(side_), &values[Index{k} * count * side_], side_, count,
              side_);
  }
}

void CubeField::upload(const Box& rows, std::span<const double> values) {
  const int count = rows.size(1);
  std::vector<double> padded(cube_pitch(side_) * count);
  for (int k = 0; k < rows.size(2); ++k) {
    copy_rows(&values[Index{k} * count * side_], side_, padded.data(), cube_pitch(side_), count,
              side_);
    values_.upload(padded, place_of(rows.low[1], rows.low[2] + k));
  }
}

CubeModes::CubeModes(const Cube& cube)
    : rod_(cube.mode_rod()),
      pitch_(cube.rods().mode_pitch()),
      values_(cube.device(), cube.precision(),
              2 * cube.rods().room_for_modes(cube.ranks().rank())) {}

void CubeModes::download(int z, std::span<std::complex<double>> modes) const {
  std::vector<std::complex<double>> padded(pitch_ * rod_.y.count);
  values_.download(parts_of(padded), 2 * std::ssize(padded) * z);
  copy_rows(padded.data(), pitch_, modes.data(), rod_.x.count, rod_.y.count, rod_.x.count);
}

void CubeModes::upload(int z, std::span<const std::complex<double>> modes) {
  std::vector<std::complex<double>> padded(pitch_ * rod_.y.count);
  copy_rows(modes.data(), rod_.x.count, padded.data(), pitch_, rod_.y.count, rod_.x.count);
  values_.upload(parts_of(padded), 2 * std::ssize(padded) * z);
}

Cube::Cube(Engine& engine, int side, Precision precision, int ranks_along_y)
    : engine_(engine),
      side_(side),
      precision_(precision),
      rods_(choose_rods(side, engine.ranks.size(), ranks_along_y)),
      rod_(rods_.rod_of(engine.ranks.rank())),
      ghosts_(std::make_unique<CubeGhosts>(*this)) {}

Cube::~Cube() = default;

Grid Cube::grid() const {
  const Axis axis{.spacing = 1.0 / side_, .points = side_, .periodic = true};
  return {.dimension = 3, .axes = {axis, axis, axis}};
}

Box Cube::box() const {
  return {{0, rod_.y.first, rod_.z.first}, {side_, rod_.y.end(), rod_.z.end()}};
}

std::vector<Box> Cube::boxes() const {
  const auto thickness =
      static_cast<int>(std::max<Index>(1, most_values_in_a_box / side_ / rods_.rod_of(0).y.count));
  std::vector<Box> boxes;
  for (int z = rod_.z.first; z < rod_.z.end(); z += thickness) {
    Box& planes = boxes.emplace_back(box());
    planes.low[2] = z;
    planes.high[2] = std::min(z + thickness, rod_.z.end());
  }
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
