// A program that steers a flow. Dye is stirred by vortices, and a kernel of its own bleaches the
// dye at intervals. It runs alone or under mpirun, and checks its result.
#include <weft/run.hpp>

#include <cmath>
#include <iostream>

namespace {

constexpr const char* vortices = R"toml(
solver = "incompressible"
mesh = { min = [0, 0], max = ["2 * pi", "2 * pi"], elements = [4, 4], periodic = ["x", "y"] }
scalar.dye.diffusivity = 0.01
initial = { u = ["sin(x) * cos(y)", "-cos(x) * sin(y)"], dye = "1 + cos(x)" }
time = { end = 1, step = 0.01 }
)toml";

constexpr const char* source = R"(
struct Bleach {
  double* dye;
  double share;
  void operator()(Index i) const { dye[i] *= 1 - share; }
};)";

struct BleachArguments {
  double* dye;
  double share;
};

}  // namespace

int main() try {
  constexpr double viscosity = 0.05;
  weft::Case flow = weft::Case::from_text(vortices);
  flow.set("fluid.viscosity", viscosity).set("mesh.order", 6);
  weft::Run run(flow, {.log = [](std::string_view line) { std::cout << line << '\n'; }});

  const weft::kernels::Device device = run.device();
  const weft::kernels::Kernel<BleachArguments> bleach(device, {.name = "Bleach", .text = source});
  run.every(25, [&](weft::Run& now) {
    weft::kernels::Buffer<double> dye(device, now.read("dye"));
    bleach.launch({dye.size()}, {dye.data(), 0.5});
    now.write("dye", dye.to_host());
  });
  run.finish();

  const double energy = run.measure("mean(dot(u, u)) / 2");
  const double dye = run.measure("mean(dye)");
  std::cout << "energy " << energy << ", dye " << dye << '\n';
  const bool is_right =
      std::abs(energy - std::exp(-4 * viscosity) / 4) < 1e-5 && std::abs(dye - 1.0 / 16) < 1e-5;
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
