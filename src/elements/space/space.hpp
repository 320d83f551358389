// The piecewise polynomials on a mesh: one value for each distinct node, and where it is stored.
#pragma once

#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "base/pool.hpp"
#include "elements/space/batch_order.hpp"
#include "elements/space/element_maps.hpp"
#include "elements/space/seams.hpp"
#include "elements/space/turned_nodes.hpp"
#include "linear/vector.hpp"
#include "runtime/engine.hpp"

namespace weft {

using Field = Vector<double>;

// Discontinuous elements share no node. Theirs are stored by batch, node and lane, and the idle
// lanes of the last batch hold copies of the last element.
enum class Continuity : std::uint8_t { continuous, discontinuous };

enum class Geometry : std::uint8_t;
enum class Stored : std::uint8_t;
template <class Real>
struct ElementData;
struct TensorWorkspace;

// What a space's operators and solvers use in common.
template <class Real>
struct Pools {
  Pool<NodeExchange<Real>, int> exchanges;  // By their components.
  Pool<Buffer<Real>, int> seam_slots;       // Likewise.
  Pool<ElementData<Real>, Geometry, Stored> geometries;
  Pool<TensorWorkspace> tensor_workspace;
  Pool<Vector<Real>> mass;
  Pool<Vector<Real>> inverse_mass;
  Pool<Vector<Real>> stiffness_diagonal;
  Pool<Vector<Real>> equal_shares;
};

// A *point* is a node of one element, numbered as in Mesh::points; several may be the same *node*.
// Collective to construct. The engine and the mesh must outlive it.
class Space {
 public:
  Space(Engine& engine, const Mesh& mesh, Continuity continuity = Continuity::continuous);
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] Device& device() const { return *engine_.device; }
  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  [[nodiscard]] const ElementMaps& maps() const { return maps_; }
  [[nodiscard]] int dimension() const { return mesh_.dimension; }
  [[nodiscard]] int extent() const { return mesh_.extent(); }
  [[nodiscard]] bool is_continuous() const { return continuity_ == Continuity::continuous; }
  [[nodiscard]] int elements() const { return static_cast<int>(mesh_.elements.size()); }

  [[nodiscard]] Index nodes() const { return std::ssize(numbers_); }
  [[nodiscard]] std::int64_t total_nodes() const { return total_nodes_; }
  [[nodiscard]] const std::vector<std::int64_t>& global_numbers() const { return numbers_; }
  [[nodiscard]] const std::vector<int>& node_of_point() const { return node_of_point_; }
  // Each node's share of the volume.
  [[nodiscard]] const std::vector<double>& mass() const { return mass_; }
  [[nodiscard]] double volume() const { return volume_; }
  [[nodiscard]] const TurnedNodes& turned_nodes() const { return turned_; }
  [[nodiscard]] Layout layout(int components = 1) const {
    // So that every component starts at a whole pack.
    return {nodes(), owned_, components, is_continuous() ? lanes() - nodes() % lanes() : 1};
  }
  template <class Real = double>
  [[nodiscard]] Vector<Real> field(int components = 1) const {
    return {device(), layout(components)};
  }

  // With a value for each point, so that it may jump between elements: by batch, node and lane.
  template <class Real = double>
  [[nodiscard]] Vector<Real> local_field(int components = 1) const {
    return {device(), {node_table_.size(), node_table_.size(), components, 0}};
  }
  [[nodiscard]] Index slot_of(Index point) const {
    const Index size = mesh_.nodes_per_element();
    return (point / size / lanes() * size + point % size) * lanes() + point / size % lanes();
  }
  // A component of such a field, on the host, in the order of Mesh::points.
  [[nodiscard]] std::vector<double> local_values(const Field& local, int component = 0) const;
  [[nodiscard]] Field local_field_of(std::span<const double> values) const;
  [[nodiscard]] std::vector<double> at_points(std::span<const double> by_node) const;

  // How many elements make a batch, and how many of them a pack of this type holds.
  [[nodiscard]] int lanes() const {
    return is_continuous() ? pack_lanes<float>() : pack_lanes<double>();
  }
  template <class Real>
  [[nodiscard]] int pack_lanes() const {
    return std::max<int>(1, device().pack_bytes() / sizeof(Real));
  }
  [[nodiscard]] int batches() const { return (elements() + lanes() - 1) / lanes(); }
  // How many teams should share work on so many batches.
  [[nodiscard]] int workers(std::size_t batch_count) const;
  // By batch, node and lane. Idle lanes have the layout's spare node.
  [[nodiscard]] const Buffer<int>& node_table() const { return node_table_; }
  // The batches that touch another rank's, and the rest.
  [[nodiscard]] const BatchOrder& border() const { return border_; }
  [[nodiscard]] const BatchOrder& interior() const { return interior_; }
  // On a CPU those come in stages that share no node. A GPU runs each at once, with these.
  [[nodiscard]] bool has_seams() const { return is_continuous() && device().features().is_gpu(); }
  [[nodiscard]] const Seams& seams() const { return seams_; }

  // On the host, for set-up and output. Those that merge are collective.
  template <class T>
  void merge(std::vector<T>& by_node, Merge how, int components = 1) const {
    for_turned_copies(components, [&](Index first, Index other) {
      by_node[first] = merged(by_node[first], by_node[other], how);
    });
    merge_shared(by_node, neighbours_, how, engine_.ranks, components);
    for_turned_copies(components,
                      [&](Index first, Index other) { by_node[other] = by_node[first]; });
  }
  // Sums of vectors or tensors, which turn with the periodic sides.
  void merge(std::vector<Point>& by_node) const;
  void merge(std::vector<geometry::Matrix3>& by_node) const;
  // Adds up, over each node's points on all ranks, what `of_element` gives for an element's points.
  // That is called on several threads at once.
  [[nodiscard]] std::vector<double> assemble(
      const std::function<std::vector<double>(int element)>& of_element) const;
  // For each node: whether it has copies that are turned, on any rank.
  [[nodiscard]] std::vector<bool> has_turned_copies() const;
  // One position for each node, the same on any ranks, though its periodic images may have others.
  [[nodiscard]] std::vector<Point> node_positions() const;
  // Element by element; within each, component by component.
  [[nodiscard]] std::vector<double> to_points(const Field& field) const;
  void from_points(Field& field, std::span<const double> values) const;

  // As many components as a vector has are taken for one.
  template <class Real>
  std::shared_ptr<NodeExchange<Real>> exchange(int components) {
    return pools<Real>().exchanges.get(components, [&] {
      return NodeExchange<Real>(engine_, neighbours_, turned_, components, components == extent());
    });
  }
  template <class Real>
  std::shared_ptr<Buffer<Real>> seam_slots(int components) {
    return pools<Real>().seam_slots.get(
        components, [&] { return Buffer<Real>(device(), components * seams_.slots()); });
  }
  template <class Real = double>
  Pools<Real>& pools() {
    return std::get<Pools<Real>>(pools_);
  }

 private:
  void number_locally();
  void number_apart();
  void copy_turned_nodes();
  void put_owned_first();
  void arrange_batches();
  template <class Value>
  void merge_turning(std::vector<Value>& by_node) const;
  // With the places of each component in a node's first copy and in each other.
  void for_turned_copies(Index components, const auto& visit) const {
    for (const std::vector<TurnedCopy>& copies : turned_) {
      for (const TurnedCopy& other : std::span(copies).subspan(1)) {
        for (Index c = 0; c < components; ++c)
          visit(copies.front().node * components + c, other.node * components + c);
      }
    }
  }

  Engine& engine_;
  const Mesh& mesh_;
  Continuity continuity_;
  ElementMaps maps_;
  std::int64_t total_nodes_ = 0;
  Index owned_ = 0;
  std::vector<std::int64_t> numbers_;
  std::vector<int> node_of_point_;
  std::vector<Neighbour> neighbours_;
  TurnedNodes turned_;
  std::vector<double> mass_;
  double volume_ = 0;
  Buffer<int> node_table_;
  BatchOrder border_;
  BatchOrder interior_;
  Seams seams_;
  std::tuple<Pools<double>, Pools<float>> pools_;
};

}  // namespace weft
