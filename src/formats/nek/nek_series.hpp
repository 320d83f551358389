// Fields on a mesh as a series of Nek field files, which ParaView, VisIt and pymech open.
#pragma once

#include <span>
#include <vector>

#include "formats/files/ledger.hpp"
#include "mesh/mesh.hpp"

namespace weft {

inline constexpr int most_nek_scalars = 100;

struct NekSnapshot {
  double time = 0;
  bool in_single = true;
  // The velocity's components, the pressure, and any scalars. Each has a value for each of the
  // mesh's points.
  std::span<const std::vector<double>> values;
};

// Both are collective. The series is field0.f00000, field0.f00001 and so on, with the index
// field0.nek5000, and its first file holds the mesh. A snapshot replaces any at or after its time.
void add_to_nek_series(Ledger& ledger, const Mesh& mesh, const NekSnapshot& snapshot);
void trim_nek_series(Ledger& ledger, double time);

}  // namespace weft
