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

bool is_private(const fs::path& folder) {
  struct stat status {};
  return stat(folder.c_str(), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_private_folder(const fs::path& folder, std::error_code& error) {
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
}

DiskCache::DiskCache() : folder_(cache_folder()) {}

bool DiskCache::is_usable() const {
  if (is_private(folder_)) return true;
  if (std::error_code ignored; exists(folder_, ignored)) warn_unusable(folder_, "other users can write to it");
  return false;
}

bool DiskCache::has(Digest key) const {
  std::error_code ignored;
  return is_usable() && exists(folder_ / to_hex(key), ignored);
}

std::vector<fs::directory_entry> DiskCache::entries() const {
  std::vector<fs::directory_entry> own;
  if (!is_directory(folder_)) return own;
  const std::size_t digits = to_hex({}).size();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    const std::size_t end = std::min(name.find_first_not_of("0123456789abcdef"), name.size());
    if (end == digits && (name.size() == digits || name.ends_with(".partial"))) own.push_back(entry);
  }
  return own;
}

std::optional<std::string> DiskCache::find(Digest key) const {
  if (!is_usable()) return std::nullopt;
  std::ifstream file(folder_ / to_hex(key), std::ios::binary);
  std::string checksum;
  std::ostringstream rest;
  if (!std::getline(file, checksum) || !(rest << file.rdbuf())) return std::nullopt;
  std::string binary = std::move(rest).str();
  return checksum == to_hex(digest(binary)) ? std::optional(std::move(binary)) : std::nullopt;
}

void DiskCache::store(Digest key, const std::string& binary) const {
  std::error_code error;
  make_private_folder(folder_, error);
  if (error) return warn_unusable(folder_, error.message());
  if (!is_usable()) return;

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
