#include "app/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>
#include <memory>
#include <sstream>

#include "app/lone_failure.hpp"
#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "bench/operator_bench.hpp"
#include "exchange/candidates.hpp"
#include "simulation/convergence.hpp"

namespace weft {
namespace {

constexpr int success = 0;
constexpr int failure = 1;
constexpr int bad_input = 2;
constexpr int diverged = 3;

constexpr int most_threads = 4096;
constexpr int most_ranks = 1'000'000;
constexpr int highest_order = 15;

constexpr const char* overview = R"(
To begin:
  weft new cylinder
  weft run cylinder.toml
  weft plot cylinder.out

`weft COMMAND --help` describes a command.
Exit status: 0 finished or stopped cleanly, 2 bad input, 3 diverged, 1 anything else.)";

// A command, whose help ends in examples.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& purpose,
                      const std::vector<std::string>& examples, const std::string& notes = "") {
  return *parent.add_subcommand(name, purpose)
              ->footer(fmt::format("\n{}Example{}:\n  {}", notes, examples.size() > 1 ? "s" : "",
                                   fmt::join(examples, "\n  ")));
}

void add_case(CLI::App& command, CaseFile& file) {
  command
      .add_option("CASE", file.path,
                  "The case: a .toml file, Neko's .case, Nek's .par or .rea, or gevolution's .ini")
      ->required()
      ->type_name("");
  command.add_option("--set", file.settings, "Change a key of the case; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
}

void add_choice(CLI::App& command, const std::string& option, std::string& value,
                const std::vector<std::string>& names, const std::string& by_default) {
  const auto take = [&value, option, names](const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) {
      throw InputError({.key = option}, fmt::format("'{}' is not available", name),
                       fmt::format("use one of: {}", fmt::join(names, ", ")));
    }
    value = name;
  };
  const std::string help =
      fmt::format("One of {}; default: {}", fmt::join(names, ", "), by_default);
  command.add_option_function<std::string>(option, take, help)->type_name("NAME");
}

void add_transport(CLI::App& command, std::string& wishes) {
  const auto take = [&wishes](const std::string& text) {
    read_candidates(text);
    wishes = text;
  };
  const std::string help =
      fmt::format("One of {}; or several to choose from, as A,B or +A,-B; default: the fastest",
                  fmt::join(transport_names(), ", "));
  command.add_option_function<std::string>("--transport", take, help)->type_name("NAMES");
}

void add_threads(CLI::App& command, int& threads) {
  command
      .add_option("--threads", threads, "Per rank; default: OMP_NUM_THREADS, else its own cores")
      ->check(CLI::Range(1, most_threads).description(""))
      ->type_name("N");
}

// Zero stands for the default.
void settle_threads(EngineOptions& engine, const App& app) {
  if (engine.threads == 0) engine.threads = default_threads(app.ranks);
}

void add_mesh_file(CLI::App& command, std::string& file) {
  command
      .add_option("FILE", file,
                  "A mesh (.msh, .nmsh, .re2, .rea, .inp, .mesh, .exo, .cgns), or a case")
      ->required()
      ->type_name("");
}

// Each command's callback owns the values that its options are parsed into.
void add_run(CLI::App& parent, const App& app) {
  const auto file = std::make_shared<CaseFile>();
  const auto options = std::make_shared<RunOptions>(RunOptions{.engine = {.threads = 0}});
  CLI::App& run =
      add_command(parent, "run", "Run a case",
                  {"weft run cylinder.toml --set mesh.order=9 --set 'output.fields={every=0.1}'",
                   "weft run cylinder.toml --restart --set time.end=20"},
                  "Under mpirun it runs on those ranks. SIGTERM, SIGUSR1 or Ctrl-C stops it with a "
                  "checkpoint.\n");
  add_case(run, *file);
  run.add_option("--output", options->output, "Folder for the results; default: CASE's name + .out")
      ->type_name("DIR");
  add_threads(run, options->engine.threads);
  add_choice(run, "--device", options->engine.device, device_names(), "the best there is");
  add_transport(run, options->engine.transport);
  CLI::Option* restart = run.add_flag_callback(
      "--restart", [options] { options->earlier = EarlierRun::restart; },
      "Continue from the folder's newest checkpoint, with its --set; with none yet, start");
  run.add_flag_callback(
         "--overwrite", [options] { options->earlier = EarlierRun::overwrite; },
         "Replace an earlier run in the folder")
      ->excludes(restart);
  run.callback([&app, file, options] {
    settle_threads(options->engine, app);
    options->engine.log = app.console.log();
    options->status = app.console.status();
    run_case(*file, app.solvers, *options, app.ranks);
  });
}

void add_check(CLI::App& parent, const App& app) {
  const auto file = std::make_shared<CaseFile>();
  const auto options = std::make_shared<CheckOptions>(CheckOptions{.engine = {.threads = 0}});
  CLI::App& check =
      add_command(parent, "check", "Find a case's mistakes and size without running it",
                  {"weft check cylinder.toml", "weft check cylinder.toml --fill-cache",
                   "weft check cylinder.toml --converge --set time.end=0.01"});
  add_case(check, *file);
  check.add_flag("--kernels", options->shows_kernels,
                 "Print the kernels that equations are turned into");
  check.add_flag("--converge", options->converges,
                 "Then run it, and again finer in time and in space, and compare its monitors");
  check.add_flag("--fill-cache", options->fills_cache,
                 "Compile all that a run may need, for nodes without a compiler");
  add_threads(check, options->engine.threads);
  add_choice(check, "--device", options->engine.device, device_names(), "the best there is");
  check.callback([&app, file, options] {
    settle_threads(options->engine, app);
    options->engine.log = app.console.log();
    check_case(*file, app.solvers, *options, app.ranks);
    if (options->converges) study_convergence(*file, app.solvers, options->engine, app.ranks);
  });
}

void add_plot(CLI::App& parent, const App& app) {
  const auto options = std::make_shared<PlotOptions>();
  CLI::App& plot = add_command(
      parent, "plot",
      "Draw a run's monitors or spectra, and give the monitors' means and frequencies",
      {"weft plot cylinder.out", "weft plot cylinder.out --only drag,lift --output forces.png"});
  plot.add_option("DIR", options->folder, "The run's output folder; the run may still go on")
      ->required()
      ->type_name("");
  plot.add_option("--only", options->only, "Monitors, or quantities of spectra; default: all")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all();
  plot.add_option("--from", options->from,
                  "Leave out the monitors' samples before this time; default: means leave out the "
                  "transient")
      ->type_name("TIME");
  plot.add_flag("--log", options->is_logarithmic,
                "Draw the monitors' magnitudes on logarithmic axes");
  plot.add_flag("--spectrum", options->wants_frequencies,
                "Draw the monitors' power spectra, and list them in frequencies.csv");
  plot.add_option("--output", options->output,
                  "Default: monitors.png, frequencies.png or spectra.png in DIR")
      ->type_name("FILE");
  plot.callback([&app, options] { plot_command(app, *options); });
}

void add_convert(CLI::App& parent, const App& app) {
  const auto file = std::make_shared<CaseFile>();
  CLI::App& convert =
      add_command(parent, "convert", "Print a case of Neko, Nek5000, nekRS or gevolution in TOML",
                  {"weft convert cylinder.case > converted.toml"});
  add_case(convert, *file);
  convert.callback([&app, file] { convert_command(app, *file); });
}

void add_new(CLI::App& parent, const App& app) {
  const auto example = std::make_shared<std::string>();
  CLI::App& command = add_command(parent, "new", "Copy an example into the current folder",
                                  {"weft new", "weft new cavity"});
  command.add_option("EXAMPLE", *example, "Leave it out to list the examples")->type_name("");
  command.callback([&app, example] { new_command(app, *example); });
}

void add_mesh(CLI::App& parent, const App& app) {
  const auto file = std::make_shared<std::string>();
  CLI::App& mesh = *add_command(parent, "mesh", "Inspect, convert or partition a mesh",
                                {"weft mesh info cylinder.msh"})
                        .require_subcommand(1);
  CLI::App& info =
      add_command(mesh, "info", "Print a mesh's size, quality and boundaries, and draw it",
                  {"weft mesh info cylinder.msh", "weft mesh info --json cylinder.toml"});
  add_mesh_file(info, *file);
  const auto options = std::make_shared<MeshInfoOptions>();
  info.add_flag("--json", options->as_json, "Print it as JSON, and draw only with --picture");
  CLI::Option* picture =
      info.add_option("--picture", options->picture,
                      "Where to draw it; by default FILE.png, in the current folder")
          ->type_name("PNG");
  info.add_flag("--no-picture", options->omits_picture, "Draw nothing")->excludes(picture);
  info.callback([&app, file, options] {
    options->file = *file;
    mesh_info_command(app, *options);
  });

  const auto target = std::make_shared<std::string>();
  CLI::App& convert = add_command(mesh, "convert", "Write a mesh for Neko or for ParaView",
                                  {"weft mesh convert cylinder.msh cylinder.vtu"});
  add_mesh_file(convert, *file);
  convert.add_option("TARGET", *target, "A .nmsh or .vtu file")->required()->type_name("");
  const CLI::Option* overwrite =
      convert.add_flag("--overwrite")->description("Replace TARGET if it exists");
  convert.callback([&app, file, target, overwrite] {
    mesh_convert_command(app, *file, *target, overwrite->count() > 0);
  });

  const auto parts = std::make_shared<int>();
  CLI::App& partition =
      add_command(mesh, "partition", "Partition a mesh into the cache, for a later run",
                  {"weft mesh partition cylinder.toml --ranks 16"});
  add_mesh_file(partition, *file);
  partition.add_option("--ranks", *parts, "How many ranks that run will have")
      ->required()
      ->check(CLI::Range(2, most_ranks).description(""))
      ->type_name("N");
  partition.callback([&app, file, parts] { mesh_partition_command(app, *file, *parts); });
}

void add_bench(CLI::App& parent, const App& app) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& bench =
      add_command(parent, "bench", "Measure a device's limits, and each kernel against them",
                  {"weft bench --only limits"});
  add_choice(bench, "--device", options->engine.device, device_names(), "the best there is");
  add_threads(bench, options->engine.threads);
  add_transport(bench, options->engine.transport);
  bench.add_option("--order", options->order, "Polynomial degree; default: 7")
      ->check(CLI::Range(1, highest_order).description(""))
      ->type_name("N");
  bench.add_option("--elements", options->elements, "About how many; default: out of cache")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  add_choice(bench, "--only", options->only, bench_parts(), "all");
  add_choice(bench, "--shape", options->shape, bench_shapes(), "all");
  bench.add_flag("--json", options->as_json, "Print JSON, and the tables on standard error");
  bench.callback([&app, options] {
    settle_threads(options->engine, app);
    bench_command(app, *options);
  });
}

void add_keys(CLI::App& parent, const App& app) {
  CLI::App& keys = add_command(parent, "keys", "Print the reference of a case's keys, as Markdown",
                               {"weft keys --schema > weft.schema.json"});
  const CLI::Option* schema =
      keys.add_flag("--schema")->description("Print it as a JSON Schema, for editors");
  keys.callback([&app, schema] { keys_command(app, schema->count() > 0); });
}

void add_commands(CLI::App& parser, const App& app) {
  parser.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  parser.set_help_flag("-h,--help", "Print this help");
  parser.set_version_flag("--version", version_line(), "Print the version");
  parser.require_subcommand(1);
  add_run(parser, app);
  add_check(parser, app);
  add_plot(parser, app);
  add_convert(parser, app);
  add_new(parser, app);
  add_mesh(parser, app);
  add_bench(parser, app);
  add_keys(parser, app);
  add_command(parser, "info", "Print the version, devices, transports, compiler and cache",
              {"weft info"})
      .callback([&app] { info_command(app); });
  parser.footer(overview);  // Last, or the commands would inherit it.
}

// Names the mistyped command if that is what it was, else points to the help of the one reached.
InputError usage_error(const CLI::App& parser, const CLI::ParseError& error) {
  const CLI::App* command = &parser;
  std::string typed = "weft";
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    typed += " " + command->get_name();
  }
  std::vector<std::string> names;
  for (const CLI::App* choice : command->get_subcommands({})) names.push_back(choice->get_name());
  const std::vector<std::string> rest = command->remaining();
  if (names.empty() || rest.empty()) {
    return {{.key = typed}, error.what(), fmt::format("see `{} --help`", typed)};
  }
  return {{.key = typed},
          fmt::format("there is no command '{}'", rest.front()),
          suggest_name(rest.front(), names)};
}

void carry_out(std::vector<std::string> arguments, const App& app) {
  CLI::App parser("weft runs a simulation from a short case file.", "weft");
  add_commands(parser, app);
  if (arguments.empty()) throw InputError(parser.help());
  std::ranges::reverse(arguments);  // As CLI11 takes them.
  try {
    parser.parse(arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream stream;
    parser.exit(request, stream, stream);
    const std::string text = stream.str();
    app.console.print(text.substr(0, text.find_last_not_of('\n') + 1));
  } catch (const CLI::ParseError& error) {
    throw usage_error(parser, error);
  }
}

int report_shared_errors(std::vector<std::string> arguments, const App& app) {
  const auto fail_together = [&](const std::exception& error, int status) {
    app.console.print_error(error.what());
    await_other_ranks(error.what(), status, app.ranks);
    return status;
  };
  try {
    carry_out(std::move(arguments), app);
    return success;
  } catch (const InputError& error) {
    return fail_together(error, bad_input);
  } catch (const Divergence& error) {
    return fail_together(error, diverged);
  } catch (const SharedError& error) {
    return fail_together(error, failure);
  }
}

}  // namespace

int run_command_line(std::vector<std::string> arguments, const App& app) {
  if (app.ranks.size() > 1) {
    end_job_on_uncaught_error();
    return report_shared_errors(std::move(arguments), app);
  }
  try {
    return report_shared_errors(std::move(arguments), app);
  } catch (const std::exception&) {
    app.console.print_error(describe_current_error());
    return failure;
  }
}

}  // namespace weft
