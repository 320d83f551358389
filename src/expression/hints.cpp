#include "expression/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace weft::expression {
namespace {

struct Equivalent {
  std::string_view names;  // Each between spaces.
  std::string_view spelling;
};

constexpr auto equivalents = std::to_array<Equivalent>({
    {" ln ", "log(x)"},
    {" log10 ", "log(x) / log(10)"},
    {" log2 ", "log(x) / log(2)"},
    {" log1p ", "log(1 + x)"},
    {" exp2 ", "2^x"},
    {" exp10 ", "10^x"},
    {" expm1 ", "2 * exp(x / 2) * sinh(x / 2)"},
    {" pow power ", "a^b"},
    {" square ", "x^2"},
    {" cbrt ", "sign(x) * abs(x)^(1 / 3)"},
    {" rsqrt ", "1 / sqrt(x)"},
    {" hypot ", "sqrt(a^2 + b^2)"},
    {" fabs ", "abs(x)"},
    {" sgn signum ", "sign(x)"},
    {" sine ", "sin(x)"},
    {" cosine ", "cos(x)"},
    {" cot ", "1 / tan(x)"},
    {" sec ", "1 / cos(x)"},
    {" csc cosec ", "1 / sin(x)"},
    {" coth ", "1 / tanh(x)"},
    {" sech ", "1 / cosh(x)"},
    {" csch cosech ", "1 / sinh(x)"},
    {" sinc ", "if(x == 0, 1, sin(x) / x), with pi * x for x if you mean NumPy's or MATLAB's"},
    {" arcsin ", "asin(x)"},
    {" arccos ", "acos(x)"},
    {" arctan ", "atan(x)"},
    {" arctan2 ", "atan2(y, x)"},
    {" asinh arcsinh arsinh ", "sign(x) * log(abs(x) + sqrt(x^2 + 1))"},
    {" acosh arccosh arcosh ", "log(x + sqrt(x^2 - 1))"},
    {" atanh arctanh artanh ", "log((1 + x) / (1 - x)) / 2"},
    {" erfcx ", "exp(x^2) * erfc(x)"},
    {" ceil ceiling ", "-floor(-x)"},
    {" round nint ", "sign(x) * floor(abs(x) + 0.5)"},
    {" trunc int ", "sign(x) * floor(abs(x))"},
    {" modulo ", "mod(a, b)"},
    {" fmod rem ", "sign(a) * mod(abs(a), abs(b))"},
    {" heaviside step ", "(x > 0), or (1 + sign(x)) / 2 to have 1/2 at zero"},
    {" clip clamp ", "min(max(x, low), high)"},
    {" where ifelse ", "if(condition, a, b)"},
    {" jn jv ", "besselj(n, x)"},
    {" yn yv ", "bessely(n, x)"},
    {" iv i0 i1 ", "besseli(n, x), with the order as n"},
    {" kn kv k0 k1 ", "besselk(n, x), with the order as n"},
    {" lap laplace nabla2 ", "laplacian(f)"},
    {" bilaplacian biharmonic nabla4 ", "laplacian(laplacian(f))"},
    {" gradient ", "grad(f)"},
    {" divergence ", "div(u)"},
    {" hessian ", "grad(grad(f))"},
    {" rot ", "curl(u)"},
    {" curl2 curlcurl ", "curl(curl(u)) for the curl of a curl; in 2D, curl(u) is a scalar"},
    {" ddot ", "trace(dot(A, transpose(B)))"},
});

bool is_small_letter(char c) { return c >= 'a' && c <= 'z'; }

std::string in_small_letters(std::string_view word) {
  std::string small(word);
  for (char& c : small) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return small;
}

// Whether two letters are swapped within a word, or one is wrong, missing or extra within a long
// one. Meaning lies in the ends of words, in digits, capitals and axes, so those must all match.
bool is_slip(std::string_view typed, std::string_view name) {
  const auto ahead = std::ranges::mismatch(typed, name).in1 - typed.begin();
  const std::string_view before = typed.substr(0, ahead);
  const std::string_view whole = typed;
  typed.remove_prefix(ahead);
  name.remove_prefix(ahead);
  std::size_t behind = 0;
  for (; !typed.empty() && !name.empty() && typed.back() == name.back(); ++behind) {
    typed.remove_suffix(1);
    name.remove_suffix(1);
  }
  const std::string_view after = whole.substr(whole.size() - behind);

  const auto is_plain = [](char c) { return is_small_letter(c) && c < 'x'; };
  if (!std::ranges::all_of(typed, is_plain) || !std::ranges::all_of(name, is_plain)) return false;
  const auto left =
      std::find_if_not(before.rbegin(), before.rend(), is_small_letter) - before.rbegin();
  const auto right = std::ranges::find_if_not(after, is_small_letter) - after.begin();
  if (left == 0 || right == 0) return false;
  if (typed.size() == 2) return name == std::string{typed[1], typed[0]};
  return typed.size() <= 1 && name.size() <= 1 && left + right >= 5;
}

// The axes of a word such as dx, dxy, d2dx2 or d3_dx2dy, one for each derivative. Empty if it is no
// such word, or its order is in doubt.
std::string axes_in(std::string_view word) {
  if (!word.starts_with('d') || word.starts_with("ddd")) return "";
  std::string axes;
  std::size_t order = 0;
  char previous = 0;
  for (const char c : word) {
    if (c == 't' || (c >= 'x' && c <= 'z')) {
      axes += c;
    } else if (c >= '1' && c <= '9' && previous == 'd' && order == 0) {
      order = c - '0';
    } else if (c >= '1' && c <= '9' && axes.ends_with(previous)) {
      axes.append(c - '1', previous);
    } else if (c != 'd' && c != '_') {
      return "";
    }
    previous = c;
  }
  if (axes.size() == 1 && order > 1) axes.resize(order, axes.front());
  return order == 0 || order == axes.size() ? axes : "";
}

std::string hint_for_derivative(const std::string& axes) {
  if (axes.find('t') != std::string::npos) {
    return "a derivative in time stands alone on the left of an equation, as in dt(f) = ...; for a "
           "second one, write dt(f) = v and dt(v) = ...";
  }
  std::string nested;
  for (const char axis : axes) nested += fmt::format("dd{}(", axis);
  return fmt::format("write {}f{}", nested, std::string(axes.size(), ')'));
}

}  // namespace

std::optional<std::string> slip_for(std::string_view typed, std::span<const std::string> known) {
  const auto was_meant = [&](const std::string& name) { return is_slip(typed, name); };
  if (std::ranges::count_if(known, was_meant) != 1) return std::nullopt;
  return *std::ranges::find_if(known, was_meant);
}

std::string hint_among(std::string_view typed, std::span<const std::string> known) {
  if (const auto meant = slip_for(typed, known)) return fmt::format("rename it to '{}'", *meant);
  return known.empty() ? "remove it" : fmt::format("use one of: {}", fmt::join(known, ", "));
}

std::string hint_for_function(std::string_view typed, std::span<const std::string> known) {
  if (typed == "Delta") return "write laplacian(f) for the Laplacian, or delta([...]) for a source";
  const std::string name = in_small_letters(typed);
  if (std::ranges::count(known, name) > 0) return fmt::format("rename it to '{}'", name);
  for (const auto& [names, spelling] : equivalents) {
    if (names.find(" " + name + " ") != std::string_view::npos)
      return fmt::format("write {}", spelling);
  }
  if (const std::string axes = axes_in(name); !axes.empty()) return hint_for_derivative(axes);
  return hint_among(name, known);
}

}  // namespace weft::expression
