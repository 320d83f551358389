#include "formats/paraview/series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <utility>

#include "formats/files/files.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

std::string_view attribute(std::string_view line, const std::string& name) {
  const std::size_t start = line.find(name + "=\"");
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + name.size() + 2);
  return line.substr(0, line.find('"'));
}

// Snapshots are named by their place in the series, so that trimming needs no names from the list.
fs::path snapshot_stem(const fs::path& list, std::size_t index) {
  return list.parent_path() / list.stem() / fmt::format("{:06}", index);
}

}  // namespace

std::string xml_escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"\n").find(c) != std::string_view::npos;
    result += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

Series::Series(Ledger& ledger, const std::string& name, Format format)
    : ledger_(ledger), path_(ledger.folder() / name), format_(std::move(format)) {
  ledger_.on_root([&] {
    if (!ledger_.holds(path_)) return;
    std::ifstream list(path_);
    for (std::string line; std::getline(list, line);) {
      const std::string_view text = attribute(line, format_.time_attribute);
      double time = 0;
      if (std::from_chars(text.data(), text.data() + text.size(), time).ec != std::errc()) continue;
      times_.push_back(time);
      lines_.push_back(line);
    }
  });
  times_ = ledger_.ranks().gather_to_all<double>(times_);
  lines_.resize(times_.size());
}

void Series::add(double time, const std::function<std::string(const fs::path&)>& write) {
  keep_first(std::ranges::lower_bound(times_, time) - times_.begin());
  lines_.push_back(write(snapshot_stem(path_, times_.size())));
  times_.push_back(time);
  write_list();
}

std::string Series::link_to(const fs::path& file) const {
  return xml_escaped((path_.stem() / file.filename()).string());
}

void Series::trim_after(double time) {
  keep_first(std::ranges::upper_bound(times_, time) - times_.begin());
}

void Series::keep_first(std::size_t count) {
  const std::size_t listed = times_.size();
  times_.resize(count);
  lines_.resize(count);
  if (count < listed) write_list();
  ledger_.on_root([&] {
    // A run that was killed may have left one more snapshot than it listed.
    for (std::size_t index = count; index <= listed; ++index) {
      for (const fs::path& file : ledger_.files_beginning(snapshot_stem(path_, index)))
        ledger_.remove(file);
    }
  });
}

void Series::write_list() const {
  ledger_.claim(path_);
  ledger_.on_root([&] {
    write_atomically(path_, [&](std::ostream& out) {
      out << format_.opening;
      for (const std::string& line : lines_) out << line << '\n';
      out << format_.closing;
    });
  });
}

}  // namespace weft
