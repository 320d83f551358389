#include "runtime/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "runtime/devices/gpu.hpp"

namespace weft {
namespace {

std::string kind_of(const Device& device) {
  const Features has = device.features();
  return fmt::format("{} {} {} {} {} {}", device.name(), has.sub_group_width, has.local_bytes,
                     has.tensor_cores, has.bulk_copies, has.matrix_cores);
}

// Ranks tune and lay out their data together, so all must have the same kind of device.
std::unique_ptr<Device> open_device(const Communicator& ranks, const EngineOptions& options,
                                    Timers& timers, const Log& log) {
  const int local_rank = ranks.rank_on_this_node();
  std::unique_ptr<Device> device;
  std::string remarks;
  ranks.together([&] {
    device = make_device(options.device, options.threads, timers, local_rank,
                         [&](std::string_view line) {
                           remarks += fmt::format("\n  {}", line);
                           log(line);
                         });
  });

  std::string first = kind_of(*device);
  ranks.broadcast(first);
  const std::string difference =
      ranks.first_of(kind_of(*device) == first
                         ? ""
                         : fmt::format("rank {} has another kind of device than rank 0: {}{}",
                                       ranks.rank(), device->model(), remarks));
  if (difference.empty()) return device;
  if (!options.device.empty()) {
    throw InputError({.key = "--device"}, difference,
                     "run on GPUs of one architecture, or give --device cpu");
  }
  log("Using no GPU, since " + difference);
  device.reset();
  return make_device("cpu", options.threads, timers);
}

// Collective.
void share_gpus(Device& device, const Communicator& ranks, const Log& log) {
  auto* gpu = dynamic_cast<GpuDevice*>(&device);
  if (gpu == nullptr || ranks.size() == 1) return;
  const std::string& place = gpu->properties().place;
  const std::array own{std::hash<std::string>()(place)};
  const auto on_node = ranks.on_this_node()->gather_to_all<std::size_t>(own);
  const int sharers = place.empty() ? 1 : static_cast<int>(std::ranges::count(on_node, own[0]));
  gpu->share_among(sharers);
  if (const int most = ranks.max(sharers); most > 1) {
    log(
        fmt::format("{} ranks share one GPU, so each has 1/{} of its memory and its time; "
                    "one rank for each GPU is faster",
                    most, most));
  }
}

}  // namespace

Engine::Engine(const Communicator& communicator, EngineOptions options)
    : ranks(communicator),
      log(std::move(options.log)),
      device(open_device(ranks, options, timers, log)),
      tuner(ranks, *device, timers, log, std::move(options.tuning)),
      pinned_transport(std::move(options.transport)) {
  share_gpus(*device, ranks, log);
  // Set-up launches kernels between collectives, where one rank must not fail alone.
  ranks.together([&] {
    device->compile(
        {.type = "Probe", .generated = "struct Probe { void operator()(Index) const {} };"}, 1);
    device->finish_compiling();
  });
}

}  // namespace weft
