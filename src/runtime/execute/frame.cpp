#include "runtime/execute/frame.hpp"

#include "runtime/execute/replay.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

using plan::Slot;
using plan::Variable;

namespace {

/// A dry run has come to what only the device knows, or to host code that might not end on the values that it has.
struct Stalled : Error {
  Stalled() : Error("the dry run can go no further") {}
};

}  // namespace

Executor::Frame::Frame(Executor& executor, std::span<const Destination> destinations)
    : executor_(executor),
      plan_(*executor.plan_),
      runtime_(*executor.runtime_),
      destinations_(plan_, runtime_.pool(), destinations),
      scalars_(executor.scalars_),
      buffers_(scalars_.size()),
      pacer_(runtime_.device()) {}

Executor::Frame::~Frame() {
  if (opened_) runtime_.error_records().close(status_, !finished_);
}

std::vector<Result> Executor::Frame::run(std::span<const Argument> arguments) {
  bind(arguments);
  run_steps(plan_.blocks[0]);
  std::vector<Result> results;
  results.reserve(plan_.results.size());
  for (std::size_t k = 0; k < plan_.results.size(); ++k) results.push_back(result(k));
  finished_ = true;
  return results;
}

void Executor::Frame::dry_run(std::span<const Argument> arguments) {
  bind(arguments);
  run_steps(plan_.blocks[0]);
}

void Executor::Frame::bind(std::span<const Argument> arguments) {
  std::vector<RunStatusPtr> inputs;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Slot slot = plan_.blocks[0].parameters[k].slot;
    if (const auto* storage = std::get_if<StoragePtr>(&arguments[k])) {
      Pool& pool = runtime_.pool();
      buffers_[slot] = runtime_.is_dry_run() ? pool.allocate(0, {}) : (*storage)->on_device(pool, inputs);
      live_use_.add(*buffers_[slot]);
    } else {
      scalars_[slot] = std::get<ir::Word>(arguments[k]);
    }
  }
  if (plan_.has_loops) {
    for (const RunStatusPtr& input : std::exchange(inputs, {})) input->check();
  }
  if (plan_.sites.empty() && inputs.size() <= 1) {
    status_ = inputs.empty() ? nullptr : inputs[0];
  } else {
    status_ = runtime_.error_records().open({executor_.plan_, &plan_.sites}, std::move(inputs));
    opened_ = true;
  }
}

Result Executor::Frame::result(std::size_t k) {
  const plan::Plan::Result& wanted = plan_.results[k];
  const Variable place = plan_.blocks[0].results[k];
  Result result{wanted.type, {}, {}};
  read_extents(wanted.shape, result.shape);
  const std::int64_t bytes = element_count(result.shape, {}) * size_of(wanted.type);
  if (place.on_host) {
    const auto word = std::make_shared<ir::Word>();
    ir::store_word(wanted.type, word.get(), 0, scalars_[place.slot]);
    result.storage = std::make_shared<Storage>(word, bytes);
  } else {
    result.storage = std::make_shared<Storage>(destinations_.keep(k, buffers_[place.slot], bytes), bytes, status_);
  }
  return result;
}

void Executor::Frame::read_extents(const plan::Slots& slots, std::vector<std::int64_t>& extents) const {
  extents.clear();
  for (const Slot slot : slots) extents.push_back(ir::from_word<std::int64_t>(scalars_[slot]));
}

void Executor::Frame::release(const plan::Slots& slots) {
  for (const Slot slot : slots) buffers_[slot].reset();
}

void Executor::Frame::run_steps(const plan::Block& block) {
  for (std::span steps(block.steps); !steps.empty();) {
    const plan::Step& step = steps.front();
    const auto* launch = std::get_if<plan::Launch>(&step.action);
    const bool is_merged = launch != nullptr && launch->merged && launch_merged(*launch->merged);
    if (!is_merged) std::visit([&](const auto& action) { perform(action, step); }, step.action);
    release(is_merged ? launch->merged->last_uses : step.last_uses);
    steps = steps.subspan(is_merged ? launch->merged->steps : 1);
  }
}

void Executor::Frame::check_failures() {
  if (opened_) {
    runtime_.error_records().check_open(*status_);
  } else if (status_) {
    status_->check();
  }
}

void Executor::Frame::perform(const plan::Compute& compute, const plan::Step& /*step*/) {
  if (runtime_.is_dry_run() && compute.function->has_loop()) throw Stalled();
  words_.clear();
  for (const Slot slot : compute.arguments) words_.push_back(scalars_[slot]);
  const std::span<const ir::Word> results = evaluate_(*compute.function, words_);
  for (std::size_t k = 0; k < results.size(); ++k) scalars_[compute.results[k]] = results[k];
}

void Executor::Frame::perform(const plan::Transfer& transfer, const plan::Step& /*step*/) {
  if (transfer.to_host && runtime_.is_dry_run()) throw Stalled();
  ir::Word bytes = 0;
  BufferPtr& buffer = buffers_[transfer.to_host ? transfer.from : transfer.to];
  if (transfer.to_host && replay_ != nullptr) {
    replay_->set_condition(buffer);
  } else if (transfer.to_host) {
    check_failures();
    runtime_.device().download(&bytes, buffer->address(), 0, size_of(transfer.type));
    scalars_[transfer.to] = ir::load_word(transfer.type, &bytes);
  } else {
    ir::store_word(transfer.type, &bytes, 0, scalars_[transfer.from]);
    buffer = runtime_.pool().allocate(size_of(transfer.type), {});
    if (!runtime_.is_dry_run()) runtime_.device().upload(buffer->address(), 0, &bytes, size_of(transfer.type));
  }
}

void Executor::Frame::perform(const plan::Alias& alias, const plan::Step& /*step*/) {
  buffers_[alias.to] = buffers_[alias.from];
}

}  // namespace keel::detail::runtime
