#include "runtime/executor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/evaluate.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

using plan::Place;
using plan::Slot;

/// The scalars and buffers of one run.
class Executor::Frame {
 public:
  Frame(Executor& executor, std::span<const Destination> destinations)
      : executor_(executor),
        plan_(*executor.plan_),
        runtime_(*executor.runtime_),
        destinations_(plan_, runtime_.pool(), destinations),
        scalars_(plan_.initial_scalars),
        buffers_(scalars_.size()) {}

  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  ~Frame() {
    if (opened_) runtime_.ledger().close(outcome_, !finished_);
  }

  std::vector<Result> run(std::span<const Argument> arguments) {
    bind(arguments);
    run_steps(plan_.blocks[0]);
    std::vector<Result> results;
    results.reserve(plan_.results.size());
    for (std::size_t k = 0; k < plan_.results.size(); ++k) results.push_back(result(k));
    finished_ = true;
    return results;
  }

 private:
  /// What one place holds.
  struct Content {
    ir::Word scalar = 0;
    BufferPtr buffer{};
  };

  using State = std::vector<Content>;

  void bind(std::span<const Argument> arguments) {
    std::vector<OutcomePtr> inputs;
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      const Slot slot = plan_.blocks[0].parameters[k].slot;
      if (const auto* storage = std::get_if<StoragePtr>(&arguments[k])) {
        buffers_[slot] = (*storage)->on_device(runtime_.pool(), inputs);
      } else {
        scalars_[slot] = std::get<ir::Word>(arguments[k]);
      }
    }
    if (plan_.has_loops) {
      for (const OutcomePtr& input : std::exchange(inputs, {})) input->check();
    }
    if (plan_.sites.empty() && inputs.size() <= 1) {
      outcome_ = inputs.empty() ? nullptr : inputs[0];
    } else {
      outcome_ = runtime_.ledger().open({executor_.plan_, &plan_.sites}, std::move(inputs));
      opened_ = true;
    }
  }

  Result result(std::size_t k) {
    const plan::Plan::Result& wanted = plan_.results[k];
    const Place place = plan_.blocks[0].results[k];
    Result result{wanted.type, {}, {}};
    read_extents(wanted.shape, result.shape);
    const std::int64_t bytes = element_count(result.shape, {}) * size_of(wanted.type);
    if (place.on_host) {
      const auto word = std::make_shared<ir::Word>();
      ir::store_word(wanted.type, word.get(), 0, scalars_[place.slot]);
      result.storage = std::make_shared<Storage>(word, bytes);
    } else {
      result.storage = std::make_shared<Storage>(destinations_.keep(k, buffers_[place.slot], bytes), bytes, outcome_);
    }
    return result;
  }

  void read_extents(const plan::Slots& slots, std::vector<std::int64_t>& extents) const {
    extents.clear();
    for (const Slot slot : slots) extents.push_back(ir::from_word<std::int64_t>(scalars_[slot]));
  }

  void run_steps(const plan::Block& block) {
    for (const plan::Step& step : block.steps) {
      std::visit([&](const auto& action) { perform(action, step); }, step.action);
      for (const Slot slot : step.last_uses) buffers_[slot].reset();
    }
  }

  /// Throws what the device has met so far.
  void check_failures() {
    if (opened_) {
      runtime_.ledger().check_open(*outcome_);
    } else if (outcome_) {
      outcome_->check();
    }
  }

  void perform(const plan::Compute& compute, const plan::Step& /*step*/) {
    words_.clear();
    for (const Slot slot : compute.arguments) words_.push_back(scalars_[slot]);
    const std::span<const ir::Word> results = evaluate_(*compute.function, words_);
    for (std::size_t k = 0; k < results.size(); ++k) scalars_[compute.results[k]] = results[k];
  }

  void perform(const plan::Transfer& transfer, const plan::Step& /*step*/) {
    ir::Word bytes = 0;
    BufferPtr& buffer = buffers_[transfer.to_host ? transfer.from : transfer.to];
    if (transfer.to_host) {
      check_failures();
      runtime_.device().download(&bytes, buffer->address(), 0, size_of(transfer.type));
      scalars_[transfer.to] = ir::load_word(transfer.type, &bytes);
    } else {
      ir::store_word(transfer.type, &bytes, 0, scalars_[transfer.from]);
      buffer = runtime_.pool().allocate(size_of(transfer.type), {});
      runtime_.device().upload(buffer->address(), 0, &bytes, size_of(transfer.type));
    }
  }

  void perform(const plan::Alias& alias, const plan::Step& /*step*/) { buffers_[alias.to] = buffers_[alias.from]; }

  /// Gives a permute its targets: the very buffers it starts from if nothing else can see them, and else copies.
  void prepare_targets(const plan::Kernel& kernel, const plan::PermuteSkeleton& permute, const plan::Step& step) {
    read_extents(permute.shape, result_space_);
    for (std::size_t k = 0; k < permute.targets.size(); ++k) {
      const plan::Argument& target = kernel.arguments[permute.targets[k]];
      const std::int64_t bytes = element_count(result_space_, kernel.source) * size_of(target.type);
      if (permute.into.empty()) {
        buffers_[target.slot] = runtime_.pool().allocate(bytes, kernel.source);
        continue;
      }
      const Slot into = permute.into[k];
      const bool is_read = std::ranges::any_of(kernel.arguments, [&](const plan::Argument& argument) {
        return argument.role == plan::Argument::Role::read && argument.slot == into;
      });
      if (!is_read && buffers_[into].use_count() == 1 && std::ranges::count(step.last_uses, into) > 0) {
        buffers_[target.slot] = buffers_[into];
        continue;
      }
      buffers_[target.slot] = destinations_.allocate(target.slot, bytes, kernel.source);
      if (bytes > 0) runtime_.device().copy(buffers_[target.slot]->address(), buffers_[into]->address(), bytes);
    }
  }

  /// If the kernel would only copy whole buffers, its outputs share them instead.
  bool share_whole_crops(const plan::Kernel& kernel) {
    read_extents(kernel.produce.space, space_);
    for (const plan::Kernel::Crop& crop : kernel.crops) {
      read_extents(crop.shape, result_space_);
      if (result_space_ != space_) return false;
    }
    for (const plan::Kernel::Crop& crop : kernel.crops) buffers_[crop.to] = buffers_[crop.from];
    return true;
  }

  void perform(const plan::Launch& launch, const plan::Step& step) {
    const plan::Kernel& kernel = plan_.kernels[launch.kernel];
    if (!kernel.crops.empty() && share_whole_crops(kernel)) return;
    for (const plan::Kernel::Allocation& allocation : kernel.allocations) {
      read_extents(allocation.shape, space_);
      const std::int64_t bytes = element_count(space_, allocation.source) * size_of(allocation.type);
      buffers_[allocation.slot] = destinations_.allocate(allocation.slot, bytes, allocation.source);
    }
    read_extents(kernel.produce.space, space_);
    if (kernel.consume) read_extents(kernel.consume->space, result_space_);
    if (const auto* permute = std::get_if<plan::PermuteSkeleton>(&kernel.skeleton))
      prepare_targets(kernel, *permute, step);

    // A fold or filter of nothing still has results to write, and segments still have offsets to check.
    const bool has_work = element_count(space_, kernel.source) > 0 ||
                          (kernel.consume && element_count(result_space_, kernel.source) > 0) ||
                          std::holds_alternative<plan::SegmentedFoldSkeleton>(kernel.skeleton) ||
                          std::holds_alternative<plan::FilterSkeleton>(kernel.skeleton);
    if (!has_work) return;

    parameters_.clear();
    for (const plan::Argument& argument : kernel.arguments) {
      const bool is_scalar = argument.role == plan::Argument::Role::scalar;
      parameters_.push_back(is_scalar ? Parameter{scalars_[argument.slot]} : buffers_[argument.slot]->parameter());
    }
    Invocation invocation{parameters_, space_, result_space_};
    if (kernel.safety != plan::Safety::cannot_fail) {
      launches_ = std::max(launches_ + 1, 1U);
      invocation.records = runtime_.ledger().records();
      invocation.ticket = Ledger::ticket(*outcome_, kernel.first_site, launches_);
    }
    Prepared& prepared = executor_.kernels_[launch.kernel];
    prepared.launcher->run(invocation);
    ++*prepared.runs;
  }

  void gather(const plan::Places& places, State& state) const {
    state.clear();
    for (const Place place : places)
      state.push_back(place.on_host ? Content{scalars_[place.slot]} : Content{0, buffers_[place.slot]});
  }

  /// Leaves no second hold on the buffers, so that they can be updated in place.
  void scatter(std::span<const Place> places, State& state) {
    for (std::size_t k = 0; k < places.size(); ++k) {
      scalars_[places[k].slot] = state[k].scalar;
      buffers_[places[k].slot] = std::move(state[k].buffer);
    }
  }

  /// Runs a block on `state`, which it uses up, and leaves the block's results there.
  void run_block(const plan::Block& block, State& state) {
    scatter(std::span(block.parameters).last(state.size()), state);
    run_steps(block);
    gather(block.results, state);
    for (const Slot slot : block.held_for_results) buffers_[slot].reset();
  }

  void perform(const plan::Control& control, const plan::Step& /*step*/) {
    const auto block = [&](std::size_t k) -> const plan::Block& { return plan_.blocks[control.blocks[k]]; };
    const auto extra = [&](std::size_t k) { return ir::from_word<std::int64_t>(scalars_[control.extras[k]]); };
    State state;
    gather(control.initial, state);
    for (const Slot slot : control.handed_over) buffers_[slot].reset();

    // A loop that never reads back must still stop after a failure, but waiting every round would starve the device.
    std::uint64_t rounds = 0;
    const auto run_round = [&](const plan::Block& body) {
      run_block(body, state);
      if (++rounds % 1024 == 0) check_failures();
    };
    if (control.op == Op::branch) {
      run_block(block(extra(0) != 0 ? 0 : 1), state);
    } else if (control.op == Op::while_loop) {
      State verdict;
      while (run_block(block(0), verdict = state), verdict[0].scalar != 0) run_round(block(1));
    } else {
      for (std::int64_t i = extra(0); i < extra(1); ++i) {
        scalars_[block(0).parameters[0].slot] = ir::to_word(i);
        run_round(block(0));
      }
    }
    scatter(control.results, state);
  }

  Executor& executor_;
  const plan::Plan& plan_;
  Runtime& runtime_;
  Destinations destinations_;
  std::vector<ir::Word> scalars_;
  std::vector<BufferPtr> buffers_;

  OutcomePtr outcome_;
  bool opened_ = false;  // Whether the outcome is this run's own.
  bool finished_ = false;
  std::uint32_t launches_ = 0;

  // Kept between steps so that a step allocates nothing on the host.
  ir::Evaluator evaluate_;
  std::vector<ir::Word> words_;
  std::vector<Parameter> parameters_;
  std::vector<std::int64_t> space_, result_space_;
};

Executor::Executor(plan::Plan plan, Runtime& runtime)
    : plan_(std::make_shared<const plan::Plan>(std::move(plan))), runtime_(&runtime) {
  for (const plan::Kernel& kernel : plan_->kernels) {
    kernels_.push_back({runtime.device().make_launcher(kernel, runtime),
                        &runtime.runs_of(fmt::format("{} {}", to_string(kernel.source), kernel.name()))});
  }
}

std::vector<Result> Executor::run(std::span<const Argument> arguments, std::span<const Destination> destinations) {
  return Frame(*this, destinations).run(arguments);
}

std::string Executor::explain() const {
  return plan::to_string(*plan_, [&](std::size_t kernel) { return kernels_[kernel].launcher->describe(); });
}

}  // namespace keel::detail::runtime
