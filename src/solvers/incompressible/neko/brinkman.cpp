#include "solvers/incompressible/neko/brinkman.hpp"

#include <fmt/format.h>

#include "formats/meshes/stl.hpp"
#include "input/value.hpp"

namespace weft::incompressible::neko {
namespace {

void reject_smoothing(const Entry& filter) {
  if (filter["type"].text_or("none") != "none") {
    filter.refuse_feature("a filter on Brinkman zones",
                          "remove it, and blur a body with a distance_transform of smooth_step");
  }
  filter.pass_over_the_rest();
}

input::Node triple_of(const Triple& numbers) {
  return list_of({value_of(numbers[0]), value_of(numbers[1]), value_of(numbers[2])});
}

// Of the file that the table names in the end. If that is not there, it becomes a need.
std::optional<std::filesystem::path> body_file(Draft& draft, const std::string& table) {
  const std::string key = table + ".file";
  const expression::Scope no_names;
  std::filesystem::path path =
      input::Value(*find(draft.is_wished(key) ? draft.wishes : draft.tree, key), no_names).path();
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) return path;
  draft.needs.push_back({{key}, fmt::format("there is no file '{}'", path.string()), "PATH"});
  return std::nullopt;
}

// Neko scales the body to fit the box, and puts its lower corner on the box's. Gives the offset.
Triple fit_into_box(Draft& draft, const std::string& table, const Entry& transform,
                    const std::optional<std::filesystem::path>& file) {
  const Triple low = transform["box_min"].triple();
  const Triple high = transform["box_max"].triple();
  const bool keeps_shape = transform["keep_aspect_ratio"].flag_or(true);
  if (!file) {
    draft.set(table + ".scale", value_of("STILL_NEEDED"), transform);
    return {};
  }
  geometry::Bounds bounds;
  for (const bodies::Facet& facet : read_stl(*file).facets)
    bounds.include(geometry::bounds_of(facet.corners));

  Triple scale{};
  for (int axis = 0; axis < 3; ++axis) {
    if (high[axis] <= low[axis])
      transform["box_max"].refuse("is not above box_min", "give a box that has a volume");
    scale[axis] = (high[axis] - low[axis]) / bounds.extent()[axis];
  }
  if (keeps_shape) scale.fill(std::ranges::min(scale));
  draft.set(table + ".scale", keeps_shape ? value_of(scale[0]) : triple_of(scale), transform);
  Triple offset{};
  for (int axis = 0; axis < 3; ++axis) offset[axis] = low[axis] - scale[axis] * bounds.min[axis];
  return offset;
}

// Gives its name.
std::string add_stl_body(Draft& draft, const Entry& object) {
  object.pass_over({"cache", "cache_file"});  // It holds only what the STL file gives.
  const input::Node* earlier = find(draft.tree, "data");
  std::string name = fmt::format("body_{}", earlier != nullptr ? earlier->children.size() + 1 : 1);
  const std::string table = "data." + name;
  draft.set(table + ".file", value_of(object["name"].text()), object["name"]);
  const auto file = body_file(draft, table);

  const Entry transform = object["mesh_transform"];
  Triple offset{};
  if (const std::string type = transform["type"].text_or("none"); type == "bounding_box") {
    offset = fit_into_box(draft, table, transform, file);
  } else if (type == "none") {
    transform.pass_over({"box_min", "box_max", "keep_aspect_ratio"});
  } else {
    transform["type"].refuse("Neko has no such transform", "give bounding_box or none");
  }
  // Neko makes a 2D mesh a layer from z = 0 to 1.
  if (draft.dimension == 2) {
    offset[2] -= 0.5;
    draft.warn(object["name"], "on a 2D mesh, weft takes the body's section at z = 0.5");
  }
  if (offset != Triple{}) draft.set(table + ".offset", triple_of(offset), transform | object);
  return name;
}

// The indicator of a zone is 1 or 0, or falls smoothly from one to the other.
struct Indicators {
  std::vector<std::string> sharp;
  std::vector<std::string> smooth;
};

void add_indicator(Draft& draft, const Entry& object, Indicators& indicators) {
  const std::string body = add_stl_body(draft, object);
  const Entry transform = object["distance_transform"];
  const std::string type = transform["type"].text();
  const double reach = transform["value"].number();
  if (type == "step") {
    indicators.sharp.push_back(fmt::format("{} <= {}", body, reach));
    draft.warn(transform,
               "weft puts the drag on the body and within `value` of it, as Neko's manual means; "
               "Neko 0.8's own code has this step reversed");
    return;
  }
  if (type != "smooth_step")
    transform["type"].refuse("Neko has no such transform", "give step or smooth_step");
  if (reach <= 0) transform["value"].refuse("must be above 0", "give the width of the transition");
  const std::string ramp = body + "_ramp";
  draft.set("define." + ramp, value_of(fmt::format("max(0, min(1, 1 - {} / {}))", body, reach)),
            transform);
  indicators.smooth.push_back(fmt::format("{0}^3 * (10 - 15 * {0} + 6 * {0}^2)", ramp));
}

}  // namespace

std::string brinkman_drag(Draft& draft, const Entry& source) {
  reject_smoothing(source["filter"]);
  Indicators indicators;
  for (const Entry& object : source["objects"].items()) {
    reject_smoothing(object["filter"]);
    if (const Entry type = object["type"]; type.text() == "point_zone") {
      indicators.sharp.push_back(zone_formula(draft, object["name"]));
    } else if (type.text() == "boundary_mesh") {
      add_indicator(draft, object, indicators);
    } else {
      type.refuse_feature(fmt::format("the Brinkman object '{}'", type.text()),
                          "use a point zone or a boundary mesh, or give fluid.drag with --set");
    }
  }
  const Entry settings = source["limits"] ? source : source["brinkman"] | source;
  const Triple limits = settings["limits"].triple();
  const double penalty = settings["penalty"].number_or(1);

  std::string drag = fmt::to_string(limits[0]);
  if (const auto& smooth = indicators.smooth; !smooth.empty()) {
    if (penalty <= 0) settings["penalty"].refuse("must be above 0", "give 1, which is the default");
    const std::string name = fmt::format("indicator_{}", find(draft.tree, "data")->children.size());
    draft.set("define." + name,
              value_of(smooth.size() == 1 ? smooth.front()
                                          : fmt::format("max({})", fmt::join(smooth, ", "))),
              source);
    if (limits[0] == 0) drag.clear();
    add_term(drag, (limits[1] - limits[0]) * (penalty + 1),
             fmt::format("{0} / ({1} + {0})", name, penalty));
    drag = drag.empty() ? "0" : "(" + drag + ")";
  }
  if (indicators.sharp.empty()) return drag;
  return fmt::format("if({}, {}, {})", fmt::join(indicators.sharp, " or "), limits[1], drag);
}

}  // namespace weft::incompressible::neko
