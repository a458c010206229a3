// From a kernel's source to loaded code: from memory, else from the disk, else from the compiler.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "runtime/cache/disk_cache.hpp"
#include "runtime/cache/kernel_files.hpp"
#include "runtime/profile/monitor.hpp"

namespace keel::detail::runtime {

class KernelCache {
 public:
  /// The device and the monitor, which may be null, outlive it.
  KernelCache(const Config& config, Device& device, const Monitor* monitor)
      : device_(device), monitor_(monitor), files_(config, device) {}

  /// `name` is that of its first entry point.
  std::shared_ptr<Module> module(const std::string& name, const std::string& source);

  /// Calls `dry run`, during which a new module is a blank, and then compiles all that it asked for side by side.
  void compile_ahead(const std::function<void()>& walk);
  [[nodiscard]] bool is_dry_run() const { return wanted_ != nullptr; }

  [[nodiscard]] std::int64_t compiled() const { return compiled_; }
  void count_compile() { ++compiled_; }
  [[nodiscard]] std::size_t loaded() const { return modules_.size(); }

  /// Unloads the modules that no launcher holds, but for a few that were asked for last. It may wait for the device.
  void unload_unused();
  void clear();

 private:
  struct Source {
    std::string name, text;
  };

  struct Loaded {
    std::shared_ptr<Module> module;
    std::int64_t last_request = 0;
  };

  using Sources = std::unordered_map<Digest, Source, DigestHash>;

  [[nodiscard]] Digest key_of(const std::string& source) const;
  std::unique_ptr<Module> load(Digest key, const Source& source);
  std::string compile(Digest key, const Source& source);
  void compile_side_by_side(const Sources& sources);

  Device& device_;
  const Monitor* monitor_;
  KernelFiles files_;
  DiskCache disk_;
  std::unordered_map<Digest, Loaded, DigestHash> modules_;
  std::int64_t requests_ = 0;
  Sources* wanted_ = nullptr;                                     // What a dry run has asked for.
  std::unordered_map<Digest, std::string, DigestHash> binaries_;  // Made ahead, and not yet loaded.
  std::atomic<std::int64_t> compiled_ = 0;
};

}  // namespace keel::detail::runtime
