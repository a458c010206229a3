#include "runtime/runtime.hpp"

#include <algorithm>
#include <limits>
#include <thread>

namespace keel::detail::runtime {
namespace {

/// Stands for code during a rehearsal.
class Blank final : public Module, public Entry {
 public:
  std::unique_ptr<Entry> entry(const std::string& /*name*/) override { return std::make_unique<Blank>(); }
  [[nodiscard]] int max_threads() const override { return std::numeric_limits<int>::max(); }
  void launch(const LaunchShape& /*shape*/, std::span<const Parameter> /*parameters*/) override {}
};

}  // namespace

Runtime::Runtime(std::shared_ptr<Device> device, plan::Options options)
    : device_(std::move(device)),
      options_(std::move(options)),
      pool_(std::make_shared<Pool>(device_)),
      ledger_(std::make_shared<Ledger>(device_)) {}

Runtime::~Runtime() {
  try {
    // Kernels may still be running from modules that are about to go.
    device_->synchronize();
    ledger_->settle();
  } catch (const Error&) {
    // The driver is shutting down, or the device is lost. Reading a result will say so.
  }
  if (Sharing* const sharing = device_->sharing()) sharing->leave_stream();
  if (arrivals_ != 0) device_->release(arrivals_, sizeof(std::uint32_t));
  pool_->close();
}

std::shared_ptr<Module> Runtime::module(const std::string& source) {
  const Digest key = digest(KEEL_VERSION "\n" + device_->compiler_identity() + "\n" + source);
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  if (is_rehearsing()) {
    wanted_->emplace(key, source);
    return std::make_shared<Blank>();
  }
  auto ready = binaries_.extract(key);
  std::optional<std::string> binary = ready ? std::move(ready.mapped()) : disk_.find(key);
  if (!binary) {
    binary = device_->compile(source);
    ++compiled_;
    disk_.store(key, *binary);
  }
  return modules_.emplace(key, device_->load(*binary)).first->second;
}

// Errors are dropped here. The real run meets any that matter again, in their proper order.
void Runtime::compile_ahead(const std::function<void()>& rehearsal) {
  Texts sources;
  {
    const Pool::Reservation pretends(*pool_, Pool::Mode::rehearsing);
    wanted_ = &sources;
    const std::unique_ptr<Runtime, void (*)(Runtime*)> ends(this, [](Runtime* self) { self->wanted_ = nullptr; });
    try {
      rehearsal();
    } catch (const Error&) {
    }
  }
  for (auto source = sources.begin(); source != sources.end();) {
    if (std::optional<std::string> binary = disk_.find(source->first)) binaries_[source->first] = std::move(*binary);
    source = binaries_.contains(source->first) ? sources.erase(source) : std::next(source);
  }
  if (sources.size() > 1) compile_side_by_side(sources);
}

void Runtime::compile_side_by_side(const Texts& sources) {
  std::mutex mutex;
  auto next = sources.begin();
  const auto work = [&] {
    for (std::unique_lock lock(mutex); next != sources.end();) {
      const auto& [key, source] = *next++;
      lock.unlock();
      std::string binary;
      try {
        binary = device_->compile(source);
      } catch (const std::exception&) {
        return;
      }
      lock.lock();
      ++compiled_;
      disk_.store(key, binary);
      binaries_[key] = std::move(binary);
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(sources.size(), std::thread::hardware_concurrency()))
    helpers.emplace_back(work);
  work();
}

Address Runtime::arrivals() {
  if (arrivals_ != 0) return arrivals_;
  const std::optional<Address> word = device_->allocate(sizeof(std::uint32_t));
  if (!word) throw OutOfMemory("the device has no room for a counter");
  device_->clear(*word, sizeof(std::uint32_t));
  return arrivals_ = *word;
}

Stats Runtime::stats() const { return {compiled_, launched_, pool_->bytes_in_use(), pool_->peak_bytes()}; }

void Runtime::clear_caches() {
  device_->synchronize();
  modules_.clear();
  binaries_.clear();
  pool_->trim();
}

}  // namespace keel::detail::runtime
