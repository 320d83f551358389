// What VTK's XML files have in common: their opening, and arrays whose bytes follow the XML.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "formats/files/joint_file.hpp"
#include "formats/paraview/series.hpp"

namespace weft::vtk {

// meshio refuses any later version.
inline std::string opening(std::string_view type) {
  return fmt::format(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"{}\" version=\"1.0\" byte_order=\"{}Endian\" header_type=\"UInt64\">\n",
      type, std::endian::native == std::endian::little ? "Little" : "Big");
}

inline std::string attributes(std::string_view type, std::string_view name, std::size_t width = 1) {
  return fmt::format(R"(type="{}" Name="{}"{})", type, xml_escaped(name),
                     width > 1 ? fmt::format(R"( NumberOfComponents="{}")", width) : "");
}

// The items of an array that one rank writes.
struct Share {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t total = 0;

  // Collective. One rank's after another's.
  static Share of(std::int64_t count, const Communicator& ranks) {
    return {ranks.sum_before(count), count, ranks.sum(count)};
  }
  [[nodiscard]] Share times(std::int64_t width) const {
    return {first * width, count * width, total * width};
  }
};

// A file of XML that all ranks describe alike. Each fills its own places in the arrays, which are
// computed only as they are written.
class Document {
 public:
  // Takes a place in the array, in bytes.
  using Sink = std::function<void(std::int64_t place, std::span<const std::byte>)>;
  using Writer = std::function<void(const Sink&)>;  // May be collective.

  explicit Document(std::string_view type) : parts_{{opening(type)}} {}

  void add(const std::string& xml) { parts_.back().xml_before += xml; }
  void add_array(const std::string& attributes, std::int64_t bytes, Writer write) {
    add("<DataArray " + attributes);
    parts_.back().bytes = bytes;
    parts_.back().write = std::move(write);
    parts_.emplace_back();
    total_ += header_bytes + bytes;
  }
  // `value_of` counts from this rank's first.
  template <class T>
  void add_each(const std::string& attributes, Share share, const auto& value_of) {
    add_array(attributes, share.total * std::int64_t{sizeof(T)}, [=](const Sink& sink) {
      std::vector<T> values(share.count);
      for (std::int64_t i = 0; i < share.count; ++i) values[i] = static_cast<T>(value_of(i));
      sink(share.first * std::int64_t{sizeof(T)}, std::as_bytes(std::span(values)));
    });
  }
  // In 32 bits, if the largest of all ranks' fits.
  void add_indices(std::string_view name, std::int64_t largest, Share share, const auto& value_of) {
    if (largest <= std::numeric_limits<std::int32_t>::max())
      return add_each<std::int32_t>(attributes("Int32", name), share, value_of);
    add_each<std::int64_t>(attributes("Int64", name), share, value_of);
  }

  // Collective. The last array comes first. meshio seeks each by its offset while it changes those
  // of the earlier ones, and in any other order may find the wrong one.
  void write(const std::filesystem::path& path, const Communicator& ranks) const {
    const std::span arrays = std::span(parts_).first(parts_.size() - 1);
    std::string xml;
    for (std::int64_t offset = total_; const Part& array : arrays) {
      offset -= header_bytes + array.bytes;
      xml += fmt::format("{} format=\"appended\" offset=\"{}\"/>\n", array.xml_before, offset);
    }
    xml += parts_.back().xml_before + "<AppendedData encoding=\"raw\">\n_";

    JointFile file(path, ranks);
    std::int64_t end = 0;
    const auto append = [&](auto values) {
      if (ranks.is_root()) file.write(end, std::as_bytes(values));
      end += std::ssize(std::as_bytes(values));
    };
    append(std::span(xml));
    for (const auto& array : std::views::reverse(arrays)) {
      append(std::span(&array.bytes, 1));
      array.write([&](std::int64_t place, auto bytes) { file.write(end + place, bytes); });
      end += array.bytes;
    }
    append(std::span(closing));
    file.commit(Flush::now);
  }

 private:
  static constexpr std::int64_t header_bytes = 8;
  static constexpr std::string_view closing = "\n</AppendedData>\n</VTKFile>\n";

  struct Part {
    std::string xml_before;
    std::int64_t bytes = 0;
    Writer write;
  };

  std::vector<Part> parts_;  // The last has no array.
  std::int64_t total_ = 0;
};

}  // namespace weft::vtk
