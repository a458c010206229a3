#include "emulator/scheduler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <random>
#include <string>
#include <vector>

#include "keel/error.hpp"

namespace keel::test::emulator {
namespace {

namespace fibers = boost::context;

constexpr std::int64_t resident_blocks = 6;

/// Only a loop that waits for another block votes this often while no thread ends.
constexpr std::int64_t max_idle_votes = 1 << 24;

/// Mapping a stack costs more than most threads do, so stacks are kept.
class Stacks {
 public:
  /// What a fiber holds, to give its stack back.
  struct Allocator {
    Stacks* stacks;

    fibers::stack_context allocate() const {
      if (stacks->unused_.empty()) return stacks->source_.allocate();
      const fibers::stack_context stack = stacks->unused_.back();
      stacks->unused_.pop_back();
      return stack;
    }
    void deallocate(const fibers::stack_context& stack) const { stacks->unused_.push_back(stack); }
  };

  ~Stacks() {
    for (fibers::stack_context& stack : unused_) source_.deallocate(stack);
  }

 private:
  fibers::protected_fixedsize_stack source_{256 << 10};
  std::vector<fibers::stack_context> unused_;
};

/// Sets of lanes are masks.
struct Warp {
  std::array<fibers::fiber, warp_size> threads{};  // Empty before a thread starts, and after it ends.
  unsigned alive = 0, ready = 0, exchanging = 0, at_barrier = 0;
  std::array<unsigned, warp_size> offered{}, settled{};
};

struct Block {
  unsigned number = 0;
  std::vector<Warp> warps{};
  std::vector<char> shared{};  // While another block runs.

  [[nodiscard]] bool has_any(unsigned Warp::*lanes) const {
    return std::ranges::any_of(warps, [&](const Warp& warp) { return warp.*lanes != 0; });
  }
};

class Grid {
 public:
  Grid(Link& link, const detail::runtime::LaunchShape& shape, std::uint64_t seed, const std::function<void()>& kernel)
      : link_(link), threads_(static_cast<unsigned>(shape.threads)), kernel_(kernel), random_(seed) {
    static thread_local Grid* running = nullptr;
    running = this;
    link.blocks = static_cast<unsigned>(shape.groups);
    link.barrier = [] { running->wait_among(&Warp::at_barrier); };
    link.exchange = [](unsigned word) { return running->exchange(word); };
    link.vote = [](bool yes) { return running->vote(yes); };
    link.pause = [] { running->pause(); };
    link.fault = [](const char* what) { running->fault(what); };
  }

  void run() {
    // Nothing says in which order blocks start, so they go up or down from anywhere.
    const unsigned first = below(link_.blocks);
    const std::uint64_t stride = below(2) == 0 ? 1 : link_.blocks - 1;
    std::vector<Block> resident;
    for (unsigned started = 0; started < link_.blocks || !resident.empty();) {
      for (; started < link_.blocks && std::ssize(resident) < resident_blocks; ++started) {
        resident.push_back(make_block(static_cast<unsigned>((first + started * stride) % link_.blocks)));
      }
      const auto block = resident.begin() + below(resident.size());
      give_turn(*block);
      if (!block->has_any(&Warp::alive)) resident.erase(block);
    }
  }

 private:
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }

  Block make_block(unsigned number) {
    Block block{number, std::vector<Warp>((threads_ + warp_size - 1) / warp_size),
                std::vector<char>(link_.shared_end - link_.shared_begin, '\x5a')};
    for (unsigned thread = 0; thread < threads_; ++thread) {
      Warp& warp = block.warps[thread / warp_size];
      warp.ready = warp.alive |= 1U << thread % warp_size;
    }
    return block;
  }

  void give_turn(Block& block) {
    link_.block = block.number;
    std::ranges::copy(block.shared, link_.shared_begin);
    for (int turns = 1 << below(6); turns > 0 && block.has_any(&Warp::alive); --turns) {
      if (!block.has_any(&Warp::ready)) open_barrier(block);
      unsigned number = below(block.warps.size());
      while (block.warps[number].ready == 0) number = (number + 1) % block.warps.size();
      warp_ = &block.warps[number];
      for (int steps = 4 << below(9); steps > 0 && warp_->ready != 0; --steps) step(number);
    }
    std::copy(link_.shared_begin, link_.shared_end, block.shared.begin());
  }

  /// As on a GPU, threads that have ended are not waited for.
  static void open_barrier(Block& block) {
    if (block.has_any(&Warp::exchanging)) {
      throw DeviceError("a kernel is deadlocked: part of a warp is at a barrier, and part at a shuffle");
    }
    for (Warp& warp : block.warps) warp.ready = std::exchange(warp.at_barrier, 0);
  }

  /// Runs one ready thread of the warp until it waits or ends.
  void step(unsigned warp_number) {
    Warp& warp = *warp_;
    const auto from = static_cast<int>(below(warp_size));
    const unsigned lane = (from + std::countr_zero(std::rotr(warp.ready, from))) % warp_size;
    link_.thread = warp_number * warp_size + lane;
    warp.ready &= ~(1U << lane);

    fibers::fiber& thread = warp.threads[lane];
    thread = (thread ? std::move(thread) : make_thread()).resume();
    if (fault_ != nullptr) throw DeviceError(std::string("a kernel faulted: ") + fault_);
    if (!thread) {
      warp.alive &= ~(1U << lane);
      warp.offered[lane] = 0;
      idle_votes_ = 0;
    }
    if (warp.exchanging != 0 && warp.exchanging == warp.alive) {
      warp.settled = warp.offered;
      warp.ready = std::exchange(warp.exchanging, 0);
    }
  }

  fibers::fiber make_thread() {
    static thread_local Stacks stacks;
    return {std::allocator_arg, Stacks::Allocator{&stacks}, [this](fibers::fiber&& scheduler) {
              scheduler_ = std::move(scheduler);
              kernel_();
              return std::move(scheduler_);
            }};
  }

  // The rest runs on the threads' fibers.

  void wait_among(unsigned Warp::*lanes) {
    warp_->*lanes |= 1U << link_.thread % warp_size;
    scheduler_ = std::move(scheduler_).resume();
  }

  const unsigned* exchange(unsigned word) {
    warp_->offered[link_.thread % warp_size] = word;
    wait_among(&Warp::exchanging);
    return warp_->settled.data();
  }

  unsigned vote(bool yes) {
    if (++idle_votes_ > max_idle_votes) fault("blocks wait for each other for ever");
    const unsigned* votes = exchange(yes ? 1 : 0);
    unsigned mask = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) mask |= votes[lane] << lane;
    return mask;
  }

  /// Seldom, because each success would otherwise make every other thread's compare-and-swap start again.
  void pause() {
    if (below(8) == 0) wait_among(&Warp::ready);
  }

  void fault(const char* what) {
    fault_ = what;
    wait_among(&Warp::at_barrier);
  }

  Link& link_;
  unsigned threads_;
  const std::function<void()>& kernel_;
  std::mt19937_64 random_;
  Warp* warp_ = nullptr;     // The one that is running.
  fibers::fiber scheduler_;  // While a thread runs.
  const char* fault_ = nullptr;
  std::int64_t idle_votes_ = 0;
};

}  // namespace

void run_grid(Link& link, const detail::runtime::LaunchShape& shape, std::uint64_t seed,
              const std::function<void()>& kernel) {
  Grid(link, shape, seed, kernel).run();
}

}  // namespace keel::test::emulator
