#include "support/private_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace keel::detail {
namespace {

namespace fs = std::filesystem;

bool is_ours(const struct stat& status) { return status.st_uid == geteuid() || status.st_uid == 0; }
bool lets_others_write(const struct stat& status) { return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0; }

}  // namespace

void check_system_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

struct stat Descriptor::status() const {
  struct stat status {};
  check_system_call(fstat(number_, &status) == 0);
  return status;
}

bool Descriptor::is_private() const {
  struct stat status {};
  return fstat(number_, &status) == 0 && is_ours(status) && !lets_others_write(status);
}

std::string Descriptor::read(std::size_t max_bytes) const {
  std::string bytes(max_bytes, '\0');
  const ssize_t count = pread(number_, bytes.data(), bytes.size(), 0);
  check_system_call(count >= 0);
  bytes.resize(static_cast<std::size_t>(count));
  return bytes;
}

// A write that falls short gives no reason, but the next one does.
void Descriptor::write(std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(number_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(done));
    check_system_call(count >= 0);
    done += static_cast<std::size_t>(count);
  }
}

bool is_private(const fs::path& path) { return Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC)).is_private(); }

// In a sticky folder, only its owner may rename the files of others. In a user namespace, root may go by another
// number, which is then that of the owner of /.
bool keeps_others_out(const fs::path& parent) {
  struct stat top {};
  if (stat("/", &top) != 0) return false;
  fs::path above;
  for (const fs::path& name : parent) {
    above /= name;
    struct stat status {};
    if (stat(above.c_str(), &status) != 0 || !(is_ours(status) || status.st_uid == top.st_uid)) return false;
    if (lets_others_write(status) && (status.st_mode & S_ISVTX) == 0) return false;
  }
  return true;
}

// Each has its mode from the start, since another process may look at it at once.
void make_private_folder(const fs::path& folder, std::error_code& error) {
  error.clear();
  fs::path above;
  for (const fs::path& name : folder) {
    above /= name;
    if (access(above.c_str(), F_OK) == 0 || mkdir(above.c_str(), S_IRWXU) == 0 || errno == EEXIST) continue;
    return error.assign(errno, std::generic_category());
  }
}

}  // namespace keel::detail
