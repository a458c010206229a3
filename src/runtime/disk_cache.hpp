// Compiled kernels kept between processes: one file for each, which starts with a checksum of the rest.
//
// The cache is only ever a shortcut. If it cannot be used, Keel says so once and compiles.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/hash.hpp"

namespace keel::detail::runtime {

class DiskCache {
 public:
  /// In KEEL_CACHE_DIR, or else the user's cache folder.
  DiskCache();

  [[nodiscard]] std::optional<std::string> find(Digest key) const;
  void store(Digest key, const std::string& binary) const;

 private:
  [[nodiscard]] bool is_private() const;

  std::filesystem::path folder_;
};

}  // namespace keel::detail::runtime
