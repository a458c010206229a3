#include "runtime/memory/pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace keel::detail::runtime {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

/// Small blocks come in powers of two. Large ones waste under 1%.
std::int64_t size_class(std::int64_t bytes) {
  const auto size = static_cast<std::uint64_t>(bytes);
  if (bytes <= mebibyte / 16) return static_cast<std::int64_t>(std::bit_ceil(std::max<std::uint64_t>(size, 256)));
  return round_up(bytes, std::max(mebibyte / 16, static_cast<std::int64_t>(std::bit_floor(size) / 128)));
}

}  // namespace

Buffer::Buffer(std::shared_ptr<Pool> pool, Address address, std::int64_t bytes, std::int64_t capacity)
    : pool_(std::move(pool)), address_(address), bytes_(bytes), capacity_(capacity) {}

Buffer::Buffer(std::shared_ptr<Pool> pool, std::shared_ptr<const void> memory, std::int64_t bytes, bool live)
    : pool_(std::move(pool)),
      address_(std::bit_cast<Address>(memory.get())),
      bytes_(bytes),
      borrowed_(std::move(memory)),
      live_(live) {}

Buffer::~Buffer() {
  if (pool_->mutex_.is_abandoned()) return;
  if (capacity_ > 0)
    is_on_other_streams() ? pool_->quarantine(address_, capacity_) : pool_->give_back(address_, capacity_);
  if (live_ && borrowed_.use_count() > 0) pool_->retire(borrowed_);
}

void Buffer::hand_out(std::optional<CudaStream> stream) {
  Sharing& sharing = *pool_->device().sharing();
  stream ? sharing.order_before(*stream) : pool_->device().synchronize();
  handed_out_ = capacity_ > 0;
  if (!stream || !sharing.is_named_stream(*stream)) left_named_stream_ = true;
}

// A stream ceases to be named when its context is destroyed.
bool Buffer::is_on_other_streams() const {
  return handed_out_ && (left_named_stream_ || !pool_->device().sharing()->is_named());
}

// Once the other constructor has returned, a failure here runs the destructor.
Fixture::Fixture(Pool& pool, std::int64_t bytes) : Fixture(pool.device_, pool.allocate_or_trim(bytes), bytes) {
  device_->clear(address_, bytes);
}

Fixture::Fixture(std::shared_ptr<Device> device, std::optional<Address> address, std::int64_t bytes)
    : device_(std::move(device)), address_(address.value_or(0)), bytes_(bytes) {
  if (!address) throw OutOfMemory(fmt::format("cannot allocate {} bytes on {}", bytes, device_->info().name));
}

Pool::Pool(std::shared_ptr<Device> device, std::int64_t limit)
    : device_(std::move(device)), limit_(limit > 0 ? limit : no_limit) {}

std::optional<Address> Pool::take_from_device(std::int64_t capacity) {
  const std::int64_t room = bytes_left() - quarantined_bytes_ - capacity;  // For unused blocks.
  if (room < 0 || capacity > device_->max_allocation()) return std::nullopt;
  // Sizes that keep changing must not pile up: hold no more unused than was ever in use.
  trim_to(std::min(std::max(peak_, 64 * mebibyte), room));
  if (unused_bytes_ > room) return std::nullopt;
  return allocate_or_trim(capacity);
}

std::optional<Address> Pool::allocate_or_trim(std::int64_t bytes) {
  if (const std::optional<Address> address = device_->allocate(bytes)) return address;
  trim();
  return device_->allocate(bytes);
}

BufferPtr Pool::allocate(std::int64_t bytes, Location source) {
  const std::scoped_lock lock(mutex_);
  if (bytes == 0 || mode_ == Mode::dry_run) return std::make_shared<Buffer>(shared_from_this(), 0, 0, 0);
  std::int64_t capacity = std::max(bytes, std::min(size_class(bytes), device_->max_allocation()));
  std::optional<Address> address;
  // A block that is a little too large serves better than a new one.
  const auto beyond = unused_.upper_bound(capacity + capacity / 8);
  const auto blocks =
      std::find_if(unused_.lower_bound(capacity), beyond, [](const auto& size) { return !size.second.empty(); });
  if (blocks != beyond) {
    capacity = blocks->first;
    address = blocks->second.back();
    blocks->second.pop_back();
    unused_bytes_ -= capacity;
  } else {
    if (must_end_quarantine(capacity)) {
      end_quarantine();
      if (quarantined_.empty()) return allocate(bytes, source);
    }
    address = take_from_device(capacity);
  }
  if (const std::int64_t max = device_->max_allocation(); capacity > max && max < device_->info().memory_bytes) {
    fail(ErrorKind::out_of_memory, source,
         fmt::format("cannot allocate {} bytes on {}, whose driver allows {} in one buffer. Split the array, or use "
                     "another device.",
                     bytes, device_->info().name, max));
  }
  if (!address) {
    fail(ErrorKind::out_of_memory, source,
         fmt::format("cannot allocate {} bytes on {}, which has {}; this context holds {}{}", bytes,
                     device_->info().name, device_->info().memory_bytes, in_use_,
                     limit_ != no_limit ? fmt::format(", and its memory_limit is {}", limit_) : ""));
  }
  peak_ = std::max(peak_, in_use_ += capacity);
  return std::make_shared<Buffer>(shared_from_this(), *address, bytes, capacity);
}

BufferPtr Pool::borrow(const void* data, std::int64_t bytes, const std::shared_ptr<const void>& owner) {
  return std::make_shared<Buffer>(shared_from_this(), std::shared_ptr<const void>(owner, data), bytes, true);
}

// The other devices that borrow memory have finished with it when a launch returns.
void Pool::retire(const std::shared_ptr<const void>& owner) noexcept {
  Sharing* const sharing = device_->sharing();
  if (sharing == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  if (std::unique_ptr<Fence> fence = sharing->fence()) {
    retired_.push_back({std::move(fence), owner});
    has_retired_ = true;
  }
}

void Pool::release_passed() {
  std::list<Retired> passed;  // Outlives the lock.
  const std::scoped_lock lock(mutex_);
  while (!retired_.empty() && retired_.front().fence->is_passed())
    passed.splice(passed.end(), retired_, retired_.begin());
  has_retired_ = !retired_.empty();
}

void Pool::give_back(Address address, std::int64_t capacity) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ -= capacity;
  if (closed_) return device_->release(address, capacity);
  unused_[capacity].push_back(address);
  unused_bytes_ += capacity;
}

void Pool::quarantine(Address address, std::int64_t capacity) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ -= capacity;
  quarantined_.emplace_back(address, capacity);
  quarantined_bytes_ += capacity;
  if (closed_) trim();
}

bool Pool::must_end_quarantine(std::int64_t capacity) const {
  constexpr std::size_t max_blocks = 64;
  return !quarantined_.empty() && (quarantined_.size() >= max_blocks || quarantined_bytes_ >= 64 * mebibyte ||
                                   quarantined_bytes_ > bytes_left() - capacity);
}

void Pool::end_quarantine() noexcept {
  if (quarantined_.empty() || mode_ == Mode::recording) return;
  try {
    device_->sharing()->synchronize_all_streams();
  } catch (const Error&) {
    return;  // The device is lost, or other code is recording a CUDA graph. Either way the blocks may still be in use.
  }
  for (const auto& [address, capacity] : std::exchange(quarantined_, {})) unused_[capacity].push_back(address);
  unused_bytes_ += std::exchange(quarantined_bytes_, 0);
}

void Pool::trim_to(std::int64_t bytes) {
  while (unused_bytes_ > bytes && mode_ != Mode::recording) {
    const auto largest = std::prev(unused_.end());
    for (const Address address : largest->second) device_->release(address, largest->first);
    unused_bytes_ -= largest->first * std::ssize(largest->second);
    unused_.erase(largest);
  }
}

void Pool::trim() {
  const std::scoped_lock lock(mutex_);
  end_quarantine();
  trim_to(0);
}

void Pool::reclaim() noexcept {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) trim_to(0);
}

void Pool::close() {
  if (mutex_.is_abandoned()) return;
  std::list<Retired> passed;  // Outlives the lock.
  const std::scoped_lock lock(mutex_);
  passed.swap(retired_);
  closed_ = true;
  trim();
}

bool Pool::is_closed() const {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

std::int64_t Pool::bytes_in_use() const {
  const std::scoped_lock lock(mutex_);
  return in_use_;
}

std::int64_t Pool::bytes_left() const { return std::min(limit_, device_->info().memory_bytes) - bytes_in_use(); }

std::int64_t Pool::peak_bytes() const {
  const std::scoped_lock lock(mutex_);
  return peak_;
}

}  // namespace keel::detail::runtime
