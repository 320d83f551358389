// Reads the keys of another program's case, and notes which, so that none is passed over in
// silence.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "input/tree.hpp"

namespace weft::incompressible::foreign {

using Triple = std::array<double, 3>;

class Entry;

class CaseText {
 public:
  explicit CaseText(input::Node root) : root_(std::move(root)) {}

  Entry root();
  // Of the keys that nothing has asked for, refuses any that could change the flow, and gives a
  // warning for each of the others.
  using IsHarmless = std::function<bool(const std::string& key)>;
  [[nodiscard]] std::vector<std::string> judge_unknown_keys(const IsHarmless& is_harmless) const;

 private:
  friend class Entry;
  void judge_within(const input::Node& node, const IsHarmless& is_harmless,
                    std::vector<std::string>& warnings) const;

  input::Node root_;
  std::map<const input::Node*, std::set<std::string>> asked_;  // Of each table.
  std::set<const input::Node*> harmless_;
  std::map<std::string, const input::Node*> constants_;
};

// It may be absent. Reading it then, or as the wrong type, is an InputError.
class Entry {
 public:
  Entry(CaseText& text, const input::Node* node, Place place)
      : text_(&text), node_(node), place_(std::move(place)) {}

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] bool is_table() const {
    return node_ != nullptr && node_->kind == input::Kind::table;
  }
  [[nodiscard]] const Place& place() const { return place_; }
  // Does not count as reading the table.
  [[nodiscard]] bool has_name(const std::string& name) const;
  Entry operator[](const std::string& name) const;
  // This one or, if it is absent, the other.
  Entry operator|(const Entry& other) const { return *this ? *this : other; }
  [[nodiscard]] std::vector<Entry> items() const;  // None if it is absent.

  // A number or a list of them may be given as the name of one of the case's constants, and a
  // number in quotes.
  [[nodiscard]] double number() const;
  [[nodiscard]] double number_or(double otherwise) const { return *this ? number() : otherwise; }
  [[nodiscard]] std::vector<double> numbers() const;
  [[nodiscard]] Triple triple() const;
  [[nodiscard]] bool flag_or(bool otherwise) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string text_or(const std::string& otherwise) const {
    return *this ? text() : otherwise;
  }

  // The number that the case's constants give this name.
  [[nodiscard]] std::optional<double> constant(const std::string& name) const;

  // Keys that weft knows and has no use for.
  void pass_over(std::initializer_list<const char*> names) const;
  void pass_over_the_rest() const;
  // For a table in which no key can change the flow.
  void tolerate_unknown_keys() const;
  [[noreturn]] void refuse(const std::string& problem, const std::string& fix) const;
  [[noreturn]] void refuse_feature(const std::string& feature, const std::string& fix) const;

 private:
  [[nodiscard]] const input::Node& expect(input::Kind kind, const char* wanted) const;

  CaseText* text_;
  const input::Node* node_;
  Place place_;
};

}  // namespace weft::incompressible::foreign
