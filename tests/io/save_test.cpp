// What saving does to the file system, whatever the format.
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <vector>

#include "io/scratch_file.hpp"
#include "keel/context.hpp"
#include "keel/map.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

namespace fs = std::filesystem;

/// While this lasts, writing past a file's first kilobyte fails, as on a full disk.
class FullDisk {
 public:
  FullDisk() : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{1024, old_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  void (*old_handler_)(int);
  rlimit old_limit_{};
};

TEST_CASE("a save that fails leaves the old file whole, and nothing beside it") {
  const ScratchFile old("old");
  const fs::path folder = old.path().string() + ".folder";
  const fs::path path = folder / "result";
  create_directory(folder);
  copy_file(old.path(), path);

  // The short one fails only when its buffer is flushed.
  const int length = GENERATE(700, 100'000);
  const Array<int, 2> grid({1, length}, std::vector<int>(length));
  const int format = GENERATE(0, 1, 2);
  const std::string message = format_error([&] {
    const FullDisk full;
    if (format == 0) save_npy(path, grid);
    if (format == 1) save_npz(path, {{"grid", grid}});
    if (format == 2) save_matrix_market(path, grid);
  });
  CHECK_THAT(message, contains("result: cannot write: ") && contains("File too large"));
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);
  rename(path, old.path());
  CHECK(old.content() == "old");
  remove_all(folder);
}

TEST_CASE("a result is saved as it was computed, and one that failed leaves the old file") {
  Context context{Config{.device = "interpreter"}};
  const ScratchFile file;
  save_npy(file.path(), context.run(12 / Array<int>{3, 4}));
  CHECK_THROWS_AS(save_npy(file.path(), context.run(12 / Array<int>{3, 0})), ArithmeticError);
  CHECK(load_npy<int>(file.path()).to_vector() == std::vector{4, 3});
}

TEST_CASE("a save into a missing folder, or onto a folder, is refused with the cause") {
  const Array<int> xs{1};
  CHECK(format_error([&] { save_npy("no/such.npy", xs); }) == "no/such.npy: cannot write: No such file or directory");
  CHECK(format_error([&] { save_npz(".", {{"xs", xs}}); }) == ".: cannot write: it is not a regular file");
}

TEST_CASE("a save goes through a link, and keeps the file's permissions") {
  const ScratchFile target;
  const ScratchFile link;
  remove(link.path());
  create_symlink(target.path().filename(), link.path());
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  permissions(target.path(), mode);

  if (GENERATE(false, true)) {
    save_npy(link.path(), Array<int>{7});
    CHECK(load_npy<int>(target.path()).at(0) == 7);
  } else {
    save_npz(link.path(), {{"xs", Array<int>{7}}});
    CHECK(load_npz<int>(target.path(), "xs").at(0) == 7);
  }
  CHECK(is_symlink(link.path()));
  CHECK(status(target.path()).permissions() == mode);
}

TEST_CASE("a name that ends in .gz is saved gzipped") {
  const ScratchFile file("", ".npy.gz");
  save_npy(file.path(), Array<int>{7});
  CHECK(file.content().starts_with("\x1f\x8b"));
  CHECK(load_npy<int>(file.path()).at(0) == 7);
}

}  // namespace
}  // namespace keel::test
