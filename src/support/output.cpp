#include "support/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <random>
#include <system_error>

#include "support/input.hpp"

namespace keel::detail {
namespace {

namespace fs = std::filesystem;

/// A new, empty file, which is removed unless it has been renamed.
class Draft {
 public:
  explicit Draft(const fs::path& folder)
      : path_(folder / fmt::format(".keel-{}-{:08x}.draft", getpid(), std::random_device()())) {
    close(open_with(O_WRONLY | O_CREAT | O_EXCL));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  [[nodiscard]] const fs::path& path() const { return path_; }

  /// Without this, a crash soon after the rename could leave neither the old contents nor the new.
  void flush_to_disk() const {
    const int descriptor = open_with(O_WRONLY);
    const int error = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    if (error != 0) throw std::system_error(error, std::generic_category());
  }

 private:
  [[nodiscard]] int open_with(int flags) const {
    const int descriptor = open(path_.c_str(), flags | O_CLOEXEC, 0666);
    if (descriptor < 0) throw std::system_error(errno, std::generic_category());
    return descriptor;
  }

  fs::path path_;
};

/// The file that `path` leads to, which need not exist.
fs::path follow_links(fs::path path) {
  while (is_symlink(path)) path = path.parent_path() / read_symlink(path);
  return path;
}

}  // namespace

void fail_to_write(const fs::path& path, std::string_view cause) {
  fail_in(path.string(), fmt::format("cannot write: {}", cause));
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) try {
  const fs::file_status old = status(path);  // It throws on a ring of links.
  if (exists(old) && !is_regular_file(old)) fail_to_write(path, "it is not a regular file");
  // A rename asks only for the folder's permission, and would replace a file that is meant to be read-only.
  if (exists(old) && access(path.c_str(), W_OK) != 0) fail_to_write(path, system_cause());

  const fs::path target = follow_links(path);
  const Draft draft(target.parent_path());
  if (exists(old)) permissions(draft.path(), old.permissions());
  write(draft.path());
  draft.flush_to_disk();
  rename(draft.path(), target);
} catch (const std::system_error& error) {
  fail_to_write(path, error.code().message());
}

void write_file(const fs::path& path, const std::function<void(const Sink&)>& write) {
  const auto write_to = [&](const fs::path& destination) {
    const char* mode = path.extension() == ".gz" ? "wbe" : "wbeT";
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(destination.c_str(), mode), gzclose);
    if (!file) fail_to_write(path, system_cause());
    write([&](std::string_view bytes) {
      if (gzfwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) fail_to_write(path, system_cause());
    });
    if (gzclose(file.release()) != Z_OK) fail_to_write(path, system_cause());
  };
  std::error_code ignored;  // replace_file reports it.
  if (is_other(status(path, ignored))) return write_to(path);
  replace_file(path, write_to);
}

}  // namespace keel::detail
