#include <gmock/gmock.h>

#include <numeric>

#include "formats/hdf5/hdf5_datasets.hpp"
#include "scratch.hpp"

namespace weft::hdf5 {
namespace {

using Hdf5 = ScratchTest;

TEST_F(Hdf5, APartGoesInPiecesOfLimitedSizeAlongAnyAxis) {
  const Handle file = create_file(folder / "pieces.h5", Communicator::self());
  const Handle dataset = create_dataset(file, "values", H5T_NATIVE_DOUBLE, {4, 6, 9});
  const Part part{{1, 2, 1}, {3, 3, 7}};
  std::vector<double> values(3 * 3 * 7);
  for (const hsize_t most : {8, 30, 100, 400}) {
    std::iota(values.begin(), values.end(), most);
    const auto write = [&](hid_t to, hid_t type, hid_t memory, hid_t place, hid_t how,
                           const void* data) {
      EXPECT_LE(8 * H5Sget_select_npoints(place), most);
      return H5Dwrite(to, type, memory, place, how, data);
    };
    transfer_part(write, dataset, H5T_NATIVE_DOUBLE, part, values.data(), most);
    std::vector<double> found(values.size());
    transfer_part(H5Dread, dataset, H5T_NATIVE_DOUBLE, part, found.data());
    EXPECT_EQ(found, values);
  }
}

}  // namespace
}  // namespace weft::hdf5
