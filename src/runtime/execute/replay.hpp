// Some rounds of a loop, recorded once and replayed by the device.
//
// A recording has its addresses built in. So the state starts in buffers of its own, its homes, and a last kernel
// copies the new state back there. What the rounds allocate is taken from the pool once, while they are recorded.
#pragma once

#include <vector>

#include "runtime/runtime.hpp"

namespace keel::detail::runtime {

class Replay {
 public:
  /// Starts recording. `state` has a null for what is on the host, and gets its homes. If it `repeats`, the device
  /// replays it until a condition is false.
  Replay(Runtime& runtime, std::span<BufferPtr> state, bool repeats);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() = default;

  [[nodiscard]] bool holds(const BufferPtr& buffer) const;

  /// Notes a counter that the recorded rounds have raised by one.
  void count(std::int64_t& counter) { counters_.push_back(&counter); }
  void set_condition(BufferPtr condition) { condition_ = std::move(condition); }

  /// Has each replay end by adding `rounds` to the word in `offset`.
  void count_rounds(BufferPtr offset, std::int64_t rounds) { round_offset_ = std::move(offset), rounds_ = rounds; }

  /// Ends the recording with the state that it left, and puts the homes in its place. `record` is the failure record
  /// of the run, or 0.
  void finish(std::span<BufferPtr> state, Address record);

  /// Queues the rounds once, without waiting.
  void run();

  /// Queues one that repeats, and waits for its end. If the call can be stopped, it does so in batches of rounds.
  void run_to_end();

 private:
  BufferPtr copy_of(const BufferPtr& buffer);
  void count_runs(std::int64_t runs);

  Runtime& runtime_;
  Pool::Reservation reservation_;
  std::vector<BufferPtr> homes_;
  BufferPtr condition_, progress_, round_offset_;
  std::int64_t rounds_ = 0;
  std::shared_ptr<Module> module_;
  std::unique_ptr<Entry> end_round_;
  std::unique_ptr<Recording> recording_;
  std::vector<std::int64_t*> counters_;
  std::int64_t launches_ = 0;
};

}  // namespace keel::detail::runtime
