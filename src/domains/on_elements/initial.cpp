#include "domains/on_elements/initial.hpp"

#include "domains/on_elements/checkpoint_fields.hpp"
#include "input/paths.hpp"

namespace weft {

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
  if (const input::Value other = input["initial.coordinates_from"]) {
    if (!is_nek_field_name(values.file))
      other.refuse("applies only to a Nek field file in `from`", "remove it");
    values.coordinates = other.path();
  }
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
  space.engine().ranks.together([&] { input::require_file(values.file, values.file_place); });
  return {open_stored_flow(values.file, space.engine().ranks, values.coordinates), space,
          values.file_place};
}

}  // namespace weft
