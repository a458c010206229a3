#include "support/stop.hpp"

#include <utility>

namespace keel::detail {
namespace {

thread_local const std::atomic<bool>* current = nullptr;

}  // namespace

StopScope::StopScope(const std::atomic<bool>* flag) : outer_(std::exchange(current, flag)) {}
StopScope::~StopScope() { current = outer_; }

bool can_be_stopped() { return current != nullptr; }

void throw_if_stopped() {
  if (current != nullptr && current->load(std::memory_order_relaxed)) throw Stopped();
}

}  // namespace keel::detail
