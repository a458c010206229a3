#include "backend/opencl/device.hpp"

#include <array>
#include <utility>

#include "backend/opencl/compiler.hpp"
#include "backend/opencl/process.hpp"
#include "backend/registry.hpp"
#include "keel/error.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace opencl {
namespace {

using runtime::Address;

cl_mem buffer_at(Address address) { return reinterpret_cast<cl_mem>(address); }
std::size_t size(std::int64_t count) { return static_cast<std::size_t>(count); }

Owned<cl_context> open_context(const Hardware& hardware) {
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(hardware.platform), 0};
  return create("opening a device", api().clCreateContext, properties.data(), 1, &hardware.id, nullptr, nullptr);
}

/// A device shares this with its modules, which may outlive it.
struct Queue {
  Queue(const Hardware& hardware, bool is_timed)
      : device(hardware.id),
        context(open_context(hardware)),
        commands(create("opening a device", api().clCreateCommandQueue, context.get(), device,
                        is_timed ? CL_QUEUE_PROFILING_ENABLE : 0)) {
    finish_before_exit(commands);
  }

  /// Calls a `clEnqueue...` function, with no events.
  template <class F, class... Arguments>
  cl_int add(F function, Arguments... arguments) const {
    return function(commands.get(), arguments..., 0, nullptr, nullptr);
  }

  cl_device_id device;
  Owned<cl_context> context;
  SharedQueue commands;
};

class Marker final : public runtime::Stamp {
 public:
  explicit Marker(const Queue& queue) {
    cl_event event = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue.commands.get(), 0, nullptr, &event), "taking the time");
    event_.reset(event);
  }

  [[nodiscard]] double seconds_since(const Stamp& earlier) const override {
    return static_cast<double>(nanoseconds() - static_cast<const Marker&>(earlier).nanoseconds()) / 1e9;
  }

 private:
  [[nodiscard]] std::int64_t nanoseconds() const {
    cl_event event = event_.get();
    check(api().clWaitForEvents(1, &event), "waiting for the device");
    return static_cast<std::int64_t>(ask<cl_ulong>(api().clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
  }

  Owned<cl_event> event_;
};

class Entry final : public runtime::Entry {
 public:
  Entry(const Queue& queue, Owned<cl_kernel> kernel) : queue_(queue), kernel_(std::move(kernel)) {}

  [[nodiscard]] int max_threads() const override {
    return static_cast<int>(
        ask<std::size_t>(api().clGetKernelWorkGroupInfo, kernel_.get(), queue_.device, CL_KERNEL_WORK_GROUP_SIZE));
  }

  // Setting arguments is not thread-safe, but launches take turns under the session's lock.
  void launch(const runtime::LaunchShape& shape, std::span<const runtime::Parameter> parameters) override {
    // Kernels hold a group's number in an `int`.
    if (!std::in_range<int>(shape.groups)) throw DeviceError("an array is too large for one OpenCL launch");
    for (cl_uint k = 0; k < parameters.size(); ++k) check(pass(k, parameters[k]), "passing an argument to a kernel");
    finish_before_thread_ends();
    const std::size_t threads = size(shape.threads);
    const std::size_t all_threads = size(shape.groups) * threads;
    check(queue_.add(api().clEnqueueNDRangeKernel, kernel_.get(), 1, nullptr, &all_threads, &threads),
          "launching a kernel");
    check(api().clFlush(queue_.commands.get()), "launching a kernel");
  }

 private:
  cl_int pass(cl_uint position, const runtime::Parameter& parameter) {
    if (!parameter.is_buffer) return api().clSetKernelArg(kernel_.get(), position, sizeof(cl_ulong), &parameter.word);
    cl_mem buffer = buffer_at(parameter.word);
    return api().clSetKernelArg(kernel_.get(), position, sizeof(cl_mem), buffer != nullptr ? &buffer : nullptr);
  }

  const Queue& queue_;
  Owned<cl_kernel> kernel_;
};

class Module final : public runtime::Module {
 public:
  Module(std::shared_ptr<const Queue> queue, Owned<cl_program> program)
      : queue_(std::move(queue)), program_(std::move(program)) {}

  std::unique_ptr<runtime::Entry> entry(const std::string& name) override {
    return std::make_unique<Entry>(*queue_,
                                   create("finding a kernel", api().clCreateKernel, program_.get(), name.c_str()));
  }

 private:
  std::shared_ptr<const Queue> queue_;
  Owned<cl_program> program_;
};

class Device final : public gpu::Device {
 public:
  Device(Hardware hardware, const Config& config)
      : hardware_(std::move(hardware)),
        queue_(std::make_shared<Queue>(hardware_, config.profile || config.debugging)),
        compiler_(hardware_, queue_->context.get(), config) {}

  [[nodiscard]] const DeviceInfo& info() const override { return hardware_.info; }
  [[nodiscard]] const gpu::Limits& limits() const override { return hardware_.limits; }
  [[nodiscard]] gpu::Dialect dialect() const override { return {"prelude/opencl.h", "block/opencl.h"}; }
  [[nodiscard]] bool has_shut_down() const override { return is_exiting(); }
  [[nodiscard]] std::int64_t max_allocation() const override { return hardware_.largest_buffer; }

  std::optional<Address> allocate(std::int64_t bytes) override {
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> buffer(api().clCreateBuffer(queue_->context.get(), CL_MEM_READ_WRITE, size(bytes), nullptr, &status));
    // Drivers find the memory at a buffer's first use, which would be too late for the pool to make room.
    if (status == CL_SUCCESS) status = zero<cl_uchar>(buffer.get(), 1);
    if (is_out_of_memory(status)) return std::nullopt;
    check(status, "allocating memory");
    return reinterpret_cast<Address>(buffer.release());
  }

  // The memory is free only once the commands that use it have ended.
  void release(Address address, std::int64_t /*bytes*/) noexcept override {
    if (can_release()) api().clFinish(queue_->commands.get());
    Release{}(buffer_at(address));
  }

  // OpenCL refuses to move 0 bytes.
  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    if (bytes == 0) return;
    check(queue_->add(api().clEnqueueWriteBuffer, buffer_at(to), CL_TRUE, size(offset), size(bytes), from),
          "uploading");
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    if (bytes == 0) return synchronize();
    check(queue_->add(api().clEnqueueReadBuffer, buffer_at(from), CL_TRUE, size(offset), size(bytes), to),
          "downloading");
  }

  void copy(runtime::Position to, runtime::Position from, std::int64_t bytes) override {
    if (bytes == 0) return;
    check(queue_->add(api().clEnqueueCopyBuffer, buffer_at(from.address), buffer_at(to.address), size(from.offset),
                      size(to.offset), size(bytes)),
          "copying");
  }

  void clear(Address address, std::int64_t bytes) override {
    if (bytes == 0) return;
    cl_mem buffer = buffer_at(address);
    check(bytes % 4 == 0 ? zero<cl_uint>(buffer, bytes) : zero<cl_uchar>(buffer, bytes), "clearing memory");
  }

  // `exit` has waited already.
  void synchronize() override {
    if (!is_exiting()) check(api().clFinish(queue_->commands.get()), "waiting for the device");
  }

  std::unique_ptr<runtime::Stamp> stamp() override { return std::make_unique<Marker>(*queue_); }

  [[nodiscard]] std::string compiler_identity() const override { return compiler_.identity(); }
  [[nodiscard]] bool compile_reads_files(const std::string& source) const override {
    return compiler_.reads_files(source);
  }
  [[nodiscard]] runtime::Extensions extensions() const override { return {".cl", ".bin"}; }
  std::string compile(const std::string& source) override { return compiler_.compile(source); }

  std::unique_ptr<runtime::Module> load(const std::string& binary) override {
    return std::make_unique<Module>(queue_, compiler_.load(binary));
  }

 private:
  template <class Pattern>
  cl_int zero(cl_mem buffer, std::int64_t bytes) const {
    const Pattern pattern = 0;
    return queue_->add(api().clEnqueueFillBuffer, buffer, &pattern, sizeof pattern, 0, size(bytes));
  }

  Hardware hardware_;
  std::shared_ptr<const Queue> queue_;
  Compiler compiler_;
};

}  // namespace

std::shared_ptr<runtime::Device> open_device(const Hardware& hardware, const Config& config) {
  return is_exiting() ? nullptr : std::make_shared<Device>(hardware, config);
}

}  // namespace opencl

namespace backend {

Backend opencl_backend() {
  return {
      [] { return collect(opencl::hardware(), &opencl::Hardware::info); },
      [](std::size_t number, const Config& config) { return opencl::open_device(opencl::hardware()[number], config); },
      [](std::size_t number) { return opencl::missing_features(opencl::hardware()[number]); }};
}

}  // namespace backend
}  // namespace keel::detail
