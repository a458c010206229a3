// Sharing tasks among the host's threads.
#pragma once

#include <cstdint>
#include <functional>

namespace keel::detail {

/// What OMP_NUM_THREADS says, or else `cores`.
int default_threads(int cores);

/// The same, with the cores that the process may use.
int default_threads();

/// A core reads memory fastest in batches of some megabytes, which is about this many tasks.
inline constexpr std::int64_t long_batch = 16;

/// Calls `task`, which must not throw, with each number below `tasks`. The caller and up to `threads - 1` workers take
/// the tasks in order, up to `max_batch` at a time, and fewer towards the end. One task wakes no worker.
void run_tasks(std::int64_t tasks, int threads, std::int64_t max_batch, const std::function<void(std::int64_t)>& task);

}  // namespace keel::detail
