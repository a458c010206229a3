// A thread pool that stays fast when other processes share its cores.
//
// A job has no barrier. The caller starts on the tasks at once, workers join for as long as it is open, and the caller
// waits only for those that did. So a worker that has lost its core delays nothing, where OpenMP would wait for it. A
// thread with nothing to do polls, so that the next kernel starts at once, but yields its core between polls.
#include "support/threads.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <vector>

#include "support/environment.hpp"
#include "support/forks.hpp"
#include "support/machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): OpenMP's names, which are null in a program without it
extern "C" [[gnu::weak]] int omp_get_num_places();
extern "C" [[gnu::weak]] int omp_get_place_num_procs(int place);
extern "C" [[gnu::weak]] void omp_get_place_proc_ids(int place, int* cores);
// NOLINTEND(readability-identifier-naming)

namespace keel::detail {
namespace {

/// Under OMP_PROC_BIND, a program's own OpenMP binds the main thread to one core, and new threads would inherit that.
/// These are the cores that it has places on, or none.
cpu_set_t cores_of_openmp() {
  cpu_set_t all{};
  for (int place = 0; omp_get_num_places != nullptr && place < omp_get_num_places(); ++place) {
    std::vector<int> cores(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) CPU_SET(core, &all);
  }
  return all;
}

/// A word that threads wait on.
class alignas(64) Signal {
 public:
  /// Gives the first value that is wanted.
  template <class Predicate>
  std::uint32_t await(const Predicate& is_wanted) {
    using namespace std::chrono_literals;
    // Spinning keeps the start of a kernel as quick as a cache miss. Yielding outlasts the host's usual work between
    // two kernels, since to wake a sleeping core takes up to 0.1 ms.
    constexpr auto spin_time = 10us, yield_time = 2000us;
    for (const auto start = std::chrono::steady_clock::now();;) {
      const std::uint32_t seen = word;
      if (is_wanted(seen)) return seen;
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited > yield_time) {
        ++sleepers_;
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, nullptr);
        --sleepers_;
      } else if (waited > spin_time) {
        sched_yield();
      }
    }
  }

  /// Call it after a change to the word.
  void wake() {
    if (sleepers_ > 0) syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  std::atomic<std::uint32_t> word = 0;

 private:
  std::atomic<int> sleepers_ = 0;
};

struct Job {
  void work() {
    for (std::int64_t end = 0; end < tasks;) {
      const std::int64_t batch = std::clamp<std::int64_t>((tasks - next) / shares, 1, max_batch);
      const std::int64_t first = next.fetch_add(batch);
      end = std::min(first + batch, tasks);
      for (std::int64_t k = first; k < end; ++k) task(k);
    }
  }

  std::int64_t tasks, shares, max_batch;
  const std::function<void(std::int64_t)>& task;
  alignas(64) std::atomic<std::int64_t> next = 0;
};

/// Workers that serve one caller at a time. They last as long as the process.
class Team {
 public:
  /// A free team of that many threads, counting the caller. There are as many as callers have needed at once.
  static Team& take(int threads) {
    static std::atomic<Team*> newest = nullptr;
    for (Team* team = newest; team != nullptr && team->fork_depth_ == fork_depth(); team = team->older_) {
      if (team->threads_ == threads && !team->is_taken_.exchange(true)) return *team;
    }
    auto* const team = new Team(threads);
    for (team->older_ = newest; !newest.compare_exchange_weak(team->older_, team);) {
    }
    return *team;
  }

  /// Does the job, and sets the team free.
  void run(Job& job) {
    job_ = &job;
    members_.word += open;
    ++jobs_.word;
    jobs_.wake();
    job.work();
    members_.word -= open;
    members_.await([](std::uint32_t members) { return members == 0; });
    is_taken_ = false;
  }

 private:
  static constexpr std::uint32_t open = 1U << 31;

  explicit Team(int threads) : threads_(threads) {
    // Workers start with signals blocked, so that those which are sent to the process reach the program's own threads.
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    try {
      for (int k = 1; k < threads; ++k) std::thread(&Team::serve, this, cores_of_openmp()).detach();
    } catch (const std::exception&) {
      // The system has no more threads to give. Those that there are do all the tasks.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  [[noreturn]] void serve(const cpu_set_t& cores) {
    if (CPU_COUNT(&cores) > 0) sched_setaffinity(0, sizeof cores, &cores);
    for (std::uint32_t done = 0;;) {
      done = jobs_.await([&](std::uint32_t jobs) { return jobs != done; });
      if (++members_.word > open) job_->work();
      if (--members_.word == 0) members_.wake();
    }
  }

  const int threads_;
  const std::uint32_t fork_depth_ = fork_depth();
  Team* older_ = nullptr;
  std::atomic<bool> is_taken_ = true;
  Job* job_ = nullptr;
  Signal jobs_;     // How many there have been.
  Signal members_;  // How many workers are in the job, plus `open` while more may join.
};

}  // namespace

int default_threads(int cores) {
  const long wanted = std::strtol(environment("OMP_NUM_THREADS").c_str(), nullptr, 10);
  return wanted > 0 && wanted <= INT_MAX ? static_cast<int>(wanted) : cores;
}

int default_threads() {
  const cpu_set_t places = cores_of_openmp();
  return default_threads(CPU_COUNT(&places) > 0 ? within_quota(CPU_COUNT(&places)) : usable_cores());
}

void run_tasks(std::int64_t tasks, int threads, std::int64_t max_batch, const std::function<void(std::int64_t)>& task) {
  Job job{tasks, 4 * std::int64_t{threads}, max_batch, task};
  tasks > 1 && threads > 1 ? Team::take(threads).run(job) : job.work();
}

}  // namespace keel::detail
