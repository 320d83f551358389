#include "expression/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/limits.hpp"
#include "expression/tokens.hpp"

namespace weft::expression {
namespace {

using Kind = Syntax::Kind;
using Words = std::initializer_list<std::string_view>;

// Recursive descent, with one member for each level of precedence, loosest first.
class Parser {
 public:
  Parser(std::string_view text, const Place& place)
      : text_(text), place_(place), tokens_(tokenize(text, place)) {}

  Syntax whole() {
    if (tokens_.size() == 1) throw InputError(place_, "the expression is empty", "give a value");
    Syntax syntax = disjunction();
    if (is_next({","})) refuse_next("write decimals with a point, and a vector in brackets");
    if (next().kind != Token::Kind::end) refuse_next("remove it, or add what it belongs to");
    return syntax;
  }

 private:
  Syntax disjunction() { return left_to_right({"or"}, &Parser::conjunction); }
  Syntax conjunction() { return left_to_right({"and"}, &Parser::negation); }

  Syntax negation() {
    const std::size_t start = at_;
    if (!accept({"not"})) return comparison();
    return node(Kind::operation, "not", start, nested(&Parser::negation));
  }

  // a < b < c means a < b and b < c.
  Syntax comparison() {
    const std::size_t start = at_;
    Syntax left = sum();
    std::optional<Syntax> chain;
    const Words comparisons{"<", "<=", ">", ">=", "==", "!="};
    while (const auto symbol = accept(comparisons)) {
      Syntax right = sum();
      const bool goes_on = is_next(comparisons);
      if (goes_on) repeated_ += right.size;
      if (repeated_ > limits::operations) refuse_expansion(place_);
      Syntax shared = goes_on ? right : Syntax{};
      Syntax link = node(Kind::operation, *symbol, start, std::move(left), std::move(right));
      chain = chain ? node(Kind::operation, "and", start, std::move(*chain), std::move(link))
                    : std::move(link);
      left = std::move(shared);
    }
    return chain ? std::move(*chain) : std::move(left);
  }

  Syntax sum() { return left_to_right({"+", "-"}, &Parser::product); }
  Syntax product() { return left_to_right({"*", "/"}, &Parser::signed_power); }

  Syntax signed_power() {
    const std::size_t start = at_;
    if (const auto sign = accept({"+", "-"})) {
      Syntax operand = nested(&Parser::signed_power);
      // -5 degC is five degrees below zero, and not the negative of 278.15 K.
      if (operand.unit && *sign == "-" && tokens_[start + 1].kind == Token::Kind::number) {
        operand.number = operand.unit->unit.to_si(-tokens_[start + 1].number);
        operand.text = text_from(start);
        return operand;
      }
      return node(Kind::operation, *sign, start, std::move(operand));
    }
    Syntax base = component();
    if (!accept({"^"})) return base;
    return node(Kind::operation, "^", start, std::move(base), nested(&Parser::signed_power));
  }

  Syntax component() {
    const std::size_t start = at_;
    Syntax syntax = primary();
    while (accept({"."})) {
      if (next().kind != Token::Kind::name) refuse_next("name a component, as in u.x or S.xy");
      const std::string_view letters = tokens_[at_++].text;
      syntax = node(Kind::component, letters, start, std::move(syntax));
    }
    if (is_next({"["})) refuse_next("name a component, as in u.x or S.xy");
    if (next().kind == Token::Kind::number || is_next({"("}) || is_name_next()) {
      const bool may_be_unit = syntax.kind == Kind::number && is_name_next();
      refuse_next(fmt::format("put an operator before it, such as *{}",
                              may_be_unit ? "; it is not a unit, like mm, kPa or m/s^2" : ""));
    }
    return syntax;
  }

  Syntax primary() {
    const std::size_t start = at_;
    const Token& token = next();
    if (token.kind == Token::Kind::number) return quantity();
    if (token.kind == Token::Kind::quoted) {
      ++at_;
      return node(Kind::quoted, token.meaning, start);
    }
    if (is_name_next()) {
      ++at_;
      if (!accept({"("})) return node(Kind::name, token.text, start);
      return list(Kind::call, token.text, start, ")");
    }
    if (accept({"["})) return list(Kind::array, "", start, "]");
    if (!accept({"("})) refuse_next("put a number, a name or a bracket there");
    Syntax inner = nested(&Parser::disjunction);
    close(")");
    return inner;
  }

  Syntax quantity() {
    const std::size_t start = at_++;
    const double number = tokens_[start].number;
    std::optional<WrittenUnit> unit = parse_unit(tokens_, at_, place_);
    return {.word = tokens_[start].text,
            .text = text_from(start),
            .number = unit ? unit->unit.to_si(number) : number,
            .unit = std::move(unit)};
  }

  Syntax list(Kind kind, std::string_view word, std::size_t start, std::string_view bracket) {
    std::vector<Syntax> items;
    while (!is_next({bracket})) {
      items.push_back(nested(&Parser::disjunction));
      if (!accept({","})) break;
    }
    close(bracket);
    return within_limits(
        {.kind = kind, .word = word, .operands = std::move(items), .text = text_from(start)});
  }

  Syntax left_to_right(Words symbols, Syntax (Parser::*operand)()) {
    const std::size_t start = at_;
    Syntax left = (this->*operand)();
    while (const auto symbol = accept(symbols)) {
      left = node(Kind::operation, *symbol, start, std::move(left), (this->*operand)());
    }
    return left;
  }

  Syntax nested(Syntax (Parser::*level)()) {
    if (++depth_ > limits::nested_brackets) {
      throw InputError(place_,
                       fmt::format("the expression is nested too deeply: the limit is {}",
                                   limits::nested_brackets),
                       "name its parts under [define]");
    }
    Syntax syntax = (this->*level)();
    --depth_;
    return syntax;
  }

  template <class... Operands>
  [[nodiscard]] Syntax node(Kind kind, std::string_view word, std::size_t start,
                            Operands... operands) const {
    Syntax syntax{.kind = kind, .word = word, .text = text_from(start)};
    (syntax.operands.push_back(std::move(operands)), ...);
    return within_limits(std::move(syntax));
  }

  [[nodiscard]] Syntax within_limits(Syntax syntax) const {
    for (const Syntax& operand : syntax.operands) {
      syntax.depth = std::max(syntax.depth, operand.depth + 1);
      syntax.size += operand.size;
    }
    // min(a, b, c) is a chain too.
    if (syntax.kind == Kind::call)
      syntax.depth = std::max(syntax.depth, static_cast<int>(syntax.operands.size()) - 1);
    if (syntax.depth > limits::chained_operations) refuse_long_chain(place_);
    return syntax;
  }

  [[nodiscard]] std::string_view text_from(std::size_t start) const {
    return {tokens_[start].text.begin(), tokens_[at_ - 1].text.end()};
  }

  [[nodiscard]] const Token& next() const { return tokens_[at_]; }

  [[nodiscard]] bool is_next(Words words) const {
    return next().kind != Token::Kind::quoted &&
           std::ranges::find(words, next().meaning) != words.end();
  }

  [[nodiscard]] bool is_name_next() const {
    return next().kind == Token::Kind::name && !is_next({"and", "or", "not"});
  }

  std::optional<std::string_view> accept(Words words) {
    return is_next(words) ? std::optional(tokens_[at_++].meaning) : std::nullopt;
  }

  void close(std::string_view bracket) {
    if (!accept({bracket})) refuse_next(fmt::format("close the open bracket with '{}'", bracket));
  }

  [[noreturn]] void refuse_next(const std::string& fix) const {
    if (next().kind == Token::Kind::end) {
      throw InputError(place_, fmt::format("\"{}\" ends too soon", text_), fix);
    }
    const std::string where = at_ == 0 ? fmt::format("at the start of \"{}\"", text_)
                                       : fmt::format("after \"{}\"", text_from(0));
    throw InputError(place_, fmt::format("unexpected '{}' {}", next().meaning, where), fix);
  }

  std::string_view text_;
  const Place& place_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::size_t repeated_ = 0;  // Nodes that chains of comparisons have copied.
};

}  // namespace

void refuse_long_chain(const Place& place) {
  throw InputError(place,
                   fmt::format("the expression chains more operations than the limit of {}",
                               limits::chained_operations),
                   "group the terms of a long sum in brackets, or put its values under [data]");
}

void refuse_expansion(const Place& place) {
  throw InputError(
      place,
      fmt::format("written out, the expression has more operations than the limit of {}",
                  limits::operations),
      "take fewer derivatives of it, or put its values under [data]");
}

Syntax parse(std::string_view text, const Place& place) {
  if (text.size() > limits::expression_bytes) {
    throw InputError(place,
                     fmt::format("the expression is longer than the limit of {} characters",
                                 limits::expression_bytes),
                     "name its parts under [define], or put its values under [data]");
  }
  return Parser(text, place).whole();
}

void for_each_term(const Formula& formula,
                   const std::function<void(const Syntax&, const Place&)>& visit) {
  const std::function<void(const Syntax&)> descend = [&](const Syntax& term) {
    visit(term, formula.place);
    for (const Syntax& operand : term.operands) descend(operand);
  };
  if (formula.items.empty()) descend(parse(formula.text, formula.place));
  for (const Formula& item : formula.items) for_each_term(item, visit);
}

}  // namespace weft::expression
