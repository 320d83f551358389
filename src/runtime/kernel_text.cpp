#include "runtime/kernel_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

namespace weft {
namespace {

class Includer {
 public:
  void include(const std::string& path) {
    if (path.empty() || !included_.insert(path).second) return;
    const auto files = kernel_files();
    const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
    if (file == files.end()) throw std::logic_error("no kernel file " + path);

    constexpr std::string_view directive = "#include \"";
    std::istringstream lines{std::string(file->content)};
    text += fmt::format("#line 1 \"{}\"\n", path);
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      if (line.starts_with(directive)) {
        include(line.substr(directive.size(), line.rfind('"') - directive.size()));
        text += fmt::format("#line {} \"{}\"\n", number + 1, path);
      } else {
        text += line == "#pragma once" ? "\n" : line + "\n";
      }
    }
  }

  std::string text;

 private:
  std::set<std::string> included_;
};

std::string assemble(const KernelSource& source, std::size_t argument_bytes,
                     std::initializer_list<std::string_view> first_files) {
  Includer includer;
  includer.text = fmt::format("#define WEFT_TILE_WIDTH {}\n", source.tile_width);
  for (const std::string_view file : first_files) includer.include(std::string(file));
  includer.include(source.file);
  includer.include(source.other_file);
  return includer.text + fmt::format(R"(#line 1 "generated"
namespace weft::kernel {{
{}
using Launched = {};
static_assert(sizeof(Launched) == {}, "the host passes other arguments");
}}
)",
                                     source.generated, source.type, argument_bytes);
}

}  // namespace

std::string kernel_text(const KernelSource& source, std::size_t argument_bytes,
                        std::string_view entry_file) {
  return assemble(source, argument_bytes, {entry_file});
}

std::string gpu_kernel_text(const KernelRequest& request, const GpuProperties& gpu) {
  return assemble(request.source, request.argument_bytes,
                  {gpu.target_file, "kernel/gpu_entry.hpp"}) +
         fmt::format(R"(
using WeftEntry = weft::kernel::GpuEntry<weft::kernel::Launched, {}, {}>;
WEFT_DEVICE_VARIABLE weft::kernel::GpuDescription weft_description = WeftEntry::description;
WEFT_ENTRY(WeftEntry, parameter) {{ WeftEntry::run(parameter); }}
)",
                     request.source.group_size.count(), gpu.features.local_bytes);
}

}  // namespace weft
