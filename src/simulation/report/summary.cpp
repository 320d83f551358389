#include "simulation/report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <istream>
#include <nlohmann/json.hpp>

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array status_names{"finished", "stopped", "diverged"};

Json as_json(const input::Node& node) {
  using enum input::Kind;
  if (node.kind == boolean) return node.boolean;
  if (node.kind == integer) return node.integer;
  if (node.kind == real) return node.real;
  if (node.kind == string) return node.string;

  Json json = node.kind == list ? Json::array() : Json::object();
  for (const input::Node& child : node.children) {
    if (node.kind == list) {
      json.push_back(as_json(child));
    } else {
      json[child.name] = as_json(child);
    }
  }
  return json;
}

template <class Pairs>
Json as_object(const Pairs& pairs) {
  Json json = Json::object();
  for (const auto& [name, value] : pairs) json[name] = value;
  return json;
}

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json as_json(const std::optional<Roughness>& roughness) {
  if (!roughness) return nullptr;
  return {{"field", roughness->field},
          {"share", roughness->share},
          {"place", roughness->place},
          {"time", or_null(roughness->time)}};
}

Json as_json(const Checks& checks) {
  return {{"time_error", or_null(checks.time_error)},
          {"rejected_steps", checks.rejected_steps},
          {"mass_balance", or_null(checks.mass_balance)},
          {"spectral_tail", as_json(checks.spectral_tail)},
          {"shortest_wave", as_json(checks.shortest_wave)},
          {"hard_solves", as_object(checks.hard_solves)}};
}

}  // namespace

NamedValues named(const Counts& counts) {
  return {{"launches", counts.launches},
          {"submissions", counts.submissions},
          {"waits", counts.waits},
          {"copied_bytes", counts.copied_bytes}};
}

std::string summary_json(const Summary& summary, const input::Node& resolved_case) {
  Json errors = Json::object();
  for (const FieldError& error : summary.errors) {
    errors[error.field] = {{"l2", error.l2}, {"linf", error.linf}};
  }
  Json json = {
      {"status", status_names.at(static_cast<std::size_t>(summary.status))},
      {"first_step", summary.first_step},
      {"steps", summary.steps},
      {"time", summary.time},
      {"points", summary.points},
      {"ranks", summary.ranks},
      {"threads", summary.threads},
      {"device", summary.device},
      {"transports", summary.transports},
      {"seconds",
       {{"setup", summary.setup_seconds},
        {"stepping", summary.stepping_seconds},
        {"output", summary.output_seconds}}},
      {"peak_memory_bytes", summary.peak_memory_bytes},
      {"monitors", as_object(summary.monitors)},
      {"errors", errors},
      {"iterations", as_object(summary.iterations)},
      {"checks", as_json(summary.checks)},
      {"warnings", summary.warnings},
      {"tuning", as_object(summary.tuning)},
      {"changes", summary.changes.empty() ? Json::array() : Json::parse(summary.changes)},
      {"case", as_json(resolved_case)},
  };
  if (!summary.device_counts.empty()) json["device_counts"] = as_object(summary.device_counts);
  for (const std::complex<double> value : summary.eigenvalues)
    json["eigenvalues"].push_back(Json::array({value.real(), value.imag()}));
  // A path from the command line need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string case_json(const input::Node& resolved_case) {
  return as_json(resolved_case).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Status> status_in(std::istream& summary) {
  const Json json = Json::parse(summary, nullptr, false);
  const auto name =
      std::ranges::find(status_names, json.is_object() ? json.value("status", "") : "");
  if (name == status_names.end()) return std::nullopt;
  return static_cast<Status>(name - status_names.begin());
}

void log_results(const Summary& summary, const Log& log) {
  for (const auto& [name, value] : summary.monitors) {
    log(fmt::format("  {:<24} {:.10g}", name, value));
  }
  for (const FieldError& error : summary.errors) {
    log(fmt::format("  {:<24} l2 {:.3e}, linf {:.3e}", "error of " + error.field, error.l2,
                    error.linf));
  }
  for (int number = 1; const std::complex<double> value : summary.eigenvalues) {
    log(fmt::format("  {:<24} growth rate {:.8g}, angular frequency {:.8g}",
                    fmt::format("mode {}", number++), value.real(), value.imag()));
  }
  for (const auto& [name, mean] : summary.iterations) {
    log(fmt::format("  {:<24} {:.1f} per step", name + " iterations", mean));
  }
}

}  // namespace weft
