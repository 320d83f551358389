// The numbers and the order of the operands are those of the SPIR-V specification.
#include "runtime/devices/spirv.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <span>

#include "runtime/device.hpp"

namespace weft {
namespace {

constexpr std::uint32_t spirv_magic = 0x07230203, spirv_1_1 = 0x10100, spirv_header_words = 5;
constexpr std::uint32_t op_source = 3, op_name = 5, op_entry_point = 15, op_execution_mode = 16,
                        op_capability = 17, op_type_int = 21, op_constant = 43,
                        op_constant_composite = 44, op_constant_null = 46, op_function = 54,
                        op_variable = 59, op_decorate = 71;
constexpr std::uint32_t linkage_decoration = 41, imported_linkage = 1, local_storage = 4;
constexpr std::uint32_t opencl_cpp_language = 4, opencl_cpp_1_0 = 100000;
constexpr std::uint32_t sub_group_size_mode = 35, sub_group_dispatch_capability = 58;

std::string_view bytes_in(std::span<const std::uint32_t> words, std::size_t first = 0) {
  return {reinterpret_cast<const char*>(words.data() + first), words.subspan(first).size_bytes()};
}

std::string_view string_in(std::span<const std::uint32_t> words, std::size_t first) {
  const std::string_view padded = bytes_in(words, first);
  return padded.substr(0, padded.find('\0'));
}

}  // namespace

Spirv::Spirv(std::string_view bytes) {
  std::vector<Word> words(std::max<std::size_t>(bytes.size() / sizeof(Word), spirv_header_words));
  bytes.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(Word));
  header_.assign(words.begin(), words.begin() + spirv_header_words);
  for (auto first = words.begin() + spirv_header_words; first != words.end();) {
    const std::ptrdiff_t length = *first >> 16U;
    if (length == 0 || length > words.end() - first) throw KernelError("its SPIR-V is cut short");
    instructions_.push_back({*first & 0xffffU, {first + 1, first + length}});
    first += length;
  }
  if (header_[0] != spirv_magic ||
      std::ranges::count(instructions_, op_entry_point, &Instruction::code) != 1) {
    throw KernelError("it did not compile to SPIR-V with one kernel");
  }
}

std::string Spirv::bytes() const {
  std::vector<Word> words = header_;
  for (const auto& [code, operands] : instructions_) {
    words.push_back((operands.size() + 1) << 16U | code);
    words.insert(words.end(), operands.begin(), operands.end());
  }
  return std::string(bytes_in(words));
}

std::string Spirv::initial_value(std::string_view variable) const {
  for (const auto& [code, operands] : instructions_) {
    if (code != op_name || string_in(operands, 1) != variable) continue;
    const Instruction* found = find(op_variable, 1, operands[0]);
    if (found != nullptr && found->operands.size() > 3) return value_of(found->operands[3]);
  }
  throw KernelError("its SPIR-V gives no value for " + std::string(variable));
}

// Otherwise a driver keeps each function that it has inlined, and PoCL crashes on those that use
// local memory.
void Spirv::hide_all_but_the_kernel() {
  const auto is_linkage = [](const Instruction& instruction) {
    return instruction.code == op_decorate && instruction.operands[1] == linkage_decoration;
  };
  for (const Instruction& instruction : instructions_) {
    const std::vector<Word>& operands = instruction.operands;
    if (is_linkage(instruction) && operands.back() == imported_linkage &&
        find(op_function, 1, operands[0]) != nullptr) {
      throw KernelError("it does not link: nothing defines " + std::string(string_in(operands, 2)));
    }
  }
  std::erase_if(instructions_, [&](const Instruction& instruction) {
    return is_linkage(instruction) && instruction.operands.back() != imported_linkage &&
           string_in(instruction.operands, 2) != "weft_kernel";
  });
}

// Intel's driver takes an unknown language for OpenCL 1.2, whose atomics have no generic pointers.
void Spirv::declare_cpp() {
  for (auto& [code, operands] : instructions_) {
    if (code == op_source) operands = {opencl_cpp_language, opencl_cpp_1_0};
  }
}

// PoCL knows it by the kernel's name in front of its own, and would otherwise let groups share it.
void Spirv::name_local_memory() {
  std::array<Word, 3> prefix{};
  std::memcpy(prefix.data(), "weft_kernel.", sizeof prefix);
  std::set<Word> locals;
  for (const auto& [code, operands] : instructions_) {
    if (code == op_variable && operands[2] == local_storage) locals.insert(operands[1]);
  }
  for (auto& [code, operands] : instructions_) {
    if (code == op_name && locals.contains(operands[0]))
      operands.insert(operands.begin() + 1, prefix.begin(), prefix.end());
  }
}

void Spirv::require_sub_groups_of(int width) {
  const auto entry = std::ranges::find(instructions_, op_entry_point, &Instruction::code);
  const Word kernel = entry->operands[1];
  instructions_.insert(
      entry + 1, {op_execution_mode, {kernel, sub_group_size_mode, static_cast<Word>(width)}});
  instructions_.insert(instructions_.begin(), {op_capability, {sub_group_dispatch_capability}});
  header_[1] = std::max(header_[1], spirv_1_1);
}

auto Spirv::find(Word code, std::size_t place, Word id) const -> const Instruction* {
  for (const Instruction& instruction : instructions_) {
    if (instruction.code == code && instruction.operands[place] == id) return &instruction;
  }
  return nullptr;
}

std::string Spirv::value_of(Word constant) const {
  std::string value;
  if (const Instruction* whole = find(op_constant_composite, 1, constant)) {
    for (const Word part : std::span(whole->operands).subspan(2)) value += value_of(part);
    return value;
  }
  const Instruction* number = find(op_constant, 1, constant);
  if (number == nullptr) number = find(op_constant_null, 1, constant);
  const Instruction* type = number == nullptr ? nullptr : find(op_type_int, 0, number->operands[0]);
  if (type == nullptr) throw KernelError("a variable in its SPIR-V holds more than integers");
  value = bytes_in(number->operands, 2);
  value.resize(type->operands[1] / 8);
  return value;
}

}  // namespace weft
