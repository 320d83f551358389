#include "grids/cube/fourier.hpp"

#include "exchange/transport.hpp"

namespace weft::grids {

using kernel::Way;

// Turns one component's slabs along z into slabs along y, or back, in its own array.
//
// Modes are already in the order of their messages; planes are regrouped through one buffer. In
// both arrays a rank's own block lies between those of the ranks below and above it, and is only
// copied. So there is one transport for the messages that go up, and one for those that go down.
class Fourier::Transpose {
  using Arguments = kernel::RegroupArguments<void>;

 public:
  explicit Transpose(const Cube& cube)
      : cube_(cube),
        own_(bytes_before(cube.ranks().rank())),
        above_(bytes_before(cube.ranks().rank() + 1)) {
    const int self = cube.ranks().rank();
    std::vector<Message> below;
    std::vector<Message> above;
    for (int rank = 0; rank < cube.ranks().size(); ++rank) {
      const std::size_t bytes = bytes_before(rank + 1) - bytes_before(rank);
      if (rank != self && bytes > 0) (rank < self ? below : above).push_back({rank, bytes});
    }
    upwards_ = make_transport(cube.engine(), {.sends = above, .receives = below});
    downwards_ = make_transport(cube.engine(), {.sends = below, .receives = above});
    cube.ranks().together([&] {
      messages_ = Buffer<std::byte>(cube.device(), bytes_before(cube.ranks().size()));
      regroup_ = cube.kernel<Arguments>("grids/cube/transforms/rows.kernel.hpp", "Regroup");
    });
  }

  // One component travels at a time.
  void start(Way way, CubeModes& component) {
    auto* array = static_cast<std::byte*>(component.data());
    if (way == Way::forward) regroup(way, array);
    const std::byte* from = way == Way::forward ? messages_.data() : array;
    std::byte* to = way == Way::forward ? array : messages_.data();
    upwards_->start(from + above_);
    downwards_->start(from);
    cube_.device().copy(to + own_, from + own_, above_ - own_);
  }

  void finish(Way way, CubeModes& component) {
    auto* array = static_cast<std::byte*>(component.data());
    std::byte* to = way == Way::forward ? array : messages_.data();
    upwards_->finish(to);
    downwards_->finish(to + above_);
    if (way == Way::backward) regroup(way, array);
  }

 private:
  [[nodiscard]] Index bytes_before(int rank) const {
    return cube_.planes().first(rank) * cube_.slab().count * kernel::mode_pitch(cube_.side()) * 2 *
           bytes_of(cube_.precision());
  }

  void regroup(Way way, void* planes) {
    const int ranks = cube_.ranks().size();
    regroup_.launch(cube_.rows(), {.planes = planes,
                                   .messages = messages_.data(),
                                   .plane_count = cube_.slab().count,
                                   .least = cube_.side() / ranks,
                                   .longer = cube_.side() % ranks,
                                   .way = way});
  }

  const Cube& cube_;
  Index own_;  // Where this rank's block starts, in bytes, and where it ends.
  Index above_;
  Buffer<std::byte> messages_;
  Kernel<Arguments> regroup_;
  std::unique_ptr<Transport> upwards_;
  std::unique_ptr<Transport> downwards_;
};

Fourier::Fourier(Cube& cube) : local_(choose_transforms(cube)) {
  if (cube.ranks().size() > 1) transpose_ = std::make_unique<Transpose>(cube);
}
Fourier::~Fourier() = default;

// While a component is transposed, the one before it takes its second step, and the next its first.
void Fourier::run(Way way, const std::vector<CubeModes*>& modes, const Step& first,
                  const Step& second) {
  const auto take = [&](const Step& step, std::size_t component) {
    if (local_ && component < modes.size()) step(component);
  };
  if (!transpose_) {
    for (std::size_t i = 0; i < modes.size(); ++i) take(first, i), take(second, i);
    return;
  }
  take(first, 0);
  for (std::size_t i = 0; i < modes.size(); ++i) {
    transpose_->start(way, *modes[i]);
    if (i > 0) take(second, i - 1);
    take(first, i + 1);
    transpose_->finish(way, *modes[i]);
  }
  if (!modes.empty()) take(second, modes.size() - 1);
}

void Fourier::forward(const std::vector<CubeField*>& fields, const std::vector<CubeModes*>& modes) {
  run(
      Way::forward, modes,
      [&](std::size_t i) { local_->forward_planes(fields[i]->data(), modes[i]->data()); },
      [&](std::size_t i) { local_->forward_along_z(modes[i]->data()); });
}

void Fourier::backward(const std::vector<CubeModes*>& modes,
                       const std::vector<CubeField*>& fields) {
  run(
      Way::backward, modes, [&](std::size_t i) { local_->backward_along_z(modes[i]->data()); },
      [&](std::size_t i) { local_->backward_planes(modes[i]->data(), fields[i]->data()); });
}

}  // namespace weft::grids
