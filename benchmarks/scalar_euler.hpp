// A plain scalar DGSEM for the 3D Euler equations on a periodic box, with Ranocha's flux, to
// measure against. It is what a careful author would write without SIMD across elements: the degree
// is a constant, primitive variables are computed once for each node of an element, each pair's and
// each face's flux once, a logarithm only where the series fails, and a Cartesian mesh has its own
// path.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "elements/discontinuous/metrics.hpp"
#include "solvers/compressible/timed_stages.hpp"

namespace weft {

template <int Side, bool Curved>
class ScalarEuler {
 public:
  // The mesh has `count` elements along each axis; `points` are as from Space::to_points.
  ScalarEuler(const Space& space, int count, const std::vector<double>& points)
      : state_(space.elements() * nodes),
        register_(state_.size()),
        face_fluxes_(space.elements() * 3 * lines),
        below_(space.elements()),
        above_(space.elements()),
        inverse_weight_(1 / space.maps().rule().weights[0]) {
    const ConservativeMetrics metrics(space);
    std::vector<int> with_id(space.elements());
    for (int e = 0; e < space.elements(); ++e) with_id[space.mesh().elements[e].id] = e;
    for (int e = 0; e < space.elements(); ++e) {
      const auto id = static_cast<int>(space.mesh().elements[e].id);
      for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= count) {
        above_[e][axis] = with_id[id + (id / stride % count + 1 < count ? 1 : 1 - count) * stride];
        below_[above_[e][axis]][axis] = e;
      }
      for (const NodeMetric& metric : metrics.of(e)) {
        metrics_.push_back(
            {std::bit_cast<std::array<Point, 3>>(metric.cofactor), 1 / metric.jacobian});
        if (!Curved) break;
      }
    }
    for (std::size_t k = 0; k < points.size(); ++k) value(k) = points[k];
    for (int k = 0; k < lines; ++k)
      split_[k / Side][k % Side] = 2 * space.maps().derivative().values[k];
  }

  double& value(std::size_t k) {
    return state_[k / (5 * nodes) * nodes + k % nodes][k / nodes % 5];
  }

  void advance(double step, int threads) {
    const auto elements = static_cast<int>(above_.size());
    for (const compressible::TimedStage& timed : stages_) {
#pragma omp parallel for num_threads(threads)
      for (int e = 0; e < elements; ++e) {
        compute_face<0>(e);
        compute_face<1>(e);
        compute_face<2>(e);
      }
#pragma omp parallel for num_threads(threads)
      for (int e = 0; e < elements; ++e) update(e, timed.stage.keep, timed.stage.weight, step);
    }
  }

 private:
  static constexpr int lines = Side * Side;
  static constexpr int nodes = Side * lines;
  static constexpr double gamma = 1.4;
  static constexpr std::array<int, 3> steps{1, Side, lines};
  using State = std::array<double, 5>;

  struct Primitive {
    double density;
    Point velocity;
    double pressure;
  };
  struct Metric {
    std::array<Point, 3> cofactor;
    double inverse_jacobian;
  };

  static Primitive primitive(const State& u) {
    const double volume = 1 / u[0];
    const Point v{u[1] * volume, u[2] * volume, u[3] * volume};
    return {u[0], v, (gamma - 1) * (u[4] - 0.5 * (u[1] * v[0] + u[2] * v[1] + u[3] * v[2]))};
  }

  // The logarithmic mean as a fraction, by Ismail and Roe's series where a and b are close.
  static std::array<double, 2> log_mean(double a, double b) {
    const double f = (b - a) / (b + a);
    const double z = f * f;
    if (z < 1e-4) return {a + b, 2 + z * (2. / 3 + z * (2. / 5 + z * (2. / 7)))};
    return {b - a, std::log(b / a)};
  }

  template <int Axis>
  [[gnu::always_inline]] static State ranocha(const Primitive& a, const Primitive& b,
                                              const Point& normal) {
    const auto through = [&](const Point& v) {
      return Curved ? v[0] * normal[0] + v[1] * normal[1] + v[2] * normal[2] : v[Axis];
    };
    const auto density = log_mean(a.density, b.density);
    const auto beta = log_mean(a.density * b.pressure, b.density * a.pressure);
    const double temperature = a.pressure * b.pressure * beta[1] / beta[0];
    const double speed_a = through(a.velocity);
    const double speed_b = through(b.velocity);
    const double pressure = 0.5 * (a.pressure + b.pressure);
    State flux{density[0] / density[1] * 0.5 * (speed_a + speed_b)};
    double product = 0;
    for (int i = 0; i < 3; ++i) {
      flux[1 + i] = 0.5 * flux[0] * (a.velocity[i] + b.velocity[i]);
      if (Curved || i == Axis) flux[1 + i] += Curved ? pressure * normal[i] : pressure;
      product += a.velocity[i] * b.velocity[i];
    }
    flux[4] = flux[0] * (0.5 * product + temperature * (1 / (gamma - 1))) +
              0.5 * (a.pressure * speed_b + b.pressure * speed_a);
    return flux;
  }

  static int first_on_line(int axis, int line) {
    return line % steps[axis] + line / steps[axis] * steps[axis] * Side;
  }
  [[nodiscard]] const Metric& metric(int e, int node) const {
    return metrics_[Curved ? e * nodes + node : e];
  }

  template <int Axis>
  void compute_face(int e) {
    for (int line = 0; line < lines; ++line) {
      const int first = first_on_line(Axis, line);
      const int last = first + (Side - 1) * steps[Axis];
      face_fluxes_[(e * 3 + Axis) * lines + line] = ranocha<Axis>(
          primitive(state_[e * nodes + last]), primitive(state_[above_[e][Axis] * nodes + first]),
          metric(e, last).cofactor[Axis]);
    }
  }

  template <int Axis>
  void add_lines(int e, const std::array<Primitive, nodes>& values,
                 std::array<State, nodes>& rates) const {
    const double scale = Curved ? 1 : metric(e, 0).cofactor[Axis][Axis];
    for (int line = 0; line < lines; ++line) {
      const auto node = [first = first_on_line(Axis, line)](int i) {
        return first + i * steps[Axis];
      };
      std::array<State, Side> sums{};
      for (int i = 0; i < Side; ++i) {
        for (int m = i + 1; m < Side; ++m) {
          Point normal{};
          for (int k = 0; k < 3 && Curved; ++k) {
            normal[k] =
                0.5 * (metric(e, node(i)).cofactor[Axis][k] + metric(e, node(m)).cofactor[Axis][k]);
          }
          const State flux = ranocha<Axis>(values[node(i)], values[node(m)], normal);
          for (int c = 0; c < 5; ++c) {
            sums[i][c] += split_[i][m] * flux[c];
            sums[m][c] += split_[m][i] * flux[c];
          }
        }
      }
      for (int c = 0; c < 5; ++c) {
        sums[0][c] -=
            inverse_weight_ * face_fluxes_[(below_[e][Axis] * 3 + Axis) * lines + line][c];
        sums[Side - 1][c] += inverse_weight_ * face_fluxes_[(e * 3 + Axis) * lines + line][c];
      }
      for (int i = 0; i < Side; ++i) {
        for (int c = 0; c < 5; ++c) rates[node(i)][c] -= scale * sums[i][c];
      }
    }
  }

  void update(int e, double keep, double weight, double step) {
    std::array<Primitive, nodes> values;
    for (int node = 0; node < nodes; ++node) values[node] = primitive(state_[e * nodes + node]);
    std::array<State, nodes> rates{};
    add_lines<0>(e, values, rates);
    add_lines<1>(e, values, rates);
    add_lines<2>(e, values, rates);
    for (int node = 0; node < nodes; ++node) {
      const double factor = step * metric(e, node).inverse_jacobian;
      for (int c = 0; c < 5; ++c) {
        double& sum = register_[e * nodes + node][c];
        sum = keep * sum + factor * rates[node][c];
        state_[e * nodes + node][c] += weight * sum;
      }
    }
  }

  std::vector<compressible::TimedStage> stages_ =
      compressible::stages_of(runge_kutta::named("ck45"));
  std::vector<State> state_;
  std::vector<State> register_;
  std::vector<State> face_fluxes_;  // On each element's three high faces.
  std::vector<std::array<int, 3>> below_;
  std::vector<std::array<int, 3>> above_;
  std::vector<Metric> metrics_;
  std::array<std::array<double, Side>, Side> split_{};
  double inverse_weight_;
};

}  // namespace weft
