// Tells the values of a [data] table in a CSV file from its labels, and finds where they lie.
#pragma once

#include "formats/tables/array_file.hpp"
#include "formats/tables/csv.hpp"
#include "input/value.hpp"

namespace weft {

// One index of an array of data, and the axis along which it runs.
struct DataAxis {
  std::size_t index = 0;
  int axis = 0;
  std::int64_t points = 0;
  double min = 0;
  double max = 0;
  // If the values are not evenly spaced: the share of the way from min to max of each.
  std::vector<double> shares;
};

// Whatever the file leaves in doubt, or says against the case, is an InputError.
class DataTable {
 public:
  DataTable(const input::Value& data, std::size_t dimensions);

  [[nodiscard]] std::unique_ptr<ArrayFile> values() const;
  // Spaces the values as the file says, if it does.
  void place(DataAxis& direction) const;

 private:
  struct Labels {
    std::string name;  // For messages.
    std::vector<double> positions;
  };

  [[nodiscard]] bool has_dimensions(std::int64_t rows, std::int64_t columns) const;
  [[nodiscard]] bool runs_from_min_to_max(const std::vector<double>& numbers) const;
  [[nodiscard]] bool first_row_may_be_labels() const;
  [[nodiscard]] bool first_column_may_be_labels() const;
  [[nodiscard]] char axis_of_positions() const;
  void take_off_index();
  void fold(const input::Value& points);

  [[nodiscard]] Labels labels_in(std::int64_t column) const;
  [[nodiscard]] std::optional<Labels> labels_along(const DataAxis& direction) const;
  [[nodiscard]] std::optional<Labels> header_as_labels() const;
  [[nodiscard]] Labels unfolded(Labels labels, const DataAxis& direction) const;
  void reject_unnamed_coordinates(const DataAxis& direction) const;

  input::Value data_;
  std::size_t dimensions_;
  CsvTable table_;
  std::optional<std::int64_t> column_;  // The only one that is read.
  std::optional<Labels> index_;         // If it is not, and the rows have numbers for labels.
  char axis_of_rows_ = 0;               // If a heading tells it.
  std::vector<std::int64_t> shape_;
};

}  // namespace weft
