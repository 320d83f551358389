#include "grids/cube/transforms/cufft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grids/cube/transforms/arguments.kernel.hpp"

namespace weft::grids {
namespace {

void check(int status, std::string_view action) {
  if (status != 0) throw KernelError(fmt::format("cuFFT cannot {}: error {}", action, status));
}

CufftCalls calls_in(const SharedLibrary& library, Precision precision) {
  try {
    return {library, precision};
  } catch (const Unavailable& reason) {
    throw KernelError(reason.what());
  }
}

// What cuFFT calls an advanced data layout.
struct Layout {
  std::vector<long long> sizes;  // Of the array that holds one transform, the slowest axis first.
  long long stride = 1;
  long long distance = 1;  // From one transform to the next.
};

class Plan {
 public:
  explicit Plan(const CufftCalls& calls) : calls_(calls) {
    check(calls.create(&handle_), "make a plan");
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { calls_.destroy(handle_); }

  // Gives the bytes of work area that it needs.
  std::size_t make(int type, int side, Layout from, Layout to, Index batch) {
    std::vector<long long> sizes(from.sizes.size(), side);
    if (calls_.precision == Precision::full) type += CufftCalls::in_double;
    std::size_t bytes = 0;
    check(calls_.set_auto_allocation(handle_, 0), "leave memory to weft");
    check(calls_.make_plan(handle_, static_cast<int>(sizes.size()), sizes.data(), from.sizes.data(),
                           from.stride, from.distance, to.sizes.data(), to.stride, to.distance,
                           type, batch, &bytes),
          "plan this transform");
    return bytes;
  }
  [[nodiscard]] int handle() const { return handle_; }

 private:
  const CufftCalls& calls_;
  int handle_ = 0;
};

class CufftTransforms final : public Transforms {
  using Arguments = kernel::TidyArguments<void>;

 public:
  CufftTransforms(const Cube& cube, const SharedLibrary& library, void* stream)
      : calls_(calls_in(library, cube.precision())),
        rows_(cube.rows()),
        tidy_(cube.kernel<Arguments>("grids/cube/transforms/rows.kernel.hpp", "TidyPlanes")) {
    const int side = cube.side();
    const auto [y, z] = cube.rod();
    const Index pitch = kernel::mode_pitch(side, 1);
    Layout field{.sizes = {side, kernel::cube_pitch(side)}, .distance = cube.rods().plane()};
    Layout planes{.sizes = {side, pitch}, .distance = y.count * pitch};
    int batch = z.count;
    // Ghosts lie between a rod's planes, so its rows are evenly spaced only within each.
    if (!cube.has_slabs()) {
      runs_ = z.count;
      field_step_ = field.distance * bytes_of(cube.precision());
      modes_step_ = 2 * planes.distance * bytes_of(cube.precision());
      field = {.sizes = {kernel::cube_pitch(side)}, .distance = kernel::cube_pitch(side)};
      planes = {.sizes = {pitch}, .distance = pitch};
      batch = y.count;
    }
    const Layout across{.sizes = {side}, .stride = z.count * cube.rods().mode_pitch()};
    // The plans never run at once, so they share one work area.
    const std::size_t bytes = std::max(
        {forward_.make(CufftCalls::real_to_complex, side, field, planes, batch),
         backward_.make(CufftCalls::complex_to_real, side, planes, field, batch),
         columns_.make(CufftCalls::complex_to_complex, side, across, across, across.stride)});
    work_ = Buffer<std::byte>(cube.device(), std::max<Index>(bytes, 1));
    for (const Plan* plan : {&forward_, &backward_, &columns_}) {
      check(calls_.set_work_area(plan->handle(), work_.data()), "take its work area");
      check(calls_.set_stream(plan->handle(), stream), "join weft's stream");
    }
  }

  void forward_planes(const void* field, void* planes) override {
    in_runs(const_cast<void*>(field), planes, [&](void* values, void* modes) {
      return calls_.from_real(forward_.handle(), values, modes);
    });
    tidy_.launch(rows_, {.planes = planes, .way = kernel::Way::forward});
  }
  void backward_planes(void* planes, void* field) override {
    tidy_.launch(rows_, {.planes = planes, .way = kernel::Way::backward});
    in_runs(field, planes, [&](void* values, void* modes) {
      return calls_.to_real(backward_.handle(), modes, values);
    });
  }
  void forward_columns(void* modes) override { columns(modes, CufftCalls::forward); }
  void backward_columns(void* modes) override { columns(modes, CufftCalls::inverse); }

 private:
  void in_runs(void* field, void* planes, const auto& transform) const {
    for (Index run = 0; run < runs_; ++run) {
      check(transform(static_cast<std::byte*>(field) + run * field_step_,
                      static_cast<std::byte*>(planes) + run * modes_step_),
            "transform planes");
    }
  }
  void columns(void* modes, int direction) const {
    check(calls_.complex(columns_.handle(), modes, modes, direction), "transform columns");
  }

  CufftCalls calls_;
  Index rows_;
  // A plan for planes runs so many times, so many bytes apart.
  Index runs_ = 1;
  Index field_step_ = 0;
  Index modes_step_ = 0;
  Kernel<Arguments> tidy_;
  Buffer<std::byte> work_;
  Plan forward_{calls_};
  Plan backward_{calls_};
  Plan columns_{calls_};
};

}  // namespace

// CUDA 13 has the first, and CUDA 12 the second.
SharedLibrary find_cufft() {
  return SharedLibrary({"libcufft.so.12", "libcufft.so.11"},
                       toolkit_folders({"CUDA_HOME", "CUDA_PATH"}, "/usr/local/cuda"));
}

TransformEngine cufft_engine(const SharedLibrary& library, void* stream) {
  return {"cufft", [=](const Cube& cube) {
            return std::make_unique<CufftTransforms>(cube, library, stream);
          }};
}

}  // namespace weft::grids
