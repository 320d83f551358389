#include "solvers/incompressible/steady/stability.hpp"

#include "simulation/case/loop_options.hpp"
#include "steady/modes.hpp"

namespace weft::incompressible {
namespace {

constexpr const char* mode_stem = "mode_";
constexpr double allowed_unsteadiness = 0.01;

class StabilityOutput final : public Output {
 public:
  StabilityOutput(const input::Case& input, OnElements& domain, LinearisedFlow* linearised,
                  std::vector<std::complex<double>>& eigenvalues)
      : Output(asks_for_modes(input) ? Schedule{.closing = Schedule::Closing::after_checkpoint}
                                     : Schedule{Schedule::Kind::never}),
        input_(input),
        domain_(domain),
        linearised_(linearised),
        eigenvalues_(eigenvalues) {}

  [[nodiscard]] NamePatterns file_names() const override { return {{mode_stem, "+([0-9]).vtu"}}; }

  // They are of a state that the run now leaves.
  void trim(Ledger& ledger, const Moment& /*first*/) override {
    ledger.on_root([&] {
      for (const std::filesystem::path& file : ledger.files_beginning(ledger.folder() / mode_stem))
        ledger.remove(file);
    });
  }

  void write(Ledger& ledger, const Moment& moment) override {
    if (!moment.finished) return;
    for (const steady::Mode& mode : find_modes(moment.now.time)) {
      eigenvalues_.push_back(mode.rate);
      write_mode(ledger, mode, fmt::format("{}{}", mode_stem, eigenvalues_.size()),
                 moment.now.time);
    }
  }

 private:
  std::vector<steady::Mode> find_modes(double time) {
    const auto timed = engine_.timers.scope("modes");
    auto& [length, flow_form, equations, solver] = *linearised_;
    flow_form.holds_totals = 0;
    const steady::Values state = equations.take_state(time);
    const steady::Values residual = equations.linearise(state);
    const Eigen::ArrayXd scales = scales_of(state);
    if (!is_steady(input_)) warn_if_unsteady(residual, scales);

    const int count = input_["stability.modes"].integer();
    auto [modes, doubtful] = least_stable(equations, solver, count, scales);
    equations.unknowns().put(state);
    if (doubtful) {
      engine_.log(fmt::format(
          "warning: a mode with a growth rate near {:.3g} and an angular frequency near {:.3g} has "
          "not converged, and is left out; many modes are about as stable, or very sensitive",
          doubtful->real(), doubtful->imag()));
    }
    if (std::ssize(modes) < count)
      engine_.log(fmt::format("warning: only {} of {} modes were found", modes.size(), count));
    if (!input_["stability.adjoint"].boolean()) return modes;
    if (equations.has_all_terms()) add_adjoints(modes, equations, solver, scales);
    if (std::ranges::any_of(modes, [](const auto& mode) { return mode.adjoint.size() == 0; })) {
      engine_.log(equations.has_all_terms()
                      ? "warning: not all adjoint modes have converged; those are left out"
                      : "There are no adjoint modes, as the case has terms that have no transpose");
    }
    return modes;
  }

  // Each in its own unit, and never as small as a rounding error.
  [[nodiscard]] Eigen::ArrayXd scales_of(const steady::Values& state) const {
    const auto& [length, flow_form, equations, solver] = *linearised_;
    const steady::Unknowns& unknowns = equations.unknowns();
    Eigen::ArrayXd scales = unknowns.ranges(state).max(1e-3 * unknowns.largest(state));
    if (flow_form.field_names[0] == "u") {
      scales[0] = std::max(scales[0], length * equations.rates().slowest);
      scales[1] = scales[0] * scales[0];
    }
    return (scales > least_norm).select(scales, 1);
  }

  void warn_if_unsteady(const steady::Values& residual, const Eigen::ArrayXd& scales) {
    auto& [length, flow_form, equations, solver] = *linearised_;
    solver.prepare(equations.rates().slowest, 1);
    const auto change = solver.solve(residual, 1e-3, scales);
    double share = change ? 0 : 1;
    for (Index i = 0; change && i < scales.size(); ++i) {
      if (equations.unknowns().blocks()[i].unknown->evolves())
        share = std::max(share, equations.unknowns().largest(*change)[i] / scales[i]);
    }
    if (share < allowed_unsteadiness) return;
    engine_.log(
        "warning: the final state is not steady, so its modes hold only for an instant; for those "
        "of a steady state, give time.steady = true");
  }

  void write_mode(Ledger& ledger, const steady::Mode& mode, const std::string& stem, double time) {
    const steady::Unknowns& unknowns = linearised_->equations.unknowns();
    NamedFields fields;
    OwnValues values;
    const auto add = [&](const steady::Values& part, const char* prefix, const char* suffix) {
      const std::size_t first = values.size();
      for (const std::string& name : linearised_->flow_form.field_names) {
        fields.push_back({prefix + name + suffix, domain_.field(name).value});
        values.resize(values.size() + fields.back().value.components.size());
      }
      for (int element = 0; element < unknowns.whole().elements(); ++element) {
        const steady::Nodal nodal = unknowns.gather(element, part);
        for (Index column = 0; std::vector<double> & own : std::span(values).subspan(first))
          std::ranges::copy(nodal.col(column++), std::back_inserter(own));
      }
    };
    for (const auto& [shape, prefix] : {std::pair(&mode.shape, ""), {&mode.adjoint, "adjoint_"}}) {
      if (shape->size() == 0) continue;
      add(shape->real(), prefix, "_real");
      add(shape->imag(), prefix, "_imag");
    }
    domain_.write_file(ledger, stem, time, as_arrays(fields, values));
  }

  const input::Case& input_;
  OnElements& domain_;
  Engine& engine_ = domain_.space().engine();
  LinearisedFlow* linearised_;
  std::vector<std::complex<double>>& eigenvalues_;
};

}  // namespace

std::shared_ptr<Output> stability_output(const input::Case& input, OnElements& domain,
                                         LinearisedFlow* linearised,
                                         std::vector<std::complex<double>>& eigenvalues) {
  return std::make_shared<StabilityOutput>(input, domain, linearised, eigenvalues);
}

}  // namespace weft::incompressible
