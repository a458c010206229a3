// Recordings as CUDA graphs, made by capturing a stream. One that repeats is the body of a conditional node.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

#include "backend/cuda/stream.hpp"
#include "runtime/recording.hpp"

namespace keel::detail::cuda {

/// Each thread that is recording on that GPU holds it shared. A wait for the whole GPU would spoil their recordings, so
/// it holds it alone.
std::shared_mutex& capture_mutex(CUdevice device);

/// Null if the driver, or the toolkit that Keel was built with, is from before 12.4 and has no such nodes.
std::unique_ptr<runtime::Recorder> make_recorder(std::shared_ptr<Stream> stream);

}  // namespace keel::detail::cuda
