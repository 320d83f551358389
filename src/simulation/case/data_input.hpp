// Reads [data]: values on a lattice, or a body, as functions of position and time for expressions.
#pragma once

#include <span>

#include "base/log.hpp"
#include "input/case.hpp"
#include "ranks/communicator.hpp"
#include "simulation/case/data_body.hpp"

namespace weft {

input::Keys data_keys();

// The times of a run for which a table that does not repeat has values.
struct DataSpan {
  Place place;
  double first = 0;
  double last = 0;
};

struct CaseData {
  std::vector<DataSpan> spans;
  std::vector<DataBody> bodies;
};

// Collective. Checks each file and adds its name to the case's scope. Needs no dimension, so that
// a mesh may use data too.
CaseData add_data(input::Case& input, const Communicator& ranks, const Log& log);

// Once the scope has its dimension: refuses data along an axis that the case lacks.
void check_data_axes(const input::Case& input, std::span<const DataBody> bodies);
// Refuses a time outside a table. The run "starts at", "ends at" or "has reached" it.
void check_data_time(std::span<const DataSpan> spans, std::string_view how, double time);

}  // namespace weft
