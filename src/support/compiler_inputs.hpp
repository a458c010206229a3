// Whether a compile depends on more than its source and the text of its options.
//
// NVRTC and OpenCL do not say which files they have read, and an include may be computed by a macro. So Keel does not
// follow includes. It recognises the compiles that can have none, and caches only those.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace keel::detail {

/// False only if the source has no directive that reads a file, and no option can name one. Macros and search paths
/// are harmless then. A string of `options` may hold several.
bool may_read_files(std::string_view source, const std::vector<std::string>& options);

}  // namespace keel::detail
