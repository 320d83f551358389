// Reads the light cones of a case.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

#include "solvers/cosmology/settings/values.hpp"

namespace weft::cosmology {
namespace {

using input::Value;
// One cone's key, by the last part of its name.
using ConeKeys = std::function<Value(const std::string&)>;

constexpr double degree = std::numbers::pi / 180;

std::vector<double> numbers(const Value& list, std::size_t least, std::size_t most,
                            const std::string& wanted) {
  std::vector<double> values = list.reals();
  if (values.size() < least || values.size() > most) {
    list.refuse(fmt::format("has {} number{}", values.size(), values.size() == 1 ? "" : "s"),
                "give " + wanted);
  }
  return values;
}

std::array<double, 3> read_direction(const Value& list) {
  const auto given = numbers(list, 2, 3, "a vector, or a polar angle and an azimuth in degrees");
  if (given.size() == 2) {
    const double polar = given[0] * degree;
    const double azimuth = given[1] * degree;
    return {std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth),
            std::cos(polar)};
  }
  const double length = std::sqrt(given[0] * given[0] + given[1] * given[1] + given[2] * given[2]);
  if (length == 0) list.refuse("the vector is zero", "give the direction of the cone's axis");
  return {given[0] / length, given[1] / length, given[2] / length};
}

void read_geometry(ConeSettings& cone, const ConeKeys& key, const Model& model) {
  const double boxsize = model.boxsize;
  const std::vector<double> vertex = numbers(key("vertex"), 3, 3, "x, y and z, in Mpc/h");
  for (int axis = 0; axis < 3; ++axis) {
    if (vertex[axis] < 0 || vertex[axis] >= boxsize) {
      key("vertex").refuse(fmt::format("{} is outside the box", vertex[axis]),
                           fmt::format("give coordinates from 0 to below {} Mpc/h", boxsize));
    }
    cone.vertex[axis] = vertex[axis] / boxsize;
  }
  if (const Value list = key("distance")) {
    const auto ends = numbers(list, 1, 2, "the farthest, or the nearest and the farthest");
    cone.nearest = ends.size() == 1 ? 0 : std::ranges::min(ends) / boxsize;
    cone.farthest = std::ranges::max(ends) / boxsize;
    if (cone.nearest == cone.farthest) list.refuse("the cone has no depth", "give a wider range");
  }
  if (const Value list = key("direction")) cone.direction = read_direction(list);
  cone.redshift = key("redshift").real_or(0);
  cone.time = Background(model).conformal_time(1 / (1 + cone.redshift));
  cone.cosine_of_opening = std::cos(key("opening half-angle").real_or(180) * degree);
}

// What numbered cones inherit from the keys without a number.
void read_recording(ConeSettings& cone, const ConeKeys& key) {
  if (key("outputs")) cone.outputs = read_outputs(key("outputs"));
  cone.pixel_factor = key("pixel factor").real_or(cone.pixel_factor);
  cone.shell_factor = key("shell factor").real_or(cone.shell_factor);
  cone.covering = key("covering").real_or(cone.covering);
  if (const Value list = key("Nside")) {
    const std::vector<double> ends = numbers(list, 1, 2, "the least and the greatest");
    for (const double end : ends) {
      if (std::has_single_bit(static_cast<unsigned>(end))) continue;
      list.refuse(fmt::format("{} is not a power of two", end),
                  fmt::format("give {}", std::bit_ceil(static_cast<unsigned>(end))));
    }
    if (ends.front() > ends.back()) list.refuse("the least comes last", "swap the two");
    cone.least_nside = static_cast<int>(ends.front());
    cone.most_nside = static_cast<int>(ends.back());
  }
}

// Those that have a vertex, in order.
std::vector<Value> numbered_cones(const Value& table) {
  const Value all = table["lightcone"];
  std::vector<Value> cones;
  while (all.entry(std::to_string(cones.size()))["vertex"]) {
    cones.push_back(all.entry(std::to_string(cones.size())));
  }
  for (const Value& cone : all.entries()) {
    if (cone["vertex"] && std::ranges::count(cones, cone.name(), &Value::name) == 0) {
      cone["vertex"].refuse(fmt::format("cone {} has no vertex", cones.size()),
                            "number the cones 0, 1, 2 and so on, without a gap");
    }
  }
  for (const std::string part :
       {"vertex", "redshift", "distance", "direction", "opening half-angle"}) {
    if (const Value stray = table["lightcone " + part]; stray && !cones.empty()) {
      stray.refuse("this belongs to none of the numbered cones",
                   fmt::format("give it a number too, as in 'lightcone 0 {}'", part));
    }
  }
  return cones;
}

}  // namespace

std::vector<std::string> read_outputs(const Value& list) {
  std::vector<std::string> names;
  for (const Value& item : list.items()) {
    if (std::ranges::count(names, item.string()) == 0) names.push_back(item.string());
  }
  if (std::ranges::count(names, "multi-Gadget2") > 0) std::erase(names, "Gadget2");
  return names;
}

std::vector<ConeSettings> read_cones(const Value& table, const Settings& settings,
                                     const std::string& base) {
  const ConeKeys common = [&](const std::string& part) { return table["lightcone " + part]; };
  ConeSettings pattern{.base = base};
  pattern.most_nside = static_cast<int>(std::bit_ceil(static_cast<unsigned>(settings.side)));
  pattern.covering = 2 + 4 / settings.method.courant_factor / common("shell factor").real_or(1);
  read_recording(pattern, common);

  const std::vector<Value> numbered = numbered_cones(table);
  std::vector<ConeSettings> cones;
  if (common("vertex")) read_geometry(cones.emplace_back(pattern), common, settings.model);
  for (const Value& own : numbered) {
    const ConeKeys key = [&](const std::string& part) { return own[part]; };
    ConeSettings& cone = cones.emplace_back(pattern);
    if (numbered.size() > 1) cone.base += own.name();
    read_geometry(cone, key, settings.model);
    read_recording(cone, key);
  }
  return cones;
}

}  // namespace weft::cosmology
