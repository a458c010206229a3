// Settings from variables, the cap on memory, and compiler options.
#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/variable.hpp"

namespace keel::test {
namespace {

std::string refusal_of(const char* variable, const std::string& value) {
  const Variable set(variable, value);
  return message_of<UsageError>([] { make_context(); });
}

TEST_CASE("a variable gives what the config leaves unset") {
  const Variable limit("KEEL_MEMORY_LIMIT", " 1 MiB ");
  CHECK_THAT(message_of<OutOfMemory>([] { make_context().run(iota(1 << 18)); }), contains("memory_limit is 1048576"));
  CHECK(make_context({.memory_limit = 4 << 20}).run(iota(1 << 18)).at(7) == 7);
}

TEST_CASE("a switch takes the usual words, in any case") {
  for (const char* word : {"1", "TRUE", "On", " yes "}) {
    const Variable profile("KEEL_PROFILE", word);
    CHECK_THAT(make_context().report(), contains("GB/s"));
  }
  for (const char* word : {"0", "false", "OFF", "no", ""}) {
    const Variable profile("KEEL_PROFILE", word);
    CHECK_THAT(make_context().report(), !contains("GB/s"));
  }
}

TEST_CASE("a value that cannot be used names its variable") {
  CHECK(refusal_of("KEEL_LOG", "maybe") == "KEEL_LOG: 'maybe' is not 1 or 0");
  CHECK_THAT(refusal_of("KEEL_SIZES", "group_size"),
             contains("KEEL_SIZES: 'group_size' is not of the form name=value"));
  CHECK_THAT(refusal_of("KEEL_SIZES", "group_size=1.5"), contains("KEEL_SIZES: '1.5' is not an integer"));
  CHECK_THAT(refusal_of("KEEL_DUMP_IR", "fuse"), contains("no pass named 'fuse'; there are trace, expand_calls"));
  // GB could mean a power of 1000 or of 1024.
  for (const char* bytes : {"2GB", "1.5G", "-1", "M", "9999999999T"})
    CHECK_THAT(refusal_of("KEEL_MEMORY_LIMIT", bytes),
               contains("KEEL_MEMORY_LIMIT: '" + std::string(bytes) + "' is not"));
  CHECK_THAT(message_of<UsageError>([] { make_context({.memory_limit = -1}); }), contains("negative"));
}

TEST_CASE("under a cap on memory, unused blocks make way and the context goes on") {
  constexpr int64_t mebibyte = 1 << 20;
  const Folder folder;
  const Context own = make_context({.memory_limit = 10 * mebibyte, .log = true, .log_file = folder / "log"});
  const auto bytes = own.compile([](Expr<int64_t> n) { return fill(n, uint8_t{7}); });
  CHECK(bytes(6 * mebibyte).at(9) == 7);
  const auto held = bytes(7 * mebibyte);
  CHECK_THAT(content_of(folder / "log"), contains("release 6291456 bytes"));
  CHECK_THAT(message_of<OutOfMemory>([&] { bytes(4 * mebibyte); }), contains("memory_limit is 10485760"));
  CHECK(bytes(2 * mebibyte).at(9) == 7);
  CHECK(held.at(9) == 7);
  CHECK(own.stats().peak_bytes <= 10 * mebibyte);
}

TEST_CASE("further options reach the compiler, and keep its binaries apart", "[driver]") {
  const auto third = [](const Config& config) { return make_context(config).run(iota(5) * 3).at(2); };
  CHECK(third({}) == 6);
  const std::vector<std::string> harmless{"-DUNUSED=1"};
  CHECK(third({.nvrtc_options = {"--fmad=true", "--std=c++20"}, .opencl_options = harmless, .cxx_options = harmless}) ==
        6);
  const std::vector<std::string> harmful{"-Dstruct=no_such_word"};
  CHECK_THAT(message_of<DeviceError>(
                 [&] { third({.nvrtc_options = harmful, .opencl_options = harmful, .cxx_options = harmful}); }),
             contains("could not compile"));
}

}  // namespace
}  // namespace keel::test
