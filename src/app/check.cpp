// weft check
#include "app/commands.hpp"
#include "simulation/convergence.hpp"

namespace weft {

void check_command(const App& app, const CaseFile& file, CheckOptions options) {
  if (options.engine.threads == 0) options.engine.threads = default_threads(app.ranks);
  options.engine.log = app.console.log();
  check_case(file, app.solvers, options, app.ranks);
  if (options.converges) study_convergence(file, app.solvers, options.engine, app.ranks);
}

}  // namespace weft
