// A device that passes everything on to another. To see or change a part of the work, derive from it.
#pragma once

#include <memory>

#include "runtime/device.hpp"
#include "runtime/user_code.hpp"

namespace keel::detail::runtime {

class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return device_->info(); }
  [[nodiscard]] tuning::Target target() const override { return device_->target(); }
  [[nodiscard]] bool uses_host_memory() const override { return device_->uses_host_memory(); }
  Sharing* sharing() override { return device_->sharing(); }
  Recorder* recorder() override { return device_->recorder(); }
  [[nodiscard]] bool has_shut_down() const override { return device_->has_shut_down(); }
  [[nodiscard]] std::int64_t max_allocation() const override { return device_->max_allocation(); }

  std::optional<Address> allocate(std::int64_t bytes) override { return device_->allocate(bytes); }
  void release(Address address, std::int64_t bytes) noexcept override { device_->release(address, bytes); }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    device_->upload(to, offset, from, bytes);
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    device_->download(to, from, offset, bytes);
  }

  void copy(Position to, Position from, std::int64_t bytes) override { device_->copy(to, from, bytes); }
  void clear(Address address, std::int64_t bytes) override { device_->clear(address, bytes); }
  void synchronize() override { device_->synchronize(); }
  std::unique_ptr<Stamp> stamp() override { return device_->stamp(); }

  [[nodiscard]] std::string compiler_identity() const override { return device_->compiler_identity(); }
  std::string compile(const std::string& source) override { return device_->compile(source); }
  std::unique_ptr<Module> load(const std::string& binary) override { return device_->load(binary); }
  std::string compile_to_dump(const std::string& source) override { return device_->compile_to_dump(source); }
  [[nodiscard]] Extensions extensions() const override { return device_->extensions(); }

  [[nodiscard]] bool compile_reads_files(const std::string& source) const override {
    return device_->compile_reads_files(source);
  }

  std::unique_ptr<UserCode> load_user_code(const UserSource& source) override {
    return device_->load_user_code(source);
  }

  LauncherPtr make_launcher(const plan::Kernel& kernel, Runtime& runtime) override {
    return device_->make_launcher(kernel, runtime);
  }

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace keel::detail::runtime
