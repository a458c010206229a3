// Measuring one row: both sides are checked, warmed, and then timed in turns, so that a drift in the machine's speed
// reaches both alike.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/rows.hpp"
#include "peers/python.hpp"

namespace keel::bench {

struct Method {
  int rounds = 11;
  double batch_seconds = 0.015;

  /// Empty to leave the peers in Python out.
  std::string python = "python3";
};

struct Measurement {
  /// Medians, for one call.
  std::optional<double> keel_seconds;
  std::optional<double> peer_seconds;
  std::optional<Memory> memory;

  /// A wrong result or an exception, on either side.
  std::string error;

  [[nodiscard]] std::optional<double> ratio() const {
    return keel_seconds && peer_seconds ? std::optional(*peer_seconds / *keel_seconds) : std::nullopt;
  }
};

class Bench {
 public:
  /// Starts the Python processes that `rows` will need.
  Bench(DeviceInfo device, Method method, const std::vector<Row>& rows);

  Measurement measure(const Row& row);

  /// Bytes read and written in a second by the faster of Keel's and the platform's copy of `n` floats.
  double copy_bandwidth(std::int64_t n);

  /// Of the Python frameworks that are present.
  std::map<std::string, std::string> versions();

 private:
  std::unique_ptr<Contender> start_peer(Peer peer, const Workload& workload);

  DeviceInfo device_;
  Method method_;
  std::map<Peer, PythonPeer> python_;
};

}  // namespace keel::bench
