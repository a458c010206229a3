#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <mutex>
#include <set>
#include <string>

namespace keel::detail {

void warn_once(std::string_view message) {
  struct Log {
    std::mutex mutex;
    std::set<std::string, std::less<>> said;
    spdlog::logger logger{"keel", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  };
  static Log* const log = new Log;  // Never destroyed: a static Array's destructor may still warn.
  const std::scoped_lock lock(log->mutex);
  if (log->said.emplace(message).second) log->logger.warn(message);
}

}  // namespace keel::detail
