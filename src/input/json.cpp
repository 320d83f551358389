// JSON libraries keep no lines, and take neither trailing commas nor Fortran's numbers.
#include "input/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/text.hpp"
#include "input/size.hpp"

namespace weft::input {
namespace {

class Parser {
 public:
  explicit Parser(const std::filesystem::path& file)
      : text_(fmt::format("{}", fmt::join(read_lines(file), "\n"))), place_{file.string(), 1} {}

  Node document() {
    if (peek() != '{') fail("this is not a JSON object", "begin the file with {");
    Node root = value("", 0).value_or(Node{});
    if (peek() != end_of_text) fail("there is more after the closing }", "look for a } too many");
    return root;
  }

 private:
  static constexpr char end_of_text = '\0';

  [[noreturn]] void fail(const std::string& problem, const std::string& fix) const {
    throw InputError(place_, problem, fix);
  }

  void advance(std::size_t count) {
    const std::string_view passed = rest_.substr(0, count);
    place_.line += static_cast<int>(std::ranges::count(passed, '\n'));
    rest_.remove_prefix(passed.size());
  }

  // The next character that matters.
  char peek() {
    while (true) {
      advance(rest_.find_first_not_of(" \n"));
      if (rest_.starts_with("//") || rest_.starts_with('!') || rest_.starts_with('#')) {
        advance(rest_.find('\n'));
      } else if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) fail("this comment does not end", "close it with */");
        advance(end + 2);
      } else {
        return rest_.empty() ? end_of_text : rest_.front();
      }
    }
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    advance(1);
    return true;
  }

  std::optional<Node> value(const std::string& key, int depth) {
    check_nesting(depth, place_);
    const char first = peek();
    place_.key = key;
    Node node{.place = place_};
    if (first == '{' || first == '[') {
      node.kind = first == '{' ? Kind::table : Kind::list;
      add_children(node, depth);
    } else if (first == '"') {
      node.kind = Kind::string;
      node.string = quoted();
    } else if (!read_word(node)) {
      return std::nullopt;
    }
    return node;
  }

  void add_children(Node& parent, int depth) {
    const bool is_table = parent.kind == Kind::table;
    const char closing = is_table ? '}' : ']';
    advance(1);
    while (!take(closing)) {
      const std::string name = is_table ? entry_name() : "";
      const std::string key = is_table
                                  ? parent.place_of(name).key
                                  : fmt::format("{}[{}]", parent.place.key, parent.children.size());
      if (std::optional<Node> child = value(key, depth + 1)) {
        child->name = name;
        parent.children.push_back(std::move(*child));
        if (is_table) check_entries(parent.children.size(), parent.place);
      } else if (!is_table) {
        fail("a list cannot hold null", "give a value");
      }
      const Place after = place_;
      if (take(',') || peek() == closing) continue;
      throw InputError(after, fmt::format("neither a comma nor {} follows", closing),
                       fmt::format("add a comma, or close what line {} opens", parent.place.line));
    }
  }

  std::string entry_name() {
    place_.key.clear();
    if (peek() != '"')
      fail("a key or } should come here", "put each key in straight double quotes");
    std::string name = quoted();
    check_key(name, place_);
    if (!take(':')) fail(fmt::format("no colon follows \"{}\"", name), "write \"key\": value");
    return name;
  }

  std::string quoted() {
    constexpr std::string_view escapes = "\"\\/bfnrt";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    std::string text;
    for (advance(1); !rest_.starts_with('"');) {
      if (rest_.empty() || rest_.front() == '\n')
        fail("this text does not end", "close it with \"");
      const bool is_escape = rest_.size() > 1 && rest_.front() == '\\';
      if (is_escape && rest_[1] == 'u') {
        text += unicode_escapes();
      } else if (is_escape && escapes.find(rest_[1]) != std::string_view::npos) {
        text += meanings[escapes.find(rest_[1])];
        advance(2);
      } else {
        text += rest_.front();
        advance(1);
      }
    }
    advance(1);
    return text;
  }

  // A run of them, since two may make one character.
  std::string unicode_escapes() {
    std::u16string units;
    for (; rest_.starts_with("\\u"); advance(6)) {
      const std::string_view digits = rest_.substr(2, 4);
      std::uint16_t unit = 0;
      if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr - digits.begin() != 4 ||
          unit == 0)
        fail("\\u is not followed by a character's number", "write \\\\ for a backslash");
      units += static_cast<char16_t>(unit);
    }
    try {
      return std::filesystem::path(units).string();
    } catch (const std::filesystem::filesystem_error&) {
      fail("these \\u escapes make no character", "write the character itself");
    }
  }

  // False for null.
  bool read_word(Node& node) {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \n,]}/!#"));
    advance(word.size());
    if (word == "null") return false;
    if (word == "true" || word == "false") {
      node.kind = Kind::boolean;
      node.boolean = word == "true";
      return true;
    }
    const std::optional<double> number = number_in(word);
    if (!number || !std::isfinite(*number)) {
      fail(word.empty() ? "a value is missing" : fmt::format("cannot read {}", word.substr(0, 40)),
           "give a number, true, false, a list, or text in straight double quotes");
    }
    node.kind = Kind::real;
    node.real = *number;
    return true;
  }

  std::string text_;
  std::string_view rest_ = text_;
  Place place_;
};

}  // namespace

Node read_json(const std::filesystem::path& file) { return Parser(file).document(); }

}  // namespace weft::input
