// After a header come u, v, w and p, each for all elements; then perhaps two earlier values of u, v
// and w; then perhaps the scalar; and then more of the time scheme's history, which weft leaves.
#include <cmath>

#include "formats/files/binary_file.hpp"
#include "formats/nek/stored_flow.hpp"
#include "mesh/lattice.hpp"

namespace weft {
namespace {

class NekoCheckpoint final : public StoredFlow {
 public:
  NekoCheckpoint(const std::filesystem::path& path, const Communicator& ranks)
      : file_(path), ranks_(ranks) {
    elements = file_.read<std::int32_t>(0);
    const auto side = file_.read<std::int32_t>(8);
    const auto contents = file_.read<std::uint32_t>(12);
    time = file_.read<double>(16);
    if (elements < 1 || side < 2 || side > 32 || !std::isfinite(time))
      file_.fail("this is not a checkpoint of Neko's in double precision",
                 "name a field file instead");
    order = side - 1;
    nodes_ = lattice_size(side, dimension);
    has_scalar_ = (contents & 2U) != 0;
    scalar_block_ = (contents & 1U) != 0 ? 10 : 4;
    file_.require(place_of(scalar_block_ + (has_scalar_ ? 1 : 0), 0));
  }

  [[nodiscard]] std::vector<Point> points(Ids /*ids*/) const override { return {}; }
  [[nodiscard]] bool has(const std::string& field) const override {
    return field == "u" || field == "p" || (has_scalar_ && field == scalar_slot(0));
  }
  [[nodiscard]] std::vector<double> read(const std::string& field, Ids ids) const override {
    const int first = field == "u" ? 0 : (field == "p" ? 3 : scalar_block_);
    std::vector<double> values;
    ranks_.together([&] {
      for (const std::int64_t id : ids) {
        for (int block = first; block < first + (field == "u" ? 3 : 1); ++block) {
          for (std::int64_t node = 0; node < nodes_; ++node) {
            values.push_back(file_.read<double>(place_of(block, id) + 8 * node));
          }
        }
      }
    });
    return values;
  }

 private:
  [[nodiscard]] std::int64_t place_of(int block, std::int64_t element) const {
    return 24 + 8 * nodes_ * (block * elements + element);
  }

  BinaryFile file_;
  Communicator ranks_;
  std::int64_t nodes_ = 0;
  bool has_scalar_ = false;
  int scalar_block_ = 0;
};

}  // namespace

std::unique_ptr<StoredFlow> open_neko_checkpoint(const std::filesystem::path& path,
                                                 const Communicator& ranks) {
  std::unique_ptr<StoredFlow> flow;
  ranks.together([&] { flow = std::make_unique<NekoCheckpoint>(path, ranks); });
  return flow;
}

}  // namespace weft
