#include "coarse/substructures.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "runtime/engine.hpp"

namespace weft {
namespace {

// Cubes whose corners are all joined by springs, and tied to the ground by a shift. The first plane
// of nodes is held.
struct Lattice {
  explicit Lattice(std::array<int, 3> size)
      : unknowns((size[0] + 1) * (size[1] + 1) * (size[2] + 1)) {
    for (int cell = 0; cell < size[0] * size[1] * size[2]; ++cell) {
      const std::array at{cell % size[0], cell / size[0] % size[1], cell / size[0] / size[1]};
      centres.push_back({1e3 + at[0] * 0.1, std::pow(1.3, at[1]), 1e-3 * at[2]});
      cliques.emplace_back();
      for (int corner = 0; corner < 8; ++corner) {
        const int x = at[0] + corner % 2;
        const int node =
            x + (size[0] + 1) * (at[1] + corner / 2 % 2 + (size[1] + 1) * (at[2] + corner / 4));
        cliques.back().push_back(x == 0 ? -1 : node);
      }
    }
  }

  static std::vector<double> matrix(int clique, double shift) {
    const double spring = 1 + clique % 3;
    std::vector<double> entries(64, -spring);
    for (int i = 0; i < 8; ++i) entries[9 * i] = 7 * spring + shift;
    return entries;
  }
  void add_product(double* result, const double* x, double shift) const {
    for (int clique = 0; clique < std::ssize(cliques); ++clique) {
      for (int k = 0; const double entry : matrix(clique, shift)) {
        const int row = cliques[clique][k / 8];
        const int column = cliques[clique][k++ % 8];
        if (row >= 0 && column >= 0) result[row] += entry * x[column];
      }
    }
  }

  int unknowns;
  std::vector<std::vector<int>> cliques;
  std::vector<Substructures::Centre> centres;
};

TEST(Substructures, SolveSeveralSystemsInTwoLaunchesALevel) {
  Engine engine(Communicator::self(), {.device = "emulated", .threads = 2});
  const Lattice lattice({7, 5, 3});
  const int size = lattice.unknowns;
  const std::vector<int> factors{0, 1, 1};
  const std::array shifts{0.0, 3.0};
  std::vector<double> exact(3 * size);
  std::vector<double> loads(3 * size);
  for (int i = 0; i < 3 * size; ++i) exact[i] = i % 8 == 0 ? 0 : std::sin(i * i);
  for (int i = 0; i < 3; ++i)
    lattice.add_product(&loads[i * size], &exact[i * size], shifts[factors[i]]);

  for (const auto& [in_part, cuts, levels] : {std::array{200, 3, 1}, {4, 2, 4}, {1, 3, 4}}) {
    const Substructures structure(size, lattice.cliques, lattice.centres, {in_part, cuts});
    EXPECT_EQ(structure.levels().size(), levels);
    SubstructureSolver<double> solver(*engine.device, structure, factors);
    for (const int i : {0, 1}) {
      const auto matrix = [&](int clique) { return Lattice::matrix(clique, shifts[i]); };
      solver.set_factor(i, structure.factor<double>(matrix, engine.device->pool()));
    }
    Buffer<double> b(*engine.device, loads);
    Buffer<double> x(*engine.device, b.size());
    const Counts before = engine.device->counts();
    solver.solve(x.data(), b.data(), size);
    EXPECT_LE((engine.device->counts() - before).launches, 2 * levels - 1);
    for (int i = 0; const double value : x.to_host()) ASSERT_NEAR(value, exact[i++], 1e-12);
  }
}

TEST(Substructures, CutACubeAlongPlanes) {
  const Lattice lattice({16, 16, 16});
  const Substructures structure(lattice.unknowns, lattice.cliques, lattice.centres, {512, 3});
  ASSERT_EQ(structure.levels().size(), 2);
  EXPECT_EQ(structure.levels()[1][0].width, 16 * 17 * 17 - 15 * 16 * 16);
}

}  // namespace
}  // namespace weft
