// Reads the keys of a Neko case, and notes which, so that the rest can be warned of.
#pragma once

#include <array>
#include <map>
#include <set>

#include "input/tree.hpp"

namespace weft::incompressible::neko {

using Triple = std::array<double, 3>;

class Entry;

class CaseText {
 public:
  explicit CaseText(input::Node root) : root_(std::move(root)) {}

  Entry root();
  // One for each key that nothing has asked for.
  [[nodiscard]] std::vector<std::string> unknown_keys() const;

 private:
  friend class Entry;
  void add_unknown(const input::Node& node, std::vector<std::string>& warnings) const;

  input::Node root_;
  std::map<const input::Node*, std::set<std::string>> asked_;  // Of each table.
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

  // Keys that weft knows and has no use for.
  void pass_over(std::initializer_list<const char*> names) const;
  [[noreturn]] void refuse(const std::string& problem, const std::string& fix) const;
  [[noreturn]] void refuse_feature(const std::string& feature, const std::string& fix) const;

 private:
  [[nodiscard]] const input::Node& expect(input::Kind kind, const char* wanted) const;

  CaseText* text_;
  const input::Node* node_;
  Place place_;
};

}  // namespace weft::incompressible::neko
