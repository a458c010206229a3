// Whether a device and the interpreter agree on a program, and the smallest program on which they still do not.
#pragma once

#include "random/program.hpp"

namespace keel::test::generator {

struct Verdict {
  Record record;
  bool threw = false;  // On the interpreter.

  /// Empty if they agree. The kind stays the same while a program shrinks.
  std::string kind{}, details{};

  /// The choice of that strategy on which they disagree, if the program has nests.
  std::string tiles{};
};

Verdict judge(const Sketch& sketch, const Opener& open_device);

/// Leaves out parts and shortens arrays, for as long as the verdict stays of that kind.
Sketch shrink(Sketch sketch, const Verdict& verdict, const Opener& open_device);

}  // namespace keel::test::generator
