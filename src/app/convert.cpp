// weft convert
#include <fmt/format.h>

#include "app/commands.hpp"
#include "input/toml_text.hpp"

namespace weft {

void convert_command(const App& app, const CaseFile& file) {
  const Translation translation = translate_case(file, app.solvers, app.ranks);
  std::string text = input::toml_comment(
      fmt::format("From {}. Keep it in the same folder, as its paths start there.",
                  file.path.filename().string()));
  for (const std::string& warning : translation.warnings)
    text += input::toml_comment("Warning: " + warning);
  for (const std::string& need : translation.needs)
    text += input::toml_comment("Still needed: " + need);
  text += input::toml_text(translation.tree);
  text.pop_back();
  app.console.print(text);
}

}  // namespace weft
