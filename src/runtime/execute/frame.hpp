// The scalars and buffers of one run of a plan. frame.cpp walks the steps, launches.cpp queues kernels, filters.cpp
// finds room for a filter, loops.cpp runs branches and loops, and exchanges.cpp talks to other ranks.
#pragma once

#include "ir/evaluate.hpp"
#include "runtime/execute/executor.hpp"
#include "runtime/execute/pacer.hpp"
#include "runtime/memory/live_use.hpp"

namespace keel::detail::runtime {

class Replay;

class Executor::Frame {
 public:
  Frame(Executor& executor, std::span<const Destination> destinations);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  std::vector<Result> run(std::span<const Argument> arguments);

  /// Walks the steps with no work done, and each loop once, so that the kernels ask for their code.
  void dry_run(std::span<const Argument> arguments);

 private:
  /// What one place holds.
  struct Content {
    ir::Word scalar = 0;
    BufferPtr buffer{};
  };

  using State = std::vector<Content>;

  /// What the innermost counted loop offers a kernel that is its whole body, and how many of them that took.
  struct Rounds {
    std::int64_t offered = 1, taken = 1;
    std::int64_t probes = 0;
  };

  class Loop;

  void bind(std::span<const Argument> arguments);
  Result result(std::size_t k);
  void read_extents(const plan::Slots& slots, std::vector<std::int64_t>& extents) const;
  void run_steps(const plan::Block& block);
  void release(const plan::Slots& slots);

  /// Throws what the device has met so far.
  void check_failures();

  void perform(const plan::Compute& compute, const plan::Step& step);
  void perform(const plan::Transfer& transfer, const plan::Step& step);
  void perform(const plan::Alias& alias, const plan::Step& step);
  void perform(const plan::Launch& launch, const plan::Step& step);
  void perform(const plan::Control& control, const plan::Step& step);
  void perform(const plan::Exchange& exchange, const plan::Step& step);

  /// False if the sizes do not suit it.
  bool launch_merged(const plan::Merged& merged);
  void launch(std::size_t number, const plan::Slots& last_uses);

  /// Launches a kernel whose buffers and spaces are ready.
  void queue(std::size_t number);

  /// The same for one that destroys an input. It gets a copy, if anything else needs that.
  void queue_destroying(std::size_t number, plan::Slot input, const plan::Slots& last_uses);
  void prepare_sides(std::size_t number, const plan::FilterSkeleton& filter);
  [[nodiscard]] bool is_sole_holder(plan::Slot slot) const;
  void prepare_targets(const plan::Kernel& kernel, const plan::Permute& permute, const plan::Slots& last_uses);
  bool share_whole_crops(const plan::Kernel& kernel);

  /// The size of the arrays that it reads, and of those that it writes.
  [[nodiscard]] std::int64_t bytes_touched(const plan::Kernel& kernel) const;

  void gather(const plan::Variables& places, State& state) const;
  void scatter(std::span<const plan::Variable> places, State& state);
  void run_block(const plan::Block& block, State& state);

  /// Whether a loop's body leaves the scalars on the host as it found them.
  [[nodiscard]] bool is_settled(const plan::Block& body) const;

  Executor& executor_;
  const plan::Plan& plan_;
  Runtime& runtime_;
  Destinations destinations_;
  std::vector<ir::Word> scalars_;
  std::vector<BufferPtr> buffers_;
  LiveUse live_use_;
  Pacer pacer_;

  RunStatusPtr status_;
  bool opened_ = false;  // Whether the status is this run's own.
  bool finished_ = false;
  std::uint32_t launches_ = 0;
  Rounds rounds_;
  Replay* replay_ = nullptr;  // While rounds are being recorded.

  // Kept between steps so that a step allocates nothing on the host.
  ir::Evaluator evaluate_;
  std::vector<ir::Word> words_;
  std::vector<Parameter> parameters_;
  std::vector<std::int64_t> space_, result_space_;
};

}  // namespace keel::detail::runtime
