// A closed universe within the periodic box, as gevolution's generator LTB has it: a ball of that
// universe, a thin empty shell, and around them a flat universe of the same age and the same Λ
// (Einstein & Straus 1945). The run's background is the flat one.
#pragma once

#include "solvers/cosmology/background.hpp"

namespace weft::cosmology {

// The ball's growing mode at one time. Each particle in it has moved towards the centre.
struct Collapse {
  double shrinking = 0;  // The share of its distance that it has lost.
  double speed = 0;      // Of that, in conformal time.
  double potential = 0;  // φ, over `Patch::stretch`.
};

// The ball lies in the middle of the box.
struct Patch {
  Model inside;                 // Its `boxsize` is the box's side in its own Mpc/h.
  double initial_redshift = 0;  // Inside.
  double radius = 0;
  double curvature = 0;  // K, which is positive.
  bool relativistic = true;
  Model outside;
  double initial_a = 0;  // Outside.

  // In conformally flat coordinates that join the box's at the ball's edge, proper lengths within
  // it are e^ζ = widest / (1 + K widest² r² / 4) times those outside.
  [[nodiscard]] double widest() const;
  // ζ at this distance from the centre. For Newton's gravity, its first order in K.
  [[nodiscard]] double stretch(double distance) const;
  // The particles' rest mass, over that of a flat box. Curved space holds more.
  [[nodiscard]] double mass_factor() const;
  // At this scale factor of the flat background.
  [[nodiscard]] Collapse collapse(double a, const Background& flat) const;
};

// The model is the closed one, but its `boxsize` is in the flat one's Mpc/h. That reaches a = 1
// when the clock of an observer in the centre shows the closed universe's present age.
Patch embed(const Model& closed, double initial_redshift, double radius, bool relativistic);

}  // namespace weft::cosmology
