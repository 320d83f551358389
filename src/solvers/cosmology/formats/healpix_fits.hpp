// HEALPix maps as binary tables in a FITS file (FITS Standard 4.0), with HEALPix's keywords.
//
// CFITSIO is not used, because it lets only one process write a file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "formats/files/joint_file.hpp"

namespace weft {

struct FitsCard {
  std::string key;  // Up to eight capitals or digits.
  std::variant<bool, std::int64_t, double, std::string> value;
  std::string comment;
};

// All members are collective.
class HealpixFitsWriter {
 public:
  // Each map has these columns, in single precision.
  HealpixFitsWriter(const std::filesystem::path& path, std::vector<std::string> columns,
                    const Communicator& ranks);

  // An extension with the first so many `pixels` in RING order, of which this rank has some from
  // `first` on, each with a value for each column. Readers take the rest of the sky as unseen.
  void add(int nside, std::int64_t pixels, const std::vector<FitsCard>& cards, std::int64_t first,
           std::span<const double> values);
  void commit() { file_.commit(); }

 private:
  void add_header(const std::vector<FitsCard>& cards);

  JointFile file_;
  std::vector<std::string> columns_;
  bool is_root_;
  std::int64_t end_ = 0;
};

}  // namespace weft
