// Assembles a kernel's whole source from the files that are built into the program.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/embedded.hpp"
#include "runtime/devices/gpu_driver.hpp"

namespace weft {

std::span<const EmbeddedFile> kernel_files();

// Puts text_of(NAME) in place of each #include "NAME". Compilers' messages still name `file` and
// its lines.
std::string with_includes(const std::string& source, const std::string& file,
                          const std::function<std::string(const std::string&)>& text_of);

// A text that includes nothing, so that its hash covers all that the kernel depends on. In it the
// kernel is weft::kernel::Launched; `entry_file` holds the device's way of running one. It begins
// by defining WEFT_TILE_WIDTH, which is zero if the source gives none.
std::string kernel_text(const KernelSource& source, std::size_t argument_bytes,
                        std::string_view entry_file);
// The same for a GPU, with the entry weft_kernel and the variable weft_description.
std::string gpu_kernel_text(const KernelRequest& request, const GpuProperties& gpu);

}  // namespace weft
