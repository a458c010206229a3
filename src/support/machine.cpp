#include "support/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "support/utility.hpp"

namespace keel::detail {
namespace {

namespace fs = std::filesystem;

/// The first two numbers of a file. One that is missing, or is the word `max`, is 0.
std::pair<std::int64_t, std::int64_t> numbers_in(const fs::path& file) {
  std::pair<std::int64_t, std::int64_t> numbers;
  std::ifstream(file) >> numbers.first >> numbers.second;
  return numbers;
}

void apply_limits(const fs::path& group, Quota& quota) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const std::int64_t bytes = numbers_in(group / name).first; bytes > 0)
      quota.memory_bytes = std::min(quota.memory_bytes, bytes);
  }
  const std::pair in_version_1{numbers_in(group / "cpu.cfs_quota_us").first,
                               numbers_in(group / "cpu.cfs_period_us").first};
  for (const auto& [time, period] : {numbers_in(group / "cpu.max"), in_version_1}) {
    if (time > 0 && period > 0) quota.cores = std::min(quota.cores, ceil_div(time, period));
  }
}

const Quota& own_quota() {
  static const Quota quota = read_quota();
  return quota;
}

}  // namespace

Quota read_quota(const fs::path& root) {
  Quota quota;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    // A container may have its own group mounted at the top, so that the folders of the path do not exist.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    apply_limits(group, quota);
    for (const fs::path& name : fs::path(path).relative_path()) apply_limits(group /= name, quota);
  }
  return quota;
}

int within_quota(int cores) { return static_cast<int>(std::min<std::int64_t>(cores, own_quota().cores)); }

int usable_cores() {
  cpu_set_t allowed;
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;  // It fails beyond 1024 cores.
  return within_quota(is_known ? CPU_COUNT(&allowed) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

std::int64_t usable_memory() {
  static const std::int64_t installed = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(installed, own_quota().memory_bytes);
}

}  // namespace keel::detail
