#include "solvers/cosmology/initial/tiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace weft::cosmology {
namespace {

constexpr std::int64_t points_at_once = 1 << 13;

// Along one axis, from -1 to 1.
using Weights = std::array<double, 3>;

constexpr Weights second_difference{-1, 2, -1};

// For each axis, adds the product of its weights `along` and the other two's `across`.
void add_products(Stencil& stencil, const std::array<Weights, 3>& along,
                  const std::array<Weights, 3>& across, double factor) {
  for (int z = 0; z < 3; ++z) {
    for (int y = 0; y < 3; ++y) {
      for (int x = 0; x < 3; ++x) {
        stencil[z][y][x] += factor * (along[0][x] * across[1][y] * across[2][z] +
                                      across[0][x] * along[1][y] * across[2][z] +
                                      across[0][x] * across[1][y] * along[2][z]);
      }
    }
  }
}

void add_even_products(Stencil& stencil, const std::array<Weights, 3>& across, double factor) {
  add_products(stencil, {second_difference, second_difference, second_difference}, across, factor);
}

}  // namespace

Stencil plain_response() {
  Stencil stencil{};
  add_even_products(stencil, {{{0, 1, 0}, {0, 1, 0}, {0, 1, 0}}}, 1);
  return stencil;
}

Tiling::Tiling(const std::filesystem::path& file, int tiles) : file_(file), tiles_(tiles) {
  const auto refuse = [&](const std::string& problem) {
    throw InputError({.file = file.string()}, problem,
                     "name a Gadget-2 file whose particles of type 1 fill its box evenly");
  };
  if (points() == 0) refuse("the template has no particles");
  for_each_point([&](const Particle& point) {
    if (std::ranges::min(point.position) < 0 || std::ranges::max(point.position) > 1) {
      refuse(fmt::format("particle {} lies outside the template's box", point.id));
    }
  });
}

std::int64_t Tiling::points() const {
  return file_ ? file_->count() : std::int64_t{per_edge_} * per_edge_ * per_edge_;
}

void Tiling::for_each_point(const std::function<void(const Particle&)>& visit) const {
  for (std::int64_t first = 0; first < points(); first += points_at_once) {
    const std::int64_t end = std::min(first + points_at_once, points());
    const std::vector<Particle> stored = file_ ? file_->read(first, end) : std::vector<Particle>{};
    for (std::int64_t id = first; id < end; ++id) {
      Particle point{.id = id};
      std::int64_t rest = id;
      for (int axis = 0; axis < 3; ++axis) {
        if (file_) {
          const double place = stored[id - first].position[axis] / file_->header().boxsize;
          point.position[axis] = static_cast<float>(place);
        } else {
          point.position[axis] = (static_cast<double>(rest % per_edge_) + 0.5) / per_edge_;
          rest /= per_edge_;
        }
      }
      visit(point);
    }
  }
}

void Tiling::add_to(Particles& particles, const grids::Cube& cube,
                    const std::function<std::array<double, 3>(std::int64_t)>& momentum) const {
  // Along an axis, the tiles that put a point within the rod.
  const auto tiles_in = [&](kernel::Span span, double position) {
    std::vector<int> tiles;
    for (int tile = 0; tile < tiles_; ++tile) {
      if (span.holds(static_cast<int>((tile + position) / tiles_ * cube.side()) % cube.side()))
        tiles.push_back(tile);
    }
    return tiles;
  };
  const kernel::Rod rod = cube.rod();
  Index rows = 0;
  for_each_point([&](const Particle& point) {
    rows += std::ssize(tiles_in(rod.y, point.position[1])) *
            std::ssize(tiles_in(rod.z, point.position[2]));
  });
  particles.reserve(rows * tiles_);

  std::vector<Particle> waiting;
  const auto add_row = [&](const Particle& point, int y, int z) {
    const auto& [u, v, w] = point.position;
    std::int64_t id = point.id + points() * tiles_ * (y + std::int64_t{tiles_} * z);
    for (int x = 0; x < tiles_; ++x, id += points()) {
      waiting.push_back({.position = {(x + u) / tiles_, (y + v) / tiles_, (z + w) / tiles_},
                         .momentum = momentum ? momentum(id) : std::array<double, 3>{},
                         .id = id});
    }
    if (std::ssize(waiting) < points_at_once) return;
    particles.add(waiting);
    waiting.clear();
  };
  for_each_point([&](const Particle& point) {
    const std::vector<int> along_y = tiles_in(rod.y, point.position[1]);
    for (const int z : tiles_in(rod.z, point.position[2])) {
      for (const int y : along_y) add_row(point, y, z);
    }
  });
  particles.add(waiting);
}

// Along an axis a particle moves by the difference across its cell, and that moves mass between
// the same two vertices. Across it, cloud-in-cell weights enter once for each of these.
Stencil Tiling::mean_response(int side) const {
  Stencil stencil{};
  for_each_point([&](const Particle& point) {
    std::array<Weights, 3> across{};
    for (int axis = 0; axis < 3; ++axis) {
      double overlap = 0;
      for (int tile = 0; tile < tiles_; ++tile) {
        const double offset = std::fmod((tile + point.position[axis]) / tiles_ * side, 1);
        overlap += offset * (1 - offset) / tiles_;
      }
      across[axis] = {overlap, 1 - 2 * overlap, overlap};
    }
    add_even_products(stencil, across, 1 / static_cast<double>(points()));
  });
  return stencil;
}

std::optional<Stencil> Tiling::corner_response(int side) const {
  const double mass = std::pow(side, 3) / static_cast<double>(total());
  std::optional<Stencil> stencil;
  for_each_point([&](const Particle& point) {
    for (unsigned octant = 0; octant < 8; ++octant) {
      std::array<Weights, 3> along{};
      std::array<Weights, 3> across{};
      bool is_near = true;
      for (unsigned axis = 0; axis < 3; ++axis) {
        const bool is_below = (octant >> axis & 1U) != 0;
        const double place = point.position[axis];
        const double weight = 1 - side * (is_below ? 1 - place : place) / tiles_;
        is_near = is_near && weight > 0;
        // A particle that is almost on the vertex may leave it to either side.
        along[axis] = weight > 0.9 ? second_difference : Weights{0, 1, -1};
        across[axis] = {0, weight * weight, weight * (1 - weight)};
        if (is_below) std::ranges::reverse(along[axis]);
        if (is_below) std::ranges::reverse(across[axis]);
      }
      if (is_near) add_products(stencil ? *stencil : stencil.emplace(), along, across, mass);
    }
  });
  return stencil;
}

}  // namespace weft::cosmology
