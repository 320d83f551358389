#include "weft/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "api/device_state.hpp"
#include "api/field_access.hpp"
#include "api/solvers.hpp"
#include "simulation/run.hpp"

namespace weft {
namespace {

constexpr std::int64_t all_steps = std::numeric_limits<std::int64_t>::max();

auto with_public_errors(const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw BadInput(error.what());
  } catch (const Divergence& error) {
    throw Diverged(error.what());
  }
}

std::shared_ptr<const Communicator> own_ranks(const Options& options) {
  static const MpiSession mpi;
  if (MpiSession::has_ended()) throw std::logic_error("MPI has ended, so no run can begin");
  return Communicator::duplicate(options.communicator.value_or(Communicator::world().handle()));
}

RunOptions run_options(const Options& options, const Communicator& ranks) {
  if (options.threads < 0)
    throw InputError({.key = "threads"}, "it is negative", "give 0 for the default");
  if (options.restart && (options.overwrite || options.output.empty())) {
    throw InputError({.key = "restart"}, "there is no run to continue",
                     "name its folder in `output`, and leave out `overwrite`");
  }
  const EarlierRun afresh = options.overwrite ? EarlierRun::overwrite : EarlierRun::refuse;
  return {.output = options.output,
          .earlier = options.restart ? EarlierRun::restart : afresh,
          .engine = {.device = options.device,
                     .threads = options.threads > 0 ? options.threads : default_threads(ranks),
                     .transport = options.transport,
                     .log = options.log && ranks.is_root() ? options.log : silent_log()},
          .writes_files = !options.output.empty()};
}

}  // namespace

Case Case::from_file(std::filesystem::path path) {
  if (path.empty()) throw BadInput("the case's path is empty");
  Case result;
  result.path_ = std::move(path);
  return result;
}

Case Case::from_text(std::string toml) {
  Case result;
  result.text_ = std::move(toml);
  return result;
}

Case& Case::set(std::string_view key, std::string_view value) {
  settings_.push_back(fmt::format("{}={}", key, value));
  return *this;
}

Case& Case::set(std::string_view key, double value) { return set(key, fmt::format("{}", value)); }

struct Run::State {
  State(const CaseFile& file, const Options& options)
      : ranks(own_ranks(options)), run(file, all_solvers(), run_options(options, *ranks), *ranks) {
    run.loop().stop_when([this] { return is_asked_to_stop; }, "by its program");
  }

  void run_until(std::int64_t step) {
    if (is_stepping) throw std::logic_error("a callback cannot advance its own run");
    is_stepping = true;
    const std::shared_ptr<void> reset(nullptr, [this](void*) { is_stepping = false; });
    with_public_errors([&] { run.run_until(step); });
  }

  std::shared_ptr<const Communicator> ranks;
  CaseRun run;
  FieldAccess fields{run.input(), run.simulation()};
  Run* owner = nullptr;  // It may have moved since a callback was added.
  bool is_asked_to_stop = false;
  bool is_stepping = false;
};

Run::Run(const Case& what, const Options& options) {
  CaseFile file{what.path_, what.settings_};
  if (file.path.empty()) file = {"case", what.settings_, what.text_};
  // A program often ends MPI while its run is still in scope, and then nothing can be freed.
  const auto release = [](const State* state) {
    if (!MpiSession::has_ended()) delete state;
  };
  with_public_errors([&] { state_ = {new State(file, options), release}; });
}

Run::Run(Run&& other) noexcept = default;
Run& Run::operator=(Run&& other) noexcept = default;
Run::~Run() = default;

bool Run::advance(std::int64_t steps) {
  if (steps < 0) throw std::invalid_argument("a run cannot step backwards");
  state_->owner = this;
  state_->run_until(step() + std::min(steps, all_steps - step()));
  return !state_->run.loop().ending();
}

void Run::finish() { advance(all_steps); }

void Run::stop() {
  state_->is_asked_to_stop = true;
  if (!state_->is_stepping) finish();
}

void Run::every(std::int64_t steps, std::function<void(Run&)> callback) {
  if (steps < 1 || !callback)
    throw std::invalid_argument("`every` needs at least 1 step, and a callback");
  state_->run.loop().call_every(
      steps, [state = state_.get(), call = std::move(callback)] { call(*state->owner); });
}

std::int64_t Run::step() const { return state_->run.loop().clock().step; }
double Run::time() const { return state_->run.loop().clock().time; }

double Run::measure(const std::string& expression) {
  return with_public_errors([&] { return state_->fields.measure(expression, time()); });
}

const std::vector<std::int64_t>& Run::point_numbers() const {
  return state_->fields.points().numbers;
}

const std::vector<std::array<double, 3>>& Run::positions() const {
  return state_->fields.points().positions;
}

std::vector<double> Run::read(const std::string& expression) {
  return with_public_errors([&] { return state_->fields.read(expression, time()); });
}

void Run::write(const std::string& field, std::span<const double> values) {
  with_public_errors([&] { state_->fields.write(field, values, time()); });
  state_->run.simulation().stepping->forget_limits();
}

kernels::Device Run::device() const {
  using Shared = kernels::Device::State;
  return kernels::Device(
      std::make_shared<Shared>(Shared{{state_, state_->run.simulation().engine.device.get()}}));
}

}  // namespace weft
