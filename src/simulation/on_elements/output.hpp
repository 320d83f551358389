// An element solver's fields for ParaView, in VTK's format or Nek's, and as a picture.
#pragma once

#include <filesystem>

#include "elements/sampling/evaluator.hpp"
#include "formats/files/ledger.hpp"
#include "formats/files/name_pattern.hpp"
#include "simulation/solver.hpp"

namespace weft {

// For a solver whose first fields are the velocity and the pressure.
input::Keys nek_output_keys();

// All members are collective.
class ElementOutput {
 public:
  // `wishes` is the case's output.fields.
  ElementOutput(const Space& space, ElementEvaluator& evaluator, std::vector<NamedField> fields,
                const NamedField& picture, const input::Value& wishes);
  void write(Ledger& ledger, double time) const;
  [[nodiscard]] NamePatterns file_names() const;

 private:
  void tell_slots(const input::Value& wishes) const;

  const Space& space_;
  std::vector<NamedField> fields_;
  std::string picture_name_;
  PointValues evaluate_;  // The fields' components, and last the picture's.
  bool is_nek_;
  bool in_single_;
};

void trim_element_output(Ledger& ledger, double time);

}  // namespace weft
