#include <gmock/gmock.h>

#include <numeric>

#include "formats/hdf5/checkpoint.hpp"
#include "formats/hdf5/grid_hdf5.hpp"
#include "formats/hdf5/hdf5_files.hpp"
#include "scratch.hpp"

namespace {

// What HDF5 asks of MPI on this rank, which the two functions below watch and may spoil.
struct MpiWrites {
  int alone = 0;
  int together = 0;
  bool are_lost = false;
} mpi_writes;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
int MPI_File_write_at(MPI_File fh, MPI_Offset offset, const void* buf, int count,
                      MPI_Datatype datatype, MPI_Status* status) {
  ++mpi_writes.alone;
  return PMPI_File_write_at(fh, offset, buf, count, datatype, status);
}

int MPI_File_write_at_all(MPI_File fh, MPI_Offset offset, const void* buf, int count,
                          MPI_Datatype datatype, MPI_Status* status) {
  ++mpi_writes.together;
  if (mpi_writes.are_lost) return MPI_Status_set_elements(status, datatype, count);
  return PMPI_File_write_at_all(fh, offset, buf, count, datatype, status);
}
// NOLINTEND(readability-identifier-naming)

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

using Hdf5OnRanks = ScratchTest;

TEST_F(Hdf5OnRanks, PartsOfAnySizeAndNumberAreWrittenInStep) {
  // Rank r has 2 r columns, so the root has none.
  const hsize_t rank = ranks.rank();
  const hsize_t width = static_cast<hsize_t>(ranks.size()) * (ranks.size() - 1) + 1;
  const Part own{{0, rank * rank - rank},
                 {5, 2 * rank + (ranks.rank() + 1 == ranks.size() ? 1 : 0)}};
  std::vector<double> all(5 * width);
  std::iota(all.begin(), all.end(), 1);
  const auto column = [&](std::size_t i) {
    std::pair<Part, std::vector<double>> one{{{0, own.start[1] + i}, {5, 1}}, {}};
    for (hsize_t row = 0; row < 5; ++row) one.second.push_back(all[row * width + own.start[1] + i]);
    return one;
  };
  std::vector<double> values(5 * own.lengths[1]);
  for (hsize_t i = 0; i < values.size(); ++i)
    values[i] = column(i % own.lengths[1]).second[i / own.lengths[1]];

  Draft draft(folder / "parts.h5", ranks);
  draft.write(draft.add("split", H5T_NATIVE_DOUBLE, {5, width}), H5T_NATIVE_DOUBLE, own,
              values.data(), 24);
  draft.write_each(draft.add("each", H5T_NATIVE_DOUBLE, {5, width}), H5T_NATIVE_DOUBLE,
                   own.lengths[1], column);
  draft.publish(Flush::later);

  const Handle file = open_file(folder / "parts.h5");
  for (const char* name : {"split", "each"}) {
    std::vector<double> found(all.size());
    transfer_part(H5Dread, Handle(H5Dopen2(file, name, H5P_DEFAULT)), H5T_NATIVE_DOUBLE,
                  {{0, 0}, {5, width}}, found.data());
    EXPECT_EQ(found, all) << name;
  }
}

TEST_F(Hdf5OnRanks, OnlyTheRootWritesByItself) {
  GridSnapshot snapshot{.grid = {.dimension = 2},
                        .boxes = {{{ranks.rank()}, {ranks.rank() + 1, 4, 1}}}};
  snapshot.grid.axes = {{{0, 1, ranks.size()}, {0, 1, 4}, {0, 1, 1}}};
  const BoxValues ones = [](const grids::Box&, std::span<double> to) { std::ranges::fill(to, 1); };
  snapshot.fields = {{"f", {ones}}};

  mpi_writes = {};
  write_hdf5_snapshot(folder / "snapshot.h5", snapshot, ranks);
  CheckpointWriter writer(folder / "checkpoint.h5", ranks);
  writer.write_table("table", std::vector<std::int64_t>{ranks.rank()}, 2, {1, 2});
  writer.write_array("array", snapshot.grid, snapshot.boxes, ones);
  writer.commit();
  CheckpointReader(folder / "checkpoint.h5", ranks).verify();
  if (ranks.is_root()) return;
  EXPECT_EQ(mpi_writes.alone, 0);
  EXPECT_GE(mpi_writes.together, 4);
}

#ifdef OPEN_MPI
TEST_F(Hdf5OnRanks, AWriteThatIsLostWithoutAWordReplacesNothing) {
  if (ranks.size() == 1) GTEST_SKIP() << "one rank writes without MPI";
  const std::filesystem::path path = save("checkpoint.h5", "earlier");
  {
    CheckpointWriter writer(path, ranks);
    mpi_writes.are_lost = true;
    EXPECT_THAT(
        [&] { writer.write_table("table", std::vector<std::int64_t>{ranks.rank()}, 1, {7}); },
        testing::ThrowsMessage<SharedError>(testing::HasSubstr("cannot write")));
    mpi_writes = {};
  }
  ranks.barrier();
  EXPECT_EQ(contents(path), "earlier");
  EXPECT_FALSE(std::filesystem::exists(draft_of(path)));
}
#endif

}  // namespace
}  // namespace weft::hdf5
