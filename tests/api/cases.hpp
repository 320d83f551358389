// Small cases for the tests of the public interface, and what compares their fields.
#pragma once

#include <algorithm>
#include <cmath>

#include "weft/run.hpp"

namespace weft::test {

inline Case heat_case() {
  return Case::from_text(R"toml(
    solver = "equations"
    equations = ["dt(T) = 0.1 * laplacian(T)"]
    grid = { min = [0, 0], max = ["2 * pi", "2 * pi"], points = [16, 12], periodic = ["x", "y"] }
    initial.T = "sin(x) * cos(y)"
    time = { steps = 20, step = 0.05 }
    monitors.peak = "maximum(T)"
  )toml");
}

inline Case flow_case() {
  return Case::from_text(R"toml(
    solver = "incompressible"
    mesh = { min = [0, 0], max = ["2 * pi", "2 * pi"], elements = [3, 3], periodic = ["x", "y"], order = 6 }
    fluid.viscosity = 0.1
    scalar.dye.diffusivity = 0.1
    initial = { u = ["sin(x) * cos(y)", "-cos(x) * sin(y)"], dye = "cos(x)" }
    time = { steps = 20, step = 0.01 }
    linear.tolerance = 1e-12
  )toml");
}

inline Options on_one_thread(Options options = {}) {
  options.threads = 1;
  if (options.device.empty()) options.device = "cpu";
  return options;
}

inline double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

}  // namespace weft::test
