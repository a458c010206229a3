#include "runtime/memory/storage.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/memory/live_use.hpp"
#include "support/host_memory.hpp"
#include "support/utility.hpp"

namespace keel::detail::runtime {

// With neither a home nor a part, `host_` never changes and needs no lock.
const void* Storage::origin() const {
  if (part_) return nullptr;
  return home_ ? std::bit_cast<const void*>(home_->address()) : host_.get();
}

// A run holds a reference to the storage before it takes the lock to ask for a buffer. So under the lock, a use count
// of 1 shows that no run is about to read it.
bool Storage::make_live(const StoragePtr& storage) {
  Storage& self = *storage;
  const std::scoped_lock lock(self.mutex_);
  if (storage.use_count() > 1 || self.part_) return false;
  if (self.exported_) return true;
  if (self.makers_) self.hash_ = self.hash_elements();
  if (self.home_) {
    Device& device = self.home_->pool().device();
    if (!device.uses_host_memory() && device.sharing() == nullptr) return false;
    self.host_.reset();
  }
  self.copies_.clear();
  if (self.host_.use_count() > 1) return false;
  if (self.home_) {
    if (self.home_.use_count() > 1 || self.home_->borrowed().use_count() > 1) return false;
    self.home_->make_live();
  }
  self.exported_ = true;
  return true;
}

void Storage::check_can_save() const {
  if (!blocks_ || blocks_->ranks->count() == 1) return;
  throw UsageError(
      "one rank cannot save an array that is split among the ranks. Have all ranks call keel::mpi::save_npy, or "
      "keel::mpi::whole for an array that one rank can then save.");
}

void Storage::mark_as_common(std::shared_ptr<Ranks> ranks) {
  serial_ = ranks->new_serial();
  makers_ = std::move(ranks);
}

const Ranks* Storage::common_to() {
  const std::scoped_lock lock(mutex_);
  return makers_ && (!is_live() || hash_elements() == hash_) ? makers_.get() : nullptr;
}

std::int64_t Storage::hash_elements() {
  std::int64_t offset = 0;
  const Digest hash = digest_pieces(bytes_, [&](char* to, std::int64_t room) {
    const std::int64_t bytes = std::min(room, bytes_ - offset);
    read(to, std::exchange(offset, offset + bytes), bytes);
    return bytes;
  });
  return static_cast<std::int64_t>(hash.low);
}

// A rank may export a result alone. It keeps its serial until it is written to, so that it still matches the others'.
std::int64_t Storage::fingerprint(const Ranks& ranks) {
  const std::scoped_lock lock(mutex_);
  const bool has_serial = serial_ && makers_->has_members_of(ranks);
  if (is_live()) {
    const std::int64_t hash = hash_elements();
    return has_serial && hash == hash_ ? *serial_ : hash;
  }
  if (has_serial) return *serial_;
  if (!hash_) hash_ = hash_elements();
  return *hash_;
}

std::shared_ptr<const void> Storage::on_host() {
  check();
  const std::scoped_lock lock(mutex_);
  if (part_ && !host_) host_ = copy_to_host();
  if (host_ || !home_) return host_;
  if (!home_->pool().device().uses_host_memory()) return is_live() ? copy_to_host() : host_ = copy_to_host();
  // Borrowed memory is given as it is, so that one count covers all its holders.
  if (home_->borrowed()) return home_->borrowed();
  return {home_, std::bit_cast<const void*>(home_->address())};
}

std::shared_ptr<const void> Storage::unchanging_on_host() {
  const std::scoped_lock lock(mutex_);
  return is_live() ? copy_to_host() : on_host();
}

std::shared_ptr<const void> Storage::copy_to_host() {
  std::shared_ptr<void> memory;
  const auto allocate = [&] { memory = allocate_host(bytes_, {}); };
  part_ && !host_ ? blocks_->ranks->together(Ranks::step("making room for an array"), allocate) : allocate();
  read_all(memory.get());
  return memory;
}

void Storage::read(void* to, std::int64_t offset, std::int64_t bytes) {
  check();
  if (bytes == 0) return;
  const std::scoped_lock lock(mutex_);
  if (host_) {
    std::memcpy(to, static_cast<const char*>(host_.get()) + offset, static_cast<std::size_t>(bytes));
  } else if (part_) {
    read_blocks(static_cast<char*>(to), offset, bytes);
  } else {
    LiveUse use;
    use.add(*home_);
    home_->pool().device().download(to, home_->address(), offset, bytes);
  }
}

void Storage::read_blocks(char* to, std::int64_t offset, std::int64_t bytes) {
  Ranks& ranks = *blocks_->ranks;
  const std::int64_t row_bytes = bytes_ / blocks_->starts.back();
  const std::vector<std::int64_t> bounds = collect(blocks_->starts, [&](std::int64_t start) {
    return std::clamp<std::int64_t>(start * row_bytes - offset, 0, bytes);
  });
  const auto own = static_cast<std::size_t>(ranks.rank());
  ranks.together(Ranks::step("reading an array", std::array{*serial_, offset, bytes}), [&] {
    part_->read(to + bounds[own], offset + bounds[own] - blocks_->starts[own] * row_bytes,
                bounds[own + 1] - bounds[own]);
  });
  ranks.share(to, bounds);
}

void Storage::read_all(void* to) { read(to, 0, bytes_); }

void Storage::read_part(void* to, std::int64_t offset, std::int64_t bytes) {
  // Who reads one element usually reads more, so all are fetched at once unless that would take long.
  constexpr std::int64_t mirror_limit = std::int64_t{64} << 20;
  if (!is_live() && bytes < bytes_ && bytes_ <= mirror_limit) on_host();
  read(to, offset, bytes);
}

BufferPtr Storage::on_device(Pool& pool, std::vector<RunStatusPtr>& unsettled) {
  const std::scoped_lock lock(mutex_);
  if (home_ && &home_->pool() == &pool) {
    if (status_ && status_->check_without_waiting() && std::ranges::find(unsettled, status_) == unsettled.end()) {
      unsettled.push_back(status_);
    }
    return home_;
  }
  for (const BufferPtr& copy : copies_) {
    if (&copy->pool() == &pool) return copy;
  }
  std::erase_if(copies_, [](const BufferPtr& copy) { return copy->pool().is_closed(); });
  const std::shared_ptr<const void> host = on_host();
  if (pool.device().uses_host_memory()) {
    const bool is_snapshot = is_live() && host.get() != origin();
    auto view = std::make_shared<Buffer>(pool.shared_from_this(), host, bytes_, is_live() && !is_snapshot);
    // The hold that stays here is also what keeps a permute from updating the caller's memory in place.
    return is_snapshot ? view : copies_.emplace_back(view);
  }
  BufferPtr copy = pool.allocate(bytes_, {});
  if (bytes_ > 0) pool.device().upload(copy->address(), 0, host.get(), bytes_);
  return is_live() ? copy : copies_.emplace_back(copy);
}

}  // namespace keel::detail::runtime
