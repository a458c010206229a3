#include "harness/measure.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>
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
  }

  void add_round() {
    if (calls_ > 1) side_.time(1);  // Takes the device and the caches back from the other side.
    seconds_.push_back(side_.time(calls_) / calls_);
  }

  double median() {
    std::ranges::sort(seconds_);
    return seconds_[seconds_.size() / 2];
  }

 private:
  Contender& side_;
  int calls_ = 1;
  std::vector<double> seconds_;
};

bool has_cuda() {
  return std::ranges::any_of(devices(), [](const DeviceInfo& device) { return device.backend == "cuda"; });
}

}  // namespace

Bench::Bench(DeviceInfo device, Method method, const std::vector<Row>& rows)
    : device_(std::move(device)), method_(std::move(method)) {
  for (const Row& row : rows) {
    const Peer peer = row.target.peer;
    if (method_.python.empty() || (peer != Peer::torch && peer != Peer::jax)) continue;
    python_.try_emplace(peer, method_.python, name_of(peer), device_.is_gpu ? "cuda" : "cpu");
  }
}

std::unique_ptr<Contender> Bench::start_peer(Peer peer, const Workload& workload) {
  if (python_.contains(peer)) return python_.at(peer).start(workload.job);
  if (peer == Peer::keel && workload.start) return workload.start({.device = device_.id});
  if (peer == Peer::keel_cuda && workload.start && has_cuda()) return workload.start({.device = "cuda"});
#ifdef KEEL_BENCH_HAS_OPENMP
  if (peer == Peer::openmp) return openmp_peer(workload.job);
#endif
#ifdef KEEL_BENCH_HAS_CUB
  if (peer == Peer::cub && has_cuda()) return cub_peer(workload.job);
#endif
  return nullptr;
}

Measurement Bench::measure(const Row& row) {
  Measurement result;
  try {
    const Workload workload = row.workload();
    const auto keel = workload.start({.device = device_.id, .fast_math = row.fast_math});
    check(*keel, "Keel", workload.expected);

    // A peer that fails leaves Keel's time worth having.
    std::unique_ptr<Contender> peer;
    try {
      const auto other = row.target.peer_workload ? std::optional(row.target.peer_workload(workload)) : std::nullopt;
      peer = start_peer(row.target.peer, other ? *other : workload);
      if (peer) check(*peer, "the peer", other ? other->expected : workload.expected);
    } catch (const std::exception& error) {
      result.error = error.what();
      peer.reset();
    }

    std::vector<Timings> sides{{*keel, method_.batch_seconds}};
    if (peer) sides.emplace_back(*peer, method_.batch_seconds);
    for (int round = 0; round < method_.rounds; ++round) {
      for (Timings& side : sides) side.add_round();
    }
    result.keel_seconds = sides.front().median();
    if (peer) result.peer_seconds = sides.back().median();
    result.memory = keel->memory();
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  return result;
}

double Bench::copy_bandwidth(std::int64_t n) {
  const Measurement times = measure({"", "copy", [=] { return copy(n); }, {device_.is_gpu ? Peer::cub : Peer::openmp}});
  if (!times.keel_seconds) throw std::runtime_error("measuring the copy bandwidth: " + times.error);
  const double seconds = std::min(*times.keel_seconds, times.peer_seconds.value_or(*times.keel_seconds));
  return static_cast<double>(times.memory->data_bytes) / seconds;
}

std::map<std::string, std::string> Bench::versions() {
  std::map<std::string, std::string> found;
  for (auto& [peer, process] : python_) {
    if (const auto version = process.version()) found[name_of(peer)] = *version;
  }
  return found;
}

}  // namespace keel::bench
