// What VTK's XML files have in common: their opening, and arrays whose bytes follow the XML.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <ostream>
#include <ranges>
#include <span>
#include <string>
#include <vector>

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

template <class Values>
void write_bytes(std::ostream& out, const Values& values) {
  out.write(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
}

// A file of XML, whose arrays are computed only as they are written.
class Document {
 public:
  using Writer = std::function<void(std::ostream&)>;

  explicit Document(std::string_view type) : parts_{{opening(type)}} {}

  void add(const std::string& xml) { parts_.back().xml_before += xml; }
  void add_array(const std::string& attributes, std::uint64_t bytes, Writer write) {
    add("<DataArray " + attributes);
    parts_.back().bytes = bytes;
    parts_.back().write = std::move(write);
    parts_.emplace_back();
    total_ += sizeof bytes + bytes;
  }

  // The last array comes first. meshio seeks each by its offset while it changes those of the
  // earlier ones, and in any other order may find the wrong one.
  void write(std::ostream& out) const {
    const std::span arrays = std::span(parts_).first(parts_.size() - 1);
    for (std::uint64_t offset = total_; const Part& array : arrays) {
      offset -= sizeof array.bytes + array.bytes;
      out << fmt::format("{} format=\"appended\" offset=\"{}\"/>\n", array.xml_before, offset);
    }
    out << parts_.back().xml_before << "<AppendedData encoding=\"raw\">\n_";
    for (const Part& array : arrays | std::views::reverse) {
      write_bytes(out, std::span(&array.bytes, 1));
      array.write(out);
    }
    out << "\n</AppendedData>\n</VTKFile>\n";
  }

 private:
  struct Part {
    std::string xml_before;
    std::uint64_t bytes = 0;
    Writer write;
  };

  std::vector<Part> parts_;  // The last has no array.
  std::uint64_t total_ = 0;
};

}  // namespace weft::vtk
