// Each parser that weft has of its own, for the fuzzer and the property tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace weft::test {

struct Parser {
  std::string name;  // Also of its folder under samples/.
  std::string file;  // What its input must be called.
  void (*read)(const std::filesystem::path&);

  // Whether it takes the bytes, saved in `folder`. Anything but that or an InputError is a fault.
  [[nodiscard]] bool accepts(std::string_view bytes, const std::filesystem::path& folder) const;
};

const std::vector<Parser>& all_parsers();

}  // namespace weft::test
