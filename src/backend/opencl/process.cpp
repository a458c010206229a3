#include "backend/opencl/process.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <mutex>
#include <vector>

#include "support/forks.hpp"

namespace keel::detail::opencl {
namespace {

std::atomic<bool> exiting = false;
std::atomic<std::uint32_t> driver_depth = UINT32_MAX;  // The `fork_depth` at which the driver was loaded.

struct Queues {
  std::mutex mutex;
  std::vector<SharedQueue::weak_type> all;
};

Queues& queues() {
  static auto* const never_destroyed = new Queues;
  return *never_destroyed;
}

void finish_queues() {
  if (is_forked()) return;
  std::unique_lock lock(queues().mutex);
  const auto all = queues().all;
  lock.unlock();
  for (const auto& weak : all) {
    // On a new thread, since this one may have destroyed the driver's thread-local objects already.
    if (const SharedQueue queue = weak.lock()) std::async([&] { api().clFinish(queue.get()); }).wait();
  }
}

void begin_exit() {
  if (!exiting.exchange(true)) finish_queues();
}

struct ThreadEnd {
  // The main thread destroys its thread-local objects only in `exit`.
  ~ThreadEnd() { gettid() == getpid() ? begin_exit() : finish_queues(); }
};

[[maybe_unused]] const bool loading_thread_waits = (finish_before_thread_ends(), true);

}  // namespace

void finish_before_exit(const SharedQueue& queue) {
  // For an `exit` on another thread than the main one.
  [[maybe_unused]] static const int registered = std::atexit(begin_exit);
  const std::scoped_lock lock(queues().mutex);
  std::erase_if(queues().all, [](const auto& weak) { return weak.expired(); });
  queues().all.push_back(queue);
}

void finish_before_thread_ends() { thread_local const ThreadEnd end; }

bool is_exiting() { return exiting; }

void watch_for_forks() { driver_depth = fork_depth(); }

bool is_forked() { return fork_depth() > driver_depth; }

}  // namespace keel::detail::opencl
