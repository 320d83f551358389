// The metrics of discontinuous elements, in a form under which a uniform flow stays uniform.
#pragma once

#include "elements/discontinuous/packs.kernel.hpp"
#include "elements/space/space.hpp"

namespace weft {

// Collective to construct.
class ConservativeMetrics {
 public:
  explicit ConservativeMetrics(const Space& space);

  // The same on all ranks.
  [[nodiscard]] kernel::Mapping mapping() const { return mapping_; }
  // The kernel::Packs for this space, as source.
  [[nodiscard]] std::string packs_type() const;
  // As kernel::Packs reads them.
  [[nodiscard]] const double* data() const { return values_.data(); }
  // At each node. The cofactors' discrete divergence is zero, and on a face they depend on that
  // face alone.
  [[nodiscard]] std::vector<NodeMetric> of(int element) const;

 private:
  const Space& space_;
  kernel::Mapping mapping_;
  Buffer<double> values_;
};

}  // namespace weft
