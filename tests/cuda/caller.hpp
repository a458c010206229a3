// Other CUDA code in the process: its streams and memory, and a way to hold a stream up.
#pragma once

#include <atomic>
#include <bit>
#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backend/cuda/stream.hpp"
#include "support/checks.hpp"
#include "support/shared_library.hpp"

namespace keel::test {

using detail::cuda::driver;

inline void must(CUresult result) { driver().check(result, "setting up a test"); }

/// A function of the driver's that Keel itself has no use for.
template <class F>
F driver_function(const char* name) {
  static const auto* const library = new detail::SharedLibrary("libcuda.so.1");
  F function = nullptr;
  library->bind(function, name);
  return function;
}

/// Makes the primary context of the GPU under test current, and has a stream in it that waits for no other.
class Caller {
 public:
  Caller() : stream_(gpu(), std::nullopt), current_(stream_) {}

  [[nodiscard]] CUstream stream() const { return stream_.handle(); }

  static CUdevice gpu() {
    CUdevice device = 0;
    must(driver().cuDeviceGet(&device, std::stoi(context().device().id.substr(std::string("cuda:").size()))));
    return device;
  }

 private:
  detail::cuda::Stream stream_;
  detail::cuda::Stream::Current current_;
};

inline CUdeviceptr address_of(const void* pointer) { return std::bit_cast<CUdeviceptr>(pointer); }

inline std::shared_ptr<int> own_device_memory(CUdeviceptr address) {
  return {std::bit_cast<int*>(address), [](int* pointer) { driver().cuMemFree(address_of(pointer)); }};
}

/// `n` copies of `x`, ready for any stream.
inline std::shared_ptr<int> on_device(std::size_t n, int x) {
  CUdeviceptr address = 0;
  must(driver().cuMemAlloc(&address, n * sizeof x));
  const std::vector<int> values(n, x);
  must(driver().cuMemcpyHtoDAsync(address, values.data(), n * sizeof x, nullptr));
  must(driver().cuStreamSynchronize(nullptr));
  return own_device_memory(address);
}

inline std::shared_ptr<int> managed(std::size_t n) {
  CUdeviceptr address = 0;
  must(driver_function<decltype(&cuMemAllocManaged)>("cuMemAllocManaged")(&address, n * sizeof(int),
                                                                          CU_MEM_ATTACH_GLOBAL));
  return own_device_memory(address);
}

inline std::shared_ptr<int> pinned(std::size_t n) {
  void* memory = nullptr;
  must(driver_function<decltype(&cuMemHostAlloc)>("cuMemHostAlloc")(&memory, n * sizeof(int), 0));
  return {static_cast<int*>(memory), driver_function<decltype(&cuMemFreeHost)>("cuMemFreeHost")};
}

inline void copy_on(CUstream stream, int* to, const int* from, std::size_t n) {
  must(driver().cuMemcpyDtoDAsync(address_of(to), address_of(from), n * sizeof(int), stream));
}

inline std::vector<int> read_on(CUstream stream, const int* from, std::size_t n) {
  std::vector<int> values(n);
  must(driver().cuMemcpyDtoHAsync(values.data(), address_of(from), n * sizeof(int), stream));
  must(driver().cuStreamSynchronize(stream));
  return values;
}

/// Holds up a stream until it is opened. Loading a kernel or allocating may wait for all streams, so do those first.
class Gate {
 public:
  /// For a call that should wait for the stream, it gives way `soon`.
  static constexpr std::chrono::milliseconds soon{300};

  explicit Gate(CUstream stream, std::chrono::milliseconds patience = std::chrono::seconds(20))
      : stream_(stream), patience_(patience) {
    must(driver_function<decltype(&cuLaunchHostFunc)>("cuLaunchHostFunc")(stream, hold, this));
  }

  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  /// Lets the stream run to its end. False if the host got here only because the gate had given way.
  bool open() {
    if (!std::exchange(is_open_, true)) opening_.set_value();
    driver().cuStreamSynchronize(stream_);
    return !gave_way_;
  }

 private:
  // It gives way at last, so that a call that wrongly waits fails its test and does not hang.
  static void hold(void* gate) {
    Gate& self = *static_cast<Gate*>(gate);
    self.gave_way_ = self.opened_.wait_for(self.patience_) == std::future_status::timeout;
  }

  CUstream stream_;
  std::chrono::milliseconds patience_;
  std::promise<void> opening_;
  std::future<void> opened_ = opening_.get_future();
  bool is_open_ = false;
  mutable std::atomic<bool> gave_way_ = false;
};

}  // namespace keel::test
