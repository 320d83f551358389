#include "solvers/equations/grid_system.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/axes.hpp"
#include "solvers/equations/characteristics.hpp"
#include "solvers/equations/on_grid/assemble.hpp"
#include "solvers/equations/on_grid/boundaries.hpp"
#include "solvers/equations/on_grid/grid.hpp"
#include "systems/equations/system.hpp"

namespace weft::equations {
namespace {

using input::Value;

void add_grid(expression::Scope& scope, const grids::Grid& grid) {
  std::vector<expression::GridAxis> axes;
  for (const grids::Axis& axis : std::span(grid.axes).first(grid.dimension))
    axes.push_back({axis.min, axis.spacing, axis.points, axis.periodic});
  scope.set_grid(std::move(axes));
}

// A face that is no boundary gets its own reason.
void refuse_other_face(const Value& table, const grids::Grid& grid) {
  const auto face = std::ranges::find(face_names, table.name()) - face_names.begin();
  if (face == grids::faces) return;
  const int axis = static_cast<int>(face / 2);
  if (axis >= grid.dimension) {
    table.refuse(fmt::format("a {}D grid has no such boundary", grid.dimension), "remove it");
  }
  if (grid.axes[axis].periodic) {
    table.refuse(fmt::format("{} is periodic, so this is not a boundary", axis_names[axis]),
                 fmt::format("remove it, or take \"{}\" out of grid.periodic", axis_names[axis]));
  }
}

}  // namespace

input::Keys grid_system_keys() {
  return system_keys() + grid_keys() +
         input::Keys{{"time.scheme", input::Type::choice, "The Runge-Kutta method", "rk4",
                      input::one_of({"euler", "rk2", "ssprk3", "rk4"})}};
}

GridSystem read_grid_system(input::Case& input, int ranks) {
  const grids::Grid grid = read_grid(input["grid"]);
  const Value per_message = input["grid.fields_per_message"];
  GridSystem on_grid{.grid = grid,
                     .ranks = read_ranks(input["grid.ranks"], grid, ranks),
                     .fields_per_message = per_message ? per_message.integer() : 0,
                     .scheme = runge_kutta::named(input["time.scheme"].string())};
  add_grid(input.scope(), grid);
  for (const Value& table : input["boundary"].entries()) refuse_other_face(table, grid);
  const std::vector<int> faces = faces_of(grid);
  std::vector<Boundary> boundaries;
  boundaries.reserve(faces.size());
  for (const int face : faces)
    boundaries.push_back({face_names[face], {{face / 2, grids::outward(face)}}});

  const System system(input, boundaries);
  on_grid.descriptions = system.descriptions;
  for (const bool is_advanced : {true, false}) {
    for (const TypedField& field : system.fields) {
      if (field.is_advanced == is_advanced)
        on_grid.fields.push_back({field.name, field.value, !is_advanced});
    }
  }
  for (const Unknown& unknown : system.unknowns) {
    if (!unknown.owner->is_advanced) continue;
    on_grid.initial.push_back(unknown.initial);
    on_grid.initial_places.push_back(unknown.initial_place);
  }
  std::vector<Component> components = components_on(faces, system.unknowns);
  require_conditions(input["boundary"], grid, components);
  for (const Component& component : components) on_grid.typed.push_back(component.variable);
  assemble(on_grid, components);
  couple_conservation_laws(on_grid);
  return on_grid;
}

}  // namespace weft::equations
