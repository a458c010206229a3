// What a device does unless it has a way of its own.
#include "runtime/device.hpp"

#include <chrono>

#include "runtime/user_code.hpp"

namespace keel::detail::runtime {
namespace {

class HostStamp final : public Stamp {
 public:
  [[nodiscard]] double seconds_since(const Stamp& earlier) const override {
    return std::chrono::duration<double>(time_ - static_cast<const HostStamp&>(earlier).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

}  // namespace

std::unique_ptr<Stamp> Device::stamp() {
  synchronize();
  return std::make_unique<HostStamp>();
}

std::unique_ptr<UserCode> Device::load_user_code(const UserSource& /*source*/) { return nullptr; }

}  // namespace keel::detail::runtime
