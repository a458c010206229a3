#include "runtime/execute/replay.hpp"

#include <algorithm>

#include "runtime/execute/pacer.hpp"

namespace keel::detail::runtime {
namespace {

// As in kernels/cuda/end_round.h.
constexpr std::size_t copies_per_launch = 8;
constexpr int threads = 256;
constexpr std::int64_t bytes_per_thread = 16;

struct Progress {
  std::int64_t rounds_left = 0;
  std::int64_t goes_on = 1;
};

struct Copy {
  Address to = 0, from = 0;
  std::int64_t bytes = 0;
};

}  // namespace

Replay::Replay(Runtime& runtime, std::span<BufferPtr> state, bool repeats)
    : runtime_(runtime),
      reservation_(runtime.pool(), Pool::Mode::recording),
      module_(runtime.module("end_round", runtime.device().recorder()->end_round_source(repeats))),
      end_round_(module_->entry("end_round")) {
  for (BufferPtr& buffer : state) {
    if (buffer && buffer.use_count() > 1) buffer = copy_of(buffer);
  }
  homes_ = joined(state);
  if (repeats) progress_ = runtime.pool().allocate(sizeof(Progress), {});
  recording_ = runtime.device().recorder()->record(repeats);
  launches_ = -runtime.launches();
}

bool Replay::holds(const BufferPtr& buffer) const { return std::ranges::count(homes_, buffer) > 0; }

BufferPtr Replay::copy_of(const BufferPtr& buffer) {
  BufferPtr copy = runtime_.pool().allocate(buffer->capacity(), {});
  if (buffer->capacity() > 0) runtime_.device().copy(copy->address(), buffer->address(), buffer->capacity());
  return copy;
}

void Replay::finish(std::span<BufferPtr> state, Address record) {
  // The copies run side by side, so none may read a home.
  if (condition_ && holds(condition_)) condition_ = copy_of(condition_);
  std::vector<Copy> copies;
  for (std::size_t k = 0; k < state.size(); ++k) {
    if (state[k] == homes_[k]) continue;
    if (holds(state[k])) state[k] = copy_of(state[k]);
    copies.push_back(
        {homes_[k]->address(), state[k]->address(), std::min(homes_[k]->capacity(), state[k]->capacity())});
  }

  for (bool is_last = copies.empty() && record == 0 && !condition_ && !round_offset_; !is_last;) {
    is_last = copies.size() <= copies_per_launch;
    const auto if_last = [&](const BufferPtr& buffer) { return is_last && buffer ? buffer->parameter() : Parameter{}; };
    std::vector<Parameter> parameters{{record, true},         if_last(condition_),
                                      if_last(progress_),     {recording_->condition()},
                                      if_last(round_offset_), {ir::to_word(rounds_)}};
    std::int64_t max_bytes = 1;
    for (std::size_t k = 0; k < copies_per_launch; ++k) {
      const Copy copy = copies.empty() ? Copy{} : copies.back();
      if (!copies.empty()) copies.pop_back();
      parameters.insert(parameters.end(), {{copy.to, true}, {copy.from, true}, {ir::to_word(copy.bytes)}});
      max_bytes = std::max(max_bytes, copy.bytes);
    }
    runtime_.launch(*end_round_, {ceil_div(max_bytes, threads * bytes_per_thread), threads}, parameters);
  }
  recording_->finish();
  std::ranges::copy(homes_, state.begin());
  launches_ += runtime_.launches();
  count_runs(-1);  // Nothing has run yet.
}

void Replay::count_runs(std::int64_t runs) {
  runtime_.count_launches(runs * launches_);
  for (std::int64_t* counter : counters_) *counter += runs;
}

void Replay::run() {
  recording_->replay();
  count_runs(1);
}

void Replay::run_to_end() {
  Device& device = runtime_.device();
  Pacer pacer(device);
  for (Progress progress; progress.goes_on != 0;) {
    const std::int64_t allowed = progress.rounds_left = pacer.trips_left();
    device.upload(progress_->address(), 0, &progress, sizeof progress);
    recording_->replay();
    device.download(&progress, progress_->address(), 0, sizeof progress);
    count_runs(allowed - progress.rounds_left);
    pacer.count(allowed - progress.rounds_left);
  }
}

}  // namespace keel::detail::runtime
