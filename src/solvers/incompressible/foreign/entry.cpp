#include "solvers/incompressible/foreign/entry.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/spelling.hpp"
#include "base/text.hpp"

namespace weft::incompressible::foreign {

using input::Kind;
using input::Node;

Entry CaseText::root() {
  const Node* body = root_.find("case");
  if (const Node* list = body != nullptr ? body->find("constants") : nullptr) {
    for (const Node& constant : list->children) {
      const Node* name = constant.find("name");
      const Node* value = constant.find("value");
      if (name != nullptr && value != nullptr) constants_[name->string] = value;
    }
  }
  return {*this, &root_, root_.place};
}

std::vector<std::string> CaseText::judge_unknown_keys(const IsHarmless& is_harmless) const {
  std::vector<std::string> warnings;
  judge_within(root_, is_harmless, warnings);
  return warnings;
}

void CaseText::judge_within(const Node& node, const IsHarmless& is_harmless,
                            std::vector<std::string>& warnings) const {
  const IsHarmless always = [](const std::string&) { return true; };
  const IsHarmless& tolerates = harmless_.contains(&node) ? always : is_harmless;
  const auto asked = asked_.find(&node);
  for (const Node& child : node.children) {
    if (asked != asked_.end() && node.find(child.name) != &child) {
      warnings.push_back(prefix_for(child.place) + "given twice, and the first counts");
    } else if (asked != asked_.end() && !asked->second.contains(child.name)) {
      const std::vector<std::string> known(asked->second.begin(), asked->second.end());
      const auto guess = closest_spelling(child.name, known);
      if (!tolerates(child.name)) {
        throw InputError(child.place, "unknown key, which may change the flow",
                         (guess ? fmt::format("rename it to '{}', or ", *guess) : "") +
                             "remove it if the run can do without");
      }
      warnings.push_back(prefix_for(child.place) + "unknown key, ignored" +
                         (guess ? fmt::format("; perhaps '{}' was meant", *guess) : ""));
    } else {
      judge_within(child, tolerates, warnings);
    }
  }
}

bool Entry::has_name(const std::string& name) const {
  const Node* own = is_table() ? node_->find("name") : nullptr;
  return own != nullptr && own->string == name;
}

const Node& Entry::expect(Kind kind, const char* wanted) const {
  if (node_ == nullptr) refuse("missing key", fmt::format("add it, with {}", wanted));
  const Node* node = node_;
  if (node->kind == Kind::string && kind != Kind::string &&
      text_->constants_.contains(node->string))
    node = text_->constants_.at(node->string);
  if (node->kind != kind)
    refuse(fmt::format("must be {}, not {}", wanted, describe(*node)),
           fmt::format("give {}", wanted));
  return *node;
}

Entry Entry::operator[](const std::string& name) const {
  if (node_ != nullptr) {
    const Node& table = expect(Kind::table, "an object in { }");
    text_->asked_[&table].insert(name);
    if (const Node* found = table.find(name)) return {*text_, found, found->place};
  }
  return {*text_, nullptr, input::place_within(place_, name)};
}

std::vector<Entry> Entry::items() const {
  std::vector<Entry> entries;
  if (node_ == nullptr) return entries;
  for (const Node& item : expect(Kind::list, "a list in [ ]").children) {
    entries.emplace_back(*text_, &item, item.place);
  }
  return entries;
}

double Entry::number() const {
  const auto quoted = node_ != nullptr ? number_in(node_->string) : std::nullopt;
  return quoted && std::isfinite(*quoted) ? *quoted : expect(Kind::real, "a number").real;
}

std::vector<double> Entry::numbers() const {
  if (node_ == nullptr || node_->kind == Kind::real) return {number()};
  std::vector<double> values;
  for (const Entry& item : items()) values.push_back(item.number());
  return values;
}

// Some of Neko's own examples leave out trailing zeros.
Triple Entry::triple() const {
  const std::vector<double> values = numbers();
  if (values.empty() || values.size() > 3)
    refuse(fmt::format("it has {} numbers", values.size()), "give one each for x, y and z");
  Triple result{};
  std::ranges::copy(values, result.begin());
  return result;
}

bool Entry::flag_or(bool otherwise) const {
  return *this ? expect(Kind::boolean, "true or false").boolean : otherwise;
}

std::string Entry::text() const { return expect(Kind::string, "text in quotes").string; }

std::optional<double> Entry::constant(const std::string& name) const {
  const auto found = text_->constants_.find(name);
  if (found == text_->constants_.end() || found->second->kind != Kind::real) return std::nullopt;
  return found->second->real;
}

void Entry::pass_over_the_rest() const {
  if (!is_table()) return;
  for (const Node& child : node_->children) text_->asked_[node_].insert(child.name);
}

void Entry::tolerate_unknown_keys() const { text_->harmless_.insert(node_); }

void Entry::pass_over(std::initializer_list<const char*> names) const {
  for (const char* name : names) std::ignore = (*this)[name];
}

void Entry::refuse(const std::string& problem, const std::string& fix) const {
  throw InputError(place_, problem, fix);
}

void Entry::refuse_feature(const std::string& feature, const std::string& fix) const {
  refuse("weft lacks " + feature, fix);
}

}  // namespace weft::incompressible::foreign
