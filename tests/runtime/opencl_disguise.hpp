// Makes this machine's OpenCL driver answer some questions as another driver would.
#pragma once

#include <map>
#include <string>

#include "runtime/devices/opencl.hpp"

namespace weft::test {

// The bytes of each answer, by its question.
using Disguise = std::map<unsigned, std::string>;

template <class T = OpenClCalls::Flags>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline const OpenClCalls& real_opencl() {
  static const OpenClCalls calls{SharedLibrary({"libOpenCL.so.1"})};
  return calls;
}

inline int answer_with(const std::string& bytes, std::size_t room, void* answer,
                       std::size_t* size) {
  if (size != nullptr) *size = bytes.size();
  bytes.copy(static_cast<char*>(answer), room);
  return 0;
}

inline OpenedDriver open_disguised(const Disguise& disguise, OpenClCalls calls = real_opencl()) {
  static Disguise worn;
  worn = disguise;
  calls.ask_device = [](void* device, unsigned question, std::size_t room, void* answer,
                        std::size_t* size) {
    return worn.contains(question) ? answer_with(worn[question], room, answer, size)
                                   : real_opencl().ask_device(device, question, room, answer, size);
  };
  // PoCL spends a second on the first kernel of each context, so these share one.
  calls.create_context = [](const void* properties, unsigned count, void* const* devices, void*,
                            void*, int* status) {
    static void* const context =
        real_opencl().create_context(properties, count, devices, nullptr, nullptr, status);
    return context;
  };
  calls.release_context = [](void*) { return 0; };
  return open_opencl(calls, 0, OpenClDevices::all);
}

// What PoCL would otherwise leave untried: sub-groups, atomic additions by swapping, and telling
// kernels which memory they reach.
inline Disguise with_sub_groups_and_less_else() {
  return {{OpenClCalls::extensions,
           "cl_khr_subgroup_shuffle cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_vote"},
          {OpenClCalls::double_atomics, bytes_of(0UL)},
          {OpenClCalls::virtual_memory, bytes_of(OpenClCalls::shares_buffers)}};
}

}  // namespace weft::test
