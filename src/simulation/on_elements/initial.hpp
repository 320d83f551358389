// Sets an element solver's fields from [initial], and finds where a field is not finite.
#pragma once

#include <map>
#include <optional>

#include "elements/sampling/evaluator.hpp"
#include "input/case.hpp"
#include "simulation/on_elements/field_transfer.hpp"
#include "simulation/solver.hpp"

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

// "(x, y)" of a node where the field is not finite or, failing that, is largest.
std::string describe_worst_place(const Space& space, const Field& field);

// For a field that the user's expression at `place` gave: throws an InputError unless it is finite.
void require_finite(const Space& space, const Algebra& algebra, const Field& field,
                    const Place& place);

}  // namespace weft
