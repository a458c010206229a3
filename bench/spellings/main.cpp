// keel-bench-spellings: whether a program's time depends on how it is written. KEEL_DEVICE chooses the device.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "harness/calls.hpp"
#include "spellings/programs.hpp"

namespace keel::bench {
namespace {

struct Options {
  std::int64_t rows = 5000, columns = 6000, rounds = 96;
  std::string filter;
  bool explains = false;
};

/// Prints each member's time, and its ratio to the first's.
void measure(const Family& family, const Array<float, 2>& first, const Array<float, 2>& second,
             const Options& options) {
  std::optional<double> base;
  for (const auto& [name, program] : family.members) {
    if (base && (family.name + ": " + name).find(options.filter) == std::string::npos) continue;
    const auto function = compile([&program = program](const Grid& a, const Grid& b) { return program(a, b); });
    if (options.explains) std::puts(function.explain(first, second).c_str());
    const auto call = [&] { function(first, second); };
    call();
    const std::int64_t before = stats().kernels_launched;
    const double rough = time_calls(default_context(), 1, call, 1);
    const std::int64_t launches = stats().kernels_launched - before;
    const double time = time_calls(default_context(), static_cast<int>(std::clamp(20 / rough, 1.0, 200.0)), call);
    base = base.value_or(time);
    std::printf("%-32s %-20s %10.4f ms %6.2f %5ld launches\n", family.name.c_str(), name.c_str(), time, time / *base,
                launches);
  }
}

void measure_all(const Options& options) {
  const auto [first, second] = run(random_uniform<float>({options.rows, options.columns}, 1),
                                   random_uniform<float>({options.rows, options.columns}, 2));
  std::printf("%s, %ld by %ld\n", default_context().device().name.c_str(), options.rows, options.columns);
  std::vector<Family> families = equal_spellings();
  families.push_back(time_loops(options.rounds));
  for (const Family& family : families) {
    if (std::ranges::any_of(family.members, [&](const Family::Member& member) {
          return (family.name + ": " + member.name).find(options.filter) != std::string::npos;
        }))
      measure(family, first, second, options);
  }
}

}  // namespace
}  // namespace keel::bench

int main(int argc, char** argv) try {
  keel::bench::Options options;
  CLI::App app("Times equal spellings of programs, and additions to a time loop. A ratio is to the first of a family.");
  app.add_option("--rows", options.rows, "Of the grids")->check(CLI::Range(16, 1 << 24))->capture_default_str();
  app.add_option("--columns", options.columns, "Of the grids")->check(CLI::Range(16, 1 << 24))->capture_default_str();
  app.add_option("--rounds", options.rounds, "Of the time loop")->check(CLI::Range(1, 256))->capture_default_str();
  app.add_option("--filter", options.filter, "Only the programs whose \"family: member\" contains this text");
  app.add_flag("--explain", options.explains, "Print each plan");
  CLI11_PARSE(app, argc, argv);
  keel::bench::measure_all(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
