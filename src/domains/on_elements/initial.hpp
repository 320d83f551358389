// Reads [initial] for a solver on elements, and opens the file that it may name.
#pragma once

#include <optional>

#include "domains/discretisation.hpp"
#include "domains/on_elements/field_transfer.hpp"
#include "input/case.hpp"

namespace weft {

struct InitialValues {
  struct Entry {
    std::string name;
    std::optional<expression::Expression> value;
    Place place;
  };

  std::vector<Entry> fields;
  std::filesystem::path file;  // If not empty, it gives the fields that have no value.
  Place file_place;
  std::filesystem::path coordinates;  // For a field file that has none.
  double time = 0;
};

InitialValues read_initial_values(const input::Case& input, const std::vector<NamedField>& fields);

// The rest are collective.
std::unique_ptr<StoredFlow> open_stored_flow(const std::filesystem::path& path,
                                             const Communicator& ranks,
                                             const std::filesystem::path& coordinates = {});
FieldTransfer open_initial_file(const InitialValues& values, const Space& space);

}  // namespace weft
