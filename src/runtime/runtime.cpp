#include "runtime/runtime.hpp"

namespace keel::detail::runtime {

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
  pool_->close();
}

std::shared_ptr<Module> Runtime::module(const std::string& source) {
  const Digest key = digest(KEEL_VERSION "\n" + device_->compiler_identity() + "\n" + source);
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  std::optional<std::string> binary = disk_.find(key);
  if (!binary) {
    binary = device_->compile(source);
    ++compiled_;
    disk_.store(key, *binary);
  }
  return modules_.emplace(key, device_->load(*binary)).first->second;
}

Stats Runtime::stats() const { return {compiled_, launched_, pool_->bytes_in_use(), pool_->peak_bytes()}; }

void Runtime::clear_caches() {
  device_->synchronize();
  modules_.clear();
  pool_->trim();
}

}  // namespace keel::detail::runtime
