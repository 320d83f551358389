// The numbers are those of the SPIR-V specification, whose instructions begin with their length and
// their code.
#include "runtime/devices/spirv.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/device.hpp"

namespace weft {
namespace {

constexpr std::uint32_t spirv_magic = 0x07230203, spirv_1_1 = 0x10100, spirv_header_words = 5;
constexpr std::uint32_t op_entry_point = 15, op_execution_mode = 16, op_capability = 17,
                        op_type_int = 21, op_constant = 43, op_constant_composite = 44,
                        op_constant_null = 46, op_function = 54, op_variable = 59, op_decorate = 71;
constexpr std::uint32_t linkage_decoration = 41, imported_linkage = 1, sub_group_size_mode = 35,
                        sub_group_dispatch_capability = 58;

std::string_view bytes_in(std::span<const std::uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

// Empty for any other decoration.
std::string_view linked_name(std::span<const std::uint32_t> decoration) {
  if (decoration[2] != linkage_decoration) return {};
  const std::string_view padded = bytes_in(decoration.subspan(3));
  return padded.substr(0, padded.find('\0'));
}

}  // namespace

Spirv::Spirv(std::string_view bytes) : words_(bytes.size() / sizeof(Word)) {
  if (words_.size() < spirv_header_words) throw KernelError("its SPIR-V is empty");
  std::memcpy(words_.data(), bytes.data(), words_.size() * sizeof(Word));
  if (words_[0] != spirv_magic || instructions(op_entry_point).size() != 1)
    throw KernelError("it did not compile to SPIR-V with one kernel");
}

std::string Spirv::bytes() const { return std::string(bytes_in(words_)); }

std::string Spirv::initial_value(std::string_view variable) const {
  for (const Instruction decoration : instructions(op_decorate)) {
    if (linked_name(decoration) != variable) continue;
    if (const Instruction found = find(op_variable, 2, decoration[1]); found.size() > 4)
      return value_of(found[4]);
  }
  throw KernelError("its SPIR-V gives no value for " + std::string(variable));
}

std::vector<std::string> Spirv::missing_functions() const {
  std::vector<std::string> names;
  for (const Instruction decoration : instructions(op_decorate)) {
    const std::string_view name = linked_name(decoration);
    if (!name.empty() && decoration.back() == imported_linkage &&
        !find(op_function, 2, decoration[1]).empty()) {
      names.emplace_back(name);
    }
  }
  return names;
}

void Spirv::require_sub_groups_of(int width) {
  const Instruction entry = instructions(op_entry_point).front();
  insert_after(entry, {op_execution_mode, entry[2], sub_group_size_mode, static_cast<Word>(width)});
  insert_after(instructions(op_capability).back(), {op_capability, sub_group_dispatch_capability});
  words_[1] = std::max(words_[1], spirv_1_1);
}

auto Spirv::instructions(Word code) const -> std::vector<Instruction> {
  std::vector<Instruction> found;
  for (Instruction rest = Instruction(words_).subspan(spirv_header_words); !rest.empty();) {
    const std::size_t length = rest.front() >> 16U;
    if (length == 0 || length > rest.size()) throw KernelError("its SPIR-V is cut short");
    if ((rest.front() & 0xffffU) == code) found.push_back(rest.first(length));
    rest = rest.subspan(length);
  }
  return found;
}

auto Spirv::find(Word code, std::size_t place, Word id) const -> Instruction {
  for (const Instruction instruction : instructions(code)) {
    if (instruction[place] == id) return instruction;
  }
  return {};
}

std::string Spirv::value_of(Word constant) const {
  std::string value;
  if (const Instruction whole = find(op_constant_composite, 2, constant); !whole.empty()) {
    for (const Word part : whole.subspan(3)) value += value_of(part);
    return value;
  }
  Instruction number = find(op_constant, 2, constant);
  if (number.empty()) number = find(op_constant_null, 2, constant);
  const Instruction type = number.empty() ? number : find(op_type_int, 1, number[1]);
  if (type.empty()) throw KernelError("a variable in its SPIR-V holds more than integers");
  value = bytes_in(number.subspan(3));
  value.resize(type[2] / 8);
  return value;
}

void Spirv::insert_after(Instruction earlier, std::vector<Word> added) {
  added.front() |= added.size() << 16U;
  const std::ptrdiff_t place = earlier.data() + earlier.size() - words_.data();
  words_.insert(words_.begin() + place, added.begin(), added.end());
}

}  // namespace weft
