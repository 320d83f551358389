// The folder of compiled kernels and tuning results, which many processes may use at once.
//
// Its code is loaded and run, so it is private to its user. Each entry ends in a checksum.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/device.hpp"

namespace weft {

// The file that holds whatever depends on `key` alone. It may not exist yet.
std::filesystem::path cache_entry(std::string_view kind, std::string_view key,
                                  std::string_view extension);

// Makes the entry's folder, for this user alone. Throws an InputError if it is somebody else's.
void claim_cache_folder(const std::filesystem::path& entry);

// Without its checksum. Nothing if it is missing, damaged, or somebody else's.
std::optional<std::string> read_cache_entry(const std::filesystem::path& entry);

// Unless `entry` is whole, has `write` make it under another name and renames that. While one
// process does so, the others wait.
void fill_cache_entry(const std::filesystem::path& entry,
                      const std::function<void(const std::filesystem::path&)>& write);

// Those two give and take what a SharedCache holds, so the entry's file may not exist on this node.
// These go to the disk, and the second returns what the entry holds.
std::optional<std::string> read_cache_file(const std::filesystem::path& entry);
std::string fill_cache_file(const std::filesystem::path& entry,
                            const std::function<void(const std::filesystem::path&)>& write);

// For `write`. A full disk is an InputError.
void write_to_cache(const std::filesystem::path& file, std::string_view bytes);

}  // namespace weft
