#include "runtime/runtime.hpp"

#include <fmt/format.h>

#include <bit>
#include "runtime/profile/watched_device.hpp"

namespace keel::detail::runtime {

Runtime::Runtime(std::shared_ptr<Device> device, const Config& config, const tuning::Options& options, const Log& log,
                 std::shared_ptr<Ranks> ranks)
    : monitor_(config.log || config.debugging || config.profile ? std::make_shared<Monitor>(device, config, log)
                                                                : nullptr),
      device_(monitor_ ? watched(std::move(device), monitor_) : std::move(device)),
      options_(options),
      pool_(std::make_shared<Pool>(device_, config.memory_limit)),
      error_records_(std::make_shared<ErrorRecords>(pool_)),
      ranks_(std::move(ranks)),
      kernels_(config, *device_, monitor_.get()) {
  if (Sharing* const sharing = device_->sharing()) sharing->set_named(config.cuda_stream.has_value());
  if (device_->uses_host_memory()) add_reclaimable(pool_);
}

Runtime::~Runtime() {
  try {
    // Kernels may still be running from modules that are about to go.
    device_->synchronize();
    error_records_->settle();
  } catch (const Error&) {
    // The driver is shutting down, or the device is lost. Reading a result will say so.
  }
  if (Sharing* const sharing = device_->sharing()) {
    sharing->leave_stream();
    sharing->set_named(false);
  }
  pool_->close();
}

void Runtime::compile_ahead(const std::function<void()>& walk) {
  kernels_.compile_ahead([&] {
    const Pool::Reservation pretends(*pool_, Pool::Mode::dry_run);
    walk();
  });
}

Address Runtime::arrivals() {
  if (!arrivals_) arrivals_.emplace(*pool_, sizeof(std::uint32_t));
  return arrivals_->address();
}

const BufferPtr& Runtime::zero() {
  if (zero_) return zero_;
  const auto word = std::make_shared<Fixture>(*pool_, sizeof(ir::Word));
  const std::shared_ptr<const void> memory(word, std::bit_cast<const void*>(word->address()));
  return zero_ = std::make_shared<Buffer>(pool_, memory, sizeof(ir::Word), false);
}

Stats Runtime::stats() const { return {kernels_.compiled(), launched_, pool_->bytes_in_use(), pool_->peak_bytes()}; }

void Runtime::clear_caches() {
  device_->synchronize();
  kernels_.clear();
  pool_->trim();
}

void Runtime::launch_library(std::string_view library, int launches, const std::function<void()>& call) {
  if (Monitor* const watcher = monitor()) {
    watcher->launch(fmt::format("{}, which chooses its own launches", library), call, [] { return Footprint{}; });
  } else {
    call();
  }
  count_launches(launches);
}

}  // namespace keel::detail::runtime
