// Runs a case from a program of your own, step by step, with its fields open to you.
//
// A run is for one thread at a time. On several ranks, all of them call the same members in the
// same order, and all get the same exceptions. Every failure is a std::exception that says why.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "weft/kernels.hpp"

namespace weft {

// What `weft run` ends with status 2 for, and with status 3.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Diverged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What to run. It is read and checked when a Run is made of it.
class Case {
 public:
  // A .toml file, Neko's .case or gevolution's .ini.
  static Case from_file(std::filesystem::path path);
  // TOML, whose paths are relative to the current folder.
  static Case from_text(std::string toml);
  // Empty, to be built by `set`.
  Case() = default;

  // As `--set KEY=VALUE` does: the value is TOML, or else a bare string.
  Case& set(std::string_view key, std::string_view value);
  Case& set(std::string_view key, double value);

 private:
  friend class Run;
  std::filesystem::path path_;
  std::string text_;
  std::vector<std::string> settings_;
};

// Those of `weft run`, but for what the comments say.
struct Options {
  std::filesystem::path output{};  // Without one, the run writes no files.
  bool overwrite = false;
  bool restart = false;
  std::string device{};
  int threads = 0;
  std::string transport{};
  // MPI_Comm_c2f of the ranks to run on. By default, all; and then weft starts MPI if you have not.
  std::optional<int> communicator{};
  // Called on the first rank with each line that `weft run` would print.
  std::function<void(std::string_view)> log{};
};

class Run {
 public:
  // Sets the case up, at its initial state or its checkpoint.
  explicit Run(const Case& what, const Options& options = {});
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;
  ~Run();

  // Takes so many steps, or fewer if the case ends. Returns whether there are more to take.
  bool advance(std::int64_t steps = 1);
  // Takes all the rest.
  void finish();
  // Ends the run where it is, with a checkpoint. A callback may call it, and then on any one rank.
  void stop();
  // Calls back after each step whose number is a multiple of `steps`, and before its outputs.
  void every(std::int64_t steps, std::function<void(Run&)> callback);

  [[nodiscard]] std::int64_t step() const;
  [[nodiscard]] double time() const;

  // Whatever a monitor may be, such as "integral(dot(u, u)) / 2".
  double measure(const std::string& expression);

  // This rank's points: their places, ascending, in an order that is the same on any ranks.
  [[nodiscard]] const std::vector<std::int64_t>& point_numbers() const;
  [[nodiscard]] const std::vector<std::array<double, 3>>& positions() const;
  // A field, or any expression in the fields, at those points. A point's components lie together.
  std::vector<double> read(const std::string& expression);
  // Replaces a field that the solver advances, with values in that order.
  void write(const std::string& field, std::span<const double> values);

  // The one that the run uses, for kernels of your own.
  [[nodiscard]] kernels::Device device() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace weft
