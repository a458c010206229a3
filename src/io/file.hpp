// A whole file in memory. zlib unpacks it if it is gzipped, and passes it through if not.
#pragma once

#include <filesystem>
#include <string>

namespace keel::detail {

/// A file that cannot be read, or a damaged gzip stream, is a `FormatError`.
std::string read_file(const std::filesystem::path& path);

}  // namespace keel::detail
