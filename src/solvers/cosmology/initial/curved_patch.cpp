#include "solvers/cosmology/initial/curved_patch.hpp"

#include <cmath>

namespace weft::cosmology {

using kernel::PatchStage;

CurvedPatch::CurvedPatch(const Patch& patch, Universe& universe, Gravity& gravity)
    : patch_(patch),
      universe_(universe),
      work_(gravity.operators()),
      collapse_(patch.collapse(universe.epoch.a, universe.background)),
      shape_(universe.cube.kernel<kernel::PatchArguments<void>>(
          "solvers/cosmology/initial/curved_patch.kernel.hpp", "ShapePatch")) {}

void CurvedPatch::fill(Particles& particles) {
  if (!patch_.relativistic) return;
  const double mean = patch_.mass_factor();
  CubeField& source = *work_.scalar().front();
  source.zero();
  add_profile(source, [&](double r) { return std::exp(3 * patch_.stretch(r)) / mean - 1; });
  work_.poisson(work_.scalar(), 1, 0);
  move(particles, PatchStage::predict);
  move(particles, PatchStage::correct);
}

void CurvedPatch::set_in_motion(Particles& particles) { move(particles, PatchStage::collapse); }

void CurvedPatch::add_potential() {
  add_profile(universe_.phi, [&](double r) { return collapse_.potential * patch_.stretch(r); });
  universe_.cube.fill_ghosts({&universe_.phi});
}

void CurvedPatch::add_profile(CubeField& field,
                              const std::function<double(double)>& profile) const {
  const int side = universe_.cube.side();
  const auto away = [&](int index) { return 1.0 * index / side - 0.5; };
  for (const grids::Box& box : universe_.cube.boxes()) {
    std::vector<double> values(box.count());
    field.download(box, values);
    auto value = values.begin();
    for (int z = box.low[2]; z < box.high[2]; ++z) {
      for (int y = box.low[1]; y < box.high[1]; ++y) {
        for (int x = 0; x < side; ++x) *value++ += profile(std::hypot(away(x), away(y), away(z)));
      }
    }
    field.upload(box, values);
  }
}

void CurvedPatch::move(Particles& particles, PatchStage stage) {
  shape_.launch(particles.count(), {.particles = particles.arrays(),
                                    .stage = stage,
                                    .radius = patch_.radius,
                                    .curvature = patch_.relativistic ? patch_.curvature : 0,
                                    .widest = patch_.relativistic ? patch_.widest() : 1,
                                    .potential = work_.scalar().front()->data(),
                                    .mass_factor = patch_.mass_factor(),
                                    .shrinking = collapse_.shrinking,
                                    .momentum = universe_.epoch.a * collapse_.speed});
  particles.settle();
}

}  // namespace weft::cosmology
