// Catch2's runner. With version 2, all of Catch2 is compiled here.
#if KEEL_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#endif

#include "support/catch.hpp"

namespace keel::test {

// Catch2 returns the number of failures, and 77 of them must not read as a skip.
int run_test_cases(int argc, char** argv) { return Catch::Session().run(argc, argv) == 0 ? 0 : 1; }

}  // namespace keel::test
