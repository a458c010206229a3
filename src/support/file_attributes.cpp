#include "support/file_attributes.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <sstream>

#include "support/private_files.hpp"

namespace keel::detail {
namespace {

/// What `get` puts into a buffer. Nothing if it fails.
std::optional<std::string> fetch(const auto& get) {
  std::string bytes(std::max(XATTR_LIST_MAX, XATTR_SIZE_MAX), '\0');
  const ssize_t size = get(bytes.data(), bytes.size());
  if (size < 0) return std::nullopt;
  return bytes.substr(0, static_cast<std::size_t>(size));
}

/// A security label may be right already, although this user may not set it.
bool set_extended(int descriptor, const std::string& name, const std::string& value) noexcept {
  if (fsetxattr(descriptor, name.c_str(), value.data(), value.size(), 0) == 0) return true;
  std::array<char, 4096> present{};
  const ssize_t size = fgetxattr(descriptor, name.c_str(), present.data(), present.size());
  return size >= 0 && std::string_view(present.data(), static_cast<std::size_t>(size)) == value;
}

}  // namespace

FileAttributes::FileAttributes(const std::filesystem::path& path) {
  check_system_call(stat(path.c_str(), &status_) == 0);
  const auto list = fetch([&](char* to, std::size_t size) { return listxattr(path.c_str(), to, size); });
  are_all_known_ = list || errno == ENOTSUP;
  std::istringstream names(list.value_or(""));
  for (std::string name; std::getline(names, name, '\0');) {
    const auto value =
        fetch([&](char* to, std::size_t size) { return getxattr(path.c_str(), name.c_str(), to, size); });
    are_all_known_ = are_all_known_ && value;
    extended_[name] = value.value_or("");
  }
}

// Some file systems refuse any change of owner or mode, and give all their files the same.
bool FileAttributes::pass_to(int descriptor) const noexcept {
  struct stat own {};
  if (!are_all_known_ || status_.st_nlink > 1 || fstat(descriptor, &own) != 0) return false;
  fremovexattr(descriptor, "system.posix_acl_access");  // It may have got one from its folder.
  for (const auto& [name, value] : extended_) {
    if (!set_extended(descriptor, name, value)) return false;
  }
  const bool has_owner = own.st_uid == status_.st_uid && own.st_gid == status_.st_gid;
  if (!has_owner && fchown(descriptor, status_.st_uid, status_.st_gid) != 0) return false;
  return fchmod(descriptor, status_.st_mode & ALLPERMS) == 0 || own.st_mode == status_.st_mode;
}

}  // namespace keel::detail
