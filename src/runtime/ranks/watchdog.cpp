#include "runtime/ranks/watchdog.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "support/failure.hpp"
#include "support/forks.hpp"
#include "support/log.hpp"

namespace keel::detail::runtime {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Location reading_for;

}  // namespace

Reading::Reading(Location source) : outer_(reading_for) {
  if (source.file != nullptr) reading_for = source;
}

Reading::~Reading() { reading_for = outer_; }

Location Reading::line() { return reading_for; }

struct Watchdog::State {
  struct Waiting {
    Clock::time_point deadline;
    int rank = 0;
    Location source;
  };

  /// A `Wait` does not wake this thread, which would slow every exchange. It looks once in each period of `patience`,
  /// and so sees any deadline before that has passed.
  void watch(const std::stop_token& stop) {
    for (std::unique_lock lock(mutex); !stop.stop_requested();) {
      stopped.wait_until(lock, stop, waiting ? waiting->deadline : Clock::now() + patience, [] { return false; });
      if (!waiting || Clock::now() < waiting->deadline) continue;
      warn_once(fmt::format(
          "{}{}rank {} has waited {:g} s for the other ranks, and goes on waiting. All ranks must run the same "
          "programs, and read a split array together. For one rank to read it alone, all first call keel::mpi::whole.",
          to_string(waiting->source), waiting->source.file != nullptr ? ": " : "", waiting->rank,
          std::chrono::duration<double>(patience).count()));
      waiting.reset();
    }
  }

  std::chrono::milliseconds patience;
  std::uint32_t born = fork_depth();
  std::mutex mutex{};
  std::condition_variable_any stopped{};
  std::optional<Waiting> waiting{};
  std::jthread thread{[this](const std::stop_token& stop) { watch(stop); }};
};

Watchdog::Watchdog(std::chrono::milliseconds patience) : state_(new State{patience}) {}

Watchdog::~Watchdog() {
  // A forked child has no such thread to join.
  if (state_->born != fork_depth()) std::ignore = state_.release();
}

Watchdog::Wait::Wait(Watchdog& watchdog, int rank) : watchdog_(watchdog) {
  State& state = *watchdog_.state_;
  const std::scoped_lock lock(state.mutex);
  state.waiting = {Clock::now() + state.patience, rank, reading_for};
}

Watchdog::Wait::~Wait() {
  const std::scoped_lock lock(watchdog_.state_->mutex);
  watchdog_.state_->waiting.reset();
}

}  // namespace keel::detail::runtime
