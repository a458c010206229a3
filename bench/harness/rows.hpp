// The rows of the comparison: a workload, the peers it is held against, and the ratios it must reach.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workloads/workloads.hpp"

namespace keel::bench {

enum class Peer : std::uint8_t { cub, thrust, cusparse, pinned, torch, jax, openmp, keel, keel_cuda };

std::string name_of(Peer peer);

/// A group of ratios whose geometric mean has a target of its own.
struct Mean {
  std::string name;
  double ratio = 0;
};

struct Target {
  std::vector<Peer> peers;  // All are timed, and the fastest counts.
  double ratio = 0;         // The least peer time / Keel time, or 0.
  std::optional<Mean> mean{};

  /// The peers' workload, given Keel's, where the two differ.
  std::function<Workload(const Workload&)> peer_workload{};

  /// What is forced where Keel is its own peer.
  std::map<std::string, std::string> strategies{};
};

/// How a workload uses its inputs and results.
enum class Traffic : std::uint8_t {
  lean,      // One pass, with a limit on the memory that it takes beyond them.
  one_pass,  // Their size over the time compares with a copy.
  other,
};

struct Row {
  std::string number;
  std::string name;
  std::function<Workload()> workload;
  std::vector<Target> targets;
  Traffic traffic = Traffic::lean;
  bool fast_math = false;
  double most_seconds = 0;  // Of Keel's time, or 0.
};

/// The table for a back end, with arrays of 2^`log2_size` elements. The interpreter gets every row and no targets.
std::vector<Row> rows_for(const std::string& backend, int log2_size);

}  // namespace keel::bench
