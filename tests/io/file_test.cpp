#include <string>

#include "io/scratch_file.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

std::string counting_to(int n) {
  std::string text = "[0";
  for (int i = 1; i < n; ++i) text += ", " + std::to_string(i);
  return text + "]";
}

TEST_CASE("a gzipped file reads as its contents, whatever its name") {
  const auto xs = reader_of(gzipped(counting_to(100'000))).array<int>();
  CHECK(xs.size() == 100'000);
  CHECK(xs.at(99'999) == 99'999);
}

TEST_CASE("gzipped files joined together read as one") {
  auto in = reader_of(gzipped("1 ") + gzipped("2"));
  CHECK(in.scalar<int>() == 1);
  CHECK(in.scalar<int>() == 2);
}

TEST_CASE("a gzip stream that is cut off or damaged is refused") {
  std::string packed = gzipped(counting_to(1000));
  CHECK_THAT((refusal<int, 1>(packed.substr(0, packed.size() / 2))), contains(".data: unexpected end of file"));
  CHECK_THAT((refusal<int, 1>(packed.substr(0, packed.size() - 2))), contains(".data: unexpected end of file"));
  packed[packed.size() - 6] ^= 1;
  CHECK_THAT((refusal<int, 1>(packed)), contains("in the gzip stream"));
}

TEST_CASE("a missing file or a folder is refused with its path and the cause") {
  CHECK(format_error([] { return FutharkReader("no/such.in"); }) ==
        "no/such.in: cannot open: No such file or directory");
  CHECK(format_error([] { return FutharkReader("."); }) == ".: Is a directory");
}

}  // namespace
}  // namespace keel::test
