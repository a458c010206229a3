#include "runtime/storage.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/host_memory.hpp"

namespace keel::detail::runtime {

std::shared_ptr<const void> Storage::on_host() {
  if (outcome_) outcome_->check();
  const std::scoped_lock lock(mutex_);
  if (host_ || !home_) return host_;
  if (home_->pool().device().uses_host_memory()) return {home_, std::bit_cast<const void*>(home_->address())};
  const std::shared_ptr<void> memory = allocate_host(bytes_, {});
  read(memory.get(), 0, bytes_);
  return host_ = memory;
}

void Storage::read(void* to, std::int64_t offset, std::int64_t bytes) {
  if (outcome_) outcome_->check();
  if (bytes == 0) return;
  const std::scoped_lock lock(mutex_);
  if (host_) {
    std::memcpy(to, static_cast<const char*>(host_.get()) + offset, static_cast<std::size_t>(bytes));
  } else {
    home_->pool().device().download(to, home_->address(), offset, bytes);
  }
}

void Storage::read_all(void* to) { read(to, 0, bytes_); }

void Storage::read_part(void* to, std::int64_t offset, std::int64_t bytes) {
  // Who reads one element usually reads more, so all are fetched at once unless that would take long.
  constexpr std::int64_t mirror_limit = std::int64_t{64} << 20;
  if (bytes < bytes_ && bytes_ <= mirror_limit) on_host();
  read(to, offset, bytes);
}

BufferPtr Storage::on_device(Pool& pool, std::vector<OutcomePtr>& unsettled) {
  if (home_ && &home_->pool() == &pool) {
    if (outcome_ && outcome_->check_without_waiting() && std::ranges::find(unsettled, outcome_) == unsettled.end()) {
      unsettled.push_back(outcome_);
    }
    return home_;
  }
  const std::scoped_lock lock(mutex_);
  for (const BufferPtr& copy : copies_) {
    if (&copy->pool() == &pool) return copy;
  }
  std::erase_if(copies_, [](const BufferPtr& copy) { return copy->pool().is_closed(); });
  const std::shared_ptr<const void> host = on_host();
  if (pool.device().uses_host_memory())
    return copies_.emplace_back(std::make_shared<Buffer>(pool.shared_from_this(), host));
  BufferPtr copy = pool.allocate(bytes_, {});
  if (bytes_ > 0) pool.device().upload(copy->address(), 0, host.get(), bytes_);
  return copies_.emplace_back(std::move(copy));
}

}  // namespace keel::detail::runtime
