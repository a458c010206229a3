// What a context holds for its device: memory, compiled kernels, failure records and counts.
//
// Only one thread at a time may compile or launch through it; the session sees to that.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "runtime/cache/kernel_cache.hpp"
#include "runtime/errors/error_records.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/ranks/ranks.hpp"

namespace keel::detail::runtime {

class Runtime {
 public:
  /// The options outlive it. `ranks` is null unless programs are distributed.
  Runtime(std::shared_ptr<Device> device, const Config& config, const tuning::Options& options, const Log& log,
          std::shared_ptr<Ranks> ranks);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Pool& pool() const { return *pool_; }
  [[nodiscard]] ErrorRecords& error_records() const { return *error_records_; }
  [[nodiscard]] const tuning::Options& options() const { return options_; }

  [[nodiscard]] const std::shared_ptr<Ranks>& ranks() const { return ranks_; }

  /// Null unless the context logs, debugs or profiles.
  [[nodiscard]] Monitor* monitor() const { return monitor_.get(); }

  /// `name` is that of its first entry point.
  std::shared_ptr<Module> module(const std::string& name, const std::string& source) {
    return kernels_.module(name, source);
  }

  /// Calls `walk`, during which launches do nothing and buffers are empty, and then compiles all that it asked
  /// for side by side.
  void compile_ahead(const std::function<void()>& walk);
  [[nodiscard]] bool is_dry_run() const { return kernels_.is_dry_run(); }

  void launch(Entry& entry, const LaunchShape& shape, std::span<const Parameter> parameters) {
    if (is_dry_run()) return;
    entry.launch(shape, parameters);
    count_launches(1);
  }

  /// Calls a library, shows that to the monitor, and counts it as so many `launches`.
  void launch_library(std::string_view library, int launches, const std::function<void()>& call);

  void clear(Address address, std::int64_t bytes) {
    if (bytes > 0 && !is_dry_run()) device_->clear(address, bytes);
  }

  void count_compile() { kernels_.count_compile(); }
  void count_launches(std::int64_t count) { launched_.fetch_add(count, std::memory_order_relaxed); }

  [[nodiscard]] std::int64_t launches() const { return launched_.load(std::memory_order_relaxed); }

  /// A word of device memory for a kernel to count its groups in. It is 0 between kernels.
  Address arrivals();

  /// 64 bits of device memory that are always 0. Only for a device whose addresses are pointers.
  const BufferPtr& zero();

  /// How often the kernels of each label have run. An entry lives as long as the runtime.
  using Runs = std::map<Label, std::int64_t>;
  Runs::value_type& runs_of(const Label& label) { return *runs_.try_emplace(label).first; }
  [[nodiscard]] const Runs& runs() const { return runs_; }

  [[nodiscard]] Stats stats() const;
  [[nodiscard]] std::size_t kernels_loaded() const { return kernels_.loaded(); }
  void unload_unused_kernels() { kernels_.unload_unused(); }
  void clear_caches();

 private:
  std::shared_ptr<Monitor> monitor_;
  std::shared_ptr<Device> device_;
  const tuning::Options& options_;
  std::shared_ptr<Pool> pool_;
  std::shared_ptr<ErrorRecords> error_records_;
  std::shared_ptr<Ranks> ranks_;
  std::optional<Fixture> arrivals_;
  BufferPtr zero_;
  KernelCache kernels_;
  Runs runs_;
  std::atomic<std::int64_t> launched_ = 0;
};

}  // namespace keel::detail::runtime
