// A preconditioner for the Laplacian: one V-cycle over polynomial orders, in single precision.
#pragma once

#include <deque>

#include "elements/solvers/coarse_level.hpp"
#include "linear/algebra.hpp"

namespace weft {

// A Chebyshev polynomial of a Schwarz method, of the diagonal (Phillips & Fischer 2022), or of
// solves along lines.
struct Smoother {
  enum class Kind : std::uint8_t { schwarz, jacobi, lines };

  Kind kind = Kind::schwarz;
  // Degrees, around the coarse correction.
  int before = 1;
  int after = 2;
  // The coarse solve takes the first residual, and runs beside all smoothing on the way down. That
  // takes more iterations, but hides the host's work behind a GPU's.
  bool is_additive = false;

  bool operator==(const Smoother&) const = default;
  [[nodiscard]] std::string name() const {
    constexpr std::array kinds{"schwarz", "jacobi", "lines"};
    return fmt::format("{}_{}_{}{}", kinds[static_cast<int>(kind)], before, after,
                       is_additive ? "_additive" : "");
  }
};

// Each order is about half the one before, and order 1 is solved outright.
class Multigrid {
 public:
  // Collective. `is_fixed` tells the boundaries that prescribe a value.
  Multigrid(Space& space, const Algebra& algebra, const std::vector<bool>& is_fixed);
  Multigrid(const Multigrid&) = delete;
  Multigrid& operator=(const Multigrid&) = delete;
  ~Multigrid();

  // Collective, and needed before the first cycle.
  void use(Smoother smoother);
  // The same, and frees what other smoothers have taken.
  void keep_only(Smoother smoother);
  void precondition(Field& result, const Field& residual, double norm);
  void precondition(Vector<float>& result, const Vector<float>& residual, double norm);
  // Whether a GPU waits for the host in each cycle.
  [[nodiscard]] bool waits_for_host() const;

 private:
  class Level;

  Vector<float>& residual_at(std::size_t depth);
  const Vector<float>& solution_at(std::size_t depth);
  // Uses up the finest level's residual, and leaves its solution.
  void cycle();
  // From the finest level's residual to that of the last above the coarsest.
  void descend(bool smooths);

  const Algebra& algebra_;
  Smoother smoother_;
  std::deque<Mesh> meshes_;
  std::deque<Space> spaces_;
  std::vector<std::unique_ptr<Level>> levels_;
  std::optional<CoarseLevel> coarsest_;
  std::function<void()> whole_cycle_;
};

}  // namespace weft
