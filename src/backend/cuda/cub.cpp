#include "backend/cuda/cub.hpp"

#include <fmt/format.h>

#include "backend/cuda/library.hpp"
#include "cuda/cub_sort.hpp"
#include "support/host_memory.hpp"
#include "support/log.hpp"

namespace keel::detail::cuda {

using runtime::LauncherPtr;

#ifdef KEEL_HAS_CUB
namespace {

/// Whether CUB's kernels run on this GPU. If not, it warns.
bool can_run_cub(const Stream& stream) {
  const Stream::Current current(stream);
  if (has_cub_code()) return true;
  warn_once(fmt::format(
      "this build of Keel has no CUB kernels that load on a GPU of compute capability {0}, so sorts are slower. "
      "Build it with a toolkit that knows that GPU, and with {0} in KEEL_CUB_ARCHITECTURES.",
      capability_of(stream.device())));
  return false;
}

class CubLauncher : public LibraryLauncher {
 public:
  CubLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream)
      : LibraryLauncher("CUB", kernel, runtime, stream) {}

  [[nodiscard]] std::string describe() const override { return "cub, precompiled"; }

 protected:
  /// Asks how much scratch space the call needs, and then makes it. Only further passes need any.
  template <class Call>
  void ask_and_launch(const char* (*function)(Call&), Call call) {
    if (runtime().is_dry_run()) return;
    const Stream::Current current(stream());
    call.stream = stream().handle();
    check(function(call));
    launch(call.scratch_bytes, call.scratch_bytes > 1 ? 2 : 1, [&](void* scratch) {
      call.scratch = scratch;
      check(function(call));
    });
  }

 private:
  static void check(const char* error) {
    if (error != nullptr) throw DeviceError(fmt::format("CUB failed: {}", error));
  }
};

class ReduceLauncher final : public CubLauncher {
 public:
  ReduceLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream, CubReduce reduce)
      : CubLauncher(kernel, runtime, stream), reduce_(reduce) {}

  void run(const runtime::Invocation& invocation) override {
    ask_and_launch(reduce_, {pointer(invocation, call().from[0]), pointer(invocation, call().to[0]),
                             element_count(invocation.space, {})});
  }

 private:
  CubReduce reduce_;
};

class SortLauncher final : public CubLauncher {
 public:
  SortLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream, CubSort sort)
      : CubLauncher(kernel, runtime, stream), sort_(sort) {}

  void run(const runtime::Invocation& invocation) override {
    const plan::LibraryCall& sort = call();
    ask_and_launch(sort_, {{pointer(invocation, sort.from[0]), pointer(invocation, sort.to[0]), invocation.space[0]},
                           pointer(invocation, sort.from.back()),
                           pointer(invocation, sort.to.back()),
                           static_cast<int>(invocation.arguments[sort.sizes[0]].word)});
  }

 private:
  CubSort sort_;
};

}  // namespace

bool cub_offers(const ir::Reduce& reduce, const Stream& stream) {
  return find_cub_reduce(reduce.op, reduce.input, reduce.result) != nullptr && (!reduce.is_huge || cub_counts_wide()) &&
         can_run_cub(stream);
}

LauncherPtr make_cub_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream) {
  const auto& call = std::get<plan::LibraryCall>(kernel.skeleton);
  if (const auto* reduce = std::get_if<ir::Reduce>(&call.routine))
    return std::make_unique<ReduceLauncher>(kernel, runtime, stream,
                                            find_cub_reduce(reduce->op, reduce->input, reduce->result));
  if (runtime.options().forces("sort", "skeleton") || !can_run_cub(stream)) return nullptr;
  const int payload_bytes = call.from.size() > 1 ? size_of(kernel.arguments[call.from[1]].type) : 0;
  return std::make_unique<SortLauncher>(kernel, runtime, stream,
                                        find_cub_sort(kernel.arguments[call.from[0]].type, payload_bytes));
}
#else
bool cub_offers(const ir::Reduce& /*reduce*/, const Stream& /*stream*/) { return false; }

LauncherPtr make_cub_launcher(const plan::Kernel& /*kernel*/, runtime::Runtime& /*runtime*/, const Stream& /*stream*/) {
  return nullptr;
}
#endif

}  // namespace keel::detail::cuda
