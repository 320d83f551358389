#include "runtime/kernel_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>
#include <stdexcept>

#include "base/text.hpp"

namespace weft {
namespace {

// Empty if it is among those that are included already.
std::string built_in_text(const std::string& path, std::set<std::string>& included) {
  if (path.empty() || !included.insert(path).second) return "";
  const auto files = kernel_files();
  const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
  if (file == files.end()) throw std::logic_error("no kernel file " + path);
  return with_includes(std::string(file->content), path,
                       [&](const std::string& other) { return built_in_text(other, included); });
}

std::string assemble(const KernelSource& source, std::size_t argument_bytes,
                     std::vector<std::string> files) {
  files.insert(files.end(), {source.file, source.other_file});
  std::string text = fmt::format("#define WEFT_TILE_WIDTH {}\n", source.tile_width);
  std::set<std::string> included;
  for (const std::string& file : files) text += built_in_text(file, included);
  return text + fmt::format(R"(#line 1 "generated"
namespace weft::kernel {{
{}
using Launched = {};
static_assert(sizeof(Launched) == {}, "the host passes other arguments");
}}
)",
                            source.generated, source.type, argument_bytes);
}

}  // namespace

std::string with_includes(const std::string& source, const std::string& file,
                          const std::function<std::string(const std::string&)>& text_of) {
  std::ostringstream text;
  text << "#line 1 " << std::quoted(file) << '\n';
  std::istringstream lines(source);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    std::string directive;
    std::string argument;
    if (const std::string_view rest = trimmed(line); rest.starts_with('#'))
      std::istringstream(std::string(rest.substr(1))) >> directive >> std::quoted(argument);
    if (directive == "include" && line.find('"') < line.find('<')) {
      text << text_of(argument) << "#line " << number + 1 << ' ' << std::quoted(file) << '\n';
    } else {
      text << (directive == "pragma" && argument == "once" ? "" : line) << '\n';
    }
  }
  return std::move(text).str();
}

std::string kernel_text(const KernelSource& source, std::size_t argument_bytes,
                        std::string_view entry_file) {
  return assemble(source, argument_bytes, {std::string(entry_file)});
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
