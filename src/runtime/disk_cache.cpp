#include "runtime/disk_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "support/environment.hpp"
#include "support/log.hpp"

namespace keel::detail::runtime {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  if (const std::string folder = environment("KEEL_CACHE_DIR"); !folder.empty()) return folder;
  if (const std::string folder = environment("XDG_CACHE_HOME"); !folder.empty()) return fs::path(folder) / "keel";
  if (const std::string home = environment("HOME"); !home.empty()) return fs::path(home) / ".cache" / "keel";
  return {};
}

void warn_unusable(const fs::path& folder, std::string_view cause) {
  warn_once(
      fmt::format("cannot keep compiled kernels in \"{}\": {}. They will be compiled again by each process; set "
                  "KEEL_CACHE_DIR to another folder.",
                  folder.string(), cause));
}

}  // namespace

DiskCache::DiskCache() : folder_(cache_folder()) {}

/// What is in the folder gets executed, so nobody else may be able to write there.
bool DiskCache::is_private() const {
  struct stat status {};
  if (stat(folder_.c_str(), &status) != 0) return false;
  if ((status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return true;
  warn_unusable(folder_, "other users can write to it");
  return false;
}

std::optional<std::string> DiskCache::find(Digest key) const {
  if (!is_private()) return std::nullopt;
  std::ifstream file(folder_ / to_hex(key), std::ios::binary);
  std::string checksum;
  std::ostringstream rest;
  if (!std::getline(file, checksum) || !(rest << file.rdbuf())) return std::nullopt;
  std::string binary = std::move(rest).str();
  return checksum == to_hex(digest(binary)) ? std::optional(std::move(binary)) : std::nullopt;
}

void DiskCache::store(Digest key, const std::string& binary) const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) return warn_unusable(folder_, error.message());
  if (!is_private()) return;

  // Written under another name and then renamed, so that a reader sees all of it or none.
  const fs::path partial = folder_ / fmt::format("{}.{}.partial", to_hex(key), gettid());
  std::ofstream file(partial, std::ios::binary);
  file << to_hex(digest(binary)) << '\n' << binary;
  file.close();
  if (file) {
    fs::rename(partial, folder_ / to_hex(key), error);
  } else {
    error = {errno, std::generic_category()};
  }
  if (!error) return;
  warn_unusable(folder_, error.message());
  fs::remove(partial, error);
}

}  // namespace keel::detail::runtime
