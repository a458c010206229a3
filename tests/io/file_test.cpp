#include <sys/resource.h>

#include <string>

#include "io/npy_bytes.hpp"
#include "io/scratch_file.hpp"
#include "keel/tuning.hpp"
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

/// A gzip stream of `start`, and then that many mebibytes of spaces. Its end is cut off, which a reader that goes so
/// far reports.
std::string bomb(const std::string& start, int mebibytes) {
  const std::string piece = gzipped(std::string(1 << 20, ' '));
  std::string packed = gzipped(start);
  for (int k = 0; k <= mebibytes; ++k) packed += piece;
  return packed.substr(0, packed.size() - 8);
}

TEST_CASE("a gzipped file that unpacks to more than the limit is refused") {
  const ScratchFile file(bomb(npy("'<i4'", "(1,)", "1234"), 1025));
  CHECK_THAT(format_error([&] { load_npy<int>(file.path()); }), contains("more than 1 GiB and more than 200 times"));
  // On a machine of under 2 GiB, the memory is the lower limit.
  CHECK_THROWS_WITH(FutharkReader(file.path()), contains("more than 1 GiB") || contains("does not fit"));
}

TEST_CASE("a gzipped file that packs very well is read once it has been measured") {
  auto in = reader_of(gzipped("1" + std::string(40 << 20, ' ') + "2"));
  CHECK(in.scalar<int>() == 1);
  CHECK(in.scalar<int>() == 2);
}

TEST_CASE("packed NumPy data that the memory cannot hold is refused before it is unpacked") {
  const ScratchFile file(bomb(npy("'|u1'", "(1000000000000000,)", ""), 20));
  CHECK_THROWS_AS(load_npy<std::uint8_t>(file.path()), OutOfMemory);
}

TEST_CASE("an endless stream is read no further than it takes to refuse it") {
  CHECK_THAT(format_error([] { load_npy<int>("/dev/zero"); }), contains("not a NumPy file"));
  CHECK_THAT(format_error([] { load_tuning("/dev/zero"); }), contains("at most 1 MiB"));
}

#ifndef __SANITIZE_ADDRESS__  // Its `new` ends the process.
/// Whether `action` throws `OutOfMemory` if the process may grow by only 64 MiB.
bool runs_out_of_memory(const auto& action) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  struct Restored : rlimit {
    Restored() : rlimit{} { getrlimit(RLIMIT_AS, this); }
    ~Restored() { setrlimit(RLIMIT_AS, this); }
  } const old;
  const rlimit tight{pages * static_cast<rlim_t>(getpagesize()) + (64 << 20), old.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  try {
    action();
  } catch (const OutOfMemory&) {
    return true;
  }
  return false;
}

TEST_CASE("a file or a value that the memory cannot hold is OutOfMemory") {
  CHECK(runs_out_of_memory([] { return FutharkReader("/dev/zero"); }));
  const std::string header("b\2\1  u8\0\0\0\2\0\0\0\0", 15);
  FutharkReader in = reader_of(header + std::string(1 << 25, '\0'));
  CHECK(runs_out_of_memory([&] { in.array<double>(); }));
}

TEST_CASE("under a cap on memory, a packed file is refused before it has been unpacked past the cap") {
  const ScratchFile file(bomb(npy("'|u1'", "(1000000000,)", ""), 900));
  CHECK(runs_out_of_memory([&] { load_npy<std::uint8_t>(file.path()); }));
  CHECK(runs_out_of_memory([&] { return FutharkReader(file.path()); }));
  CHECK(runs_out_of_memory([&] { list_npz(file.path()); }));
}

TEST_CASE("rows with no entries take no memory but that of the result") {
  const ScratchFile file("%%MatrixMarket matrix coordinate real general\n2147483648 0 0\n");
  CHECK_FALSE(runs_out_of_memory([&] { load_dense_matrix_market<double>(file.path()); }));
  CHECK(runs_out_of_memory([&] { load_matrix_market<double>(file.path()); }));
}
#endif

TEST_CASE("a missing file or a folder is refused with its path and the cause") {
  CHECK(format_error([] { return FutharkReader("no/such.in"); }) ==
        "no/such.in: cannot open: No such file or directory");
  CHECK(format_error([] { return FutharkReader("."); }) == ".: Is a directory");
}

}  // namespace
}  // namespace keel::test
