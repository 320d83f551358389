// A mock of libcuda, built from NVIDIA's own headers: they give its symbols' versions, and weft's
// signatures and constants are checked against them.
#include <cuda.h>
#include <nvrtc.h>

#include <bit>

#include "runtime/devices/rtc_calls.hpp"
#include "runtime/devices/vendor_calls.hpp"
#include "runtime/mocks/gpu.hpp"

using namespace weft;
using Result = CUresult;
using Kind = MockGpu::Kind;

namespace {

MockGpu gpu;

void* address(CUdeviceptr memory) { return std::bit_cast<void*>(memory); }

int attribute_of(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 100;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return 9;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return 227 * 1024;
    default:
      return -1;
  }
}

}  // namespace

extern "C" MockGpu* weft_mock_gpu() { return &gpu; }

static_assert(VendorCalls::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(VendorCalls::non_blocking_stream == CU_STREAM_NON_BLOCKING);
static_assert(VendorCalls::event_without_timing == CU_EVENT_DISABLE_TIMING);
static_assert(VendorCalls::function_largest_group == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(VendorCalls::capture_of_this_thread == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
static_assert(CudaCalls::allowed_local_bytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

WEFT_CHECK_CALL(RtcCalls::version, nvrtcVersion);
WEFT_CHECK_CALL(RtcCalls::create, nvrtcCreateProgram);
WEFT_CHECK_CALL(RtcCalls::destroy, nvrtcDestroyProgram);
WEFT_CHECK_CALL(RtcCalls::compile, nvrtcCompileProgram);
WEFT_CHECK_CALL(RtcCalls::log_size, nvrtcGetProgramLogSize);
WEFT_CHECK_CALL(RtcCalls::log, nvrtcGetProgramLog);
WEFT_CHECK_CALL(RtcCalls::code_size, nvrtcGetCUBINSize);
WEFT_CHECK_CALL(RtcCalls::code, nvrtcGetCUBIN);
WEFT_CHECK_CALL(NvrtcCalls::architecture_count, nvrtcGetNumSupportedArchs);
WEFT_CHECK_CALL(NvrtcCalls::architectures, nvrtcGetSupportedArchs);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
// clang-format off
// NVRTC 13 asks any driver that it finds for this, to reach its cache.
extern "C" CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }

WEFT_MOCK(VendorCalls::initialize, cuInit, (unsigned flags), flags)
WEFT_MOCK(CudaCalls::version, cuDriverGetVersion, (int* version), answer(version, CUDA_VERSION))
WEFT_MOCK(CudaCalls::error_text, cuGetErrorString, (CUresult status, const char** text),
          answer(text, status == CUDA_ERROR_ILLEGAL_ADDRESS ? "illegal address" : "refused"))
WEFT_MOCK(VendorCalls::device_count, cuDeviceGetCount, (int* count), answer(count, gpu.devices))
WEFT_MOCK(VendorCalls::device, cuDeviceGet, (CUdevice* device, int number), answer(device, number))
WEFT_MOCK(VendorCalls::device_name, cuDeviceGetName, (char* name, int room, CUdevice),
          (std::strncpy(name, "Mock", room), 0))
WEFT_MOCK(VendorCalls::device_place, cuDeviceGetPCIBusId, (char* place, int room, int device),
          (std::snprintf(place, room, "0000:%02x:00.0", device), 0))
WEFT_MOCK(VendorCalls::device_attribute, cuDeviceGetAttribute,
          (int* value, CUdevice_attribute which, CUdevice), answer(value, attribute_of(which)))
WEFT_MOCK(CudaCalls::retain_context, cuDevicePrimaryCtxRetain, (CUcontext* context, CUdevice device),
          answer(context, std::bit_cast<CUcontext>(device + 1L)))
WEFT_MOCK(CudaCalls::use_context, cuCtxSetCurrent, (CUcontext context),
          answer(&gpu.chosen, std::bit_cast<long>(context) - 1))
WEFT_MOCK(CudaCalls::release_context, cuDevicePrimaryCtxRelease, (CUdevice),
          answer(&gpu.chosen, -1))

WEFT_MOCK(VendorCalls::memory_info, cuMemGetInfo, (size_t* free, size_t* total),
          (*total = gpu.memory_bytes, *free = *total / 2, gpu.state()))
WEFT_MOCK(VendorCalls::allocate, cuMemAlloc, (CUdeviceptr* memory, size_t bytes),
          gpu.make(Kind::device_memory, memory, bytes))
WEFT_MOCK(VendorCalls::release, cuMemFree, (CUdeviceptr memory),
          gpu.destroy(Kind::device_memory, address(memory)))
WEFT_MOCK(VendorCalls::allocate_pinned, cuMemHostAlloc, (void** memory, size_t bytes, unsigned),
          gpu.make(Kind::pinned_memory, memory, bytes))
WEFT_MOCK(VendorCalls::release_pinned, cuMemFreeHost, (void* memory),
          gpu.destroy(Kind::pinned_memory, memory))
WEFT_MOCK(VendorCalls::copy_to_device, cuMemcpyHtoDAsync,
          (CUdeviceptr to, const void* from, size_t bytes, CUstream stream),
          gpu.copy(Direction::to_device, address(to), from, bytes, stream))
WEFT_MOCK(VendorCalls::copy_to_host, cuMemcpyDtoHAsync,
          (void* to, CUdeviceptr from, size_t bytes, CUstream stream),
          gpu.copy(Direction::to_host, to, address(from), bytes, stream))
WEFT_MOCK(VendorCalls::copy_within_device, cuMemcpyDtoDAsync,
          (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),
          gpu.copy(Direction::within_device, address(to), address(from), bytes, stream))
WEFT_MOCK(VendorCalls::fill, cuMemsetD8Async,
          (CUdeviceptr memory, unsigned char value, size_t bytes, CUstream stream),
          gpu.fill(address(memory), value, bytes, stream))

WEFT_MOCK(VendorCalls::create_stream, cuStreamCreate, (CUstream* stream, unsigned),
          gpu.make(Kind::stream, stream))
WEFT_MOCK(VendorCalls::create_urgent_stream, cuStreamCreateWithPriority,
          (CUstream* stream, unsigned, int priority),
          priority < 0 ? gpu.make(Kind::stream, stream) : MockGpu::invalid_value)
WEFT_MOCK(VendorCalls::destroy_stream, cuStreamDestroy, (CUstream stream),
          gpu.destroy(Kind::stream, stream))
WEFT_MOCK(VendorCalls::wait_for_stream, cuStreamSynchronize, (CUstream stream),
          gpu.enqueue("synchronize", stream))
WEFT_MOCK(VendorCalls::order_after, cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned),
          gpu.enqueue("order", stream, gpu.holds(Kind::event, event)))
WEFT_MOCK(VendorCalls::create_event, cuEventCreate, (CUevent* event, unsigned),
          gpu.make(Kind::event, event))
WEFT_MOCK(VendorCalls::destroy_event, cuEventDestroy, (CUevent event),
          gpu.destroy(Kind::event, event))
WEFT_MOCK(VendorCalls::record_event, cuEventRecord, (CUevent event, CUstream stream),
          gpu.enqueue("record", stream, gpu.holds(Kind::event, event)))
WEFT_MOCK(VendorCalls::wait_for_event, cuEventSynchronize, (CUevent event), gpu.wait(event))
WEFT_MOCK(VendorCalls::time_between, cuEventElapsedTime, (float* time, CUevent earlier, CUevent later),
          gpu.time_between(time, earlier, later))

WEFT_MOCK(VendorCalls::begin_capture, cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode),
          gpu.begin_capture(stream))
WEFT_MOCK(VendorCalls::end_capture, cuStreamEndCapture, (CUstream, CUgraph* graph),
          gpu.end_capture(graph))
WEFT_MOCK(VendorCalls::destroy_graph, cuGraphDestroy, (CUgraph graph), gpu.destroy(Kind::graph, graph))
WEFT_MOCK(VendorCalls::instantiate, cuGraphInstantiateWithFlags,
          (CUgraphExec* runnable, CUgraph graph, unsigned long long), gpu.instantiate(runnable, graph))
WEFT_MOCK(VendorCalls::launch_graph, cuGraphLaunch, (CUgraphExec runnable, CUstream stream),
          gpu.launch_graph(runnable, stream))
WEFT_MOCK(VendorCalls::destroy_runnable, cuGraphExecDestroy, (CUgraphExec runnable),
          gpu.destroy(Kind::graph, runnable))

WEFT_MOCK(VendorCalls::load_module, cuModuleLoadData, (CUmodule* module, const void* image),
          gpu.load(module, image, 48 * 1024))
WEFT_MOCK(VendorCalls::unload_module, cuModuleUnload, (CUmodule module),
          gpu.destroy(Kind::module, module))
WEFT_MOCK(VendorCalls::module_function, cuModuleGetFunction,
          (CUfunction* function, CUmodule module, const char* name),
          gpu.find(function, nullptr, module, name))
WEFT_MOCK(VendorCalls::module_global, cuModuleGetGlobal,
          (CUdeviceptr* memory, size_t* bytes, CUmodule module, const char* name),
          gpu.find(memory, bytes, module, name))
WEFT_MOCK(VendorCalls::function_attribute, cuFuncGetAttribute,
          (int* value, CUfunction_attribute, CUfunction), answer(value, 1024))
WEFT_MOCK(CudaCalls::set_function_attribute, cuFuncSetAttribute,
          (CUfunction function, CUfunction_attribute, int bytes),
          answer(&gpu.object(function).allowed_local_bytes, bytes))
WEFT_MOCK(VendorCalls::launch, cuLaunchKernel,
          (CUfunction function, unsigned x, unsigned y, unsigned z, unsigned size_x, unsigned size_y,
           unsigned size_z, unsigned local_bytes, CUstream stream, void** parameters, void**),
          gpu.launch(function, {{x, y, z}, {size_x, size_y, size_z}, local_bytes}, stream, parameters))
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
