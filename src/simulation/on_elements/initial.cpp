#include "simulation/on_elements/initial.hpp"

#include <algorithm>
#include <cmath>

#include "mesh/geometry.hpp"
#include "simulation/on_elements/files.hpp"

namespace weft {

input::Keys initial_file_keys() {
  return {{"initial.from", input::Type::path,
           "A checkpoint of weft or Neko, or a Nek field file, for the fields left out"}};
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
  return values;
}

std::unique_ptr<StoredFlow> open_stored_flow(const std::filesystem::path& path,
                                             const Communicator& ranks) {
  if (path.extension() == ".h5") return open_checkpoint_fields(path, ranks);
  return (path.extension() == ".chkp" ? open_neko_checkpoint : open_nek_fields)(path, ranks);
}

FieldTransfer open_initial_file(const InitialValues& values, const Space& space) {
  return {open_stored_flow(values.file, space.engine().ranks), space, values.file_place};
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
      evaluator.prepare_assignment(value->components)(field, values.time);
      require_finite(space, algebra, field, place);
      origin = "comes from " + place.key;
    } else if (file) {
      const bool has_names = file->source().has_names;
      const std::string stored =
          scalar < 0 ? name : (has_names ? saved_name(name) : scalar_slot(scalar));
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

std::string describe_worst_place(const Space& space, const Field& field) {
  struct Worst {
    double size = -1;
    Point position{};
  } worst;
  const std::vector<double> values = field.to_host();
  for (std::size_t point = 0; point < space.mesh().points.size(); ++point) {
    for (int c = 0; c < field.layout().components; ++c) {
      const double value = values[c * field.layout().stride() + space.node_of_point()[point]];
      const double size = std::isnan(value) ? geometry::infinity : std::abs(value);
      if (size > worst.size) worst = {size, space.mesh().points[point]};
    }
  }
  const auto all = space.engine().ranks.gather_to_all(std::span<const Worst>(&worst, 1));
  return geometry::describe(std::ranges::max(all, {}, &Worst::size).position, space.dimension());
}

void require_finite(const Space& space, const Algebra& algebra, const Field& field,
                    const Place& place) {
  if (std::isfinite(algebra.largest_magnitude(field))) return;
  throw InputError(place, "it is not finite at " + describe_worst_place(space, field),
                   "look for a division by zero, or a root or logarithm of a negative number");
}

}  // namespace weft
