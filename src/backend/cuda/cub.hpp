// Hands the routines `RadixSort` and `Reduce` to CUB, whose kernels were compiled with Keel.
//
// They are at least as fast as the skeletons, and the first call does not wait for a compiler.
#pragma once

#include <memory>

#include "backend/cuda/stream.hpp"
#include "runtime/runtime.hpp"

namespace keel::detail::cuda {

bool cub_offers(const ir::Reduce& reduce, const Stream& stream);

/// Null for a sort that is left to the skeleton, by choice or because this build has no CUB for the GPU.
std::unique_ptr<runtime::Launcher> make_cub_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                                     const Stream& stream);

}  // namespace keel::detail::cuda
