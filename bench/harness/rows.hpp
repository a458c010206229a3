// The rows of the comparison: a workload, the peer it is held against, and the ratio it must reach.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "workloads/workloads.hpp"

namespace keel::bench {

enum class Peer : std::uint8_t { none, cub, torch, jax, openmp, keel, keel_cuda };

std::string name_of(Peer peer);

struct Target {
  Peer peer = Peer::none;
  double ratio = 0;    // The least peer time / Keel time, or 0.
  double seconds = 0;  // The most Keel time, or 0.

  /// The peer's workload, given Keel's, where the two differ.
  std::function<Workload(const Workload&)> peer_workload{};
};

struct Row {
  std::string number;
  std::string name;
  std::function<Workload()> workload;
  Target target;
  bool fast_math = false;
  bool has_memory_limit = true;
};

/// The table for a back end, with arrays of 2^`log2_size` elements. The interpreter gets every row and no targets.
std::vector<Row> rows_for(const std::string& backend, int log2_size);

}  // namespace keel::bench
