// weft bench
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/commands.hpp"
#include "bench/operator_bench.hpp"
#include "bench/solve_bench.hpp"
#include "bench/transport_bench.hpp"
#include "runtime/shared_cache.hpp"
#include "simulation/report/summary.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

std::string heading(const Engine& engine, const Box& box, int order) {
  const Device& device = *engine.device;
  std::string text = fmt::format("{} ({}); ranks: {}, threads each: {}\n", device.name(),
                                 device.model(), engine.ranks.size(), device.threads());
  if (is_emulated(device)) text += "This device is emulated: the figures below mean nothing.\n";
  return text + fmt::format("{} elements of order {}", fmt::join(box.elements, " x "), order);
}

std::string table(const Limits& limits) {
  return fmt::format(
      "\nLimits\n  memory bandwidth {:10.1f} GB/s\n  double precision {:10.1f} GFLOP/s\n"
      "  single precision {:10.1f} GFLOP/s",
      limits.bytes / 1e9, limits.double_flops / 1e9, limits.single_flops / 1e9);
}

// A row for each variant, with the figures that follow from its time.
std::string rows(const Comparison& comparison, const std::function<std::string(double)>& figures) {
  std::string text;
  for (std::size_t i = 0; const auto& [variant, seconds, why_dropped] : comparison.measurements) {
    const char* mark = i++ == comparison.winner ? "  <- chosen" : "";
    text += fmt::format("\n  {:<26}{}", variant,
                        why_dropped.empty() ? figures(seconds) + mark : "dropped: " + why_dropped);
  }
  return text;
}

std::string table(const OperatorTimes& times, const Limits& limits) {
  const Comparison& comparison = times.comparison;
  const bool waits_for_memory = times.memory_seconds(limits) >= times.arithmetic_seconds(limits);
  std::string text = fmt::format(
      "\n{}, {}, {}, {}: {:.0f} bytes and {:.0f} flops a point, bound by {}\n", times.name,
      times.components == 1 ? "scalar" : "vector", times.is_single ? "single" : "double",
      times.shape, comparison.bytes / times.points, comparison.flops / times.points,
      waits_for_memory ? "memory" : "arithmetic");
  text += fmt::format("  {:<26}{:>12}{:>10}{:>10}", "variant", "ns/point", "GB/s", "roofline");
  return text + rows(comparison, [&](double seconds) {
           return fmt::format("{:12.4f}{:10.1f}{:9.0f}%", 1e9 * seconds / times.points,
                              comparison.bytes / seconds / 1e9,
                              100 * times.roofline_seconds(limits) / seconds);
         });
}

std::string table(const TransportTimes& times) {
  const std::string text =
      fmt::format("\ntransports: {} bytes to each of {} ranks\n  {:<26}{:>12}{:>10}", times.bytes,
                  times.neighbours, "transport", "us/round", "GB/s");
  return text + rows(times.comparison, [&](double seconds) {
           return fmt::format("{:12.2f}{:10.2f}", 1e6 * seconds,
                              times.comparison.bytes / seconds / 1e9);
         });
}

Json as_json(const SolveFigures& figures, bool is_gpu) {
  const double iterations = std::max(figures.iterations, 1);
  Json json = {{"seconds", figures.seconds / iterations}};
  for (const auto& [name, count] : named(figures.counts)) {
    if (is_gpu) json[name] = count / iterations;
  }
  if (figures.touched_over_needed) json["touched_over_needed"] = *figures.touched_over_needed;
  return json;
}

Json bench_solve(const App& app, const BenchOptions& options, const Box& box) {
  EngineOptions untuned = options.engine;
  untuned.tuning = {.measure = false};
  Engine engine(app.ranks, untuned);
  const std::string shape = options.shape.empty() ? "curved" : options.shape;
  return as_json(measure_solve(engine, bench_mesh(box, options.order, shape, app.ranks)),
                 engine.device->features().is_gpu());
}

Json as_json(const TransportTimes& times) {
  const Comparison& comparison = times.comparison;
  Json variants = Json::object();
  for (const auto& [variant, seconds, why_dropped] : comparison.measurements) {
    variants[variant] =
        !why_dropped.empty()
            ? Json{{"dropped", why_dropped}}
            : Json{{"seconds", seconds}, {"bytes_per_second", comparison.bytes / seconds}};
  }
  return {{"neighbours", times.neighbours},
          {"bytes", times.bytes},
          {"chosen", comparison.measurements[comparison.winner].variant},
          {"variants", variants}};
}

Json as_json(const OperatorTimes& times, const Limits& limits) {
  const Comparison& comparison = times.comparison;
  Json variants = Json::object();
  for (const auto& [variant, seconds, why_dropped] : comparison.measurements) {
    variants[variant] = !why_dropped.empty()
                            ? Json{{"dropped", why_dropped}}
                            : Json{{"seconds_per_point", seconds / times.points},
                                   {"bytes_per_second", comparison.bytes / seconds},
                                   {"roofline_share", times.roofline_seconds(limits) / seconds}};
  }
  return {{"name", times.name},
          {"components", times.components},
          {"precision", times.is_single ? "single" : "double"},
          {"shape", times.shape},
          {"points", static_cast<std::int64_t>(times.points)},
          {"bytes_per_point", comparison.bytes / times.points},
          {"flops_per_point", comparison.flops / times.points},
          {"chosen", comparison.measurements[comparison.winner].variant},
          {"variants", variants}};
}

Json as_json(const Engine& engine, const Box& box, int order, const Limits& limits) {
  return {{"version", version_line()},
          {"device", engine.device->name()},
          {"model", engine.device->model()},
          {"emulated", is_emulated(*engine.device)},
          {"ranks", engine.ranks.size()},
          {"threads", engine.device->threads()},
          {"order", order},
          {"elements", box.elements},
          {"limits",
           {{"bytes_per_second", limits.bytes},
            {"double_flops_per_second", limits.double_flops},
            {"single_flops_per_second", limits.single_flops}}}};
}

}  // namespace

std::vector<std::string> bench_parts() {
  std::vector<std::string> parts = bench_operators();
  parts.insert(parts.begin(), {"limits", "transports", "solve"});
  return parts;
}

void bench_command(const App& app, const BenchOptions& options) {
  // Beside JSON the tables go to standard error, where they show how far it has come.
  const auto print = [&](const std::string& text) {
    options.as_json ? app.console.print_error(text) : app.console.print(text);
  };
  if (options.only == "transports" && app.ranks.size() == 1) {
    throw InputError({.key = "--only"}, "one rank has no messages to time",
                     "start it with mpirun, on two ranks or more");
  }
  const auto cache = SharedCache::open(app.ranks, "bench");
  Engine engine(app.ranks, options.engine);
  const Box box = bench_box(engine, options.order, options.elements);
  print(heading(engine, box, options.order));

  const Limits limits = measure_limits(engine);
  print(table(limits));
  Json json = as_json(engine, box, options.order, limits);
  json["operators"] = Json::array();
  json["transports"] = Json::array();
  if (options.only.empty() || options.only == "transports") {
    for (const TransportTimes& times : time_transports(engine)) {
      print(table(times));
      json["transports"].push_back(as_json(times));
    }
  }
  if (options.only == "solve") {
    json["solve"] = bench_solve(app, options, box);
    std::string text = "\nAn iteration of the pressure's solver";
    for (const auto& figure : json["solve"].items())
      text += fmt::format("\n  {:<26}{:12.4g}", figure.key(), figure.value().get<double>());
    print(text);
  } else if (options.only != "limits" && options.only != "transports") {
    time_operators(engine, {box, options.order, options.only, options.shape},
                   [&](const OperatorTimes& times) {
                     print(table(times, limits));
                     json["operators"].push_back(as_json(times, limits));
                   });
  }
  cache->remember();
  if (options.as_json) app.console.print(json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace weft
