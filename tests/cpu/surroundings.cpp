// A machine whose compiler is missing or at fault, and how Keel calls one.
#include <fstream>
#include <numbers>
#include <thread>

#include "support/cache_folder.hpp"
#include "support/checks.hpp"
#include "support/warnings.hpp"

namespace keel::test {
namespace {

void check_works(const Context& own) {
  CHECK(compare(own.run(Array<int>{1, 2} * 21), {21, 42}));
  CHECK(own.run(sum(iota(5))) == 10);
}

TEST_CASE("asking for the CPU without a compiler gives the right results, and says how to get one") {
  const CacheFolder empty;
  const Variable path("PATH", empty.path());
  const auto warnings = warnings_of([] {
    for (const char* name : {"", "missing++"}) {
      const Variable compiler("KEEL_CXX", name);
      check_works(make_context());
    }
  });
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings[0], contains("no C++ compiler on the PATH; install g++"));
  CHECK_THAT(warnings[1], contains("\"missing++\", which KEEL_CXX names"));
}

TEST_CASE("without a compiler, programs run on a GPU or else on the interpreter, with one warning") {
  const Variable compiler("KEEL_CXX", "absent++");
  const Variable device("KEEL_DEVICE", "");
  const auto warnings = warnings_of([] {
    check_works(make_context());
    check_works(make_context());
  });
  if (devices().at(0).is_gpu) return;
  CHECK(make_context().device().backend == "interpreter");
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], contains("reference interpreter"));
  CHECK_THAT(warnings[0], contains("no C++ compiler"));
}

TEST_CASE("a compiler that fails is quoted") {
  const CacheFolder folder;
  const std::filesystem::path script = folder.path() / "broken++";
  std::ofstream(script) << "#!/bin/sh\necho 'out of order' >&2\ntest \"$1\" = --version\n";
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  const Variable compiler("KEEL_CXX", script);
  CHECK_THAT(message_of<DeviceError>([] {
               make_context().run(Array<int>{1, 2} * 21);
             }),
             contains("could not compile a kernel:\nout of order"));
}

/// Makes a compiler in `folder` that runs these shell commands, in which `compile` calls the real one.
std::filesystem::path wrapped_compiler(const CacheFolder& folder, const std::string& commands) {
  const char* const chosen = std::getenv("KEEL_CXX");
  std::filesystem::path script = folder.path() / "wrapped++";
  std::ofstream(script) << "#!/bin/sh\ncompile() { '" << (chosen != nullptr ? chosen : "c++") << "' \"$@\"; }\n"
                        << "if test \"$1\" = --version; then compile \"$@\"; exit; fi\n"
                        << commands << "\n";
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  return script;
}

TEST_CASE("a compiler that cannot link to the vector math library still gives kernels that load") {
  const CacheFolder folder;
  const Variable compiler("KEEL_CXX", wrapped_compiler(folder, R"(for word; do
      shift; test "$word" = -lm || set -- "$@" "$word"
    done
    compile "$@")"));
  CHECK(compare(make_context().run(exp(Array<float>{0, 1})), {1, std::numbers::e_v<float>}, {.relative = 1e-6}));
}

/// Two kernels, of which only the second has the number.
ArrayExpr<int> sums_backwards_plus(int number) {
  return reverse(inclusive_scan(Array<int>{1, 2, 3}, std::plus<>{})) + number;
}

TEST_CASE("a later kernel that does not compile is quoted, and the others stay usable") {
  for (const char* choice : {"auto", "serial"}) {
    CAPTURE(choice);
    const CacheFolder folder;
    const Variable compiler("KEEL_CXX", wrapped_compiler(folder, R"(for word; do
      case $word in *.cpp) grep -q 0x5eed5 "$word" && echo 'bad seed' >&2 && exit 1; esac
    done
    compile "$@")"));
    const Context own = make_context({.strategies = {{"compile", choice}}});
    CHECK_THAT(message_of<DeviceError>([&] { own.run(sums_backwards_plus(0x5eed5)); }),
               contains("could not compile a kernel:\nbad seed"));
    CHECK(compare(own.run(sums_backwards_plus(10)), {16, 13, 11}));
  }
}

TEST_CASE("a program's kernels are compiled side by side, unless compile is serial") {
  // The compiler writes ( when it starts and ) when it ends.
  const auto compiles = [](const char* choice) {
    const CacheFolder folder;
    const Variable compiler("KEEL_CXX", wrapped_compiler(folder, R"sh(printf '(' >>"$0.log"
    compile "$@" && printf ')' >>"$0.log")sh"));
    CHECK(compare(make_context({.strategies = {{"compile", choice}}}).run(sums_backwards_plus(10)), {16, 13, 11}));
    std::string log;
    std::ifstream(folder.path() / "wrapped++.log") >> log;
    return log;
  };
  CHECK(compiles("serial") == "()()");
  CHECK(compiles("auto") == (std::thread::hardware_concurrency() > 1 ? "(())" : "()()"));
}

TEST_CASE("compiling leaves no temporary files") {
  const CacheFolder temporary;
  const CacheFolder cache;
  const Variable setting("TMPDIR", temporary.path());
  const Context own = make_context();
  check_works(own);
  CHECK(own.stats().kernels_compiled > 0);
  CHECK(std::filesystem::is_empty(temporary.path()));
}

}  // namespace
}  // namespace keel::test
