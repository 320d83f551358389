// Snapshots of a grid in HDF5 files, in a time series that ParaView opens.
#pragma once

#include "formats/grid_values.hpp"
#include "formats/paraview/series.hpp"

namespace weft {

class XdmfSeries : public Series {
 public:
  XdmfSeries(Ledger& ledger, const std::string& name);
  void write(const GridSnapshot& snapshot);
};

// Collective. Writes STEM.h5 and STEM.xdmf in the ledger's folder.
void write_xdmf(Ledger& ledger, const std::string& stem, const GridSnapshot& snapshot);

}  // namespace weft
