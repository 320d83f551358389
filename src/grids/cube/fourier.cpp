#include "grids/cube/fourier.hpp"

#include "grids/cube/transpose.hpp"

namespace weft::grids {

using kernel::Way;

Fourier::Fourier(Cube& cube) : local_(choose_transforms(cube)) {
  if (!cube.has_slabs()) to_y_ = std::make_unique<Transpose>(cube, 1);
  if (cube.ranks().size() > 1) to_z_ = std::make_unique<Transpose>(cube, 2);
}
Fourier::~Fourier() = default;

// While a component is transposed, the one before it takes its second step, and the next its first.
void Fourier::run(Transpose* transpose, Way way, const std::vector<CubeModes*>& modes,
                  const Step& first, const Step& second) {
  const auto take = [&](const Step& step, std::size_t component) {
    if (local_ && step && component < modes.size()) step(component);
  };
  if (transpose == nullptr) {
    for (std::size_t i = 0; i < modes.size(); ++i) take(first, i), take(second, i);
    return;
  }
  take(first, 0);
  for (std::size_t i = 0; i < modes.size(); ++i) {
    transpose->start(way, *modes[i]);
    if (i > 0) take(second, i - 1);
    take(first, i + 1);
    transpose->finish(way, *modes[i]);
  }
  if (!modes.empty()) take(second, modes.size() - 1);
}

void Fourier::forward(const std::vector<CubeField*>& fields, const std::vector<CubeModes*>& modes) {
  const Step planes = [&](std::size_t i) {
    local_->forward_planes(fields[i]->data(), modes[i]->data());
  };
  const Step columns = [&](std::size_t i) { local_->forward_columns(modes[i]->data()); };
  if (to_y_) run(to_y_.get(), Way::forward, modes, planes, {});
  run(to_z_.get(), Way::forward, modes, to_y_ ? columns : planes, columns);
}

void Fourier::backward(const std::vector<CubeModes*>& modes,
                       const std::vector<CubeField*>& fields) {
  const Step columns = [&](std::size_t i) { local_->backward_columns(modes[i]->data()); };
  const Step planes = [&](std::size_t i) {
    local_->backward_planes(modes[i]->data(), fields[i]->data());
  };
  run(to_z_.get(), Way::backward, modes, columns, to_y_ ? columns : planes);
  if (to_y_) run(to_y_.get(), Way::backward, modes, {}, planes);
}

}  // namespace weft::grids
