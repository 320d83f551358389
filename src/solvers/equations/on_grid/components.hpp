// A system's unknowns on the faces of a grid, while their conditions are being imposed.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grids/blocks/variable.hpp"
#include "systems/equations/unknowns.hpp"

namespace weft::equations {

// How a condition is imposed on one face.
struct Imposition {
  Scalar is_natural;         // Where a gradient acts through the formulas.
  bool is_weak = false;      // Whether a value does.
  bool is_singular = false;  // The equation is, so the condition must take its place.
  bool has_source = false;   // Near enough that setting the point would lose a part of it.
};

struct Component {
  const TypedField* owner = nullptr;
  std::string name;  // Such as "u.x".
  grids::Variable variable;
  // Where the condition on each face was given, be it "free".
  std::array<std::optional<Place>, grids::faces> places;
  // The most derivatives across each face that act on it, through definitions too.
  std::array<int, grids::faces> depths{};
  std::array<Imposition, grids::faces> impositions;

  // Whether its condition on that face imposes anything.
  [[nodiscard]] bool is_held(int face) const { return variable.conditions[face].holds(); }
};

// Like grids::on_face, but within a flux it holds only for that through the face.
inline Scalar given_on(int face) { return expression::field("given on face", face); }
// Either of the two.
inline bool is_marker(const Scalar& node) {
  return grids::is_face_marker(node) || (node.is_field() && node == given_on(node.component()));
}

// Its formula, and each part of its conditions.
void transform(grids::Variable& variable, const std::function<Scalar(const Scalar&)>& change);

// `faces` has that of each of the system's boundaries.
std::vector<Component> components_on(std::span<const int> faces, std::span<const Unknown> unknowns);

// The one that the scalar is, or null.
const Component* find_component(std::span<const Component> components, const Scalar& scalar);

}  // namespace weft::equations
