// What a forked child needs in order to work or throw. It has its parent's memory, and none of its other threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace keel::detail {

/// How many forks lie between the process that loaded Keel and this one.
std::uint32_t fork_depth() noexcept;

/// A recursive mutex that knows when it is *abandoned*: a thread of a parent process held it at the fork. It would
/// never be unlocked, and what it guards may be half changed.
class Mutex {
 public:
  /// If it is abandoned, `lock` throws a `UsageError`, and `try_lock` gives false.
  void lock();
  bool try_lock();
  void unlock();

  [[nodiscard]] bool is_abandoned() const noexcept { return is_abandoned(users_.load()); }

 private:
  /// The threads that hold it or wait for it.
  struct alignas(8) Users {
    std::uint32_t fork_depth = 0, count = 0;
  };

  static bool is_abandoned(Users users) noexcept { return users.count > 0 && users.fork_depth != fork_depth(); }
  bool add_users(int change);

  std::atomic<Users> users_{Users{}};
  std::recursive_mutex mutex_;
};

}  // namespace keel::detail
