#include "domains/on_grids/checks.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr int layer_thickness = 8;
constexpr std::int64_t steps_for_a_whole_pass = 1000;
constexpr std::int64_t most_steps_between_samples = 2000;
constexpr int sampled_rows = 16;  // Along each axis but the first.

struct ShortestWave {
  double squares = 0;
  double strongest = -1;
  std::array<double, 3> place{};
};

// A fourth difference keeps all of the shortest wave, and a 256th of the energy of one three times
// as long.
void add_layer(ShortestWave& wave, const grids::Grid& grid, const grids::Box& box,
               std::span<const double> values) {
  const Index row = box.high[0] - box.low[0];
  const std::array<Index, 3> strides{1, row, row * (box.high[1] - box.low[1])};
  const double* value = values.data();
  grids::Triple at;
  for (at[2] = box.low[2]; at[2] < box.high[2]; ++at[2]) {
    for (at[1] = box.low[1]; at[1] < box.high[1]; ++at[1]) {
      for (at[0] = box.low[0]; at[0] < box.high[0]; ++at[0], ++value) {
        double square = 0;
        for (int axis = 0; axis < grid.dimension; ++axis) {
          if (at[axis] < box.low[axis] + 2 || at[axis] + 2 >= box.high[axis]) continue;
          const Index apart = strides[axis];
          const double part = (value[-2 * apart] + value[2 * apart] -
                               4 * (value[-apart] + value[apart]) + 6 * *value) /
                              16;
          square = std::max(square, part * part);
        }
        wave.squares += square;
        if (square <= wave.strongest) continue;
        wave.strongest = square;
        for (int axis = 0; axis < 3; ++axis) wave.place[axis] = grid.axes[axis].position(at[axis]);
      }
    }
  }
}

}  // namespace

void check_shortest_wave(Checks& checks, const grids::Grid& grid, const grids::Box& own,
                         const GridComponent& component, std::int64_t steps,
                         const Communicator& ranks) {
  const int last = grid.dimension - 1;
  const bool is_small = own.count() < 1'000'000;
  const int thickness =
      is_small ? own.high[last] - own.low[last]
               : std::max<int>(layer_thickness,
                               100'000 / (own.count() / (own.high[last] - own.low[last])));
  const auto apart =
      static_cast<int>(thickness * std::max<std::int64_t>(1, steps_for_a_whole_pass / (steps + 1)));

  ShortestWave wave;
  std::array<double, 3> moments{};  // About the first value, which a large offset cannot spoil.
  double offset = 0;
  std::vector<double> values;
  const int spare = own.count() == 0 ? 0 : (own.high[last] - own.low[last] - thickness) % apart;
  for (int first = own.low[last] + spare / 2; first < own.high[last] && own.count() > 0;
       first += apart) {
    grids::Box layer = own;
    layer.low[last] = first;
    layer.high[last] = std::min(first + thickness, own.high[last]);
    values.resize(layer.count());
    component.download(layer, values);
    add_layer(wave, grid, layer, values);
    if (moments[0] == 0) offset = values[0];
    for (const double value : values)
      moments = {moments[0] + 1, moments[1] + (value - offset),
                 moments[2] + (value - offset) * (value - offset)};
  }
  const double count = ranks.sum(moments[0]);
  const double mean = ranks.sum(moments[1] + offset * moments[0]) / count;
  const double shift = offset - mean;
  const double variance =
      ranks.sum(moments[2] + 2 * shift * moments[1] + shift * shift * moments[0]);
  if (!(variance > 1e-20 * count * mean * mean)) return;

  const double share = ranks.sum(wave.squares) / variance;
  wave = std::ranges::max(ranks.gather_to_all(std::span<const ShortestWave>(&wave, 1)), {},
                          &ShortestWave::strongest);
  if (checks.shortest_wave && checks.shortest_wave->share >= share) return;
  checks.shortest_wave = {
      component.name, share, {wave.place.begin(), wave.place.begin() + grid.dimension}};
}

void FrequencyWatch::after_steps(std::int64_t count, double size, const grids::Box& own,
                                 const std::vector<GridComponent>& components,
                                 const Communicator& ranks) {
  steps_ += count;
  time_ += static_cast<double>(count) * size;
  if (steps_ < next_sample_) return;

  times_.push_back(time_);
  Sample& sample = samples_.emplace_back(components.size());
  const auto apart = [&](int axis) { return 1 + (own.high[axis] - own.low[axis]) / sampled_rows; };
  for (int k = own.low[2] + apart(2) / 2; k < own.high[2]; k += apart(2)) {
    for (int j = own.low[1] + apart(1) / 2; j < own.high[1]; j += apart(1)) {
      const grids::Box row{{own.low[0], j, k}, {own.high[0], j + 1, k + 1}};
      for (std::size_t c = 0; c < components.size(); ++c) {
        sample[c].resize(sample[c].size() + row.count());
        components[c].download(row, std::span(sample[c]).last(row.count()));
      }
    }
  }
  if (samples_.size() < 4) return;

  phases_.push_back({phase_of_a_step(ranks), time_ - std::exchange(measured_until_, time_)});
  samples_.clear();
  times_.clear();
  next_sample_ = steps_ + std::min(16 * steps_, most_steps_between_samples);
}

// The third derivative over the first is the square of the frequency, for a wave or a decay alike.
double FrequencyWatch::phase_of_a_step(const Communicator& ranks) const {
  const double step = times_[3] - times_[2];
  double fastest = 0;
  for (std::size_t c = 0; c < samples_[0].size(); ++c) {
    std::array<double, 3> squares{};
    for (std::size_t i = 0; i < samples_[0][c].size(); ++i) {
      std::array<double, 3> slopes{};
      for (int n = 0; n < 3; ++n) {
        slopes[n] = (samples_[n + 1][c][i] - samples_[n][c][i]) / (times_[n + 1] - times_[n]);
        squares[0] += slopes[n] * slopes[n] / 3;
      }
      const double third = 6 *
                           ((slopes[2] - slopes[1]) / (times_[3] - times_[1]) -
                            (slopes[1] - slopes[0]) / (times_[2] - times_[0])) /
                           (times_[3] - times_[0]);
      squares[1] += third * third;
      squares[2] += std::pow(1e-11 * samples_[3][c][i] / step, 2);  // Rounding.
    }
    ranks.reduce(squares, Combine::sum);
    if (squares[0] > squares[2])
      fastest = std::max(fastest, std::pow(squares[1] / squares[0], 0.25));
  }
  return fastest * step;
}

std::optional<double> FrequencyWatch::mean_power(int power) const {
  if (phases_.empty()) return std::nullopt;
  double sum = 0;
  for (const auto& [phase, duration] : phases_) sum += duration * std::pow(phase, power);
  return sum / measured_until_;
}

}  // namespace weft
