#include "solvers/incompressible/neko/user_file.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.hpp"

namespace weft::incompressible::neko {
namespace {

// In lower case and with one kind of quote, without comments, blanks and marks of continuation.
std::string bare_fortran(const std::string& text) {
  std::string code;
  bool is_comment = false;
  for (const unsigned char letter : text) {
    is_comment = letter == '!' || (is_comment && letter != '\n');
    if (is_comment || std::isspace(letter) != 0 || letter == '&') continue;
    code += letter == '"' ? '\'' : static_cast<char>(std::tolower(letter));
  }
  return code;
}

}  // namespace

UserFile::UserFile(const std::filesystem::path& case_file) {
  namespace fs = std::filesystem;
  std::set<fs::path> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(fs::absolute(case_file).parent_path(), ignored)) {
    const fs::path ending = entry.path().extension();
    if ((ending == ".f90" || ending == ".F90") && entry.is_regular_file(ignored))
      files.insert(entry.path());
  }
  const auto is_namesake = [&](const fs::path& file) { return file.stem() == case_file.stem(); };
  const bool has_namesake = std::ranges::any_of(files, is_namesake);
  for (const fs::path& file : files) {
    if (has_namesake && !is_namesake(file)) continue;
    const std::string code = bare_fortran(read_text(file));
    if (code.find("user_setup") == std::string::npos) continue;
    names_ += (names_.empty() ? "" : " or ") + file.filename().string();
    code_ += code;
  }
}

bool UserFile::has(const std::string& text) const { return code_.find(text) != std::string::npos; }

bool UserFile::moves_the_mesh() const { return has("mesh_setup=>"); }

// By a routine of its own, or by changing the case as it starts.
bool UserFile::sets_properties() const {
  return has("material_properties=>") || has("%add('case.fluid") || has("%add('case.scalar") ||
         has("%update('case.fluid") || has("%update('case.scalar");
}

bool UserFile::reads(const std::string& key) const {
  const std::string end = bare_fortran(key) + "'";
  return has("." + end) || has("'" + end);
}

}  // namespace weft::incompressible::neko
