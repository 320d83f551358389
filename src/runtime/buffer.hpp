// An array in a device's memory, which only kernels may touch.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runtime/device.hpp"

namespace weft {

template <class T>
class Buffer {
 public:
  Buffer() = default;
  // Starts as zeros.
  Buffer(Device& device, Index size)
      : device_(&device), size_(size), data_(static_cast<T*>(device.allocate(bytes()))) {}
  Buffer(Device& device, const std::vector<T>& values) : Buffer(device, std::ssize(values)) {
    upload(values);
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (device_ != nullptr) device_->release(data_, bytes());
  }

  [[nodiscard]] Index size() const { return size_; }
  // A device address, for a kernel's arguments.
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }

  void zero() { zero(0, size_); }
  void zero(Index begin, Index end) { device_->zero(data_ + begin, (end - begin) * sizeof(T)); }
  void copy_from(const Buffer& other) { device_->copy(data_, other.data_, bytes()); }
  void upload(std::span<const T> values, Index offset = 0) {
    device_->upload(data_ + offset, values.data(), values.size_bytes());
  }
  void download(std::span<T> values, Index offset = 0) const {
    device_->download(values.data(), data_ + offset, values.size_bytes());
  }
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }
  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
  }

  Device* device_ = nullptr;
  Index size_ = 0;
  T* data_ = nullptr;
};

// Owns constant arrays, for a struct of their addresses that kernels read.
class DeviceTables {
 public:
  template <class T>
  const T* keep(Device& device, const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    tables_.emplace_back(device, std::ssize(bytes)).upload(bytes);
    return reinterpret_cast<const T*>(tables_.back().data());
  }

 private:
  std::vector<Buffer<std::byte>> tables_;
};

}  // namespace weft
