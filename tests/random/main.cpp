// keel_random_programs: runs random programs on the device that KEEL_DEVICE names, and on the interpreter.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cmath>
#include <csignal>
#include <map>
#include <mutex>

#include "random/judge.hpp"
#include "support/device.hpp"
#include "support/intercepted.hpp"

namespace keel::test::generator {
namespace {

struct Options {
  std::uint64_t first = 0, count = 100;
  std::pair<std::string, std::string> replacement;
  std::set<std::string> favoured;
  int most_disagreements = 1;
  double seconds = HUGE_VAL;
  bool shrinks = true, nests = false, shows = false, counts = false;
};

/// Notes what one program has asked of the device, and plants a bug in its kernels if that is wanted.
class Observer final : public Interceptor {
 public:
  explicit Observer(const Options& options) : text_(options.replacement.first), instead_(options.replacement.second) {}

  void before(std::string_view work) override {
    const std::scoped_lock lock(mutex_);
    seen_.emplace(work);
  }

  std::string edit(std::string source) override {
    const std::size_t place = source.find(text_);
    return place == std::string::npos ? source : source.replace(place, text_.size(), instead_);
  }

  [[nodiscard]] std::string edit_name() const override { return text_ + instead_; }
  std::set<std::string> take_seen() { return std::exchange(seen_, {}); }

 private:
  std::string text_, instead_;
  std::mutex mutex_;
  std::set<std::string> seen_;
};

/// So that a crash or a hang names its program too.
class Watchdog {
 public:
  static void watch(std::uint64_t seed) {
    *fmt::format_to_n(message.data(), message.size() - 1, "seed {} crashed or did not end\n", seed).out = 0;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM}) std::signal(signal, report);
    alarm(most_seconds);
  }

 private:
  static void report(int signal) {
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, message.data(), std::strlen(message.data()));
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static constexpr unsigned most_seconds = 600;
  static inline std::array<char, 64> message{};
};

void print_program(const Record& record) { fmt::print("  {}\n", fmt::join(record.lines, "\n  ")); }

int run_programs(const Options& options) {
  const auto observer = std::make_shared<Observer>(options);
  std::uint64_t seed = options.first;
  const Opener open = [&](const Config& config) {
    Watchdog::watch(seed);
    const bool is_observed = (options.counts || !options.replacement.first.empty()) && config.device != "interpreter";
    return is_observed ? make_intercepted_context(config, observer) : make_context(config);
  };
  std::map<std::string, int> programs_with;
  int disagreements = 0, threw = 0;
  const auto start = std::chrono::steady_clock::now();
  const auto has_time = [&] {
    return std::chrono::steady_clock::now() - start < std::chrono::duration<double>(options.seconds);
  };
  for (; seed < options.first + options.count && disagreements < options.most_disagreements && has_time(); ++seed) {
    Watchdog::watch(seed);
    const Sketch sketch{.seed = seed, .favoured = options.favoured, .nests = options.nests};
    const Verdict verdict = judge(sketch, open);
    threw += verdict.threw ? 1 : 0;
    for (const std::string& name : joined(verdict.record.recipes, observer->take_seen())) ++programs_with[name];
    if (options.shows) print_program(verdict.record);
    if (verdict.kind.empty()) continue;
    ++disagreements;
    fmt::print("seed {}{}: {}: {}\n", seed, verdict.tiles.empty() ? "" : " with tiles=" + verdict.tiles, verdict.kind,
               verdict.details);
    std::fflush(stdout);
    if (!options.shrinks) continue;
    const Verdict small = judge(shrink(sketch, verdict, open), open);
    fmt::print("shrunk from {} parts to {}: {}\n", verdict.record.parts.size(), small.record.parts.size(),
               small.details);
    print_program(small.record);
  }
  for (const auto& [name, count] : programs_with) {
    if (options.counts) fmt::print("{:6} {}\n", count, name);
  }
  fmt::print("{} programs from seed {} on {}: {} threw as they should, and {} disagreed\n", seed - options.first,
             options.first, context().device().name, threw, disagreements);
  return disagreements == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace keel::test::generator

int main(int argc, char** argv) {
  keel::test::generator::Options options;
  CLI::App app("Runs random programs on the device that KEEL_DEVICE names, and on the interpreter.");
  app.add_option("--first", options.first, "The first seed")->capture_default_str();
  app.add_option("--count", options.count, "How many programs")->capture_default_str();
  app.add_option("--seconds", options.seconds, "Start no further program after that long");
  app.add_option("--most-disagreements", options.most_disagreements, "Stop after that many")->capture_default_str();
  app.add_option("--favour", options.favoured, "Recipes to choose more often, which changes each seed's program")
      ->delimiter(',')
      ->check(CLI::IsMember(keel::test::generator::recipe_names()));
  app.add_flag("--nests", options.nests, "Give every program a nest, which changes most seeds' programs");
  app.add_flag("!--no-shrinking", options.shrinks, "Give only the seed of a disagreement");
  app.add_flag("--show", options.shows, "Print each program");
  app.add_flag("--counts", options.counts, "Say how many programs had each recipe and each kind of kernel");
  app.add_option("--replace", options.replacement, "Plant a bug: some text of the kernels, and what takes its place");
  CLI11_PARSE(app, argc, argv);
  return keel::test::device_is_present() ? keel::test::generator::run_programs(options) : keel::test::skipped;
}
