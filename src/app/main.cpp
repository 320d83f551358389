// The program.
#include <csignal>
#include <iostream>
#include <optional>
#include <string_view>

#include "api/solvers.hpp"
#include "app/command_line.hpp"
#include "formats/hdf5/hdf5_session.hpp"
#include "simulation/stop_signals.hpp"

// This runs before the libraries' own initialisers, of which UCX's takes over SIGHUP.
[[gnu::section(".preinit_array"),
  gnu::used]] void (*const before_libraries)() = weft::note_whether_hangups_are_ignored;

int main(int argc, char** argv) try {
  // A limit on the size of files then fails a write, like a full disk, and does not kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<weft::StopSignals> signals;  // From before MPI starts, which can take minutes.
  if (argc > 1 && std::string_view(argv[1]) == "run") {
    signals.emplace();
    std::signal(SIGPIPE, SIG_IGN);  // A run goes on when nobody reads its log any more.
  }
  weft::keep_hdf5_open();
  const weft::MpiSession mpi;
  const auto ranks = weft::Communicator::world();
  weft::Console console(std::cout, std::cerr, ranks.is_root(), weft::terminal_width());
  return weft::run_command_line({argv + 1, argv + argc}, {ranks, console, weft::all_solvers()});
} catch (const weft::InputError& wrong_launch) {
  std::cerr << std::string(wrong_launch.what()) + '\n';
  return 2;
}
