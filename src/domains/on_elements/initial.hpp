// Sets an element solver's fields from [initial].
#pragma once

#include <map>
#include <optional>

#include "domains/discretisation.hpp"
#include "domains/on_elements/field_transfer.hpp"
#include "elements/sampling/evaluator.hpp"
#include "input/case.hpp"

namespace weft {

struct InitialValues {
  struct Entry {
    std::string name;
    std::optional<expression::Expression> value;
    Place place;
  };
  struct StoredName {
    std::string name;
    Place place;
  };

  std::vector<Entry> fields;
  std::filesystem::path file;  // If not empty, it gives the fields that have no value.
  Place file_place;
  std::filesystem::path coordinates;            // For a field file that has none.
  std::map<std::string, StoredName> stored_as;  // Of the scalars for which the case says it.
  double time = 0;
};

// Those of [initial] that start an incompressible flow from a file.
input::Keys initial_file_keys();

InitialValues read_initial_values(const input::Case& input, const std::vector<NamedField>& fields);

// The rest are collective.
std::unique_ptr<StoredFlow> open_stored_flow(const std::filesystem::path& path,
                                             const Communicator& ranks,
                                             const std::filesystem::path& coordinates = {});
FieldTransfer open_initial_file(const InitialValues& values, const Space& space);

// `targets` are in the order of the values' fields, which are u, p and any scalars.
void set_initial_fields(const InitialValues& values, const std::vector<Field*>& targets,
                        const Space& space, const Algebra& algebra, ElementEvaluator& evaluator);

}  // namespace weft
