// Running part of a test in a forked child.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <functional>

#include "support/catch.hpp"

namespace keel::test {

/// The status with which a child exits that returns `action()`, or minus the signal that ends it, also if it hangs.
inline int status_in_child(const std::function<int()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    [&]() noexcept { _exit(action()); }();
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace keel::test
