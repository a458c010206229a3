#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <mutex>
#include <set>
#include <string>

#include "keel/error.hpp"
#include "support/forks.hpp"

namespace keel::detail {

namespace {

struct Writers {
  Mutex mutex;  // Of all logs.
  std::set<std::string, std::less<>> warnings;
  spdlog::logger warner{"keel", std::make_shared<spdlog::sinks::stderr_sink_st>()};
};

/// Destructors write messages too, so this does not throw in a forked child, and its state is never destroyed.
template <class Write>
void in_turn(const Write& write) {
  static auto* const writers = new Writers;
  if (writers->mutex.is_abandoned()) return;
  const std::scoped_lock lock(writers->mutex);
  write(*writers);
}

}  // namespace

void warn_once(std::string_view message) {
  in_turn([&](Writers& writers) {
    if (writers.warnings.emplace(message).second) writers.warner.warn(message);
  });
}

Log::Log(const std::filesystem::path& file) try
    : logger_(std::make_shared<spdlog::logger>(
          "keel", file.empty() ? spdlog::sink_ptr(std::make_shared<spdlog::sinks::stderr_sink_st>())
                               : std::make_shared<spdlog::sinks::basic_file_sink_st>(file.string()))) {
  logger_->flush_on(spdlog::level::info);  // The last line matters most after a crash.
} catch (const spdlog::spdlog_ex& error) {
  throw UsageError(std::string("log_file cannot be used: ") + error.what());
}

void Log::write(std::string_view message) const {
  in_turn([&](Writers& /*writers*/) { logger_->info(message); });
}

}  // namespace keel::detail
