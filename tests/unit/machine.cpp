// The limits of a container, and memory beyond what the process may use.
#include "support/machine.hpp"

#include "keel/error.hpp"
#include "keel/keel.hpp"
#include "support/catch.hpp"
#include "support/folder.hpp"
#include "support/host_memory.hpp"
#include "support/threads.hpp"
#include "support/variable.hpp"

namespace keel::test {
namespace {

detail::Quota quota_of(std::initializer_list<std::pair<std::filesystem::path, const char*>> files) {
  const Folder root;
  for (const auto& [name, content] : files) {
    create_directories(root / name.parent_path());
    root.write(name, content);
  }
  return detail::read_quota(root.path());
}

TEST_CASE("the tightest limit of a process's control group and those above it counts") {
  const detail::Quota quota = quota_of({{"proc/self/cgroup", "0::/pod/job\n"},
                                        {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                                        {"sys/fs/cgroup/pod/memory.max", "max\n"},
                                        {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"},
                                        {"sys/fs/cgroup/pod/job/memory.max", "536870912\n"},
                                        {"sys/fs/cgroup/pod/other/cpu.max", "100000 100000\n"}});
  CHECK(quota.cores == 3);
  CHECK(quota.memory_bytes == 512 << 20);
}

TEST_CASE("version 1 is read too, also where a container's own group is mounted at the top") {
  const detail::Quota quota = quota_of({{"proc/self/cgroup", "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"},
                                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1048576\n"}});
  CHECK(quota.cores == 1);
  CHECK(quota.memory_bytes == 1 << 20);
}

TEST_CASE("a group with no limits, and a system with no groups, limit nothing") {
  const detail::Quota unlimited = quota_of({{"proc/self/cgroup", "3:cpu:/\n"},
                                            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                                            {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  CHECK(unlimited.cores == detail::Quota{}.cores);
  CHECK(quota_of({}).memory_bytes == detail::Quota{}.memory_bytes);
}

TEST_CASE("OMP_NUM_THREADS sets the default number of threads") {
  for (const auto& [text, threads] : {std::pair{"5", 5}, {" 3,2", 3}, {"", 7}, {"0", 7}, {"many", 7}}) {
    const Variable set("OMP_NUM_THREADS", text);
    CHECK(detail::default_threads(7) == threads);
  }
}

TEST_CASE("host memory is counted across allocations, and given back") {
  const std::int64_t most = detail::usable_memory() / 3 * 2;
  REQUIRE(detail::claim_host_bytes(most));
  CHECK_THROWS_AS(detail::allocate_host(most, {}), OutOfMemory);
  detail::return_host_bytes(most);
  REQUIRE(detail::claim_host_bytes(most));
  detail::return_host_bytes(most);
}

TEST_CASE("a pool gives up its unused blocks before host memory is refused") {
  const Context cpu({.device = "cpu"});
  constexpr std::int64_t bytes = 32 << 20;
  const std::int64_t rest = detail::usable_memory() - bytes / 2;
  {
    const auto held = cpu.run(iota(bytes / 8));
    CHECK_FALSE(detail::claim_host_bytes(rest));
  }
  REQUIRE(detail::claim_host_bytes(rest));
  detail::return_host_bytes(rest);
}

}  // namespace
}  // namespace keel::test
