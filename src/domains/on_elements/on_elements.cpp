#include "domains/on_elements/on_elements.hpp"

#include <fmt/core.h>

#include <cmath>

#include "domains/on_elements/checkpoint_fields.hpp"
#include "domains/on_elements/running_sums.hpp"
#include "domains/on_elements/wall_values.hpp"
#include "elements/sampling/wall_spacing.hpp"
#include "elements/space/averages.hpp"
#include "mesh/geometry.hpp"

namespace weft {
namespace {

constexpr const char* element_series = "fields.pvd";
constexpr const char* boundary_series = "boundaries.pvd";

void for_each_saved(auto& history, std::size_t earlier, const auto& visit) {
  if (!history.name.empty()) visit(history.saved_as, history.values[0]);
  for (std::size_t j = 1; j <= earlier && j < history.values.size(); ++j)
    visit(fmt::format("{}.earlier.{}", history.saved_as, j), history.values[j]);
}

void require_plain_mesh(const CaseMesh& mesh, const input::Case& input) {
  if (mesh.has_solids())
    input["region"].refuse("only an incompressible flow can have solids",
                           "leave them out of the mesh");
  if (mesh.is_axisymmetric())
    input["mesh.coordinates"].refuse("only an incompressible flow can be axisymmetric",
                                     "mesh the body in 3D");
  if (mesh.is_turned()) {
    input["mesh"].refuse("only an incompressible flow can have periodic sides that are turned",
                         "mesh the whole circle");
  }
}

}  // namespace

OnElements::OnElements(input::Case& input, Engine& engine, Continuity continuity,
                       BytesPerNode bytes_per_node)
    : input_(input),
      engine_(engine),
      bytes_per_node_(std::move(bytes_per_node)),
      mesh_(build_mesh(input, bytes_per_node_, engine.ranks, engine.device->pool())),
      space_(engine, mesh_, continuity) {
  if (!space_.is_continuous()) require_plain_mesh(mesh_, input);
  input.scope().offer("wall_spacing", {.components = {wall_spacing(mesh_.dimension)}});
  for (const Region& region : mesh_.regions)
    input.scope().add_region(region.name, evaluator_.add_by_element(region.name, region.inside));
  if (!mesh_.has_solids()) return;
  fluid_ = std::make_unique<FluidPart>(space_);
  fluid_evaluator_ =
      std::make_unique<ElementEvaluator>(fluid_->space(), evaluator_, fluid_->elements());
}

std::vector<Boundary> OnElements::boundaries() {
  const Mesh& fluid = fluid_space().mesh();
  std::vector<Boundary> all;
  for (const auto& [outer, inner] : count_faces(fluid, engine_.ranks)) {
    const std::string& name = fluid.boundary_names[all.size()];
    Boundary::Role role = outer + inner > 0 ? Boundary::Role::of_fluid : Boundary::Role::of_solid;
    if (all.size() >= mesh_.boundary_names.size()) role = Boundary::Role::wetted;
    if (std::ranges::count(mesh_.axes, name) > 0) role = Boundary::Role::axis;
    all.push_back({name, role});
  }
  return all;
}

std::vector<std::string> OnElements::describe(const std::vector<std::string>& conditions) const {
  return describe_mesh(mesh_, bytes_per_node_, conditions, engine_.ranks.size());
}

expression::Events OnElements::events_of(std::span<const expression::Scalar> scalars) {
  const geometry::Bounds box = bounds();
  std::vector<Point> watched{box.centre()};
  for (int corner = 0; corner < 1 << mesh_.dimension; ++corner) {
    Point& point = watched.emplace_back();
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = (corner >> axis & 1) != 0 ? box.max[axis] : box.min[axis];
  }
  return {scalars, watched, !input_["time.step"]};
}

std::vector<Field>& OnElements::keep(History history) {
  History& kept = histories_.emplace_back(std::move(history));
  if (!kept.name.empty())
    (kept.is_of_fluid ? fluid_evaluator() : evaluator_).add_field(kept.name, kept.values[0]);
  return kept.values;
}

void OnElements::save(CheckpointWriter& checkpoint, std::size_t earlier) const {
  save_mesh_identity(checkpoint, space_);
  for (const History& history : histories_) {
    for_each_saved(history, earlier, [&](const std::string& name, const Field& values) {
      save_field(checkpoint, name, space_of(history), values);
    });
  }
}

void OnElements::restore(const CheckpointReader& checkpoint, std::size_t earlier) {
  check_same_mesh(checkpoint, space_, input_["mesh"]);
  for (History& history : histories_) {
    for_each_saved(history, earlier, [&](const std::string& name, Field& values) {
      restore_field(checkpoint, name, space_of(history), values);
    });
  }
}

OwnPoints OnElements::own_points() const {
  OwnPoints own{.positions = mesh_.points};
  const int size = mesh_.nodes_per_element();
  for (const MeshElement& element : mesh_.elements) {
    for (int node = 0; node < size; ++node) own.numbers.push_back(element.id * size + node);
  }
  return own;
}

geometry::Bounds OnElements::bounds() {
  geometry::Bounds whole = geometry::bounds_of(mesh_.points);
  whole.include_all_ranks(engine_.ranks);
  return whole;
}

auto OnElements::prepare_picture(const NamedFields& shown) -> Painter {
  const NamedField scalar = magnitude_of(shown.front());
  return [this, name = scalar.name,
          values = prepare_values(scalar.value.components)](const Shot& shot) {
    write_picture(shot, mesh_, values(shot.time).front(), name, engine_.ranks);
  };
}

std::unique_ptr<RunningSums> OnElements::prepare_sums(const Scalars& scalars,
                                                      std::span<const double> parameters,
                                                      const input::Value& key) {
  // Each has a term and a sum by node, and copies by point for derivatives and for checkpoints.
  const auto count = static_cast<int>(scalars.size());
  const double distinct =
      space_.is_continuous() ? std::pow(mesh_.order / (mesh_.order + 1.0), mesh_.dimension) : 1;
  bytes_per_node_ = [earlier = bytes_per_node_, more = (16 * distinct + 36) * count](
                        int dimension, int order) { return earlier(dimension, order) + more; };
  require_room(key, mesh_, bytes_per_node_, engine_.ranks);
  if (fluid_ || mesh_.is_turned())
    return sums_by_point(space_, algebra_, evaluator_.prepare_by_slot(scalars, parameters), count);
  return sums_by_node(space_, algebra_, evaluator_.prepare_assignment(scalars, parameters), count);
}

Averaging OnElements::prepare_averaging(const std::array<bool, 3>& axes, const Place& place) {
  const auto average = std::make_shared<AxisAverage>(space_, axes, place);
  return {[average](std::vector<double>& values) { average->apply(values); },
          average->representatives()};
}

auto OnElements::prepare_series(const NamedFields& written) -> SeriesWriter {
  return
      [this, written, values = prepare_where_defined(*this, written)](Ledger& ledger, double time) {
        const SharedPoints shared(mesh_, engine_.ranks);
        const OwnValues own = values(time);
        const std::vector<PointArray> arrays = as_arrays(written, own);
        VtkSeries(ledger, element_series).write(time, shared, arrays);
        VtkSeries(ledger, boundary_series).write_boundaries(time, shared, arrays);
      };
}

void OnElements::trim_series(Ledger& ledger, double time) {
  for (const char* name : {element_series, boundary_series})
    VtkSeries(ledger, name).trim_after(time);
}

NamePatterns OnElements::series_names() const {
  NamePatterns names{{element_series}, {"fields/", "+([0-9]).vtu"}};
  if (mesh_.face_group_names().empty()) return names;
  return names + NamePatterns{{boundary_series},
                              {"boundaries/", "+([0-9]).vtm"},
                              {"boundaries/", "+([0-9])/+([0-9])_0.vtu"}};
}

void OnElements::write_file(Ledger& ledger, const std::string& stem, double /*time*/,
                            std::span<const PointArray> arrays) {
  write_vtk(ledger.claim(ledger.folder() / (stem + ".vtu")), {mesh_, engine_.ranks}, arrays);
  // Releases up to 0.2 left a piece for each rank, and those are now out of date.
  ledger.on_root([&] {
    ledger.remove(ledger.folder() / (stem + ".pvtu"));
    for (const auto& piece : NamePattern{stem + "/", "+([0-9]).vtu"}.files_in(ledger.folder()))
      ledger.remove(piece);
  });
}

NamePatterns OnElements::file_names(const std::string& stem) const { return {{stem + ".vtu"}}; }

// Half the step makes up for the closer nodes.
std::vector<std::string> higher_order(const input::Case& input) {
  const int order = input["mesh.order"].integer();
  return {fmt::format("mesh.order={}", order + (order < 5 || order > 13 ? 1 : 2))};
}

}  // namespace weft
