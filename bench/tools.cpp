// keel-bench-tools: how near the profiler's times are to those of an unwatched run, and what the tuner wins back from a
// bad start. KEEL_DEVICE chooses the device.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "harness/calls.hpp"
#include "hotspot.hpp"

namespace keel::bench {
namespace {

using Sizes = std::map<std::string, std::int64_t>;

struct Options {
  int log2_side = 13;
  int calls = 20;
  double tuning_seconds = 10;
};

void measure(const char* name, const Options& options, const Array<float, 2>& grid, const auto& program) {
  const auto time_with = [&](const Sizes& sizes) {
    const Context context({.sizes = sizes});
    const auto function = context.compile(program);
    return time_calls(context, options.calls, [&] { function(grid); });
  };
  const double usual = time_with({});

  const Context watched({.profile = true});
  const auto function = watched.compile(program);
  function(grid);
  watched.clear_profile();
  for (int k = 0; k < options.calls; ++k) function(grid);
  double profiled = 0;
  const auto report = nlohmann::json::parse(watched.report(ReportFormat::json));
  for (const char* list : {"kernels", "copies"}) {
    for (const auto& row : report.at(list)) profiled += 1e3 * row.at("seconds").template get<double>() / options.calls;
  }
  std::printf("%-9s %9.4f ms   profiler %9.4f (%.3f)", name, usual, profiled, profiled / usual);

  if (options.tuning_seconds > 0) {
    const Sizes bad{{"group_size", 32}, {"register_tile_size", 1}, {"num_groups", 16}, {"tile_size", 2}};
    const Tuning tuning = Context({.sizes = bad}).compile(program).tune({.seconds = options.tuning_seconds}, grid);
    const double tuned = time_with(tuning.sizes);
    std::printf("   bad start %9.4f   tuned %9.4f (%.3f), %d trials, %d rejected", 1e3 * tuning.seconds_before, tuned,
                tuned / time_with({}), tuning.trials, tuning.rejected);
  }
  std::printf("\n");
}

void measure_all(const Options& options) {
  using Grid = ArrayExpr<float, 2>;
  const std::int64_t side = std::int64_t{1} << options.log2_side;
  const Array<float, 2> grid({side, side}, run(random_uniform<float>({side, side}, 1)).to_vector());
  std::printf("%s, a grid of side %ld\n", default_context().device().name.c_str(), side);
  measure("map", options, grid, [](const Grid& xs) { return 2 * xs + 1; });
  measure("fold", options, grid, [](const Grid& xs) { return unit(sum(xs * xs)); });
  measure("scan", options, grid, [](const Grid& xs) { return inclusive_scan(flatten(xs), std::plus<>{}); });
  measure("transpose", options, grid, [](const Grid& xs) { return transpose(xs) + 1; });
  measure("hotspot", options, grid, [](const Grid& xs) { return examples::hotspot(16, xs, xs); });
}

}  // namespace
}  // namespace keel::bench

int main(int argc, char** argv) try {
  keel::bench::Options options;
  CLI::App app("Checks the profiler's times, and the tuner's search. A ratio is to the time at Keel's own sizes.");
  app.add_option("--log2-side", options.log2_side, "The grid has sides of 2^N")
      ->check(CLI::Range(4, 15))
      ->capture_default_str();
  app.add_option("--calls", options.calls, "In a batch")->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--tuning-seconds", options.tuning_seconds, "For each program; 0 leaves the tuner out")
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  keel::bench::measure_all(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
