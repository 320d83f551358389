// weft info
#include <fmt/format.h>

#include "app/commands.hpp"
#include "exchange/candidates.hpp"
#include "runtime/engine.hpp"

namespace weft {
namespace {

// Null if it cannot be had, as without a compiler, which is reported in its own place.
std::unique_ptr<Engine> try_engine(const Communicator& ranks) {
  try {
    return std::make_unique<Engine>(ranks, EngineOptions{});
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

std::string standing_of(const TransportKind& kind, Engine* engine) {
  if (engine == nullptr) return "not checked, since no device could be started";
  const std::string obstacle = obstacle_to(kind, *engine);
  if (!obstacle.empty()) return "absent: " + obstacle;
  return kind.competes_unnamed() ? "usable" : "usable, and tried if named";
}

}  // namespace

std::string version_line() { return "weft " WEFT_VERSION; }

void info_command(const App& app) {
  const auto print = [&](std::string_view name, const auto& value) {
    app.console.print(fmt::format("  {:<22}{}", name, value));
  };
  const auto list = [&](std::string_view name, const std::vector<std::string>& items) {
    print(name, fmt::to_string(fmt::join(items, ", ")));
  };
  std::vector<std::string> solvers;
  solvers.reserve(app.solvers.size());
  for (const SolverKind& solver : app.solvers) solvers.push_back(solver.name);
  const std::string compiler = find_kernel_compiler().string();

  app.console.print(version_line());
  list("solvers", solvers);
  app.console.print("  devices");
  for (const std::string& name : device_names()) {
    const DeviceReport report = look_for_device(name);
    print("  " + name, (report.present ? "" : "absent: ") + report.description);
  }
  app.console.print("  transports");
  const std::unique_ptr<Engine> engine = try_engine(app.ranks);
  for (const TransportKind& kind : transport_kinds()) {
    print("  " + kind.full_name(), standing_of(kind, engine.get()));
  }
  print("ranks", app.ranks.size());
  print("threads", default_threads(app.ranks));
  print("kernel compiler",
        compiler.empty() ? "none: install g++ or clang++, or set WEFT_CXX" : compiler);
  print("cache folder", cache_folder().string());
}

}  // namespace weft
