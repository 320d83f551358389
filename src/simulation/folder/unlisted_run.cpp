// The names and marks here are those of the first release. Later outputs have no need to join them.
#include "simulation/folder/unlisted_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <string>

#include "formats/files/files.hpp"
#include "formats/files/name_pattern.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// What libpng's plain writer puts after the size, and plotting libraries do not.
constexpr const char* picture_mark = "sRGB";

bool begins_with_mark(const fs::path& file, std::string_view mark) {
  std::string start(16384, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return fs::is_regular_file(file) && start.find(mark) != std::string::npos;
}

// Those that have the mark in their first pages, and any drafts. Gives how many.
int adopt(Ledger& ledger, const NamePattern& names, std::string_view mark = "") {
  int count = 0;
  for (fs::path file :
       NamePattern{names.start, names.rest + "?(.draft)"}.files_in(ledger.folder())) {
    const bool is_draft = file == draft_of(fs::path(file).replace_extension());
    if (is_draft && fs::exists(file.replace_extension())) continue;
    if (!is_draft && !begins_with_mark(file, mark)) continue;
    ledger.adopt(file);
    ++count;
  }
  return count;
}

// Those that its list names, and the next, which a killed run may have left.
void adopt_series(Ledger& ledger, const std::string& list, const std::string& endings) {
  if (!begins_with_mark(ledger.folder() / list, "<?xml")) return;
  int listed = 0;
  std::ifstream lines(ledger.folder() / list);
  for (std::string line; std::getline(lines, line);)
    listed += line.find(fmt::format("fields/{:06}.", listed)) != std::string::npos ? 1 : 0;
  ledger.adopt(ledger.folder() / list);
  const NamePatterns all{{"fields/", "+([0-9])." + endings + "?(.draft)"},
                         {"fields/", "+([0-9])/+([0-9]).vtu?(.draft)"}};
  for (const NamePattern& names : all) {
    for (fs::path file : names.files_in(ledger.folder())) {
      if (file.extension() == ".draft") file.replace_extension();
      const std::string number =
          file.lexically_relative(ledger.folder() / "fields").begin()->stem().string();
      if (number.size() == 6 && std::stoi(number) <= listed) ledger.adopt(file);
    }
  }
}

void adopt_universe(Ledger& ledger, const fs::path& settings_used, const fs::path& case_folder) {
  std::map<std::string, std::string> settings{{"Pk file base", "pk"},
                                              {"snapshot file base", "snapshot"},
                                              {"hibernation file base", "restart"},
                                              {"lightcone file base", "lightcone"}};
  std::ifstream lines(settings_used);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t sign = line.find(" = ");
    if (line.starts_with('#') || sign == std::string::npos) return;  // It is gevolution's own.
    settings[line.substr(0, sign)] = line.substr(sign + 3);
  }
  const std::string prefix = fs::path(settings["output path"]).filename();
  const auto base = [&](const std::string& output) {
    return prefix + settings[output + " file base"];
  };
  const NamePattern own{base("generic") + "_settings_used.ini"};
  if (!own.matches(ledger.folder(), settings_used)) return;  // Of a run in a folder below.

  const std::string number = "[0-9][0-9][0-9]";
  const std::string species = "@(cdm|b|ncdm+([0-9]))";
  const std::string particles = species + "?(.+([0-9]))";
  ledger.note_prefix(prefix);
  adopt(ledger, own);
  adopt(ledger, {base("generic") + "_background.dat"}, "# background statistics");
  adopt(ledger, {base("generic") + "_linear.dat"}, "# linear theory");
  adopt(ledger, {base("Pk"), number + "_+([A-Za-z0-9]).dat"}, "power spectrum of");
  adopt(ledger,
        {base("snapshot"), fmt::format("{}_@({}|@({}|phi|chi|B|hij|T00|p|Tij|rhoN|psiN).h5)",
                                       number, particles, species)});
  adopt(ledger, {base("lightcone"),
                 fmt::format("*([0-9])_@(info.dat|info.bin|+([0-9])_@({}|@(phi|chi|B|hij).fits|"
                             "@(phi|chi|B[123]|h[12][123]).map))",
                             particles)});
  adopt(ledger, {"density.png"}, picture_mark);
  adopt(ledger, {"spectra.png"}, picture_mark);
  // Last, so that a run from one of them takes all the rest for its past.
  const std::string& path = settings["hibernation path"];
  const std::string points =
      path.empty() || path == settings["output path"]
          ? base("hibernation")
          : fs::absolute(case_folder / path).string() + settings["hibernation file base"];
  if (!settings.contains("hibernation redshifts")) return;
  adopt(ledger, {points, fmt::format("{}_@({}|phi|chi|B).h5", number, species)});
  adopt(ledger, {points, number + ".ini"}, "# A hibernation point");
}

}  // namespace

void adopt_unlisted_run(Ledger& ledger, const fs::path& case_folder) {
  const fs::path& folder = ledger.folder();
  const std::array<std::pair<NamePattern, std::string_view>, 3> signs{
      {{{"monitors.csv"}, "step,time"},
       {{"summary.json"}, "\"first_step\""},
       {{"checkpoints/step_", "+([0-9]).h5"}, "\x89HDF"}}};
  const auto is_found = [&](const auto& sign) {
    return std::ranges::any_of(sign.first.files_in(folder), [&](const fs::path& file) {
      return begins_with_mark(file, sign.second);
    });
  };
  if (std::ranges::none_of(signs, is_found)) return;

  for (const auto& [names, mark] : signs) adopt(ledger, names, mark);
  adopt(ledger, {"checkpoints/step_", "+([0-9]).h5"});  // A damaged one too.
  adopt(ledger, {"probes.csv"}, "step,time");
  adopt(ledger, {"statistics.", "@(csv|vtu|pvtu)"}, "reynolds_stress");
  adopt(ledger, {"statistics/", "+([0-9]).vtu"}, "reynolds_stress");
  adopt(ledger, {"fields.png"}, picture_mark);
  adopt(ledger, {"monitors.png"}, picture_mark);
  adopt_series(ledger, "fields.pvd", "@(vtu|pvtu|vti)");
  adopt_series(ledger, "fields.xdmf", "h5");
  if (adopt(ledger, {"field0.nek5000"}, "filetemplate: field%01d.f%05d\nfirsttimestep") > 0)
    adopt(ledger, {"field0.f", "+([0-9])"}, "#std");
  std::vector<fs::path> universes;
  for (const std::string depth : {"", "*/", "*/*/"}) {
    std::ranges::copy(NamePattern{"", depth + "*_settings_used.ini"}.files_in(folder),
                      std::back_inserter(universes));
  }
  // Only the last is the folder's run. Any others were left beside it, and stay.
  if (!universes.empty()) {
    const auto written = [](const fs::path& file) { return fs::last_write_time(file); };
    adopt_universe(ledger, std::ranges::max(universes, {}, written), case_folder);
  }
  // After any hibernation point, since nothing tells which of them came before it.
  adopt(ledger, {"frames/frame_", "+([0-9]).png"}, picture_mark);
}

}  // namespace weft
