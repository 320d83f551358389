#include "pictures/mesh_picture.hpp"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "mesh/lattice.hpp"
#include "pictures/axes.hpp"
#include "pictures/mesh_raster.hpp"
#include "pictures/slice.hpp"

namespace weft {
namespace mesh_picture {
namespace {

using namespace geometry;

// In pixels.
constexpr int panels_width = 1240;
constexpr int panels_height = 880;
constexpr int top = 90;
constexpr int gap = 40;
constexpr int key_width = 360;
constexpr int row_height = 32;
constexpr double ring_radius = 13;

constexpr std::size_t most_names = 20;
constexpr Colour alarm{214, 30, 40};

Colour colour_of(int shown) {
  // Red is kept for the worst elements.
  constexpr std::array<Colour, 12> groups{{{66, 133, 214},
                                           {245, 166, 50},
                                           {80, 180, 100},
                                           {165, 115, 205},
                                           {70, 200, 210},
                                           {228, 214, 70},
                                           {170, 120, 80},
                                           {240, 150, 200},
                                           {30, 125, 120},
                                           {165, 200, 250},
                                           {135, 145, 40},
                                           {90, 80, 165}}};
  constexpr std::array<Colour, MeshRaster::first_group> others{
      {paper, {240, 242, 246}, {245, 110, 110}, {176, 178, 184}}};
  return shown < MeshRaster::first_group
             ? others[shown]
             : groups[(shown - MeshRaster::first_group) % groups.size()];
}

struct Pane {
  Camera camera;
  std::string title;
  MeshRaster raster;  // May be empty.
  int left = 0;
  int top = 0;

  [[nodiscard]] Frame frame() const { return {left, top, camera.width, camera.height}; }
  [[nodiscard]] Pixel operator()(const Point& point) const {
    const Point seen = camera(point);
    return {left + seen[0], top + seen[1]};
  }
};

// With a margin, and no side of zero length.
Bounds with_room(const Bounds& bounds, double share) {
  const Point extent = bounds.extent();
  const double size = length(extent) > 0 ? length(extent) : 1;
  Point margin{};
  for (int axis = 0; axis < 3; ++axis)
    margin[axis] = share * (extent[axis] > 0 ? extent[axis] : size);
  return {bounds.min - margin, bounds.max + margin};
}

void draw_raster(Page& page, const Pane& panel) {
  constexpr int fineness = MeshRaster::fineness;
  for (int y = 0; y < panel.raster.height; y += fineness) {
    for (int x = 0; x < panel.raster.width; x += fineness) {
      Point sum{};
      for (int k = 0; k < fineness * fineness; ++k) {
        const int shown = panel.raster.shown_at(x + k % fineness, y + k / fineness);
        const double light = panel.raster.light_at(x + k % fineness, y + k / fineness);
        const auto [red, green, blue] = colour_of(shown);
        sum = sum + (shown == MeshRaster::nothing ? 1 : light) / (fineness * fineness) *
                        Point{1.0 * red, 1.0 * green, 1.0 * blue};
      }
      const auto byte = [&](int c) { return static_cast<std::uint8_t>(sum[c]); };
      page.set(panel.left + x / fineness, panel.top + y / fineness, {byte(0), byte(1), byte(2)});
    }
  }
}

void draw_edges(Page& page, const Pane& panel, const Mesh& mesh, const PoorElement& element) {
  const int side = mesh.order + 1;
  const Matrix to_line = interpolation_matrix(gauss_lobatto(side).nodes, equispaced(17));
  for (int axis = 0, stride = 1; axis < mesh.dimension; ++axis, stride *= side) {
    for (int corner = 0; corner < 1 << mesh.dimension; ++corner) {
      if ((corner >> axis & 1) != 0) continue;
      std::vector<Point> nodes(side);
      for (int k = 0; k < side; ++k)
        nodes[k] = element.points[node_at_corner(corner, mesh.order) + k * stride];
      std::vector<Pixel> line;
      for (const Point& point : resample_in_space(to_line, 1, nodes)) {
        if (std::isfinite(length(point))) line.push_back(panel(point));
      }
      page.stroke(line, {alarm, 2});
    }
  }
}

// Sets texts on a panel where they do not cover each other, nor the rings.
class Labels {
 public:
  Labels(Page& page, const Frame& frame) : page_(page), frame_(frame) {}

  void ring(Pixel at) {
    std::vector<Pixel> circle;
    for (int k = 0; k <= 32; ++k) {
      const double angle = k * std::numbers::pi / 16;
      circle.push_back(
          {at.x + ring_radius * std::cos(angle), at.y + ring_radius * std::sin(angle)});
    }
    page_.stroke(circle, {alarm, 2.5});
    taken_.push_back(box_at(at, ring_radius, ring_radius));
  }

  // As near to the place as is free, with a line that ends `clearance` short of it.
  void add(const std::string& text, Pixel at, Colour colour, double clearance) {
    constexpr double size = 19;
    constexpr double longest = 220;
    const double half_width = std::min(width_of(text, size), longest) / 2 + 6;
    const double half_height = 13;
    for (int attempt = 0; attempt < 48; ++attempt) {
      const double angle = (attempt % 8 - 1) * std::numbers::pi / 4;
      const double away = 22.0 * (1 + (attempt >> 3));
      const Pixel middle{at.x + (away + half_width) * std::cos(angle),
                         at.y + (away + half_height) * std::sin(angle)};
      const Bounds box = box_at(middle, half_width, half_height);
      if (!is_free(box)) continue;
      taken_.push_back(box);
      page_.stroke(
          {{at.x + clearance * std::cos(angle), at.y + clearance * std::sin(angle)}, middle},
          {ink, 1.2});
      page_.fill(box.min[0], box.min[1], 2 * half_width, 2 * half_height, colour);
      page_.fill(box.min[0] + 2, box.min[1] + 2, 2 * half_width - 4, 2 * half_height - 4, paper);
      page_.write(text, middle, {size, Align::centre, longest});
      return;
    }
  }

 private:
  static Bounds box_at(Pixel at, double half_width, double half_height) {
    return {{at.x - half_width, at.y - half_height, 0}, {at.x + half_width, at.y + half_height, 0}};
  }
  [[nodiscard]] bool is_free(const Bounds& box) const {
    return box.min[0] >= frame_.left && box.max[0] <= frame_.right() && box.min[1] >= frame_.top &&
           box.max[1] <= frame_.bottom() &&
           std::ranges::none_of(taken_, [&](const Bounds& other) { return other.overlaps(box); });
  }

  Page& page_;
  Frame frame_;
  std::vector<Bounds> taken_;
};

// For each group, the sample of it that is nearest to the middle of all that are seen.
std::vector<std::optional<Pixel>> anchors_in(const Pane& panel, std::size_t groups) {
  const auto for_each_sample = [&](const auto& visit) {
    for (int y = 0; y < panel.raster.height; ++y) {
      for (int x = 0; x < panel.raster.width; ++x) {
        const int group = panel.raster.shown_at(x, y) - MeshRaster::first_group;
        if (group >= 0) visit(group, Point{1.0 * x, 1.0 * y, 1});
      }
    }
  };
  std::vector<Point> sums(groups);
  for_each_sample([&](int group, const Point& at) { sums[group] = sums[group] + at; });
  std::vector<double> nearest(groups, infinity);
  std::vector<std::optional<Pixel>> anchors(groups);
  for_each_sample([&](int group, const Point& at) {
    const double distance = length(at - 1 / sums[group][2] * sums[group]);
    if (distance >= nearest[group]) return;
    nearest[group] = distance;
    anchors[group] = {panel.left + at[0] / MeshRaster::fineness,
                      panel.top + at[1] / MeshRaster::fineness};
  });
  return anchors;
}

void annotate(Page& page, const Pane& panel, const Mesh& mesh, const WorstElements& flaws) {
  Labels labels(page, panel.frame());
  const auto is_placed = [](const PoorElement& each) { return std::isfinite(length(each.centre)); };
  for (const PoorElement& element : flaws.worst) {
    draw_edges(page, panel, mesh, element);
    if (is_placed(element)) labels.ring(panel(element.centre));
  }
  for (char letter = 'A'; const PoorElement& element : flaws.worst) {
    if (is_placed(element)) labels.add({letter}, panel(element.centre), alarm, ring_radius);
    ++letter;
  }
  const std::vector<std::string> names = mesh.face_group_names();
  for (int group = 0; const auto& anchor : anchors_in(panel, names.size())) {
    if (anchor) labels.add(names[group], *anchor, colour_of(MeshRaster::first_group + group), 0);
    ++group;
  }
}

void draw_scales(Page& page, const Frame& frame, const std::vector<Tick>& columns,
                 const std::vector<Tick>& rows) {
  frame.mark_bottom(page, columns);
  frame.mark_side(page, rows, Align::left);
  frame.name_bottom(page, "x");
  frame.name_left(page, "y", width_of(rows));
}

void draw_directions(Page& page, const Camera& camera, Pixel at) {
  for (int axis = 0; axis < 3; ++axis) {
    const Point along = 1 / length(camera.axes[0]) * (camera.axes * identity[axis]);
    const auto tip = [&](double size) {
      return Pixel{at.x + size * along[0], at.y + size * along[1]};
    };
    page.stroke({at, tip(50)}, {ink, 2});
    page.write(std::string(1, "xyz"[axis]), tip(70), {label_size, Align::centre});
  }
}

// A row without a colour is a heading.
struct KeyRow {
  std::string text;
  std::optional<Colour> colour;
};

std::vector<KeyRow> key_of(const Mesh& mesh, const WorstElements& flaws, bool is_periodic) {
  std::vector<KeyRow> rows;
  const std::vector<std::string> names = mesh.face_group_names();
  for (int group = 0; group < std::ssize(names); ++group) {
    if (rows.size() == most_names) {
      rows.push_back({fmt::format("and {} more", names.size() - most_names)});
      break;
    }
    rows.push_back({names[group], colour_of(MeshRaster::first_group + group)});
  }
  if (is_periodic) rows.push_back({"(periodic)", colour_of(MeshRaster::periodic)});
  if (flaws.total_invalid > 0) {
    rows.push_back(
        {fmt::format("invalid elements: {}", flaws.total_invalid), colour_of(MeshRaster::invalid)});
  }
  if (!flaws.worst.empty()) rows.insert(rows.end(), {{""}, {"Smallest scaled Jacobians"}});
  for (char letter = 'A'; const PoorElement& element : flaws.worst) {
    rows.push_back({fmt::format("{}  {:.3g} in element {}", letter++, element.scaled_jacobian,
                                element.id + 1)});
  }
  return rows;
}

void draw_key(Page& page, const std::vector<KeyRow>& rows, double left) {
  for (double y = top + row_height / 2.0; const auto& [text, colour] : rows) {
    const double indent = colour ? 36 : 0;
    if (colour) page.fill(left, y - 11, 24, 22, *colour);
    page.write(text, {left + indent, y}, {label_size, Align::left, key_width - indent});
    y += row_height;
  }
}

// In 2D it shows the neighbours too.
std::optional<Pane> close_up(const Mesh& mesh, const WorstElements& flaws,
                             const Communicator& ranks) {
  if (flaws.worst.empty()) return std::nullopt;
  const Bounds own = finite_bounds(flaws.worst.front().points);
  const double size = length(own.extent());
  if (!std::isnormal(size)) return std::nullopt;
  const std::string title = "A, enlarged";
  if (mesh.dimension == 3) return Pane{Camera::from_aside(own, key_width, key_width), title};
  const Point reach{size, size, 0};
  const Camera camera =
      Camera::from_above({own.centre() - reach, own.centre() + reach}, key_width, key_width);
  return Pane{camera, title, paint_mesh(mesh, flaws, camera, Facing::towards, ranks)};
}

// Two views go side by side, or one above the other if they are larger so.
std::vector<Pane> views_in_3d(const Bounds& box) {
  constexpr int title_room = 60;
  const Camera beside = Camera::from_aside(box, panels_width / 2, panels_height);
  const Camera above = Camera::from_aside(box, panels_width, panels_height * 6 / 10);
  const bool is_stacked = length(above.axes[0]) > 1.3 * length(beside.axes[0]);
  const Camera& camera = is_stacked ? above : beside;
  return {{camera, "From outside", {}, gap, top + title_room / 2},
          {camera,
           "With the near faces removed",
           {},
           gap + (is_stacked ? 0 : camera.width),
           top + title_room / 2 + (is_stacked ? camera.height + title_room : 0)}};
}

}  // namespace
}  // namespace mesh_picture

void write_mesh_picture(const std::filesystem::path& path, const Mesh& mesh,
                        const WorstElements& flaws, const std::string& title,
                        const Communicator& ranks) {
  using namespace mesh_picture;
  geometry::Bounds bounds = finite_bounds(mesh.points);
  bounds.include_all_ranks(ranks);
  if (!(bounds.min[0] <= bounds.max[0])) bounds = {{}, {}};
  const bool is_flat = mesh.dimension == 2;
  bounds = with_room(bounds, is_flat ? 0.03 : 0.001);

  Slice window(bounds, 2, {});
  window.fit(panels_width, panels_height);
  std::vector<Pane> panels =
      is_flat ? std::vector<Pane>{{Camera::from_above(bounds, window.width, window.height),
                                   "",
                                   {},
                                   0,
                                   top}}
              : views_in_3d(bounds);
  for (Facing facing = Facing::towards; Pane & panel : panels)
    panel.raster =
        paint_mesh(mesh, flaws, panel.camera, std::exchange(facing, Facing::away), ranks);
  std::optional<Pane> enlarged = close_up(mesh, flaws, ranks);
  const bool is_periodic =
      ranks.any(std::ranges::any_of(mesh.elements, [](const MeshElement& each) {
        return std::ranges::count(each.periodic, true) > 0;
      }));

  ranks.together([&] {
    if (!ranks.is_root()) return;
    const auto ticks = [](const Interval& ends, int most, bool in_a_row) {
      return Scale{.ends = {ends[0], ends[1]}}.ticks(std::min(most, 10), in_a_row);
    };
    const std::vector<Tick> rows = ticks(window.up, window.height / 50, false);
    if (is_flat) panels.front().left = static_cast<int>(width_of(rows)) + 80;
    const std::vector<KeyRow> key = key_of(mesh, flaws, is_periodic);
    const int key_left = std::max(panels.back().frame().right(), 400) + gap;
    int key_bottom = top + row_height * static_cast<int>(key.size());
    if (enlarged) {
      enlarged->left = key_left;
      enlarged->top = key_bottom + 2 * row_height;
      key_bottom = enlarged->frame().bottom();
    }
    const int panels_bottom = panels.back().frame().bottom();
    Page page(key_left + key_width + gap, std::max(panels_bottom + 100, key_bottom + gap));
    page.write_heading(title, fmt::format("{} elements", mesh.total_elements), {gap, 44},
                       key_left + key_width - gap, title_size);
    draw_key(page, key, key_left);

    const auto draw = [&](const Pane& panel, bool is_framed) {
      if (is_framed) panel.frame().outline(page);
      draw_raster(page, panel);
      page.write(panel.title, {1.0 * panel.left, panel.top - 20.0}, {label_size});
    };
    for (const Pane& panel : panels) draw(panel, is_flat);
    for (const Pane& panel : panels)
      annotate(page, panel, mesh, &panel == &panels.back() ? flaws : WorstElements{});
    if (is_flat) {
      draw_scales(page, panels.front().frame(), ticks(window.across, window.width / 90, true),
                  rows);
    } else {
      draw_directions(page, panels.front().camera, {gap + 70.0, panels_bottom + 80.0});
    }
    if (enlarged) {
      draw(*enlarged, true);
      draw_edges(page, *enlarged, mesh, flaws.worst.front());
    }
    page.save_png(path);
  });
}

}  // namespace weft
