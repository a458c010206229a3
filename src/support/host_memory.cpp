#include "support/host_memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <thread>
#include <vector>

#include "keel/detail/storage.hpp"
#include "support/failure.hpp"

namespace keel::detail {
namespace {

/// With small pages, faults take longer than the copy that fills them.
void advise_large_pages(void* data, std::size_t bytes) {
  constexpr std::size_t large_page = 2 << 20;
  if (bytes >= 4 * large_page && std::align(large_page, large_page, data, bytes) != nullptr)
    madvise(data, bytes / large_page * large_page, MADV_HUGEPAGE);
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
  constexpr std::size_t least_per_thread = 32 << 20, page = 4096;
  advise_large_pages(data, bytes);
  if (bytes < 2 * least_per_thread) return;
  const std::size_t threads = std::min<std::size_t>(bytes / least_per_thread, std::thread::hardware_concurrency());
  std::vector<std::jthread> helpers;
  for (std::size_t k = 0; k < threads; ++k) {
    helpers.emplace_back([=] {
      for (std::size_t at = bytes / threads * k; at < bytes / threads * (k + 1); at += page)
        static_cast<volatile char*>(data)[at] = 0;
    });
  }
}

std::shared_ptr<void> allocate_host(std::int64_t bytes, Location source) {
  void* memory = std::malloc(static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)));
  if (memory == nullptr) {
    fail(ErrorKind::out_of_memory, source, fmt::format("cannot allocate {} bytes of host memory", bytes));
  }
  advise_large_pages(memory, static_cast<std::size_t>(bytes));
  return {memory, std::free};
}

}  // namespace keel::detail
