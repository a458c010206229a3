#include "runtime/errors/unread_failures.hpp"

#include <cstdlib>
#include <set>
#include <vector>

#include "runtime/errors/error_records.hpp"
#include "support/forks.hpp"

namespace keel::detail::runtime {
namespace {

struct Registry {
  Mutex mutex;
  std::vector<std::weak_ptr<ErrorRecords>> tables;
  std::set<std::string> backends;
};

Registry& registry() {
  static auto* const never_destroyed = new Registry;
  return *never_destroyed;
}

void report_all() {
  if (registry().mutex.is_abandoned()) return;
  std::unique_lock lock(registry().mutex);
  const auto tables = registry().tables;
  lock.unlock();
  for (const auto& weak : tables) {
    if (const std::shared_ptr<ErrorRecords> records = weak.lock()) records->warn_of_unread();
  }
}

}  // namespace

void report_at_exit(const std::shared_ptr<ErrorRecords>& records, const std::string& backend) {
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().tables, [](const auto& weak) { return weak.expired(); });
  registry().tables.push_back(records);
  // Handlers run in reverse order, so this one comes before any that the driver has registered.
  if (registry().backends.insert(backend).second) std::atexit(report_all);
}

}  // namespace keel::detail::runtime
