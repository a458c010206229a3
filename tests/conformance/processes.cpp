// What only whole processes show on each device: their exit, and starting together. See support/small_program.cpp.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache_folder.hpp"
#include "support/checks.hpp"
#include "support/warnings.hpp"

namespace keel::test {
namespace {

pid_t start_small_program(std::string task = "") {
  std::string path = KEEL_SMALL_PROGRAM;
  const std::array<char*, 3> arguments{path.data(), task.data(), nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, path.c_str(), nullptr, nullptr, arguments.data(), environ) == 0);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

TEST_CASE("a program with arrays at namespace scope exits with status 0", "[process]") {
  CHECK(status_of(start_small_program()) == 0);
}

TEST_CASE("a program that needs no library opens none", "[process]") {
  CHECK(status_of(start_small_program("look for libraries")) == 0);
}

TEST_CASE("a failure that nobody has read is reported at exit, or when its context and results are gone",
          "[process][planned]") {
  const auto warnings_at_exit = [](const char* task) {
    return warnings_of([&] { CHECK(status_of(start_small_program(task)) == 0); });
  };
  const auto unread = warnings_at_exit("drop a failure");
  REQUIRE(unread.size() == 1);
  CHECK_THAT(unread[0], contains("small_program.cpp") && contains("mass -2 is not positive"));
  CHECK(warnings_at_exit("read a failure").empty());

  const auto at_end = warnings_of([] { make_context().run(7 / Array<int>{0}); });
  REQUIRE(at_end.size() == 1);
  CHECK_THAT(at_end[0], contains("division of 7 by zero"));
}

TEST_CASE("eight processes start at once on an empty cache", "[process][planned]") {
  const CacheFolder cache;
  for (const pid_t child : values_of(8, [](int64_t) { return start_small_program(); })) CHECK(status_of(child) == 0);

  const Context own = make_context();
  CHECK(compare(own.run(Array<int>{1, 2, 3} * 2), {2, 4, 6}));
  CHECK(own.stats().kernels_compiled == 0);
}

}  // namespace
}  // namespace keel::test
