#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <mutex>
#include <set>
#include <string>

#include "keel/error.hpp"

namespace keel::detail {

void warn_once(std::string_view message) {
  struct Warnings {
    std::mutex mutex;
    std::set<std::string, std::less<>> said;
    spdlog::logger logger{"keel", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  };
  static auto* const log = new Warnings;  // Never destroyed: a static Array's destructor may still warn.
  const std::scoped_lock lock(log->mutex);
  if (log->said.emplace(message).second) log->logger.warn(message);
}

Log::Log(const std::filesystem::path& file) try
    : logger_(std::make_shared<spdlog::logger>(
          "keel", file.empty() ? spdlog::sink_ptr(std::make_shared<spdlog::sinks::stderr_sink_mt>())
                               : std::make_shared<spdlog::sinks::basic_file_sink_mt>(file.string()))) {
  logger_->flush_on(spdlog::level::info);  // The last line matters most after a crash.
} catch (const spdlog::spdlog_ex& error) {
  throw UsageError(std::string("log_file cannot be used: ") + error.what());
}

void Log::write(std::string_view message) const { logger_->info(message); }

}  // namespace keel::detail
