// A file's new contents, written beside it in a file with no name. However the process ends, no draft is left behind.
#pragma once

#include <filesystem>
#include <optional>

#include "support/file_attributes.hpp"
#include "support/private_files.hpp"

namespace keel::detail {

/// Calls that fail throw `std::system_error`.
class Draft {
 public:
  /// `target` is a regular file or none, and is not a symbolic link.
  explicit Draft(const std::filesystem::path& target);

  [[nodiscard]] const Descriptor& file() const { return file_; }

  /// Puts the contents on the disk under the target's name: by a rename or, where that would lose the old file's
  /// attributes or links, by copying them into it. It completes even if the process is killed meanwhile.
  void commit() const;

 private:
  [[nodiscard]] mode_t first_mode() const { return old_ ? 0600 : 0666; }
  [[nodiscard]] Descriptor open_nameless() const;

  // These make only system calls, and give 0 or an `errno`.
  [[nodiscard]] int publish(const char* own_path) const noexcept;
  [[nodiscard]] int copy_into(const Descriptor& other) const noexcept;

  std::filesystem::path target_;
  std::filesystem::path temporary_;  // The name that it has for a moment, since only a named file can be renamed.
  std::optional<FileAttributes> old_;
  Descriptor file_;
};

}  // namespace keel::detail
