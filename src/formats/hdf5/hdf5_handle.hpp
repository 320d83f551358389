// Owns an object of the HDF5 library, and turns that library's failures into exceptions.
#pragma once

#include <hdf5.h>

#include <exception>
#include <utility>

namespace weft::hdf5 {

struct Failure : std::exception {};

// HDF5 reports failure by a negative result.
template <class Result>
Result checked(Result result) {
  if (result < 0) throw Failure();
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

}  // namespace weft::hdf5
