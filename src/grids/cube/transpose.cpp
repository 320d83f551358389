#include "grids/cube/transpose.hpp"

namespace weft::grids {

using kernel::Way;

void Transpose::End::add(int rank, int self, Index bytes) {
  if (rank == self) {
    own = size;
    after_own = size + bytes;
  } else {
    (rank < self ? below : above).push_back({rank, static_cast<std::size_t>(bytes)});
  }
  size += bytes;
}

Transpose::Transpose(const Cube& cube, int axis) : cube_(cube), axis_(axis) {
  const Rods& rods = cube.rods();
  const Blocks parts = rods.parts(axis);
  const int self = cube.ranks().rank();
  // For one y, in all of this rank's planes.
  const Index bytes = cube.rod().z.count * rods.mode_pitch() * 2 * bytes_of(cube.precision());
  for (int part = 0; part < parts.ranks && self < rods.count(); ++part) {
    const int rank = rods.beside(self, axis, part);
    const Index theirs = parts.first(part + 1) - parts.first(part);
    in_buffer_.add(rank, self, bytes * (axis == 1 ? cube.rod().y.count : theirs));
    in_array_.add(rank, self, bytes * theirs);
  }

  forward_ = transports(in_buffer_, in_array_);
  const bool is_symmetric = axis == 2 || parts.total % parts.ranks == 0;
  backward_ = is_symmetric ? forward_ : transports(in_array_, in_buffer_);
  cube.ranks().together([&] {
    messages_ = Buffer<std::byte>(cube.device(), in_buffer_.size);
    regroup_ = cube.kernel<Arguments>("grids/cube/transforms/rows.kernel.hpp",
                                      axis == 1 ? "CutRows" : "Regroup");
  });
}

Transpose::Transports Transpose::transports(const End& from, const End& to) const {
  return {make_transport(cube_.engine(), {.sends = from.above, .receives = to.below}),
          make_transport(cube_.engine(), {.sends = from.below, .receives = to.above})};
}

void Transpose::start(Way way, CubeModes& component) {
  const bool is_forward = way == Way::forward;
  auto* array = static_cast<std::byte*>(component.data());
  if (is_forward) regroup(way, array);
  const std::byte* from = is_forward ? messages_.data() : array;
  std::byte* to = is_forward ? array : messages_.data();
  const End& sent = is_forward ? in_buffer_ : in_array_;
  const End& received = is_forward ? in_array_ : in_buffer_;
  const auto& [upwards, downwards] = is_forward ? forward_ : backward_;
  upwards->start(from + sent.after_own);
  downwards->start(from);
  cube_.device().copy(to + received.own, from + sent.own, sent.after_own - sent.own);
}

void Transpose::finish(Way way, CubeModes& component) {
  const bool is_forward = way == Way::forward;
  auto* array = static_cast<std::byte*>(component.data());
  std::byte* to = is_forward ? array : messages_.data();
  const auto& [upwards, downwards] = is_forward ? forward_ : backward_;
  upwards->finish(to);
  downwards->finish(to + (is_forward ? in_array_ : in_buffer_).after_own);
  if (!is_forward) regroup(way, array);
}

void Transpose::regroup(Way way, void* rows) {
  const int ranks = cube_.rods().parts(axis_).ranks;
  regroup_.launch(axis_ == 1 ? cube_.rows() * ranks : cube_.mode_rows(),
                  {.rows = rows,
                   .messages = messages_.data(),
                   .rod = cube_.rod(),
                   .columns = cube_.mode_rod().x.count,
                   .ranks = ranks,
                   .way = way});
}

}  // namespace weft::grids
