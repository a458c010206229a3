#include "backend/cuda/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "backend/cuda/event.hpp"
#include "backend/cuda/ranges.hpp"

namespace keel::detail::cuda {
namespace {

/// One kernel of a loaded module.
class Function {
 public:
  Function(const Stream& stream, CUmodule module, const std::string& name) : stream_(stream) {
    const Stream::Current current(stream_);
    driver().check(driver().cuModuleGetFunction(&handle_, module, name.c_str()), "finding the kernel " + name);
  }

  [[nodiscard]] CUfunction handle() const { return handle_; }

  [[nodiscard]] int attribute(CUfunction_attribute which) const {
    const Stream::Current current(stream_);
    int value = 0;
    driver().check(driver().cuFuncGetAttribute(&value, which, handle_), "asking about a kernel");
    return value;
  }

  [[nodiscard]] runtime::Footprint footprint(std::int64_t threads, std::int64_t shared_bytes) const {
    const Stream::Current current(stream_);
    int groups = 0;
    driver().check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&groups, handle_, static_cast<int>(threads),
                                                                        static_cast<std::size_t>(shared_bytes)),
                   "asking about a kernel");
    const int most = cuda::attribute(stream_.device(), CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    return {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), static_cast<double>(groups * round_up(threads, 32)) / most};
  }

  /// All numbers fit an `int`.
  CUresult launch(CudaExtents grid, CudaExtents block, std::int64_t shared_bytes, CUstream on, const void** parameters,
                  bool overlaps = false) {
    const Stream::Current current(stream_);
    if (shared_bytes > allowed_shared_bytes_) {
      const CUresult result = driver().cuFuncSetAttribute(handle_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                          static_cast<int>(shared_bytes));
      if (result != CUDA_SUCCESS) return result;
      allowed_shared_bytes_ = shared_bytes;
    }
    CUlaunchAttribute early{};
    early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early.value.programmaticStreamSerializationAllowed = 1;
    const auto narrow = [](std::int64_t n) { return static_cast<unsigned>(n); };
    const CUlaunchConfig config{narrow(grid.x),  narrow(grid.y),    narrow(grid.z),       narrow(block.x),
                                narrow(block.y), narrow(block.z),   narrow(shared_bytes), on,
                                &early,          overlaps ? 1U : 0U};
    return driver().cuLaunchKernelEx(&config, handle_, const_cast<void**>(parameters), nullptr);
  }

 private:
  const Stream& stream_;
  CUfunction handle_ = nullptr;
  std::int64_t allowed_shared_bytes_ = 0;
};

class Entry final : public runtime::Entry {
 public:
  Entry(const Stream& stream, const Function& function) : stream_(stream), function_(function) {}

  [[nodiscard]] int max_threads() const override {
    return function_.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  }

  [[nodiscard]] runtime::Footprint footprint(const runtime::LaunchShape& shape) const override {
    return function_.footprint(shape.threads, shape.shared_bytes);
  }

  void launch(const runtime::LaunchShape& shape, std::span<const runtime::Parameter> parameters) override {
    if (!std::in_range<int>(shape.groups)) throw DeviceError("an array is too large for one CUDA launch");
    places_.clear();
    for (const runtime::Parameter& parameter : parameters) places_.push_back(&parameter.word);
    driver().check(function_.launch({shape.groups}, {shape.threads}, shape.shared_bytes, stream_.handle(),
                                    places_.data(), shape.overlaps),
                   "launching a kernel");
  }

 private:
  const Stream& stream_;
  Function function_;
  std::vector<const void*> places_;
};

class Module final : public runtime::Module {
 public:
  Module(std::shared_ptr<const Stream> stream, const std::string& binary) : stream_(std::move(stream)) {
    std::array<char, 4096> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, options.size()> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
    const Stream::Current current(*stream_);
    const CUresult result =
        driver().cuModuleLoadDataEx(&module_, binary.data(), options.size(), options.data(), values.data());
    driver().check(result, log[0] == 0 ? "loading a kernel" : fmt::format("loading a kernel ({})", log.data()));
  }

  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  ~Module() override {
    const Stream::Current current(*stream_);
    driver().cuStreamSynchronize(stream_->handle());  // Its kernels may still be queued.
    driver().cuModuleUnload(module_);
  }

  [[nodiscard]] Function function(const std::string& name) const { return {*stream_, module_, name}; }

  std::unique_ptr<runtime::Entry> entry(const std::string& name) override {
    return std::make_unique<Entry>(*stream_, function(name));
  }

 private:
  std::shared_ptr<const Stream> stream_;
  CUmodule module_ = nullptr;
};

class UserCode final : public runtime::UserCode {
 public:
  UserCode(const std::shared_ptr<const Stream>& stream, const std::string& binary, const std::string& symbol)
      : stream_(stream), module_(stream, binary), function_(module_.function(symbol)) {}

  [[nodiscard]] CudaAttributes attributes() const override {
    return {function_.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), function_.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
            function_.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
            function_.attribute(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
            function_.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)};
  }

  [[nodiscard]] runtime::Footprint footprint(const CudaLaunch& launch) const override {
    return function_.footprint(launch.block.x * launch.block.y * launch.block.z, launch.shared_bytes);
  }

  [[nodiscard]] std::optional<std::vector<std::size_t>> parameter_bytes() const override {
#if KEEL_CUDA_IS_RECENT
    if (driver().cuFuncGetParamInfo != nullptr) {
      const Stream::Current current(*stream_);
      std::vector<std::size_t> sizes;
      std::size_t offset = 0;
      std::size_t size = 0;
      while (driver().cuFuncGetParamInfo(function_.handle(), sizes.size(), &offset, &size) == CUDA_SUCCESS)
        sizes.push_back(size);
      return sizes;
    }
#endif
    return std::nullopt;
  }

  void set_cache_preference(CudaCachePreference preference) override {
    constexpr std::array choices{CU_FUNC_CACHE_PREFER_NONE, CU_FUNC_CACHE_PREFER_SHARED, CU_FUNC_CACHE_PREFER_L1,
                                 CU_FUNC_CACHE_PREFER_EQUAL};
    const Stream::Current current(*stream_);
    driver().check(driver().cuFuncSetCacheConfig(function_.handle(), choices.at(static_cast<std::size_t>(preference))),
                   "setting a cache preference");
  }

  // The context's stream waits for the other, so that the pool can go on reusing memory in its order.
  void launch(const CudaLaunch& launch, std::span<const void*> parameters) override {
    const auto& [grid, block, shared_bytes, stream, source] = launch;
    const Range range("CudaKernel " + to_string(source));
    CUstream own = stream_->handle();
    CUstream on = stream.value_or(own);
    order_streams(stream_, own, on);
    const bool fits = std::ranges::all_of(std::array{grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes},
                                          [](std::int64_t n) { return n >= 0 && std::in_range<int>(n); });
    const CUresult result =
        fits ? function_.launch(grid, block, shared_bytes, on, parameters.data()) : CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) refuse(launch);
    driver().check(result, "launching a kernel");
    order_streams(stream_, on, own);
  }

 private:
  [[noreturn]] void refuse(const CudaLaunch& launch) const {
    const auto text = [](CudaExtents extents) { return fmt::format("[{}, {}, {}]", extents.x, extents.y, extents.z); };
    const auto limit = [&](CUdevice_attribute which) { return attribute(stream_->device(), which); };
    const CudaAttributes own = attributes();
    fail(
        ErrorKind::usage, launch.source,
        fmt::format("cannot launch a grid of {}, blocks of {} and {} bytes of dynamic shared memory. This kernel takes "
                    "at most a grid of {}, blocks of {} threads that are at most {} deep, and {} bytes.",
                    text(launch.grid), text(launch.block), launch.shared_bytes,
                    text({limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                          limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)}),
                    own.max_threads, limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z),
                    limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - own.shared_bytes));
  }

  std::shared_ptr<const Stream> stream_;
  Module module_;
  Function function_;
};

}  // namespace

std::unique_ptr<runtime::Module> load_module(std::shared_ptr<const Stream> stream, const std::string& binary) {
  return std::make_unique<Module>(std::move(stream), binary);
}

std::unique_ptr<runtime::UserCode> load_user_code(const std::shared_ptr<const Stream>& stream,
                                                  const std::string& binary, const std::string& symbol) {
  return std::make_unique<UserCode>(stream, binary, symbol);
}

}  // namespace keel::detail::cuda
