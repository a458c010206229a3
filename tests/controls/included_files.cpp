// Files of the user's that a kernel's compiler reads. An edit to one must never be hidden by the cache.
#include "support/cache_folder.hpp"
#include "support/checks.hpp"

namespace keel::test {
namespace {

namespace fs = std::filesystem;

/// Runs one kernel on a new context, and gives the number that it had to compile.
std::int64_t compiles(const Config& config) {
  const Context own = make_context(config);
  const std::vector<int> result = own.run(Array<int>{1, 2} * 21).to_vector();
  REQUIRE(result == std::vector{21, 42});
  return own.stats().kernels_compiled;
}

/// `outer.h` includes `inner.h`, by a name that only a preprocessor can work out.
struct Headers : Folder {
  Headers() {
    write("outer.h", "#define INNER \"inner.h\"\n#include INNER\n");
    write("inner.h", "");
  }

  void check_edit_is_seen(const Config& config) const {
    compiles(config);
    write("inner.h", "#error edited\n");
    CHECK_THROWS_WITH(compiles(config), contains("edited"));
  }

  CacheFolder cache;
};

// OpenCL has no such option.
TEST_CASE("an edit to a file that the options include is seen", "[driver][forced_include]") {
  const Headers headers;
  const std::string folder = "-I" + headers.path().string();
  headers.check_edit_is_seen(
      {.nvrtc_options = {folder, "--pre-include=outer.h"}, .cxx_options = {folder, "-include", "outer.h"}});
}

TEST_CASE("an edit to a file that an edited kernel includes is seen", "[driver]") {
  const Headers headers;
  const Folder sources;
  compiles({.dump_source = sources.path()});
  const fs::path file = *fs::directory_iterator(sources.path());
  sources.write(file.filename(), "# include <outer.h>\n" + content_of(file));
  const Variable for_the_cpu("CPATH", headers.path());
  const std::vector options{"-I" + headers.path().string()};
  headers.check_edit_is_seen({.nvrtc_options = options, .opencl_options = options, .load_source = sources.path()});
}

TEST_CASE("a kernel that includes nothing is cached, and no search path changes it", "[driver]") {
  const Headers headers;
  headers.write("stdc-predef.h", "#error g++ includes this by itself\n");
  const Variable for_the_cpu("CPATH", headers.path());
  const std::vector<std::string> options{"-I" + headers.path().string(), "-DNAME=outer.h"};
  const Config config{.nvrtc_options = options, .opencl_options = options, .cxx_options = options};
  CHECK(compiles(config) == 1);
  CHECK(compiles(config) == 0);
}

}  // namespace
}  // namespace keel::test
