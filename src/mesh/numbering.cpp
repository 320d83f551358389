// Whole vertices, edges and faces are matched, never single nodes, so the cost of matching does not
// grow with the order.
#include "mesh/numbering.hpp"

#include <algorithm>
#include <numeric>

#include "mesh/entities.hpp"
#include "mesh/geometry.hpp"
#include "mesh/inner_walls.hpp"

namespace weft {
namespace {

// A vertex, edge or face of the reference element, or its interior.
struct Part {
  std::vector<int> corners{0};
  std::vector<int> nodes{0};  // Those strictly inside it, first axis fastest.
};

// Each part lies at the low end of an axis, along it, or at its high end. The interior comes last.
std::vector<Part> parts_of_element(int dimension, int order) {
  std::vector<Part> parts(1);
  for (int axis = 0, stride = 1; axis < dimension; ++axis, stride *= order + 1) {
    std::vector<Part> longer;
    const auto extend = [&](int first_side, int last_side, int first_node, int last_node) {
      for (const Part& part : parts) {
        Part& next = longer.emplace_back(Part{{}, {}});
        for (int side = first_side; side <= last_side; ++side) {
          for (const int corner : part.corners) next.corners.push_back(corner | side << axis);
        }
        for (int i = first_node; i <= last_node; ++i) {
          for (const int node : part.nodes) next.nodes.push_back(node + i * stride);
        }
      }
    };
    extend(0, 0, 0, 0);
    extend(1, 1, order, order);
    extend(0, 1, 1, order - 1);
    parts = std::move(longer);
  }
  return parts;
}

Corners corners_of(const Part& part, const std::array<std::int64_t, 8>& vertices) {
  Corners corners = no_corners;
  std::ranges::transform(part.corners, corners.begin(), [&](int c) { return vertices[c]; });
  return corners;
}

// An entity as one element sees it.
struct View {
  int entity;
  Orientation orientation;
};

View add_view(EntityTable& table, const Corners& seen) {
  const Orientation orientation(seen);
  return {table.insert(orientation.to_standard(seen)), orientation};
}

struct Entities {
  EntityTable table;
  std::vector<View> views;  // For each element, of each part of its surface.
};

Entities find_entities(const Mesh& mesh, const std::vector<Part>& surface) {
  Entities entities;
  entities.views.reserve(mesh.elements.size() * surface.size());
  for (const MeshElement& element : mesh.elements) {
    for (const Part& part : surface) {
      entities.views.push_back(add_view(entities.table, corners_of(part, element.vertices)));
    }
  }
  return entities;
}

// An entity on a periodic face, and its image, seen with matching corners.
struct Link {
  View from;
  View to;
};

std::vector<Link> link_images(const Mesh& mesh, const std::vector<Part>& surface,
                              EntityTable& table) {
  std::vector<Link> links;
  for (const MeshElement& element : mesh.elements) {
    for (int face = 0; face < 2 * mesh.dimension; ++face) {
      if (!element.periodic[face]) continue;
      std::array<std::int64_t, 8> images{};
      for (int corner = 0; corner < 1 << (mesh.dimension - 1); ++corner) {
        images[corner_of_face(face, corner)] = element.periodic_images[face][corner];
      }
      const auto on_face = [&](int corner) { return (corner >> (face / 2) & 1) == face % 2; };
      for (const Part& part : surface) {
        if (!std::ranges::all_of(part.corners, on_face)) continue;
        links.push_back({add_view(table, corners_of(part, element.vertices)),
                         add_view(table, corners_of(part, images))});
      }
    }
  }
  return links;
}

// Replaces every entity by the lowest of its periodic images. That spreads by one link a round, so
// the corner of a triply periodic box takes three.
Entities merge_images(Entities entities, const std::vector<Link>& links,
                      const Communicator& ranks) {
  const auto lower = [](const Corners& a, const Corners& b) {
    return std::pair(standard_view(b), b) < std::pair(standard_view(a), a) ? b : a;
  };
  const Rendezvous rendezvous(entities.table.keys(), ranks);
  // The image's vertices that meet the entity's standard corners.
  std::vector<Corners> lowest = entities.table.keys();
  const auto lowest_seen = [&](const View& view) {
    return view.orientation.from_standard(lowest[view.entity]);
  };
  while (true) {
    bool changed = false;
    for (const auto& [from, to] : links) {
      const Corners best = lower(lowest[to.entity], to.orientation.to_standard(lowest_seen(from)));
      changed |= std::exchange(lowest[to.entity], best) != best;
    }
    if (!ranks.any(changed)) break;
    rendezvous.combine(lowest, lower);
  }

  EntityTable merged;
  for (View& view : entities.views) view = add_view(merged, lowest_seen(view));
  return {std::move(merged), std::move(entities.views)};
}

// Corners cannot tell the sides of a wall apart: those of a plate one element long are the same.
Entities split_at_walls(Entities entities, const Mesh& mesh, const std::vector<Part>& surface,
                        const Communicator& ranks) {
  const std::vector<std::int64_t> names = name_joined_parts(mesh, ranks);
  const int parts = Mesh{.dimension = mesh.dimension, .order = 2}.nodes_per_element();
  EntityTable split;
  auto view = entities.views.begin();
  for (auto own = names.begin(); own != names.end(); own += parts) {
    for (const Part& part : surface) {
      const int middle = std::midpoint(geometry::node_at_corner(part.corners.front(), 2),
                                       geometry::node_at_corner(part.corners.back(), 2));
      (view++)->entity = split.insert({own[middle]});
    }
  }
  return {std::move(split), std::move(entities.views)};
}

// The number of the first node inside each entity and each element.
struct FirstNumbers {
  std::vector<std::int64_t> of_entity;
  std::vector<std::int64_t> of_interior;
  std::int64_t total = 0;
};

// The lowest rank that holds an entity numbers it, in the order of its elements, so that nodes that
// are close in space have close numbers.
FirstNumbers deal_numbers(const Entities& entities, const std::vector<Part>& surface,
                          const Part& interior, const Communicator& ranks) {
  const Rendezvous rendezvous(entities.table.keys(), ranks);
  std::vector<int> owners(entities.table.keys().size(), ranks.rank());
  rendezvous.combine(owners, std::ranges::min);

  FirstNumbers first{.of_entity = std::vector<std::int64_t>(owners.size(), -1)};
  std::int64_t count = 0;
  for (auto view = entities.views.begin(); view != entities.views.end();) {
    for (const Part& part : surface) {
      const int entity = (view++)->entity;
      if (owners[entity] != ranks.rank() || first.of_entity[entity] >= 0) continue;
      first.of_entity[entity] = std::exchange(count, count + std::ssize(part.nodes));
    }
    first.of_interior.push_back(std::exchange(count, count + std::ssize(interior.nodes)));
  }

  const std::int64_t offset = ranks.sum_before(count);
  for (std::int64_t& number : first.of_entity) number += number >= 0 ? offset : 0;
  for (std::int64_t& number : first.of_interior) number += offset;
  rendezvous.combine(first.of_entity, std::ranges::max);
  first.total = ranks.sum(count);
  return first;
}

}  // namespace

Numbering number_nodes(const Mesh& mesh, int order, const Communicator& ranks) {
  std::vector<Part> surface = parts_of_element(mesh.dimension, order);
  const Part interior = surface.back();
  surface.pop_back();
  std::erase_if(surface, [](const Part& part) { return part.nodes.empty(); });

  Entities entities = find_entities(mesh, surface);
  const std::vector<Link> links = link_images(mesh, surface, entities.table);
  if (ranks.any(!links.empty())) entities = merge_images(std::move(entities), links, ranks);
  if (has_inner_walls(mesh, ranks))
    entities = split_at_walls(std::move(entities), mesh, surface, ranks);
  const FirstNumbers first = deal_numbers(entities, surface, interior, ranks);

  const std::size_t nodes = Mesh{.dimension = mesh.dimension, .order = order}.nodes_per_element();
  const int side = std::max(1, order - 1);
  Numbering numbering{first.total, std::vector<std::int64_t>(mesh.elements.size() * nodes)};
  auto view = entities.views.begin();
  for (std::size_t element = 0; element < mesh.elements.size(); ++element) {
    const std::span numbers(&numbering.numbers[element * nodes], nodes);
    for (const Part& part : surface) {
      const auto [entity, orientation] = *view++;
      for (int k = 0; k < std::ssize(part.nodes); ++k) {
        numbers[part.nodes[k]] =
            first.of_entity[entity] + orientation.standard_node(k % side, k / side, side);
      }
    }
    std::int64_t next = first.of_interior[element];
    for (const int node : interior.nodes) numbers[node] = next++;
  }
  return numbering;
}

}  // namespace weft
