// Sharing tasks among OpenMP's threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace keel::detail::cpu {

/// OpenMP's threads do not survive a fork, and it would wait for them for ever.
bool is_forked();

/// A core reads memory fastest in runs of some megabytes, which is about this many tasks.
inline constexpr std::int64_t long_run = 16;

/// Calls `task` with each number below `tasks`. Threads take them in order, up to `longest_run` at a time, and fewer
/// towards the end. One task wakes no thread. With `threads` at 0, OpenMP decides how many there are.
template <class Task>
void run_tasks(std::int64_t tasks, int threads, std::int64_t longest_run, const Task& task) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    const std::int64_t shares = 4 * std::int64_t{omp_get_num_threads()};
    for (std::int64_t end = 0; end < tasks;) {
      const std::int64_t run = std::clamp<std::int64_t>((tasks - next) / shares, 1, longest_run);
      const std::int64_t first = next.fetch_add(run);
      end = std::min(first + run, tasks);
      for (std::int64_t k = first; k < end; ++k) task(k);
    }
  };
  // The team has the same size however few the tasks, since OpenMP ends the threads that a smaller team leaves out.
  if (tasks == 1) {
    task(0);
  } else if (is_forked()) {
    work();
  } else if (threads > 0) {
#pragma omp parallel num_threads(threads)
    work();
  } else {
#pragma omp parallel
    work();
  }
}

}  // namespace keel::detail::cpu
