#include "grids/sweeps/sweep.hpp"

#include <algorithm>

namespace weft::grids {
namespace {

// Several rows of a longer program would not fit the registers.
constexpr int most_operations_in_a_column = 250;

int column_of(const Store& store) {
  if (store.grid().dimension > 1) return store.grid().column();
  const int width = store.engine().device->pack_bytes() / static_cast<int>(sizeof(double));
  return kernel::line_points / std::max(1, width);
}

}  // namespace

void bind_arguments(kernel::GridArguments& arguments, Store& store, const Source& source,
                    double time, std::span<const double> parameters,
                    const std::function<int(int)>& rename) {
  std::ranges::copy(source.edge, arguments.shape.edge);
  arguments.time = time;
  std::copy_n(parameters.begin(), std::min(parameters.size(), std::size(arguments.parameters)),
              arguments.parameters);
  for (int number = 0; const int array : source.arrays) {
    arguments.arrays[number++] = store[rename(array)].data() + store.block().place(0, 0, 0);
  }
}

Sweep::Sweep(Store& store, const Assignments& assignments, Purpose purpose, bool is_specialised)
    : store_(store),
      arguments_{store.arguments(purpose)},
      source_(sweep_source(assignments, store.grid(), arguments_, is_specialised)),
      outputs_(static_cast<int>(assignments.size())),
      is_gpu_(store.engine().device->features().is_gpu()),
      column_(is_specialised && source_.reach[store.grid().dimension - 1] > 0 &&
                      source_.operations <= most_operations_in_a_column
                  ? column_of(store)
                  : 1) {
  const Block& block = store.block();
  // In 3D a CPU never cuts rows, so it can wrap each while it is in the cache.
  const bool wraps_rows = !is_gpu_ && store.grid().dimension == 3 && !block.is_split(0);
  std::vector<Triple> widths;
  for (const Assignment& assignment : assignments) {
    Triple width{};
    for (int axis = 0; axis < 3; ++axis)
      width[axis] = block.has_halos(axis) ? assignment.halo[axis] : 0;
    wrapped_.push_back(static_cast<char>(wraps_rows ? std::exchange(width[0], 0) : 0));
    halo_widths_ = larger(halo_widths_, width);
    widths.push_back(width);
  }
  if (halo_widths_ != Triple{})
    halo_ = std::make_unique<Halo>(store.engine(), block, widths, store.arrays_per_message());

  prepare({});
  if (is_gpu_ && source_.conditioned != 0) {
    gpu_conditions_ = {
        *store.engine().device,
        {"grids/sweeps/gpu_sweep.kernel.hpp", "GpuConditions<Program>", source_.text}};
  }
}

void Sweep::prepare(Style style) {
  Device& device = *store_.engine().device;
  if (cpu_kernels_.contains(style) || gpu_kernels_.contains(style)) return;
  if (is_gpu_) {
    const std::string type = fmt::format("GpuSweep<Program, {}>", style.column);
    gpu_kernels_[style] = {device, {"grids/sweeps/gpu_sweep.kernel.hpp", type, source_.text}};
  } else {
    const std::string type =
        fmt::format("CpuSweep<Program, {}, {}, {}>", device.pack_bytes() / sizeof(double), column_,
                    style.streams);
    cpu_kernels_[style] = {device, {"grids/sweeps/cpu_sweep.kernel.hpp", type, source_.text}};
  }
}

void Sweep::wait(Style style) {
  prepare(style);
  is_gpu_ ? gpu_kernels_.at(style).wait() : cpu_kernels_.at(style).wait();
}

Pass Sweep::bind(double time, double time_of_conditions, std::span<const double> parameters,
                 const std::function<int(int)>& rename) {
  Pass pass{this, arguments_};
  bind_arguments(pass.arguments, store_, source_, time, parameters, rename);
  pass.arguments.time_of_conditions = time_of_conditions;
  for (int k = 0; k < outputs_; ++k)
    pass.outputs.push_back(store_[rename(source_.arrays[k])].data());
  return pass;
}

void Sweep::run(const Pass& pass, const Box& box, Style style,
                const kernel::ArraysAhead& ahead) const {
  if (!is_gpu_)
    return cpu_kernels_.at(style).launch(1, {&pass.arguments, box, wrapped_.data(), ahead});

  kernel::SweepArguments arguments = pass.arguments;
  arguments.box = box;
  const int last = store_.grid().dimension - 1;
  gpu_kernels_.at(style).launch(
      box.count() / box.size(last) * ((box.size(last) + style.column - 1) / style.column),
      arguments);
  for (int face = 0; face < faces; ++face) {
    if ((source_.conditioned >> face & 1) == 0) continue;
    kernel::SweepArguments on_face = arguments;
    on_face.face = face;
    on_face.box = kernel::on_face(arguments, face);
    if (!on_face.box.is_empty()) gpu_conditions_.launch(on_face.box.count(), on_face);
  }
}

}  // namespace weft::grids
