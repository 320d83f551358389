#include "grids/sweeps/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expression/program.hpp"
#include "expression/rewrite.hpp"
#include "grids/stencils/differences.hpp"

namespace weft::grids {
namespace {

using expression::nodes_of;
using expression::Stencil;

// What the writer knows of a stencil.
struct StencilKind {
  const char* function;
  int cost_per_radius;  // In operations, apart from its arguments.
  std::vector<kernel::ClosureKind> closures;
};

StencilKind kind_of(const Scalar& derivative) {
  using namespace kernel;
  if (is_face_flux(derivative)) return {"face_fluxes", 0, {}};
  if (is_between_faces(derivative)) return {"between_faces", 1, {of_integral}};
  switch (derivative.label().stencil) {
      // clang-format off
    case Stencil::central:
    case Stencil::of_flux: return {"central", 3, {of_first}};
    case Stencil::second: return {"second", 3, {of_second}};
    case Stencil::upwind: return {"upwind", 6, {of_upwind, of_damping}};
    case Stencil::diffusion: return {"diffusion", 9, {of_diffusion}};
    case Stencil::drift: return {"drift", 9, {of_diffusion}};
    case Stencil::cell_mean: return {"cell_mean", 2, {}};
    case Stencil::own_mean: return {"own_mean", 4, {}};
    case Stencil::at_face: return {"face_slope", 0, {of_face}};
    case Stencil::from_axis: return {"from_axis", 0, {of_axis}};
    case Stencil::ripple: return {"ripple", 3, {of_ripple}};
    case Stencil::ripple_adjoint: return {"ripple_adjoint", 3, {of_ripple_adjoint}};
    case Stencil::through_cells: return {"through_cells", 16, {of_integral}};
    case Stencil::slope_in_medium: return {"slope_in_medium", 20, {}};
    case Stencil::conductance: return {"conductance", 3, {}};
    case Stencil::conducting_slope: return {"conducting_slope", 7, {}};
    case Stencil::contrast: return {"contrast", 4, {of_first}};
    case Stencil::limited: break;
      // clang-format on
  }
  return {"limited", 0, {}};
}

int cost_of(const Scalar& derivative, const Grid& grid) {
  const Stencil stencil = derivative.label().stencil;
  if (is_between_faces(derivative)) return 2;
  if (stencil == Stencil::limited) {
    const int steps = 2 * grid.limited_radius() - 2;
    const int limiter = grid.accuracy == 2 ? 6 : 64;
    if (!is_face_flux(derivative)) return 2 * limiter + steps + 4;
    // In each direction a law has its own limiter, and a share in that of the wave.
    const int n = laws_in(derivative);
    const int projection = n == 1 ? 0 : (limiter + 8 * n * n + 12 * n) / n + 4 * steps + 5;
    return 2 * (limiter + steps + projection) + (grid.accuracy == 2 ? 16 : 50);
  }
  const int ends = stencil == Stencil::central ? -1 : (stencil == Stencil::upwind ? 2 : 1);
  return kind_of(derivative).cost_per_radius * grid.radius(derivative.axis()) + ends;
}

// As a polynomial in the unknown, with 2 for anything that is not linear.
int degree_in(const Scalar& formula, const Scalar& unknown) {
  using enum expression::Operation;
  return fold<int>(formula, [&](const Scalar& node, const std::vector<int>& degrees) {
    if (degrees.empty()) return node == unknown ? 1 : 0;
    const int highest = std::ranges::max(degrees);
    if (node.is(multiply)) return std::min(2, degrees[0] + degrees[1]);
    const bool keeps_degree = node.is(negate, add, subtract) ||
                              (node.is(divide) && degrees[1] == 0) ||
                              (node.is(select) && degrees[0] == 0);
    return keeps_degree || highest == 0 ? highest : 2;
  });
}

Scalar away_from_faces(const Scalar& formula) {
  return expression::rewrite(formula, [](const Scalar& node, std::vector<Scalar> arguments) {
    if (is_face_marker(node)) return Scalar();
    if (is_between_faces(node)) arguments.back() = 0;
    if (has_stencil(node, Stencil::diffusion) && arguments[1] == 1 && arguments[2] == 1) {
      expression::Label label = node.label();
      label.stencil = Stencil::second;
      return Scalar(label, {arguments[0]});
    }
    return expression::with_arguments(node, std::move(arguments));
  });
}

// Second differences of one argument along several axes become one node, whose `value` has a bit
// for each.
unsigned axes_of(const Scalar& derivative) {
  const double others = is_face_flux(derivative) ? 0 : derivative.label().value;
  return static_cast<unsigned>(others) | 1U << derivative.axis();
}

Scalar with_laplacians(const Scalar& formula) {
  return expression::rewrite(formula, [](const Scalar& node, std::vector<Scalar> parts) {
    const auto is_second = [](const Scalar& part) { return has_stencil(part, Stencil::second); };
    if (node.operation() != expression::Operation::add || !std::ranges::all_of(parts, is_second) ||
        parts[0].argument() != parts[1].argument() ||
        (axes_of(parts[0]) & axes_of(parts[1])) != 0) {
      return parts.empty() ? node : Scalar(node.label(), std::move(parts));
    }
    expression::Label label = parts[0].label();
    label.value = axes_of(parts[0]) | axes_of(parts[1]);
    return Scalar(label, parts[0].arguments());
  });
}

class Writer {
 public:
  Writer(const Grid& grid, const kernel::GridArguments& given) : grid_(grid), given_(given) {}

  int number_of(int array) {
    const auto known = std::ranges::find(source_.arrays, array);
    if (known != source_.arrays.end()) return static_cast<int>(known - source_.arrays.begin());
    if (std::ssize(source_.arrays) == kernel::GridArguments::most_arrays) {
      throw InputError(
          {.key = "equations"},
          fmt::format("one sweep would need more than {} arrays", source_.arrays.size()),
          "use fewer components, or a time.scheme with fewer stages");
    }
    source_.arrays.push_back(array);
    return static_cast<int>(source_.arrays.size()) - 1;
  }

  void add_evaluation(std::span<const Scalar> values, bool has_plain_sites) {
    std::vector<Scalar> inside;
    for (const Scalar& value : values) inside.push_back(away_from_faces(value));
    const bool has_two_forms = has_plain_sites && !std::ranges::equal(inside, values);
    std::string body = assignments_of(values, has_two_forms ? 6 : 4);
    if (has_two_forms) {
      body = fmt::format("    if constexpr (Site::is_near_edges) {{\n{}    }} else {{\n{}    }}\n",
                         body, assignments_of(inside, 6));
    }
    members_ += fmt::format(
        "  static constexpr int outputs = {};\n  static constexpr int closures = {};\n\n"
        "  template <class Site>\n"
        "  static WEFT_FUNCTION void evaluate([[maybe_unused]] const Site& site, typename Site::T* "
        "out) {{\n{}  }}\n",
        values.size(), closures_, body);
    count(inside);
  }

  void add_conditions(const Assignments& assignments) {
    std::string body;
    for (int face = 0; face < faces; ++face) {
      for (const Assignment& assignment : assignments) {
        const auto& [is_value, is_gradient, amount, is_flux] = assignment.conditions[face];
        if (is_value == 0 && is_gradient == 0) continue;
        source_.conditioned |= 1 << face;
        body +=
            fmt::format("    if constexpr (Face == {}) impose<Face, {}>(site, {}, {});\n", face,
                        degree_in(amount, stored(assignment.array)), number_of(assignment.array),
                        function("Condition", {is_value, is_gradient, amount}));
      }
    }
    members_ += fmt::format(
        "\n  static constexpr int conditioned = {};\n  template <int Face>\n"
        "  static WEFT_FUNCTION void conditions([[maybe_unused]] const auto& site) {{\n{}  }}\n",
        source_.conditioned, body);
  }

  // Where values overwrite both ends of every row, it does not matter what a sweep first makes of
  // them.
  void skip_row_ends(const Assignments& assignments) {
    const auto is_overwritten = [](const Assignment& assignment) {
      return std::ranges::all_of(
          std::span(assignment.conditions).first(2), [](const Condition& condition) {
            return condition.is_value == 1 && !condition.amount.depends_on().fields;
          });
    };
    if (source_.edge[0] == 1 && std::ranges::all_of(assignments, is_overwritten))
      source_.edge[0] = 0;
  }

  void add_shape(bool is_specialised) {
    const kernel::GridShape& s = given_.shape;
    const auto list = [](const auto& values) {
      return fmt::format("{{{:#}}}", fmt::join(values, ", "));
    };
    const std::string constants =
        fmt::format("{{{}, {}, {}, {},\n            {}, {}, {}}}", list(s.min), list(s.spacing),
                    list(s.leading), list(s.inverse_spacing), list(s.points), list(source_.edge),
                    list(s.stride));
    members_ += fmt::format(
        "\n  static WEFT_FUNCTION GridShape shape([[maybe_unused]] const GridShape& given) {{\n    "
        "return {};\n  }}\n",
        is_specialised ? constants : "given");
  }

  Source finish() {
    members_ = fmt::format(
        "  static constexpr int parameters = {};\n  static constexpr int arrays = {};\n{}",
        parameters_, source_.arrays.size(), members_);
    int bounded = 0;
    for (int axis = 0; axis < 3; ++axis) bounded |= source_.edge[axis] > 0 ? 1 << axis : 0;
    bool has_alike_axes = true;
    for (int axis = 1; axis < grid_.dimension; ++axis) {
      has_alike_axes &= grid_.axes[axis].spacing == grid_.axes[0].spacing &&
                        grid_.radius(axis) == grid_.radius(0);
    }
    source_.text =
        fmt::format("{}struct Program : GridTraits<{}, {}, {}, {}, {}, {}, {}> {{\n{}}};\n",
                    functions_, grid_.dimension, grid_.accuracy, bounded, has_alike_axes,
                    grid_.radius(0), grid_.radius(1), grid_.radius(2), members_);
    return source_;
  }

 private:
  std::string assignments_of(std::span<const Scalar> values, int indent) {
    std::vector<Scalar> merged;
    for (const Scalar& value : values) merged.push_back(with_laplacians(value));
    auto [lines, results] = statements(merged, indent);
    for (std::size_t k = 0; k < values.size(); ++k) {
      lines +=
          fmt::format("{:{}}out[{}] = spread<typename Site::T>({});\n", "", indent, k, results[k]);
    }
    return lines;
  }

  std::pair<std::string, std::vector<std::string>> statements(std::span<const Scalar> values,
                                                              int indent) {
    // The laws of a system get their face fluxes from one call.
    std::vector<std::string> calls;
    auto made = expression::emit_statements(values, [&](const Scalar& input) {
      std::string code = code_for(input);
      if (!is_face_flux(input)) return code;
      const auto number = std::ranges::find(calls, code) - calls.begin();
      if (number == std::ssize(calls)) calls.push_back(code);
      return fmt::format("faces{}[{}]", number, own_law(input));
    });
    if (made.parameters > kernel::GridArguments::most_parameters) {
      throw InputError({.key = "monitors"}, "too many reductions are nested in one",
                       "split it into several monitors");
    }
    parameters_ = std::max(parameters_, made.parameters);
    std::string lines;
    for (int number = 0; const std::string& call : calls)
      lines += fmt::format("{:{}}const auto faces{} = {};\n", "", indent, number++, call);
    for (const std::string& line : made.lines) lines += std::string(indent, ' ') + line + "\n";
    return {lines, std::move(made.results)};
  }

  std::string code_for(const Scalar& input) {
    if (const auto array = array_of(input)) return fmt::format("site.read({})", number_of(*array));
    if (is_face_marker(input)) {
      widen_edge(input.component() / 2, 1);
      return fmt::format("site.on_face({})", input.component());
    }
    if (!input.is_derivative()) throw std::logic_error("no array holds " + input.field());

    const StencilKind kind = kind_of(input);
    std::vector<int> axes;
    for (int axis = 0; axis < 3; ++axis) {
      if ((axes_of(input) >> axis & 1U) == 0) continue;
      axes.push_back(axis);
      const int reach = reach_of(input, grid_, axis);
      source_.reach[axis] = std::max(source_.reach[axis], reach);
      widen_edge(axis, reach);
      for (const kernel::ClosureKind closure : kind.closures) {
        widen_edge(axis, given_.closures[closure][axis].rows);
        closures_ |= 1 << closure;
      }
    }

    const std::string laws = is_face_flux(input) ? fmt::format(", {}", laws_in(input)) : "";
    std::string call = fmt::format("{}<{}{}>(site", kind.function, fmt::join(axes, ", "), laws);
    for (const Scalar& argument : input.arguments()) {
      if (const auto array = array_of(argument)) {
        call += fmt::format(", StoredArray<{}>{{}}", number_of(*array));
      } else {
        call += ", " + (argument == 1 ? "Unit{}" : function("Term", {argument}));
      }
    }
    return call + ")";
  }

  void widen_edge(int axis, int points) {
    if (grid_.is_bounded(axis)) source_.edge[axis] = std::max(source_.edge[axis], points);
  }

  // An object that gives these values at a site. Equal ones are written once.
  std::string function(std::string_view kind, const std::vector<Scalar>& values) {
    const auto [lines, results] = statements(values, 4);
    const std::string result = values.size() == 1
                                   ? results.front()
                                   : fmt::format("FaceCondition{{{}}}", fmt::join(results, ", "));
    const auto [entry, is_new] =
        names_.try_emplace(lines + result, fmt::format("{}{}", kind, names_.size()));
    if (is_new) {
      functions_ += fmt::format(
          "struct {} {{\n  WEFT_FUNCTION auto operator()([[maybe_unused]] const auto& site) const "
          "{{\n{}    return {};\n  }}\n}};\n\n",
          entry->second, lines, result);
    }
    return entry->second + "{}";
  }

  // Arguments are computed at each neighbour, once for all the differences along an axis.
  void count(std::span<const Scalar> values) {
    const auto arithmetic = [](std::span<const Scalar> scalars) {
      return static_cast<int>(std::ranges::count_if(nodes_of(scalars), [](const Scalar& node) {
        return node.operation() >= expression::Operation::negate;
      }));
    };
    std::array<std::vector<Scalar>, 3> arguments;
    for (const Scalar& node : nodes_of(values)) {
      if (array_of(node)) source_.bytes += sizeof(double);
      if (!node.is_derivative()) continue;
      source_.operations += cost_of(node, grid_);
      const int repeated = is_face_flux(node) ? 2 * laws_in(node) : 1;
      std::copy_n(node.arguments().begin(), repeated, std::back_inserter(arguments[node.axis()]));
    }
    source_.bytes += static_cast<int>(values.size() * sizeof(double));
    source_.operations += arithmetic(values);
    for (int axis = 0; axis < 3; ++axis)
      source_.operations += 2 * source_.reach[axis] * arithmetic(arguments[axis]);
  }

  const Grid& grid_;
  const kernel::GridArguments& given_;
  Source source_;
  int parameters_ = 0;
  int closures_ = 0;
  std::map<std::string, std::string> names_;
  std::string functions_;
  std::string members_;
};

}  // namespace

Source sweep_source(const Assignments& assignments, const Grid& grid,
                    const kernel::GridArguments& given, bool is_specialised) {
  Writer writer(grid, given);
  std::vector<Scalar> values;
  for (const Assignment& assignment : assignments) {
    writer.number_of(assignment.array);
    values.push_back(assignment.value);
  }
  writer.add_evaluation(values, true);
  writer.add_conditions(assignments);
  writer.skip_row_ends(assignments);
  writer.add_shape(is_specialised);
  return writer.finish();
}

Source measure_source(std::span<const Scalar> values, const Grid& grid,
                      const kernel::GridArguments& given) {
  Writer writer(grid, given);
  writer.add_evaluation(values, false);
  return writer.finish();
}

}  // namespace weft::grids
