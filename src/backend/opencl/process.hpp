// What exit and fork mean for an OpenCL driver.
//
// A driver may compile a kernel on a thread of its own after the launch has returned, as PoCL does with LLVM. Such a
// compiler makes static objects as it goes, so `exit` destroys some of them before any handler that Keel could have
// registered. Only the calling thread's `thread_local` objects are destroyed earlier, so one of those waits for the
// queues. From then on Keel compiles, launches and releases nothing, though it still copies.
//
// A forked child has none of the driver's threads, so any wait in it would last for ever.
#pragma once

#include "backend/opencl/api.hpp"

namespace keel::detail::opencl {

using SharedQueue = std::shared_ptr<std::remove_pointer_t<cl_command_queue>>;

/// For as long as the queue lives, the process waits for it before it exits.
void finish_before_exit(const SharedQueue& queue);

/// Makes the calling thread wait for those queues when it ends, or calls `exit`. The main thread always does.
void finish_before_thread_ends();

bool is_exiting();

/// For when the driver is loaded. `is_forked` then holds in each child that is forked later.
void watch_for_forks();
bool is_forked();

}  // namespace keel::detail::opencl
