// Fourier transforms on cuFFT, which is opened when a plan first wants it.
#pragma once

#include "backend/cuda/library.hpp"

namespace keel::detail::cuda {

bool has_cufft();
runtime::LauncherPtr make_fourier_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                           std::shared_ptr<const Stream> stream);

}  // namespace keel::detail::cuda
