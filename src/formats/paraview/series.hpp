// A list of snapshots by time, in a file of XML with a line for each.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/files/ledger.hpp"

namespace weft {

std::string xml_escaped(std::string_view text);

// NAME.pvd or NAME.xdmf, which lists the snapshots in the folder NAME beside it. The list is
// replaced atomically, after its snapshots are whole. Every member but `times` is collective.
class Series {
 public:
  struct Format {
    std::string opening;
    std::string closing;
    std::string time_attribute;
  };

  // Continues the series of this name, such as "fields.pvd", if the ledger holds one.
  Series(Ledger& ledger, const std::string& name, Format format);

  // Deletes the snapshots later than `time`, as a restart from that time must.
  void trim_after(double time);
  // Ascending.
  [[nodiscard]] const std::vector<double>& times() const { return times_; }

 protected:
  // Replaces any snapshots at or after `time`, so that no time is listed twice. `write` takes the
  // snapshot's path without an ending, claims its files, and returns its line.
  void add(double time, const std::function<std::string(const std::filesystem::path&)>& write);
  // How the list refers to a snapshot.
  [[nodiscard]] std::string link_to(const std::filesystem::path& file) const;
  [[nodiscard]] Ledger& ledger() const { return ledger_; }

 private:
  void keep_first(std::size_t count);
  void write_list() const;

  Ledger& ledger_;
  std::filesystem::path path_;
  Format format_;
  std::vector<double> times_;
  std::vector<std::string> lines_;  // Known to the root.
};

}  // namespace weft
