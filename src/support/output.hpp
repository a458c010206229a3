// Saving without harm to the old file: a draft is written beside it, and takes its name only when it is on the disk.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace keel::detail {

/// `write` fills the draft whose descriptor it is given. A symbolic link is followed, and only the contents change.
void replace_file(const std::filesystem::path& path, const std::function<void(int)>& write);

using Sink = std::function<void(std::string_view)>;

/// Replaces a file with what `write` gives to the sink, gzipped if its name ends in `.gz`. A pipe or a device has no
/// old contents to keep, and is written directly.
void write_file(const std::filesystem::path& path, const std::function<void(const Sink&)>& write);

[[noreturn]] void fail_to_write(const std::filesystem::path& path, std::string_view cause);

}  // namespace keel::detail
