#include "pictures/png.hpp"

#include <zlib.h>

#include <new>
#include <ostream>
#include <string>
#include <vector>

namespace weft {
namespace {

std::string four_bytes(std::uint64_t number) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

void write_chunk(std::ostream& out, const std::string& type, const std::string& data) {
  const std::string body = type + data;
  out << four_bytes(data.size()) << body
      << four_bytes(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

// Row by row, so that no second copy of the picture is held.
std::string compressed(std::span<const std::uint32_t> pixels, int width) {
  z_stream stream{};
  if (deflateInit(&stream, 3) != Z_OK) throw std::bad_alloc();
  std::string bytes;
  std::vector<Bytef> row(1 + 3 * width);  // Its first byte says that it is not filtered.
  for (; !pixels.empty(); pixels = pixels.subspan(width)) {
    for (Bytef* next = &row[1]; const std::uint32_t pixel : pixels.first(width)) {
      for (const int shift : {16, 8, 0}) *next++ = static_cast<Bytef>(pixel >> shift);
    }
    stream.next_in = row.data();
    stream.avail_in = static_cast<uInt>(row.size());
    for (stream.avail_out = 0; stream.avail_out == 0;) {
      bytes.resize(stream.total_out + row.size());
      stream.next_out = reinterpret_cast<Bytef*>(&bytes[stream.total_out]);
      stream.avail_out = static_cast<uInt>(row.size());
      deflate(&stream, std::ssize(pixels) == width ? Z_FINISH : Z_NO_FLUSH);
    }
  }
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

}  // namespace

void write_png(std::ostream& out, std::span<const std::uint32_t> pixels, int width) {
  const std::string eight_bit_colour{8, 2, 0, 0, 0};
  out << "\x89PNG\r\n\x1a\n";
  write_chunk(out, "IHDR",
              four_bytes(width) + four_bytes(pixels.size() / width) + eight_bit_colour);
  // In a folder with no ledger, this is also how `weft plot` knows its own earlier picture.
  write_chunk(out, "sRGB", {0});
  write_chunk(out, "IDAT", compressed(pixels, width));
  write_chunk(out, "IEND", "");
}

}  // namespace weft
