// weft keys
#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/json_schema.hpp"

namespace weft {

void keys_command(const App& app, bool as_schema) {
  if (as_schema) {
    app.console.print(json_schema(app.solvers));
    return;
  }
  std::string text = fmt::format(
      "# Keys of a case\n\n"
      "`weft keys` prints this page. `NAME` stands for a name that you choose.\n\n"
      "## Every solver\n\n{}",
      input::reference_table(shared_keys(app.solvers)));
  for (const SolverKind& solver : app.solvers) {
    text += fmt::format("\n## `solver = \"{}\"`\n\n{}", solver.name,
                        input::reference_table(solver.keys()));
  }
  if (text.ends_with('\n')) text.pop_back();
  app.console.print(text);
}

}  // namespace weft
