// Evenly spread particles: a template, repeated along each axis to fill the cube.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "particles/particles.hpp"
#include "solvers/cosmology/formats/gadget.hpp"

namespace weft::cosmology {

// Weights of a vertex and its neighbours, by z, y and x from -1 to 1.
using Stencil = std::array<std::array<std::array<double, 3>, 3>, 3>;

// Minus the lattice's Laplacian, in units of the cell.
Stencil plain_response();

class Tiling {
 public:
  // A cubic lattice with so many particles along a tile's edge, each in the middle of its share.
  Tiling(int per_edge, int tiles) : per_edge_(per_edge), tiles_(tiles) {}
  // Throws an InputError if the file is not a template.
  Tiling(const std::filesystem::path& file, int tiles);

  [[nodiscard]] std::int64_t points() const;
  [[nodiscard]] std::int64_t total() const { return points() * tiles_ * tiles_ * tiles_; }

  // Adds those in this rank's rod, with the momentum for their ID if there is a function for it.
  void add_to(Particles& particles, const grids::Cube& cube,
              const std::function<std::array<double, 3>(std::int64_t)>& momentum) const;

  // How the density on a lattice of so many cells responds when the particles move by the gradient
  // of a field, in units of the cell, and averaged over the vertices.
  [[nodiscard]] Stencil mean_response(int side) const;
  // gevolution's estimate of that, from the particles around the first vertex, if there are any.
  // The two agree where every cell holds the same pattern.
  [[nodiscard]] std::optional<Stencil> corner_response(int side) const;

 private:
  // The template's points, in the unit cube, with their numbers as IDs. A large one is never held.
  void for_each_point(const std::function<void(const Particle&)>& visit) const;

  std::optional<GadgetReader> file_;
  int per_edge_ = 0;
  int tiles_;
};

}  // namespace weft::cosmology
