// A mock of libamdhip64, built from AMD's own headers, against which weft's signatures and
// constants are checked.
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include "runtime/devices/rtc_calls.hpp"
#include "runtime/devices/vendor_calls.hpp"
#include "runtime/mocks/gpu.hpp"

using namespace weft;
using Result = hipError_t;
using Kind = MockGpu::Kind;
using HostSource = std::conditional_t<HIP_VERSION_MAJOR >= 7, const void*, void*>;

namespace {

MockGpu gpu;

int attribute_of(hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeMaxThreadsPerBlock:
      return 1024;
    case hipDeviceAttributeMultiprocessorCount:
      return 100;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      return 64 * 1024;
    default:
      return -1;
  }
}

}  // namespace

extern "C" MockGpu* weft_mock_gpu() { return &gpu; }

static_assert(VendorCalls::out_of_memory == hipErrorOutOfMemory);
static_assert(VendorCalls::non_blocking_stream == hipStreamNonBlocking);
static_assert(VendorCalls::event_without_timing == hipEventDisableTiming);
static_assert(VendorCalls::function_largest_group == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(VendorCalls::capture_of_this_thread == hipStreamCaptureModeThreadLocal);
static_assert(HipCalls::properties_bytes >= sizeof(hipDeviceProp_t));

WEFT_CHECK_CALL(RtcCalls::version, hiprtcVersion);
WEFT_CHECK_CALL(RtcCalls::create, hiprtcCreateProgram);
WEFT_CHECK_CALL(RtcCalls::destroy, hiprtcDestroyProgram);
WEFT_CHECK_CALL(RtcCalls::compile, hiprtcCompileProgram);
WEFT_CHECK_CALL(RtcCalls::log_size, hiprtcGetProgramLogSize);
WEFT_CHECK_CALL(RtcCalls::log, hiprtcGetProgramLog);
WEFT_CHECK_CALL(RtcCalls::code_size, hiprtcGetCodeSize);
WEFT_CHECK_CALL(RtcCalls::code, hiprtcGetCode);
WEFT_CHECK_CALL(HipCalls::error_text, hipGetErrorString);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" const char* hipGetErrorString(hipError_t status) {
  return status == hipErrorIllegalAddress ? "illegal address" : "refused";
}

// clang-format off
WEFT_MOCK(VendorCalls::initialize, hipInit, (unsigned flags), flags)
WEFT_MOCK(VendorCalls::device_count, hipGetDeviceCount, (int* count), answer(count, gpu.devices))
WEFT_MOCK(VendorCalls::device, hipDeviceGet, (hipDevice_t* device, int number),
          answer(device, number))
WEFT_MOCK(VendorCalls::device_name, hipDeviceGetName, (char* name, int room, hipDevice_t),
          (std::strncpy(name, "Mock", room), 0))
WEFT_MOCK(VendorCalls::device_place, hipDeviceGetPCIBusId, (char* place, int room, int device),
          (std::snprintf(place, room, "0000:%02x:00.0", device), 0))
WEFT_MOCK(VendorCalls::device_attribute, hipDeviceGetAttribute,
          (int* value, hipDeviceAttribute_t which, int), answer(value, attribute_of(which)))
WEFT_MOCK(HipCalls::properties, hipGetDeviceProperties, (hipDeviceProp_t* properties, int),
          answer(properties, {.name = "Mock gfx000", .gcnArchName = "gfx90a:sramecc+:xnack-"}))
WEFT_MOCK(HipCalls::use_device, hipSetDevice, (int device), answer(&gpu.chosen, device))

WEFT_MOCK(VendorCalls::memory_info, hipMemGetInfo, (size_t* free, size_t* total),
          (*total = gpu.memory_bytes, *free = *total / 2, gpu.state()))
WEFT_MOCK(VendorCalls::allocate, hipMalloc, (void** memory, size_t bytes),
          gpu.make(Kind::device_memory, memory, bytes))
WEFT_MOCK(VendorCalls::release, hipFree, (void* memory), gpu.destroy(Kind::device_memory, memory))
WEFT_MOCK(VendorCalls::allocate_pinned, hipHostMalloc, (void** memory, size_t bytes, unsigned),
          gpu.make(Kind::pinned_memory, memory, bytes))
WEFT_MOCK(VendorCalls::release_pinned, hipHostFree, (void* memory),
          gpu.destroy(Kind::pinned_memory, memory))
WEFT_MOCK(VendorCalls::copy_to_device, hipMemcpyHtoDAsync,
          (hipDeviceptr_t to, HostSource from, size_t bytes, hipStream_t stream),
          gpu.copy(Direction::to_device, to, from, bytes, stream))
WEFT_MOCK(VendorCalls::copy_to_host, hipMemcpyDtoHAsync,
          (void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream),
          gpu.copy(Direction::to_host, to, from, bytes, stream))
WEFT_MOCK(VendorCalls::copy_within_device, hipMemcpyDtoDAsync,
          (hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream),
          gpu.copy(Direction::within_device, to, from, bytes, stream))
WEFT_MOCK(VendorCalls::fill, hipMemsetD8Async,
          (hipDeviceptr_t memory, unsigned char value, size_t bytes, hipStream_t stream),
          gpu.fill(memory, value, bytes, stream))

WEFT_MOCK(VendorCalls::create_stream, hipStreamCreateWithFlags, (hipStream_t* stream, unsigned),
          gpu.make(Kind::stream, stream))
WEFT_MOCK(VendorCalls::create_urgent_stream, hipStreamCreateWithPriority,
          (hipStream_t* stream, unsigned, int priority),
          priority < 0 ? gpu.make(Kind::stream, stream) : MockGpu::invalid_value)
WEFT_MOCK(VendorCalls::destroy_stream, hipStreamDestroy, (hipStream_t stream),
          gpu.destroy(Kind::stream, stream))
WEFT_MOCK(VendorCalls::wait_for_stream, hipStreamSynchronize, (hipStream_t stream),
          gpu.enqueue("synchronize", stream))
WEFT_MOCK(VendorCalls::order_after, hipStreamWaitEvent,
          (hipStream_t stream, hipEvent_t event, unsigned),
          gpu.enqueue("order", stream, gpu.holds(Kind::event, event)))
WEFT_MOCK(VendorCalls::create_event, hipEventCreateWithFlags, (hipEvent_t* event, unsigned),
          gpu.make(Kind::event, event))
WEFT_MOCK(VendorCalls::destroy_event, hipEventDestroy, (hipEvent_t event),
          gpu.destroy(Kind::event, event))
WEFT_MOCK(VendorCalls::record_event, hipEventRecord, (hipEvent_t event, hipStream_t stream),
          gpu.enqueue("record", stream, gpu.holds(Kind::event, event)))
WEFT_MOCK(VendorCalls::wait_for_event, hipEventSynchronize, (hipEvent_t event), gpu.wait(event))
WEFT_MOCK(VendorCalls::time_between, hipEventElapsedTime, (float* time, hipEvent_t earlier, hipEvent_t later),
          gpu.time_between(time, earlier, later))

WEFT_MOCK(VendorCalls::begin_capture, hipStreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode),
          gpu.begin_capture(stream))
WEFT_MOCK(VendorCalls::end_capture, hipStreamEndCapture, (hipStream_t, hipGraph_t* graph),
          gpu.end_capture(graph))
WEFT_MOCK(VendorCalls::destroy_graph, hipGraphDestroy, (hipGraph_t graph), gpu.destroy(Kind::graph, graph))
WEFT_MOCK(VendorCalls::instantiate, hipGraphInstantiateWithFlags,
          (hipGraphExec_t* runnable, hipGraph_t graph, unsigned long long), gpu.instantiate(runnable, graph))
WEFT_MOCK(VendorCalls::launch_graph, hipGraphLaunch, (hipGraphExec_t runnable, hipStream_t stream),
          gpu.launch_graph(runnable, stream))
WEFT_MOCK(VendorCalls::destroy_runnable, hipGraphExecDestroy, (hipGraphExec_t runnable),
          gpu.destroy(Kind::graph, runnable))

WEFT_MOCK(VendorCalls::load_module, hipModuleLoadData, (hipModule_t* module, const void* image),
          gpu.load(module, image, 64 * 1024))
WEFT_MOCK(VendorCalls::unload_module, hipModuleUnload, (hipModule_t module),
          gpu.destroy(Kind::module, module))
WEFT_MOCK(VendorCalls::module_function, hipModuleGetFunction,
          (hipFunction_t* function, hipModule_t module, const char* name),
          gpu.find(function, nullptr, module, name))
WEFT_MOCK(VendorCalls::module_global, hipModuleGetGlobal,
          (hipDeviceptr_t* memory, size_t* bytes, hipModule_t module, const char* name),
          gpu.find(memory, bytes, module, name))
WEFT_MOCK(VendorCalls::function_attribute, hipFuncGetAttribute,
          (int* value, hipFunction_attribute, hipFunction_t), answer(value, 1024))
WEFT_MOCK(VendorCalls::launch, hipModuleLaunchKernel,
          (hipFunction_t function, unsigned x, unsigned y, unsigned z, unsigned size_x,
           unsigned size_y, unsigned size_z, unsigned local_bytes, hipStream_t stream,
           void** parameters, void**),
          gpu.launch(function, {{x, y, z}, {size_x, size_y, size_z}, local_bytes}, stream, parameters))
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
