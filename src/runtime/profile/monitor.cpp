#include "runtime/profile/monitor.hpp"

#include <fmt/format.h>

namespace keel::detail::runtime {
namespace {

/// Far more than a device's queue holds, so the older half has ended long before it is read.
constexpr std::size_t max_pending = 4096;

}  // namespace

Monitor::Monitor(std::shared_ptr<Device> device, const Config& config, Log log)
    : device_(std::move(device)),
      log_(std::move(log)),
      logs_(config.log || config.debugging),
      debugs_(config.debugging),
      profiles_(config.profile) {}

void Monitor::log(std::string_view message) const {
  if (logs_) log_.write(message);
}

void Monitor::count_run(const Label& label, std::int64_t bytes) {
  if (!is_recording()) return;
  Profile::Total& total = profile_.totals[label];
  ++total.runs;
  total.bytes += bytes;
}

void Monitor::begin_kernel(const Label& label, std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  kernel_ = label;
  count_run(label, bytes);
}

void Monitor::launch(std::string_view configuration, const Work& work, const std::function<Footprint()>& footprint) {
  const std::scoped_lock lock(mutex_);
  watch(kernel_, configuration, work);
  if (is_recording()) pending_.back().footprint = footprint();
}

void Monitor::copy(std::string_view kind, std::int64_t bytes, const Work& work) {
  const Label label{.name = std::string(kind), .is_copy = true};
  const std::scoped_lock lock(mutex_);
  watch(label, fmt::format("{} bytes", bytes), work);
  count_run(label, bytes);
}

void Monitor::watch(const Label& label, std::string_view detail, const Work& work) {
  const auto what = [&] {
    if (label.is_copy) return fmt::format("{} {}", label.name, detail);
    return fmt::format("launch {}{}{}: {}", label.name, label.source.empty() ? "" : " at ", label.source, detail);
  };
  if (logs_) log(what());
  if (!debugs_ && !is_recording()) return work();
  if (pending_.size() >= max_pending) settle(max_pending / 2);

  std::shared_ptr<Stamp> begin = device_->stamp();
  std::shared_ptr<Stamp> end;
  try {
    work();
    end = device_->stamp();
    if (debugs_) log(fmt::format("  took {:.1f} us", 1e6 * end->seconds_since(*begin)));
  } catch (const DeviceError& error) {
    if (debugs_) throw DeviceError(fmt::format("{}: {}", what(), error.what()));
    throw;  // It may be that of any earlier work.
  }
  if (is_recording()) pending_.push_back({{label, std::string(detail)}, std::move(begin), std::move(end)});
}

void Monitor::settle(std::size_t to_leave) {
  for (; pending_.size() > to_leave; pending_.pop_front()) {
    auto& [event, begin, end, footprint] = pending_.front();
    event.seconds = end->seconds_since(*begin);
    event.start = last_start_ += last_begin_ ? begin->seconds_since(*last_begin_) : 0;
    last_begin_ = begin;

    Profile::Total& total = profile_.totals[event.label];
    total.seconds += event.seconds;
    if (event.seconds > total.longest) {
      total.longest = event.seconds;
      total.footprint = footprint;
    }
    if (profile_.events.size() < Profile::max_events) {
      profile_.events.push_back(std::move(event));
    } else {
      ++profile_.dropped_events;
    }
  }
}

void Monitor::set_paused(bool paused) {
  const std::scoped_lock lock(mutex_);
  paused_ = paused;
}

void Monitor::clear() {
  const std::scoped_lock lock(mutex_);
  pending_.clear();
  profile_ = {};
  last_begin_.reset();
  last_start_ = 0;
}

Profile Monitor::profile() {
  const std::scoped_lock lock(mutex_);
  settle(0);
  return profile_;
}

}  // namespace keel::detail::runtime
