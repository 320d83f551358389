// Reads Nek5000's .re2 files. After a header of text come the elements' corners, the curves, and a
// block of boundary conditions for each field.
#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "formats/nek/nek_mesh.hpp"

namespace weft::nek {
namespace {

class Re2File : public MeshFile {
 public:
  Re2File(const std::filesystem::path& path, bool with_solids) : MeshFile(path) {
    read_header();
    kept_elements = with_solids ? elements : fluid_elements;
    require(header_bytes + static_cast<long double>(elements) * element_bytes());
    std::ignore = find_block(2);
  }

  [[nodiscard]] std::vector<Outline> corners(Run run) const override {
    std::vector<Outline> outlines;
    for (const std::int64_t element : run) outlines.push_back(outline_of(element));
    return outlines;
  }
  [[nodiscard]] std::int64_t count(int block) const override { return find_block(block).count; }
  void read_records(int block, Run run, const TakeRecord& take) const override {
    const std::int64_t start = find_block(block).start;
    for (const std::int64_t index : run) take(record_at(start + index * 8 * word_, index, block));
  }

 private:
  static constexpr std::int64_t header_bytes = 84;

  struct Block {
    std::int64_t start = 0;
    std::int64_t count = 0;
  };

  // Only the curves and the first field's conditions must be there.
  [[nodiscard]] Block find_block(int wanted) const {
    Block block{header_bytes + elements * element_bytes()};
    for (int index = 0; index <= wanted; ++index) {
      const std::int64_t place = block.start + block.count * 8 * word_;
      if (place + word_ > size() && index > 1) return {};
      block = {place + word_, integer(place, 0, size())};
      require(block.start + block.count * 8 * word_);
    }
    return block;
  }

  [[nodiscard]] Outline outline_of(std::int64_t element) const {
    Outline outline;
    const std::int64_t start = header_bytes + element * element_bytes() + word_;
    for (int corner = 0; corner < 1 << dimension; ++corner) {
      for (int axis = 0; axis < dimension; ++axis) {
        const double x = real(start + ((axis << dimension) + file_corner[corner]) * word_, bytes());
        if (!(std::abs(x) < 1e100))
          fail(fmt::format("element {} has no finite corners", element + 1));
        outline.points[corner][axis] = x;
      }
    }
    return outline;
  }

  [[nodiscard]] Record record_at(std::int64_t start, std::int64_t index, int block) const {
    Record record{.element = integer(start, 1, elements) - 1,
                  .index = index,
                  .side = static_cast<int>(integer(start + word_, 1, 12)) - 1};
    for (int k = 0; k < 5; ++k) record.parameters[k] = real(start + (2 + k) * word_, bytes());
    text(start + 7 * word_, 3).copy(record.letters.data(), 3);
    if (block > 0 && record.code() == "P") {
      // A float cannot count a million elements exactly.
      const bool is_integer = word_ == 4 && elements >= 1'000'000;
      record.partner =
          whole(is_integer ? read<std::int32_t>(start + 8) : record.parameters[0], 1, elements) - 1;
    }
    return record;
  }

  void read_header() {
    const std::string_view version = text(0, std::min<std::int64_t>(size(), 5));
    if (!version.starts_with("#v00") || !find_byte_order(80, nek_order_mark))
      fail("this is not a .re2 mesh");
    if (version.back() < '1' || version.back() > '4')
      fail(fmt::format("weft knows no version {}", version), "write it as version 1 to 4");
    word_ = version.back() == '1' ? 4 : 8;

    const std::vector<std::string_view> words = words_of(text(5, 75));
    std::array<std::int64_t, 3> numbers{};
    for (std::size_t i = 0; i < std::min(words.size(), numbers.size()); ++i) {
      std::from_chars(words[i].begin(), words[i].end(), numbers[i]);
    }
    elements = numbers[0];
    fluid_elements = numbers[2];
    if ((numbers[1] != 2 && numbers[1] != 3) || fluid_elements < 1 || fluid_elements > elements)
      fail("its header does not give the elements, the dimension and the fluid's elements");
    dimension = static_cast<int>(numbers[1]);
  }

  [[nodiscard]] int bytes() const { return static_cast<int>(word_); }
  [[nodiscard]] std::int64_t element_bytes() const {
    return (1 + (dimension << dimension)) * word_;
  }
  [[nodiscard]] std::int64_t integer(std::int64_t place, std::int64_t least,
                                     std::int64_t most) const {
    return whole(word_ == 4 ? read<std::int32_t>(place) : read<double>(place), least, most);
  }

  std::int64_t word_ = 8;
};

}  // namespace

std::unique_ptr<MeshFile> open_re2(const std::filesystem::path& path, bool with_solids) {
  return std::make_unique<Re2File>(path, with_solids);
}

}  // namespace weft::nek
