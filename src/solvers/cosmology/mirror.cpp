#include "solvers/cosmology/mirror.hpp"

#include <algorithm>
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
  grids::Decomposition slabs{{{{0, cube.side()}, {0, cube.side()}, {}}}};
  for (int rank = 0; rank <= std::min(cube.ranks().size(), cube.side()); ++rank)
    slabs.cuts[2].push_back(static_cast<int>(cube.planes().first(rank)));
  return {cube.grid(), slabs, cube.ranks().rank()};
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
  const std::array<Index, 3> strides{1, kernel::cube_pitch(side), kernel::cube_plane(side)};
  const grids::Block& block = domain_.block();
  auto resident = domain_.evaluator().residents().begin();
  for (const auto& [name, shape, quantity] : shown) {
    for (int axis = 0; const CubeField* field : gravity_.field(quantity)) {
      copy_.launch(universe_.cube.rows() * side,
                   {.field = field->data(),
                    .staggering = shape == Shape::vector ? strides[axis++] : 0,
                    .array = domain_.store()[resident++->array].data() + block.place(0, 0, 0),
                    .row_stride = block.stride(1),
                    .plane_stride = block.stride(2)});
    }
  }
}

}  // namespace weft::cosmology
