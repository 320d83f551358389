// A lock on some bytes of a file, against those who have opened it by themselves.
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <cstdint>

#include "base/descriptor.hpp"

namespace weft {

// Waits for its turn. The system releases it if the process dies.
class RangeLock {
 public:
  RangeLock(const Descriptor& file, std::int64_t first, std::int64_t count = 1)
      : file_(file), first_(first), count_(count), is_held_(set(F_WRLCK)) {}
  RangeLock(const RangeLock&) = delete;
  RangeLock& operator=(const RangeLock&) = delete;
  ~RangeLock() {
    if (is_held_) is_held_ = !set(F_UNLCK);
  }

  // Not every file system has locks.
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  [[nodiscard]] bool set(short type) const {
    struct flock range = {};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = first_;
    range.l_len = count_;
    while (fcntl(file_.number(), F_OFD_SETLKW, &range) != 0) {
      if (errno != EINTR) return false;
    }
    return true;
  }

  const Descriptor& file_;
  std::int64_t first_;
  std::int64_t count_;
  bool is_held_;
};

}  // namespace weft
