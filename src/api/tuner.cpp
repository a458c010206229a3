// The autotuner: climbs along one size at a time, by doubling and halving, until nothing gains or the time is up.
//
// Each trial has a session of its own, and must give the first results. One that seems faster must win again beside the
// best.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>

#include "api/program.hpp"
#include "keel/testing.hpp"
#include "trace/library.hpp"
#include "tuning/size_table.hpp"

namespace keel::detail {
namespace {

using Clock = std::chrono::steady_clock;
using tuning::SizeValues;

constexpr double min_gain = 1.02;  // Less is noise.
constexpr double hopeless_loss = 1.3;
constexpr double min_batch_seconds = 2e-3;
constexpr int batches = 5;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// The program at one choice of sizes, compiled and with its arguments on the device.
class Trial {
 public:
  Trial(const Program& original, SizeValues sizes, std::span<const runtime::Argument> arguments)
      : sizes_(std::move(sizes)),
        program_(open(original.session(), sizes_), original.definition()),
        arguments_(arguments) {
    time_batch();
    calls_ = static_cast<int>(std::clamp(min_batch_seconds / time_batch(), 1.0, 1000.0));
  }

  [[nodiscard]] const SizeValues& sizes() const { return sizes_; }
  [[nodiscard]] Values results() const { return hold(program_.run(arguments_)); }

  [[nodiscard]] std::map<std::string_view, tuning::Sizes::Use> uses() const {
    return program_.session().options().sizes.uses();
  }

  /// The seconds of one call: the least of some batches, or of fewer if it is far above `rival`.
  [[nodiscard]] double time(double rival) const {
    double least = time_batch();
    for (int k = 1; k < batches && (k == 1 || least < hopeless_loss * rival); ++k)
      least = std::min(least, time_batch());
    return least;
  }

 private:
  /// Nothing that watches may slow it down.
  static std::shared_ptr<Session> open(const Session& original, const SizeValues& sizes) {
    Config config = original.config();
    config.device = original.info().id;
    config.sizes = sizes;
    config.log = config.debugging = config.profile = false;
    config.dump_ir.clear();
    config.dump_source = config.dump_binary = std::filesystem::path();
    return std::make_shared<Session>(config, backend::open_device(config));
  }

  double time_batch() const {
    const Clock::time_point start = Clock::now();
    for (int k = 0; k < calls_; ++k) program_.run(arguments_);
    program_.session().sync();
    return seconds_since(start) / calls_;
  }

  SizeValues sizes_;
  Program program_;
  std::span<const runtime::Argument> arguments_;
  int calls_ = 1;
};

class Search {
 public:
  Search(const Program& program, const TuningOptions& options, Fields arguments)
      : program_(program), options_(options), arguments_(program.bind(arguments)) {
    // Each session uploads a copy on the host once, and that holds no memory on any device.
    for (runtime::Argument& argument : arguments_) {
      if (auto* storage = std::get_if<runtime::StoragePtr>(&argument))
        *storage = std::make_shared<runtime::Storage>((*storage)->copy_to_host(), (*storage)->bytes());
    }
  }

  Tuning run() {
    best_ = std::make_unique<Trial>(program_, program_.session().config().sizes, arguments_);
    expected_ = best_->results();
    tuning_.seconds_before = tuning_.seconds_after = best_->time(std::numeric_limits<double>::infinity());
    tried_.insert(best_->sizes());
    say(fmt::format("start: {}", time_text(tuning_.seconds_before)));

    attempt({}, "Keel's own sizes", 1 / min_gain);  // They win a tie.
    for (bool gained = true; gained;) {
      gained = false;
      for (const std::string_view size_class : tuning::size_classes) {
        for (const auto& [name, use] : best_->uses()) {
          if (tuning::size_table().find(name)->second.size_class == size_class) gained |= climb(std::string(name));
        }
      }
    }
    keep_best();
    say(fmt::format("{} after {} trials: {}, {:.2f} times as fast", is_late() ? "out of time" : "done", tuning_.trials,
                    time_text(tuning_.seconds_after), tuning_.seconds_before / tuning_.seconds_after));
    return tuning_;
  }

 private:
  static std::string time_text(double seconds) { return fmt::format("{:.4g} ms", 1e3 * seconds); }

  [[nodiscard]] bool is_late() const { return seconds_since(start_) >= options_.seconds; }

  void say(std::string_view text) const {
    const std::string line = fmt::format("[{:5.1f} of {} s] {}", seconds_since(start_), options_.seconds, text);
    options_.progress ? options_.progress(line) : fmt::print(stderr, "{}\n", line);
  }

  void keep_best() {
    tuning_.sizes = best_->sizes();
    if (!options_.file.empty()) save_tuning(options_.file, tuning_.sizes);
  }

  /// Goes up for as long as that gains, or else down. A step over a plateau is a long one.
  bool climb(const std::string& name) {
    for (const bool up : {true, false}) {
      bool gained = false;
      while (step(name, up, 2) || step(name, up, 8)) gained = true;
      if (gained) return true;
    }
    return false;
  }

  bool step(const std::string& name, bool up, std::int64_t factor) {
    const auto uses = best_->uses();
    if (!uses.contains(name)) return false;
    const auto& [value, range] = uses.at(name);
    constexpr std::int64_t highest = std::int64_t{1} << 56;
    const std::int64_t next = range.nearest(up ? std::clamp<std::int64_t>(value, 1, highest) * factor : value / factor);
    if (next == value || next > range.most) return false;
    SizeValues sizes = best_->sizes();
    sizes[name] = next;
    return attempt(sizes, fmt::format("{}={}", name, next));
  }

  /// Whether those sizes have become the best.
  bool attempt(const SizeValues& sizes, std::string_view change, double gain = min_gain) {
    if (is_late() || !tried_.insert(sizes).second) return false;
    ++tuning_.trials;
    try {
      auto trial = std::make_unique<Trial>(program_, sizes, arguments_);
      if (const auto difference = difference_of(*trial)) return reject(change, *difference);
      const double seconds = trial->time(tuning_.seconds_after);
      const bool wins =
          seconds < tuning_.seconds_after * (gain < 1 ? hopeless_loss : 1 / gain) && wins_again(*trial, gain);
      say(fmt::format("{}: {}{}", change, time_text(seconds), wins ? ", the best so far" : ""));
      if (!wins) return false;
      best_ = std::move(trial);
      tuning_.seconds_after = seconds;
    } catch (const Error& error) {
      return reject(change, error.what());
    }
    keep_best();
    return true;
  }

  /// The best is timed anew, since a device's speed drifts.
  [[nodiscard]] bool wins_again(const Trial& trial, double gain) const {
    const double rival = best_->time(tuning_.seconds_after);
    return trial.time(rival) * gain < rival;
  }

  [[nodiscard]] std::optional<std::string> difference_of(const Trial& trial) const {
    const Values results = trial.results();
    for (std::size_t k = 0; k < results.size(); ++k) {
      const std::array type{trace::type_of(results[k])};
      if (const auto found = first_difference({&results[k], 1}, {&expected_[k], 1}, type, results[k].term()->rank(),
                                              options_.tolerance)) {
        return fmt::format("it gives {} in place of {}", found->actual, found->expected);
      }
    }
    return std::nullopt;
  }

  bool reject(std::string_view change, std::string_view cause) {
    ++tuning_.rejected;
    say(fmt::format("{}: rejected: {}", change, cause.substr(0, cause.find('\n'))));
    return false;
  }

  const Program& program_;
  const TuningOptions& options_;
  Clock::time_point start_ = Clock::now();
  std::vector<runtime::Argument> arguments_;
  std::unique_ptr<Trial> best_;
  Values expected_;
  std::set<SizeValues> tried_;
  Tuning tuning_;
};

}  // namespace

Tuning tune_program(const Program& program, const TuningOptions& options, Fields arguments) {
  if (!(options.seconds >= 0)) throw UsageError(fmt::format("the tuner cannot search for {} seconds", options.seconds));
  if (program.session().ranks())
    throw UsageError("the tuner times one device. Tune in an ordinary Context, on one rank's `part` of the arrays.");
  return Search(program, options, arguments).run();
}

}  // namespace keel::detail
