// Fourier transforms of real fields on a cube, distributed over its rods.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "grids/cube/transforms/arguments.kernel.hpp"
#include "grids/cube/transforms/transforms.hpp"

namespace weft::grids {

class Transpose;

// All members are collective. Neither direction is normalised: the two together multiply by the
// number of cells. One component's messages travel while the next is transformed.
class Fourier {
 public:
  // The cube must outlive it.
  explicit Fourier(Cube& cube);
  Fourier(const Fourier&) = delete;
  Fourier& operator=(const Fourier&) = delete;
  ~Fourier();

  // modes(n) = Σ field(x) exp(-2πi n·x). The fields are left as they are.
  void forward(const std::vector<CubeField*>& fields, const std::vector<CubeModes*>& modes);
  // field(x) = Σ modes(n) exp(2πi n·x). It spoils the modes, and does not fill ghosts. In the
  // planes n_x = 0 and N/2, only the Hermitian part (modes(n) + modes(-n)*) / 2 counts.
  void backward(const std::vector<CubeModes*>& modes, const std::vector<CubeField*>& fields);

 private:
  using Step = std::function<void(std::size_t component)>;

  void run(Transpose* transpose, kernel::Way way, const std::vector<CubeModes*>& modes,
           const Step& first, const Step& second);

  std::unique_ptr<Transforms> local_;  // Null on a rank that holds nothing.
  std::unique_ptr<Transpose> to_y_;    // Among the ranks along y. Null for slabs.
  std::unique_ptr<Transpose> to_z_;    // Among those along z. Null on one rank.
};

}  // namespace weft::grids
