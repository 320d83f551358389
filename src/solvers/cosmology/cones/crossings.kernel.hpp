// Finds where the periodic images of particles cross an observer's past light cone.
//
// Positions count from the cone's vertex, and times from the cycle's, when the cone's radius is r.
// The cone shrinks at the speed of light, so a particle crosses at the t where |x + v t| = r - t.
#pragma once

#include "kernel/functions.hpp"
#include "particles/cloud.kernel.hpp"

namespace weft::kernel {

using Point = Vector3<double>;

// Fused by hand, so that no compiler or device rounds these its own way.
WEFT_FUNCTION Point advanced(const Point& x, const Point& velocity, double time) {
  return {WEFT_INSTRUCTION(fma)(velocity[0], time, x[0]),
          WEFT_INSTRUCTION(fma)(velocity[1], time, x[1]),
          WEFT_INSTRUCTION(fma)(velocity[2], time, x[2])};
}
WEFT_FUNCTION double squared(const Point& x) {
  return WEFT_INSTRUCTION(fma)(x[0], x[0], WEFT_INSTRUCTION(fma)(x[1], x[1], x[2] * x[2]));
}
WEFT_FUNCTION bool is_within(const Point& x, double radius) {
  return radius > 0 && squared(x) < radius * radius;
}

// The points between two radii and within an angle of an axis.
struct Sector {
  double inner;
  double outer;
  Point axis;
  double cosine;
  double sine;

  // False only if no point of the box, moved by `offset`, is within `reach` of it.
  [[nodiscard]] WEFT_FUNCTION bool may_meet(const Point& low, const Point& high,
                                            const Point& offset, double reach) const {
    Point middle{}, half{}, nearest{}, farthest{};
    for (int i = 0; i < 3; ++i) {
      middle[i] = (low[i] + high[i]) / 2 + offset[i];
      half[i] = (high[i] - low[i]) / 2;
      nearest[i] = max(abs(middle[i]) - half[i], 0);
      farthest[i] = abs(middle[i]) + half[i];
    }
    return is_within(nearest, outer + reach) && !is_within(farthest, inner - reach) &&
           is_in_view(middle, sqrt(squared(half)) + reach);
  }
  [[nodiscard]] WEFT_FUNCTION bool may_meet(const Point& x, double reach) const {
    return is_within(x, outer + reach) && !is_within(x, inner - reach) && is_in_view(x, reach);
  }

  // Whether any of a ball lies within the angle.
  [[nodiscard]] WEFT_FUNCTION bool is_in_view(const Point& centre, double radius) const {
    if (sine == 0 && cosine < 0) return true;
    const double along = dot3(centre, axis);
    const double across = sqrt(max(squared(centre) - along * along, 0));
    const double outside = across * cosine - along * sine;
    const bool is_behind = outside > 0 && along * cosine + across * sine < 0;
    return is_behind ? is_within(centre, radius) : outside <= radius;
  }
};

// What is asked for: the images that are inside the cone at `start` and may have left it by `end`.
struct Passage {
  double radius;
  double start;
  double start_radius;
  double end;
  double margin;  // More than any error in a distance that is foreseen for `end`.

  Sector searched;
  double duration;  // The longest that a particle may travel to get into `searched`.
  // A crossing counts if it is at these distances and this close to the axis of `searched`.
  double nearest;
  double farthest;
  double least_cosine;
};

// How particles move around the cycle's time. Their momenta are those of `lag` before it.
struct Flight {
  double a;
  double a_before;  // In the middle of the last drift,
  double a_after;   // and of the next.
  double a_rate;
  double a_curvature;
  double lag;
  double kick;
  double relativity;  // 1, or 0 for Newton's cold matter.
  int gradient_order;

  [[nodiscard]] WEFT_FUNCTION double energy(double momentum_squared, double scale) const {
    return sqrt(WEFT_INSTRUCTION(fma)(relativity, momentum_squared, scale * scale));
  }
  [[nodiscard]] WEFT_FUNCTION Point velocity(const Point& momentum, double scale) const {
    return advanced({}, momentum, 1 / energy(squared(momentum), scale));
  }
};

struct Crossing {
  long id;
  Array<float, 3> position;  // These two in the file's units.
  Array<float, 3> velocity;
  Array<float, 3> place_at_end;
  int is_doubtful;  // Too close to the cone at `end` to tell on which side it will be.
};

// A few neighbours in one plane, the images of that plane, and where their crossings go.
struct ParticleRun {
  static constexpr int longest = 32;

  int begin;
  int end;
  Index first_image;
  Index last_image;
  Index place;
  int room;
};

template <class Real>
struct CrossingArguments {
  ParticleArrays<Real> particles;
  const Real* phi;
  const ParticleRun* runs;
  const Point* images;  // What each adds to a position.
  Crossing* crossings;
  int* counts;  // For each run, including those that found no room.
  Passage passage;
  Flight flight;
  Point vertex;
  double length_unit;
  double speed_unit;
  int tracer_factor;
};

// For each run. Counting and packing are one kernel, so that they cannot disagree.
template <class Real, int N, int Across>
struct FindCrossings : CrossingArguments<Real> {
  WEFT_FUNCTION void operator()(Index number) const {
    const ParticleRun run = this->runs[number];
    const Passage& asked = this->passage;

    Point low{1, 1, 1}, high{};
    double fastest = 0;
    for (int i = run.begin; i < run.end; ++i) {
      const Point x = widened(this->particles.position_of(i));
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = x[axis] < low[axis] ? x[axis] : low[axis];
        high[axis] = x[axis] > high[axis] ? x[axis] : high[axis];
      }
      fastest = max(fastest, squared(widened(this->particles.momentum_of(i))));
    }
    const double speed = sqrt(fastest) / this->flight.energy(fastest, this->flight.a_before);
    const double reach = speed * asked.duration + 2 * asked.margin;

    int count = 0;
    for (Index image = run.first_image; image < run.last_image; ++image) {
      const Point offset = this->images[image];
      if (!asked.searched.may_meet(low, high, offset, reach)) continue;
      for (int i = run.begin; i < run.end; ++i) {
        const Point x = advanced(widened(this->particles.position_of(i)), offset, 1);
        if (!asked.searched.may_meet(x, reach)) continue;
        if (this->tracer_factor > 1 && this->particles.id[i] % this->tracer_factor != 0) continue;
        if (crosses(i, x, this->crossings[run.place + (count < run.room ? count : 0)])) ++count;
      }
    }
    this->counts[number] = count;
  }

 private:
  static WEFT_FUNCTION Point widened(const Vector3<Real>& x) { return {x[0], x[1], x[2]}; }

  // Moves an image onto the cone, as the leapfrog does: back along its last drift, or on along the
  // next. Fills in `crossing` if it counts.
  WEFT_FUNCTION bool crosses(int i, const Point& x, Crossing& crossing) const {
    const Passage& asked = this->passage;
    const Flight& motion = this->flight;
    const Point momentum = widened(this->particles.momentum_of(i));
    const Point last_velocity = motion.velocity(momentum, motion.a_before);
    if (!is_within(advanced(x, last_velocity, asked.start), asked.start_radius)) return false;
    const double end_radius = asked.radius - asked.end;
    if (is_within(advanced(x, last_velocity, asked.end), end_radius - asked.margin)) return false;

    const Point force = force_on(i, squared(momentum));
    const Point next_velocity =
        motion.velocity(advanced(momentum, force, motion.kick), motion.a_after);

    const Point velocity = is_within(x, asked.radius) ? next_velocity : last_velocity;
    const double time = min(time_to_cross(x, velocity, asked.radius), asked.end + asked.margin);
    const Point there = advanced(x, velocity, time);
    const double distance = sqrt(squared(there));
    if (distance < asked.nearest || distance >= asked.farthest) return false;
    if (dot3(there, asked.searched.axis) < asked.least_cosine * distance) return false;

    const Point momentum_there = advanced(momentum, force, motion.lag + time);
    const double a = motion.a + time * (motion.a_rate + time * motion.a_curvature);
    const Point at_end = advanced(x, asked.end > 0 ? next_velocity : last_velocity, asked.end);
    crossing.id = this->particles.id[i];
    for (int axis = 0; axis < 3; ++axis) {
      crossing.position[axis] =
          static_cast<float>((there[axis] + this->vertex[axis]) * this->length_unit);
      crossing.velocity[axis] = static_cast<float>(momentum_there[axis] * (this->speed_unit / a));
      crossing.place_at_end[axis] = static_cast<float>(at_end[axis]);
    }
    crossing.is_doubtful = is_within(at_end, end_radius + asked.margin) ? 1 : 0;
    return true;
  }

  WEFT_FUNCTION Point force_on(int i, double momentum_squared) const {
    const Flight& motion = this->flight;
    const Cloud<Real, N, Across> cloud(this->particles.position_of(i), this->particles.rod);
    const Point gradient =
        widened(motion.gradient_order == 1 ? cloud.template gradient<1>(this->phi)
                                           : cloud.template gradient<2>(this->phi));
    const double weight = (2 * motion.relativity * momentum_squared + motion.a * motion.a) /
                          motion.energy(momentum_squared, motion.a);
    return advanced({}, gradient, -weight);
  }

  // The earlier root of (1 - v²) t² - 2 b t + c = 0, in the form that does not cancel.
  static WEFT_FUNCTION double time_to_cross(const Point& x, const Point& velocity, double radius) {
    const double slowness = 1 - squared(velocity);
    const double b = radius + dot3(x, velocity);
    const double c = radius * radius - squared(x);
    const double spread = sqrt(max(b * b - slowness * c, 0));
    return b > 0 ? c / (b + spread) : (b - spread) / slowness;
  }
};

}  // namespace weft::kernel
