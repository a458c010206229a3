// A device for tests that runs the very text NVRTC gets, on the host: see builtins.h and scheduler.hpp.
//
// Where the build has CUDA, NVRTC compiles each kernel too, so its errors show without a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "keel/context.hpp"

namespace keel::test::emulator {

struct Setup {
  /// Decides how threads and blocks are interleaved.
  std::uint64_t seed = 0;

  /// Changes each kernel's text, to plant a bug. Cached kernels are told apart by `edit_name`.
  std::function<std::string(std::string)> edit{};
  std::string edit_name{};
};

Context make_context(const Config& config, const Setup& setup = {});

/// Queues other code's work on one of its streams. That is as slow as can be: it is done only when an emulator waits
/// for the stream, or by `finish_other_streams`.
void queue_on_other_stream(CudaStream stream, std::function<void()> work);
void finish_other_streams();

}  // namespace keel::test::emulator
