#include "runtime/cache/kernel_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <map>
#include <thread>

#include "support/machine.hpp"

namespace keel::detail::runtime {
namespace {

/// Stands for code during a dry run.
class Blank final : public Module, public Entry {
 public:
  std::unique_ptr<Entry> entry(const std::string& /*name*/) override { return std::make_unique<Blank>(); }
  [[nodiscard]] int max_threads() const override { return std::numeric_limits<int>::max(); }
  void launch(const LaunchShape& /*shape*/, std::span<const Parameter> /*parameters*/) override {}
};

}  // namespace

Digest KernelCache::key_of(const std::string& source) const {
  return digest(KEEL_VERSION "\n" + device_.compiler_identity() + "\n" + source);
}

std::shared_ptr<Module> KernelCache::module(const std::string& name, const std::string& source) {
  const Digest key = key_of(source);
  const auto keep = [&](std::shared_ptr<Module> module) {
    return (modules_[key] = {std::move(module), ++requests_}).module;
  };
  if (const auto known = modules_.find(key); known != modules_.end()) return keep(known->second.module);
  const std::optional<KernelFiles::Replacement> own = files_.exchange(name, source);
  if (is_dry_run()) {
    if (!own) wanted_->emplace(key, Source{name, source});
    return std::make_shared<Blank>();
  }
  if (!own) return keep(load(key, {name, source}));

  if (monitor_ != nullptr) monitor_->log(fmt::format("take {} from {}", name, own->file.string()));
  try {
    return keep(own->is_binary ? device_.load(own->content) : load(key_of(own->content), {name, own->content}));
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{}: {}", own->file.string(), error.what()));
  }
}

std::unique_ptr<Module> KernelCache::load(Digest key, const Source& source) {
  if (const auto ready = binaries_.extract(key)) return device_.load(ready.mapped());
  if (const auto stored = device_.compile_reads_files(source.text) ? std::nullopt : disk_.find(key)) {
    if (monitor_ != nullptr) monitor_->log(fmt::format("take {} from the disk cache", source.name));
    try {
      return device_.load(*stored);
    } catch (const DeviceError&) {
      // A driver or a system library may change and keep its version. Any other cause will show again.
    }
  }
  return device_.load(compile(key, source));
}

std::string KernelCache::compile(Digest key, const Source& source) {
  const auto start = std::chrono::steady_clock::now();
  std::string binary = device_.compile(source.text);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  if (monitor_ != nullptr) {
    monitor_->log(
        fmt::format("compile {}: {} bytes of source in {:.0f} ms", source.name, source.text.size(), took.count()));
  }
  count_compile();
  if (!device_.compile_reads_files(source.text)) disk_.store(key, binary);
  return binary;
}

// Errors are dropped here. The real run meets any that matter again, in their proper order.
void KernelCache::compile_ahead(const std::function<void()>& walk) {
  Sources sources;
  {
    wanted_ = &sources;
    const std::unique_ptr<KernelCache, void (*)(KernelCache*)> ends(this,
                                                                    [](KernelCache* self) { self->wanted_ = nullptr; });
    try {
      walk();
    } catch (const Error&) {
    }
  }
  std::erase_if(sources,
                [&](const auto& source) { return binaries_.contains(source.first) || disk_.has(source.first); });
  if (sources.size() > 1) compile_side_by_side(sources);
}

void KernelCache::compile_side_by_side(const Sources& sources) {
  std::mutex mutex;
  auto next = sources.begin();
  const auto work = [&] {
    for (std::unique_lock lock(mutex); next != sources.end();) {
      const auto& [key, source] = *next++;
      lock.unlock();
      std::string binary;
      try {
        binary = compile(key, source);
      } catch (const std::exception&) {
        return;
      }
      lock.lock();
      binaries_[key] = std::move(binary);
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(sources.size(), usable_cores())) helpers.emplace_back(work);
  work();
}

void KernelCache::unload_unused() {
  constexpr std::size_t kept = 8;
  std::map<std::int64_t, Digest> unused;  // By their last requests.
  for (const auto& [key, loaded] : modules_) {
    if (loaded.module.use_count() == 1) unused.emplace(loaded.last_request, key);
  }
  if (unused.size() < 2 * kept) return;  // Each wait then serves several.
  device_.synchronize();
  for (; unused.size() > kept; unused.erase(unused.begin())) modules_.erase(unused.begin()->second);
}

void KernelCache::clear() {
  modules_.clear();
  binaries_.clear();
}

}  // namespace keel::detail::runtime
