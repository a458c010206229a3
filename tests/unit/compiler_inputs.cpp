// Which compiles may read the user's files.
#include "support/compiler_inputs.hpp"

#include "support/catch.hpp"

namespace keel::test {
namespace {

using detail::may_read_files;

TEST_CASE("an option may name a file in any of the compilers' spellings") {
  const std::string option =
      GENERATE("-include mine", "-includemine", "--pre-include=mine", "-imacros mine", "-Wp,-include,mine", "@options",
               "-specs=my.specs", "-fplugin=/a/b", "helper.o", "-lhelper", "-Wl,-lhelper", "-I a -includemine");
  CAPTURE(option);
  CHECK(may_read_files("", {"-O1", option}));
}

TEST_CASE("macros, search paths and switches name no file") {
  CHECK_FALSE(may_read_files("#define A 1\n// It includes nothing.",
                             {"", "-O1", "-DA=b.c", "-D", "A=1/2", "-I/usr/include", "-isystem", "/usr/include",
                              "--include-path=/a", "-cl-std=CL1.2 -w", "--maxrregcount=32", "-lineinfo"}));
}

TEST_CASE("a source may include a file, or ask whether one is there") {
  CHECK(may_read_files("#define A 1\n  #  include A", {}));
  CHECK(may_read_files("#if __has_include(<a>)\n#endif", {}));
}

}  // namespace
}  // namespace keel::test
