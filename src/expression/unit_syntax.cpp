#include "expression/unit_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"

namespace weft::expression {
namespace {

class UnitParser {
 public:
  UnitParser(std::span<const Token> tokens, std::size_t& at, const Place& place)
      : tokens_(tokens), at_(at), start_(at), place_(place) {}

  std::optional<WrittenUnit> whole() {
    Unit unit;
    if (token(at_).text == "1" && is(at_ + 1, "/") && starts_factor(at_ + 2)) {
      at_ += 2;
      unit = factors(unit.times(factor(), -1), true);
      doubtful_.clear();  // The 1 shows that these are units.
    } else if (is_symbol(at_)) {
      unit = factors(factor(), false);
    } else {
      return std::nullopt;
    }
    return WrittenUnit{unit, text_from(start_), doubtful_};
  }

 private:
  // Those after the first. A * with a space beside it ends the unit.
  Unit factors(Unit unit, bool has_divisor) {
    while (true) {
      const bool divides = is(at_, "/");
      const bool has_operator = divides || (is(at_, "*") && touches(at_) && touches(at_ + 1));
      if (!(has_operator ? starts_factor(at_ + 1) : is_symbol(at_))) return unit;
      if (has_operator) ++at_;
      if (has_operator && is_symbol(at_)) doubtful_.push_back(token(at_).text);
      unit = unit.times(factor(), divides ? -1 : 1);
      if (has_divisor && !divides) {
        refuse("it is unclear what divides",
               "put the whole divisor in brackets, as in W/(m K); to multiply by a name of your "
               "own, write * with spaces round it");
      }
      has_divisor |= divides;
    }
  }

  Unit factor() {
    const Unit unit = is(at_, "(") ? group() : *unit_named(token(at_++).text);
    if (!is(at_, "^")) return unit;
    ++at_;
    return Unit{}.times(unit, exponent());
  }

  Unit group() {
    if (++groups_ > limits::nested_brackets) refuse("there are too many brackets", "simplify it");
    const std::string_view first = token(++at_).text;
    const std::size_t earlier = doubtful_.size();
    Unit unit = factor();
    const bool is_spaced = is_symbol(at_);
    unit = factors(unit, false);
    if (!accept(")")) refuse("the bracket holds more than a unit", "write it as in W/(m K)");
    doubtful_.push_back(first);
    if (is_spaced) doubtful_.resize(earlier);  // Only units stand side by side.
    return unit;
  }

  double exponent() {
    if (!accept("(")) return signed_number();
    double value = signed_number();
    if (accept("/")) value /= signed_number();
    if (!accept(")") || !std::isfinite(value)) refuse_exponent();
    return value;
  }

  double signed_number() {
    const double sign = accept("-") ? -1 : 1;
    if (token(at_).kind != Token::Kind::number) refuse_exponent();
    return sign * token(at_++).number;
  }

  // A symbol, or a bracket that holds only symbols, their powers and their products.
  [[nodiscard]] bool starts_factor(std::size_t i) const {
    if (!is(i, "(")) return is_symbol(i);
    if (!is_symbol(++i)) return false;
    for (; !is(i, ")"); ++i) {
      const bool in_power = is(i - 1, "^") || (is(i - 1, "-") && is(i - 2, "^"));
      const bool joins = (is(i, "/") || (is(i, "*") && touches(i) && touches(i + 1)));
      if (!is_symbol(i) && !is(i, "^") && !joins && !in_power) return false;
    }
    return true;
  }

  // Not the min of min(a, b), nor the S of S.xy.
  [[nodiscard]] bool is_symbol(std::size_t i) const {
    return token(i).kind == Token::Kind::name && unit_named(token(i).text) && !is(i + 1, "(") &&
           !is(i + 1, ".");
  }

  [[nodiscard]] const Token& token(std::size_t i) const {
    return tokens_[std::min(i, tokens_.size() - 1)];
  }

  [[nodiscard]] bool is(std::size_t i, std::string_view symbol) const {
    return token(i).kind == Token::Kind::symbol && token(i).meaning == symbol;
  }

  // Whether there is no space before a token.
  [[nodiscard]] bool touches(std::size_t i) const {
    return token(i - 1).text.end() == token(i).text.begin();
  }

  bool accept(std::string_view symbol) {
    const bool found = is(at_, symbol);
    if (found) ++at_;
    return found;
  }

  [[nodiscard]] std::string_view text_from(std::size_t first) const {
    return {token(first).text.begin(), token(at_ - 1).text.end()};
  }

  [[noreturn]] void refuse_exponent() const {
    refuse("the power must be a number",
           "write m^2, s^-1 or m^(1/2); for a power of the whole quantity, write (2 m)^n");
  }

  [[noreturn]] void refuse(std::string_view problem, const std::string& fix) const {
    throw InputError(place_,
                     fmt::format("{}, in the unit of \"{}\"", problem, text_from(start_ - 1)), fix);
  }

  std::span<const Token> tokens_;
  std::size_t& at_;
  std::size_t start_;
  const Place& place_;
  std::vector<std::string_view> doubtful_;
  int groups_ = 0;
};

}  // namespace

std::optional<WrittenUnit> parse_unit(std::span<const Token> tokens, std::size_t& at,
                                      const Place& place) {
  return UnitParser(tokens, at, place).whole();
}

}  // namespace weft::expression
