// Measuring one row: all sides are checked, warmed, and then timed in turns, so that a drift in the machine's speed
// reaches all alike.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/rows.hpp"
#include "peers/python.hpp"

namespace keel::bench {

struct Method {
  int rounds = 11;
  double batch_seconds = 0.015;

  /// Empty to leave the peers in Python out.
  std::string python = "python3";
};

struct PeerTime {
  std::string name;
  std::optional<double> seconds{};  // Empty if the peer is absent, or failed.
};

/// The times of one target's peers.
struct Comparison {
  std::vector<PeerTime> peers;
  std::size_t fastest = 0;
  std::optional<double> ratio{};  // The fastest peer's time over Keel's.
};

/// Times are medians, for one call.
struct Measurement {
  std::optional<double> keel_seconds;
  std::vector<Comparison> comparisons;  // One for each of the row's targets.
  std::optional<Memory> memory;

  /// Wrong results and exceptions, on any side.
  std::vector<std::string> errors;
};

class Bench {
 public:
  /// Starts the Python processes that `rows` will need.
  Bench(DeviceInfo device, Method method, const std::vector<Row>& rows);

  Measurement measure(const Row& row);

  /// Bytes read and written in a second by the faster of Keel's and the platform's copy of `n` floats.
  double copy_bandwidth(std::int64_t n);

  /// Of the compiler, and the peers that are present.
  std::map<std::string, std::string> versions();

 private:
  std::unique_ptr<Contender> start_peer(Peer peer, const Target& target, const Workload& workload);

  /// Null for a peer that is absent. One that fails adds to `errors`, as the other sides' times are still worth having.
  std::unique_ptr<Contender> checked_peer(Peer peer, const Target& target, const Workload& workload,
                                          std::vector<std::string>& errors);

  void time_sides(const Row& row, Measurement& result);

  DeviceInfo device_;
  Method method_;
  std::map<Peer, PythonPeer> python_;
};

}  // namespace keel::bench
