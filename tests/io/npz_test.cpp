#include <zlib.h>

#include <cstdint>
#include <string>
#include <vector>

#include "io/npy_bytes.hpp"
#include "io/scratch_file.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

std::string archive_of_two(Compression compression) {
  const ScratchFile file;
  save_npz(file.path(), {{"xs", Array<int>{1, 2, 3}}, {"grid", Array<float, 2>({1, 2}, std::vector{4.F, 5.F})}},
           compression);
  return file.content();
}

std::string why_not(const std::string& content) {
  return format_error([&] { load_npz<int>(ScratchFile(content).path(), "xs"); });
}

/// An archive of one deflated member, `xs.npy`, whose directory gives any size for it.
std::string archive_claiming(const std::string& member, std::uint64_t claimed) {
  const auto u16 = [](std::size_t x) { return bytes_of<std::uint16_t>({static_cast<std::uint16_t>(x)}); };
  const auto u32 = [](std::size_t x) { return bytes_of<std::uint32_t>({static_cast<std::uint32_t>(x)}); };
  const std::string gzip = gzipped(member);
  const std::string deflated = gzip.substr(10, gzip.size() - 18);
  const std::string checksum = gzip.substr(gzip.size() - 8, 4);
  const std::string sizes = u16(45) + u16(0) + u16(Z_DEFLATED) + u32(0) + checksum + u32(deflated.size()) +
                            u32(0xffffffff) + u16(6) + u16(12);
  const std::string name_and_zip64 = "xs.npy" + u16(1) + u16(8) + bytes_of<std::uint64_t>({claimed});
  const std::string local = "PK\3\4" + sizes + name_and_zip64 + deflated;
  const std::string directory = "PK\1\2" + u16(45) + sizes + std::string(14, '\0') + name_and_zip64;
  return local + directory + "PK\5\6" + u32(0) + u16(1) + u16(1) + u32(directory.size()) + u32(local.size()) + u16(0);
}

TEST_CASE("an archive holds arrays of different types and ranks, and may itself be gzipped") {
  const std::string plain = archive_of_two(GENERATE(Compression::none, Compression::deflate));
  const ScratchFile file(GENERATE(false, true) ? gzipped(plain) : plain);
  CHECK(list_npz(file.path()) == std::vector<std::string>{"xs", "grid"});
  CHECK(load_npz<int>(file.path(), "xs").to_vector() == std::vector{1, 2, 3});
  CHECK(load_npz<double, 2>(file.path(), "grid.npy").at(0, 1) == 5);
}

TEST_CASE("each name that is listed gives its own array") {
  const ScratchFile file;
  save_npz(file.path(), {{"a.npy", Array<int>{1}}, {"a", Array<int>{2}}});
  CHECK(load_npz<int>(file.path(), "a.npy").at(0) == 1);
  CHECK(load_npz<int>(file.path(), "a").at(0) == 2);
}

TEST_CASE("of two members with one name the last counts, as in NumPy") {
  const ScratchFile file;
  save_npz(file.path(), {{"xs", Array<int>{1}}, {"ys", Array<int>{2}}});
  std::string content = file.content();
  for (std::size_t at = 0; (at = content.find("ys.npy")) != std::string::npos;) content[at] = 'x';
  CHECK(load_npz<int>(ScratchFile(content).path(), "xs").at(0) == 2);
}

TEST_CASE("an error in an archive names the array") {
  const ScratchFile file(archive_of_two(Compression::none));
  CHECK_THAT(format_error([&] { load_npz<int>(file.path(), "ys"); }),
             contains(".data: there is no array 'ys' among ['xs', 'grid']"));
  CHECK_THAT(format_error([&] { load_npz<short>(file.path(), "xs"); }), contains("array 'xs': the file holds i32"));
  CHECK(format_error([] { list_npz("no/such.npz"); }) == "no/such.npz: cannot open: No such file or directory");
}

TEST_CASE("an archive that is cut off or damaged is refused") {
  std::string content = archive_of_two(Compression::none);
  for (std::size_t size = 0; size < content.size(); ++size) {
    CHECK_THAT(why_not(content.substr(0, size)), contains(".data: "));
  }
  content[content.find(bytes_of<int>({1, 2, 3}))] = 7;
  CHECK_THAT(why_not(content), contains("damaged: CRC error"));
}

TEST_CASE("a member that the memory cannot hold is refused before it is read") {
  const std::string member = npy("'|u1'", "(1000000000000000,)", std::string(20 << 20, '\0'));
  const ScratchFile file(archive_claiming(member, 2'000'000'000'000'000));
  CHECK_THROWS_AS(load_npz<std::uint8_t>(file.path(), "xs"), OutOfMemory);
}

// Allocating first would end in OutOfMemory.
TEST_CASE("a member that claims a petabyte is refused before anything is allocated, even if the directory agrees") {
  const std::string honest = npy("'<i4'", "(1,)", bytes_of<int>({9}));
  CHECK(load_npz<int>(ScratchFile(archive_claiming(honest, honest.size())).path(), "xs").at(0) == 9);

  const std::string member = npy("'<i4'", "(250000000000000,)", "1234");
  CHECK_THAT(why_not(archive_claiming(member, member.size())), contains("but only 4 follow"));
  CHECK_THAT(why_not(archive_claiming(member, 2'000'000'000'000'000)), contains("array 'xs': "));
}

TEST_CASE("a large member that packs very well is believed once it has been measured") {
  std::vector<int> values(5'000'000);
  values.back() = 7;
  const ScratchFile file;
  save_npz(file.path(), {{"xs", Array(values)}}, Compression::deflate);
  CHECK(load_npz<int>(file.path(), "xs").at(4'999'999) == 7);
}

TEST_CASE("an archive needs at least one array, and a different name for each") {
  const ScratchFile file;
  CHECK_THROWS_AS(save_npz(file.path(), {}), UsageError);
  CHECK_THROWS_AS(save_npz(file.path(), {{"a", Array<int>{1}}, {"a", Array<int>{2}}}), UsageError);
}

}  // namespace
}  // namespace keel::test
