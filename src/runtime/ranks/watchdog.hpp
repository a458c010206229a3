// Saying where a rank is waiting when the other ranks are late. The rank itself is blocked in MPI, so a thread does it.
#pragma once

#include <chrono>
#include <memory>

#include "keel/detail/location.hpp"

namespace keel::detail::runtime {

/// While it lives, this thread reads arrays for that line of the user's. An unknown line leaves the one before it.
class Reading {
 public:
  explicit Reading(Location source);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading();

  /// The line that this thread reads for. It may be unknown.
  static Location line();

 private:
  Location outer_;
};

class Watchdog {
 public:
  explicit Watchdog(std::chrono::milliseconds patience);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// If it outlives the watchdog's patience, a warning names the rank, and the line of the thread's `Reading`.
  class Wait {
   public:
    Wait(Watchdog& watchdog, int rank);
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

   private:
    Watchdog& watchdog_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keel::detail::runtime
