#include "runtime/unread_failures.hpp"

#include <cstdlib>
#include <set>
#include <vector>

#include "runtime/ledger.hpp"
#include "support/forks.hpp"

namespace keel::detail::runtime {
namespace {

struct Registry {
  Mutex mutex;
  std::vector<std::weak_ptr<Ledger>> ledgers;
  std::set<std::string> backends;
};

Registry& registry() {
  static auto* const never_destroyed = new Registry;
  return *never_destroyed;
}

void report_all() {
  if (registry().mutex.is_abandoned()) return;
  std::unique_lock lock(registry().mutex);
  const auto ledgers = registry().ledgers;
  lock.unlock();
  for (const auto& weak : ledgers) {
    if (const std::shared_ptr<Ledger> ledger = weak.lock()) ledger->warn_of_unread();
  }
}

}  // namespace

void report_at_exit(const std::shared_ptr<Ledger>& ledger, const std::string& backend) {
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().ledgers, [](const auto& weak) { return weak.expired(); });
  registry().ledgers.push_back(ledger);
  // Handlers run in reverse order, so this one comes before any that the driver has registered.
  if (registry().backends.insert(backend).second) std::atexit(report_all);
}

}  // namespace keel::detail::runtime
