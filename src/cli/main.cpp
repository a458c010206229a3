// The `keel` command: its flags and subcommands. It exits with 2 after misuse, and with 1 after any other error.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "api/settings.hpp"
#include "cli/commands.hpp"
#include "keel/error.hpp"
#include "support/input.hpp"
#include "tuning/size_table.hpp"

namespace keel::detail::cli {
namespace {

constexpr int failed = 1, misused = 2;

/// Takes one value each time that it is given, and leaves what follows alone.
CLI::Option* add_repeated(CLI::App& app, const std::string& flag, const std::string& help,
                          const std::function<void(const std::string&)>& take) {
  return app
      .add_option_function<std::vector<std::string>>(
          flag, [take](const std::vector<std::string>& values) { std::ranges::for_each(values, take); }, help)
      ->allow_extra_args(false);
}

void add_flags(CLI::App& app, Request& request) {
  Config& config = request.config;
  const auto add_setting = [&](const std::string& flag, const char* setting, const char* form,
                               const std::string& help) {
    add_repeated(app, flag, help, [&config, setting](const std::string& text) {
      set_from_text(config, setting, text);
    })->type_name(form);
  };
  const auto add_compiler_option = [&](const std::string& flag, const std::string& help,
                                       std::vector<std::string>& options) {
    add_repeated(app, flag, help, [&options](const std::string& option) {
      options.push_back(option);
    })->type_name("OPTION");
  };

  app.option_defaults()->group("Device");
  add_setting("-d,--device", "device", "NAME", "cuda, opencl, cpu or interpreter, perhaps with :1 or :part of a name");
  app.add_option("-p,--platform", request.platform, "Part of the name of an OpenCL platform")->type_name("NAME");
  add_setting("--threads", "threads", "N", "Threads of the cpu device");
  add_setting("--memory-limit", "memory_limit", "BYTES", "A cap on device memory, such as 2GiB");
  app.add_flag("--fast-math", config.fast_math, "Allow contraction and approximate instructions");
  app.add_flag("--deterministic", config.deterministic, "Make colliding scatters repeat bit for bit");

  app.option_defaults()->group("Watching");
  app.add_flag("-L,--log", config.log, "Log each compile, allocation, copy and launch");
  add_setting("--log-file", "log_file", "FILE", "Append the log to this file");
  app.add_flag("-D,--debugging", config.debugging, "Wait after each launch, and log its time");
  app.add_flag("-P,--profile", request.prints_report, "Print the profiler's table on standard error");
  app.add_option("--profile-json", request.report_json, "Write the profile as JSON")->type_name("FILE");
  app.add_option("--timeline", request.timeline, "Write the profile as a timeline for Perfetto")->type_name("FILE");
  add_setting("--dump-ir", "dump_ir", "PASS", "Log the program after that pass, or after all");

  app.option_defaults()->group("Sizes");
  app.add_flag("--print-sizes", request.prints_sizes, "List the sizes, or those of a program, and stop");
  add_setting("--size", "sizes", "NAME=VALUE", "Set one size");
  for (const std::string_view size_class : tuning::size_classes) {
    std::string flag =
        size_class == "register_tile_size" ? "--default-reg-tile-size" : fmt::format("--default-{}", size_class);
    std::ranges::replace(flag, '_', '-');
    add_repeated(app, flag, fmt::format("Set all sizes of the class {}", size_class),
                 [&config, size_class](const std::string& text) {
                   set_from_text(config, "sizes", fmt::format("{}={}", size_class, text));
                 })
        ->type_name("N");
  }
  add_setting("--tuning", "tuning_file", "FILE", "Read sizes from this file");
  add_setting("--strategy", "strategies", "NAME=CHOICE", "Force an algorithm, or switch an optimisation");

  app.option_defaults()->group("Kernels");
  add_compiler_option("--nvrtc-option", "A further option for NVRTC", config.nvrtc_options);
  add_compiler_option("--opencl-option", "A further option for OpenCL's compiler", config.opencl_options);
  add_compiler_option("--cxx-option", "A further option for the C++ compiler", config.cxx_options);
  add_setting("--dump-source", "dump_source", "FOLDER", "Write each kernel's source there");
  add_setting("--load-source", "load_source", "FOLDER", "Take the sources that are there, perhaps edited");
  add_setting("--dump-ptx,--dump-binary", "dump_binary", "FOLDER", "Write each kernel's PTX or binary there");
  add_setting("--load-ptx,--load-binary", "load_binary", "FOLDER", "Take the PTX or binaries that are there");
  app.option_defaults()->group("Options");
}

using Command = void (*)(const Request&);

/// The one that is given sets `chosen`.
void add_commands(CLI::App& app, Request& request, Command& chosen) {
  const auto add = [&](const char* name, const char* help, Command command) {
    return app.add_subcommand(name, help)->fallthrough()->callback([&chosen, command] { chosen = command; });
  };
  const auto add_with_program = [&](const char* name, const char* help, Command command) {
    CLI::App* const added = add(name, help, command);
    added->add_option("PROGRAM", request.program, "A file that Function::save wrote")->required();
    if (command != explain) {
      added->add_option(
          "INPUT", request.inputs,
          "For each parameter: a .npy file, a number, or - for Futhark values on standard input. With none, all "
          "come from there.");
    }
    return added;
  };
  add("devices", "List the devices present, best first, and say why a back end has none", list_devices);
  const auto add_for_ranks = [&](const char* name, const char* help, Command command) {
    CLI::App* const added = add_with_program(name, help, command);
    added->add_flag("--mpi", request.uses_mpi, "Split the work among the ranks that mpirun has started");
    return added;
  };
  add_for_ranks("run", "Run a saved program", run)
      ->add_option("-o,--output", request.outputs,
                   "A .npy file for each result. With none, they are printed as Futhark values.");
  add_for_ranks("bench", "Time a saved program", bench)
      ->add_option("--runs", request.runs, "Timed calls")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();

  CLI::App* const tuner = add_with_program("tune", "Search for the sizes at which a saved program is fastest", tune);
  TuningOptions& tuning = request.tuning;
  tuner->add_option("-o,--output", tuning.file, "The tuning file to write")->required();
  tuner->add_option("--seconds", tuning.seconds, "The time to search for")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  tuner->add_option("--relative", tuning.tolerance.relative, "How far floating results may move")
      ->capture_default_str();
  tuner->add_option("--absolute", tuning.tolerance.absolute, "And how far beyond that")->capture_default_str();

  add_for_ranks("explain", "Show a saved program's signature and kernels", explain);
  add("cache", "Show the folder of compiled kernels", show_cache)->add_flag("--clear", request.clears, "Remove them");
}

int run_command(int argc, char** argv) {
  Request request;
  Command chosen = nullptr;
  CLI::App app("Runs, times and tunes programs that Keel has saved. Options may follow the subcommand.", "keel");
  app.set_version_flag("--version", "keel " KEEL_VERSION);
  app.require_subcommand(0, 1);
  add_flags(app, request);
  add_commands(app, request, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : misused;
  }
  if (request.prints_sizes) chosen = print_sizes;
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return misused;
  }
  chosen(request);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_in("standard output", system_cause());
  return 0;
}

}  // namespace
}  // namespace keel::detail::cli

int main(int argc, char** argv) try {
  return keel::detail::cli::run_command(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "keel: %s\n", error.what());
  return dynamic_cast<const keel::UsageError*>(&error) != nullptr ? keel::detail::cli::misused
                                                                  : keel::detail::cli::failed;
}
