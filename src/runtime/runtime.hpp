// What a context holds for its device: memory, compiled kernels, failure records and counts.
//
// Only one thread at a time may compile or launch through it; the session sees to that.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "runtime/disk_cache.hpp"
#include "runtime/ledger.hpp"
#include "runtime/pool.hpp"

namespace keel::detail::runtime {

class Runtime {
 public:
  Runtime(std::shared_ptr<Device> device, plan::Options options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Pool& pool() const { return *pool_; }
  [[nodiscard]] Ledger& ledger() const { return *ledger_; }
  [[nodiscard]] const plan::Options& options() const { return options_; }

  /// From memory, else from the disk, else from the compiler.
  std::shared_ptr<Module> module(const std::string& source);

  /// Calls `rehearsal`, during which launches do nothing and buffers are empty, and then compiles all that it asked
  /// for side by side.
  void compile_ahead(const std::function<void()>& rehearsal);
  [[nodiscard]] bool is_rehearsing() const { return wanted_ != nullptr; }

  void launch(Entry& entry, const LaunchShape& shape, std::span<const Parameter> parameters) {
    if (is_rehearsing()) return;
    entry.launch(shape, parameters);
    count_launches(1);
  }

  void clear(Address address, std::int64_t bytes) {
    if (bytes > 0 && !is_rehearsing()) device_->clear(address, bytes);
  }

  void count_launches(std::int64_t count) { launched_.fetch_add(count, std::memory_order_relaxed); }

  [[nodiscard]] std::int64_t launches() const { return launched_.load(std::memory_order_relaxed); }

  /// A word of device memory for a kernel to count its groups in. It is 0 between kernels.
  Address arrivals();

  /// How often the kernel that a line gave rise to has run. The counter lives as long as the runtime.
  std::int64_t& runs_of(const std::string& kernel) { return runs_[kernel]; }
  [[nodiscard]] const std::map<std::string, std::int64_t>& runs() const { return runs_; }

  [[nodiscard]] Stats stats() const;
  void clear_caches();

 private:
  using Texts = std::unordered_map<Digest, std::string, DigestHash>;

  void compile_side_by_side(const Texts& sources);

  std::shared_ptr<Device> device_;
  plan::Options options_;
  std::shared_ptr<Pool> pool_;
  std::shared_ptr<Ledger> ledger_;
  Address arrivals_ = 0;
  DiskCache disk_;
  std::unordered_map<Digest, std::shared_ptr<Module>, DigestHash> modules_;
  Texts* wanted_ = nullptr;  // The sources that a rehearsal has asked for.
  Texts binaries_;           // Made ahead, and not yet loaded.
  std::map<std::string, std::int64_t> runs_;
  std::atomic<std::int64_t> compiled_ = 0;
  std::atomic<std::int64_t> launched_ = 0;
};

}  // namespace keel::detail::runtime
