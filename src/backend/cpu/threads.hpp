// Sharing tasks among OpenMP's threads.
#pragma once

#include <atomic>
#include <cstdint>

namespace keel::detail::cpu {

/// OpenMP's threads do not survive a fork, and it would wait for them for ever.
bool is_forked();

/// Calls `task` with each number below `tasks`; they start in order. One task wakes no thread. With `threads` at 0,
/// OpenMP decides how many there are.
template <class Task>
void run_tasks(std::int64_t tasks, int threads, const Task& task) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (std::int64_t k = next++; k < tasks; k = next++) task(k);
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
