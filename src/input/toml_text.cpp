#include "input/toml_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::input {
namespace {

bool is_control(char letter) {
  return static_cast<unsigned char>(letter) < ' ' || letter == '\x7F';
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += is_control(letter) ? fmt::format("\\u{:04X}", int{letter}) : std::string(1, letter);
  }
  return result + "\"";
}

std::string key_text(std::string_view name) {
  const bool is_bare = !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  });
  return is_bare ? std::string(name) : quoted(name);
}

std::string value_text(const Node& node) {
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const Node& child : node.children) {
    parts.push_back((node.kind == Kind::table ? key_text(child.name) + " = " : "") +
                    value_text(child));
  }
  switch (node.kind) {
      // clang-format off
    case Kind::boolean: return node.boolean ? "true" : "false";
    case Kind::integer: return std::to_string(node.integer);
    case Kind::real: return fmt::to_string(node.real);
    case Kind::string: return quoted(std::string_view(node.string));
    case Kind::list: return fmt::format("[{}]", fmt::join(parts, ", "));
    default: return parts.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(parts, ", "));
      // clang-format on
  }
}

// A table that holds only tables leaves the headers to them.
void add_section(std::string& text, const Node& table, const std::string& path) {
  const auto is_table = [](const Node& node) { return node.kind == Kind::table; };
  if (!table.children.empty() && std::ranges::all_of(table.children, is_table) &&
      path.find('.') == std::string::npos) {
    for (const Node& child : table.children)
      add_section(text, child, path + "." + key_text(child.name));
    return;
  }
  text += fmt::format("\n[{}]\n", path);
  for (const Node& child : table.children) {
    text += fmt::format("{} = {}\n", key_text(child.name), value_text(child));
  }
}

}  // namespace

std::string toml_text(const Node& root) {
  std::string keys;
  std::string sections;
  for (const Node& entry : root.children) {
    if (entry.kind == Kind::table) {
      add_section(sections, entry, key_text(entry.name));
    } else {
      keys += fmt::format("{} = {}\n", key_text(entry.name), value_text(entry));
    }
  }
  return keys + sections;
}

std::string toml_comment(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, is_control, ' ');
  return "# " + line + "\n";
}

}  // namespace weft::input
