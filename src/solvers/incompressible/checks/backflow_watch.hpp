// Notices when fluid that returns through an outflow feeds the flow.
//
// At a constant pressure, a vortex that leaves draws in a jet, which may grow without bound. Dong's
// term stops that, but cannot be the default: it would spoil pressure inlets, and the parallel
// flows that run both ways through an open end, which a constant pressure leaves exact.
#pragma once

#include "formats/hdf5/checkpoint.hpp"
#include "solvers/incompressible/flow.hpp"

namespace weft::incompressible {

class BackflowWatch {
 public:
  explicit BackflowWatch(const Context& context);

  [[nodiscard]] bool is_due(const Flow& flow) const;
  // Collective. It takes the root mean square of the speed.
  void sample(double mean_speed, double time);
  [[nodiscard]] std::optional<Finding> finding() const;

  void save(CheckpointWriter& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  struct Opening {
    int boundary;
    expression::Probe fluxes;
  };
  struct Jet {
    int boundary = 0;
    double speed = 0;
    double time = 0;
  };

  const Problem& problem_;
  int dimension_;
  std::vector<Opening> openings_;
  double highest_mean_speed_ = 0;
  Jet fastest_;
};

}  // namespace weft::incompressible
