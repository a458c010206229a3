#include "support/host_memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>
#include <vector>

#include "keel/detail/storage.hpp"
#include "support/failure.hpp"
#include "support/forks.hpp"
#include "support/machine.hpp"
#include "support/threads.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace {

/// With small pages, faults take longer than the copy that fills them.
void advise_large_pages(void* data, std::size_t bytes) {
  constexpr std::size_t large_page = 2 << 20;
  if (bytes >= 4 * large_page && std::align(large_page, large_page, data, bytes) != nullptr)
    madvise(data, bytes / large_page * large_page, MADV_HUGEPAGE);
}

std::atomic<std::int64_t> claimed_bytes = 0;

struct Reclaimables {
  Mutex mutex;
  std::vector<std::weak_ptr<Reclaimable>> all;
};

Reclaimables& reclaimables() {
  static auto* const never_destroyed = new Reclaimables;
  return *never_destroyed;
}

void reclaim_all() {
  if (reclaimables().mutex.is_abandoned()) return;
  const std::scoped_lock lock(reclaimables().mutex);
  for (const std::weak_ptr<Reclaimable>& weak : reclaimables().all) {
    if (const std::shared_ptr<Reclaimable> holder = weak.lock()) holder->reclaim();
  }
}

[[noreturn]] void refuse(std::int64_t bytes, Location source) {
  fail(ErrorKind::out_of_memory, source,
       fmt::format("cannot allocate {} bytes of host memory; this process may use {}, and Keel holds {}", bytes,
                   usable_memory(), claimed_bytes.load()));
}

}  // namespace

std::int64_t element_count(std::span<const std::int64_t> shape, Location source) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count) || count > max_elements) {
      fail(ErrorKind::out_of_memory, source,
           fmt::format("an array of shape [{}] has over 2^59 elements, and is larger than any memory",
                       fmt::join(shape, ", ")));
    }
  }
  return count;
}

bool overlap(const void* a, std::int64_t a_bytes, const void* b, std::int64_t b_bytes) {
  const auto distance = std::bit_cast<std::intptr_t>(b) - std::bit_cast<std::intptr_t>(a);
  return a_bytes > 0 && b_bytes > 0 && distance < a_bytes && -distance < b_bytes;
}

void prefer_large_pages(void* data, std::size_t bytes) {
  constexpr std::int64_t per_task = 32 << 20, page = 4096;
  advise_large_pages(data, bytes);
  const auto size = static_cast<std::int64_t>(bytes);
  if (size < 2 * per_task) return;
  run_tasks(ceil_div(size, per_task), default_threads(), 1, [&](std::int64_t task) {
    for (std::int64_t at = task * per_task; at < std::min(size, (task + 1) * per_task); at += page)
      static_cast<volatile char*>(data)[at] = 0;
  });
}

void add_reclaimable(std::weak_ptr<Reclaimable> holder) {
  if (reclaimables().mutex.is_abandoned()) return;
  const std::scoped_lock lock(reclaimables().mutex);
  std::erase_if(reclaimables().all, [](const auto& weak) { return weak.expired(); });
  reclaimables().all.push_back(std::move(holder));
}

bool claim_host_bytes(std::int64_t bytes) noexcept {
  if (bytes > usable_memory() - claimed_bytes) reclaim_all();
  for (std::int64_t seen = claimed_bytes; bytes <= usable_memory() - seen;) {
    if (claimed_bytes.compare_exchange_weak(seen, seen + bytes)) return true;
  }
  return false;
}

void return_host_bytes(std::int64_t bytes) noexcept { claimed_bytes -= bytes; }

std::shared_ptr<void> allocate_host(std::int64_t bytes, Location source) {
  if (!claim_host_bytes(bytes)) refuse(bytes, source);
  std::shared_ptr<void> memory(std::malloc(static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1))),
                               [bytes](void* data) { std::free(data), return_host_bytes(bytes); });
  if (!memory) refuse(bytes, source);
  advise_large_pages(memory.get(), static_cast<std::size_t>(bytes));
  return memory;
}

void allocate_checked(std::size_t bytes, void (*allocate)(void*, std::size_t), void* vector, std::size_t count,
                      Location source) {
  const auto size = static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX));
  if (!claim_host_bytes(size)) refuse(size, source);
  return_host_bytes(size);  // The vector is the caller's.
  try {
    allocate(vector, count);
  } catch (const std::bad_alloc&) {
    refuse(size, source);
  }
}

}  // namespace keel::detail
