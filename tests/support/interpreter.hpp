// The reference that tests compare the device under test with.
#pragma once

#include <keel/keel.hpp>

namespace keel::test {

inline const Context& interpreter() {
  static const Context context({.device = "interpreter"});
  return context;
}

}  // namespace keel::test
