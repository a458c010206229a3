// keel-bench: Keel's time beside a peer's, for each workload. It fails on a wrong result, and not on a slow one.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <keel/context.hpp>
#include <keel/error.hpp>

#include "absence.hpp"
#include "harness/report.hpp"

namespace keel::bench {
namespace {

struct Options {
  std::string device;
  std::vector<std::string> filters;
  std::vector<std::string> exclusions;
  std::string json;
  std::string table;
  std::optional<Peer> peer;
  int log2_size = 0;
  Method method;
};

void describe(CLI::App& app, Options& options) {
  std::map<std::string, Peer> peers;
  for (const Peer peer : {Peer::cub, Peer::thrust, Peer::torch, Peer::jax, Peer::openmp}) peers[name_of(peer)] = peer;

  app.add_option("--device", options.device, "cuda, opencl, cpu or interpreter; the best present if not given");
  app.add_option("--table", options.table, "Take the rows and peers of this back end, in place of the device's own")
      ->check(CLI::IsMember({"cuda", "opencl", "cpu"}));
  app.add_option("--filter", options.filters, "Only rows with one of these numbers or parts of a name")->delimiter(',');
  app.add_option("--exclude", options.exclusions, "Leave such rows out, as in cliff,latency")->delimiter(',');
  app.add_option("--json", options.json, "Also write the results to this file");
  app.add_option("--log2-size", options.log2_size, "Arrays have 2^N elements: 28 on a GPU, 26 on the CPU, else 12")
      ->check(CLI::Range(8, 30));
  app.add_option_function<std::string>(
         "--peer", [&options, peers](const std::string& name) { options.peer = peers.at(name); },
         "Compare with this peer, in place of each row's own")
      ->check(CLI::IsMember(peers));
  app.add_option("--rounds", options.method.rounds, "Timed batches for each side, of which the median counts")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--batch-seconds", options.method.batch_seconds, "The least length of a batch of calls")
      ->check(CLI::Range(0.0, 10.0))
      ->capture_default_str();
  app.add_option("--python", options.method.python, "The interpreter that has torch and jax")->capture_default_str();
  app.add_flag_callback(
      "--no-python", [&] { options.method.python.clear(); }, "Leave out the peers in Python, which start slowly");
}

bool matches(const Row& row, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const bool is_number = pattern.find_first_not_of("0123456789") == std::string::npos;
    return is_number ? row.number == pattern : row.name.find(pattern) != std::string::npos;
  });
}

/// A required ratio binds only against the peers it names.
Target only(Peer peer, const std::vector<Target>& targets) {
  const auto own = std::ranges::find(targets, std::vector{peer}, &Target::peers);
  if (own != targets.end()) return *own;
  return {.peers = {peer}, .peer_workload = targets.empty() ? nullptr : targets.front().peer_workload};
}

std::vector<Row> chosen_rows(const Options& options, const std::string& backend) {
  std::vector<Row> rows = rows_for(backend, options.log2_size);
  std::erase_if(rows, [&](const Row& row) {
    return (!options.filters.empty() && !matches(row, options.filters)) || matches(row, options.exclusions);
  });
  if (rows.empty()) throw std::runtime_error("no row for " + backend + " matches the filter");
  if (options.peer) {
    for (Row& row : rows) row.targets = {only(*options.peer, row.targets)};
  }
  return rows;
}

int run_rows(Options options) {
  setenv("CUDA_CACHE_DISABLE", "1", 0);  // NVIDIA's own cache would flatter the first call.

  // Each row has a context of its own. This one keeps the device open between them.
  std::optional<Context> context;
  try {
    context.emplace(Config{.device = options.device});
  } catch (const DeviceError& error) {
    if (!examples::lacks_device(options.device)) throw;
    std::fprintf(stderr, "%s\n", error.what());
    return 77;  // CTest shows this as skipped.
  }
  const DeviceInfo& device = context->device();
  if (options.log2_size == 0) options.log2_size = device.is_gpu ? 28 : device.backend == "interpreter" ? 12 : 26;

  const std::vector<Row> rows = chosen_rows(options, options.table.empty() ? device.backend : options.table);
  Bench bench(device, options.method, rows);
  const auto versions = bench.versions();  // Waits for the Python peers, whose start would slow the first timings.
  Report report(device, options.log2_size, bench.copy_bandwidth(std::int64_t{1} << options.log2_size));
  for (const Row& row : rows) report.add(row, bench.measure(row));
  report.print_summary(versions);
  if (!options.json.empty()) report.save_json(options.json, versions);
  return report.has_errors() ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace keel::bench

int main(int argc, char** argv) try {
  keel::bench::Options options;
  CLI::App app("Times Keel beside CUB, cuSPARSE, torch.compile, JAX and OpenMP. Each result is checked first.");
  keel::bench::describe(app, options);
  CLI11_PARSE(app, argc, argv);
  return keel::bench::run_rows(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
