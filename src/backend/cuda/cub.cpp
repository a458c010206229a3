#include "backend/cuda/cub.hpp"

#include <fmt/format.h>

#include "analysis/operators.hpp"
#include "backend/cuda/library.hpp"
#include "cuda/cub_sort.hpp"
#include "ir/splice.hpp"
#include "support/host_memory.hpp"
#include "support/log.hpp"

namespace keel::detail::cuda {

using runtime::LauncherPtr;

#ifdef KEEL_HAS_CUB
namespace {

/// The argument that the producer reads and yields, at most widened, and with nothing else to do.
std::optional<ir::Id> stored_input(const plan::Stage& produce) {
  const ir::Function& function = *produce.function;
  if (function.results().size() != 1) return std::nullopt;
  const ir::Instruction* value = &function[function.results()[0]];
  if (value->op == Op::cast) value = &function[value->operands[0]];
  if (value->op != Op::load || value->operands[1] != function.parameters()[0]) return std::nullopt;
  return function[value->operands[0]].immediate;
}

/// Whether the consumer of a fold that has elements stores just what CUB would: a sum that starts from 0, or else the
/// fold itself.
bool stores_plainly(const plan::Stage& consume, Op op, Type type) {
  if (!consume.space.empty() || consume.outputs.size() != 1) return false;
  ir::Builder builder;
  const ir::Id total = builder.parameter(type);
  const ir::Id stored =
      ir::splice(builder, *consume.function, ir::Ids{builder.integer(0), builder.boolean(true), total})[0];
  return stored == (op == Op::add ? builder.add(builder.constant(type, 0), total) : total);
}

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

class FoldLauncher final : public CubLauncher {
 public:
  FoldLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream, CubReduce reduce,
               ir::Id input, LauncherPtr skeleton)
      : CubLauncher(kernel, runtime, stream),
        forces_cub_(runtime.options().forces("fold", "cub")),
        small_up_to_(runtime.options().sizes.get("fold_cub.small_up_to", 1 << 14)),
        large_from_(runtime.options().sizes.get("fold_cub.large_from", 1 << 23)),
        reduce_(reduce),
        input_(input),
        skeleton_(std::move(skeleton)) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t count = element_count(invocation.space, {});
    const bool is_slower = count > small_up_to_ && count < large_from_ && !forces_cub_;
    if (count == 0 || count > max_cub_reduce_count() || is_slower) return skeleton_->run(invocation);
    ask_and_launch(reduce_, {pointer(invocation, input_), pointer(invocation, kernel().consume->outputs[0]), count});
  }

  [[nodiscard]] std::string describe() const override {
    return CubLauncher::describe() +
           (forces_cub_ ? "" : fmt::format(", but the skeleton from {} to {} elements", small_up_to_, large_from_));
  }

 private:
  bool forces_cub_;
  std::int64_t small_up_to_, large_from_;  // Between these CUB's second launch shows, and the skeleton has none.
  CubReduce reduce_;
  ir::Id input_;
  LauncherPtr skeleton_;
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

LauncherPtr prefer_cub(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream,
                       LauncherPtr skeleton) {
  if (const auto* sort = std::get_if<plan::LibraryCall>(&kernel.skeleton);
      sort != nullptr && !runtime.options().forces("sort", "skeleton") && can_run_cub(stream)) {
    const int payload_bytes = sort->from.size() > 1 ? size_of(kernel.arguments[sort->from[1]].type) : 0;
    const CubSort function = find_cub_sort(kernel.arguments[sort->from[0]].type, payload_bytes);
    return std::make_unique<SortLauncher>(kernel, runtime, stream, function);
  }
  if (!std::holds_alternative<plan::FoldSkeleton>(kernel.skeleton) || runtime.options().forces("fold", "skeleton"))
    return skeleton;
  const std::optional<ir::Id> input = stored_input(kernel.produce);
  const std::vector<Op> basic = analysis::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).basic;
  if (!input || basic.size() != 1 || !stores_plainly(*kernel.consume, basic[0], kernel.value_types[0])) return skeleton;
  const CubReduce reduce = find_cub_reduce(basic[0], kernel.arguments[*input].type, kernel.value_types[0]);
  if (reduce == nullptr || !can_run_cub(stream)) return skeleton;
  return std::make_unique<FoldLauncher>(kernel, runtime, stream, reduce, *input, std::move(skeleton));
}
#else
LauncherPtr prefer_cub(const plan::Kernel& /*kernel*/, runtime::Runtime& /*runtime*/, const Stream& /*stream*/,
                       LauncherPtr skeleton) {
  return skeleton;
}
#endif

}  // namespace keel::detail::cuda
