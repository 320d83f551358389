// weft run
#include "app/commands.hpp"

namespace weft {

void run_command(const App& app, const CaseFile& file, RunOptions options) {
  if (options.engine.threads == 0) options.engine.threads = default_threads(app.ranks);
  options.engine.log = app.console.log();
  options.status = app.console.status();
  run_case(file, app.solvers, std::move(options), app.ranks);
}

}  // namespace weft
