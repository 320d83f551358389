#include "runtime/devices/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/stop_requests.hpp"

namespace weft {
namespace {

// In a process group of its own, and deaf to the signals that ask a run to stop: the run needs its
// kernels for that. Zero if it cannot be started.
pid_t spawn(std::vector<std::string>& words, int input, const std::filesystem::path& log) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : stop_requests) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : 0;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::filesystem::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return access(name.c_str(), X_OK) == 0 ? name : "";
  std::istringstream folders(environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path candidate = std::filesystem::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

std::string first_mistake(const std::filesystem::path& log) {
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("internal compiler error") != std::string::npos) return line;
    const std::size_t at = line.find(": error: ");
    if (at != std::string::npos && at > 0 && std::isdigit(line[at - 1]) != 0) return line;
  }
  return "";
}

bool run_program(std::vector<std::string> words, const std::filesystem::path& log) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const Descriptor input(ends[0]);
  const Descriptor lifeline(ends[1]);
  const pid_t child = spawn(words, input.number(), log);
  if (child == 0) return false;

  // However this process ends, its end of the pipe closes. The system reports that to the child's
  // whole group with SIGKILL, which so reaches the programs that a compiler starts in its turn.
  fcntl(input.number(), F_SETOWN, -child);
  fcntl(input.number(), F_SETSIG, SIGKILL);
  fcntl(input.number(), F_SETFL, O_ASYNC);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  fcntl(input.number(), F_SETFL, 0);  // The group's number may now be given to another.
  return status == 0;
}

}  // namespace weft
