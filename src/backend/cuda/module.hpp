// Loaded code, and launching it: the skeletons' and the user's alike.
#pragma once

#include <memory>

#include "backend/cuda/stream.hpp"
#include "runtime/device.hpp"
#include "runtime/user_code.hpp"

namespace keel::detail::cuda {

/// Machine code or PTX. A fault in the latter is a `DeviceError` with the driver's log.
std::unique_ptr<runtime::Module> load_module(std::shared_ptr<const Stream> stream, const std::string& binary);

/// `symbol` is the name of an entry of `binary`.
std::unique_ptr<runtime::UserCode> load_user_code(const std::shared_ptr<const Stream>& stream,
                                                  const std::string& binary, const std::string& symbol);

}  // namespace keel::detail::cuda
