// The tables by which a GPU adds up the elements' shares of each node: see seams.kernel.hpp.
#pragma once

#include <span>

#include "elements/space/seams.kernel.hpp"
#include "mesh/mesh.hpp"
#include "runtime/buffer.hpp"

namespace weft {

class Seams {
 public:
  Seams() = default;
  // Nothing is ever added to the nodes that are `left_out`, which lie on elements' surfaces.
  Seams(Device& device, const Mesh& mesh, std::span<const int> node_of_point, Index nodes,
        std::span<const int> left_out = {});

  // For each component. Leaving nodes out does not change this.
  [[nodiscard]] Index slots() const { return next_meetings_.size(); }
  template <class Real>
  [[nodiscard]] kernel::SeamView<Real> view(Buffer<Real>& room) const {
    return {first_meetings_.data(), next_meetings_.data(), room.data(), slots()};
  }

 private:
  Buffer<int> first_meetings_;
  Buffer<int> next_meetings_;
};

}  // namespace weft
