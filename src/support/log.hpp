// Messages for the user that are not errors, through spdlog.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace keel::detail {

/// Says each distinct message once in the life of the process, on standard error.
void warn_once(std::string_view message);

/// A context's log. Its copies, and any thread, may write to it.
class Log {
 public:
  /// Appends to that file, or with none writes to standard error. One that cannot be opened is a `UsageError`.
  explicit Log(const std::filesystem::path& file);

  void write(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace keel::detail
