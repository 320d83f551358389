// An output that adds a row of numbers to a table, such as monitors.csv.
#pragma once

#include <optional>

#include "formats/files/files.hpp"
#include "outputs/monitor_file.hpp"
#include "outputs/output.hpp"

namespace weft {

class SeriesOutput : public Output {
 public:
  SeriesOutput(std::string file_name, Schedule when, const Communicator& ranks)
      : Output(std::move(when)), file_name_(std::move(file_name)), ranks_(ranks) {}

  [[nodiscard]] NamePatterns file_names() const override { return {{file_name_}}; }

  void trim(Ledger& ledger, const Moment& first) override {
    path_ = ledger.folder() / file_name_;
    if (schedule.enabled()) ledger.claim(path_);
    ledger.on_root([&] {
      if (ledger.holds(path_)) file_.emplace(path_, columns_, first.now.step);
    });
  }

  void write(Ledger& ledger, const Moment& moment) override {
    if (!schedule.enabled()) return;
    ledger.on_root([&] {
      if (file_) file_->append(moment.now.step, moment.now.time, row_);
    });
  }

  void save(CheckpointWriter& /*checkpoint*/) const override {
    ranks_.together([&] {
      if (file_) flush_to_disk(path_);
    });
  }

 protected:
  std::vector<std::string> columns_;
  std::vector<double> row_;  // The next to be written.

 private:
  std::string file_name_;
  Communicator ranks_;
  std::filesystem::path path_;
  std::optional<MonitorFile> file_;  // On the root.
};

}  // namespace weft
