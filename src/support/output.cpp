#include "support/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>
#include <system_error>

#include "support/draft.hpp"
#include "support/input.hpp"

namespace keel::detail {
namespace {

namespace fs = std::filesystem;

/// The file that `path` leads to, which need not exist.
fs::path follow_links(fs::path path) {
  while (is_symlink(path)) path = path.parent_path() / read_symlink(path);
  return path;
}

}  // namespace

void fail_to_write(const fs::path& path, std::string_view cause) {
  fail_in(path.string(), fmt::format("cannot write: {}", cause));
}

void replace_file(const fs::path& path, const std::function<void(int)>& write) try {
  const fs::file_status old = status(path);  // It throws on a ring of links.
  if (exists(old) && !is_regular_file(old)) fail_to_write(path, "it is not a regular file");
  // A rename asks only for the folder's permission, and would replace a file that is meant to be read-only.
  if (exists(old) && access(path.c_str(), W_OK) != 0) fail_to_write(path, system_cause());

  const Draft draft(follow_links(path));
  write(draft.file().number());
  draft.commit();
} catch (const std::system_error& error) {
  fail_to_write(path, error.code().message());
}

void write_file(const fs::path& path, const std::function<void(const Sink&)>& write) {
  const char* const mode = path.extension() == ".gz" ? "wbe" : "wbeT";
  const auto write_to = [&](gzFile opened) {
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file(opened, gzclose);
    if (!file) fail_to_write(path, system_cause());
    write([&](std::string_view bytes) {
      if (gzfwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) fail_to_write(path, system_cause());
    });
    if (gzclose(file.release()) != Z_OK) fail_to_write(path, system_cause());
  };
  std::error_code ignored;  // replace_file reports it.
  if (is_other(status(path, ignored))) return write_to(gzopen(path.c_str(), mode));
  replace_file(path, [&](int draft) { write_to(gzdopen(fcntl(draft, F_DUPFD_CLOEXEC, 0), mode)); });
}

}  // namespace keel::detail
