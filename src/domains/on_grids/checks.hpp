// Measures a grid solver's errors on the host, from samples that are small beside a run's work.
#pragma once

#include "domains/checks.hpp"
#include "formats/grid_values.hpp"
#include "grids/blocks/grid.hpp"
#include "ranks/communicator.hpp"

namespace weft {

// One component of a field on this rank.
struct GridComponent {
  std::string name;
  BoxValues download;  // In the grid's indices.
};

// Collective. Notes the field with the most of its variance in the shortest wave, if it is worse
// than the one that the checks have. It reads `own`, or after few `steps` some layers of it.
void check_shortest_wave(Checks& checks, const grids::Grid& grid, const grids::Box& own,
                         const GridComponent& component, std::int64_t steps,
                         const Communicator& ranks);

// Takes the frequency of the fields from their differences over four consecutive steps.
class FrequencyWatch {
 public:
  // Before each batch of steps: how many it may have.
  [[nodiscard]] std::int64_t steps_allowed() const {
    return std::max<std::int64_t>(1, next_sample_ - steps_);
  }
  // Collective, after it.
  void after_steps(std::int64_t count, double size, const grids::Box& own,
                   const std::vector<GridComponent>& components, const Communicator& ranks);

  // The mean, over the samples so far, of the angular frequency times the step, to this power.
  [[nodiscard]] std::optional<double> mean_power(int power) const;

 private:
  using Sample = std::vector<std::vector<double>>;  // By component.

  [[nodiscard]] double phase_of_a_step(const Communicator& ranks) const;

  std::int64_t steps_ = 0;
  std::int64_t next_sample_ = 16;
  double time_ = 0;
  std::vector<Sample> samples_;
  std::vector<double> times_;
  std::vector<std::array<double, 2>> phases_;  // Each with the time that it stands for.
  double measured_until_ = 0;
};

}  // namespace weft
