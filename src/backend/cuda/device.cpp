// The CUDA back end: memory, modules and launches on one stream.
#include "backend/gpu/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/cuda/compiler.hpp"
#include "backend/cuda/copier.hpp"
#include "backend/cuda/cub.hpp"
#include "backend/cuda/cublas.hpp"
#include "backend/cuda/cufft.hpp"
#include "backend/cuda/cusolver.hpp"
#include "backend/cuda/event.hpp"
#include "backend/cuda/graphs.hpp"
#include "backend/cuda/module.hpp"
#include "backend/cuda/ranges.hpp"
#include "backend/cuda/sharing.hpp"
#include "backend/cuda/stream.hpp"
#include "backend/registry.hpp"
#include "support/log.hpp"

namespace keel::detail {
namespace cuda {
namespace {

using runtime::Address;

CUdevice device_number(std::size_t number) {
  CUdevice device = 0;
  driver().check(driver().cuDeviceGet(&device, static_cast<int>(number)), "finding a GPU");
  return device;
}

/// The compiler and the driver must both allow the larger number.
int parameter_bytes() { return std::min(nvrtc_version(), driver().version) >= 12010 ? 32764 : 4096; }

DeviceInfo describe(std::size_t number) {
  std::array<char, 256> name{};
  std::size_t bytes = 0;
  driver().check(driver().cuDeviceGetName(name.data(), name.size(), device_number(number)), "asking a GPU's name");
  driver().check(driver().cuDeviceTotalMem(&bytes, device_number(number)), "asking about a GPU's memory");
  return {fmt::format("cuda:{}", number), "cuda", name.data(), static_cast<std::int64_t>(bytes), true};
}

class Device final : public gpu::Device {
 public:
  Device(std::size_t number, const Config& config) : Device(number, device_number(number), config) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const gpu::Limits& limits() const override { return limits_; }
  [[nodiscard]] gpu::Dialect dialect() const override { return {"prelude/cuda.h", "block/cuda.h"}; }

  [[nodiscard]] tuning::Target target() const override {
    tuning::Target found = gpu::Device::target();
    found.offers = [this](const ir::Routine& routine) {
      if (const auto* reduce = std::get_if<ir::Reduce>(&routine)) return cub_offers(*reduce, *stream_);
      if (std::holds_alternative<ir::Factorise>(routine)) return has_cusolver();
      const auto* product = std::get_if<ir::Product>(&routine);
      return product != nullptr ? cublas_.offers(*product) : has_cufft();
    };
    return found;
  }

  runtime::Sharing* sharing() override { return &sharing_; }
  runtime::Recorder* recorder() override { return recorder_.get(); }

  std::optional<Address> allocate(std::int64_t bytes) override {
    const Stream::Current current(*stream_);
    CUdeviceptr address = 0;
    const CUresult result = driver().cuMemAlloc(&address, size(bytes));
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return std::nullopt;
    driver().check(result, "allocating memory");
    return address;
  }

  void release(Address address, std::int64_t /*bytes*/) noexcept override {
    const Stream::Current current(*stream_);
    driver().cuStreamSynchronize(stream_->handle());
    driver().cuMemFree(address);
  }

  // Memory that the GPU cannot reach has been staged by the time the driver returns. Any other may be read later.
  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    if (needs_copier(from, bytes)) {
      synchronize();
      return copier_.upload(to + size(offset), static_cast<const char*>(from), bytes);
    }
    queue("uploading", driver().cuMemcpyHtoDAsync, to + size(offset), from, size(bytes));
    const Stream::Current current(*stream_);
    if (reaches_all_memory_ || is_known_to_driver(from)) synchronize();
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    if (needs_copier(to, bytes)) {
      synchronize();
      return copier_.download(static_cast<char*>(to), from + size(offset), bytes);
    }
    queue("downloading", driver().cuMemcpyDtoHAsync, to, from + size(offset), size(bytes));
    synchronize();
  }

  void copy(runtime::Position to, runtime::Position from, std::int64_t bytes) override {
    queue("copying", driver().cuMemcpyDtoDAsync, to.pointer(), from.pointer(), size(bytes));
  }

  void clear(Address address, std::int64_t bytes) override {
    queue("clearing memory", driver().cuMemsetD8Async, address, std::uint8_t{0}, size(bytes));
  }

  void synchronize() override { queue("waiting for the GPU", driver().cuStreamSynchronize); }
  std::unique_ptr<runtime::Stamp> stamp() override { return std::make_unique<Event>(stream_, stream_->handle(), true); }

  [[nodiscard]] std::string compiler_identity() const override { return compiler_.identity(); }
  [[nodiscard]] bool compile_reads_files(const std::string& source) const override {
    return compiler_.reads_files(source);
  }
  std::string compile(const std::string& source) override { return compiler_.compile(source); }
  std::string compile_to_dump(const std::string& source) override { return compiler_.compile_to_ptx(source); }
  [[nodiscard]] runtime::Extensions extensions() const override { return {".cu", ".ptx"}; }
  std::unique_ptr<runtime::Module> load(const std::string& binary) override { return load_module(stream_, binary); }

  std::unique_ptr<runtime::UserCode> load_user_code(const runtime::UserSource& source) override {
    if (source.is_ptx) return cuda::load_user_code(stream_, source.text, source.name);
    const Compiler::Named compiled = compiler_.compile_for_user(source.text, source.name, source.options);
    return cuda::load_user_code(stream_, compiled.binary, compiled.symbol);
  }

  std::unique_ptr<runtime::Launcher> make_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime) override {
    return in_named_range(kernel, choose_launcher(kernel, runtime));
  }

 private:
  runtime::LauncherPtr choose_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime) {
    const auto* call = std::get_if<plan::LibraryCall>(&kernel.skeleton);
    if (call == nullptr) return gpu::Device::make_launcher(kernel, runtime);
    if (std::holds_alternative<ir::Product>(call->routine)) return cublas_.make_launcher(kernel, runtime);
    if (std::holds_alternative<ir::InterleavedFourier>(call->routine))
      return make_fourier_launcher(kernel, runtime, stream_);
    if (std::holds_alternative<ir::Factorise>(call->routine)) return make_factor_launcher(kernel, runtime, stream_);
    runtime::LauncherPtr cub = make_cub_launcher(kernel, runtime, *stream_);
    return cub ? std::move(cub) : gpu::Device::make_launcher(kernel, runtime);
  }

  Device(std::size_t number, CUdevice device, const Config& config)
      : info_(describe(number)),
        limits_{.processors = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                .max_threads = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                .shared_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                .has_cuda_skeletons = true,
                .parameter_bytes = parameter_bytes(),
                .large_shared_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                .overlaps_launches = capability_of(device) >= 90 && can_compile_graph_loops() &&
                                     driver().version >= KEEL_CUDA_RECENT_VERSION},
        compiler_(capability_of(device), config),
        stream_(std::make_shared<Stream>(device, config.cuda_stream)),
        sharing_(static_cast<int>(number), stream_),
        recorder_(can_compile_graph_loops() ? make_recorder(stream_) : nullptr),
        copier_(stream_),
        cublas_(stream_, config),
        copies_directly_(tuning::Options(config).forces("copies", "direct")),
        reaches_all_memory_(attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) != 0) {}

  static std::size_t size(std::int64_t bytes) { return static_cast<std::size_t>(bytes); }

  [[nodiscard]] bool needs_copier(const void* host, std::int64_t bytes) const {
    if (bytes < Copier::min_bytes || copies_directly_) return false;
    const Stream::Current current(*stream_);
    return !is_known_to_driver(host);
  }

  /// Calls a driver function whose last argument is the stream.
  template <class F, class... Arguments>
  void queue(std::string_view doing, F function, Arguments... arguments) {
    const Stream::Current current(*stream_);
    driver().check(function(arguments..., stream_->handle()), doing);
  }

  DeviceInfo info_;
  gpu::Limits limits_;
  Compiler compiler_;
  std::shared_ptr<Stream> stream_;
  Sharing sharing_;
  std::unique_ptr<runtime::Recorder> recorder_;
  Copier copier_;
  Cublas cublas_;
  bool copies_directly_, reaches_all_memory_;
};

/// A GPU that nothing can be compiled for is of no use, and must not be chosen over the CPU.
std::vector<std::size_t> usable_numbers() {
  int count = 0;
  driver().check(driver().cuDeviceGetCount(&count), "counting GPUs");
  std::vector<std::size_t> numbers;
  std::vector<std::string> objections;
  for (std::size_t number = 0; number < static_cast<std::size_t>(count); ++number) {
    try {
      [[maybe_unused]] const Compiler compiler(capability_of(device_number(number)), {});
      numbers.push_back(number);
    } catch (const DeviceError& error) {
      objections.push_back(
          fmt::format("cannot use CUDA's GPU {}, {}: {}", number, describe(number).name, error.what()));
    }
  }
  if (numbers.empty() && !objections.empty()) throw DeviceError(objections[0]);
  std::ranges::for_each(objections, warn_once);
  return numbers;
}

std::vector<DeviceInfo> list() { return collect(usable_numbers(), describe); }

}  // namespace
}  // namespace cuda

namespace backend {

Backend cuda_backend() {
  return {cuda::list, [](std::size_t number, const Config& config) -> std::shared_ptr<runtime::Device> {
            return std::make_shared<cuda::Device>(cuda::usable_numbers().at(number), config);
          }};
}

}  // namespace backend
}  // namespace keel::detail
