// Wall time by named, nested stages.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Timers {
 public:
  struct Row {
    std::string name;
    int parent = -1;  // The row that was open when this one began.
    long calls = 0;
    double seconds = 0;
  };

  // The time at which a device gets to a point in its queue, once that is known. May be null.
  using Moment = std::shared_ptr<const std::optional<double>>;

  class Scope {
   public:
    Scope(Timers& timers, int row) : timers_(timers), row_(row), begin_(timers.now()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Timers& timers_;
    int row_;
    Moment begin_;
    Stopwatch stopwatch_;
  };

  [[nodiscard]] Scope scope(std::string_view name);
  // In order of first use, so a parent comes before its children.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  // Over all rows of that name.
  [[nodiscard]] double seconds(std::string_view name) const;

  // A device that queues its work sets this, which must not throw. A stage is then charged for the
  // work that it has queued, and not for waiting until that of others is done.
  std::function<Moment()> device_clock;

 private:
  // It counts by the host's clock until both moments are known.
  struct Provisional {
    int row;
    double seconds;
    Moment begin;
    Moment end;
  };

  [[nodiscard]] Moment now() const { return device_clock ? device_clock() : nullptr; }
  void correct_by_device();

  std::deque<Provisional> provisional_;
  std::vector<Row> rows_;
  int open_ = -1;
};

}  // namespace weft
