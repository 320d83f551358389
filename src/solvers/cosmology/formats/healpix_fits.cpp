#include "solvers/cosmology/formats/healpix_fits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "formats/files/binary_file.hpp"

namespace weft {
namespace {

using namespace std::string_literals;

// Headers and data are each padded to whole blocks.
constexpr std::int64_t block_bytes = 2880;
constexpr std::endian fits_order = std::endian::big;
constexpr double unseen = -1.6375e30;

std::int64_t in_whole_blocks(std::int64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes * block_bytes;
}

struct ValueText {
  std::string operator()(bool value) const { return fmt::format("{:>20}", value ? 'T' : 'F'); }
  std::string operator()(std::int64_t value) const { return fmt::format("{:>20}", value); }
  std::string operator()(double value) const { return fmt::format("{:>20.13E}", value); }
  std::string operator()(const std::string& value) const {
    return fmt::format("{:<20}", fmt::format("'{:<8}'", value));
  }
};

std::string line_of(const FitsCard& card) {
  std::string line = fmt::format("{:<8}= {}", card.key, std::visit(ValueText{}, card.value));
  if (!card.comment.empty()) line += " / " + card.comment;
  line.resize(80, ' ');
  return line;
}

}  // namespace

HealpixFitsWriter::HealpixFitsWriter(const std::filesystem::path& path,
                                     std::vector<std::string> columns, const Communicator& ranks)
    : file_(path, ranks), columns_(std::move(columns)), is_root_(ranks.is_root()) {
  add_header({{"SIMPLE", true}, {"BITPIX", 8}, {"NAXIS", 0}, {"EXTEND", true}});
}

void HealpixFitsWriter::add(int nside, std::int64_t pixels, const std::vector<FitsCard>& cards,
                            std::int64_t first, std::span<const double> values) {
  // A map of part of the sky names its pixels, and is the smaller for leaving out the others.
  const bool is_partial = pixels < std::int64_t{12} * nside * nside;
  const bool has_long_numbers = pixels > std::numeric_limits<std::int32_t>::max();
  const std::int64_t columns = std::ssize(columns_);
  const std::int64_t row_bytes = 4 * columns + (is_partial ? (has_long_numbers ? 8 : 4) : 0);

  std::vector<FitsCard> header{{"XTENSION", "BINTABLE"s},
                               {"BITPIX", 8},
                               {"NAXIS", 2},
                               {"NAXIS1", row_bytes},
                               {"NAXIS2", pixels},
                               {"PCOUNT", 0},
                               {"GCOUNT", 1},
                               {"TFIELDS", columns + (is_partial ? 1 : 0)}};
  int field = 0;
  const auto declare = [&](const std::string& name, const std::string& form) {
    header.push_back({fmt::format("TTYPE{}", ++field), name});
    header.push_back({fmt::format("TFORM{}", field), form});
  };
  if (is_partial) declare("PIXEL", has_long_numbers ? "K" : "J");
  for (const std::string& column : columns_) declare(column, "E");
  header.insert(header.end(), {{"PIXTYPE", "HEALPIX"s},
                               {"ORDERING", "RING"s},
                               {"NSIDE", nside},
                               {"FIRSTPIX", 0},
                               {"LASTPIX", pixels - 1},
                               {"INDXSCHM", is_partial ? "EXPLICIT"s : "IMPLICIT"s},
                               {"OBJECT", is_partial ? "PARTIAL"s : "FULLSKY"s},
                               {"BAD_DATA", unseen}});
  header.insert(header.end(), cards.begin(), cards.end());
  add_header(header);

  const std::int64_t count = std::ssize(values) / columns;
  std::vector<std::byte> rows(count * row_bytes);
  std::byte* next = rows.data();
  for (std::int64_t row = 0; row < count; ++row) {
    if (is_partial) {
      next = has_long_numbers
                 ? store_number(next, first + row, fits_order)
                 : store_number(next, static_cast<std::int32_t>(first + row), fits_order);
    }
    for (const double value : values.subspan(row * columns, columns)) {
      next = store_number(next, static_cast<float>(value), fits_order);
    }
  }
  file_.write(end_ + first * row_bytes, rows);
  const std::int64_t filled = end_ + pixels * row_bytes;
  end_ = in_whole_blocks(filled);
  if (is_root_) file_.write(filled, std::vector<std::byte>(end_ - filled));
}

void HealpixFitsWriter::add_header(const std::vector<FitsCard>& cards) {
  std::string text;
  for (const FitsCard& card : cards) text += line_of(card);
  text += "END";
  text.resize(in_whole_blocks(std::ssize(text)), ' ');
  if (is_root_) file_.write(end_, std::as_bytes(std::span(text)));
  end_ += std::ssize(text);
}

}  // namespace weft
