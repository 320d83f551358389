// The entry points of CUDA's driver and of HIP's runtime, which mirrors it. Handles and device
// addresses are passed as pointers, and enumerations as ints. All return zero on success.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/devices/shared_library.hpp"

namespace weft {

enum class Vendor : std::uint8_t { nvidia, amd };

struct VendorCalls {
  // The two agree on these.
  static constexpr int out_of_memory = 2;
  static constexpr unsigned non_blocking_stream = 1;
  static constexpr int highest_priority = -100;  // Each takes it for the highest that it has.
  static constexpr unsigned event_without_timing = 2;
  static constexpr int function_largest_group = 0;
  static constexpr int capture_of_this_thread = 1;

  SharedLibrary library;
  Vendor vendor;

  [[nodiscard]] SharedLibrary::Function find(const char* cuda, const char* hip) const {
    return library[vendor == Vendor::nvidia ? cuda : hip];
  }

  int (*initialize)(unsigned flags) = find("cuInit", "hipInit");
  int (*device_count)(int* count) = find("cuDeviceGetCount", "hipGetDeviceCount");
  int (*device)(int* device, int number) = find("cuDeviceGet", "hipDeviceGet");
  int (*device_name)(char* name, int room, int device) = find("cuDeviceGetName",
                                                              "hipDeviceGetName");
  int (*device_attribute)(int* value, int attribute, int device) = find("cuDeviceGetAttribute",
                                                                        "hipDeviceGetAttribute");
  int (*device_place)(char* place, int room, int device) = find("cuDeviceGetPCIBusId",
                                                                "hipDeviceGetPCIBusId");

  int (*memory_info)(std::size_t* free, std::size_t* total) = find("cuMemGetInfo_v2",
                                                                   "hipMemGetInfo");
  int (*allocate)(void** memory, std::size_t bytes) = find("cuMemAlloc_v2", "hipMalloc");
  int (*release)(void* memory) = find("cuMemFree_v2", "hipFree");
  int (*allocate_pinned)(void** memory, std::size_t bytes, unsigned flags) = find("cuMemHostAlloc",
                                                                                  "hipHostMalloc");
  int (*release_pinned)(void* memory) = find("cuMemFreeHost", "hipHostFree");

  using Copy = int (*)(void* to, const void* from, std::size_t bytes, void* stream);
  Copy copy_to_device = find("cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync");
  Copy copy_to_host = find("cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync");
  Copy copy_within_device = find("cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync");
  int (*fill)(void* memory, unsigned char value, std::size_t bytes,
              void* stream) = find("cuMemsetD8Async", "hipMemsetD8Async");

  int (*create_stream)(void** stream, unsigned flags) = find("cuStreamCreate",
                                                             "hipStreamCreateWithFlags");
  int (*create_urgent_stream)(void** stream, unsigned flags,
                              int priority) = find("cuStreamCreateWithPriority",
                                                   "hipStreamCreateWithPriority");
  int (*destroy_stream)(void* stream) = find("cuStreamDestroy_v2", "hipStreamDestroy");
  int (*wait_for_stream)(void* stream) = find("cuStreamSynchronize", "hipStreamSynchronize");
  int (*order_after)(void* stream, void* event, unsigned flags) = find("cuStreamWaitEvent",
                                                                       "hipStreamWaitEvent");
  int (*create_event)(void** event, unsigned flags) = find("cuEventCreate",
                                                           "hipEventCreateWithFlags");
  int (*destroy_event)(void* event) = find("cuEventDestroy_v2", "hipEventDestroy");
  int (*record_event)(void* event, void* stream) = find("cuEventRecord", "hipEventRecord");
  int (*wait_for_event)(void* event) = find("cuEventSynchronize", "hipEventSynchronize");
  int (*time_between)(float* milliseconds, void* earlier, void* later) =
      find(library.has("cuEventElapsedTime_v2") ? "cuEventElapsedTime_v2" : "cuEventElapsedTime",
           "hipEventElapsedTime");

  int (*begin_capture)(void* stream, int mode) = find("cuStreamBeginCapture_v2",
                                                      "hipStreamBeginCapture");
  int (*end_capture)(void* stream, void** graph) = find("cuStreamEndCapture",
                                                        "hipStreamEndCapture");
  int (*destroy_graph)(void* graph) = find("cuGraphDestroy", "hipGraphDestroy");
  int (*instantiate)(void** runnable, void* graph,
                     unsigned long long flags) = find("cuGraphInstantiateWithFlags",
                                                      "hipGraphInstantiateWithFlags");
  int (*launch_graph)(void* runnable, void* stream) = find("cuGraphLaunch", "hipGraphLaunch");
  int (*destroy_runnable)(void* runnable) = find("cuGraphExecDestroy", "hipGraphExecDestroy");

  int (*load_module)(void** module, const void* image) = find("cuModuleLoadData",
                                                              "hipModuleLoadData");
  int (*unload_module)(void* module) = find("cuModuleUnload", "hipModuleUnload");
  int (*module_function)(void** function, void* module,
                         const char* name) = find("cuModuleGetFunction", "hipModuleGetFunction");
  int (*module_global)(void** address, std::size_t* bytes, void* module,
                       const char* name) = find("cuModuleGetGlobal_v2", "hipModuleGetGlobal");
  int (*function_attribute)(int* value, int attribute,
                            void* function) = find("cuFuncGetAttribute", "hipFuncGetAttribute");
  int (*launch)(void* function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                unsigned size_x, unsigned size_y, unsigned size_z, unsigned local_bytes,
                void* stream, void** parameters,
                void** extra) = find("cuLaunchKernel", "hipModuleLaunchKernel");
};

struct CudaCalls {
  // Attributes of a device.
  static constexpr int largest_group = 1;
  static constexpr int multiprocessors = 16;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;
  static constexpr int most_local_bytes = 97;
  // Of a function.
  static constexpr int allowed_local_bytes = 8;

  SharedLibrary library;

  int (*version)(int* version) = library["cuDriverGetVersion"];
  int (*error_text)(int status, const char** text) = library["cuGetErrorString"];
  int (*retain_context)(void** context, int device) = library["cuDevicePrimaryCtxRetain"];
  int (*release_context)(int device) = library["cuDevicePrimaryCtxRelease_v2"];
  int (*use_context)(void* context) = library["cuCtxSetCurrent"];
  int (*set_function_attribute)(void* function, int attribute,
                                int value) = library["cuFuncSetAttribute"];
};

struct HipCalls {
  // Attributes of a device. They kept their numbers from ROCm 5 on.
  static constexpr int largest_group = 56;
  static constexpr int multiprocessors = 63;
  static constexpr int most_local_bytes = 74;
  // More than hipDeviceProp_t takes in any version.
  static constexpr std::size_t properties_bytes = 8192;

  SharedLibrary library;

  const char* (*error_text)(int status) = library["hipGetErrorString"];
  int (*use_device)(int device) = library["hipSetDevice"];
  int (*properties)(void* properties, int device) =
      library[library.has("hipGetDevicePropertiesR0600") ? "hipGetDevicePropertiesR0600"
                                                         : "hipGetDeviceProperties"];
};

}  // namespace weft
