#include "backend/cuda/cub_fold.hpp"

#include <fmt/core.h>

#include <bit>

#include "cuda/cub_reduce.hpp"
#include "ir/splice.hpp"
#include "plan/operators.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cuda {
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

class CubLauncher final : public runtime::Launcher {
 public:
  CubLauncher(const plan::Kernel& kernel, runtime::Runtime& runtime, const Stream& stream, CubReduce reduce,
              ir::Id input, std::unique_ptr<runtime::Launcher> skeleton)
      : kernel_(kernel),
        runtime_(runtime),
        stream_(stream),
        reduce_(reduce),
        input_(input),
        skeleton_(std::move(skeleton)) {}

  void run(const runtime::Invocation& invocation) override {
    const auto pointer = [&](ir::Id argument) { return std::bit_cast<void*>(invocation.arguments[argument].word); };
    CubCall call{pointer(input_), pointer(kernel_.consume->outputs[0]), element_count(invocation.space, {}),
                 stream_.handle()};
    if (call.count == 0) return skeleton_->run(invocation);

    const Stream::Current current(stream_);
    check(reduce_(call));
    const runtime::BufferPtr scratch =
        runtime_.pool().allocate(static_cast<std::int64_t>(call.scratch_bytes), kernel_.source);
    call.scratch = std::bit_cast<void*>(scratch->address());
    check(reduce_(call));
    runtime_.count_launches(call.scratch_bytes > 1 ? 2 : 1);  // It needs scratch space only for a second pass.
  }

  [[nodiscard]] std::string describe() const override { return "cub, precompiled"; }

 private:
  static void check(const char* error) {
    if (error != nullptr) throw DeviceError(fmt::format("CUB failed: {}", error));
  }

  const plan::Kernel& kernel_;
  runtime::Runtime& runtime_;
  const Stream& stream_;
  CubReduce reduce_;
  ir::Id input_;
  std::unique_ptr<runtime::Launcher> skeleton_;
};

}  // namespace

std::unique_ptr<runtime::Launcher> prefer_cub(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                              const Stream& stream, std::unique_ptr<runtime::Launcher> skeleton) {
  if (!std::holds_alternative<plan::FoldSkeleton>(kernel.skeleton) || runtime.options().forces("fold", "skeleton"))
    return skeleton;
  const std::optional<ir::Id> input = stored_input(kernel.produce);
  const std::vector<Op> basic = plan::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).basic;
  if (!input || basic.size() != 1 || !stores_plainly(*kernel.consume, basic[0], kernel.value_types[0])) return skeleton;

  const Stream::Current current(stream);
  const CubReduce reduce = find_cub_reduce(basic[0], kernel.arguments[*input].type, kernel.value_types[0]);
  if (reduce == nullptr) return skeleton;
  return std::make_unique<CubLauncher>(kernel, runtime, stream, reduce, *input, std::move(skeleton));
}

}  // namespace keel::detail::cuda
