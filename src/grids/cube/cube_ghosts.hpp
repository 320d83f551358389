// Fills and folds the ghosts of fields on a cube, however thin its slabs are.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "exchange/transport.hpp"
#include "grids/cube/cube.hpp"
#include "grids/cube/cube_ghosts.kernel.hpp"

namespace weft::grids {

class CubeGhosts {
 public:
  explicit CubeGhosts(const Cube& cube);

  // As Cube::fill_ghosts and Cube::fold_ghosts.
  void fill(const std::vector<CubeField*>& fields);
  void fold(const std::vector<CubeField*>& fields);

 private:
  // A plane of this rank, counted from the slab's first, and the rank at the other end.
  struct End {
    int rank;
    int plane;
  };
  struct Channel {
    std::unique_ptr<Transport> transport;
    Buffer<std::byte> outgoing;
    Buffer<std::byte> incoming;
  };
  // Both lists go by rank, and the planes between two ranks are in the same order at both ends.
  struct Traffic {
    std::vector<End> sent;
    std::vector<End> received;
    std::vector<std::pair<int, int>> within;  // From and to.
    std::map<std::size_t, Channel> channels;  // By the number of fields.
  };
  using Arguments = kernel::GhostArguments<void>;

  [[nodiscard]] Traffic towards_ghosts(std::span<const int> layers) const;
  Channel& channel_of(Traffic& traffic, std::size_t fields) const;
  void carry(Traffic& traffic, const std::vector<CubeField*>& fields, const auto& deliver);
  [[nodiscard]] std::byte* start_of(CubeField& field, int plane) const;

  const Cube& cube_;
  std::size_t plane_bytes_;
  Traffic filling_;
  Traffic folding_;
  Kernel<Arguments> wrap_;
  Kernel<Arguments> fold_;
  Kernel<Arguments> add_;
};

}  // namespace weft::grids
