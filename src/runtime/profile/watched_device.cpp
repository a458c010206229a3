#include "runtime/profile/watched_device.hpp"

#include <fmt/format.h>

#include "runtime/forwarding_device.hpp"

namespace keel::detail::runtime {
namespace {

class WatchedEntry final : public Entry {
 public:
  WatchedEntry(std::unique_ptr<Entry> entry, std::string name, Monitor& monitor)
      : entry_(std::move(entry)), name_(std::move(name)), monitor_(monitor) {}

  [[nodiscard]] int max_threads() const override { return entry_->max_threads(); }

  void launch(const LaunchShape& shape, std::span<const Parameter> parameters) override {
    monitor_.launch(
        fmt::format("{}, groups {}, threads {}, dynamic shared bytes {}", name_, shape.groups, shape.threads,
                    shape.shared_bytes),
        [&] { entry_->launch(shape, parameters); }, [&] { return entry_->footprint(shape); });
  }

 private:
  std::unique_ptr<Entry> entry_;
  std::string name_;
  Monitor& monitor_;
};

class WatchedModule final : public Module {
 public:
  WatchedModule(std::unique_ptr<Module> module, std::shared_ptr<Monitor> monitor)
      : module_(std::move(module)), monitor_(std::move(monitor)) {}

  std::unique_ptr<Entry> entry(const std::string& name) override {
    return std::make_unique<WatchedEntry>(module_->entry(name), name, *monitor_);
  }

 private:
  std::unique_ptr<Module> module_;
  std::shared_ptr<Monitor> monitor_;
};

class WatchedDevice final : public ForwardingDevice {
 public:
  WatchedDevice(std::shared_ptr<Device> device, std::shared_ptr<Monitor> monitor)
      : ForwardingDevice(std::move(device)), monitor_(std::move(monitor)) {}

  // A replay would hide its launches.
  Recorder* recorder() override { return nullptr; }

  std::optional<Address> allocate(std::int64_t bytes) override {
    const std::optional<Address> address = ForwardingDevice::allocate(bytes);
    monitor_->log(address ? fmt::format("allocate {} bytes at {:#x}", bytes, *address)
                          : fmt::format("allocate {} bytes: no room", bytes));
    return address;
  }

  void release(Address address, std::int64_t bytes) noexcept override {
    monitor_->log(fmt::format("release {} bytes at {:#x}", bytes, address));
    ForwardingDevice::release(address, bytes);
  }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    monitor_->copy("upload", bytes, [&] { ForwardingDevice::upload(to, offset, from, bytes); });
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    monitor_->copy("download", bytes, [&] { ForwardingDevice::download(to, from, offset, bytes); });
  }

  void copy(Position to, Position from, std::int64_t bytes) override {
    monitor_->copy("copy", bytes, [&] { ForwardingDevice::copy(to, from, bytes); });
  }

  void clear(Address address, std::int64_t bytes) override {
    monitor_->copy("clear", bytes, [&] { ForwardingDevice::clear(address, bytes); });
  }

  std::unique_ptr<Module> load(const std::string& binary) override {
    return std::make_unique<WatchedModule>(ForwardingDevice::load(binary), monitor_);
  }

 private:
  std::shared_ptr<Monitor> monitor_;
};

}  // namespace

std::shared_ptr<Device> watched(std::shared_ptr<Device> device, std::shared_ptr<Monitor> monitor) {
  return std::make_shared<WatchedDevice>(std::move(device), std::move(monitor));
}

}  // namespace keel::detail::runtime
