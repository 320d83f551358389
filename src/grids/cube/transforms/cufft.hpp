// Transforms by NVIDIA's cuFFT, which is loaded as the program runs. The tests run this against a
// mock; it has not run on a GPU.
#pragma once

#include "grids/cube/transforms/transforms.hpp"
#include "runtime/devices/shared_library.hpp"

namespace weft::grids {

// Plans and enumerations are passed as ints. All return zero on success.
struct CufftCalls {
  static constexpr int forward = -1;
  static constexpr int inverse = 1;
  // Types of transform in single precision, and what double precision adds to each.
  static constexpr int real_to_complex = 0x2a;
  static constexpr int complex_to_real = 0x2c;
  static constexpr int complex_to_complex = 0x29;
  static constexpr int in_double = 0x40;

  SharedLibrary library;
  Precision precision;

  [[nodiscard]] SharedLibrary::Function find(const char* single, const char* full) const {
    return library[precision == Precision::single ? single : full];
  }

  int (*create)(int* plan) = library["cufftCreate"];
  int (*destroy)(int plan) = library["cufftDestroy"];
  int (*set_auto_allocation)(int plan, int allocates) = library["cufftSetAutoAllocation"];
  int (*make_plan)(int plan, int axes, long long* sizes, long long* input_sizes,
                   long long input_stride, long long input_distance, long long* output_sizes,
                   long long output_stride, long long output_distance, int type, long long batch,
                   std::size_t* work_bytes) = library["cufftMakePlanMany64"];
  int (*set_work_area)(int plan, void* memory) = library["cufftSetWorkArea"];
  int (*set_stream)(int plan, void* stream) = library["cufftSetStream"];

  int (*from_real)(int plan, void* from, void* to) = find("cufftExecR2C", "cufftExecD2Z");
  int (*to_real)(int plan, void* from, void* to) = find("cufftExecC2R", "cufftExecZ2D");
  int (*complex)(int plan, void* from, void* to, int direction) = find("cufftExecC2C",
                                                                       "cufftExecZ2Z");
};

// False if it is not installed.
SharedLibrary find_cufft();
// Its work goes on `stream`, in the calling thread's context. A failure to plan is a KernelError.
TransformEngine cufft_engine(const SharedLibrary& library, void* stream);

}  // namespace weft::grids
