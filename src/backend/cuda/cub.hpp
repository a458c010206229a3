// Hands sorts, and the plain sum, minimum or maximum of a stored array, to CUB, whose kernels were compiled with Keel.
//
// They are at least as fast as the skeletons, and the first call does not wait for a compiler.
#pragma once

#include <memory>

#include "backend/cuda/stream.hpp"
#include "runtime/runtime.hpp"

namespace keel::detail::cuda {

/// A launcher on CUB if the kernel is one of those and this build has CUB for the GPU. Else `skeleton`.
std::unique_ptr<runtime::Launcher> prefer_cub(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                              const Stream& stream, std::unique_ptr<runtime::Launcher> skeleton);

}  // namespace keel::detail::cuda
