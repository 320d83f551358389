#include "bench/limits.hpp"

#include <algorithm>

#include "bench/limits.kernel.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"

namespace weft {
namespace {

constexpr const char* file = "bench/limits.kernel.hpp";
constexpr int fewest_runs = 3;
constexpr double seconds_per_limit = 0.5;

// On one rank.
struct Sizes {
  Index stream_items;
  Index arithmetic_items;
  int rounds;
};

// The streams are far larger than any cache, and each launch far longer than its overhead.
Sizes sizes_for(const Engine& engine) {
  const Device& device = *engine.device;
  if (is_emulated(device)) return {1000, 100, 1};
  if (device.features().is_gpu()) return {Index{1} << 26, Index{1} << 21, 256};
  const Index share_of_node = (Index{1} << 24) / engine.ranks.ranks_on_this_node();
  return {std::max(share_of_node, Index{device.threads()} << 20), Index{device.threads()} << 12,
          128};
}

// Over the best of several runs, each timed on its slowest rank.
double best_rate(Engine& engine, double work, const std::function<void()>& run) {
  const double total_work = engine.ranks.sum(work);
  const double patience = is_emulated(*engine.device) ? 0 : seconds_per_limit;
  double best = 0;
  double spent = 0;
  for (int runs = 0; runs < fewest_runs || spent < patience; ++runs) {
    engine.device->synchronize();
    engine.ranks.barrier();
    const Stopwatch stopwatch;
    run();
    engine.device->synchronize();
    const double seconds = engine.ranks.max(stopwatch.seconds());
    best = std::max(best, total_work / seconds);
    spent += seconds;
  }
  return best;
}

template <class Real>
double arithmetic_peak(Engine& engine, Index items, int rounds) {
  using Arguments = kernel::ArithmeticArguments<Real>;
  Device& device = *engine.device;
  const int width = device.features().is_gpu() ? 1 : device.pack_bytes() / sizeof(Real);
  const Kernel<Arguments> multiply_adds(
      device, {file, fmt::format("MultiplyAdds<{}, {}>", type_name<Real>, width)});
  Buffer<Real> values(device, items * width);
  engine.ranks.together([&] { device.finish_compiling(); });

  // Each chain tends to 2, so no number overflows or becomes denormal.
  const Arguments arguments{.values = values.data(), .factor = 0.5, .term = 1, .rounds = rounds};
  const double flops = 2.0 * Arguments::chains * Arguments::steps_per_round * rounds *
                       static_cast<double>(values.size());
  return best_rate(engine, flops, [&] { multiply_adds.launch(items, arguments); });
}

}  // namespace

// Some devices are faster at reading alone, and others with some writing.
double measure_bandwidth(Engine& engine) {
  const Index items = sizes_for(engine).stream_items;
  using Arguments = kernel::StreamArguments;
  const Kernel<Arguments> read(*engine.device, {file, "ReadStreams"});
  const Kernel<Arguments> update(*engine.device, {file, "UpdateStream"});
  std::array<Buffer<double>, Arguments::arrays> arrays;
  Arguments arguments{};
  engine.ranks.together([&] {
    for (int i = 0; i < Arguments::arrays; ++i) {
      arrays[i] = Buffer<double>(*engine.device, items);
      arguments.values[i] = arrays[i].data();
    }
    engine.device->finish_compiling();
  });

  const auto bytes = static_cast<double>(items * sizeof(double));
  const double updating =
      best_rate(engine, (Arguments::arrays + 1) * bytes, [&] { update.launch(items, arguments); });
  const double reading =
      best_rate(engine, Arguments::arrays * bytes, [&] { (void)read.reduce(items, arguments); });
  return std::max(updating, reading);
}

Limits measure_limits(Engine& engine) {
  const Sizes sizes = sizes_for(engine);
  return {.bytes = measure_bandwidth(engine),
          .double_flops = arithmetic_peak<double>(engine, sizes.arithmetic_items, sizes.rounds),
          .single_flops = arithmetic_peak<float>(engine, sizes.arithmetic_items, sizes.rounds)};
}

}  // namespace weft
