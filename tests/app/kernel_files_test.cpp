// Instantiates the kernels that only the run-time compilers would otherwise see, so that warnings
// and the linter cover them too.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "bench/limits.kernel.hpp"
#include "coarse/substructures.kernel.hpp"
#include "domains/on_elements/surface_moments.kernel.hpp"
#include "elements/operators/axisymmetric.kernel.hpp"
#include "elements/operators/by_lines.kernel.hpp"
#include "elements/operators/by_planes.kernel.hpp"
#include "elements/operators/convection.kernel.hpp"
#include "elements/operators/convection_by_nodes.kernel.hpp"
#include "elements/operators/in_groups.kernel.hpp"
#include "elements/operators/resolution.kernel.hpp"
#include "elements/sampling/sites.kernel.hpp"
#include "elements/solvers/extruded/extruded.kernel.hpp"
#include "elements/solvers/extruded/gpu_planes.kernel.hpp"
#include "elements/solvers/lines/lines.kernel.hpp"
#include "elements/solvers/multigrid.kernel.hpp"
#include "elements/solvers/tensor_solver.kernel.hpp"
#include "elements/solvers/tensor_solver_in_groups.kernel.hpp"
#include "elements/space/constraints.kernel.hpp"
#include "elements/space/turned_nodes.kernel.hpp"
#include "exchange/gather_scatter.kernel.hpp"
#include "grids/cube/cube_ghosts.kernel.hpp"
#include "grids/cube/transforms/on_cpu.kernel.hpp"
#include "grids/cube/transforms/on_gpu.kernel.hpp"
#include "grids/cube/transforms/rows.kernel.hpp"
#include "grids/sampling/measure.kernel.hpp"
#include "grids/sweeps/cpu_sweep.kernel.hpp"
#include "grids/sweeps/gpu_sweep.kernel.hpp"
#include "kernel/cpu_entry.hpp"
#include "linear/algebra.kernel.hpp"
#include "particles/sort.kernel.hpp"
#include "runtime/kernel_text.hpp"
#include "solvers/compressible/boundaries.kernel.hpp"
#include "solvers/compressible/faces.kernel.hpp"
#include "solvers/compressible/gpu_stage.kernel.hpp"
#include "solvers/compressible/limits.kernel.hpp"
#include "solvers/compressible/local_steps.kernel.hpp"
#include "solvers/compressible/running_mean.kernel.hpp"
#include "solvers/compressible/shocks.kernel.hpp"
#include "solvers/compressible/stage_by_lines.kernel.hpp"
#include "solvers/compressible/viscous.kernel.hpp"
#include "solvers/compressible/weak_stage.kernel.hpp"
#include "solvers/cosmology/cones/crossings.kernel.hpp"
#include "solvers/cosmology/cones/pixels.kernel.hpp"
#include "solvers/cosmology/initial/curved_patch.kernel.hpp"
#include "solvers/cosmology/initial/gradient.kernel.hpp"
#include "solvers/cosmology/mirror.kernel.hpp"
#include "solvers/cosmology/modes.kernel.hpp"
#include "solvers/cosmology/motion.kernel.hpp"
#include "solvers/cosmology/outputs/bins.kernel.hpp"
#include "solvers/cosmology/outputs/snapshots.kernel.hpp"
#include "solvers/cosmology/velocity.kernel.hpp"

namespace weft::kernel {
namespace {

struct GridProgram : GridTraits<3, 4, 7, true, 2, 2, 2> {
  static constexpr int outputs = 1;
  static constexpr int closures = -1;
  static constexpr int parameters = 1;
  static constexpr int arrays = 2;
  static constexpr int conditioned = 1;

  template <class Site>
  static void evaluate(const Site& site, typename Site::T* out) {
    const StoredArray<1> u;
    out[0] = second<0, 1>(site, u) + upwind<0>(site, u, u) + limited<0>(site, u, u) +
             between_faces<2>(site, u, u) + face_fluxes<2, 1>(site, u, u, u, u)[0] +
             face_fluxes<0, 2>(site, u, u, u, u, u, u, u, u, u, u, u)[1] +
             central<1>(site, u) * max(sin(site.position(0)), 0.0);
  }
  template <int Face>
  static void conditions(const auto& site) {
    impose<Face, 2>(site, 0, [](const auto& at) { return FaceCondition{0, 1, at.read(0)}; });
  }
  static GridShape shape(const GridShape& given) { return given; }
};

struct ElementProgram {
  static constexpr int inputs = 1;
  static constexpr int outputs = 1;
  static void evaluate(const auto& site, double* out) {
    out[0] = site.input(0) * site.normal(0) + site.position(1);
  }
};

template <class Operator>
using OnCpu = OverElements<Operator, Slice<float, 3, 4, 4, 4, 4, true>>;
template <class Operator>
using InPlane = OverElements<ByLines<Operator>, Slice<float, 2, 4, 4, 4, 4, true>>;
using OnGpu = GpuElement<double, 3, 4>;

// The operand is not evaluated, so no code is made for it.
template <class... Kernels>
constexpr bool are_kernels = ((cpu_entry<Kernels>().local_bytes >= 0) && ...);

TEST(KernelFiles, AreAllSeenByTheBuildsCompiler) {
  static_assert(are_kernels<
                OnCpu<ByLines<Helmholtz<1>, true>>, OnCpu<ByLines<Curl<3>>>,
                OnCpu<ByLines<Gradient<3>>>, OnCpu<ByLines<WeakDivergence<3>>>,
                OnCpu<ByLines<LocalGradient<3>>>, OnCpu<ConvectionByLines<Convection<6, 3, true>>>,
                OnCpu<ConvectionByLines<Convection<6, 1, false>, true>>, OnCpu<ByLines<Stress<3>>>,
                OnCpu<ByLines<SlopesAcross<3>>>, OnCpu<ByLines<VaryingHelmholtz>>,
                OnCpu<ByLines<Times<WeakDivergence<3>, true>>>, OnCpu<TailEnergy<false>>,
                SumGaps<3>, OnCpu<CourantRate>, OnCpu<LocalSolve>, OnCpu<Transfer<3, 4>>>);
  static_assert(
      are_kernels<ByPlanes<Helmholtz<3>, OnGpu, 2>,
                  ConvectionByPlanes<Convection<6, 1, false>, OnGpu, 2>,
                  ByNodes<Helmholtz<1>, OnGpu, OnMatrixUnits<TensorCore, 2>, 2, true>,
                  ConvectionByNodes<Convection<6, 1, false>, OnGpu, OnThreads<64>, 2, false>>);
  static_assert(
      are_kernels<LinesInGroups<TransferInGroups<2, 4>, OnGpu, 2>,
                  LinesInGroups<LocalSolveInGroups<4>, OnGpu, 2>, TransformLinesInGroups<64>,
                  SolveCells<9, 16, 4>, EliminateFronts<float>, SubstituteFronts<double>>);
  using Prisms = Slice<float, 3, 4, 4, 4, 4, true, true>;
  static_assert(are_kernels<OverElements<ByLines<Helmholtz<1>>, Prisms>,
                            OverElements<ByLines<Stress<3>>, Prisms>>);
  static_assert(are_kernels<InPlane<AxisymmetricViscosity<true>>, InPlane<CurlOfSwirl>,
                            InPlane<AxisymmetricSlopesAcross>, GatherTurned<float, 3>,
                            SpreadTurned<double, 2>, UpdateMoments>);
  static_assert(
      are_kernels<Constrain<double, 3>, Combination<float, 2>, WeighedCombination<1>,
                  Dots<double, 2>, SumSamples<ElementProgram, InputKinds<IndexedBy::node>>,
                  StoreSamples<ElementProgram, InputKinds<IndexedBy::slot>>>);
  static_assert(are_kernels<CpuSweep<GridProgram, 2, 2, true>, GpuSweep<GridProgram, 2>,
                            GpuConditions<GridProgram>, ReduceBox<GridProgram, 2, true, Sums<1>>,
                            Interpolate<GridProgram>, SampleBox<GridProgram>>);
  static_assert(
      are_kernels<WrapPlanes<float, 6, 1>, FoldPlanes<float, 6, 1>, WrapPlanes<float, 6, 2>,
                  MoveLayer<float, 6>, CountParticles<float, 6, 2>, PackDepartures<float, 6>,
                  CountRows<float, 6>, StartCells<float, 6>, PlaceParticles<float, 6>,
                  OrderById<float, 6>, OrderCrowds<float, 6>, Reorder<long>,
                  MirrorField<float, 6, 1>>);
  static_assert(are_kernels<DepositByLayers<double, 6, 1, StressEnergy<double, 6, 1>, 2>,
                            DepositByLayers<float, 6, 1, RestMass<float, 6, 1>, 4>,
                            GeodesicMotion<double, 6, 1, 2, 1>, NewtonianMotion<float, 6, 1, 1, 2>,
                            LargestMomentum<float, 6>, PhiSource<float, 6, 1>,
                            EffectiveStress<float, 6, 1>, StressDivergence<float, 6, 1>,
                            AddField<float, 6, 1>, SumField<float, 6, 1>, Poisson<float, 6, 1>,
                            SplitVector<float, 6, 1>, TransverseTraceless<float, 6, 1>>);
  static_assert(are_kernels<DepositByLayers<float, 6, 2, VertexMomentum<float, 6, 2>, 4>,
                            DivideMomentum<float, 6, 2>, VelocitySlopes<float, 6, 2>>);
  static_assert(are_kernels<BinPower<float, 16, 1>, CountTracers<float, 16>,
                            PackTracers<float, 16, 1>, SumBlocks<float, 16, 1>>);
  static_assert(are_kernels<FindCrossings<float, 16, 1>, SamplePixels<float, 16, 1>>);
  static_assert(are_kernels<TransformLines<2>, TakeFromPlaces<2>, PutInPlaces<1>,
                            PackShared<float, 3>, AddPairs<float, 3>>);
  static_assert(are_kernels<TransformLevels<2, true>, TransformLevels<2, false>,
                            SolvePlanes<2, 2, 9, 16>, SolvePlanes<1, 2, 9, 16>, FactorLines<3, 4>,
                            SolveLines<float, 3, 4, 4>, SolveLines<double, 3, 4, 1>>);
  using Packed = Packs<3, 4, 2, Mapping::curved>;
  using Single = Packs<3, 3, 1, Mapping::cartesian>;
  using enum gas::Flux;
  static_assert(
      are_kernels<gas::StageByLines<Packed, ranocha>, gas::WeakStage<Packed>,
                  gas::StageByShuffles<Single, chandrashekar>,
                  gas::StageInLocalMemory<Single, shima, 32, 4, true>,
                  gas::FaceFluxes<Packed, hllc>, gas::BoundaryFluxes<2, gas::Wall<true>, hll>,
                  gas::BoundaryFluxes<3, gas::Outflow<true>, hll>,
                  gas::BoundaryFluxes<3, gas::RelaxingOutflow, hll>,
                  gas::BoundaryFluxes<3, gas::Inflow, hll>,
                  gas::BoundaryFluxes<2, gas::HeatedWall, hll>,
                  gas::BoundaryGhosts<2, gas::OuterState>, gas::ViscousByLines<Packed>,
                  gas::ViscousByNodes<Single>, gas::ElementRates<Packed>, gas::ElementSteps<Packed>,
                  gas::RunningMean, gas::MeasureRoughness<Packed>,
                  gas::SubcellTerms<Packed, lax_friedrichs>, gas::LimitPositivity<Packed>,
                  gas::CourantRate<Packed>>);
  static_assert(
      are_kernels<CpuPlanes<double, 66, Way::forward, 2>, CpuPlanes<float, 20, Way::backward, 4>,
                  CpuColumns<float, 20, Way::backward, 4>, GpuRows<float, 6, 1, Way::forward, 2>,
                  GpuRows<float, 6, 1, Way::backward, 2>, GpuColumns<float, 6, Way::forward, 2>,
                  CpuRows<float, 20, 3, Way::forward, 4>, CutRows<float, 6, 2>,
                  Regroup<float, 6, 1>, TidyPlanes<float, 6, 1>>);
  static_assert(are_kernels<FollowGradient<float, 8, 1>, ShapePatch<float, 8, 1>>);

  std::ostringstream sources;
  sources << std::ifstream(WEFT_SOURCE_DIR "/tests/app/kernel_files_test.cpp").rdbuf();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(WEFT_SOURCE_DIR "/src")) {
    if (entry.path().extension().string().ends_with("pp"))
      sources << std::ifstream(entry.path()).rdbuf();
  }
  for (const EmbeddedFile& file : kernel_files()) {
    if (!file.path.ends_with(".kernel.hpp")) continue;
    EXPECT_NE(sources.view().find("#include \"" + std::string(file.path)), std::string::npos)
        << file.path;
  }
}

}  // namespace
}  // namespace weft::kernel
