#include "solvers/cosmology/mirror.hpp"

#include <utility>

namespace weft::cosmology {
namespace {

using expression::Shape;

struct Shown {
  const char* name;
  Shape shape;
  Quantity quantity;
};

constexpr std::array<Shown, 4> shown{{{"T00", Shape::scalar, Quantity::energy},
                                      {"phi", Shape::scalar, Quantity::phi},
                                      {"chi", Shape::scalar, Quantity::chi},
                                      {"B", Shape::vector, Quantity::vector}}};

grids::Block block_of(const grids::Cube& cube) {
  grids::Decomposition rods{{{{0, cube.side()}, {}, {}}}};
  for (const int axis : {1, 2}) {
    const Blocks parts = cube.rods().parts(axis);
    for (int part = 0; part <= parts.ranks; ++part)
      rods.cuts[axis].push_back(static_cast<int>(parts.first(part)));
  }
  return {cube.grid(), rods, cube.ranks().rank()};
}

}  // namespace

Mirror::Mirror(Universe& universe, Gravity& gravity, expression::Scope& scope)
    : universe_(universe),
      gravity_(gravity),
      domain_(universe.cube.engine(), block_of(universe.cube)) {
  scope.set_dimension(3);
  for (const auto& [name, shape, quantity] : shown)
    domain_.fields.push_back(
        {.name = name, .value = scope.add_field(name, shape), .is_derived = true});
  std::vector<grids::Resident> residents;
  for (const expression::Scalar& component : components_of(domain_.fields))
    residents.push_back({component, domain_.store().add(), grids::Triple{}});
  domain_.hold(residents).keep_up({[this] { prepare(); }, [this] { refresh(); }});
}

void Mirror::prepare() {
  gravity_.keep_vector();
  copy_ = universe_.cube.kernel<kernel::MirrorArguments<void>>(
      "solvers/cosmology/mirror.kernel.hpp", "MirrorField");
}

void Mirror::refresh() {
  if (std::exchange(shown_cycle_, universe_.epoch.cycle) == universe_.epoch.cycle) return;
  const int side = universe_.cube.side();
  const std::array<Index, 3> strides{1, kernel::cube_pitch(side), universe_.cube.rods().plane()};
  const grids::Block& block = domain_.block();
  auto resident = domain_.evaluator().residents().begin();
  for (const auto& [name, shape, quantity] : shown) {
    for (int axis = 0; const CubeField* field : gravity_.field(quantity)) {
      copy_.launch(universe_.cube.rows() * side,
                   {.field = field->data(),
                    .staggering = shape == Shape::vector ? strides[axis++] : 0,
                    .array = domain_.store()[resident++->array].data() + block.place(0, 0, 0),
                    .row_stride = block.stride(1),
                    .plane_stride = block.stride(2),
                    .rod = universe_.cube.rod()});
    }
  }
}

}  // namespace weft::cosmology
