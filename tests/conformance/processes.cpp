// What only whole processes show: their exit, and the kernel cache that they share. See support/small_program.cpp.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache_folder.hpp"
#include "support/checks.hpp"

namespace keel::test {
namespace {

pid_t start_small_program() {
  std::string path = KEEL_SMALL_PROGRAM;
  const std::array<char*, 2> arguments{path.data(), nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, path.c_str(), nullptr, nullptr, arguments.data(), environ) == 0);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

/// Runs one kernel on a new context, and gives the number that it had to compile.
int64_t compiles_on_new_context() {
  const Context own = make_context();
  CHECK(compare(own.run(Array<int>{1, 2} * 21), {21, 42}));
  return own.stats().kernels_compiled;
}

TEST_CASE("a program with arrays at namespace scope exits with status 0", "[process]") {
  CHECK(status_of(start_small_program()) == 0);
}

TEST_CASE("eight processes start at once on an empty cache", "[process][planned]") {
  const CacheFolder cache;
  for (const pid_t child : values_of(8, [](int64_t) { return start_small_program(); })) CHECK(status_of(child) == 0);
}

TEST_CASE("a kernel is compiled once, and again if its cache entry is cut short", "[process][planned]") {
  const CacheFolder cache;
  REQUIRE(compiles_on_new_context() == 1);
  CHECK(compiles_on_new_context() == 0);

  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path())) {
    if (entry.is_regular_file()) std::filesystem::resize_file(entry, entry.file_size() / 2);
  }
  CHECK(compiles_on_new_context() == 1);
  CHECK(compiles_on_new_context() == 0);
}

}  // namespace
}  // namespace keel::test
