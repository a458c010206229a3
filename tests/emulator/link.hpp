// What a compiled kernel and the scheduler share. This text also goes in front of every kernel, so it includes nothing.
#pragma once

namespace keel::test::emulator {

inline constexpr unsigned warp_size = 32;

struct Link {
  /// The module's `__shared__` variables, which the scheduler swaps whenever another block runs.
  char* shared_begin;
  char* shared_end;

  /// The thread that is running.
  unsigned thread, block, blocks;

  void (*barrier)();

  /// Waits for the rest of the warp, and gives the word that each lane offered.
  const unsigned* (*exchange)(unsigned word);

  /// The same for one bit from each lane.
  unsigned (*vote)(bool yes);

  /// May let other threads run first.
  void (*pause)();

  /// Ends the launch with an error, and never returns.
  void (*fault)(const char* what);
};

}  // namespace keel::test::emulator
