// Factors of one large matrix on cuSOLVER, which is opened when a plan first wants it.
#pragma once

#include "backend/cuda/library.hpp"

namespace keel::detail::cuda {

bool has_cusolver();
runtime::LauncherPtr make_factor_launcher(const plan::Kernel& kernel, runtime::Runtime& runtime,
                                          std::shared_ptr<const Stream> stream);

}  // namespace keel::detail::cuda
