#include "simulation/folder/input_files.hpp"

#include <fnmatch.h>

namespace weft {
namespace {

namespace fs = std::filesystem;

fs::path whole_of(const fs::path& file) {
  std::error_code not_a_path;
  fs::path real = fs::weakly_canonical(fs::absolute(file), not_a_path);
  const bool is_part = fnmatch(".?(f)+([0-9])", real.extension().c_str(), FNM_EXTMATCH) == 0;
  return is_part ? real.replace_extension() : real;
}

}  // namespace

InputFiles::InputFiles(const fs::path& case_file, const input::Case& input) {
  add(case_file);
  add_named_in(input.root());
}

bool InputFiles::include(const fs::path& file) const { return wholes_.contains(whole_of(file)); }

void InputFiles::add(const fs::path& file) {
  if (const fs::path whole = whole_of(file); !whole.empty()) wholes_.insert(whole);
}

void InputFiles::add_named_in(const input::Value& value) {
  if (value.is(input::Kind::table)) {
    for (const input::Value& entry : value.entries()) add_named_in(entry);
  } else if (value.is(input::Kind::list)) {
    for (const input::Value& item : value.items()) add_named_in(item);
  } else if (value.is(input::Kind::string) && !value.string().empty()) {
    add(value.path());
    // A hibernation point that has been moved or copied finds its data beside it.
    if (value.path().extension() == ".h5" && value.place().key.starts_with("cosmology."))
      add(fs::path(value.place().file).parent_path() / value.path().filename());
  }
}

}  // namespace weft
