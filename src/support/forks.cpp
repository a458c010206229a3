#include "support/forks.hpp"

#include <pthread.h>

#include "keel/error.hpp"

namespace keel::detail {
namespace {

std::uint32_t depth = 0;  // It changes only in a new child, which has one thread.
[[maybe_unused]] const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++depth; });

}  // namespace

std::uint32_t fork_depth() noexcept { return depth; }

bool Mutex::add_users(int change) {
  for (Users seen = users_.load(); !is_abandoned(seen);) {
    if (users_.compare_exchange_weak(seen, {depth, seen.count + static_cast<std::uint32_t>(change)})) return true;
  }
  return false;
}

void Mutex::lock() {
  if (!add_users(1)) {
    throw UsageError(
        "this process was forked while another thread was inside Keel, so what that thread was using cannot be used "
        "here. Fork while Keel is idle, or start a new process, as Python's multiprocessing does with \"spawn\".");
  }
  mutex_.lock();
}

bool Mutex::try_lock() {
  if (!add_users(1)) return false;
  if (mutex_.try_lock()) return true;
  add_users(-1);
  return false;
}

void Mutex::unlock() {
  mutex_.unlock();
  add_users(-1);
}

}  // namespace keel::detail
