// weft plot
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "app/commands.hpp"
#include "app/monitor_report.hpp"
#include "base/spelling.hpp"
#include "formats/files/files.hpp"
#include "outputs/monitor_file.hpp"
#include "pictures/chart.hpp"
#include "pictures/picture.hpp"
#include "simulation/folder/unlisted_run.hpp"
#include "solvers/cosmology/outputs/spectra_chart.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

bool is_wanted(const std::string& name, const PlotOptions& options) {
  return options.only.empty() || std::ranges::count(options.only, name) > 0;
}

MonitorReports report_on(const MonitorSeries& series, const PlotOptions& options) {
  const auto from = std::isfinite(options.from) ? std::optional(options.from) : std::nullopt;
  MonitorReports reports;
  for (std::size_t column = 0; column < series.names.size(); ++column) {
    if (!is_wanted(series.names[column], options)) continue;
    reports.push_back({series.names[column],
                       analyse_signal(TimeSeries::of(series.times, series.columns[column]), from)});
  }
  return reports;
}

Chart histories_chart(const MonitorSeries& series, const MonitorReports& reports,
                      const PlotOptions& options) {
  Chart chart{.x_label = series.axis, .has_log_y = options.is_logarithmic};
  for (std::size_t column = 0; column < series.names.size(); ++column) {
    if (!is_wanted(series.names[column], options)) continue;
    Curve curve;
    for (std::size_t row = 0; row < series.times.size(); ++row) {
      const double value = series.columns[column][row];
      if (series.times[row] >= options.from)
        curve.push_back({series.times[row], options.is_logarithmic ? std::abs(value) : value});
    }
    if (curve.empty()) {
      throw InputError({.file = options.folder.string()}, "its monitors have no samples to draw",
                       "wait for the run to write some, or give an earlier time in --from");
    }
    const bool lost_signs =
        options.is_logarithmic &&
        std::ranges::any_of(series.columns[column], [](double value) { return value < 0; });
    const std::string& name = series.names[column];
    chart.panels.push_back({.y_label = lost_signs ? "|" + name + "|" : name,
                            .curves = {std::move(curve)},
                            .note = summary_of(reports[chart.panels.size()])});
  }
  return chart;
}

Chart monitors_chart(const MonitorSeries& series, const MonitorReports& reports,
                     const PlotOptions& options) {
  Chart chart = options.wants_frequencies ? frequencies_chart(reports)
                                          : histories_chart(series, reports, options);
  chart.title =
      fs::weakly_canonical(fs::absolute(options.folder) / "name").parent_path().stem().string();
  if (options.wants_frequencies && chart.panels.empty()) {
    throw InputError({.key = "--spectrum"}, "no monitor has enough samples that vary",
                     "leave it out, or run for longer");
  }
  if (chart.panels.size() > Chart::most_panels) {
    throw InputError(
        {.file = options.folder.string()},
        fmt::format("{} monitors are more than one picture holds", chart.panels.size()),
        fmt::format("choose up to {} with --only", Chart::most_panels));
  }
  return chart;
}

void reject_unknown_names(const PlotOptions& options, std::vector<std::string> known,
                          const std::vector<fs::path>& spectra) {
  for (const fs::path& file : spectra) {
    if (std::ranges::count(known, cosmology::quantity_in(file)) == 0)
      known.push_back(cosmology::quantity_in(file));
  }
  if (known.empty()) {
    throw InputError({.file = options.folder.string()}, "holds no monitors or spectra",
                     "name the output folder of a case that has [monitors], or Pk outputs");
  }
  for (const std::string& name : options.only) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError({.key = "--only"}, fmt::format("the run has no '{}'", name),
                     suggest_name(name, known));
  }
}

// By its first bytes.
bool is_from_weft(const fs::path& file) {
  if (file.extension() == ".png") return is_own_picture(file);
  if (!fs::is_regular_file(file)) return false;
  std::string start(std::string_view(frequencies_header).size(), ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == frequencies_header;
}

// A file in the run's folder goes with the run, when that is overwritten. One that the user has
// named stays, so it is on no list.
void claim_plot(const fs::path& file, const PlotOptions& options) {
  Ledger ledger(options.folder, Communicator::self());
  if (!ledger.is_on_disk()) adopt_unlisted_run(ledger);
  const bool is_listed = options.output.empty() && ledger.is_on_disk();
  if (fs::exists(fs::symlink_status(file)) && !ledger.holds(file) &&
      (is_listed || !is_from_weft(file))) {
    throw InputError({.file = file.string()}, "weft did not draw this, and would write over it",
                     "name another file with --output, or move this one away");
  }
  if (is_listed) ledger.claim(file);
}

void plot(const PlotOptions& options, Console& console) {
  require_pictures({});
  if (!fs::is_directory(options.folder)) {
    throw InputError({.file = options.folder.string()}, "this is not a folder",
                     "name a run's output folder");
  }
  const fs::path table = options.folder / monitors_name;
  const MonitorSeries series = fs::exists(table) ? read_monitor_file(table) : MonitorSeries{};
  std::vector<fs::path> spectra = cosmology::find_spectra(options.folder);
  reject_unknown_names(options, series.names, spectra);
  std::erase_if(spectra, [&](const fs::path& file) {
    return !is_wanted(cosmology::quantity_in(file), options);
  });

  std::vector<std::pair<fs::path, Chart>> charts;
  const MonitorReports reports = report_on(series, options);
  if (Chart chart = monitors_chart(series, reports, options); !chart.panels.empty()) {
    charts.emplace_back(
        options.folder / (options.wants_frequencies ? "frequencies.png" : "monitors.png"),
        std::move(chart));
  }
  if (!spectra.empty())
    charts.emplace_back(
        options.folder / "spectra.png",
        cosmology::spectra_chart(spectra, cosmology::find_linear_table(options.folder)));
  if (!options.output.empty()) {
    if (options.output.extension() != ".png")
      throw InputError({.key = "--output"}, "the picture is a PNG", "end its name in .png");
    if (charts.size() > 1) {
      throw InputError({.key = "--output"}, "monitors and spectra make two pictures",
                       "choose one kind with --only");
    }
    charts.front().first = options.output;
  }
  for (const std::string& line : report_lines(reports)) console.print(line);
  for (const auto& [path, chart] : charts) {
    claim_plot(path, options);
    write_chart(path, chart);
    console.print("Wrote " + path.string());
  }
  if (options.wants_frequencies && options.output.empty()) {
    const fs::path path = options.folder / "frequencies.csv";
    claim_plot(path, options);
    write_atomically(path, frequencies_table(reports), Flush::later);
    console.print("Wrote " + path.string());
  }
}

}  // namespace

void plot_command(const App& app, const PlotOptions& options) {
  app.ranks.together([&] {
    if (app.ranks.is_root()) plot(options, app.console);
  });
}

}  // namespace weft
