#include "backend/cuda/cufft.hpp"

#ifdef KEEL_HAS_CUFFT
#include <cufftXt.h>
#endif
#include <fmt/format.h>

#include <bit>
#include <map>

#include "support/host_memory.hpp"

namespace keel::detail::cuda {

#ifdef KEEL_HAS_CUFFT
namespace {

// clang-format off
#define KEEL_CUFFT_FUNCTIONS(X)                                                                            \
  X(cufftCreate) X(cufftDestroy) X(cufftSetAutoAllocation) X(cufftMakePlanMany64) X(cufftSetWorkArea) \
  X(cufftSetStream) X(cufftXtExec)
// clang-format on

struct Api {
  KEEL_CUFFT_FUNCTIONS(KEEL_LIBRARY_MEMBER)
};

Api open_api() {
  const SharedLibrary& library = open_toolkit_library(fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR));
  Api api;
  KEEL_CUFFT_FUNCTIONS(KEEL_LIBRARY_BIND)
  return api;
}

/// Null if the library is absent.
const Api* api() {
  static const Api* const opened = open_or_warn(open_api, "Fourier transforms");
  return opened;
}

void check(cufftResult result) {
  if (result == CUFFT_ALLOC_FAILED) throw OutOfMemory("cuFFT found no room on the GPU for its tables");
  if (result != CUFFT_SUCCESS) throw DeviceError(fmt::format("cuFFT failed with error {}", static_cast<int>(result)));
}

cufftType type_of(const ir::InterleavedFourier& routine) {
  const bool is_single = routine.real == Type::f32;
  if (routine.fourier.transform == Transform::from_real) return is_single ? CUFFT_R2C : CUFFT_D2Z;
  if (routine.fourier.transform == Transform::to_real) return is_single ? CUFFT_C2R : CUFFT_Z2D;
  return is_single ? CUFFT_C2C : CUFFT_Z2Z;
}

/// The library's plan for some sizes. Its work area comes from the pool for each transform.
class Plan {
 public:
  /// `sizes` has the number of transforms, and then their lengths.
  Plan(cufftType type, std::span<const std::int64_t> sizes) : Plan() {
    std::vector<long long> lengths(sizes.begin() + 1, sizes.end());  // NOLINT(google-runtime-int): the library's type
    check(api()->cufftSetAutoAllocation(handle_, 0));
    check(api()->cufftMakePlanMany64(handle_, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1, 0, nullptr,
                                     1, 0, type, sizes[0], &work_bytes_));
  }

  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { api()->cufftDestroy(handle_); }

  [[nodiscard]] cufftHandle handle() const { return handle_; }
  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }

 private:
  Plan() { check(api()->cufftCreate(&handle_)); }

  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

class FourierLauncher final : public LibraryLauncher {
 public:
  FourierLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, std::shared_ptr<const Stream> stream)
      : LibraryLauncher("cuFFT", kernel, runtime, *stream),
        stream_(std::move(stream)),
        routine_(std::get<ir::InterleavedFourier>(call().routine)) {}

  FourierLauncher(const FourierLauncher&) = delete;
  FourierLauncher& operator=(const FourierLauncher&) = delete;
  ~FourierLauncher() override { drop_plans(); }

  void run(const runtime::Invocation& invocation) override {
    if (runtime().is_dry_run()) return;
    const Stream::Current current(*stream_);
    const std::vector sizes = collect(
        call().sizes, [&](ir::Id size) { return ir::from_word<std::int64_t>(invocation.arguments[size].word); });
    // The recording of a loop holds every plan that it has used, until that loop ends.
    if (plans_.size() >= max_plans && !plans_.contains(sizes) && !runtime().pool().is_recording()) drop_plans();
    const Plan& plan = plans_.try_emplace(sizes, type_of(routine_), sizes).first->second;

    // The library wants real arrays aligned as complex ones, which a caller's own memory need not be.
    const std::int64_t real_bytes = element_count(sizes, kernel().source) * size_of(routine_.real);
    const auto stand_in = [&](runtime::Address given) {
      return given % static_cast<runtime::Address>(2 * size_of(routine_.real)) != 0
                 ? runtime().pool().allocate(real_bytes, kernel().source)
                 : nullptr;
    };
    const runtime::Address from = invocation.arguments[call().from[0]].word,
                           to = invocation.arguments[call().to[0]].word;
    const runtime::BufferPtr input = stand_in(from), output = stand_in(to);
    if (input) runtime().device().copy(input->address(), from, real_bytes);
    const bool is_forward =
        routine_.fourier.transform == Transform::forward || routine_.fourier.transform == Transform::from_real;
    launch(plan.work_bytes(), static_cast<int>(routine_.fourier.axes), [&](void* work_area) {
      if (plan.work_bytes() > 0) check(api()->cufftSetWorkArea(plan.handle(), work_area));
      check(api()->cufftSetStream(plan.handle(), stream_->handle()));
      check(api()->cufftXtExec(plan.handle(), std::bit_cast<void*>(input ? input->address() : from),
                               std::bit_cast<void*>(output ? output->address() : to),
                               is_forward ? CUFFT_FORWARD : CUFFT_INVERSE));
    });
    if (output) runtime().device().copy(to, output->address(), real_bytes);
  }

 private:
  static constexpr std::size_t max_plans = 16;

  /// Queued transforms still read their plans' tables.
  void drop_plans() {
    if (plans_.empty()) return;
    const Stream::Current current(*stream_);
    driver().cuStreamSynchronize(stream_->handle());
    plans_.clear();
  }

  std::shared_ptr<const Stream> stream_;
  ir::InterleavedFourier routine_;
  std::map<std::vector<std::int64_t>, Plan> plans_;
};

}  // namespace

bool has_cufft() { return api() != nullptr; }

runtime::LauncherPtr make_fourier_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                           std::shared_ptr<const Stream> stream) {
  return std::make_unique<FourierLauncher>(kernel, runtime, std::move(stream));
}
#else
bool has_cufft() {
  warn_of_absence(DeviceError("Keel was built with a toolkit that lacks cufftXt.h"), "Fourier transforms");
  return false;
}

runtime::LauncherPtr make_fourier_launcher(const plan::Kernel& /*kernel*/, runtime::Runtime& /*runtime*/,
                                           std::shared_ptr<const Stream> /*stream*/) {
  fail_internally("a transform without cuFFT");
}
#endif

}  // namespace keel::detail::cuda
