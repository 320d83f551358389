// What the C++ of a .udf file and its kernels does, as far as can be told without running it.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weft::incompressible::nek5000 {

class Udf {
 public:
  // Also reads the files that it includes, and throws if one is missing.
  void read(const std::filesystem::path& file);

  // The text has no comments, and no spaces outside quotes.
  [[nodiscard]] bool mentions(std::string_view text) const {
    return code_.find(text) != std::string::npos;
  }
  [[nodiscard]] std::string body_of(const std::string& function) const;
  [[nodiscard]] bool uses_member(const std::string& member) const {
    return !uses_of(member).empty();
  }
  // Of one of nekRS's arrays, such as o_U: unless each use is known only to read it.
  [[nodiscard]] bool may_change(const std::string& member) const;
  // Of nekRS's options. An empty name stands for one that is computed.
  [[nodiscard]] std::vector<std::string> changed_options() const;

 private:
  [[nodiscard]] std::vector<std::size_t> uses_of(const std::string& member) const;
  [[nodiscard]] bool is_read_only_argument(std::size_t at) const;

  std::string code_;
  std::set<std::filesystem::path> seen_;
};

}  // namespace weft::incompressible::nek5000
