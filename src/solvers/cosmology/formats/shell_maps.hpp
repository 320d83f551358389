// gevolution's .map files: HEALPix maps of one number on concentric shells, one after another.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/files/joint_file.hpp"
#include "runtime/reals.hpp"

namespace weft {

struct ShellMapsHeader {
  Precision precision = Precision::full;
  int grid_side = 0;
  std::array<double, 3> direction{};  // Of the north pole.
  double boxsize = 0;                 // In Mpc/h.
};

// All members are collective.
class ShellMapsWriter {
 public:
  ShellMapsWriter(const std::filesystem::path& path, const ShellMapsHeader& header,
                  const Communicator& ranks)
      : file_(path, ranks), header_(header), is_root_(ranks.is_root()) {}

  // A shell with the first so many `pixels` in RING order, of which this rank has some from
  // `first` on. The distance is in units of the box.
  void add(double distance, int nside, std::int64_t pixels, std::int64_t first,
           std::span<const double> values);
  void commit() { file_.commit(); }

 private:
  JointFile file_;
  ShellMapsHeader header_;
  bool is_root_;
  std::int64_t end_ = 0;
};

}  // namespace weft
