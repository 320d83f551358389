// A SPIR-V module with one kernel, as far as weft reads or changes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

// All its failures are KernelErrors.
class Spirv {
 public:
  explicit Spirv(std::string_view bytes);

  [[nodiscard]] std::string bytes() const;
  // The bytes of a variable that holds integers, with no gaps between them.
  [[nodiscard]] std::string initial_value(std::string_view variable) const;
  // The functions that it calls, and that neither it nor a driver defines.
  [[nodiscard]] std::vector<std::string> missing_functions() const;
  // clang has an attribute for this only in OpenCL's own languages.
  void require_sub_groups_of(int width);

 private:
  using Word = std::uint32_t;
  using Instruction = std::span<const Word>;

  [[nodiscard]] std::vector<Instruction> instructions(Word code) const;
  // The one of this kind with `id` at that place, or an empty one.
  [[nodiscard]] Instruction find(Word code, std::size_t place, Word id) const;
  [[nodiscard]] std::string value_of(Word constant) const;
  void insert_after(Instruction earlier, std::vector<Word> added);

  std::vector<Word> words_;
};

}  // namespace weft
