// Fills and folds the ghosts of fields on a cube, however thin its rods are.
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
  // A layer of this rank, counted from the rod's first, and the rank at the other end.
  struct End {
    int rank;
    int layer;
  };
  struct Channel {
    std::unique_ptr<Transport> transport;
    Buffer<std::byte> outgoing;
    Buffer<std::byte> incoming;
  };
  // Both lists go by rank, and the layers between two ranks are in the same order at both ends.
  // A layer along z is a plane with all its ghosts, and one along y has a row of each own plane.
  struct Traffic {
    int axis;
    bool folds;
    Index rows;  // In a layer.
    std::vector<End> sent;
    std::vector<End> received;
    std::vector<std::pair<int, int>> within;  // From and to.
    std::map<std::size_t, Channel> channels;  // By the number of fields.
  };
  struct Layer {
    std::byte* start;
    Index stride;  // From row to row, in values.
  };
  using Arguments = kernel::GhostArguments<void>;

  [[nodiscard]] Traffic traffic_along(int axis, bool folds) const;
  Channel& channel_of(Traffic& traffic, std::size_t fields) const;
  void carry(Traffic& traffic, const std::vector<CubeField*>& fields);
  void move(Layer to, Layer from, Index rows, bool adds) const;
  [[nodiscard]] Layer layer_of(CubeField& field, int axis, int layer) const;

  const Cube& cube_;
  Index pitch_;
  Index row_bytes_;
  // Along each axis that is cut, in the order in which they run.
  std::vector<Traffic> filling_;
  std::vector<Traffic> folding_;
  Kernel<Arguments> wrap_;
  Kernel<Arguments> fold_;
  Kernel<kernel::LayerArguments<void>> move_layer_;
};

}  // namespace weft::grids
