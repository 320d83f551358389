// The program.
#include <csignal>
#include <iostream>

#include "api/solvers.hpp"
#include "app/command_line.hpp"
#include "formats/hdf5_session.hpp"

int main(int argc, char** argv) try {
  // A limit on the size of files then fails a write, like a full disk, and does not kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  weft::keep_hdf5_open();
  const weft::MpiSession mpi;
  const auto ranks = weft::Communicator::world();
  weft::Console console(std::cout, std::cerr, ranks.is_root(), weft::terminal_width());
  return weft::run_command_line({argv + 1, argv + argc}, {ranks, console, weft::all_solvers()});
} catch (const weft::InputError& wrong_launch) {
  std::cerr << std::string(wrong_launch.what()) + '\n';
  return 2;
}
