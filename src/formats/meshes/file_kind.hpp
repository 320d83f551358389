// Tells what a file is by its content, for when it cannot be read as the mesh that its name says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

struct FileKind {
  std::string_view name;       // With its article.
  std::string_view extension;  // If weft reads it.
  std::string_view advice;     // Otherwise.
};

// Some formats show in nothing but their extension, which is in lower case.
std::optional<FileKind> kind_of_file(std::string_view bytes, std::string_view extension);

inline bool is_hdf5(std::string_view bytes) { return bytes.starts_with("\x89HDF\r\n"); }
inline bool is_adf(std::string_view bytes) {
  return bytes.substr(0, 32).find("ADF Database") != std::string_view::npos;
}
// Its arrays may be compressed, which a mesh's numbers allow only so far.
inline std::int64_t most_numbers_in_hdf5(std::string_view bytes) { return 256 * std::ssize(bytes); }

}  // namespace weft
