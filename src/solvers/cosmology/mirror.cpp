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

std::vector<NamedField> add_fields(expression::Scope& scope) {
  scope.set_dimension(3);
  std::vector<NamedField> fields;
  fields.reserve(shown.size());
  for (const auto& [name, shape, quantity] : shown)
    fields.push_back({name, scope.add_field(name, shape)});
  return fields;
}

std::vector<grids::Resident> residents_of(const std::vector<NamedField>& fields,
                                          grids::Store& store) {
  std::vector<grids::Resident> residents;
  for (const NamedField& field : fields) {
    for (const expression::Scalar& component : field.value.components)
      residents.push_back({component, store.add(), grids::Triple{}});
  }
  return residents;
}

}  // namespace

Mirror::Mirror(Universe& universe, Gravity& gravity, expression::Scope& scope)
    : universe_(universe),
      gravity_(gravity),
      store_(universe.cube.engine(), block_of(universe.cube)),
      fields_(add_fields(scope)),
      residents_(residents_of(fields_, store_)),
      evaluator_(store_, residents_, {}) {}

expression::Probe Mirror::prepare_reduction(const Scalars& scalars, expression::Reduction reduction,
                                            const std::string& boundary) {
  return refreshing(evaluator_.prepare_reduction(scalars, reduction, boundary));
}

expression::Probe Mirror::prepare_points(const Scalars& scalars,
                                         std::span<const expression::Point> points,
                                         const Place& place) {
  return refreshing(evaluator_.prepare_points(scalars, points, place));
}

class Mirror::RefreshingSampler final : public grids::Readout {
 public:
  RefreshingSampler(Mirror& mirror, const Scalars& scalars)
      : mirror_(mirror), sampler_(mirror.evaluator_.prepare_output(scalars)) {}

  void update(double time) override {
    mirror_.refresh();
    sampler_->update(time);
  }
  void download(int expression, const grids::Box& box, std::span<double> values) override {
    sampler_->download(expression, box, values);
  }

 private:
  Mirror& mirror_;
  std::unique_ptr<grids::Readout> sampler_;
};

std::unique_ptr<grids::Readout> Mirror::prepare_output(const Scalars& scalars) {
  prepare();
  return std::make_unique<RefreshingSampler>(*this, scalars);
}

void Mirror::prepare() {
  gravity_.keep_vector();
  copy_ = universe_.cube.kernel<kernel::MirrorArguments<void>>(
      "solvers/cosmology/mirror.kernel.hpp", "MirrorField");
}

expression::Probe Mirror::refreshing(expression::Probe probe) {
  prepare();
  return [this, probe = std::move(probe)](double time, std::span<const double> parameters) {
    refresh();
    return probe(time, parameters);
  };
}

void Mirror::refresh() {
  if (std::exchange(shown_cycle_, universe_.epoch.cycle) == universe_.epoch.cycle) return;
  const int side = universe_.cube.side();
  const std::array<Index, 3> strides{1, kernel::cube_pitch(side), kernel::cube_plane(side)};
  auto resident = residents_.begin();
  for (const auto& [name, shape, quantity] : shown) {
    for (int axis = 0; const CubeField* field : gravity_.field(quantity)) {
      copy_.launch(universe_.cube.rows() * side,
                   {.field = field->data(),
                    .staggering = shape == Shape::vector ? strides[axis++] : 0,
                    .array = store_[resident++->array].data() + block().place(0, 0, 0),
                    .row_stride = block().stride(1),
                    .plane_stride = block().stride(2)});
    }
  }
}

}  // namespace weft::cosmology
