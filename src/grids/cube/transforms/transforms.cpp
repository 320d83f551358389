#include "grids/cube/transforms/transforms.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <random>

#include "grids/cube/transforms/cufft.hpp"
#include "runtime/devices/gpu.hpp"

namespace weft::grids {
namespace {

// The reference comes first, and the default last.
std::vector<TransformEngine> engines_for(const Cube& cube) {
  std::vector engines{own_engine()};
  if (const auto* gpu = dynamic_cast<GpuDevice*>(&cube.device()); gpu && gpu->name() == "cuda") {
    const SharedLibrary cufft = find_cufft();
    if (!cube.ranks().any(!cufft))
      engines.push_back(cufft_engine(cufft, gpu->driver().vendor_stream(Stream::main)));
  }
  return engines;
}

// One component, which all engines are tried on in turn. It stays on its rank.
class TrialData {
 public:
  explicit TrialData(const Cube& cube) : cube_(cube), field_(cube), modes_(cube) {}

  // On zeros, which stay finite however often they go round.
  void run(Transforms& transforms) {
    forward(transforms);
    backward(transforms);
  }

  // Some modes of two random planes, and one plane of what those modes give back.
  std::vector<double> result(Transforms& transforms) {
    const int side = cube_.side();
    const Box rod = cube_.box();
    const int last = rod.high[2] - 1;
    const auto plane = [&](int z) { return Box{{0, rod.low[1], z}, {side, rod.high[1], z + 1}}; };
    std::vector<double> values(plane(last).count());
    std::minstd_rand random;
    for (const int z : {rod.low[2], last}) {
      for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
      field_.upload(plane(z), values);
    }

    forward(transforms);
    const auto [x, y] = cube_.mode_rod();
    std::vector<std::complex<double>> modes(Index{x.count} * y.count);
    modes_.download(side - 1, modes);
    backward(transforms);
    field_.download(plane(last), values);
    field_.zero();
    modes_.zero();

    for (double& value : values) value /= static_cast<double>(cube_.cells());
    for (const std::complex<double>& mode : modes)
      values.insert(values.end(), {mode.real() / side, mode.imag() / side});
    return values;
  }

 private:
  void forward(Transforms& transforms) {
    transforms.forward_planes(field_.data(), modes_.data());
    for (int pass = 0; pass < passes_; ++pass) transforms.forward_columns(modes_.data());
  }
  void backward(Transforms& transforms) {
    for (int pass = 0; pass < passes_; ++pass) transforms.backward_columns(modes_.data());
    transforms.backward_planes(modes_.data(), field_.data());
  }

  const Cube& cube_;
  int passes_ = cube_.has_slabs() ? 1 : 2;
  CubeField field_;
  CubeModes modes_;
};

}  // namespace

std::unique_ptr<Transforms> choose_transforms(const Cube& cube) {
  const std::vector<TransformEngine> engines = engines_for(cube);
  const bool is_idle = cube.rows() == 0;
  const double cells = static_cast<double>(cube.rows()) * cube.side();
  Choice choice{.family = "fourier",
                .name = "fourier",
                .problem = fmt::format("{} {}{}", cube.side(), name_of_type(cube.precision()),
                                       cube.has_slabs() ? "" : " rods"),
                // The default is seldom beaten, so only a large cube repays the search.
                .work = static_cast<double>(cube.rows()),
                .tolerance = cube.precision() == Precision::single ? 1e-4 : 1e-12,
                .bytes = 8 * cells * static_cast<double>(bytes_of(cube.precision())),
                .flops = 5 * cells * std::log2(cube.cells())};
  for (const TransformEngine& engine : engines) choice.variants.push_back(engine.name);

  std::optional<TrialData> data;
  choice.prepare = [&](std::size_t variant) -> Trial {
    if (is_idle) return {.run = [] {}, .result = [] { return std::vector<double>(); }};
    if (!data) data.emplace(cube);
    const std::shared_ptr<Transforms> transforms = engines[variant].make(cube);
    return {.run = [&data, transforms] { data->run(*transforms); },
            .result = [&data, transforms] { return data->result(*transforms); }};
  };
  const std::size_t winner = cube.engine().tuner.choose(choice);
  data.reset();

  std::unique_ptr<Transforms> transforms;
  cube.ranks().together([&] {
    if (!is_idle) transforms = engines[winner].make(cube);
  });
  return transforms;
}

}  // namespace weft::grids
