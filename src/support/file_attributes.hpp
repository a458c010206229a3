// Who may use a file: its owner, group, mode and extended attributes, among which is its ACL.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <string>

namespace keel::detail {

class FileAttributes {
 public:
  /// Those of an existing file.
  explicit FileAttributes(const std::filesystem::path& path);

  /// Gives them all to a new file of this user's, so that it can take the other's name with no change but to the
  /// contents. False if this user may not, or if the other has further names. It makes only system calls.
  [[nodiscard]] bool pass_to(int descriptor) const noexcept;

 private:
  struct stat status_ {};
  std::map<std::string, std::string> extended_;
  bool are_all_known_ = true;
};

}  // namespace keel::detail
