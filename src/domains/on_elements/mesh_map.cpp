#include "domains/on_elements/mesh_map.hpp"

#include <algorithm>

#include "expression/host_function.hpp"
#include "mesh/quality.hpp"
#include "mesh/turning.hpp"

namespace weft {

std::function<Point(const Point&)> read_map(const input::Value& table, int dimension) {
  if (!table["map"]) return std::identity();
  const auto map = table["map"].expression(expression::Shape::vector, {.position = true});
  return [dimension, function = expression::HostFunction(map.components)](const Point& point) {
    Point moved{};
    function(point, 0, std::span(moved).first(dimension));
    return moved;
  };
}

void apply_map(Mesh& mesh, const input::Value& table, const Communicator& ranks, ThreadPool& pool) {
  const input::Value map = table["map"];
  if (map) {
    const auto moved = read_map(table, mesh.dimension);
    for_each_index(pool, std::ssize(mesh.points), 1,
                   [&](std::size_t i) { mesh.points[i] = moved(mesh.points[i]); });
    validate_elements(mesh, map.place(), ranks,
                      "use a finite map that neither folds nor mirrors the mesh: try a smaller "
                      "amplitude, or more elements",
                      pool);
  }
  const auto is_periodic = [](const MeshElement& element) {
    return element.periodic != std::array<bool, 6>{};
  };
  const auto is_pair = [](const input::Value& item) { return !item.is(input::Kind::string); };
  const bool is_box = !table["file"];
  if (is_box && !map && std::ranges::none_of(table["periodic"].items(), is_pair)) return;
  if (!ranks.any(std::ranges::any_of(mesh.elements, is_periodic))) return;
  mesh.turning = find_turning(
      mesh,
      {.tolerance = is_box ? 1e-5 : likeness_in_files,
       .checks_translations = static_cast<bool>(map),
       .place = map ? map.place() : table[is_box ? "periodic" : "file"].place(),
       .fix = map ? "use a map that moves both periodic sides alike, such as a sine with the "
                    "domain's period, or that turns the one into the other"
                  : "mesh one side as a moved or turned copy of the other"},
      ranks);
}

}  // namespace weft
