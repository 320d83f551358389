#include "simulation/on_elements/output.hpp"

#include <fmt/format.h>

#include "formats/nek/nek_series.hpp"
#include "formats/nek/stored_flow.hpp"
#include "formats/paraview/vtk.hpp"
#include "pictures/picture.hpp"

namespace weft {
namespace {

constexpr const char* series_name = "fields.pvd";

bool says(const input::Value& key, std::string_view choice) {
  return key && key.string() == choice;
}

}  // namespace

input::Keys nek_output_keys() {
  using namespace input;
  return {{"output.fields.format", Type::choice, "VTK's files if left out, or Nek's field files",
           no_default, one_of({"vtk", "nek"})},
          {"output.fields.precision", Type::choice, "Of Nek's field files; single if left out",
           no_default, one_of({"single", "double"})}};
}

ElementOutput::ElementOutput(const Space& space, ElementEvaluator& evaluator,
                             std::vector<NamedField> fields, const NamedField& picture,
                             const input::Value& wishes)
    : space_(space),
      fields_(std::move(fields)),
      picture_name_(picture.name),
      is_nek_(says(wishes["format"], "nek")),
      in_single_(!says(wishes["precision"], "double")) {
  if (!is_nek_ && wishes["precision"])
    wishes["precision"].refuse("it applies only to Nek's field files",
                               "remove it, or add format = \"nek\"");
  if (is_nek_) tell_slots(wishes);
  ElementEvaluator::Scalars scalars;
  for (const NamedField& field : fields_) {
    scalars.insert(scalars.end(), field.value.components.begin(), field.value.components.end());
  }
  scalars.push_back(picture.value.components.front());
  evaluate_ = evaluator.prepare_output(scalars);
}

// Nek's files have no names.
void ElementOutput::tell_slots(const input::Value& wishes) const {
  std::vector<std::string> slots;
  int next = 0;
  for (const NamedField& field : std::span(fields_).subspan(2)) {
    const int first = std::exchange(next, next + static_cast<int>(field.value.components.size()));
    slots.push_back(fmt::format("{} as {}{}", field.name, scalar_slot(first),
                                next > first + 1 ? " to " + scalar_slot(next - 1) : ""));
  }
  if (next > most_nek_scalars) {
    wishes["format"].refuse(fmt::format("it holds {} scalars, not {}", most_nek_scalars, next),
                            "write fewer, or use \"vtk\"");
  }
  if (next > 0) space_.engine().log(fmt::format("The field files hold {}", fmt::join(slots, ", ")));
}

void ElementOutput::write(Ledger& ledger, double time) const {
  const auto values = evaluate_(time);
  const Communicator& ranks = space_.engine().ranks;
  if (is_nek_) {
    add_to_nek_series(ledger, space_.mesh(),
                      {time, in_single_, std::span(values).first(values.size() - 1)});
  } else {
    std::vector<PointArray> arrays;
    for (auto next = values.begin(); const NamedField& field : fields_) {
      const auto count = std::ssize(field.value.components);
      arrays.push_back({field.name, {next, next + count}});
      next += count;
    }
    VtkSeries(ledger, series_name).write(time, space_.mesh(), arrays);
  }
  write_picture({ledger.claim(ledger.folder() / "fields.png"), time}, space_.mesh(), values.back(),
                picture_name_, ranks);
}

NamePatterns ElementOutput::file_names() const {
  if (is_nek_) return {{"fields.png"}, {"field0.nek5000"}, {"field0.f", "+([0-9])"}};
  return {{"fields.png"},
          {series_name},
          {"fields/", "+([0-9]).?(p)vtu"},
          {"fields/", "+([0-9])/+([0-9]).vtu"}};
}

void trim_element_output(Ledger& ledger, double time) {
  VtkSeries(ledger, series_name).trim_after(time);
  trim_nek_series(ledger, time);
}

}  // namespace weft
