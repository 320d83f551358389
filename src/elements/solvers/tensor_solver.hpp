// Solves (∇v, κ ∇u) + rate (v, u) = b outright on a tensor-product mesh, by fast diagonalisation
// (Lynch, Rice and Thomas 1964): along each axis in turn, values become that axis's eigenmodes.
#pragma once

#include "elements/space/boundary.hpp"
#include "linear/krylov.hpp"

namespace weft {

struct AxisTransform;

// All members but is_free and length are collective.
class TensorSolver {
 public:
  // Null unless the mesh is a TensorGrid, each component is held on whole sides or not at
  // all, and the nodes along all axes add up to no more than `longest`. An axis of equal, periodic
  // elements counts for less, and many ranks for more.
  static std::unique_ptr<TensorSolver> make(Space& space, const Algebra& algebra,
                                            const ConstrainedNodes& constrained, int components,
                                            int longest);

  struct System {
    double diffusivity = 1;
    double rate = 0;
    AddProduct<double> add_product;
  };
  // Given the norm of the right-hand side, boundary values included.
  using Target = std::function<double(double norm)>;

  // `u` comes in with its boundary values, and b is used up. If nothing holds u and the rate is
  // zero, b must sum to zero, and u has a mean of zero. It iterates only where rounding calls for
  // that.
  Convergence solve(Field& u, Field& b, const System& system, const Target& target);

  // result = A⁻¹ b, but for rounding.
  void precondition(Field& result, const Field& b, const System& system) const {
    invert(result, 0, b, system);
  }

  // If so, what `u` comes in with plays no part.
  [[nodiscard]] bool is_free() const { return is_free_; }
  // The work for each node: the nodes along all axes, less what symmetries save, and more on many
  // ranks.
  [[nodiscard]] int length() const { return length_; }

  struct Component {
    std::vector<std::shared_ptr<const AxisTransform>> transforms;  // By stage.
    Buffer<double> line_eigenvalues;                               // Of the last stage.
  };
  TensorSolver(const Algebra& algebra, std::shared_ptr<TensorWorkspace> workspace,
               std::vector<Component> components, int length, bool is_free);

 private:
  // result = keep × result + A⁻¹ b, where `keep` is 0 or 1.
  void invert(Field& result, double keep, const Field& b, const System& system) const;
  [[nodiscard]] bool inverts_noise(Space& space, const ConstrainedNodes& constrained) const;
  [[nodiscard]] double relative_rounding(const System& system) const;

  const Algebra& algebra_;
  std::shared_ptr<TensorWorkspace> workspace_;
  std::vector<Component> components_;
  int length_;
  bool is_free_;
  Field correction_;
};

}  // namespace weft
