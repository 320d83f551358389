// How a restart's case may differ from that of its checkpoint, and the record of where it has.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "input/case.hpp"
#include "outputs/output.hpp"

namespace weft {

// Those of an earlier run's values of --set that still hold beside the `given` ones: all that could
// bear on the solution. `as_given` is the case with only the latter.
std::vector<std::string> settings_to_keep(const std::vector<std::string>& earlier,
                                          const std::vector<std::string>& given,
                                          const input::Case& as_given);
// Leaves out those that say only how long a run goes on, what it writes, or how fast.
std::vector<std::string> lasting_settings(std::vector<std::string> settings);

// Collective. A checksum of each file that steps depend on, by its key.
std::map<std::string, std::string> data_checksums(const input::Case& input,
                                                  const Communicator& ranks);

// All that decides a run's problem.
struct CaseState {
  std::string json;
  std::map<std::string, std::string> checksums;
};

// `output_keys` are as a SolverKind has them.
std::vector<CaseChange> changes_between(const CaseState& before, const CaseState& after,
                                        const input::Case& input,
                                        const std::vector<std::string>& output_keys);

// For a checkpoint whose run left no record of its --set, where any lasting change that is not
// explained may be one that the user forgot. That is an InputError.
void require_explained(const std::vector<CaseChange>& changes);

// Adds the lasting ones to a list in JSON, which may be empty text.
std::string with_changes(const std::string& record, const std::vector<CaseChange>& changes,
                         const Clock& clock);

}  // namespace weft
