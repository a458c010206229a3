// Device memory, kept for reuse in size classes.
//
// A device works in order, so a block can be handed out again while the kernel that last used it is still queued.
// That does not hold for a block that other CUDA streams may use. It is quarantined until the whole GPU has been
// synchronised, which is put off until the memory is needed, and then serves many blocks at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device.hpp"
#include "support/forks.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

class Pool;

/// Memory on a device. It goes back to its pool when the last holder lets go.
class Buffer {
 public:
  Buffer(std::shared_ptr<Pool> pool, Address address, std::int64_t bytes, std::int64_t capacity);

  /// Memory that the device can use as it is. It is `live` if other code may change it between runs.
  Buffer(std::shared_ptr<Pool> pool, std::shared_ptr<const void> memory, std::int64_t bytes, bool live);

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] Address address() const { return address_; }
  [[nodiscard]] Parameter parameter() const { return {address_, true}; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }  // 0 if it is not the pool's.
  [[nodiscard]] Pool& pool() const { return *pool_; }
  [[nodiscard]] bool is_live() const { return live_; }
  void make_live() { live_ = true; }

  /// What keeps its memory alive, if that is not the pool's.
  [[nodiscard]] const std::shared_ptr<const void>& borrowed() const { return borrowed_; }

  /// On CUDA: makes it ready for other code's work on `stream`, or else on any stream.
  void hand_out(std::optional<CudaStream> stream);

  /// Whether it is the pool's, and work that is not in the order of the device's stream may use it.
  [[nodiscard]] bool is_on_other_streams() const;

 private:
  std::shared_ptr<Pool> pool_;
  Address address_;
  std::int64_t bytes_;
  std::int64_t capacity_ = 0;
  std::shared_ptr<const void> borrowed_;
  std::atomic<bool> live_ = false;
  std::atomic<bool> handed_out_ = false, left_named_stream_ = false;
};

using BufferPtr = std::shared_ptr<Buffer>;

/// Memory for Keel's own bookkeeping, which starts as zeros. Neither the limit nor the statistics count it.
class Fixture {
 public:
  Fixture(Pool& pool, std::int64_t bytes);
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  ~Fixture() { device_->release(address_, bytes_); }

  [[nodiscard]] Address address() const { return address_; }

 private:
  Fixture(std::shared_ptr<Device> device, std::optional<Address> address, std::int64_t bytes);

  std::shared_ptr<Device> device_;
  Address address_;
  std::int64_t bytes_;
};

class Pool final : public Reclaimable, public std::enable_shared_from_this<Pool> {
 public:
  /// It holds at most `limit` bytes, in use or not, unless that is 0. It never holds more than the device has.
  Pool(std::shared_ptr<Device> device, std::int64_t limit);

  enum class Mode : std::uint8_t {
    usual,
    recording,  // No block goes back to the device, so recorded work can use blocks that nothing holds any more.
    dry_run,    // Every buffer is empty.
  };

  /// Sets the mode for as long as it lives. Other threads wait for the pool meanwhile.
  class Reservation {
   public:
    Reservation(Pool& pool, Mode mode) : pool_(pool), lock_(pool.mutex_) { pool.mode_ = mode; }
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation() { pool_.mode_ = Mode::usual; }

   private:
    Pool& pool_;
    std::scoped_lock<Mutex> lock_;
  };

  [[nodiscard]] bool is_recording() {
    const std::scoped_lock lock(mutex_);
    return mode_ == Mode::recording;
  }

  /// Unless it is recording, it gives up its unused blocks before it throws `OutOfMemory`. For 0 bytes the address is
  /// 0.
  BufferPtr allocate(std::int64_t bytes, Location source);

  /// The caller's memory as a buffer. `owner` may be null, and is held until the device has finished with the buffer.
  BufferPtr borrow(const void* data, std::int64_t bytes, const std::shared_ptr<const void>& owner);

  /// Lets go of the owners whose time has come, without waiting. That runs the caller's code, so hold no lock.
  void release_owners() {
    if (has_retired_.load(std::memory_order_relaxed)) release_passed();
  }

  /// Gives all unused and quarantined blocks back to the device.
  void trim();
  void reclaim() noexcept override;

  /// Trims, and keeps nothing from now on. For when the context is gone and some of its arrays are not.
  /// The device has finished its work.
  void close();

  [[nodiscard]] bool is_closed() const;
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] std::int64_t bytes_in_use() const;

  /// What it could still hand out, if nothing else used the device.
  [[nodiscard]] std::int64_t bytes_left() const;
  [[nodiscard]] std::int64_t peak_bytes() const;

 private:
  friend Buffer;
  friend Fixture;

  struct Retired {
    std::unique_ptr<Fence> fence;
    std::shared_ptr<const void> owner;
  };

  void retire(const std::shared_ptr<const void>& owner) noexcept;
  void release_passed();
  void give_back(Address address, std::int64_t capacity) noexcept;
  void quarantine(Address address, std::int64_t capacity) noexcept;
  [[nodiscard]] bool must_end_quarantine(std::int64_t capacity) const;
  void end_quarantine() noexcept;
  void trim_to(std::int64_t bytes);
  std::optional<Address> take_from_device(std::int64_t capacity);
  std::optional<Address> allocate_or_trim(std::int64_t bytes);

  std::shared_ptr<Device> device_;
  std::int64_t limit_;
  mutable Mutex mutex_;
  std::map<std::int64_t, std::vector<Address>> unused_;
  std::int64_t unused_bytes_ = 0;
  std::vector<std::pair<Address, std::int64_t>> quarantined_;  // With their capacities.
  std::int64_t quarantined_bytes_ = 0;
  std::int64_t in_use_ = 0;
  std::int64_t peak_ = 0;
  bool closed_ = false;
  Mode mode_ = Mode::usual;
  std::list<Retired> retired_;  // Oldest first.
  std::atomic<bool> has_retired_ = false;
};

}  // namespace keel::detail::runtime
