// Branches and loops. A replayable loop runs its first rounds step by step, and the device replays the rest if that
// pays.
#include <algorithm>

#include "runtime/execute/frame.hpp"
#include "runtime/execute/replay.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {
namespace {

/// A loop that never reads back must still stop after a failure, but waiting every round would starve the device.
constexpr std::int64_t trips_between_checks = 1024;

// A recording takes about as long to prepare as its launches take twice, and ten waits for a condition.
constexpr std::int64_t min_recorded_launches = 32;
constexpr std::int64_t max_recorded_launches = 2048;
constexpr std::int64_t min_replays = 4;
constexpr std::int64_t rounds_before_recording = 8;

/// To copy a larger state back to its homes costs more than the host's part in a round.
constexpr std::int64_t usual_graph_bytes = 8 << 20;

}  // namespace

class Executor::Frame::Loop {
 public:
  Loop(Frame& frame, const plan::Control& control, State& state)
      : frame_(frame),
        runtime_(frame.runtime_),
        body_(frame.plan_.blocks[control.blocks[control.op == Op::while_loop ? 1 : 0]]),
        state_(state),
        has_round_offset_(control.has_round_offset),
        may_replay_(control.is_replayable && frame.replay_ == nullptr && !runtime_.is_dry_run() &&
                    runtime_.device().recorder() != nullptr && !runtime_.options().forces("graphs", "off")),
        is_eager_(may_replay_ && runtime_.options().forces("graphs", "on")),
        max_copied_bytes_(may_replay_ ? runtime_.options().sizes.get("graphs.most_bytes", usual_graph_bytes) : 0) {}

  void run_counted(std::int64_t begin, std::int64_t end) {
    if (has_round_offset_) round_offset() = runtime_.zero();
    for (std::int64_t i = begin; i < end;) {
      const std::int64_t taken = run_trip(i, end);
      i += taken;
      if (runtime_.is_dry_run()) return;
      if (!is_replayable()) continue;
      const std::int64_t trips = is_eager_ ? 2 : ceil_div(min_recorded_launches, launches_);
      if (rounds_between(i, end) >= trips * taken * (is_eager_ ? 1 : min_replays)) i = replay_counted(i, end, trips);
    }
  }

  void run_while(const plan::Block& test) {
    if (runtime_.is_dry_run()) return run_body();
    while (passes(test)) {
      if (trips_ >= (is_eager_ ? 1 : rounds_before_recording) && is_replayable()) {
        return record(
            true, [&] { run_body(), passes(test); }, [](Replay& replay) { replay.run_to_end(); });
      }
      run_body();
    }
  }

 private:
  BufferPtr& round_offset() { return frame_.buffers_[body_.parameters[0].slot]; }

  bool passes(const plan::Block& test) {
    State condition = state_;
    frame_.run_block(test, condition);
    return condition[0].scalar != 0;
  }

  /// Runs one round, or as many as the body's kernel takes at once, and gives their number.
  std::int64_t run_trip(std::int64_t i, std::int64_t end) {
    frame_.scalars_[body_.parameters[0].slot] = ir::to_word(i);
    frame_.rounds_ = {rounds_between(i, end)};
    run_body();
    return std::exchange(frame_.rounds_, {}).taken;
  }

  void run_body() {
    if (may_replay_) addresses_ = collect(state_, address_of);
    const std::int64_t before = runtime_.launches();
    frame_.run_block(body_, state_);
    launches_ = runtime_.launches() - before;
    count_trips(1);
  }

  void count_trips(std::int64_t trips) {
    const bool is_due = (trips_ + trips) / trips_between_checks != trips_ / trips_between_checks;
    trips_ += trips;
    if (frame_.replay_ != nullptr) return;
    if (is_due) frame_.check_failures();
    if (!runtime_.is_dry_run()) frame_.pacer_.count(trips);
  }

  static Address address_of(const Content& content) { return content.buffer ? content.buffer->address() : 0; }

  /// Judges by the trip that has just been made.
  [[nodiscard]] bool is_replayable() const {
    if (!may_replay_ || launches_ == 0 || launches_ > max_recorded_launches || !frame_.is_settled(body_)) return false;
    std::int64_t copied_bytes = 0;
    for (std::size_t k = 0; k < state_.size(); ++k) {
      const BufferPtr& buffer = state_[k].buffer;
      if (buffer && buffer->is_live()) return false;
      if (buffer && (buffer->address() != addresses_[k] || buffer.use_count() > 1)) copied_bytes += buffer->capacity();
    }
    return is_eager_ || copied_bytes <= max_copied_bytes_;
  }

  /// Gives the round to go on from.
  std::int64_t replay_counted(std::int64_t i, std::int64_t end, std::int64_t trips) {
    std::int64_t recorded = 0;
    if (has_round_offset_) {
      round_offset() = runtime_.pool().allocate(sizeof recorded, {});
      runtime_.clear(round_offset()->address(), sizeof recorded);
    }
    const auto run_trips = [&] {
      for (std::int64_t k = 0; k < trips && i + recorded < end; ++k) recorded += run_trip(i + recorded, end);
      if (has_round_offset_) frame_.replay_->count_rounds(round_offset(), recorded);
    };
    record(false, run_trips, [&](Replay& replay) {
      for (; rounds_between(i, end) >= recorded; i += recorded) {
        replay.run();
        count_trips(trips);
      }
    });
    if (has_round_offset_) round_offset() = runtime_.zero();
    return i;
  }

  template <class Rounds, class Use>
  void record(bool repeats, const Rounds& rounds, const Use& use) {
    may_replay_ = false;
    std::vector<BufferPtr> buffers(state_.size());
    const auto trade_buffers = [&] {
      for (std::size_t k = 0; k < buffers.size(); ++k) std::swap(buffers[k], state_[k].buffer);
    };
    trade_buffers();
    Replay replay(runtime_, buffers, repeats);
    trade_buffers();
    frame_.replay_ = &replay;  // An exception ends the whole run.
    rounds();
    frame_.replay_ = nullptr;
    trade_buffers();
    replay.finish(buffers, frame_.plan_.sites.empty() ? 0 : runtime_.error_records().record_of(*frame_.status_));
    trade_buffers();
    use(replay);
  }

  Frame& frame_;
  Runtime& runtime_;
  const plan::Block& body_;
  State& state_;
  bool has_round_offset_, may_replay_, is_eager_;
  std::int64_t max_copied_bytes_;
  std::int64_t trips_ = 0;
  std::int64_t launches_ = 0;       // In the latest trip.
  std::vector<Address> addresses_;  // Of the state before it.
};

void Executor::Frame::gather(const plan::Variables& places, State& state) const {
  state.clear();
  for (const plan::Variable place : places)
    state.push_back(place.on_host ? Content{scalars_[place.slot]} : Content{0, buffers_[place.slot]});
}

/// Leaves no second hold on the buffers, so that they can be updated in place.
void Executor::Frame::scatter(std::span<const plan::Variable> places, State& state) {
  for (std::size_t k = 0; k < places.size(); ++k) {
    scalars_[places[k].slot] = state[k].scalar;
    buffers_[places[k].slot] = std::move(state[k].buffer);
  }
}

/// Runs a block on `state`, which it uses up, and leaves the block's results there.
void Executor::Frame::run_block(const plan::Block& block, State& state) {
  scatter(std::span(block.parameters).last(state.size()), state);
  run_steps(block);
  gather(block.results, state);
  release(block.held_for_results);
}

bool Executor::Frame::is_settled(const plan::Block& body) const {
  return std::ranges::equal(body.results, std::span(body.parameters).last(body.results.size()),
                            [&](plan::Variable result, plan::Variable parameter) {
                              return !result.on_host || scalars_[result.slot] == scalars_[parameter.slot];
                            });
}

void Executor::Frame::perform(const plan::Control& control, const plan::Step& /*step*/) {
  const auto extra = [&](std::size_t k) { return ir::from_word<std::int64_t>(scalars_[control.extras[k]]); };
  State state;
  gather(control.initial, state);
  release(control.handed_over);
  if (control.op == Op::branch) {
    run_block(plan_.blocks[control.blocks[extra(0) != 0 ? 0 : 1]], state);
  } else if (control.op == Op::while_loop) {
    Loop(*this, control, state).run_while(plan_.blocks[control.blocks[0]]);
  } else {
    Loop(*this, control, state).run_counted(extra(0), extra(1));
  }
  scatter(control.results, state);
}

}  // namespace keel::detail::runtime
