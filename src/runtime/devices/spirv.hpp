// A SPIR-V module with one kernel, as far as weft reads or changes it.
#pragma once

#include <cstdint>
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

  // Drivers expect what OpenCL's own languages compile to, and these make up the difference.
  // A function that is called and not defined is an error.
  void hide_all_but_the_kernel();
  void declare_cpp();
  void name_local_memory();
  void require_sub_groups_of(int width);

 private:
  using Word = std::uint32_t;
  struct Instruction {
    Word code;
    std::vector<Word> operands;
  };

  // The first of this kind with `id` at that place among its operands, or null.
  [[nodiscard]] const Instruction* find(Word code, std::size_t place, Word id) const;
  [[nodiscard]] std::string value_of(Word constant) const;

  std::vector<Word> header_;
  std::vector<Instruction> instructions_;
};

}  // namespace weft
