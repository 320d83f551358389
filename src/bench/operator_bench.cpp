#include "bench/operator_bench.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "domains/memory_limit.hpp"
#include "elements/operators/operators.hpp"

namespace weft {
namespace {

using Report = std::function<void(const OperatorTimes&)>;

// On the host: the mesh, the geometry, and the fields and results of the trials.
constexpr double bytes_per_point = 400;

double default_points(const Engine& engine) {
  const Device& device = *engine.device;
  const int ranks = engine.ranks.size();
  if (is_emulated(device)) return 2048.0 * ranks;
  if (device.features().is_gpu()) return 0x1p24 * ranks;
  // A machine with many cores has a cache to match.
  return std::clamp(0x1p17 * engine.ranks.sum(device.threads()), 0x1p21, 0x1p24 * ranks);
}

void require_room(double points, const Communicator& ranks) {
  const double own_points = points / ranks.size();
  const double needed = bytes_per_point * own_points * ranks.ranks_on_this_node();
  ranks.together([&] {
    if (needed <= memory_limit() && own_points < std::numeric_limits<int>::max()) return;
    throw InputError(
        {.key = "--elements"},
        fmt::format("{:.3g} points are too many: they need about {} on this node, which has {}",
                    points, describe_bytes(needed), describe_bytes(memory_limit())),
        "ask for fewer elements, or use more ranks and nodes");
  });
}

// The box's elements are unit cubes, so each deforms alike however many there are. They are never
// left rectangular, for which some variants do less arithmetic than is counted.
Point deformed(Point point, const std::string& shape) {
  const auto [x, y, z] = point;
  const auto zigzag = [](double s) { return std::abs(std::remainder(s, 2)); };
  Point shift{y, z, x};
  if (shape == "curved") shift = {std::sin(y), std::sin(z), std::sin(x)};
  if (shape == "trilinear") {
    shift = {zigzag(y) * zigzag(z), zigzag(z) * zigzag(x), zigzag(x) * zigzag(y)};
  }
  return {x + 0.1 * shift[0], y + 0.1 * shift[1], z + 0.1 * shift[2]};
}

// Making an operator has the tuner try all its variants.
void time_on(Space& space, const std::string& shape, const std::vector<std::string>& names,
             const Report& report) {
  const Engine& engine = space.engine();
  std::shared_ptr<void> last;  // Kept so that the next operator can share its geometry.
  for (const std::string& name : names) {
    const auto record = [&]<class Real>(int components, ElementOperator<Real> made) {
      Comparison comparison = engine.tuner.comparisons().back();
      comparison.bytes = engine.ranks.sum(comparison.bytes);
      comparison.flops = engine.ranks.sum(comparison.flops);
      report({.name = name,
              .components = components,
              .is_single = std::is_same_v<Real, float>,
              .shape = shape,
              .points = engine.ranks.sum(static_cast<double>(space.mesh().points.size())),
              .comparison = std::move(comparison)});
      last = std::make_shared<ElementOperator<Real>>(std::move(made));
    };
    if (name == "helmholtz") {
      record(1, operators::helmholtz<double>(space, 1));
      record(3, operators::helmholtz<double>(space, 3));
      record(1, operators::helmholtz<float>(space, 1));
    }
    if (name == "gradient") record(1, operators::gradient(space));
    if (name == "derivative") record(1, operators::derivative(space));
    if (name == "divergence") record(3, operators::weak_divergence(space));
    if (name == "convection") record(3, operators::convection(space));
  }
}

std::vector<std::string> selected(std::vector<std::string> names, const std::string& only) {
  std::erase_if(names, [&](const std::string& name) { return !only.empty() && name != only; });
  return names;
}

}  // namespace

std::vector<std::string> bench_operators() {
  return {"helmholtz", "gradient", "derivative", "divergence", "convection"};
}

std::vector<std::string> bench_shapes() { return {"curved", "trilinear", "affine"}; }

Box bench_box(const Engine& engine, int order, std::int64_t elements) {
  const double nodes = std::pow(order + 1, 3);
  double wanted = elements > 0 ? static_cast<double>(elements) : default_points(engine) / nodes;
  require_room(wanted * nodes, engine.ranks);

  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.max[axis] = std::max(1.0, std::round(std::pow(wanted, 1.0 / (3 - axis))));
    box.elements[axis] = static_cast<std::int64_t>(box.max[axis]);
    wanted /= box.max[axis];
  }
  return box;
}

Mesh bench_mesh(const Box& box, int order, const std::string& shape, const Communicator& ranks) {
  Mesh mesh = make_box(box, order, ranks);
  for (Point& point : mesh.points) point = deformed(point, shape);
  return mesh;
}

void time_operators(Engine& engine, const OperatorBench& bench, const Report& report) {
  for (const std::string& shape : selected(bench_shapes(), bench.only_shape)) {
    const Mesh mesh = bench_mesh(bench.box, bench.order, shape, engine.ranks);
    Space space(engine, mesh);
    time_on(space, shape, selected(bench_operators(), bench.only_operator), report);
  }
}

}  // namespace weft
