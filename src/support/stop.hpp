// Stopping a call from outside, as Ctrl-C does in Python. Loops look at their thread's flag between rounds.
#pragma once

#include <atomic>

#include "keel/error.hpp"

namespace keel::detail {

class Stopped : public Error {
 public:
  Stopped() : Error("the call was stopped on request") {}
};

/// While it lives, setting `flag` stops this thread's loops. A null one stops none.
class StopScope {
 public:
  explicit StopScope(const std::atomic<bool>* flag);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  const std::atomic<bool>* outer_;
};

bool can_be_stopped();
void throw_if_stopped();

}  // namespace keel::detail
