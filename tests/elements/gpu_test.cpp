// What a GPU does in its own way: sums over elements in one launch, and the direct solvers.
#include <gmock/gmock.h>

#include "elements/meshes.hpp"
#include "elements/operators/operators.hpp"
#include "elements/solvers/extruded/extruded.kernel.hpp"
#include "elements/solvers/extruded/gpu_planes.kernel.hpp"
#include "elements/solvers/helmholtz.hpp"
#include "elements/solvers/tensor_solver.kernel.hpp"
#include "support/devices.hpp"
#include "support/gpu_compilers.hpp"
#include "support/idle_gpu.hpp"

namespace weft {
namespace {

TEST(Seams, NumberEachPointOfASurfaceOnce) {
  for (const int dimension : {2, 3}) {
    for (int n = 2; n < 7; ++n) {
      int next = 0;
      for (int point = 0; point < kernel::power_of(n, dimension); ++point) {
        const auto index = geometry::indices_of_node(point, n - 1);
        const bool is_inner = std::ranges::all_of(std::span(index).first(dimension),
                                                  [&](int i) { return i > 0 && i < n - 1; });
        EXPECT_EQ(kernel::place_on_line(dimension, n, point, 0, 0), is_inner ? -1 : next++);
      }
      EXPECT_EQ(next, kernel::points_on_surface(dimension, n));
    }
  }
}

// Of a direct solve for noise.
double residual_of_direct_solve(Engine& engine, const Mesh& mesh, const std::string& held,
                                const std::string& method) {
  Space space(engine, mesh);
  const Algebra algebra(engine);
  std::vector<bool> is_fixed;
  is_fixed.reserve(mesh.boundary_names.size());
  for (const std::string& name : mesh.boundary_names) is_fixed.push_back(name == held);
  HelmholtzSolver solver(space, algebra, {.is_fixed = is_fixed},
                         {.preconditioner = Preconditioner::automatic});
  EXPECT_EQ(engine.tuner.choices().at("pressure_solver"), method);
  Field b = operators::noise(space);
  algebra.weigh(b, *operators::mass(space), b);
  solver.make_solvable(b);
  const double norm = algebra.norm(b);
  Field u = space.field();
  solver.estimate(u, b);
  operators::helmholtz<double>(space).add(b, -1, u);
  solver.make_solvable(b);
  return algebra.norm(b) / norm;
}

class OnGpus : public testing::TestWithParam<std::string> {
 protected:
  Mesh box(const Box& shape) const { return make_box(shape, 4, engine.ranks); }
  // The same in every layer along z.
  Mesh bent(const Box& shape) const {
    Mesh mesh = box(shape);
    for (auto& [x, y, z] : mesh.points) y += 0.2 * x * x * (1 + y);
    return mesh;
  }

  Engine engine{Communicator::self(),
                {.device = GetParam(), .threads = 2, .tuning = {.measure = false}}};
};
INSTANTIATE_TEST_SUITE_P(Elements, OnGpus, testing::ValuesIn([] {
                           std::vector<std::string> names = gpus_to_test();
                           std::erase(names, "emulated-64");  // Nothing here uses sub-groups.
                           return names;
                         }()),
                         named_after_device);

// The emulator shuffles the groups anew in each launch. Along y an element is its own neighbour.
TEST_P(OnGpus, SumsRepeatToTheBitAndMatchTheCpu) {
  const Mesh mesh = box({.elements = {5, 1, 7}, .periodic = {false, true, true}});
  const auto apply = [&](Engine& on) {
    Space space(on, mesh);
    const auto helmholtz = operators::helmholtz<double>(space);
    const Field input = operators::noise(space);
    Field output = operators::noise(space);
    const Counts before = on.device->counts();
    helmholtz.add(output, 0.3, input, 7);
    EXPECT_LE((on.device->counts() - before).launches, 1);
    EXPECT_THAT(space.seam_slots<double>(1)->to_host(), testing::Each(0));
    return space.to_points(output);
  };
  const std::vector<double> first = apply(engine);
  for (int again = 0; again < 3; ++again) EXPECT_EQ(apply(engine), first);
  Engine cpu(Communicator::self(), {.device = "cpu"});
  EXPECT_THAT(first, testing::Pointwise(testing::DoubleNear(1e-12), apply(cpu)));
}

TEST(Emulator, FindsThatHelmholtzTouchesLittleMoreThanItsVectors) {
  Engine engine(Communicator::self(), {.device = "emulated", .tuning = {.measure = false}});
  const Mesh mesh =
      make_box({.elements = {3, 3, 3}, .periodic = {true, true, true}}, 7, engine.ranks);
  Space space(engine, mesh);
  const auto helmholtz = operators::helmholtz<double>(space);
  const Field input = operators::noise(space);
  Field output = space.field();
  TouchedBytes touched = engine.device->touched_by([&] { helmholtz.add(output, 1, input); });
  const double needed = 8.0 * 27 * 343;
  EXPECT_NEAR(touched[input.data()], needed, 32);
  EXPECT_NEAR(touched[output.data()], needed, 32);
  EXPECT_NEAR(touched[space.seam_slots<double>(1)->data()], 8.0 * 27 * (512 - 343), 64);
}

TEST_P(OnGpus, BoxesAreSolvedOutright) {
  Box shape{.max = {3, 1, 2}, .elements = {17, 2, 3}, .periodic = {true, false, false}};
  shape.edges[2] = [](double z) { return z * z; };
  EXPECT_LT(residual_of_direct_solve(engine, box(shape), "zmax", "tensor"), 1e-11);
  EXPECT_LT(residual_of_direct_solve(engine, box(shape), "", "tensor"), 1e-11);
}

TEST_P(OnGpus, ExtrudedMeshesAreSolvedOutright) {
  const Box periodic{.elements = {7, 5, 2}, .periodic = {false, false, true}};
  EXPECT_LT(residual_of_direct_solve(engine, bent(periodic), "xmax", "condensed"), 1e-11);
  EXPECT_LT(residual_of_direct_solve(engine, bent(periodic), "", "condensed"), 1e-11);
  EXPECT_LT(residual_of_direct_solve(engine, bent({.elements = {3, 1, 2}}), "zmin", "condensed"),
            1e-11);
}

class GpuCompilersOfSolvers : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Elements, GpuCompilersOfSolvers, testing::Values("sm_90", "gfx90a"),
                         named_after_device);

TEST_P(GpuCompilersOfSolvers, TakeTheirKernels) {
  const auto work = [](Engine& engine) {
    Device& device = *engine.device;
    const auto ask_for = [&](const char* file, const char* type, std::size_t bytes) {
      device.compile({file, type}, bytes);
    };
    const std::size_t elements = sizeof(kernel::ElementArguments<float>);
    const char* in_groups = "elements/operators/in_groups.kernel.hpp";
    ask_for(in_groups, "LinesInGroups<LocalSolveInGroups<8>, GpuElement<float, 3, 8>, 2>",
            elements);
    ask_for(in_groups, "LinesInGroups<TransferInGroups<8, 4>, GpuElement<float, 3, 4>, 2>",
            elements);
    ask_for("elements/solvers/tensor_solver_in_groups.kernel.hpp", "TransformLinesInGroups<640>",
            sizeof(kernel::LineArguments));
    ask_for("elements/solvers/extruded/gpu_planes.kernel.hpp", "SolveCells<36, 28, 4>",
            sizeof(kernel::CellArguments));
    ask_for("elements/solvers/extruded/extruded.kernel.hpp", "TransformLevels<1, true>",
            sizeof(kernel::LevelArguments));
    const Substructures structure(1, {{0}}, std::vector<Point>(1), {1, 1});
    const SubstructureSolver<float> solver(device, structure, {0});
  };
  expect_compiles_for_gpus(kernels_asked_for(GetParam(), Survey::none, work), GetParam());
}

}  // namespace
}  // namespace weft
