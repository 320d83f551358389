// The components of a system's fields while it is being read, and ways to rewrite their formulas.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "grids/blocks/variable.hpp"
#include "solvers/equations/system/fields.hpp"

namespace weft::equations {

using expression::Scalar;
using grids::choose;

// How a condition is imposed on one face.
struct Imposition {
  Scalar is_natural;         // Where a gradient acts through the formulas.
  bool is_weak = false;      // Whether a value does.
  bool is_singular = false;  // The equation is, so the condition must take its place.
  bool has_source = false;   // Near enough that setting the point would lose a part of it.
};

struct Component {
  const Field* owner = nullptr;
  std::string name;  // Such as "u.x".
  grids::Variable variable;
  // Where the condition on each face was given, be it "free".
  std::array<std::optional<Place>, grids::faces> places;
  // The most derivatives across each face that act on it, through definitions too.
  std::array<int, grids::faces> depths{};
  std::array<Imposition, grids::faces> impositions;

  // Whether its condition on that face imposes anything.
  [[nodiscard]] bool is_held(int face) const {
    const grids::Condition& condition = variable.conditions[face];
    return condition.is_value != 0 || condition.is_gradient != 0 || condition.is_flux != 0;
  }
};

// Like grids::on_face, but within a flux it holds only for that through the face.
inline Scalar given_on(int face) { return expression::field("given on face", face); }
// Either of the two.
inline bool is_marker(const Scalar& node) {
  return grids::is_face_marker(node) || (node.is_field() && node == given_on(node.component()));
}

// Its formula, and each part of its conditions.
void transform(grids::Variable& variable, const std::function<Scalar(const Scalar&)>& change);

// Without conditions. They refer to the fields.
std::vector<Component> components_of(std::span<const Field> fields, int dimension);

// The one that the scalar is, or null.
const Component* find_component(std::span<const Component> components, const Scalar& scalar);

// The components of fields that a scalar or a condition holds, each once.
std::vector<Scalar> fields_in(std::span<const Scalar> scalars);
std::vector<Scalar> fields_in(const grids::Condition& condition);

// Gives what to put in place of a node, or nothing to keep it.
using Replacement = std::function<std::optional<Scalar>(const Scalar&)>;

// The result is simplified, and derivatives that no longer hold a field are taken exactly.
Scalar substitute(const Scalar& scalar, const Replacement& replacement);
grids::Condition substitute(const grids::Condition& condition, const Replacement& replacement);

}  // namespace weft::equations
