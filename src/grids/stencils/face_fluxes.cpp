#include "grids/stencils/face_fluxes.hpp"

#include <cmath>

#include "expression/limited_flux.hpp"

namespace weft::grids {
namespace {

constexpr const char* face_flux_name = "face flux";
constexpr const char* between_faces_name = "between faces";

}  // namespace

Law law_of(const Scalar& limited) {
  return {limited.argument(), quantity_of(limited), sign(limited.arguments().back())};
}

Scalar through_faces(const Scalar& limited, std::span<const Law> laws, int own,
                     std::span<const Scalar> jacobian) {
  std::vector<Scalar> terms;
  for (const auto part : {&Law::flux, &Law::value, &Law::capacity}) {
    for (const Law& law : laws) terms.push_back(law.*part);
  }
  terms.push_back(speed_of(limited));
  terms.insert(terms.end(), jacobian.begin(), jacobian.end());

  expression::Label face = limited.label();
  face.field = face_flux_name;
  face.value = own;
  expression::Label between = limited.label();
  between.field = between_faces_name;
  return Scalar(between, {Scalar(face, std::move(terms)), limited.argument()});
}

bool is_face_flux(const Scalar& node) {
  return node.is_derivative() && node.label().field == face_flux_name;
}

bool is_between_faces(const Scalar& node) {
  return node.is_derivative() && node.label().field == between_faces_name;
}

// N laws have at least (N + 1)² terms, and fewer than (N + 2)².
int laws_in(const Scalar& face_flux) {
  return static_cast<int>(std::sqrt(face_flux.arguments().size())) - 1;
}

int own_law(const Scalar& face_flux) { return static_cast<int>(face_flux.label().value); }

}  // namespace weft::grids
