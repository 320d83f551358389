// The entry points of OpenCL's loader. Handles are passed as pointers, enumerations as unsigned
// ints, and sets of flags as 64 bits. A status is zero on success.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/devices/shared_library.hpp"

namespace weft {

struct OpenClCalls {
  using Flags = std::uint64_t;
  using Size = std::size_t;

  // Questions to a device, each followed by the flags in its answer.
  static constexpr unsigned device_type = 0x1000;
  static constexpr Flags cpu_type = 2, gpu_type = 4, any_type = 0xffffffff;
  static constexpr unsigned compute_units = 0x1002;
  static constexpr unsigned largest_group = 0x1004;
  static constexpr unsigned address_bits = 0x100d;
  static constexpr unsigned largest_allocation = 0x1010;
  static constexpr unsigned memory_bytes = 0x101f;
  static constexpr unsigned local_bytes = 0x1023;
  static constexpr unsigned device_name = 0x102b;
  static constexpr unsigned driver_version = 0x102d;
  static constexpr unsigned extensions = 0x1030;
  static constexpr unsigned double_precision = 0x1032;
  static constexpr unsigned shares_host_memory = 0x1035;
  static constexpr unsigned virtual_memory = 0x1053;
  static constexpr Flags shares_buffers = 1, shares_all_memory = 4;
  static constexpr unsigned intermediate_languages = 0x105b;
  static constexpr unsigned generic_pointers = 0x1069;
  static constexpr unsigned unique_name = 0x106a, pci_address = 0x410f;
  static constexpr unsigned sub_group_widths = 0x4108;
  static constexpr unsigned float_atomics = 0x4231, double_atomics = 0x4232;
  static constexpr Flags global_and_local_addition = 1U << 1U | 1U << 17U;
  // To a platform, a program, a kernel and an event.
  static constexpr unsigned platform_name = 0x902;
  static constexpr unsigned binary_sizes = 0x1165, binaries = 0x1166, build_log = 0x1183;
  static constexpr unsigned kernel_largest_group = 0x11b0, reachable_memory = 0x11b6;
  static constexpr unsigned end_in_nanoseconds = 0x1283;
  // Of a queue.
  static constexpr Flags queue_flags = 0x1093, timed_queue = 2;
  // Of memory, and of a mapping.
  static constexpr Flags read_write = 1, read_only = 4, in_host_memory = 16, copied_from_host = 32;
  static constexpr Flags to_read_and_write = 3;

  SharedLibrary library;

  int (*platforms)(unsigned room, void** platforms, unsigned* count) = library["clGetPlatformIDs"];
  int (*devices)(void* platform, Flags type, unsigned room, void** devices,
                 unsigned* count) = library["clGetDeviceIDs"];
  using Ask = int (*)(void* object, unsigned question, Size room, void* answer, Size* size);
  using AskOnDevice = int (*)(void* object, void* device, unsigned question, Size room,
                              void* answer, Size* size);
  Ask ask_platform = library["clGetPlatformInfo"];
  Ask ask_device = library["clGetDeviceInfo"];
  Ask ask_program = library["clGetProgramInfo"];
  Ask ask_time = library["clGetEventProfilingInfo"];
  AskOnDevice ask_build = library["clGetProgramBuildInfo"];
  AskOnDevice ask_kernel = library["clGetKernelWorkGroupInfo"];

  using Release = int (*)(void* object);
  Release release_context = library["clReleaseContext"];
  Release release_queue = library["clReleaseCommandQueue"];
  Release release_event = library["clReleaseEvent"];
  Release release_buffer = library["clReleaseMemObject"];
  Release release_program = library["clReleaseProgram"];
  Release release_kernel = library["clReleaseKernel"];

  void* (*create_context)(const void* properties, unsigned count, void* const* devices,
                          void* callback, void* data, int* status) = library["clCreateContext"];
  void* (*create_queue)(void* context, void* device, const void* properties,
                        int* status) = library["clCreateCommandQueueWithProperties"];
  int (*flush)(void* queue) = library["clFlush"];
  int (*finish)(void* queue) = library["clFinish"];
  int (*wait_for_events)(unsigned count, void* const* events) = library["clWaitForEvents"];

  void* (*allocate)(void* context, Flags flags, Size bytes,
                    unsigned alignment) = library["clSVMAlloc"];
  void (*release)(void* context, void* memory) = library["clSVMFree"];
  void* (*create_buffer)(void* context, Flags flags, Size bytes, const void* from,
                         int* status) = library["clCreateBuffer"];

  void* (*program_from_spirv)(void* context, const void* spirv, Size bytes,
                              int* status) = library["clCreateProgramWithIL"];
  void* (*program_from_binary)(void* context, unsigned count, void* const* devices,
                               const Size* sizes, const char* const* binaries, int* statuses,
                               int* status) = library["clCreateProgramWithBinary"];
  int (*build)(void* program, unsigned count, void* const* devices, const char* options,
               void* callback, void* data) = library["clBuildProgram"];
  void* (*create_kernel)(void* program, const char* name, int* status) = library["clCreateKernel"];
  using Tell = int (*)(void* kernel, unsigned which, Size bytes, const void* value);
  Tell set_argument = library["clSetKernelArg"];
  Tell tell_kernel = library["clSetKernelExecInfo"];

  // What goes into a queue comes after `waits` events, and may give one of its own.
  using Mark = int (*)(void* queue, unsigned waits, void* const* after, void** event);
  Mark mark = library["clEnqueueMarkerWithWaitList"];
  Mark hold = library["clEnqueueBarrierWithWaitList"];
  int (*copy)(void* queue, unsigned blocks, void* to, const void* from, Size bytes, unsigned waits,
              void* const* after, void** event) = library["clEnqueueSVMMemcpy"];
  int (*fill)(void* queue, void* memory, const void* pattern, Size pattern_bytes, Size bytes,
              unsigned waits, void* const* after, void** event) = library["clEnqueueSVMMemFill"];
  void* (*map)(void* queue, void* buffer, unsigned blocks, Flags flags, Size offset, Size bytes,
               unsigned waits, void* const* after, void** event,
               int* status) = library["clEnqueueMapBuffer"];
  int (*unmap)(void* queue, void* buffer, void* memory, unsigned waits, void* const* after,
               void** event) = library["clEnqueueUnmapMemObject"];
  int (*launch)(void* queue, void* kernel, unsigned dimensions, const Size* offset,
                const Size* range, const Size* group_size, unsigned waits, void* const* after,
                void** event) = library["clEnqueueNDRangeKernel"];
};

}  // namespace weft
