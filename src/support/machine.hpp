// The cores and the memory that this process may use: the machine's, within the limits of its container.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace keel::detail {

/// What a process's control groups allow. A limit on any group above the process's own counts too.
struct Quota {
  std::int64_t cores = std::numeric_limits<int>::max();  // Rounded up.
  std::int64_t memory_bytes = std::numeric_limits<std::int64_t>::max();
};

/// Reads versions 1 and 2 of Linux's control groups, from `proc` and `sys` under `root`.
Quota read_quota(const std::filesystem::path& root = "/");

/// That many cores, or as many as the process's quota pays for.
int within_quota(int cores);

/// Those that the calling thread may run on, within the quota.
int usable_cores();

std::int64_t usable_memory();

}  // namespace keel::detail
