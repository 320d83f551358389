#include "domains/on_elements/initial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "domains/on_elements/checkpoint_fields.hpp"
#include "domains/on_elements/faults.hpp"
#include "elements/sampling/one_sided.hpp"

namespace weft {
namespace {

void read_file_details(InitialValues& values, const input::Value& initial) {
  if (const input::Value other = initial["coordinates_from"]) {
    if (!is_nek_field_name(values.file))
      other.refuse("applies only to a Nek field file in `from`", "remove it");
    values.coordinates = other.path();
  }
  for (const input::Value& entry : initial["stored_as"].entries()) {
    const auto scalars = std::span(values.fields).subspan(2);
    if (values.file.empty()) entry.refuse("applies only to a file in `from`", "remove it");
    if (std::ranges::count(scalars, entry.name(), &InitialValues::Entry::name) == 0)
      entry.refuse("the case has no such scalar", "use the name of a [scalar.NAME] table");
    values.stored_as[entry.name()] = {entry.string(), entry.place()};
  }
}

// What the file calls the scalar of this name and index.
std::string stored_scalar(const InitialValues& values, const StoredFlow& source,
                          const std::string& name, int index) {
  std::vector<std::string> slots;
  for (int k = 0; !source.has_names && k < 100; ++k) {
    if (source.has(scalar_slot(k))) slots.push_back(scalar_slot(k));
  }
  const std::string choose =
      slots.empty() ? fmt::format("give initial.{}", name)
                    : fmt::format("set initial.stored_as.{0} to one of {1}, or give initial.{0}",
                                  name, fmt::join(slots, ", "));
  if (const auto given = values.stored_as.find(name); given != values.stored_as.end()) {
    const auto& [theirs, place] = given->second;
    std::string stored = source.has_names ? saved_name(theirs) : theirs;
    if (source.has_names ? source.has(stored) : std::ranges::count(slots, stored) > 0)
      return stored;
    throw InputError(place, fmt::format("{} holds no scalar {}", values.file.string(), theirs),
                     choose);
  }
  if (index == 0 && !slots.empty() && slots[0] != scalar_slot(0)) {
    throw InputError(
        values.file_place,
        fmt::format("it has no T, so weft cannot tell which of its scalars is {}", name), choose);
  }
  return source.has_names ? saved_name(name) : scalar_slot(index);
}

}  // namespace

input::Keys initial_file_keys() {
  return {{"initial.from", input::Type::path,
           "A checkpoint of weft or Neko, or a Nek field file, for the fields left out"},
          {"initial.coordinates_from", input::Type::path,
           "A Nek field file with the coordinates that the one in `from` lacks"},
          {"initial.stored_as.*", input::Type::string,
           "What the file in `from` calls a scalar, such as \"S01\""}};
}

InitialValues read_initial_values(const input::Case& input, const std::vector<NamedField>& fields) {
  InitialValues values{.time = input["time.start"].real_or(0)};
  for (const NamedField& field : fields) {
    const input::Value given = input["initial"].entry(field.name);
    values.fields.push_back({.name = field.name, .place = given.place()});
    if (!given) continue;
    values.fields.back().value =
        given.expression(field.value.shape, {.position = true, .time = true, .derivatives = true});
  }
  if (const input::Value from = input["initial.from"]) {
    values.file = from.path();
    values.file_place = from.place();
    const std::filesystem::path ending = values.file.extension();
    if (ending != ".h5" && ending != ".chkp" && !is_nek_field_name(values.file)) {
      from.refuse(
          "this is not a checkpoint or a field file",
          "name a .h5 file in an earlier run's folder `checkpoints`, a .chkp file of Neko's, "
          "or a file such as field0.f00012");
    }
  }
  read_file_details(values, input["initial"]);
  return values;
}

std::unique_ptr<StoredFlow> open_stored_flow(const std::filesystem::path& path,
                                             const Communicator& ranks,
                                             const std::filesystem::path& coordinates) {
  if (path.extension() == ".h5") return open_checkpoint_fields(path, ranks);
  if (path.extension() == ".chkp") return open_neko_checkpoint(path, ranks);
  return open_nek_fields(path, ranks, coordinates);
}

FieldTransfer open_initial_file(const InitialValues& values, const Space& space) {
  return {open_stored_flow(values.file, space.engine().ranks, values.coordinates), space,
          values.file_place};
}

void set_initial_fields(const InitialValues& values, const std::vector<Field*>& targets,
                        const Space& space, const Algebra& algebra, ElementEvaluator& evaluator) {
  std::optional<FieldTransfer> file;
  if (!values.file.empty()) file.emplace(open_initial_file(values, space));
  if (file && file->source().has_names && !file->source().has("u")) {
    throw InputError(values.file_place, "this checkpoint holds no incompressible flow",
                     "name one that the solver `incompressible` wrote");
  }
  for (int index = 0; const auto& [name, value, place] : values.fields) {
    Field& field = *targets[index];
    const int scalar = index++ - 2;
    std::string origin = "starts at zero, as " + values.file.string() + " lacks it";
    if (value) {
      evaluator.prepare_assignment(from_within(value->components))(field, values.time);
      require_finite(space, algebra, field, place);
      origin = "comes from " + place.key;
    } else if (file) {
      const bool has_names = file->source().has_names;
      const std::string stored =
          scalar < 0 ? name : stored_scalar(values, file->source(), name, scalar);
      if (file->source().has(stored)) {
        file->fill(field, stored);
        require_finite(space, algebra, field, values.file_place);
        origin =
            "comes from " + (scalar < 0 || has_names ? "" : stored + " in ") + values.file.string();
      }
    }
    if (file) space.engine().log(fmt::format("The initial {} {}", name, origin));
  }
}

}  // namespace weft
