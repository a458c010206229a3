// Compiled kernels kept between processes: one file for each, which starts with a checksum of the rest.
//
// The cache is only ever a shortcut. If it cannot be used, Keel says so once and compiles.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/hash.hpp"

namespace keel::detail::runtime {

/// Whether the folder is there, and only its user or root can write to it. No code is loaded from any other.
bool is_private(const std::filesystem::path& folder);

/// Leaves one that is there as it is.
void make_private_folder(const std::filesystem::path& folder, std::error_code& error);

class DiskCache {
 public:
  /// In KEEL_CACHE_DIR, or else the user's cache folder.
  DiskCache();

  [[nodiscard]] bool has(Digest key) const;
  [[nodiscard]] std::optional<std::string> find(Digest key) const;
  void store(Digest key, const std::string& binary) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Its own files, and no others that may be in the folder.
  [[nodiscard]] std::vector<std::filesystem::directory_entry> entries() const;

 private:
  [[nodiscard]] bool is_usable() const;

  std::filesystem::path folder_;
};

}  // namespace keel::detail::runtime
