#include "formats/paraview/xdmf.hpp"

#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "formats/files/files.hpp"
#include "formats/hdf5/grid_hdf5.hpp"

namespace weft {
namespace {

constexpr const char* xdmf_opening = "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n";

std::string item(const std::string& lengths, std::string_view format, const std::string& content) {
  return fmt::format(
      R"(<DataItem Dimensions="{}" NumberType="Float" Precision="8" Format="{}">{}</DataItem>)",
      lengths, format, content);
}

std::string_view type_of(const GridField& field) {
  if (field.width() == 1) return "Scalar";
  return field.width() == 3 ? "Vector" : "Tensor";
}

// Readers disagree on the plane of a grid in 2D, so every grid is described as one in 3D.
std::string describe(const GridSnapshot& snapshot, const std::string& link) {
  const auto& [x, y, z] = snapshot.grid.axes;
  const std::string points = fmt::format("{} {} {}", z.points, y.points, x.points);
  std::string line = fmt::format(
      R"(<Grid Name="fields" GridType="Uniform"><Time Value="{}"/>)"
      R"(<Topology TopologyType="3DCoRectMesh" Dimensions="{}"/>)"
      R"(<Geometry GeometryType="ORIGIN_DXDYDZ">{}{}</Geometry>)",
      snapshot.time, points, item("3", "XML", fmt::format("{} {} {}", z.min, y.min, x.min)),
      item("3", "XML", fmt::format("{} {} {}", z.spacing, y.spacing, x.spacing)));
  for (const GridField& field : snapshot.fields) {
    const std::string width = field.width() > 1 ? fmt::format(" {}", field.width()) : "";
    line +=
        fmt::format(R"(<Attribute Name="{}" AttributeType="{}" Center="Node">{}</Attribute>)",
                    xml_escaped(field.name), type_of(field),
                    item(points + width, "HDF", link + ":/" + xml_escaped(hdf5_link(field.name))));
  }
  return line + "</Grid>";
}

}  // namespace

XdmfSeries::XdmfSeries(Ledger& ledger, const std::string& name)
    : Series(ledger, name,
             {.opening =
                  std::string(xdmf_opening) +
                  "<Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
              .closing = "</Grid>\n</Domain>\n</Xdmf>\n",
              .time_attribute = "Value"}) {}

void XdmfSeries::write(const GridSnapshot& snapshot) {
  add(snapshot.time, [&](const std::filesystem::path& stem) {
    const std::filesystem::path file = ledger().claim(stem.string() + ".h5");
    write_hdf5_snapshot(file, snapshot, ledger().ranks());
    return describe(snapshot, link_to(file));
  });
}

void write_xdmf(Ledger& ledger, const std::string& stem, const GridSnapshot& snapshot) {
  write_hdf5_snapshot(ledger.claim(ledger.folder() / (stem + ".h5")), snapshot, ledger.ranks());
  const std::filesystem::path file = ledger.claim(ledger.folder() / (stem + ".xdmf"));
  ledger.on_root([&] {
    write_atomically(file, [&](std::ostream& out) {
      out << xdmf_opening << describe(snapshot, stem + ".h5") << "\n</Domain>\n</Xdmf>\n";
    });
  });
}

}  // namespace weft
