// Hands a solve that the usual method finds hard to a stronger and dearer one.
#pragma once

#include <optional>

#include "linear/krylov.hpp"

namespace weft {

class Escalation {
 public:
  // The usual method gets `patience` iterations. The stronger one is made when it is first needed.
  Escalation(int patience, std::function<std::unique_ptr<KrylovSolver>()> make_stronger)
      : patience_(patience), make_stronger_(std::move(make_stronger)) {}

  // As Krylov::solve or solve_from, and tells whether it has failed. `usual` may be null.
  Convergence solve(KrylovSolver* usual, Vector<double>& x, Vector<double>& residual, double target,
                    std::optional<double> size = {}) {
    target = std::max(target, least_norm);
    Convergence state;
    if (usual != nullptr && solves_left == 0) {
      usual->limit = patience_;
      state =
          size ? usual->solve_from(*size, x, residual, target) : usual->solve(x, residual, target);
      state.has_failed = falls_short(state, patience_, target);
      if (!state.has_failed || patience_ >= most_iterations) return state;
      solves_left = solves_between_tries;
    }
    if (!stronger_) stronger_ = make_stronger_();
    Convergence rest = stronger_->solve(x, residual, target);
    rest.has_failed = falls_short(rest, stronger_->limit, target);
    rest.iterations += state.iterations;
    rest.was_hard = usual != nullptr;
    if (solves_left > 0) --solves_left;
    return rest;
  }

  // Until the usual method is tried again. It is all that later solves depend on.
  int solves_left = 0;

 private:
  static constexpr int solves_between_tries = 200;

  // A method also stops where rounding allows no better, which a target can only roughly foresee.
  static bool falls_short(const Convergence& state, int limit, double target) {
    return state.residual > (state.iterations >= limit ? 1 : 1000) * target;
  }

  int patience_;
  std::function<std::unique_ptr<KrylovSolver>()> make_stronger_;
  std::unique_ptr<KrylovSolver> stronger_;
};

}  // namespace weft
