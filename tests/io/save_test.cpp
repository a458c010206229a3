// What saving does to the file system, whatever the format.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <vector>

#include "io/scratch_file.hpp"
#include "keel/context.hpp"
#include "keel/map.hpp"
#include "support/catch.hpp"
#include "support/child.hpp"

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

void save_seven(const fs::path& path, bool as_archive) {
  as_archive ? save_npz(path, {{"xs", Array<int>{7}}}) : save_npy(path, Array<int>{7});
}

bool holds_seven(const fs::path& path, bool as_archive) {
  return (as_archive ? load_npz<int>(path, "xs") : load_npy<int>(path)).to_vector() == std::vector{7};
}

/// Gives the status of a process that does this and exits.
int in_child(const auto& action) {
  return status_in_child([&] { return format_error(action) == "no FormatError" ? 0 : 1; });
}

std::string attribute(const fs::path& path, const char* name) {
  std::string value(256, '\0');
  value.resize(std::max<ssize_t>(getxattr(path.c_str(), name, value.data(), value.size()), 0));
  return value;
}

bool set_attribute(const fs::path& path, const char* name, const std::string& value) {
  return setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
}

TEST_CASE("a process that is killed in a save leaves the old file whole, and nothing beside it") {
  const Folder folder;
  const fs::path path = folder.write("result", "old");
  const bool as_archive = GENERATE(false, true);
  const int status = in_child([&] {
    const rlimit limit{16, 16};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    save_seven(path, as_archive);
  });
  CHECK(-status == SIGKILL);
  CHECK(content_of(path) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a save keeps the file's owner and group, whether by root or by another who may write to it") {
  if (geteuid() != 0) return;  // Only root can make another's file.
  const Folder folder;
  const fs::path path = folder.write("result", std::string(1000, 'x'));
  permissions(folder.path(), fs::perms::all);
  permissions(path, fs::perms{0666});
  REQUIRE(chown(path.c_str(), 1234, 1235) == 0);
  const bool as_archive = GENERATE(false, true);
  const uid_t user = GENERATE(0, 4321);
  CHECK(in_child([&] {
          if (setuid(user) == 0) save_seven(path, as_archive);
        }) == 0);
  struct stat after {};
  stat(path.c_str(), &after);
  CHECK(std::tuple{after.st_uid, after.st_gid, after.st_mode & ALLPERMS} == std::tuple{1234U, 1235U, 0666U});
  CHECK(holds_seven(path, as_archive));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a save reaches every hard link") {
  const Folder folder;
  const fs::path path = folder.write("result", std::string(1000, 'x'));
  create_hard_link(path, folder / "link");
  const bool as_archive = GENERATE(false, true);
  save_seven(path, as_archive);
  CHECK(holds_seven(folder / "link", as_archive));
  CHECK(file_size(path) < 1000);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a save keeps the file's ACL and extended attributes, and adds none") {
  // In Linux's form: version 2, then the tag, permissions and id of the owner, user 1234, the group, mask and others.
  const std::array<std::uint32_t, 11> words{2, 0x60001, ~0U, 0x40002, 1234, 0x4, ~0U, 0x40010, ~0U, 0x20, ~0U};
  const std::string acl(reinterpret_cast<const char*>(words.data()), sizeof words);
  const Folder folder;
  const fs::path shared = folder.write("shared", ""), plain = folder.write("plain", "");
  if (!set_attribute(shared, "user.origin", "run 5") || !set_attribute(shared, "system.posix_acl_access", acl)) return;
  const bool as_archive = GENERATE(false, true);
  save_seven(shared, as_archive);
  CHECK(attribute(shared, "user.origin") == "run 5");
  CHECK(attribute(shared, "system.posix_acl_access") == acl);

  REQUIRE(set_attribute(folder.path(), "system.posix_acl_default", acl));
  save_seven(plain, as_archive);
  CHECK(attribute(plain, "system.posix_acl_access").empty());
}

TEST_CASE("a name that ends in .gz is saved gzipped") {
  const ScratchFile file("", ".npy.gz");
  save_npy(file.path(), Array<int>{7});
  CHECK(file.content().starts_with("\x1f\x8b"));
  CHECK(load_npy<int>(file.path()).at(0) == 7);
}

}  // namespace
}  // namespace keel::test
