// A compiler's time grows with the square of a function's length. So a long program becomes a row
// of short functions, which pass values on through an array.
#include "expression/layout.hpp"

#include <fmt/core.h>

#include <limits>
#include <set>
#include <unordered_map>

namespace weft::expression {
namespace {

// Up to this cost a program stays whole, and so runs at full speed.
constexpr int longest_whole = 500;
constexpr int longest_part = 100;

std::string statement(int number, const std::string& code) {
  return fmt::format("const auto v{} = {};", number, code);
}

class PartWriter {
 public:
  PartWriter(std::span<const Definition> definitions, std::span<const int> results) {
    for (const Definition& definition : definitions) {
      values_[definition.number] = {&definition};
      if (!definition.function.empty()) functions_.insert(definition.function);
      for (const int operand : definition.operands) values_[operand].last_user = definition.number;
    }
    for (const int result : results) values_[result].last_user = std::numeric_limits<int>::max();
  }

  void add_part(std::span<const Definition> part) {
    std::set<int> earlier;
    for (const Definition& definition : part) {
      for (const int operand : definition.operands) {
        if (operand < part.front().number) earlier.insert(operand);
      }
    }
    lines_.emplace_back("[&]() WEFT_APART {");
    for (const int number : earlier) {
      lines_.push_back("  " + recall(number));
      const Value& value = values_[number];
      if (value.slot >= 0 && value.last_user <= part.back().number)
        free_slots_.push_back(value.slot);
    }
    for (const Definition& definition : part) {
      Value& value = values_[definition.number];
      lines_.push_back("  [[maybe_unused]] " + statement(definition.number, definition.code));
      if (definition.cost == 0 || value.last_user <= part.back().number) continue;
      value.slot = take_slot();
      // Less zero, a plain number fills a pack, and keeps even the sign of a zero.
      lines_.push_back(fmt::format("  kept[{}] = v{} - Kept{{}};", value.slot, definition.number));
    }
    lines_.emplace_back("}();");
  }

  std::vector<std::string> finish(std::span<const int> results) {
    lines_.insert(lines_.begin(), {"using Kept = decltype(site.position(0) + 0.0);",
                                   fmt::format("Kept kept[{}];", slots_)});
    for (const std::string& name : functions_) {
      lines_.insert(
          lines_.begin(),
          fmt::format(
              "const auto {0} = [](auto... x) WEFT_APART {{ return weft::kernel::{0}(x...); }};",
              name));
    }
    for (const int result : std::set(results.begin(), results.end()))
      lines_.push_back(recall(result));
    return lines_;
  }

 private:
  struct Value {
    const Definition* definition = nullptr;
    int last_user = -1;
    int slot = -1;
  };

  std::string recall(int number) {
    const Value& value = values_[number];
    return statement(number,
                     value.slot < 0 ? value.definition->code : fmt::format("kept[{}]", value.slot));
  }

  int take_slot() {
    if (free_slots_.empty()) return slots_++;
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  std::unordered_map<int, Value> values_;
  std::set<std::string> functions_;
  std::vector<std::string> lines_;
  std::vector<int> free_slots_;
  int slots_ = 0;
};

}  // namespace

std::vector<std::string> lay_out(std::span<const Definition> definitions,
                                 std::span<const int> results) {
  int total = 0;
  for (const Definition& definition : definitions) total += definition.cost;
  if (total <= longest_whole) {
    std::vector<std::string> lines;
    for (const Definition& definition : definitions)
      lines.push_back(statement(definition.number, definition.code));
    return lines;
  }
  PartWriter writer(definitions, results);
  while (!definitions.empty()) {
    std::size_t length = 0;
    for (int cost = 0; length < definitions.size() && cost < longest_part; ++length)
      cost += definitions[length].cost;
    writer.add_part(definitions.first(length));
    definitions = definitions.subspan(length);
  }
  return writer.finish(results);
}

}  // namespace weft::expression
