#include "backend/cuda/cusolver.hpp"

#ifdef KEEL_HAS_CUSOLVER
#include <cusolverDn.h>
#endif
#include <fmt/format.h>

#include <bit>

namespace keel::detail::cuda {

#ifdef KEEL_HAS_CUSOLVER
namespace {

// clang-format off
#define KEEL_CUSOLVER_FUNCTIONS(X)                                                                              \
  X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) X(cusolverDnXgetrf_bufferSize) X(cusolverDnXgetrf) \
  X(cusolverDnXgetrs) X(cusolverDnXpotrf_bufferSize) X(cusolverDnXpotrf)
// clang-format on

struct Api {
  KEEL_CUSOLVER_FUNCTIONS(KEEL_LIBRARY_MEMBER)
};

Api open_api() {
  const SharedLibrary& library = open_toolkit_library(fmt::format("libcusolver.so.{}", CUSOLVER_VER_MAJOR));
  Api api;
  KEEL_CUSOLVER_FUNCTIONS(KEEL_LIBRARY_BIND)
  return api;
}

/// Null if the library is absent.
const Api* api() {
  static const Api* const opened = open_or_warn(open_api, "large linear systems");
  return opened;
}

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) throw OutOfMemory("cuSOLVER found no room on the GPU");
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw DeviceError(fmt::format("cuSOLVER failed with error {}", static_cast<int>(status)));
}

class FactorLauncher final : public LibraryLauncher {
 public:
  FactorLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, std::shared_ptr<const Stream> stream)
      : LibraryLauncher("cuSOLVER", kernel, runtime, *stream),
        stream_(std::move(stream)),
        real_(kernel.arguments[call().to[0]].type) {}

  FactorLauncher(const FactorLauncher&) = delete;
  FactorLauncher& operator=(const FactorLauncher&) = delete;
  ~FactorLauncher() override {
    if (handle_ == nullptr) return;
    const Stream::Current current(*stream_);
    driver().cuStreamSynchronize(stream_->handle());
    api()->cusolverDnDestroy(handle_);
  }

  void run(const runtime::Invocation& invocation) override {
    if (runtime().is_dry_run()) return;
    const auto size = [&](std::size_t k) {
      return ir::from_word<std::int64_t>(invocation.arguments[call().sizes[k]].word);
    };
    const std::int64_t n = size(0), sides = size(1), bytes = size_of(real_);
    runtime().device().copy(invocation.arguments[call().to[0]].word, invocation.arguments[call().from[0]].word,
                            invocation.space[0] * bytes);
    if (n == 0) return;

    const Stream::Current current(*stream_);
    if (handle_ == nullptr) check(api()->cusolverDnCreate(&handle_));
    check(api()->cusolverDnSetStream(handle_, stream_->handle()));
    auto* const matrix = static_cast<char*>(pointer(invocation, call().to[0]));
    const auto as_status = [](void* place) { return static_cast<int*>(place); };
    int* const status = as_status(matrix + n * (n + sides) * bytes);
    const cudaDataType type = real_ == Type::f32 ? CUDA_R_32F : CUDA_R_64F;
    const bool is_cholesky = std::get<ir::Factorise>(call().routine).is_cholesky;
    std::size_t device_bytes = 0, host_bytes = 0;
    check(is_cholesky ? api()->cusolverDnXpotrf_bufferSize(handle_, nullptr, CUBLAS_FILL_MODE_LOWER, n, type, matrix, n,
                                                           type, &device_bytes, &host_bytes)
                      : api()->cusolverDnXgetrf_bufferSize(handle_, nullptr, n, n, type, matrix, n, type, &device_bytes,
                                                           &host_bytes));
    host_space_.resize(host_bytes);  // The plan has waited for the last call's status.

    const runtime::BufferPtr room = runtime().pool().allocate(is_cholesky ? 0 : 8 * (n + 1), kernel().source);
    auto* const pivots = std::bit_cast<std::int64_t*>(room->address());
    launch(device_bytes, is_cholesky ? 1 : 2, [&](void* space) {
      if (is_cholesky)
        return check(api()->cusolverDnXpotrf(handle_, nullptr, CUBLAS_FILL_MODE_LOWER, n, type, matrix, n, type, space,
                                             device_bytes, host_space_.data(), host_bytes, status));
      check(api()->cusolverDnXgetrf(handle_, nullptr, n, n, type, matrix, n, pivots, type, space, device_bytes,
                                    host_space_.data(), host_bytes, status));
      if (sides > 0)
        check(api()->cusolverDnXgetrs(handle_, nullptr, CUBLAS_OP_N, n, sides, type, matrix, n, pivots, type,
                                      matrix + n * n * bytes, n, as_status(pivots + n)));
    });
  }

 private:
  std::shared_ptr<const Stream> stream_;
  Type real_;
  cusolverDnHandle_t handle_ = nullptr;
  std::vector<char> host_space_;
};

}  // namespace

bool has_cusolver() { return api() != nullptr; }

runtime::LauncherPtr make_factor_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                          std::shared_ptr<const Stream> stream) {
  return std::make_unique<FactorLauncher>(kernel, runtime, std::move(stream));
}
#else
bool has_cusolver() {
  warn_of_absence(DeviceError("Keel was built with a toolkit that lacks cusolverDn.h"), "large linear systems");
  return false;
}

runtime::LauncherPtr make_factor_launcher(const plan::Kernel& /*kernel*/, runtime::Runtime& /*runtime*/,
                                          std::shared_ptr<const Stream> /*stream*/) {
  fail_internally("a factorisation without cuSOLVER");
}
#endif

}  // namespace keel::detail::cuda
