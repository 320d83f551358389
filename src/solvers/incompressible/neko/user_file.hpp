// What the Fortran beside a Neko case does that the case itself does not show.
#pragma once

#include <filesystem>
#include <string>

namespace weft::incompressible::neko {

class UserFile {
 public:
  UserFile() = default;
  // The .f90 file of the case's own name or else, as one, all in its folder that have a user_setup.
  explicit UserFile(const std::filesystem::path& case_file);

  explicit operator bool() const { return !names_.empty(); }
  [[nodiscard]] const std::string& names() const { return names_; }
  [[nodiscard]] bool moves_the_mesh() const;
  // The viscosity and the diffusivities, whatever the case says.
  [[nodiscard]] bool sets_properties() const;
  // A key of the case, by the last part of its name.
  [[nodiscard]] bool reads(const std::string& key) const;

 private:
  [[nodiscard]] bool has(const std::string& text) const;

  std::string names_;
  std::string code_;
};

}  // namespace weft::incompressible::neko
