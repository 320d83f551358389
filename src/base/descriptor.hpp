// An open file of the system's, closed with its owner.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace weft {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  explicit Descriptor(const std::filesystem::path& path, int mode = O_RDONLY, mode_t rights = 0666)
      : number_(open(path.c_str(), mode | O_CLOEXEC, rights)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  // Negative if the file could not be opened, and errno then says why.
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

}  // namespace weft
