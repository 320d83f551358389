#include "runtime/engine.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"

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
  return make_device("cpu", options.threads, timers);
}

}  // namespace

Engine::Engine(const Communicator& communicator, EngineOptions options)
    : ranks(communicator),
      log(std::move(options.log)),
      device(open_device(ranks, options, timers, log)),
      tuner(ranks, *device, timers, log, std::move(options.tuning)),
      pinned_transport(std::move(options.transport)) {
  // Set-up launches kernels between collectives, where one rank must not fail alone.
  ranks.together([&] {
    device->compile(
        {.type = "Probe", .generated = "struct Probe { void operator()(Index) const {} };"}, 1);
    device->finish_compiling();
  });
}

}  // namespace weft
