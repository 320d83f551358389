// Fields on a mesh as VTK's Lagrange cells, or on a grid as an image, in a time series that
// ParaView opens.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "formats/grid_values.hpp"
#include "formats/paraview/series.hpp"
#include "formats/paraview/shared_points.hpp"

namespace weft {

struct PointArray {
  std::string name;
  // One for a scalar, two or three for a vector, row by row for a tensor. Each has a value for
  // every entry of Mesh::points. A vector of two is written with a third component of zero.
  std::vector<std::span<const double>> components;
  bool is_square = false;    // Interpolation must then not make it, or its diagonal, negative.
  bool is_on_faces = false;  // Its values are then at face points, and it is zero elsewhere.
};

// Collective. Writes one .vtu file for all ranks, whose cells share points as one rank's would.
void write_vtk(const std::filesystem::path& file, const SharedPoints& shared,
               std::span<const PointArray> arrays);

// NAME.pvd.
class VtkSeries : public Series {
 public:
  VtkSeries(Ledger& ledger, const std::string& name);

  void write(double time, const SharedPoints& shared, std::span<const PointArray> arrays);
  // One boundary or surface. The arrays are at its face points.
  void write(double time, const FacePoints& faces, std::span<const PointArray> arrays);
  // The mesh's boundaries and surfaces, if it has any, as the named blocks of a .vtm file.
  void write_boundaries(double time, const SharedPoints& shared,
                        std::span<const PointArray> arrays);
  // As image data, for a build without HDF5. That has one rank, whose boxes must be in order.
  void write(const GridSnapshot& snapshot);
};

}  // namespace weft
