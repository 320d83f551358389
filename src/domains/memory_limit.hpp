// How much memory this machine lets a run use.
#pragma once

#include <filesystem>
#include <string>

namespace weft {

class Communicator;
struct Engine;

// What a rank takes for its code, its libraries and MPI, whatever the case.
constexpr double program_bytes = 50e6;

// In bytes: the physical memory, or less if a container or a batch system has put the process in
// a control group with a limit. /proc and /sys are looked for under `root`.
double memory_limit(const std::filesystem::path& root = "/");

// Collective. The least share that a rank has of its node's.
double host_memory_per_rank(const Communicator& ranks);
// Collective. The least that a rank has for its buffers: its GPU's memory, or its share of a
// node's.
double memory_per_rank(const Engine& engine);

// "1.5 GB".
std::string describe_bytes(double bytes);

}  // namespace weft
