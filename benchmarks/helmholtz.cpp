// Times the tuned Helmholtz operator on a deformed box, and prints JSON. operators.py runs it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/operator_bench.hpp"
#include "elements/operators/operators.hpp"
#include "linear/algebra.hpp"

namespace weft {
namespace {

constexpr double seconds_per_figure = 0.7;

double median_seconds(const auto& work) {
  std::vector<double> times;
  for (const Stopwatch all; all.seconds() < seconds_per_figure;) {
    const Stopwatch one;
    work();
    times.push_back(one.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// With no number of elements the mesh is out of cache, and the memory's bandwidth is measured too.
void measure(Engine& engine, const std::string& shape, int order, int elements) {
  const Mesh mesh = bench_mesh(bench_box(engine, order, elements), order, shape, engine.ranks);
  Space space(engine, mesh);
  const ElementOperator<double> helmholtz = operators::helmholtz<double>(space);
  std::vector<double> values;
  for (const auto& [x, y, z] : space.node_positions()) values.push_back(std::sin(x + y * z / 8));
  const Field u(space.device(), space.layout(), values);
  Field result = space.field();

  const auto poisson = [&] {
    result.zero();
    helmholtz.add(result, 1, u);
  };
  poisson();
  const double energy = Algebra(engine).dot(u, result);
  const double seconds = elements > 0 ? median_seconds(poisson)
                                      : median_seconds([&] { helmholtz.add(result, 1, u, 1); });

  // A node is read, and its result read and written. A curved point has six numbers of geometry.
  const auto points = static_cast<double>(mesh.points.size());
  const double bytes = 3.0 * sizeof(double) * space.nodes() +
                       (sizeof(int) + (shape == "curved" ? 6 * sizeof(double) : 0)) * points;
  fmt::print(R"({{"seconds": {}, "points": {}, "energy": {}, "bytes": {}, "bandwidth": {}, )"
             R"("variant": "{}"}})",
             seconds, points, energy, bytes, elements > 0 ? 0 : measure_bandwidth(engine),
             engine.tuner.choices().begin()->second);
}

}  // namespace
}  // namespace weft

int main(int count, char** words) {
  using namespace weft;
  if (count != 5) {
    fmt::print(stderr, "usage: benchmark_helmholtz affine|curved ORDER ELEMENTS THREADS\n");
    return 2;
  }
  const MpiSession session;
  Engine engine(Communicator::self(),
                {.device = "cpu", .threads = std::stoi(words[4]), .log = [](std::string_view line) {
                   fmt::print(stderr, "{}\n", line);
                 }});
  measure(engine, words[1], std::stoi(words[2]), std::stoi(words[3]));
}
