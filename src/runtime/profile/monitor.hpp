// Logs and times a device's work, for the settings `log`, `debugging` and `profile`. Without them there is no monitor.
//
// Work is timed between two stamps in the device's own queue. Those are read much later, so the host need not wait.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/device.hpp"
#include "support/forks.hpp"
#include "support/log.hpp"

namespace keel::detail::runtime {

class Monitor {
 public:
  using Work = std::function<void()>;

  Monitor(std::shared_ptr<Device> device, const Config& config, Log log);

  void log(std::string_view message) const;

  /// The launches that follow are one run of this kernel, which reads and writes so many bytes.
  void begin_kernel(const Label& label, std::int64_t bytes);

  // These do the work, and watch it.
  void launch(std::string_view configuration, const Work& work, const std::function<Footprint()>& footprint);
  void copy(std::string_view kind, std::int64_t bytes, const Work& work);

  void set_paused(bool paused);
  void clear();

  /// Waits for the work so far.
  [[nodiscard]] Profile profile();

 private:
  struct Pending {
    Profile::Event event;
    std::shared_ptr<Stamp> begin, end;
    Footprint footprint{};
  };

  [[nodiscard]] bool is_recording() const { return profiles_ && !paused_; }
  void count_run(const Label& label, std::int64_t bytes);
  void watch(const Label& label, std::string_view detail, const Work& work);
  void settle(std::size_t to_leave);

  std::shared_ptr<Device> device_;
  Log log_;
  bool logs_, debugs_, profiles_;

  Mutex mutex_;  // Held during work, so that no other thread's comes between its stamps.
  bool paused_ = false;
  Label kernel_;
  std::deque<Pending> pending_;
  Profile profile_;

  // Each start is measured from the one before, since CUDA gives a long time only roughly.
  std::shared_ptr<Stamp> last_begin_;
  double last_start_ = 0;
};

}  // namespace keel::detail::runtime
