// The tables that operators read on the device: each element's geometry, and the basis.
#pragma once

#include <optional>

#include "elements/operators/arguments.kernel.hpp"
#include "elements/space/space.hpp"

namespace weft {

template <class Real>
struct ElementData {
  Buffer<kernel::PackRecord> records;
  Buffer<Real> values;
};

// Interleaves values(element, shape), where `shape` is the most general of shape_of over the
// element's pack. Both are called on several threads at once.
template <class Real>
ElementData<Real> interleave(const Space& space, const std::function<ElementShape(int)>& shape_of,
                             const std::function<std::vector<double>(int, ElementShape)>& values);

// The last is the first, but without the girth of a body of revolution.
enum class Geometry : std::uint8_t { metric, conductance, plane_metric };

// Which elements have their geometry stored at every node. The others need only a few numbers.
// The last keeps only one plane of a prism whose last axis runs along z, or one node if it is
// affine, and takes all other elements for curved.
enum class Stored : std::uint8_t { all, unless_affine, if_curved, by_plane };

// Collective. Whether such prisms that are not affine far outnumber the elements that are no
// prisms.
bool is_made_of_prisms(const Space& space);

template <class Real>
std::shared_ptr<ElementData<Real>> geometry_data(Space& space, Geometry geometry, Stored stored);

// The matrices that link a space's nodes to an operator's second set of points.
struct SecondPoints {
  std::optional<Matrix> interpolation;
  std::optional<Matrix> slope;
  std::optional<Matrix> projection;
  std::optional<Matrix> derivative_there;
};

// Of the reference element in one dimension.
Matrix stiffness_matrix(const ElementMaps& maps);

template <class Real>
kernel::BasisView<Real> basis_view(const Space& space, const SecondPoints& second,
                                   DeviceTables& tables);

}  // namespace weft
