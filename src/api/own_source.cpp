#include "api/own_source.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "runtime/kernel_text.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// Empty if it is among those that are included already.
std::string own_text(const fs::path& file, std::set<fs::path>& included) try {
  if (!included.insert(fs::weakly_canonical(file)).second) return "";
  return with_includes(read_text(file), file, [&](const std::string& other) {
    return own_text(file.parent_path() / other, included);
  });
} catch (const InputError& error) {
  throw KernelError(
      fmt::format("the kernel file '{}' cannot be read: {}", file.string(), error.what()));
}

}  // namespace

KernelSource own_source(const kernels::Source& source) {
  if (source.name.empty()) throw KernelError("a kernel's source needs the name of its struct");
  if (source.text.empty() == source.file.empty()) {
    throw KernelError(source.name + ": give its source as either a text or a file");
  }
  std::set<fs::path> included;
  const auto text_of = [&](const std::string& file) { return own_text(file, included); };
  const std::string text =
      source.text.empty() ? text_of(source.file) : with_includes(source.text, "text", text_of);
  // The text and the name are read in a namespace of their own, where no name that the language
  // gains can clash with the user's. Messages call the kernel by its struct's plain name.
  const std::string qualified = source.name.substr(0, source.name.find('<'));
  const std::string plain = qualified.substr(qualified.rfind(':') + 1);
  return {.file = "kernel/all.hpp",
          .type = "own::" + plain,
          .generated = fmt::format(R"(namespace own_text {{
{}#line 1 "name"
using WeftNamed = {};
}}
namespace own {{ using {} = own_text::WeftNamed; }})",
                                   text, source.name, plain),
          .group_size = {source.group_size.x, source.group_size.y, source.group_size.z},
          .tile_width = source.tile_width};
}

}  // namespace weft
