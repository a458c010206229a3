#include "harness/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace keel::bench {
namespace {

void check(Contender& side, const std::string& name, const std::vector<Expected>& expected) {
  std::vector<Place> places(expected.size());
  std::ranges::transform(expected, places.begin(), &Expected::place);
  const std::vector<double> values = side.sample(places);
  for (std::size_t k = 0; k < expected.size(); ++k) {
    if (std::abs(values.at(k) - expected[k].value) <= expected[k].tolerance) continue;
    std::ostringstream text;
    text.precision(10);
    text << name << " is wrong: element " << places[k].index << " of result " << places[k].result << " is " << values[k]
         << ", not " << expected[k].value;
    throw std::runtime_error(text.str());
  }
}

/// One side's timings. A batch is long enough that the wait at its end hardly counts.
class Timings {
 public:
  Timings(Contender& side, double batch_seconds) : side_(side) {
    double seconds = side.time(1);
    for (int attempt = 0; attempt < 2 && seconds < batch_seconds; ++attempt) {
      calls_ = static_cast<int>(std::clamp(std::ceil(calls_ * batch_seconds / seconds), 1.0, 10'000.0));
      seconds = side.time(calls_);
    }
    warms_up_ = seconds / calls_ < long_call_seconds;
  }

  /// An untimed call takes the device and the caches back from the other sides.
  void add_round() {
    if (warms_up_) side_.time(1);
    seconds_.push_back(side_.time(calls_) / calls_);
  }

  double median() {
    std::ranges::sort(seconds_);
    return seconds_[seconds_.size() / 2];
  }

 private:
  /// A call of this length hardly feels what ran before it.
  static constexpr double long_call_seconds = 0.3;

  Contender& side_;
  int calls_ = 1;
  bool warms_up_ = true;
  std::vector<double> seconds_;
};

bool has_cuda() {
  return std::ranges::any_of(devices(), [](const DeviceInfo& device) { return device.backend == "cuda"; });
}

/// Keel with a strategy forced goes by that strategy.
std::string label_of(Peer peer, const Target& target) {
  std::string label;
  for (const auto& [name, choice] : target.strategies)
    label.append(label.empty() ? "" : ",").append(name).append("=").append(choice);
  return label.empty() ? name_of(peer) : label;
}

void compare(Comparison& comparison, double keel_seconds) {
  const auto seconds = [](const PeerTime& peer) { return peer.seconds.value_or(HUGE_VAL); };
  const auto fastest = std::ranges::min_element(comparison.peers, {}, seconds);
  comparison.fastest = fastest - comparison.peers.begin();
  if (fastest->seconds) comparison.ratio = *fastest->seconds / keel_seconds;
}

}  // namespace

Bench::Bench(DeviceInfo device, Method method, const std::vector<Row>& rows)
    : device_(std::move(device)), method_(std::move(method)) {
  for (const Peer peer : {Peer::torch, Peer::jax}) {
    const auto names_it = [&](const Target& target) { return std::ranges::count(target.peers, peer) > 0; };
    const auto needs_it = [&](const Row& row) { return std::ranges::any_of(row.targets, names_it); };
    if (method_.python.empty() || std::ranges::none_of(rows, needs_it)) continue;
    python_.try_emplace(peer, method_.python, name_of(peer), device_.is_gpu ? "cuda" : "cpu");
  }
}

std::unique_ptr<Contender> Bench::start_peer(Peer peer, const Target& target, const Workload& workload) {
  if (python_.contains(peer)) return python_.at(peer).start(workload.job);
  if (peer == Peer::keel && workload.start)
    return workload.start({.device = device_.id, .strategies = target.strategies});
  if (peer == Peer::keel_cuda && workload.start && has_cuda()) return workload.start({.device = "cuda"});
#ifdef KEEL_BENCH_HAS_OPENMP
  if (peer == Peer::openmp) return openmp_peer(workload.job);
#endif
#ifdef KEEL_BENCH_HAS_CUB
  if (peer == Peer::cub && has_cuda()) return cub_peer(workload.job);
  if (peer == Peer::thrust && has_cuda()) return thrust_peer(workload.job);
  if (peer == Peer::pinned && has_cuda()) return pinned_peer(workload.job);
#endif
#ifdef KEEL_BENCH_HAS_CUSPARSE
  if (peer == Peer::cusparse && has_cuda()) return cusparse_peer(workload.job);
#endif
  return nullptr;
}

std::unique_ptr<Contender> Bench::checked_peer(Peer peer, const Target& target, const Workload& workload,
                                               std::vector<std::string>& errors) {
  try {
    auto side = start_peer(peer, target, workload);
    if (side) check(*side, "the peer", workload.expected);
    return side;
  } catch (const std::exception& error) {
    errors.push_back(label_of(peer, target) + ": " + error.what());
    return nullptr;
  }
}

void Bench::time_sides(const Row& row, Measurement& result) {
  const Workload workload = row.workload();
  std::vector<std::unique_ptr<Contender>> sides;
  sides.push_back(workload.start({.device = device_.id, .fast_math = row.fast_math}));
  check(*sides.front(), "Keel", workload.expected);

  std::vector<std::optional<double>*> medians{&result.keel_seconds};
  for (std::size_t t = 0; t < row.targets.size(); ++t) {
    const Target& target = row.targets[t];
    const auto other = target.peer_workload ? std::optional(target.peer_workload(workload)) : std::nullopt;
    for (std::size_t p = 0; p < target.peers.size(); ++p) {
      auto side = checked_peer(target.peers[p], target, other ? *other : workload, result.errors);
      if (!side) continue;
      sides.push_back(std::move(side));
      medians.push_back(&result.comparisons[t].peers[p].seconds);
    }
  }

  std::vector<Timings> timings;
  timings.reserve(sides.size());
  for (const auto& side : sides) timings.emplace_back(*side, method_.batch_seconds);
  for (int round = 0; round < method_.rounds; ++round) {
    for (Timings& side : timings) {
      // OpenMP's threads spin for several milliseconds after their work, on the cores that the next side needs.
      if (device_.backend == "cpu" && method_.batch_seconds > 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(40));
      side.add_round();
    }
  }
  for (std::size_t k = 0; k < sides.size(); ++k) *medians[k] = timings[k].median();
  for (Comparison& comparison : result.comparisons) compare(comparison, *result.keel_seconds);
  result.memory = sides.front()->memory();
}

Measurement Bench::measure(const Row& row) {
  Measurement result;
  for (const Target& target : row.targets) {
    Comparison& comparison = result.comparisons.emplace_back();
    for (const Peer peer : target.peers) comparison.peers.push_back({label_of(peer, target)});
  }
  try {
    time_sides(row, result);
  } catch (const std::exception& error) {
    result.errors.emplace_back(error.what());
  }
  return result;
}

double Bench::copy_bandwidth(std::int64_t n) {
  Row row{"", "copy", [=] { return copy(n); }, {}};
  row.targets.emplace_back().peers.push_back(device_.is_gpu ? Peer::cub : Peer::openmp);
  const Measurement times = measure(row);
  if (!times.keel_seconds) throw std::runtime_error("measuring the copy bandwidth: " + times.errors.back());
  const double seconds = *times.keel_seconds * std::min(1.0, times.comparisons.front().ratio.value_or(1));
  return static_cast<double>(times.memory->data_bytes) / seconds;
}

std::map<std::string, std::string> Bench::versions() {
  std::map<std::string, std::string> found{{"compiler", KEEL_BENCH_COMPILER}};
#ifdef KEEL_BENCH_HAS_CUB
  if (device_.is_gpu && has_cuda()) found["cuda"] = cuda_version();
#endif
  for (auto& [peer, process] : python_) {
    if (const auto version = process.version()) found[name_of(peer)] = *version;
  }
  return found;
}

}  // namespace keel::bench
