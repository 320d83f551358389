#include "elements/operators/variants.hpp"

#include <algorithm>

#include "runtime/kernel.hpp"

namespace weft {
namespace {

// What bulk copies move.
enum class Bulk : std::uint8_t { nothing, geometry, fields_too };

template <class Real>
class VariantList {
 public:
  VariantList(const OperatorSpec& spec, const Space& space)
      : spec_(spec),
        space_(space),
        features_(space.device().features()),
        side_(spec.fine_points > 0 ? spec.fine_points : space.mesh().order + 1),
        plane_(space.dimension() == 3 ? side_ * side_ : side_),
        element_(fmt::format("GpuElement<{}, {}, {}>", type_name<Real>, space.dimension(),
                             space.mesh().order + 1)) {}

  [[nodiscard]] std::vector<Variant> for_cpu() const {
    std::vector list{reference()};
    // Longer lines are always faster by halves, so the plain product does not repay compiling.
    if (space_.mesh().order <= 2 || is_pinned("simd"))
      list.push_back(by_lines("simd", true, false));
    if (spec_.type.empty()) list.push_back(by_lines("ahead", true, true, true));
    list.push_back(by_lines("even_odd", true, true));
    if (spec_.geometry && spec_.file.empty() && is_made_of_prisms(space_))
      list.push_back(by_lines("prisms", true, true, false, true));
    return list;
  }

  [[nodiscard]] std::vector<Variant> for_gpu() const {
    std::vector list{reference(), by_lines("even_odd", false, true)};
    if (!spec_.type_in_groups.empty()) list.insert(list.end(), {in_groups(256), in_groups(128)});
    if (!spec_.type.empty()) return list;

    for (const int chunk : {128, 512, 256}) {
      list.push_back(
          by_nodes(fmt::format("nodes_{}", chunk), fmt::format("OnThreads<{}>", chunk), chunk));
    }
    if (spec_.fine_points == 0 || space_.dimension() == 3) add_marching(list);
    if (features_.tensor_cores && std::is_same_v<Real, double>) add_tensor_cores(list);
    if (features_.matrix_cores) add_matrix_cores(list);
    const auto usual = std::ranges::find(list, default_on_gpu(), &Variant::name);
    std::rotate(usual, usual + 1, list.end());
    return list;
  }

 private:
  // One that fits every device's local memory and registers, since a small case takes it untried.
  [[nodiscard]] std::string default_on_gpu() const {
    const bool is_convection = spec_.fine_points > 0;
    if (space_.dimension() == 3 && space_.mesh().order > (is_convection ? 7 : 11))
      return "even_odd";
    return is_convection ? "nodes_256" : "march_128";
  }

  [[nodiscard]] Variant reference() const {
    Variant variant = by_lines("reference", false, false);
    variant.stored = Stored::all;
    return variant;
  }

  [[nodiscard]] bool is_pinned(const std::string& variant) const {
    const Tuner& tuner = space_.engine().tuner;
    return tuner.pin_of(spec_.family) == variant ||
           tuner.pin_of(choice_name<Real>(spec_, space_)) == variant;
  }

  [[nodiscard]] Variant by_lines(const std::string& name, bool in_packs, bool by_halves,
                                 bool ahead = false, bool prisms = false) const {
    KernelSource source{spec_.file, spec_.type};
    const std::string parameters = fmt::format("<{}, {}>", spec_.form, ahead);
    if (!spec_.form.empty())
      source = {"elements/operators/by_lines.kernel.hpp", "ByLines" + parameters};
    if (spec_.fine_points > 0)
      source = {"elements/operators/convection.kernel.hpp", "ConvectionByLines" + parameters};
    const int pack_lanes = space_.pack_lanes<Real>();
    source.type =
        fmt::format("OverElements<{}, Slice<{}, {}, {}, {}, {}, {}, {}, {}>>", source.type,
                    type_name<Real>, space_.dimension(), space_.mesh().order + 1, space_.lanes(),
                    pack_lanes, in_packs ? pack_lanes : 1, by_halves, prisms);
    return {name, source, prisms ? Stored::by_plane : Stored::if_curved};
  }

  // Low orders are packed, several elements to the room of one of order 7.
  [[nodiscard]] Variant by_nodes(const std::string& name, const std::string& way, int group_size,
                                 Bulk bulk = Bulk::nothing, bool batched = false) const {
    const int count = std::max(1, 512 / (plane_ * side_));
    const std::string rest =
        fmt::format("{}, {}, {}, {}", element_, way, count, bulk != Bulk::nothing);
    const KernelSource source =
        spec_.fine_points > 0
            ? KernelSource{"elements/operators/convection_by_nodes.kernel.hpp",
                           fmt::format("ConvectionByNodes<{}, {}>", spec_.form, rest)}
            : KernelSource{
                  "elements/operators/by_nodes.kernel.hpp",
                  fmt::format("ByNodes<{}, {}, {}>", batched ? spec_.batched_form : spec_.form,
                              rest, bulk == Bulk::fields_too)};
    return {.name = name, .source = source, .elements_per_group = count, .group_size = group_size};
  }

  [[nodiscard]] Variant in_groups(int size) const {
    const auto& matrix = spec_.second.interpolation;
    const int side = matrix ? std::max(matrix->rows, matrix->columns) : side_;
    const int lines = space_.dimension() == 3 ? side * side : side;
    const int count = std::max(1, size / lines);
    return {
        .name = fmt::format("lines_{}", size),
        .source = {"elements/operators/in_groups.kernel.hpp",
                   fmt::format("LinesInGroups<{}, {}, {}>", spec_.type_in_groups, element_, count)},
        .elements_per_group = count,
        .group_size = count * lines};
  }

  // Named by the size of group that they fill with whole elements.
  void add_marching(std::vector<Variant>& list) const {
    const auto marching = [&](const std::string& name, const std::string& form, int size) {
      const int count = std::max(1, size / plane_);
      const std::string type =
          fmt::format("{}ByPlanes<{}, {}, {}>", spec_.fine_points > 0 ? "Convection" : "", form,
                      element_, count);
      return Variant{.name = name,
                     .source = {"elements/operators/by_planes.kernel.hpp", type},
                     .elements_per_group = count,
                     .group_size = count * plane_};
    };
    for (const int size : {128, 64, 256, 512}) {
      const Variant variant = marching(fmt::format("march_{}", size), spec_.form, size);
      if (std::ranges::count(list, variant.source, &Variant::source) == 0) list.push_back(variant);
    }
    if (!spec_.batched_form.empty())
      list.push_back(marching("march_batched", spec_.batched_form, 128));
  }

  void add_tensor_cores(std::vector<Variant>& list) const {
    for (const int warps : {2, 4, 8}) {
      const std::string way = fmt::format("OnMatrixUnits<TensorCore, {}>", warps);
      list.push_back(by_nodes(fmt::format("tensor_{}", warps), way, 32 * warps));
      if (!features_.bulk_copies || warps == 2) continue;
      list.push_back(
          by_nodes(fmt::format("tensor_bulk_{}", warps), way, 32 * warps, Bulk::geometry));
      if (spec_.batched_form.empty()) continue;
      list.push_back(by_nodes(fmt::format("tensor_bulk_batched_{}", warps), way, 32 * warps,
                              Bulk::geometry, true));
    }
    // Up to order 2, an element has one inner node at most.
    if (!features_.bulk_copies || spec_.fine_points > 0 || space_.mesh().order <= 2) return;
    const std::string way = "OnMatrixUnits<TensorCore, 8>";
    list.push_back(by_nodes("tensor_fields_8", way, 256, Bulk::fields_too));
    if (!spec_.batched_form.empty())
      list.push_back(by_nodes("tensor_fields_batched_8", way, 256, Bulk::fields_too, true));
  }

  void add_matrix_cores(std::vector<Variant>& list) const {
    for (const int waves : {1, 2, 4}) {
      list.push_back(by_nodes(
          fmt::format("matrix_{}", waves),
          fmt::format("OnMatrixUnits<MatrixCore<{}>, {}>", type_name<Real>, waves), 64 * waves));
    }
    if (std::is_same_v<Real, double>)
      list.push_back(by_nodes("matrix_small_4", "OnMatrixUnits<SmallMatrixCore, 4>", 256));
  }

  const OperatorSpec& spec_;
  const Space& space_;
  Features features_;
  int side_;   // Points along an axis, where the operator does most of its work.
  int plane_;  // And in a plane; a line in 2D.
  std::string element_;
};

}  // namespace

// A CPU takes a vector's components one at a time, so its winner for a scalar serves.
template <class Real>
std::string choice_name(const OperatorSpec& spec, const Space& space) {
  const bool is_batched = !spec.batched_form.empty() && space.device().features().is_gpu();
  return fmt::format("{}{}_{}_order{}", spec.family, is_batched ? "_vector" : "",
                     std::is_same_v<Real, float> ? "single" : "double", space.mesh().order);
}

template <class Real>
std::vector<Variant> variants_of(const OperatorSpec& spec, const Space& space, bool has_trilinear) {
  const VariantList<Real> all(spec, space);
  std::vector<Variant> list = space.device().features().is_gpu() ? all.for_gpu() : all.for_cpu();
  for (Variant& variant : list) variant.source.other_file = spec.file;
  // Whether to recompute a straight-sided element's geometry matters most in the solvers' loops.
  if (has_trilinear && spec.geometry == Geometry::conductance) {
    Variant stored = list[list.size() - (list.back().stored == Stored::by_plane ? 2 : 1)];
    stored.name += "_stored";
    stored.stored = Stored::unless_affine;
    list.insert(list.end() - 1, stored);
  }
  return list;
}

template std::string choice_name<float>(const OperatorSpec&, const Space&);
template std::string choice_name<double>(const OperatorSpec&, const Space&);
template std::vector<Variant> variants_of<float>(const OperatorSpec&, const Space&, bool);
template std::vector<Variant> variants_of<double>(const OperatorSpec&, const Space&, bool);

}  // namespace weft
