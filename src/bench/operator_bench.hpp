// Times every variant of the element operators on a box, and sets each against its roofline.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/limits.hpp"
#include "mesh/box.hpp"

namespace weft {

// The work of one run of an operator, over all ranks, and how long each variant took.
struct OperatorTimes {
  std::string name;
  int components = 1;  // Of its input.
  bool is_single = false;
  std::string shape;
  double points = 0;
  Comparison comparison;

  [[nodiscard]] double memory_seconds(const Limits& limits) const {
    return comparison.bytes / limits.bytes;
  }
  [[nodiscard]] double arithmetic_seconds(const Limits& limits) const {
    return comparison.flops / (is_single ? limits.single_flops : limits.double_flops);
  }
  [[nodiscard]] double roofline_seconds(const Limits& limits) const {
    return std::max(memory_seconds(limits), arithmetic_seconds(limits));
  }
};

std::vector<std::string> bench_operators();
std::vector<std::string> bench_shapes();

struct OperatorBench {
  Box box;
  int order = 7;
  // One of the names above, or empty for all.
  std::string only_operator;
  std::string only_shape;
};

// Collective. Nearly a cube, of about that many elements or, for zero, of enough to be out of
// cache. One that would not fit in memory is an InputError.
Box bench_box(const Engine& engine, int order, std::int64_t elements);

// Collective. The box, with elements of one of those shapes.
Mesh bench_mesh(const Box& box, int order, const std::string& shape, const Communicator& ranks);

// Collective. Reports each operator as soon as it is done. The engine's tuner must be set to
// survey.
void time_operators(Engine& engine, const OperatorBench& bench,
                    const std::function<void(const OperatorTimes&)>& report);

}  // namespace weft
