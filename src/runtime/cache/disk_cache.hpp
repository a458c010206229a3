// Compiled kernels kept between processes: one file for each, which starts with a checksum of its key and of the rest.
//
// Readers take no lock, and mark a file's time when they use it. Writers take turns under a lock on a file that holds
// the sum of the sizes. So only a writer that finds the limit reached lists the folder, to drop the oldest files.
//
// The cache is only ever a shortcut. If it cannot be used, Keel says so once and compiles.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "support/hash.hpp"
#include "support/private_files.hpp"

namespace keel::detail::runtime {

class DiskCache {
 public:
  /// In KEEL_CACHE_DIR, or else the user's cache folder. A KEEL_CACHE_LIMIT that is no size is a `UsageError`.
  DiskCache();

  [[nodiscard]] bool has(Digest key) const;
  [[nodiscard]] std::optional<std::string> find(Digest key) const;
  void store(Digest key, const std::string& binary) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::int64_t limit() const { return limit_; }

  struct Contents {
    std::int64_t kernels = 0, bytes = 0;
  };

  /// These two throw `std::system_error`. `clear` gives what it has removed, and leaves other files in the folder.
  [[nodiscard]] Contents contents() const;
  [[nodiscard]] Contents clear() const;

 private:
  /// Not open, unless it is there and private.
  [[nodiscard]] Descriptor open_folder() const;
  [[nodiscard]] Descriptor open_entry(Digest key) const;

  std::filesystem::path folder_;
  std::int64_t limit_;
};

}  // namespace keel::detail::runtime
